"""How good a model is, which k suits it, and what is wrong with its table."""

from knn_core.evaluation.audit import audit
from knn_core.evaluation.checks.finding import Finding
from knn_core.evaluation.every_k import KCurve, k_curve, leave_one_out
from knn_core.evaluation.exam import evaluate
from knn_core.evaluation.scores import Evaluation
from knn_core.evaluation.tuning import Tuning, tune

__all__ = [
    "Evaluation",
    "Finding",
    "KCurve",
    "Tuning",
    "audit",
    "evaluate",
    "k_curve",
    "leave_one_out",
    "tune",
]
