"""Which columns of numbers stay as the text that the file has. They still count as numbers."""

import numpy as np
import pyarrow.compute as pc

from knn_core.arrays import Array
from knn_core.cells.codes import names_a_code, spells_a_number_twice
from knn_core.cells.numbers import Numbers, numbers_if_meant
from knn_core.cells.text import Cells, flags, number_text, trimmed

MOST_CLASSES = 12  # a column with more different values is taken for a measurement
MOST_TWICE_SPELT = 1000  # different values among which 1.1 and 1.10 are looked for


def may_name_things(name: str, numbers: Numbers) -> bool:
    """Whether a column may hold classes or ids whose spelling, as in 1.10 or +1, would be lost."""
    if not names_a_code(name):
        if len(np.unique(numbers.values[:MOST_TWICE_SPELT])) > MOST_TWICE_SPELT * 0.9:
            return False  # hardly anything repeats, so the whole column need not be looked at
        distinct = len(numbers.cells.unique())
        if distinct > min(MOST_CLASSES, len(numbers.values) / 2):
            return distinct <= MOST_TWICE_SPELT and spells_a_number_twice(numbers.cells)
    is_number = ~np.isnan(numbers.values)
    written = pc.replace_substring(trimmed(numbers.cells.filter(is_number)), ",", ".")
    written = pc.replace_substring_regex(written, r"\.0$", "")  # as programs write a whole float
    return not is_unchanged(written, numbers.values[is_number])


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
