"""Which rows must be held out together, and how the table is dealt into folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.errors import KNNError
from knn_core.messages import Message, quoted
from knn_core.search.copies import Copies, fingerprints, first_appearances
from knn_core.table.guesses import Role
from knn_core.threads import chunks

if TYPE_CHECKING:
    from knn_core.table.dataset import Dataset

MOST_SCORED = 20_000
SMALL_TABLE_CELLS = 10_000
LARGE_TABLE = 100_000  # one fold of this is a better test than ten folds of most tables
ENOUGH_TEXTS = 2000  # for one fold to do, where each has its own vocabulary to learn
# A table is mostly copies if it has under this share of the different rows that chance gives.
MOSTLY_COPIES = 0.7
BLOCK_CELLS = 1_000_000
TOO_FEW_TO_SCORE = Message(
    "Scoring needs two different rows or groups, so as to hold one out. Add rows."
)


@dataclass(frozen=True)
class Fold:
    """Positions among a dataset's voting rows."""

    train: Integers
    test: Integers


@dataclass(frozen=True)
class Groups:
    """Rows with the same id are never on both sides of a split."""

    ids: Integers
    notices: tuple[Message, ...]

    @classmethod
    def of(cls, dataset: "Dataset") -> Self:
        ids: Integers = np.arange(len(dataset.rows))
        notices = []
        patterns, is_copy = find_copies(dataset, by_label=True)
        if is_copy.any():
            ids = _joined(ids, np.where(is_copy, patterns, -1))
            notices.append(
                Message(
                    "{count:,} rows are copies, and were held out together.", count=is_copy.sum()
                )
            )
        for column in dataset.columns:
            if column.role is Role.GROUP:
                ids = _joined(ids, column.profile.categories.codes[dataset.rows])
                notices.append(
                    Message(
                        "Rows with the same {name} were held out together.",
                        name=quoted(column.name),
                    )
                )
        return cls(ids, tuple(notices))

    def ids_of(self, rows: Integers | slice = slice(None)) -> Integers | None:
        """Group numbers from 0 for some rows; None if every row is its own group."""
        is_each_alone = (self.ids == np.arange(len(self.ids))).all()
        return None if is_each_alone else pd.factorize(self.ids[rows])[0]

    def folds(self, dataset: "Dataset", count: int) -> list[Fold]:
        """Deal the groups out class by class. Each part is in `dataset.shuffled` order."""
        rows = dataset.shuffled
        units = pd.factorize(self.ids[rows])[0]
        firsts = first_appearances(units)
        if len(firsts) < 2:
            raise KNNError(TOO_FEW_TO_SCORE)
        count = min(count, len(firsts))
        fold_of_unit = np.empty(len(firsts), np.int32)
        by_label = np.argsort(dataset.labels[rows[firsts]], kind="stable")
        fold_of_unit[by_label] = np.arange(len(firsts)) % count
        fold_of_row = fold_of_unit[units]
        return [Fold(rows[fold_of_row != n], rows[fold_of_row == n]) for n in range(count)]


def standard_folds(dataset: "Dataset", k: int = 1) -> list[Fold]:
    """The folds on which a table is scored. A large table has only some of its rows scored."""
    rows = len(dataset.rows)
    count = 5 if rows * dataset.width > SMALL_TABLE_CELLS else 10
    folds = dataset.groups.folds(dataset, count)
    if k > min(len(fold.train) for fold in folds):  # smaller folds leave more rows to vote
        folds = dataset.groups.folds(dataset, 50)
    if dataset.has_contents and len(folds[0].test) >= ENOUGH_TEXTS:
        folds = folds[:1]
    if rows <= MOST_SCORED:
        return folds
    if rows >= LARGE_TABLE and len(folds[0].test) >= MOST_SCORED / 2:
        folds = folds[:1]
    return [Fold(fold.train, fold.test[: MOST_SCORED // len(folds)]) for fold in folds]


def find_copies(dataset: "Dataset", *, by_label: bool) -> tuple[Integers, Flags]:
    """Number the rows' patterns of values, and mark repeats that chance does not account for.

    Chance is the table with each column shuffled on its own (within each class, if `by_label`).
    Coarse features repeat there too, so rows that merely coincide are not marked.
    """
    columns, strata = dataset.values(), np.zeros(len(dataset.rows), np.intp)
    if by_label and dataset.classes:
        strata = dataset.labels
    elif by_label:
        columns = [*columns, dataset.labels]
    patterns = _patterns(columns, strata)
    counts = np.bincount(patterns)
    if len(counts) == len(patterns):
        return patterns, np.zeros(len(patterns), bool)

    repeated = np.flatnonzero(counts[patterns] > 1)
    sampled = columns[:: len(columns) // 64 + 1]  # more would only make chance smaller still
    sizes = np.bincount(strata)[strata[repeated]]
    expected = sizes.astype(np.float64)
    for column in sampled:
        cells = _codes(column, strata)
        expected *= np.bincount(cells)[cells[repeated]] / sizes
    # Where the whole table repeats far beyond chance, weaker evidence will do for each pattern.
    # Otherwise chance must give the pattern under one time in fifty, for each repeat.
    is_mostly_copies = len(counts) < MOSTLY_COPIES * len(patterns) and (
        len(counts) < MOSTLY_COPIES * _patterns_by_chance(dataset, sampled, strata)
    )
    allowed = 5 if is_mostly_copies else 0.02 * (counts[patterns[repeated]] - 1).clip(max=10)
    is_copy = np.zeros(len(patterns), bool)
    is_copy[repeated] = expected < allowed
    return patterns, is_copy


def _codes(column: Array, strata: Integers) -> Integers:
    """Equal numbers for rows that have the same value and are in the same stratum."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    codes += strata * len(values)
    return codes if codes.max() < len(codes) else pd.factorize(codes)[0]


def _patterns_by_chance(dataset: "Dataset", columns: list[Array], strata: Integers) -> int:
    """How many different rows there are once each column is shuffled within the strata."""
    random, patterns = np.random.default_rng(0), np.sort(strata)
    for column in columns:
        dealt = dataset.shuffled[random.permutation(len(strata))]
        patterns = _codes(column[dealt[np.argsort(strata[dealt], kind="stable")]], patterns)
    return int(np.count_nonzero(np.bincount(patterns)))


def _patterns(columns: list[Array], tags: Integers) -> Integers:
    """Equal numbers for rows that are equal in every column and in their tag."""
    hashes = tags
    for block in _blocks(columns, slice(None)):
        hashes = fingerprints(block, hashes)
    # Only rows that share a hash can be equal, and most tables have few of those.
    ordered = np.sort(hashes)
    shared = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    is_alone = ~pd.Series(hashes, copy=False).isin(shared).to_numpy()
    patterns: Integers = is_alone.cumsum() - 1
    if len(others := np.flatnonzero(~is_alone)):
        among = tags[others]
        for block in _blocks(columns, others):
            among = Copies.among(block, among).point_of_row
        patterns[others] = np.count_nonzero(is_alone) + among
    return patterns


def _blocks(columns: list[Array], rows: Integers | slice) -> Iterator[Floats]:
    """A few columns at a time, so that no copy of a large table is made."""
    for some in chunks(len(columns), BLOCK_CELLS // len(columns[0])):
        block = np.stack([column[rows] for column in columns[some]], axis=1, dtype=float)
        block[np.isnan(block)] = np.inf  # so that blanks are equal
        yield block


def _joined(ids: Integers, codes: Integers) -> Integers:
    """Merge the groups that share a code; a negative code joins nothing."""
    rows = np.flatnonzero(codes >= 0)
    while True:
        least = np.full(codes.max() + 1, len(ids))
        np.minimum.at(least, codes[rows], ids[rows])
        renamed = np.arange(len(ids))
        np.minimum.at(renamed, ids[rows], least[codes[rows]])
        if (renamed[ids] == ids).all():
            return ids
        ids = renamed[renamed[ids]]
