"""The installed copy of the top-level app.py."""

from knn_dashboard.page import show

show()
