"""When two spellings mean the same name, and how text is kept from becoming a formula."""

import re
import unicodedata
from collections.abc import Iterable

import pyarrow.compute as pc

from knn_core.cells.text import Cells

# Spacing, and a hyphen or dot between letters, or a dot after them. "A-" and "1.5" keep theirs.
_SPACING = re.compile(r"(?<!\d)[\s_]+|[\s_]+(?!\d)|(?<=[^\W\d])(?:[-.](?=[^\W\d])|\.$)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+|\d+|#")
LABEL_WORDS = (
    "class|classe|klasse|clase|label|target|outcome|diagnosis|species|survived|churn|类别|标签|分类"
)
_FORMULA_START = r"'*[=+\-@\t\r]"


def plain(text: str) -> str:
    """The text in one Unicode form, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def folded(text: str) -> str:
    """The text without its case, spacing and Unicode form.

    >>> folded("Very Low") == folded("very_low") != folded("very low+")
    True
    """
    return _SPACING.sub("", plain(text)).casefold() or text


def folded_names(names: Iterable[object] | None) -> set[str]:
    return set() if names is None else {folded(str(name)) for name in names}


def words(name: str) -> list[str]:
    """The words in a column's name.

    >>> words("PassengerId"), words("sample_no.")
    (['passenger', 'id'], ['sample', 'no'])
    """
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return [word.lower() for word in _WORD.findall(unaccented)]


def placeholder(position: int) -> str:
    """The name for a column that has none."""
    return f"column {position + 1}"


def is_placeholder(name: str) -> bool:
    """Whether a name was made up for a column that had none, here, by pandas or by R."""
    return bool(re.fullmatch(r"column \d+|Unnamed: \d+(\.\d+)*( \(\d+\))?|\.\.\.\d+", name))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Fill in blank names, and number repeated ones.

    >>> distinct_names(["", "x", "x"])
    ['column 1', 'x', 'x (2)']
    """
    wanted = [name or placeholder(position) for position, name in enumerate(names)]
    reserved, taken = set(wanted), {}
    for name in wanted:
        candidate, number = name, 1
        while candidate in taken or (number > 1 and candidate in reserved):
            number += 1
            candidate = f"{name} ({number})"
        taken[candidate] = name
    return list(taken)


def guarded(cells: Cells) -> Cells:
    """Put a ' before text that a spreadsheet would run. Negative numbers are left alone."""
    is_number = pc.match_substring_regex(cells, r"^-\d*\.?\d+(?:[eE][-+]?\d+)?$")
    return pc.if_else(
        is_number, cells, pc.replace_substring_regex(cells, f"^({_FORMULA_START})", r"'\1")
    )


def unguarded(cells: Cells) -> Cells:
    """Undo `guarded`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({_FORMULA_START})", r"\1")
