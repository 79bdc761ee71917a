"""Finds the row of column names, and where the data starts, from the top of a grid."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.arrays import Array, Flags, Integers
from knn_core.cells.numbers import are_numbers, are_words, read_numbers
from knn_core.cells.spelling import LABEL_WORDS, folded, folded_names
from knn_core.cells.text import as_array, trimmed
from knn_core.cells.units import UNIT
from knn_core.reading.grid import Grid

DEEPEST_HEADER = 40
# What a row of units holds: a unit, anything in brackets, or a Markdown table's rule.
_UNIT = re.compile(
    rf"{UNIT}|[(\[].*[)\]]|:?-+:?|units?|[%°]\w?|px|pixels?|usd|eur|[$€£]", re.IGNORECASE
)
_DETAIL = re.compile(r"#.*|.*:|(export|generat|creat|print|report|author|source|title).*", re.I)


@dataclass(frozen=True)
class Preview:
    """Some rows of a grid, with what kind of thing each cell holds."""

    rows: Integers
    cells: Array
    filled: Flags
    numbers: Flags
    words: Flags

    @classmethod
    def of(cls, grid: Grid, rows: Integers) -> "Preview":
        cells = grid.rows(rows)
        encoded = pa.array(cells.ravel(), pa.string()).dictionary_encode()
        codes = as_array(encoded.indices).reshape(cells.shape)
        numbers, words = are_numbers(encoded.dictionary), are_words(encoded.dictionary)
        return cls(rows, cells, cells != "", numbers[codes], words[codes])

    @cached_property
    def widths(self) -> Integers:
        widths: Integers = self.filled.sum(axis=1)
        return widths

    @cached_property
    def full(self) -> Flags:
        """The rows that fill most of the table's width, unlike titles and notes."""
        usual = np.quantile(self.widths[len(self.widths) // 3 :], 0.6, method="higher")
        full: Flags = (self.widths > usual / 2) & (self.widths >= min(usual, 2))
        return full

    @cached_property
    def numeric(self) -> Flags:
        """The columns that hold numbers, judged by the lower rows."""
        body = np.flatnonzero(self.full)
        body = body[min(len(body) // 3 + 1, len(body) - 1) :]
        numbers, words = self.numbers[body].sum(axis=0), self.words[body].sum(axis=0)
        numeric: Flags = (numbers >= words) & (numbers > 0)
        return numeric

    @cached_property
    def wordy(self) -> Flags:
        """The rows that have words where the table has numbers."""
        words, numbers = (kind[:, self.numeric].sum(axis=1) for kind in (self.words, self.numbers))
        wordy: Flags = (words > numbers) | ((words == numbers) & (words > 0) & (words < 3))
        return wordy

    def follows_a_gap(self, row: int) -> bool:
        return bool(row > 0 and self.rows[row] > self.rows[row - 1] + 1)


def find_header(grid: Grid, top: Preview, like: pd.DataFrame | None) -> tuple[int | None, int]:
    """The header's place in the sample (None if there is none), and the first data row's."""
    header = None
    if like is not None:
        if (upper := _pair_naming(top, like)) is not None:
            return upper, upper + 2
        header = _row_naming(top, like)
    if header is None:
        header = _wordy_header(grid, top)
    if header is None:
        first = int(top.full.argmax())
        has_numbers = top.numbers[:first, top.numeric].any(axis=1) & ~top.wordy[:first]
        if _reads_as_names(grid, top, first, like):
            header = first
        else:
            return None, int(has_numbers.argmax()) if has_numbers.any() else first
    start = header + 1
    while start < min(header + 3, len(top.rows) - 1) and _is_units(grid, top, start):
        start += 1
    return header, start


def column_names(top: Preview, header: int, start: int, like: pd.DataFrame | None) -> list[str]:
    """The header's cells, or those joined with the row above or below.

    Rows are joined where that fills the header's gaps, or gives the training table's names.
    """
    own = top.cells[header]
    alone = [re.sub("^# +", "", own[0]), *own[1:]]
    choices = [alone]
    for upper in (header - 1, header):
        if 0 <= upper < start - 1:
            groups, parts = top.cells[upper : upper + 2]
            has_gaps = ((own == "") & ((groups != "") | (parts != "")))[1:].any()
            is_first_choice = has_gaps and top.widths[upper : upper + 2].min() > 1
            choices.insert(0 if is_first_choice else len(choices), _joined(groups, parts))
    trained = folded_names(like)
    return max(choices, key=lambda names: len(trained & folded_names(names)) if trained else 0)


def _joined(groups: Array, parts: Array) -> list[str]:
    """A group's name stands over the first of its columns, and applies to them all."""
    spanning: Iterable[str] = accumulate(groups, lambda last, group: group or last)
    return [
        f"{group} {part}".strip() if part else above
        for above, group, part in zip(groups, spanning, parts, strict=True)
    ]


def occurrences(grid: Grid, column: int, text: str) -> tuple[int, bool]:
    """How often the text occurs in a column's first rows, and whether other values there repeat."""
    values = pd.Series(as_array(trimmed(grid.columns[column][:3000])))
    counts = values[values != ""].value_counts()
    return int(counts.get(text, 0)), bool(len(counts) <= 0.7 * counts.sum())


def _pair_naming(top: Preview, like: pd.DataFrame) -> int | None:
    """The upper of two rows that name the training table's columns better than any one row."""
    names = folded_names(like)
    rows = top.cells[: min(DEEPEST_HEADER, len(top.rows) - 1)]
    wordy = [row for row in range(len(rows) - 1) if top.words[row].any()]
    singly = max((len(names & folded_names(rows[row])) for row in wordy), default=0)
    if singly >= len(names) - 1:
        return None
    for row in wordy:
        both = names & folded_names(_joined(rows[row], rows[row + 1]))
        if both - folded_names(rows[row : row + 2].ravel()) and len(both) > singly:
            return row
    return None


def _row_naming(top: Preview, like: pd.DataFrame) -> int | None:
    """The row that best names the training table's columns."""
    names = folded_names(like)
    scores = []
    for cells, numbers in zip(top.cells[:DEEPEST_HEADER], top.numbers, strict=False):
        keys = [folded(cell) for cell in cells if cell]
        all_named = len(set(keys) & names) == len(keys) >= len(names) - 1 >= 3
        named = {folded(cell) for cell in cells[~numbers]} & names
        scores.append(len(keys) if all_named else len(named))
    best = int(np.argmax(scores))
    return best if scores[best] >= min(2, top.widths[best]) and top.full[:best].sum() < 10 else None


def _wordy_header(grid: Grid, top: Preview) -> int | None:
    """The best of the rows with words above the numbers, that have no real data above them."""
    is_data = top.full & ~top.wordy
    candidates: list[int] = []
    for row in map(int, np.flatnonzero(top.wordy & top.full)):
        rivals = int((is_data & (top.widths >= top.widths[row]))[:row].sum())
        details = all(_DETAIL.fullmatch(top.cells[r][0]) for r in np.flatnonzero(is_data[:row]))
        set_apart = top.follows_a_gap(row) and rivals < 8 and not top.numbers[row].any()
        repeat = any((top.cells[row] == top.cells[other]).all() for other in candidates)
        last = row == len(top.rows) - 1 > 0
        if row < DEEPEST_HEADER and (not rivals or details or set_apart) and not (repeat or last):
            candidates.append(row)

    def merit(row: int) -> tuple[bool, int, bool, int, int]:
        names = set(top.cells[row]) - {""}
        blocks_above = int(top.rows[row]) - row
        is_detail = bool(_DETAIL.fullmatch(top.cells[row][0]))
        return not mostly_units(names), len(names), not is_detail, blocks_above, -row

    first = top.full.argmax()
    candidates = [
        row for row in candidates if row == first or not _holds_categories(grid, top, row)
    ]
    return max(candidates, key=merit, default=None)


def _reads_as_names(grid: Grid, top: Preview, row: int, like: pd.DataFrame | None) -> bool:
    """Whether a row with the same kinds of cell as those below it is a header all the same."""
    if like is not None:  # it names no training column, so it is data unless all of it is new
        known = pd.unique(like.head(3000).select_dtypes(exclude="number").to_numpy(object).ravel())
        is_new = not folded_names(top.cells[row]) & folded_names(known)
        return bool(is_new and top.words[row].any() and not top.numbers[row].any())
    unique_words = [
        top.cells[row, column]
        for column in np.flatnonzero(top.words[row])[-30:]
        if occurrences(grid, column, top.cells[row, column]) == (1, True) or top.numeric[column]
    ]
    if len(top.rows) > row + 1 and any(re.fullmatch(LABEL_WORDS, w, re.I) for w in unique_words):
        return True
    if not top.numbers[row].any():
        return not _holds_categories(grid, top, row)
    below = range(len(top.rows))[row + 1 : row + 4]
    is_named = bool(unique_words)
    return (
        bool(below)
        and _counts_up(top, row, is_named)
        and not any(_counts_up(top, r, is_named) for r in below)
    )


def _counts_up(top: Preview, row: int, is_named: bool) -> bool:
    """Names such as 0, 1, 2 or years or wavelengths: evenly spaced, unlike measurements.

    `is_named` says that the row also has a word that looks like a name.
    """
    values = read_numbers(pa.array(top.cells[row, top.numbers[row]], pa.string())).values
    steps = np.diff(values)
    if len(values) < 2 or not steps.all():
        return False
    if len(values) >= 8:
        return (
            bool((np.abs(steps / np.median(steps) - 1) < 0.3).all()) if np.median(steps) else False
        )
    years = 1900 <= values[0] <= 2100 and (top.words[row].any() or len(values) > 2)
    # With so few, it takes more to tell 0, 1, 2 from data.
    fractions_below = np.char.count(top.cells[row + 1 :, top.numeric].astype(str), ".").any()
    is_pandas = values[0] == 0 and not top.words[row].any() and (fractions_below or len(values) > 3)
    numbered = len(values) > 2 and (is_pandas or (is_named and values[0] in (0, 1)))
    return bool((steps == 1).all() and (years or numbered))


def _holds_categories(grid: Grid, top: Preview, row: int) -> bool:
    """Whether most of the row's words turn up again in their columns, as categories do."""
    columns = np.flatnonzero(top.words[row] & ~top.numeric)[:30]
    copies = int((top.cells == top.cells[row]).all(axis=1).sum()) if top.numeric.any() else 1
    tallies = [occurrences(grid, column, top.cells[row, column]) for column in columns]
    recurring = [count > copies for count, repeats in tallies if repeats or count > copies]
    return sum(recurring) > len(recurring) / 2


def _is_units(grid: Grid, top: Preview, row: int) -> bool:
    if top.numbers[row].any() or _holds_categories(grid, top, row):
        return False
    named = set(top.cells[row]) - {""}
    if not top.numeric.any():
        return all(cell[0] in "([" or "--" in cell for cell in named)
    words = top.words[row, top.numeric].sum()
    dashes = all("--" in cell or cell == "-" for cell in named)
    return bool(
        dashes
        or (
            words
            and ((words > 1 and len(named) > 1) or mostly_units(named) or not top.filled[row, 0])
        )
    )


def mostly_units(cells: set[str]) -> bool:
    # Single letters are as often names as units.
    return (
        sum(
            bool(_UNIT.fullmatch(cell)) and not (len(cell) == 1 and cell.isalpha())
            for cell in cells
        )
        >= len(cells) / 2
    )
