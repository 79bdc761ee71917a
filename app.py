"""The dashboard: `streamlit run app.py`."""

from knn_dashboard.page import show

show()
