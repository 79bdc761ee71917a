"""One self-contained HTML file to hand over: the data, the scores, the warnings and the answers."""

from knn_dashboard.report.sections import Report
from knn_dashboard.report.similar import SimilarRowsReport

__all__ = ["Report", "SimilarRowsReport"]
