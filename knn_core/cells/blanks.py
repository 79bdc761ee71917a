"""The ways to write that a value is missing."""

BLANK = (
    r"(?i)|\?+|-+|[–—.]|#?n/?a|n\.a\.?|<na>|nan|null|nil|missing|\\n|err:\d+"
    r"|#(?:div/0|value|ref|name|num|null|spill|calc|nv|wert|zahl|bezug|valeur)[!?]?|#+"
)
