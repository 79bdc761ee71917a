"""Which columns of numbers stay as the text that the file has. They still count as numbers."""

import re

import numpy as np
import pyarrow.compute as pc

from knn_core.arrays import Array
from knn_core.cells.codes import spells_a_number_twice
from knn_core.cells.numbers import Numbers, are_whole, numbers_if_meant
from knn_core.cells.text import Cells, flags, number_text

MOST_CLASSES = 12  # a column with more different values is taken for a measurement
MOST_TWICE_SPELT = 1000  # different values among which 1.1 and 1.10 are looked for
_WHOLE_FLOAT = re.compile(r"-?\d+[.,]0")
_SHORTEST = re.compile(r"-?(?:\d+(?:[.,]\d*[1-9])?|\d(?:\.\d*[1-9])?e[-+]\d+)")


def may_name_things(numbers: Numbers, *, is_named: bool, is_last: bool) -> bool:
    """Whether a column may hold classes or ids whose spelling, as in 1.10 or +1, would be lost.

    `is_named` says that its name, or the user, suggests so.
    """
    start = numbers.values[:MOST_TWICE_SPELT]
    if not is_named and len(np.unique(start)) > 0.9 * MOST_TWICE_SPELT:
        return False  # hardly anything repeats, so the whole column need not be looked at
    cells, values = numbers.cells, numbers.values
    if (is_blank := np.isnan(values)).any():
        cells, values = cells.filter(~is_blank), values[~is_blank]
    spellings = cells.unique()
    if not is_named and len(spellings) > min(MOST_CLASSES, len(values) / 2):
        may_clash = len(spellings) <= MOST_TWICE_SPELT and len(spellings) > len(np.unique(values))
        return may_clash and spells_a_number_twice(spellings)
    texts = [text.strip() for text in spellings[:MOST_TWICE_SPELT].to_pylist()]
    longer = [text for text in texts if not _SHORTEST.fullmatch(text)]
    if all(map(_WHOLE_FLOAT.fullmatch, longer)):
        # Programs write a whole float as 1.0. That matters only for a label, and only beside 1.5.
        return bool(longer) and (is_named or is_last) and not are_whole(values)
    return True


def reads_alike_alone(numbers: Numbers) -> bool:
    """Whether the text gives these numbers again once the file's decimal mark is forgotten."""
    again = numbers_if_meant(numbers.cells)
    return again is not None and np.array_equal(again.values, numbers.values, equal_nan=True)


def without_added_zero(cells: Cells) -> Cells:
    """A workbook's 1.234 arrives as 1.2340, so that it cannot be taken for thousands."""
    return pc.replace_substring_regex(cells, r"^(-?[1-9]\d{0,2}\.\d{3})0$", r"\1")


def is_unchanged(cells: Cells, values: Array) -> bool:
    """Whether writing the numbers out again gives these cells."""
    return bool(flags(pc.equal(cells, number_text(values).fill_null(""))).all())
