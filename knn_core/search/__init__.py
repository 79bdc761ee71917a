"""Rules 1 and 2: distances, seats, and the search that finds who has one."""

from knn_core.search.crowds import Crowds
from knn_core.search.distance import Metric
from knn_core.search.index import Index
from knn_core.search.kept import KeptSearch
from knn_core.search.pools import Moments
from knn_core.search.seats import TOLERANCE, Neighbors

__all__ = ["TOLERANCE", "Crowds", "Index", "KeptSearch", "Metric", "Moments", "Neighbors"]
