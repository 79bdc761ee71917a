"""How a text file is written: its separator, and what its quotation marks mean."""

import re
from typing import NamedTuple

SEPARATORS = ("\t", ";", ",", "|")
SAMPLE_BYTES, SAMPLE_LINES = 400_000, 100
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_NUMBERS = re.compile(r" *(?:[-+.\d?]+ +){3}")
_COMMA_NUMBER = re.compile(r'[^,]*|"[^"]*"|[-+]?\d+,\d+')
_QUOTED_BETWEEN_TABS = re.compile(rb'(?<![^\t\n])"(?:[^"]++|"")*+" *(?![^\t\n])')
_WHOLE_LINE_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# What R writes without quotes: numbers, dates, truth values and NA.
_BARE_IN_R = re.compile(r'(?:""|NA|NaN|Inf|TRUE|FALSE|[-+\d.:,;|e\s])*+')


class Dialect(NamedTuple):
    separator: str
    quote: str | None
    has_bare_na: bool


def first_lines(text: bytes) -> list[str]:
    lines = text[:SAMPLE_BYTES].decode(errors="ignore").split("\n")
    if len(text) > SAMPLE_BYTES and len(lines) > 1:
        lines.pop()
    return [line for line in lines if line.strip()][:SAMPLE_LINES]


def find_separator(lines: list[str]) -> str:
    if _is_evenly_tabbed(lines):
        return "\t"
    sample = "\n".join(line for line in lines if not line.startswith("# ")) or "\n".join(lines)
    bare = _QUOTED.sub('""', sample).split("\n")
    body = bare[len(bare) // 3 :]
    usual = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in body) > len(body)]
    usual = usual or [mark for mark in SEPARATORS if mark in bare[0] and mark in "".join(body)]
    spaced = sum(len(line.split()) > 1 for line in body) > 0.8 * len(body)
    if usual == ["\t"] and all(map(_SPACED_NUMBERS.match, body)):
        return " "
    if "," in usual:
        tokens = (token for line in bare for token in re.split(r"[\s;|]", line))
        decimal_commas = all(map(_COMMA_NUMBER.fullmatch, tokens))
        if decimal_commas and (
            spaced
            or len(usual) > 1
            or not any("," in line or len(line.split()) > 1 for line in bare[:1])
        ):
            usual.remove(",")
    if len(usual) < 2:
        return usual[0] if usual else " " if spaced else "\t"
    import clevercsv  # slow to import, and most files leave no choice

    dialect = clevercsv.Detector().detect(sample[-20_000:].partition("\n")[2] or sample, usual)
    return dialect.delimiter if dialect and dialect.delimiter else usual[0]


def _is_evenly_tabbed(lines: list[str]) -> bool:
    """Whether tabs alone part every line alike. Sentences between them may hold any mark."""
    counts = {line.count("\t") for line in lines}
    is_padding = any(all(f"{mark}\t" in line for line in lines) for mark in ",;|")
    is_aligned = any(map(_SPACED_NUMBERS.match, lines))
    return len(lines) > 1 and len(counts) == 1 and counts != {0} and not (is_padding or is_aligned)


def find_quote(text: bytes, lines: list[str], separator: str) -> str | None:
    """The mark that encloses cells; None if quotation marks are part of the text."""
    if b'"' in text:
        return None if separator == "\t" and not _quotes_enclose_cells(text) else '"'
    mark = re.escape(separator)
    in_apostrophes = re.compile(rf"(^|{mark})'[^'=+@-][^']*'({mark}|$)")
    return "'" if sum(bool(in_apostrophes.search(line)) for line in lines) > len(lines) / 2 else '"'


def _quotes_enclose_cells(text: bytes) -> bool:
    """Tab-separated text has no quoting rule, but spreadsheets, R and pandas quote it as CSV.

    Then each opening mark is closed at the end of a cell, and no pair spans two rows.
    """
    openings = text.count(b'\t"') + text.count(b'\n"') + text.startswith(b'"')
    for match in _QUOTED_BETWEEN_TABS.finditer(text):
        if b"\n" in match[0] and b"\t" in match[0]:
            return False
        openings -= 1 + match[0].count(b'\t"') + match[0].count(b'\n"')
    return not openings


def has_bare_na(text: bytes, lines: list[str]) -> bool:
    """Whether all text is in quotes, as R writes it, so that NA without them is a blank."""
    if b"NA" not in text or not lines or not lines[0].startswith('"'):
        return False
    return bool(_BARE_IN_R.fullmatch(_QUOTED.sub('""', "\n".join(lines))))


def without_line_quotes(text: bytes, lines: list[str]) -> bytes:
    """A spreadsheet that opened a CSV file as one column saves each whole line in quotes."""
    matches = [_WHOLE_LINE_QUOTED.fullmatch(line) for line in lines]
    if len(lines) < 2 or not all(matches[1:]):
        return text
    insides = [m[1].replace('""', '"') if m else lines[0] for m in matches]
    if all(re.fullmatch(r"[-+]?\d+,\d+", inside) for inside in insides):  # one column of numbers
        return text
    bare = [_QUOTED.sub("", inside) for inside in insides]
    counts = ({line.count(mark) for line in bare} for mark in SEPARATORS)
    if not any(len(count) == 1 and count != {0} for count in counts):
        return text
    return re.sub(rb'(?m)^"(.*)"$', lambda line: line[1].replace(b'""', b'"'), text)
