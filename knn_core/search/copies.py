"""Finds identical rows, so that a million copies of one row cost no more than the row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.threads import chunks

SAMPLED_CELLS = 32_768


def fingerprints(rows: Floats, tags: Integers | None = None) -> Integers:
    """A 64-bit hash of each row and its tag. Sorting by it shuffles rows by content alone."""
    hashes = np.zeros(len(rows), np.uint64) if tags is None else tags.astype(np.uint64)
    for chunk in chunks(len(rows), SAMPLED_CELLS // max(rows.shape[1], 1)):
        bits = (rows[chunk] + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
        hashes[chunk] += (bits ^ (bits >> 31)) @ _multipliers(rows.shape[1])
    return pd.util.hash_array(hashes)


@lru_cache
def _multipliers(columns: int) -> Integers:
    return np.random.default_rng(0).integers(2**63, size=columns, dtype=np.uint64) * 2 + 1


def column_fingerprints(columns: Sequence[Array]) -> Integers:
    """The same for a table that is held column by column, and may have blanks."""
    hashes: Integers = np.zeros(len(columns[0]), np.uint64)
    for start in range(0, len(columns), 8):
        block = np.stack(columns[start : start + 8], axis=1, dtype=float)
        hashes = fingerprints(np.where(np.isnan(block), np.inf, block), hashes)
    return hashes


def first_appearances(codes: Integers) -> Integers:
    """Where each code first occurs, for codes numbered in that order, as `pd.factorize` gives."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


@dataclass(frozen=True)
class Copies:
    """Rows sorted into points. Point i is row `first_rows[i]`, and `counts[i] - 1` later rows."""

    point_of_row: Integers
    first_rows: Integers
    counts: Integers

    @classmethod
    def among(cls, rows: Floats, tags: Integers | None = None) -> Self:
        """Gather the rows that have the same values and the same tag."""
        hashes = fingerprints(rows, tags)
        if np.diff(np.sort(hashes)).all():  # sorting is far quicker than numbering them
            return cls(np.arange(len(rows)), np.arange(len(rows)), np.ones(len(rows), np.intp))
        point_of_row = pd.factorize(hashes)[0]
        first_rows = first_appearances(point_of_row)
        # A hash can collide. A row that is unlike its point becomes a point of its own.
        firsts = first_rows[point_of_row]
        unlike = np.zeros(len(rows), bool) if tags is None else tags != tags[firsts]
        for chunk in chunks(len(rows), SAMPLED_CELLS // max(rows.shape[1], 1)):
            if (differing := rows[chunk] != rows.take(firsts[chunk], axis=0)).any():
                unlike[chunk] |= differing.any(axis=1)
        strays = np.flatnonzero(unlike)
        point_of_row[strays] = len(first_rows) + np.arange(len(strays))
        return cls(point_of_row, np.append(first_rows, strays), np.bincount(point_of_row))

    @cached_property
    def rows_by_point(self) -> tuple[Integers, Integers]:
        """All rows, sorted by point and then by row number; and where each point's rows start."""
        return np.argsort(self.point_of_row, kind="stable"), self.counts.cumsum() - self.counts


def has_many_copies(rows: Floats) -> bool:
    """Whether a sample shows enough repeats for gathering them to pay."""
    size = max(SAMPLED_CELLS // max(rows.shape[1], 8), 64)
    sample = rows[:: max(len(rows) // size, 1)]
    hashes = np.sort(fingerprints(sample))
    run = max(math.ceil(32 * len(sample) / len(rows)), 4)  # stands for 32 copies in the table
    return bool((hashes[run - 1 :] == hashes[: 1 - run]).any())
