"""What reading a file gives."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from knn_core.messages import Message, joined, quoted

NO_ROWS = Message("The file has column names but no rows. Add a row for each example.")
# `frame.attrs[DECLARED_ROLES]` maps columns to the roles that the file itself gives them.
DECLARED_ROLES = "declared_roles"
# How the file wrote its numbers, which shows what a query's 1.250 or 0.85 means: "," if it had
# decimal commas, and the names of the columns that had % signs.
DECIMAL_MARK, PERCENT_COLUMNS = "decimal_mark", "percent_columns"
_FORMAT_NAMES = {
    "text": Message("text"),
    "workbook": Message("workbook"),
    "arff": "ARFF",
    "json": "JSON",
    "orange": "Orange",
    "parquet": "Parquet",
    "python": "Python",
    "spss": "SPSS",
    "stata": "Stata",
}
_SEPARATED_BY = {
    ",": Message("separated by commas"),
    ";": Message("separated by semicolons"),
    "\t": Message("separated by tabs"),
    " ": Message("separated by blanks"),
    "|": Message("separated by bars"),
}


def notation_of(frame: pd.DataFrame) -> dict[str, Any]:
    """What the frame remembers of how its file wrote numbers."""
    return {key: frame.attrs[key] for key in (DECIMAL_MARK, PERCENT_COLUMNS) if key in frame.attrs}


@dataclass(frozen=True)
class Table:
    """A table and how it was read. The guesses have the names of `read_table`'s options."""

    frame: pd.DataFrame
    format: str  # such as "text", "workbook" or "parquet"
    notices: tuple[Message, ...] = ()  # whatever was left out, repaired or could be read two ways
    header: int | None = None  # the line that holds the column names; 0 if there is none
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    transpose: bool = False  # whether the file's columns were read as the rows
    looks_sideways: bool = False  # whether `transpose` is worth offering

    def summary(self) -> Message:
        """The guesses, in one line."""
        rows, columns = self.frame.shape
        parts: list[str] = [
            Message("{rows:,} rows × {columns:,} columns", rows=rows, columns=columns),
            _FORMAT_NAMES.get(self.format, self.format),
        ]
        if self.sheet:
            parts.append(Message("sheet {name}", name=quoted(self.sheet)))
        if self.encoding:
            parts.append(self.encoding)
        if self.separator:
            other = Message("separated by {mark}", mark=quoted(self.separator))
            parts.append(_SEPARATED_BY.get(self.separator, other))
        if self.decimal == ",":
            parts.append(Message("decimal commas"))
        if self.transpose:
            parts.append(Message("samples in columns"))
        if self.header == 0:
            parts.append(Message("no header"))
        elif self.header:
            parts.append(Message("names on line {line}", line=self.header))
        return joined(parts, ", ")
