"""What reading a file gives."""

from dataclasses import dataclass

import pandas as pd

from knn_core.messages import Message

NO_ROWS = Message("The file has column names but no rows. Add a row for each example.")
# `frame.attrs[DECLARED_ROLES]` maps columns to the roles that the file itself gives them.
DECLARED_ROLES = "declared_roles"


@dataclass(frozen=True)
class Table:
    """A table and how it was read. The guesses have the names of `read_table`'s options."""

    frame: pd.DataFrame
    format: str  # such as "text", "workbook" or "parquet"
    notices: tuple[str, ...] = ()  # whatever was left out, repaired or could be read two ways
    header: int | None = None  # the line that holds the column names; 0 if there is none
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()

    def summary(self) -> str:
        """The guesses, in one line."""
        separators = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "blanks", "|": "bars"}
        parts = [
            f"{len(self.frame):,} rows × {self.frame.shape[1]:,} columns",
            self.format,
            self.sheet and f"sheet {self.sheet}",
            self.encoding,
            self.separator and f"separated by {separators.get(self.separator, self.separator)}",
            self.decimal == "," and "decimal commas",
            self.header == 0 and "no header",
            self.header and f"names on line {self.header}",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))
