"""Reads a column as a feature: for training rows, and for queries with the training's type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.cells.spelling import placeholder
from knn_core.cells.units import unit_in_name
from knn_core.errors import KNNError, MissingColumnsError, counted
from knn_core.messages import listed, quoted
from knn_core.table.categories import EMPTY, UNSEEN, Categories
from knn_core.table.profile import Profile, numbers_in
from knn_core.table.roles import Column, NameFinder


@dataclass(frozen=True)
class Reading:
    """A query column as a feature's values, with what had to be assumed."""

    values: Array
    blank: Flags
    note_codes: Integers | None = None  # for each row, 0 or one more than its place in `notes`
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Feature:
    name: str
    values: Array  # for each voting row: a number (NaN if blank), or a category's code
    categories: Categories | None = None
    ranks: Floats | None = None  # for ordered categories, the number that each stands for
    unit: str | None = None  # which a query may have beside its number too

    @classmethod
    def of(cls, profile: Profile, rows: Integers | slice) -> Self:
        if profile.numbers:
            unit = profile.unit or unit_in_name(profile.name)
            return cls(profile.name, profile.numbers.values[rows], unit=unit)
        if not profile.order:
            return cls(profile.name, profile.categories.codes[rows], profile.categories)
        order = Categories.of(pd.Series(profile.order, dtype="str"))
        ranks = np.unique(order.codes, return_index=True)[1][-len(order.names) :].astype(np.float64)
        codes = order.lookup(profile.cells)
        if (codes == UNSEEN).any():
            raise KNNError(
                f"The order given for {quoted(profile.name)} lacks "
                f"{listed(profile.cells[codes == UNSEEN].unique())}. List every category."
            )
        return cls(profile.name, np.append(ranks, np.nan)[codes[rows]], order, ranks)

    @property
    def is_category(self) -> bool:
        return self.categories is not None and self.ranks is None

    def typical(self, rows: Flags | slice = slice(None)) -> float:
        """The commonest category's code, or a middle value that some row really has."""
        values = self.values[rows]
        if self.is_category:
            counts = np.bincount(values[values != EMPTY])
            return float(counts.argmax() if len(counts) else EMPTY)
        known = values[~np.isnan(values)]
        return float(np.quantile(known, 0.5, method="lower")) if len(known) else np.nan

    def spelled(self, value: float) -> float | str | None:
        """A number or a code as a user would write it; None for a blank."""
        if np.isnan(value):
            return None
        if self.categories is None:
            return float(value)
        if self.ranks is not None:
            value = int(np.nanargmin(np.abs(self.ranks - value)))
        return (
            None
            if value == EMPTY
            else "(other)"
            if value < 0
            else str(self.categories.names[int(value)])
        )

    def read(self, cells: pd.Series) -> Reading:
        name = quoted(self.name)
        if self.categories is None:
            return self._read_numbers(cells)
        codes = self.categories.lookup(cells)
        if self.ranks is not None:
            values = np.append(self.ranks, [np.nan, np.nan])[codes]
            return Reading(values, np.isnan(values), np.isnan(values) * 1, [f"{name} filled in"])
        voted = np.bincount(self.values + 1, minlength=len(self.categories.names) + 1)[1:] > 0
        unseen = np.append(~voted, [True, False])[codes]  # UNSEEN and EMPTY index from the end
        return Reading(codes, codes == EMPTY, unseen * 1, [f"{name} is a new category"])

    def _read_numbers(self, cells: pd.Series) -> Reading:
        # A query's answer must not depend on its batch, so 1,234 is never read by its company.
        numbers = numbers_in(cells, self.unit, insist=True)
        blank = np.isnan(numbers.values)
        odd = np.concatenate([numbers.strays, numbers.bounds, numbers.guesses])
        if not blank.any() and not len(odd):
            return Reading(numbers.values, blank)
        note_codes, notes = blank * 1, [f"{quoted(self.name)} filled in"]
        if len(odd):
            kinds = pd.factorize(cells.iloc[odd])[0]
            note_codes[odd] = kinds + 2
            notes += [
                f"{quoted(self.name)}: {numbers.describe(row)}" + " and filled in" * int(blank[row])
                for row in odd[np.unique(kinds, return_index=True)[1]]
            ]
        return Reading(numbers.values, blank, note_codes, notes)


def is_nameless(queries: pd.DataFrame) -> bool:
    """Made-up names that skip a number were copied from the training table, and count as names."""
    return all(str(name) in (str(n), placeholder(n)) for n, name in enumerate(queries.columns))


def match_columns(queries: pd.DataFrame, columns: Sequence[Column]) -> dict[str, int]:
    """For each training column that the queries have, its position among theirs."""
    names = [str(name) for name in queries.columns]
    nameless = is_nameless(queries)
    if nameless and (by_position := _by_position(len(names), columns)):
        return {column.name: place for place, column in enumerate(by_position)}
    features = [column.name for column in columns if column.role == "feature"]
    if nameless and not set(features) <= set(names):
        raise KNNError(
            f"The queries have {counted(len(names), 'column')} and no names, but the model uses "
            f"{len(features)}: {listed(features)}. Add a header, or give just those, in order."
        )
    places: dict[str, int] = {}
    finder = NameFinder(column.name for column in columns)
    for place, name in enumerate(names):
        found = finder.find(name)
        if found is not None and (found not in places or found == name):
            places[found] = place
    return places


def require_features(places: dict[str, int], features: Sequence[Feature]) -> None:
    if missing := [feature.name for feature in features if feature.name not in places]:
        raise MissingColumnsError(
            f"The queries have no column {listed(missing)}. Add what is missing, "
            "or leave it out of the features.",
            missing,
        )


def _by_position(count: int, columns: Sequence[Column]) -> list[Column] | None:
    for left_out in ((), ("label",), ("label", "id", "group", "ignored"), ("label", "id")):
        kept = [column for column in columns if column.role not in left_out]
        if len(kept) == count:
            return kept
    return None
