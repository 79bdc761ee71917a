"""Classification or regression: all that depends on whether the label is a class or a number."""

from knn_core.table.tasks.classification import Classification
from knn_core.table.tasks.regression import Regression
from knn_core.table.tasks.task import Score, Task, Trial

__all__ = ["Classification", "Regression", "Score", "Task", "Trial"]
