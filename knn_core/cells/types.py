"""The kinds of value that a column can hold."""

from enum import StrEnum


class ColumnType(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    ORDERED = "ordered"  # categories that run from low to high
    DATE = "date"
    TEXT = "text"
    VECTOR = "vector"  # a list of numbers in each cell, such as an embedding

    def __repr__(self) -> str:
        """As a user would write it, since settings are printed in scripts."""
        return repr(self.value)
