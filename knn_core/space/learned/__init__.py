"""A distance that is learnt from the labels. Start at `learning.py`."""

from knn_core.space.learned.learned import Learned

__all__ = ["Learned"]
