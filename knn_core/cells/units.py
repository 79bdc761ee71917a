"""Measurements typed with their unit, such as 39.1 mm."""

import re

import pandas as pd
import pyarrow.compute as pc

from knn_core.cells.blanks import BLANK
from knn_core.cells.text import Cells, as_array, column_text, matching, trimmed

FEWEST_VALUES = 11  # fewer may well be categories, such as doses of 10 mg and 20 mg
LEAST_SHARE = 0.75  # of the different values

_SINGLE_UNIT = (
    r"[kcmµμun]?(?:m[23²³]?|g|[lL]|s|Hz|Pa|mol|cal|J|Wh?)|[kM](?:Hz|B|V|W)|m[AV]|GB|d[lLB]"
    r"|in|ft|mi|lbs?|oz|mph|bpm|rpm|pp[mb]|mmHg|bar|hp|cc|sq ?ft|h|hrs?|mins?|secs?"
    r"|(?:hour|day|week|month|year|yr|mile|inche)s?|°[CF]?|℃|℉|公斤|厘米|米|克|岁"
)
_NUMBER = r"[-+−<>]?[\d.,]*\d"
UNIT = rf"(?P<unit>(?:{_SINGLE_UNIT})(?:/(?:{_SINGLE_UNIT}))?)"
_MEASURED = rf"(?P<number>{_NUMBER})\s?{UNIT}"


def unit_of(column: pd.Series) -> str | None:
    """The commonest unit in a column of measurements; None for any other column."""
    sample = column_text(column.iloc[:: len(column) // 500 + 1])
    if not matching(trimmed(sample), _MEASURED).any():
        return None
    distinct = trimmed(column_text(column)).drop_null().unique()
    distinct = distinct.filter(~matching(distinct, BLANK))
    measured = pc.extract_regex(distinct, f"^{_MEASURED}$").drop_null()
    never_repeats = 3 <= len(measured) == column.count()  # so they cannot be categories
    if not never_repeats and len(measured) < max(FEWEST_VALUES, LEAST_SHARE * len(distinct)):
        return None
    return str(pd.Series(as_array(measured.field("unit"))).mode()[0])


def unit_in_name(name: str) -> str | None:
    """The unit that a column's name ends in.

    >>> unit_in_name("length_mm"), unit_in_name("Dose (mg/kg)"), unit_in_name("legs")
    ('mm', 'mg/kg', None)
    """
    found = re.search(rf"[\s_.,(\[（]{UNIT}[)\]）]?$", name)
    return found["unit"] if found else None


def without_unit(cells: Cells, unit: str) -> Cells:
    """Cells in another unit stay as they are, so they are not taken for numbers."""
    return pc.replace_substring_regex(trimmed(cells), rf"^({_NUMBER})\s?\Q{unit}\E$", r"\1")
