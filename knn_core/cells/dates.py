"""Dates as people write them, read as days since 1970."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Floats
from knn_core.cells.durations import DAY, LEAST_SHARE, clock_seconds
from knn_core.cells.text import Cells, as_array, extracted, matching, number_text

EXCEL_1970 = 25_569  # the serial number that spreadsheets give to 1 January 1970

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DAY_OF_MONTH = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d\d)"
# With dots and a short year it takes padding to tell a date from a version such as 1.2.10.
_EITHER_ORDER = (
    rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}|\d{{1,2}}\. ?\d{{1,2}}\. ?\d{{4}}|(?:\d\d\.){{2}}\d\d"
)
_DAY = "|".join(
    (
        r"\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?",
        _EITHER_ORDER,
        rf"{_DAY_OF_MONTH}\.?[-/ ]?{_MONTH}[-/ ,]*{_YEAR}",
        rf"{_MONTH}[- ]{_DAY_OF_MONTH}[-, ]+\d{{4}}",
        rf"(?:19|20)\d\d[-/年](?:0[1-9]|1[0-2])月?|{_MONTH}[- ]\d{{4}}",
    )
)
_DATE = (
    rf"(?i)(?:{_WEEKDAY})?(?P<day>{_DAY})"
    r"(?:[ T,]+(?P<clock>\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?)"
    r" ?(?:Z|UTC|GMT|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?|[A-Z]{3,4})?)?"
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)"  # 20141013T000000
_FORMATS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%Y", "%Y-%m")
_DAY_FIRST, _MONTH_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y")


def mostly_dates(cells: Cells) -> bool:
    """Whether trimmed cells have the shape of dates, but for a few strays."""
    return bool(matching(_spelled_out(cells), _DATE).sum() >= max(LEAST_SHARE * len(cells), 1))


def read_dates(cells: Cells, *, day_first: bool) -> Floats:
    """Days since 1970, with NaN for what is no date. `day_first` settles 03/04/2024.

    >>> read_dates(pa.array(["1970-01-02 12:00", "3 Jan 1970", "04/01/70"]), day_first=True)
    array([1.5, 2. , 3. ])
    """
    try:  # the usual case, and many times quicker
        moments = cells.cast(pa.timestamp("us")).cast(pa.int64())
        return as_array(moments.cast(pa.float64(), safe=False)) / 1e6 / DAY
    except pa.ArrowInvalid:
        parts = extracted(_spelled_out(cells), _DATE)
    orders = _DAY_FIRST + _MONTH_FIRST if day_first else _MONTH_FIRST + _DAY_FIRST
    seconds = np.nan_to_num(clock_seconds(parts["clock"]))
    hours, minutes = (as_array(parts[n].cast(pa.float64())) for n in ("hours", "minutes"))
    ahead = np.nan_to_num(hours) * 3600 + np.nan_to_num(minutes) * 60
    seconds -= np.where(matching(parts["sign"], "-"), -ahead, ahead)
    days: Floats = (_days(parts["day"], orders + _FORMATS) * DAY + seconds) / DAY
    return days


def shows_day_first(cells: Cells) -> bool | None:
    """Whether dates such as 25/04/2024 start with the day; None if none of them shows it."""
    cells = cells.filter(matching(cells, rf"(?i)(?:{_WEEKDAY})?(?:{_EITHER_ORDER})(?:\D.*)?"))
    if not len(cells):
        return None
    days = extracted(cells, _DATE)["day"]
    fits_day_first = np.isfinite(_days(days, _DAY_FIRST)).sum()
    fits_month_first = np.isfinite(_days(days, _MONTH_FIRST)).sum()
    if fits_day_first != fits_month_first:
        return bool(fits_day_first > fits_month_first)
    return True if matching(days, r".*\..*").all() else None  # dots are a day-first habit


def days_from_numbers(numbers: Floats) -> Floats:
    """Dates held as numbers: a year, a spreadsheet's serial number, 20240304 or Unix seconds."""
    is_year = (numbers >= 1800) & (numbers <= 2200) & (numbers % 1 == 0)
    digits = pd.Series(np.where(is_year, numbers * 10_000 + 101, numbers))
    is_packed = digits.between(1e7, 1e8)
    texts = pd.Series(number_text(np.floor(digits.where(is_packed))), dtype="str")
    packed = pd.to_datetime(texts, format="%Y%m%d", errors="coerce")
    return np.select(
        [is_packed, (numbers > 0) & (numbers < 1e5), (numbers > 1e8) & (numbers < 1e10)],
        [_since_1970(packed), numbers - EXCEL_1970, numbers / DAY],
        np.nan,
    )


def numbers_from_days(days: Floats) -> list[Floats]:
    """The numbers that may stand for these dates: serial numbers, 20240304 and Unix seconds."""
    dates = pd.DatetimeIndex(pd.to_datetime(np.floor(days), unit="D", errors="coerce"))
    packed = dates.year * 10_000 + dates.month * 100 + dates.day
    return [days + EXCEL_1970, packed.to_numpy(np.float64), days * DAY]


def spelled_date(days: float) -> str:
    """
    >>> spelled_date(1), spelled_date(1.5)
    ('1970-01-02', '1970-01-02 12:00:00')
    """
    moment = np.datetime64(round(days * DAY), "s")
    return str(moment).replace("T", " ").removesuffix(" 00:00:00")


def _spelled_out(cells: Cells) -> Cells:
    return pc.replace_substring_regex(cells, _COMPACT, r"\1-\2-\3 \4:\5:\6")


def _days(cells: Cells, formats: tuple[str, ...]) -> Floats:
    """Each day by the first format that fits, once its parts are joined by hyphens."""
    encoded = pc.utf8_lower(cells.fill_null("")).dictionary_encode()
    texts = encoded.dictionary
    for pattern, replacement in (
        (r"(\d)(?:st|nd|rd|th)", r"\1"),
        (r"([a-z]{3})[a-z]*", r"-\1-"),
        (r"[^a-z0-9]+", "-"),
        (r"^-|-$", ""),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    waiting, days = pd.Series(texts, dtype="str"), np.full(len(texts), np.nan)
    for each in formats:
        days[waiting.index] = _since_1970(pd.to_datetime(waiting, format=each, errors="coerce"))
        waiting = waiting[np.isnan(days[waiting.index])]
    return days[as_array(encoded.indices)]


def _since_1970(dates: pd.Series) -> Floats:
    days: Floats = (dates.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(
        1, "D"
    )
    return days
