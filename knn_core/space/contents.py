"""Columns whose cells are texts or lists of numbers, and how those become coordinates.

Elsewhere such a column passes for a category: each different cell has a code, and a blank is -1.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from knn_core.arrays import Array, Floats, Integers
from knn_core.text.vectorizer import MOST_COORDINATES, TextVectorizer


class Encoder(Protocol):
    def coordinates(self, values: Array) -> Floats:
        """A row for each value: a text or a vector, or the code of one in the training table."""


class Contents(Protocol):
    items: Array  # by code, so the last is a blank

    @property
    def width(self) -> int:
        """How many coordinates an item takes, at most."""

    def encoder(self, codes: Integers, scaling: str) -> Encoder:
        """Learnt from these items alone. The codes are in order, and none is repeated or blank."""


@dataclass
class Texts:
    items: Array
    _latest: "TextEncoder | None" = None  # kept, as no setting of the space changes it

    @property
    def width(self) -> int:
        return MOST_COORDINATES

    def encoder(self, codes: Integers, scaling: str) -> "TextEncoder":
        encoder = self._latest
        if encoder is None or not np.array_equal(encoder.codes, codes):
            vectorizer = TextVectorizer.learn(self.items[codes])
            vectors = vectorizer.vectors(self.items[codes])
            encoder = self._latest = TextEncoder(self.items, vectorizer, codes, vectors)
        return encoder


class TextEncoder(NamedTuple):
    """Unrelated texts are √2 apart, as two standardised numbers typically are."""

    items: Array
    vectorizer: TextVectorizer
    codes: Integers  # of the texts that it learnt from
    vectors: Floats  # and theirs

    def coordinates(self, values: Array) -> Floats:
        if values.dtype == object:
            return self.vectorizer.vectors(values)
        codes = values.astype(np.intp)
        is_known = np.isin(codes, self.codes)
        if is_known.all():
            return self.vectors[self.codes.searchsorted(codes)]
        return self.vectorizer.vectors(self.items[codes])


@dataclass
class Vectors:
    items: Array

    @property
    def width(self) -> int:
        return int(self.items.shape[1])

    def encoder(self, codes: Integers, scaling: str) -> "VectorEncoder":
        known = self.items[codes] if len(codes) else np.zeros_like(self.items[:1])
        spread = 1.0 if scaling == "none" else float(np.sqrt(known.var(axis=0).sum()))
        return VectorEncoder(self.items, known.mean(axis=0), spread or 1.0)


class VectorEncoder(NamedTuple):
    """Scaling divides every coordinate by one spread, which keeps the vectors' directions."""

    items: Array
    mean: Floats  # stands in for a blank
    spread: float

    def coordinates(self, values: Array) -> Floats:
        vectors = values if values.ndim == 2 else self.items[values.astype(np.intp)]
        coordinates: Floats = np.where(np.isnan(vectors), self.mean, vectors)
        coordinates /= self.spread
        return coordinates
