"""A learnt map that outlives its table, so that edits and saved work need no learning again."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import orjson
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.search.copies import column_fingerprints
from knn_core.space.contents import Texts
from knn_core.space.learned.learnt_map import LearntMap
from knn_core.space.learned.pieces import CategoryPieces, Pieces
from knn_core.table.categories import EMPTY, UNSEEN
from knn_core.table.dataset import Dataset
from knn_core.table.features import Feature
from knn_core.table.guesses import Role

MOST_CHANGED = 0.1  # of the rows; after that the map no longer speaks for the table
GONE = UNSEEN - 1  # the code of a category that the table no longer has, which no row matches


class FoldLesson(NamedTuple):
    lesson: "Lesson"
    unseen: Integers  # the keys of the rows that were held out from it


@dataclass(frozen=True, eq=False)
class Lesson:
    map: LearntMap
    subject: str  # a digest of what it is about: see `subject_of`
    categories: Sequence[Sequence[str]]  # for each category column, its anchors; a blank is ""
    taught: Integers  # the keys of the rows that it was learnt from
    # The same lesson learnt again for each fold. It is filled when they are first needed.
    folds: list[FoldLesson] = field(default_factory=list)

    @classmethod
    def of(cls, learnt: LearntMap, dataset: Dataset, weights: Floats) -> Self:
        columns = [pieces for pieces in learnt.pieces if isinstance(pieces, CategoryPieces)]
        categories = [
            names[pieces.codes].tolist()
            for names, pieces in zip(_anchor_names(dataset), columns, strict=True)
        ]
        return cls(learnt, subject_of(dataset, weights), categories, row_keys(dataset))

    def suits(self, dataset: Dataset, weights: Floats) -> bool:
        """Whether the table has the same columns, and nearly the same rows."""
        if self.subject != subject_of(dataset, weights) or not self._has_columns_of(dataset):
            return False
        if any(isinstance(feature.contents, Texts) for feature in dataset.features):
            return not self.changed_rows(dataset)  # other texts would give other coordinates
        return self.changed_rows(dataset) <= MOST_CHANGED * len(dataset.rows)

    def changed_rows(self, dataset: Dataset) -> int:
        """How many rows were added, changed or deleted since the learning."""
        kept = int(pd.Index(row_keys(dataset)).isin(self.taught).sum())
        return max(len(self.taught), len(dataset.rows)) - kept

    def map_for(self, dataset: Dataset) -> LearntMap:
        """The map in this table's category codes, which shift when a category comes or goes."""
        recoded: list[Pieces] = []
        for names, anchors in zip(_anchor_names(dataset), self.categories, strict=True):
            codes = pd.Index(names).get_indexer(pd.Index(anchors))
            is_blank = codes == len(names) - 1
            recoded.append(CategoryPieces(np.select([is_blank, codes < 0], [EMPTY, GONE], codes)))
        numbers = self.map.pieces[: len(self.map.pieces) - len(recoded)]
        return replace(self.map, pieces=[*numbers, *recoded])

    def _has_columns_of(self, dataset: Dataset) -> bool:
        """A saved map may have been altered. A text or a vector takes many columns of it."""
        has_contents = any(feature.contents for feature in dataset.features)
        is_as_wide = has_contents or len(self.map.pieces) == len(dataset.features)
        return is_as_wide and len(self.categories) == len(_anchor_names(dataset))


def subject_of(dataset: Dataset, weights: Floats) -> str:
    """A digest of the label, the groups and the features, with their types and weights."""
    groups = [column.name for column in dataset.columns if column.role is Role.GROUP]
    types = {column.name: column.type for column in dataset.columns}
    features = [
        [feature.name, str(types[feature.name]), _order(feature), weight]
        for feature, weight in zip(dataset.features, weights.tolist(), strict=True)
    ]
    facts = [dataset.label.name, dataset.classes is None, groups, features]
    return hashlib.sha256(orjson.dumps(facts)).hexdigest()[:16]


def row_keys(dataset: Dataset) -> Integers:
    """A different number for each voting row, which stays the same while its cells do."""
    names = iter(_category_names(dataset))
    columns = [
        pd.util.hash_array(next(names))[feature.values] if feature.is_category else feature.values
        for feature in dataset.features
    ]
    labels = dataset.labels
    columns.append(pd.util.hash_array(dataset.classes.names)[labels] if dataset.classes else labels)
    hashes = column_fingerprints(columns)
    repeats = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)
    keys: Integers = hashes + repeats
    return keys


def _category_names(dataset: Dataset) -> list[Array]:
    """For each category column, the names by code. A blank's code is -1, so it comes last."""
    return [
        np.append(feature.categories.names.astype(object), "")
        for feature in dataset.features
        if feature.categories is not None and feature.is_category
    ]


def _anchor_names(dataset: Dataset) -> list[Array]:
    """The same without texts and vectors, which the map sees as numbers."""
    plain = [feature for feature in dataset.features if not feature.contents]
    return _category_names(replace(dataset, features=plain))


def _order(feature: Feature) -> list[str]:
    """Ordered categories from low to high, since each stands for its rank."""
    if feature.categories is None or feature.ranks is None:
        return []
    return list(feature.categories.names[feature.ranks.argsort()])
