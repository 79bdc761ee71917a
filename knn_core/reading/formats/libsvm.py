"""LIBSVM's sparse text, which is recognised so that it is not misread as a table of words."""

import re

from knn_core.errors import KNNError
from knn_core.reading.dialect import first_lines
from knn_core.reading.file import File
from knn_core.reading.result import Table

_ROW = re.compile(r"\s*[-+\d.,eE]++(?:\s++(?:qid|\d++):[-+\d.eE]++)*+\s*+(?:#.*)?")
_PAIR_BUT_NO_TIME = re.compile(r"\d:(?![0-5]\d\b)")  # a table can hold times such as 3:05


def recognises(file: File) -> bool:
    lines = [line for line in first_lines(file.text) if not line.startswith("#")]
    return all(map(_ROW.fullmatch, lines)) and any(map(_PAIR_BUT_NO_TIME.search, lines))


def read(file: File) -> Table:
    raise KNNError(
        "This is LIBSVM (SVMlight) text, which lists index:value pairs. Convert it to a table "
        "with a column for each feature, and save that as CSV."
    )
