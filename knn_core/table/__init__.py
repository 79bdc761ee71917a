"""Real tables to numbers: column roles, encoding, scaling, and the model that joins them."""

from knn_core.table.model import TableModel
from knn_core.table.settings import Settings

__all__ = ["Settings", "TableModel"]
