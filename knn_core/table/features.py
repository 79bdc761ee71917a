"""Reads a column as a feature: for training rows, and for queries with the training's type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.cells.spelling import placeholder
from knn_core.cells.text import column_text
from knn_core.errors import KNNError, MissingColumnsError
from knn_core.messages import Message, listed, plural, quoted
from knn_core.space.contents import Contents
from knn_core.table.categories import EMPTY, UNSEEN, Categories
from knn_core.table.guesses import Role
from knn_core.table.notation import Notation
from knn_core.table.profile import Profile
from knn_core.table.roles import Column, NameFinder


@dataclass(frozen=True)
class Reading:
    """A query column as a feature's values, with what had to be assumed."""

    values: Array
    blank: Flags
    note_codes: Integers | None = None  # for each row, 0 or one more than its place in `notes`
    notes: Sequence[Message] = ()
    contents: Array | None = None  # texts or vectors, which `values` cannot hold

    @property
    def for_space(self) -> Array:
        return self.values if self.contents is None else self.contents


@dataclass(frozen=True)
class Feature:
    name: str
    values: Array  # for each voting row: a number (NaN if blank), or a category's code
    categories: Categories | None = None
    ranks: Floats | None = None  # for ordered categories, the number that each stands for
    notation: Notation | None = None  # for numbers and dates
    is_literal: bool = False
    contents: Contents | None = None  # what the codes stand for, in a column of texts or vectors

    @classmethod
    def of(cls, profile: Profile, rows: Integers | slice) -> Self:
        if profile.numbers:
            return cls(profile.name, profile.measurements[rows], notation=profile.notation)
        if not profile.order:
            categories = profile.categories
            return cls(
                profile.name, categories.codes[rows], categories, is_literal=profile.is_literal
            )
        order = Categories.of(pd.Series(profile.order, dtype="str"))
        ranks = np.unique(order.codes, return_index=True)[1][-len(order.names) :].astype(np.float64)
        codes = order.lookup(profile.cells)
        if (codes == UNSEEN).any():
            raise KNNError(
                "The order given for {name} lacks {categories}. List every category.",
                name=quoted(profile.name),
                categories=listed(profile.cells[codes == UNSEEN].unique()),
            )
        values = np.append(ranks, np.nan)[codes[rows]]
        return cls(profile.name, values, order, ranks, is_literal=profile.is_literal)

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
            return self.notation.spelled(float(value)) if self.notation else float(value)
        if self.ranks is not None:
            value = int(np.nanargmin(np.abs(self.ranks - value)))
        if value == EMPTY:
            return None
        return "(other)" if value < 0 else str(self.categories.names[int(value)])

    def read(self, cells: pd.Series) -> Reading:
        if self.categories is None:
            return self._read_numbers(cells, self.notation or Notation(self.values))
        codes = self.categories.lookup(cells, literally=self.is_literal)
        if self.ranks is not None:
            values = np.append(self.ranks, [np.nan, np.nan])[codes]
            blank = np.isnan(values)
            return Reading(values, blank, blank.astype(int), [self._filled_in()])
        voted = np.bincount(self.values + 1, minlength=len(self.categories.names) + 1)[1:] > 0
        unseen = np.append(~voted, [True, False])[codes]  # UNSEEN and EMPTY index from the end
        note = Message("{name} is a new category", name=quoted(self.name))
        return Reading(codes, codes == EMPTY, unseen.astype(int), [note])

    def _read_numbers(self, cells: pd.Series, notation: Notation) -> Reading:
        numbers = notation.read(cells)
        blank = np.isnan(numbers.values)
        odd = np.concatenate([numbers.strays, numbers.bounds, numbers.guesses])
        if not blank.any() and not len(odd):
            return Reading(numbers.values, blank)
        note_codes, notes = blank.astype(int), [self._filled_in()]
        if len(odd):
            kinds = pd.factorize(cells.iloc[odd])[0]
            note_codes[odd] = kinds + 2
            firsts = odd[np.unique(kinds, return_index=True)[1]]
            texts = column_text(cells.iloc[firsts]).to_pylist()
            notes += map(self._read_as, texts, numbers.values[firsts])
        return Reading(numbers.values, blank, note_codes, notes)

    def _filled_in(self) -> Message:
        return Message("{name} filled in", name=quoted(self.name))

    def _read_as(self, text: str, value: float) -> Message:
        name, cell, reading = quoted(self.name), quoted(text), self.spelled(value)
        if reading is None:
            return Message("{name}: {cell} was read as a blank and filled in", name=name, cell=cell)
        shown = reading if isinstance(reading, str) else f"{reading:.15g}"
        return Message("{name}: {cell} was read as {value}", name=name, cell=cell, value=shown)


def is_nameless(queries: pd.DataFrame) -> bool:
    """Made-up names that skip a number were copied from the training table, and count as names."""
    return all(str(name) in (str(n), placeholder(n)) for n, name in enumerate(queries.columns))


def match_columns(queries: pd.DataFrame, columns: Sequence[Column]) -> dict[str, int]:
    """For each training column that the queries have, its position among theirs."""
    names = [str(name) for name in queries.columns]
    nameless = is_nameless(queries)
    if nameless and (by_position := _by_position(len(names), columns)):
        return {column.name: place for place, column in enumerate(by_position)}
    features = [column.name for column in columns if column.role is Role.FEATURE]
    if nameless and not set(features) <= set(names):
        raise KNNError(
            plural(
                "The queries have {count} column and no names, but the model uses {used}: {names}. "
                "Add a header, or give just those, in order.",
                "The queries have {count:,} columns and no names, but the model uses {used}: "
                "{names}. Add a header, or give just those, in order.",
                len(names),
                used=len(features),
                names=listed(features),
            )
        )
    places: dict[str, int] = {}
    finder = NameFinder(column.name for column in columns)
    for place, name in enumerate(names):
        found = finder.find(name)
        if found is not None and (found not in places or found == name):
            places[found] = place
    return places


def label_lacking_from(queries: pd.DataFrame, columns: Sequence[Column]) -> str | None:
    """The one usable column that the queries lack, which must be what they ask for."""
    if is_nameless(queries):
        return None
    places = match_columns(queries, columns)
    usable = [column for column in columns if column.role in (Role.FEATURE, Role.LABEL)]
    lacking = [column for column in usable if column.name not in places]
    if not lacking and len(queries) and any(column.rivals for column in columns):
        lacking = [column for column in usable if queries.iloc[:, places[column.name]].isna().all()]
    return lacking[0].name if len(lacking) == 1 and not lacking[0].is_chosen else None


def require_features(places: dict[str, int], features: Sequence[Feature]) -> None:
    if missing := [feature.name for feature in features if feature.name not in places]:
        message = Message(
            "The queries have no column {names}. Add what is missing, leave it out of the "
            "features, or make it the label.",
            names=listed(missing),
        )
        raise MissingColumnsError(message, missing)


def _by_position(count: int, columns: Sequence[Column]) -> list[Column] | None:
    for left_out in ((), {Role.LABEL}, set(Role) - {Role.FEATURE}, {Role.LABEL, Role.ID}):
        kept = [column for column in columns if column.role not in left_out]
        if len(kept) == count:
            return kept
    return None
