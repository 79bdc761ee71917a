"""Measurements typed with their unit, such as 39.1 mm."""

import pyarrow.compute as pc

from knn_core.errors import listed, quoted
from knn_core.reading.grid import Cells, matching, trimmed, whole
from knn_core.reading.numbers import BLANK

FEWEST_VALUES = 11  # fewer may be classes, such as 10 mg and 20 mg, which keep their spelling
MOST_UNITS = 3
_MEASURED = r"(?P<number>[-+−<>]?[\d.,]*\d)\s?(?P<unit>[\pL°℃℉][\pL°/²³]{0,9})"
_CODE = r"0\d.*|\d+[A-Z]+"


def without_unit(
    name: str, cells: Cells, expected: set[str] | None
) -> tuple[Cells, str | None, list[str]]:
    """Take off a unit that every filled cell has. Gives the cells, the unit and any notice.

    For queries, `expected` holds the units that the training column may be in.
    """
    if not matching(trimmed(cells[:200]), _MEASURED).any():
        return cells, None, []
    distinct = whole(trimmed(cells)).unique()
    distinct = distinct.filter(~matching(distinct, BLANK))
    if not (matching(distinct, _MEASURED) & ~matching(distinct, _CODE)).all():
        return cells, None, []
    units = pc.extract_regex(distinct, f"^{_MEASURED}$").field("unit").unique().to_pylist()
    is_evident = len(distinct) >= FEWEST_VALUES if expected is None else expected >= set(units)
    if not is_evident or len(units) > MOST_UNITS:
        return cells, None, []
    if len(units) > 1:
        return cells, None, [f"{quoted(name)} mixes the units {listed(units)}. Convert it to one."]
    numbers = pc.replace_substring_regex(trimmed(cells), f"^{_MEASURED}$", r"\1")
    return numbers, units[0], [f"{quoted(name)} was read as numbers, in {quoted(units[0])}."]
