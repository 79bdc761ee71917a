"""k-nearest neighbours, written out: exact, fair about ties, and able to say why."""

from knn_core.errors import KNNError
from knn_core.estimators import KNNClassifier, KNNRegressor, knn_classify
from knn_core.evaluation import audit, evaluate, k_curve, leave_one_out, tune
from knn_core.explanation import explain
from knn_core.reading import read_table
from knn_core.table import Settings, TableModel
from knn_core.table.similar import find_neighbors
from knn_core.workspace import Workspace

__all__ = [
    "KNNClassifier",
    "KNNError",
    "KNNRegressor",
    "Settings",
    "TableModel",
    "Workspace",
    "audit",
    "evaluate",
    "explain",
    "find_neighbors",
    "k_curve",
    "knn_classify",
    "leave_one_out",
    "read_table",
    "tune",
]
