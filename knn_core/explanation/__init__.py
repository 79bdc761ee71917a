"""Why a query got its answer, as plain data, from the neighbours that gave it."""

from knn_core.explanation.explanation import Explanation, explain
from knn_core.explanation.report import neighbor_sheet, report
from knn_core.explanation.review import TrackRecord, flips
from knn_core.explanation.scripts import knn_script
from knn_core.explanation.sklearn_twin import sklearn_script

__all__ = [
    "Explanation",
    "TrackRecord",
    "explain",
    "flips",
    "knn_script",
    "neighbor_sheet",
    "report",
    "sklearn_script",
]
