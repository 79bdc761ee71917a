"""The ways to write that a value is missing."""

import re

# Exact texts, for a parser that takes no pattern.
COMMON_BLANKS = ["", "NA", "N/A", "n/a", "?", "null", "NULL", "#N/A"]
_SPREADSHEET_ERROR = (
    r"#(?:div/0|value|ref|name|num|null|spill|calc|nv|wert|zahl|bezug|valeur)[!?]?|#+|err:\d+"
)
_RARER = r"\?+|-+|[–—.]|#na|n\.a\.?|<na>|nan|nil|missing|\\n"
BLANK = "(?i)" + "|".join([*map(re.escape, COMMON_BLANKS), _RARER, _SPREADSHEET_ERROR])
