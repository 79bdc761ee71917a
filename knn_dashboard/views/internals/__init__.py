"""Our browser components, and all that leans on Streamlit's insides: check it when upgrading."""
