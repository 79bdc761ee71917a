"""Bytes to a typed table, with every guess on record."""

from knn_core.reading.reader import read_table
from knn_core.reading.result import Table

__all__ = ["Table", "read_table"]
