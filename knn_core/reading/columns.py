"""Gives each column of a laid-out grid its name and its type."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core import progress
from knn_core.arrays import Array
from knn_core.cells.numbers import (
    Numbers,
    are_numbers,
    are_whole,
    are_words,
    decimal_mark,
    numbers_if_meant,
    read_numbers,
)
from knn_core.cells.spelling import distinct_names, folded, unguarded
from knn_core.cells.text import Cells, matching, tidy_text, trimmed, whole
from knn_core.messages import quoted
from knn_core.reading.grid import Grid
from knn_core.reading.layout import Layout
from knn_core.reading.result import DECLARED_ROLES
from knn_core.threads import in_threads

THREADED_CELLS = 200_000


def typed_frame(
    grid: Grid,
    layout: Layout,
    decimal: str | None,
    separator: str | None,
    like: pd.DataFrame | None,
) -> tuple[pd.DataFrame, list[str], str | None]:
    """The table, notices about its cells, and the decimal mark."""
    written = [" ".join(name.split()) for name in layout.names.values()]
    as_typed = unguarded if separator else lambda cells: cells  # only CSV needs the guard
    names = distinct_names(as_typed(pa.array(written, pa.string())).to_pylist())
    notices = [
        f"There are two columns named {quoted(old)}; the later one is now {quoted(new)}."
        for old, new in zip(written, names, strict=True)
        if old and new.startswith(f"{old} (")
    ]
    rows = layout.rows
    in_one_piece = rows[-1] - rows[0] + 1 == len(rows)
    columns = [
        grid.columns[column][rows[0] : rows[-1] + 1]
        if in_one_piece
        else grid.columns[column].take(rows)
        for column in layout.names
    ]
    insist = decimal is not None
    decimal = decimal or _decimal_mark(columns, separator)
    trained = {} if like is None else {folded(str(n)): t.kind for n, t in like.dtypes.items()}

    def place(row: int) -> str:
        return f"line {grid.line(int(rows[row]))}"

    def read(job: tuple[int, str, Cells]) -> tuple[pd.Series | Array, list[str]]:
        column, name, cells = job
        declared, kind = layout.types.get(column), trained.get(folded(name))
        if declared in ("category", "text") or kind == "O":
            return _text_series(as_typed(cells), as_category=declared == "category"), []
        reading = read_numbers if declared or kind else numbers_if_meant
        numbers = reading(cells, decimal, insist=insist)
        if numbers is None:
            return _text_series(as_typed(cells)), _mixed_notice(name, cells)
        if like is not None and not _replaces_text(
            numbers, is_extra=kind is None and bool(layout.header_line)
        ):
            return _text_series(as_typed(cells)), []
        return _narrowed(numbers), numbers.notices(name, place)

    jobs = list(zip(layout.names, names, columns, strict=True))
    run = in_threads if len(rows) * len(jobs) > THREADED_CELLS else map
    series, cell_notices = zip(*progress.reported(run(read, jobs), len(jobs)), strict=True)
    frame = pd.DataFrame(dict(zip(names, series, strict=True)), copy=False)
    if layout.roles:
        frame.attrs[DECLARED_ROLES] = {
            name: layout.roles[column] for column, name, _ in jobs if column in layout.roles
        }
    return frame, notices + [notice for some in cell_notices for notice in some], decimal


def _text_series(cells: Cells, *, as_category: bool = False) -> pd.Series:
    series = pd.Series(tidy_text(cells), dtype="str")
    return series.astype("category") if as_category else series


def _decimal_mark(columns: list[Cells], separator: str | None) -> str | None:
    rows = max(5000 // len(columns), 10)
    sample = pa.concat_arrays([whole(column[:rows]) for column in columns])
    shown = decimal_mark(sample)
    # Semicolons are what spreadsheets separate with where the comma is the decimal mark.
    if shown is None and separator == ";" and matching(sample, r"-?\d+,\d{3}").any():
        return ","
    return shown


def _replaces_text(numbers: Numbers, *, is_extra: bool) -> bool:
    """A query's cells go out again with its answer, so any that would change stay as written."""
    return numbers.plain if is_extra else not len(numbers.strays) + len(numbers.bounds)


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


def _mixed_notice(name: str, cells: Cells) -> list[str]:
    sample = trimmed(cells[:1000])
    is_number = are_numbers(sample)
    if not is_number.any() or not 0 < (is_word := are_words(sample)).sum() <= is_number.sum():
        return []
    example = quoted(sample[int(is_word.argmax())].as_py())
    return [f"{quoted(name)} mixes numbers with text such as {example}, so it was read as text."]
