"""Results to Plotly figures, as plain dicts, which cost nothing to build. No Streamlit."""
