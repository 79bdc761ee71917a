"""What `knn app` runs. Streamlit reads the `.streamlit` folder beside its entry script."""
