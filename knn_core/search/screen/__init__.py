"""The compiled screen. It only proposes candidates; importing it imports numba."""

from knn_core.search.screen.screen import Screen

__all__ = ["Screen"]
