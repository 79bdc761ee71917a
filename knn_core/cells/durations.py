"""Times of day and durations as people write them, read as seconds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Flags, Floats
from knn_core.cells.text import Cells, as_array, extracted, matching

MINUTE, HOUR, DAY = 60, 3600, 86_400
LEAST_SHARE = 0.75  # of a column's cells, as for numbers; the rest are named as strays

_CLOCK = (
    r"(?i)(?P<minus>-)?(?P<first>\d{1,4}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    r"(?P<fraction>[.,]\d+)?(?: ?(?P<half>[ap])\.?m\.?)?"
)
_PART = r"\d+(?:\.\d+)? ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)"
# As Python and pandas print them, as ISO 8601 has them, and as in "1h 30m".
_WORDED = (
    rf"-?\d+ days?,? \+?\d+:\d\d:\d\d(?:\.\d+)?|P(?:\d+D)?T(?:[\d.]+[HMS])+|{_PART}(?:,? ?{_PART})+"
)


def mostly_durations(cells: Cells) -> bool:
    """Whether trimmed cells are times or durations, but for a few strays."""
    is_sure = matching(_with_colons(cells), f"{_CLOCK}|{_WORDED}")
    is_possible = is_sure | matching(cells, _PART)  # alone, "45m" could as well be metres
    return bool(is_sure.any() and is_possible.mean() >= LEAST_SHARE)


def are_short_clocks(cells: Cells) -> Flags:
    """Which cells are like 3:05, which could be hours and minutes, or minutes and seconds."""
    return matching(cells, r"-?\d{1,4}:[0-5]\d(?:[.,]\d+)?")


def read_durations(cells: Cells) -> Floats:
    """Seconds, with NaN for what is no time. 3:05 is hours and minutes.

    >>> read_durations(pa.array(["0:02", "0:03:05", "12:01 AM", "1h 1s"])).tolist()
    [120.0, 185.0, 60.0, 3601.0]
    """
    seconds = clock_seconds(cells)
    if (is_worded := matching(cells, f"{_WORDED}|{_PART}")).any():
        texts = pc.replace_substring_regex(cells.filter(is_worded), r"(hr|min|sec)s", r"\1")
        texts = pc.replace_substring_regex(texts, r"(\d ?)d\b", r"\1D")
        worded = pd.to_timedelta(pd.Series(texts, dtype="str"), errors="coerce")
        seconds[is_worded] = worded.dt.total_seconds()
    return seconds


def clock_seconds(cells: Cells) -> Floats:
    parts = extracted(_with_colons(cells), _CLOCK)
    parts["fraction"] = pc.replace_substring(parts["fraction"], ",", ".")
    hours, minutes, seconds, fraction = (
        as_array(parts[name].cast(pa.float64()))
        for name in ("first", "second", "third", "fraction")
    )
    hours = np.where(matching(parts["half"], "[aA]"), hours % 12, hours)
    hours = np.where(matching(parts["half"], "[pP]"), hours % 12 + 12, hours)
    fraction = np.nan_to_num(fraction)  # of the last part that is written
    rest = np.where(np.isnan(seconds), fraction * MINUTE, seconds + fraction)
    total: Floats = hours * HOUR + minutes * MINUTE + rest
    return np.where(matching(parts["minus"], "-"), -total, total)


def spelled_duration(seconds: float) -> str:
    """
    >>> spelled_duration(185), spelled_duration(3600.5)
    ('0:03:05', '1:00:00.5')
    """
    minutes, rest = divmod(round(abs(seconds), 3), MINUTE)
    hours, minutes = divmod(int(minutes), 60)
    text = f"{hours}:{minutes:02}:{rest:06.3f}".rstrip("0").rstrip(".")
    return f"-{text}" if seconds < 0 else text


def _with_colons(cells: Cells) -> Cells:
    """9am as 9:00am, and 9h30 as 9:30."""
    cells = pc.replace_substring_regex(cells, r"(?i)^(\d\d?)( ?[ap]\.?m\.?)$", r"\1:00\2")
    return pc.replace_substring_regex(cells, r"^(\d\d?)h(\d\d)$", r"\1:\2")
