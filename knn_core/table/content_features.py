"""Features whose cells are free text, or lists of numbers such as embeddings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Integers
from knn_core.cells.text import as_array, column_text, tidy_text
from knn_core.cells.types import ColumnType
from knn_core.cells.vectors import read_vectors
from knn_core.messages import Message, quoted
from knn_core.space.contents import Texts, Vectors
from knn_core.table.categories import EMPTY, UNSEEN, Categories
from knn_core.table.features import Feature, Reading
from knn_core.table.profile import Profile


def feature_of(profile: Profile, rows: Integers | slice) -> Feature:
    """The kind of feature that the column's type calls for."""
    if profile.type is ColumnType.TEXT:
        return TextFeature.of(profile, rows)
    if profile.type is ColumnType.VECTOR:
        return VectorFeature.of(profile, rows)
    return Feature.of(profile, rows)


@dataclass(frozen=True)
class TextFeature(Feature):
    @classmethod
    def of(cls, profile: Profile, rows: Integers | slice) -> Self:
        codes, names = pd.factorize(as_array(tidy_text(column_text(profile.cells))), sort=True)
        contents = Texts(np.append(names, ""))
        return cls(profile.name, codes[rows], Categories(names, names, codes), contents=contents)

    def read(self, cells: pd.Series) -> Reading:
        texts = as_array(tidy_text(column_text(cells)).fill_null(""))
        note = Message("{name} is blank", name=quoted(self.name))
        return _reading(texts, texts == "", note)


@dataclass(frozen=True)
class VectorFeature(Feature):
    @classmethod
    def of(cls, profile: Profile, rows: Integers | slice) -> Self:
        categories = profile.categories
        codes, firsts = np.unique(categories.codes, return_index=True)
        vectors = profile.vectors[firsts[codes != EMPTY]]
        contents = Vectors(np.vstack([vectors, np.full(vectors.shape[1], np.nan)]))
        return cls(profile.name, categories.codes[rows], categories, contents=contents)

    def spelled(self, value: float) -> str | None:
        assert self.contents is not None
        return None if value < 0 else str(self.contents.items[int(value)].tolist())

    def read(self, cells: pd.Series) -> Reading:
        assert self.contents is not None
        vectors = read_vectors(cells, self.contents.items.shape[1])
        return _reading(vectors, np.isnan(vectors[:, 0]), self._filled_in())


def _reading(contents: Array, blank: Flags, note: Message) -> Reading:
    return Reading(np.where(blank, EMPTY, UNSEEN), blank, blank.astype(int), [note], contents)
