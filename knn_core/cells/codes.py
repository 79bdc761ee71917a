"""Cells that look like numbers but name something: 007, +4915112345678, or 1.10 beside 1.1."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Floats
from knn_core.cells.spelling import LABEL_WORDS, words
from knn_core.cells.text import Cells, as_array, matching, trimmed

PADDED = r"0\d+"
_CODE_NAME = re.compile(rf"{LABEL_WORDS}|id|code|key|category|version|section|phone|编号|代码")
_ONE = pa.scalar("1")


def names_a_code(name: str) -> bool:
    """Whether a column's name says that its cells name things.

    >>> names_a_code("RegionCode"), names_a_code("code length")
    (True, False)
    """
    return any(_CODE_NAME.fullmatch(word) for word in words(name)[-1:])


def padded_width(cells: Cells) -> int:
    """The length of the longest cell such as 007; 0 if there is none."""
    suspects = _sorting_before_one(cells)
    return int(pc.max(pc.binary_length(suspects.filter(matching(suspects, PADDED)))).as_py() or 0)


def has_long_codes(cells: Cells, known: Floats) -> bool:
    """Whether whole numbers are telephone numbers, or have more digits than a float holds."""
    largest = np.abs(known).max()
    if largest >= 2**53 and matching(trimmed(cells), r"\d{16,}").any():
        return True
    return bool(largest >= 1e9 and matching(_sorting_before_one(cells), r"\+\d{10,}").any())


def spells_a_number_twice(cells: Cells) -> bool:
    """Whether two spellings, such as 1.1 and 1.10, read as one number. 1 and 1.0 are alike."""
    spellings = trimmed(cells.unique())
    spellings = pc.replace_substring_regex(spellings, r"^\+|[.,]0+$", "")
    spellings = pc.replace_substring(spellings, ",", ".").unique()
    readable = spellings.filter(matching(spellings, r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"))
    return len(np.unique(as_array(readable.cast(pa.float64())))) < len(readable)


def _sorting_before_one(cells: Cells) -> Cells:
    """A quick way to the cells that start with 0, + or a space, leaving out single characters."""
    suspects = cells.filter(pc.less(cells, _ONE))
    return trimmed(suspects.filter(pc.greater(pc.binary_length(suspects), 1)))
