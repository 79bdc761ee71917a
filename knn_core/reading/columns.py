"""Gives each column of a laid-out grid its name and its type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core import progress
from knn_core.arrays import Array
from knn_core.cells.codes import names_a_code
from knn_core.cells.numbers import (
    Numbers,
    are_either_way,
    are_numbers,
    are_percents,
    are_whole,
    are_words,
    decimal_mark,
    numbers_if_meant,
    read_numbers,
)
from knn_core.cells.spelling import distinct_names, folded, folded_names, unguarded
from knn_core.cells.text import Cells, matching, tidy_text, trimmed, whole
from knn_core.cells.types import ColumnType
from knn_core.messages import Message, quoted
from knn_core.reading.as_written import (
    is_unchanged,
    may_name_things,
    reads_alike_alone,
    without_added_zero,
)
from knn_core.reading.file import File
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout
from knn_core.reading.result import DECIMAL_MARK, DECLARED_ROLES, PERCENT_COLUMNS
from knn_core.threads import in_threads

THREADED_CELLS = 200_000


def typed_frame(
    grid: Grid, layout: Layout, file: File, separator: str | None
) -> tuple[pd.DataFrame, list[Message], str | None]:
    """The table, notices about its cells, and the decimal mark."""
    names, notices = _names(layout, is_csv=bool(separator))
    rows = layout.rows
    in_one_piece = rows[-1] - rows[0] + 1 == len(rows)
    columns = [
        grid.columns[column][rows[0] : rows[-1] + 1]
        if in_one_piece
        else grid.columns[column].take(rows)
        for column in layout.names
    ]
    reader = _ColumnReader(
        file.decimal or _decimal_mark(columns, separator),
        insist=file.decimal is not None,
        is_csv=bool(separator),
        like=file.like,
        as_written=folded_names(file.as_written),
        last_name=names[-1],
        has_header=bool(layout.header_line),
        place=lambda row: Message("line {line}", line=grid.line(int(rows[row]))),
    )
    jobs = list(zip(names, columns, map(layout.types.get, layout.names), strict=True))
    run = in_threads if len(rows) * len(jobs) > THREADED_CELLS else map
    results = progress.reported(run(lambda job: reader.read(*job), jobs), len(jobs))
    typed = dict(zip(names, results, strict=True))

    frame = pd.DataFrame({name: column.values for name, column in typed.items()}, copy=False)
    roles = zip(names, map(layout.roles.get, layout.names), strict=True)
    # Codes such as 1.10 can outnumber a file's decimal commas, so each column has a say.
    has_commas = reader.decimal == "," or (
        separator == ";" and not reader.insist and any(c.had_commas for c in typed.values())
    )
    facts = {
        DECLARED_ROLES: {name: role for name, role in roles if role},
        DECIMAL_MARK: "," if has_commas else None,
        PERCENT_COLUMNS: [name for name, column in typed.items() if column.had_percent_signs],
    }
    frame.attrs.update({key: fact for key, fact in facts.items() if fact})
    notices += [notice for column in typed.values() for notice in column.notices]
    return frame, notices, reader.decimal


@dataclass(frozen=True)
class _TypedColumn:
    values: pd.Series | Array
    notices: Sequence[Message] = ()
    had_percent_signs: bool = False
    had_commas: bool = False  # as its decimal mark


@dataclass(frozen=True)
class _ColumnReader:
    decimal: str | None
    insist: bool  # whether the user chose the decimal mark
    is_csv: bool
    like: pd.DataFrame | None  # the training table, if this file holds queries
    as_written: set[str]  # folded names
    last_name: str
    has_header: bool
    place: Callable[[int], str]

    def read(self, name: str, cells: Cells, declared: str | None) -> _TypedColumn:
        trained = self._trained_kinds.get(folded(name))
        if declared not in (None, ColumnType.NUMBER) or trained == "O":
            return self._as_text(cells, as_category=declared == ColumnType.CATEGORY)
        reading = read_numbers if declared or trained else numbers_if_meant
        numbers = reading(cells, self.decimal, insist=self.insist)
        if numbers is None:
            return replace(self._as_text(cells), notices=_mixed_notice(name, cells))
        values = _narrowed(numbers)
        if self._stays_text(name, numbers, values, is_trained=trained is not None):
            return self._as_text(cells)
        had_signs = not numbers.plain and bool(are_percents(cells).any())
        had_commas = not numbers.plain and decimal_mark(whole(cells[:200])) == ","
        return _TypedColumn(values, numbers.notices(name, self.place), had_signs, had_commas)

    @cached_property
    def _trained_kinds(self) -> dict[str, str]:
        """The dtype kind of each training column, with dates counted as text."""
        dtypes = {} if self.like is None else dict(self.like.dtypes)
        return {folded(str(n)): "O" if t.kind in "mM" else t.kind for n, t in dtypes.items()}

    def _as_text(self, cells: Cells, *, as_category: bool = False) -> _TypedColumn:
        series = pd.Series(tidy_text(unguarded(cells) if self.is_csv else cells), dtype="str")
        return _TypedColumn(series.astype("category") if as_category else series)

    def _stays_text(self, name: str, numbers: Numbers, values: Array, *, is_trained: bool) -> bool:
        written = numbers.cells if self.is_csv else without_added_zero(numbers.cells)
        is_named = names_a_code(name) or folded(name) in self.as_written
        if self.like is None:
            return may_name_things(
                replace(numbers, cells=written), is_named=is_named, is_last=name == self.last_name
            ) and reads_alike_alone(numbers)
        if self.has_header and not is_trained:  # it only goes out again, beside the answers
            return not is_unchanged(tidy_text(written).fill_null(""), values)
        return self._needs_training_values(numbers) or (
            is_named and not is_unchanged(written, values) and reads_alike_alone(numbers)
        )

    def _needs_training_values(self, numbers: Numbers) -> bool:
        """Whether a query column has cells that the model can read better, knowing the training."""
        if len(numbers.strays) + len(numbers.bounds) + len(numbers.guesses):
            return True
        if not numbers.plain and are_percents(numbers.cells).any():
            return reads_alike_alone(numbers)
        trained_with_commas = self.like is not None and DECIMAL_MARK in self.like.attrs
        is_open = trained_with_commas and self.decimal is None
        return is_open and bool(are_either_way(numbers.cells, ".").any())


def _names(layout: Layout, *, is_csv: bool) -> tuple[list[str], list[Message]]:
    """Distinct names, and a notice for each that had to change."""
    written = [" ".join(name.split()) for name in layout.names.values()]
    names = distinct_names(
        unguarded(pa.array(written, pa.string())).to_pylist() if is_csv else written
    )
    return names, [
        Message(
            "There are two columns named {name}; the later one is now {new}.",
            name=quoted(old),
            new=quoted(new),
        )
        for old, new in zip(written, names, strict=True)
        if old and new.startswith(f"{old} (")
    ]


def _decimal_mark(columns: list[Cells], separator: str | None) -> str | None:
    rows = max(5000 // len(columns), 10)
    sample = pa.concat_arrays([whole(column[:rows]) for column in columns])
    shown = decimal_mark(sample)
    # Semicolons are what spreadsheets separate with where the comma is the decimal mark.
    if shown is None and separator == ";" and matching(sample, r"-?\d+,\d{3}").any():
        return ","
    return shown


def _narrowed(numbers: Numbers) -> Array:
    """Whole numbers as integers, unless they were written as 1.0."""
    values = numbers.values
    if are_whole(values):
        as_decimals = (
            re.search(r"[.,]00?\s*$", numbers.cells[0].as_py())
            and matching(numbers.cells[:50], r".*[.,]00?\s*").all()
        )
        if not as_decimals and np.abs(values).max() < 2**53:
            return values.astype(np.int64)
    return values


def _mixed_notice(name: str, cells: Cells) -> list[Message]:
    sample = trimmed(cells[:1000])
    is_number = are_numbers(sample)
    if not is_number.any() or not 0 < (is_word := are_words(sample)).sum() <= is_number.sum():
        return []
    example = quoted(sample[int(is_word.argmax())].as_py())
    notice = Message(
        "{name} mixes numbers with text such as {cell}, so it was read as text.",
        name=quoted(name),
        cell=example,
    )
    return [notice]
