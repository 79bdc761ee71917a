"""Numbers as people write them: 1 234,5 or $1,234.50 or −3 or 12% or <0.05."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Flags, Floats, Integers
from knn_core.cells.blanks import BLANK
from knn_core.cells.codes import has_long_codes, padded_width
from knn_core.cells.text import Cells, as_array, flags, matching, trimmed, whole
from knn_core.messages import Message, joined, quoted
from knn_core.search.distance import LARGEST_SAFE

_BOUND = r"(?:[<>]=?|[≤≥~≈]) ?"
_SIGN = r"(?:[A-Z]{1,2}\$|\p{Sc}|%|元|USD|EUR|GBP|CHF)"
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

    @classmethod
    def of(cls, cells: Cells, values: Floats) -> Self:
        """Trimmed cells that were read in some other way. Those without a value are strays."""
        unread = np.flatnonzero(np.isnan(values))
        is_blank = matching(cells.take(unread).fill_null(""), BLANK)
        return cls(cells, values, plain=False, strays=unread[~is_blank])

    def reread(self, values: Floats, *, doubtful: Flags | None = None) -> Self:
        """The same cells with other values, of which some may be guesses."""
        guesses = self.guesses
        if doubtful is not None:
            guesses = np.union1d(guesses, np.flatnonzero(doubtful))
        strays = self.strays[np.isnan(values[self.strays])]
        return replace(self, values=values, strays=strays, guesses=guesses)

    def notices(self, name: str, place: Callable[[int], str]) -> list[Message]:
        """Name the cells that were not simply numbers."""
        notices: list[Message] = []
        for rows, why in (
            (self.strays, Message("it is not a number")),
            (self.bounds, Message("a distance needs one number")),
            (self.guesses, Message("set the decimal mark if that is wrong")),
        ):
            if len(rows):
                value = self.values[rows[0]]
                reading = Message("a blank") if np.isnan(value) else f"{value:.15g}"
                notices.append(self.notice(name, rows, place, reading, why))
        return notices

    def notice(
        self, name: str, rows: Integers, place: Callable[[int], str], reading: str, why: Message
    ) -> Message:
        """Say how the first of these rows was read and why, and name a few more."""
        texts = [quoted(text) for text in self.cells.take(rows[:4]).to_pylist()]
        first = Message(
            "In {name}, {place}, {cell} was read as {reading}: {why}.",
            name=quoted(name),
            place=place(rows[0]),
            cell=texts[0],
            reading=reading,
            why=why,
        )
        if len(rows) == 1:
            return first
        others = [
            Message("{cell} ({place})", cell=text, place=place(row))
            for text, row in zip(texts[1:], rows[1:4], strict=True)
        ]
        shown = joined(others, ", ")
        if len(rows) > 4:
            shown = Message("{first} and {count:,} more", first=shown, count=len(rows) - 4)
        return joined([first, Message("Likewise {cells}.", cells=shown)])


def read_numbers(cells: Cells, decimal: str | None = None, *, insist: bool = False) -> Numbers:
    """Read every cell that can be a number.

    Most cells show their own decimal mark. One such as 1,234 follows the rest of its column, or
    failing that `decimal`; with `insist` it follows `decimal` whatever the column says.

    >>> read_numbers(pa.array(["2,6", "1,234", "−3 %", "n/a"])).values.tolist()
    [2.6, 1.234, -3.0, nan]
    """
    return _read_at_once(cells, decimal) or _read_each(cells, decimal, insist)


def numbers_if_meant(
    cells: Cells, decimal: str | None = None, *, insist: bool = False, widest_padded: int = 0
) -> Numbers | None:
    """The column as numbers, or None if it is text: words, or codes such as 007.

    A cell with a leading zero is a number only if it is no longer than `widest_padded`.
    """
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
    if all_whole and (has_long_codes(cells, known) or padded_width(cells) > widest_padded):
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


def are_percents(cells: Cells) -> Flags:
    return flags(pc.match_substring_regex(cells, "[%％]"))


def are_either_way(cells: Cells, mark: str) -> Flags:
    """Which cells are like 1,234 or 1.234, where `mark` could be a decimal or a thousands mark."""
    return matching(_bare_numbers(trimmed(cells))[0], _EITHER_WAY) & flags(
        pc.match_substring(cells, mark)
    )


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
    if not insist:
        values = _in_one_scale(values, are_percents(texts))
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


def _in_one_scale(values: Floats, is_percent: Flags) -> Floats:
    """Beside 85%, a bare 0.9 is 90: a sheet may have the percent format on only some cells."""
    if (np.abs(values[is_percent]) > 1).any() and not (np.abs(values[~is_percent]) > 1).any():
        return np.where(is_percent, values, np.round(values * 100, 12))
    return values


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
