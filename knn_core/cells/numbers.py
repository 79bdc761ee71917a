"""Numbers as people write them: 1 234,5 or $1,234.50 or −3 or 12% or <0.05."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Flags, Floats, Integers
from knn_core.cells.blanks import BLANK
from knn_core.cells.text import Cells, as_array, flags, matching, trimmed, whole
from knn_core.messages import quoted
from knn_core.search.distance import LARGEST_SAFE

_BOUND = r"(?:[<>]=?|[≤≥~≈]) ?"
_SIGN = r"(?:[A-Z]{1,2}\$|\p{Sc}|%|元|USD|EUR|GBP|CHF)"
_ONE = pa.scalar("1")
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def _written_with(decimal: str, thousands: str) -> str:
    point, group = re.escape(decimal), re.escape(thousands)
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{2,3}})*{group}\d{{3}}|(?:[ '’]\d{{3}})+)"
    return rf"[-+]?(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"


_WITH_POINT, _WITH_COMMA = _written_with(".", ","), _written_with(",", ".")


def _no_rows() -> Integers:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Numbers:
    """A column of text, read as numbers."""

    cells: Cells
    values: Floats  # NaN where a cell is blank or a stray
    plain: bool = True  # whether every cell was empty or an ordinary number
    strays: Integers = field(default_factory=_no_rows)  # rows that hold something else
    bounds: Integers = field(default_factory=_no_rows)  # rows such as <0.05, read as 0.05
    guesses: Integers = field(default_factory=_no_rows)  # rows such as 1,234, with no clue

    def describe(self, row: int) -> str:
        """What was done with one cell."""
        value = self.values[row]
        reading = "a blank" if np.isnan(value) else f"{value:.15g}"
        return f"{quoted(self.cells[int(row)].as_py())} was read as {reading}"

    def notices(self, name: str, place: Callable[[int], str]) -> list[str]:
        """Name the cells that were not simply numbers."""
        notices = []
        for rows, why in (
            (self.strays, "it is not a number"),
            (self.bounds, "a distance needs one number"),
            (self.guesses, "set the decimal mark if that is wrong"),
        ):
            if len(rows):
                first = f"In {quoted(name)}, {place(rows[0])}, {self.describe(rows[0])}: {why}."
                others = ", ".join(
                    f"{quoted(self.cells[int(row)].as_py())} ({place(row)})" for row in rows[1:4]
                )
                more = f" and {len(rows) - 4:,} more" if len(rows) > 4 else ""
                notices.append(f"{first} Likewise {others}{more}." if others else first)
        return notices


def read_numbers(cells: Cells, decimal: str | None = None, *, insist: bool = False) -> Numbers:
    """Read every cell that can be a number.

    Most cells show their own decimal mark. One such as 1,234 follows the rest of its column, or
    failing that `decimal`; with `insist` it follows `decimal` whatever the column says.

    >>> read_numbers(pa.array(["2,6", "1,234", "−3 %", "n/a"])).values.tolist()
    [2.6, 1.234, -3.0, nan]
    """
    return _read_at_once(cells, decimal) or _read_each(cells, decimal, insist)


def numbers_if_meant(
    cells: Cells, decimal: str | None = None, *, insist: bool = False
) -> Numbers | None:
    """The column as numbers, or None if it is text: words, or codes such as 007."""
    if not (numbers := _read_at_once(cells, decimal)):
        sample = trimmed(cells[:200])
        if are_words(sample).sum() > 0.75 * len(sample):
            return None
        numbers = _read_each(cells, decimal, insist)
    known = numbers.values if numbers.plain else np.delete(numbers.values, numbers.bounds)
    known = known[~np.isnan(known)]
    if not len(known):
        return None
    all_whole = are_whole(known)
    if all_whole and _has_codes(cells, known):
        return None
    if len(numbers.strays) > len(known) / (4 if all_whole else 3):
        return None
    if all_whole and len(numbers.strays) + len(numbers.bounds) > 1 and len(np.unique(known)) <= 10:
        return None  # a few grades, such as 1, 2 and 3+
    return numbers


def are_numbers(cells: Cells) -> Flags:
    """Which trimmed cells could be numbers."""
    if not _may_hold_numbers(cells):
        return np.zeros(len(cells), bool)
    with_point, with_comma = _notations(_bare_numbers(cells)[0])
    return with_point | with_comma


def are_whole(values: Floats) -> bool:
    """Whether no value is blank or has a fraction. The first few usually settle it."""
    return bool((values[:50] % 1 == 0).all() and (values == np.rint(values)).all())


def has_digit(cells: Cells) -> bool:
    """A quick test that spares plain words the longer patterns, which are slow to compile."""
    return bool(flags(pc.match_substring_regex(cells, "[0-9０-９]")).any())


def are_words(cells: Cells) -> Flags:
    """Which trimmed cells are neither numbers nor ways to write a blank."""
    return ~are_numbers(cells) & ~matching(cells.fill_null(""), BLANK)


def decimal_mark(cells: Cells) -> str | None:
    """The decimal mark that a sample of cells shows, if it shows one."""
    bare = _bare_numbers(trimmed(cells.filter(matching(cells, r"[^a-df-z]*[.,，．][^a-df-z]*"))))[0]
    return _clear_mark(*_notations(bare))


def as_text(values: Floats) -> Cells:
    """The shortest text that reads back as each number; null for NaN."""
    return pa.array(values, from_pandas=True).cast(pa.string())


def _may_hold_numbers(cells: Cells) -> bool:
    return bool(matching(cells, "[^a-df-z]*[0-9０-９][^a-df-z]*").any())


def _read_at_once(cells: Cells, decimal: str | None) -> Numbers | None:
    """The quick way, for a column of ordinary numbers and empty cells."""
    digits = cells
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        digits = pc.replace_substring(cells, ",", ".")
    if pc.min(lengths := pc.binary_length(digits)).as_py() == 0:
        digits = pc.if_else(pc.equal(lengths, 0), None, digits)
    try:
        digits[:8].cast(pa.float64())  # pyarrow is slow to fail on a whole column of words
        values = as_array(digits.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return None if (np.abs(values) > LARGEST_SAFE).any() else Numbers(cells, values, decimal != ",")


def _read_each(cells: Cells, decimal: str | None, insist: bool) -> Numbers:
    encoded = whole(cells.fill_null("")).dictionary_encode()
    texts, rows = trimmed(encoded.dictionary), as_array(encoded.indices)
    bare, is_bound = _bare_numbers(texts)
    with_point, with_comma = _notations(bare)
    either_way = matching(bare, _EITHER_WAY)
    mark = decimal if insist else _clear_mark(with_point, with_comma) or decimal

    use_comma = with_comma & (~with_point | (mark == ","))
    digits = pc.replace_substring_regex(bare, "[ '’]", "")
    digits = pc.if_else(
        pa.array(use_comma),
        pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", "."),
        pc.replace_substring(digits, ",", ""),
    )
    digits = pc.if_else(pa.array(with_point | with_comma), digits, None)
    values = as_array(digits.cast(pa.float64()))
    is_number = np.abs(values) <= LARGEST_SAFE
    is_guess = either_way & flags(pc.match_substring(bare, ",")) & (mark is None)
    return Numbers(
        cells,
        np.where(is_number, values, np.nan)[rows],
        plain=False,
        strays=np.flatnonzero((~is_number & ~matching(texts, BLANK))[rows]),
        bounds=np.flatnonzero((is_number & is_bound)[rows]),
        guesses=np.flatnonzero(is_guess[rows]),
    )


def _bare_numbers(cells: Cells) -> tuple[Cells, Flags]:
    """The cells without signs, brackets and wide characters; and which of them were bounds."""
    cells = whole(cells.fill_null(""))
    dressed = ~matching(cells, r"-?[\d.,]*")
    is_bound = np.zeros(len(cells), bool)
    if not dressed.any():
        return cells, is_bound
    texts = cells.filter(dressed)
    texts = pc.replace_substring_regex(texts, "[²³¹⁰-⁹½¼¾]", "^")  # NFKC would make 10² into 102
    texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), "^[−–‐‑]", "-")
    is_bound[dressed] = matching(texts, f"{_BOUND}.*")
    for pattern, replacement in (
        (f"^{_BOUND}|^'", ""),
        (r"^\((.*\d.*)\)$", r"-\1"),
        (f"^([-+]?) ?{_SIGN} ?| ?{_SIGN}$", r"\1"),
        (r"^([\d.,' ]*\d)-$", r"-\1"),
        ("−", "-"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return pc.replace_with_mask(cells, pa.array(dressed), texts), is_bound


def _notations(bare: Cells) -> tuple[Flags, Flags]:
    return matching(bare, _WITH_POINT), matching(bare, _WITH_COMMA)


def _clear_mark(with_point: Flags, with_comma: Flags) -> str | None:
    points, commas = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    return "," if commas > points else "." if points else None


def _has_codes(cells: Cells, known: Floats) -> bool:
    """Whether reading whole numbers would lose a leading zero, or digits past float64's."""
    if np.abs(known).max() >= 2**53 and matching(trimmed(cells), r"\d{16,}").any():
        return True
    suspects = cells.filter(pc.less(cells, _ONE))
    return (pc.max(pc.binary_length(suspects)).as_py() or 0) > 1 and bool(
        matching(trimmed(suspects), r"0\d+").any()
    )
