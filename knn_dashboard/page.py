"""The page's entry: first what the browser can start on, then the dashboard itself."""

from knn_dashboard.views.internals import shell


def show() -> None:
    shell.show()
    # On a cold start, the browser loads Plotly while pandas and the rest are imported.
    from knn_dashboard.views import layout

    layout.show()
