"""Free text as points: its terms, their weights, and the words that two texts share."""

from knn_core.text.shared import Passage, shared_words
from knn_core.text.vectorizer import TextVectorizer

__all__ = ["Passage", "TextVectorizer", "shared_words"]
