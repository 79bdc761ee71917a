"""What a sheet shows beyond its values: number formats, merged cells and what is hidden."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, product, repeat
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

Place = tuple[int, int]  # a row and a column, from 0
# The built-in formats that matter here, by their numbers in the .xlsx standard.
_BUILT_IN = {9: "0%", 10: "0.00%", 18: "h:mm", 20: "h:mm", 32: "h:mm", 45: "mm:ss", 47: "mm:ss.0"}
_HIDDEN_OR_FORMULA = re.compile(rb'hidden="[1t]|[<:]f[ >/]')


class Notation(NamedTuple):
    """The parts of a number format that change what a cell means to its reader."""

    is_percent: bool = False
    digits: int = 0  # as in 00000, which pads a postcode with zeros
    hides_hours: bool = False
    hides_seconds: bool = False


@dataclass
class Look:
    notations: dict[Place, Notation] = field(default_factory=dict)
    merged: list[tuple[range, range]] = field(default_factory=list)  # rows and columns
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved_formulas: list[Place] = field(default_factory=list)


def notation_of(code: str) -> Notation | None:
    """None for a number format that needs no attention.

    >>> notation_of("0.0%").is_percent, notation_of('0" %"'), notation_of("[h]:mm").hides_seconds
    (True, None, True)
    """
    # Quoted text, escaped signs, padding and colours are decoration.
    bare = re.sub(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]', "", code.lower()).partition(";")[0]
    is_time = not re.search("[dy]|general", bare)
    notation = Notation(
        is_percent="%" in bare,
        digits=len(bare) if re.fullmatch("00+", bare) else 0,
        hides_hours=is_time and "s" in bare and "h" not in bare,
        hides_seconds=is_time and "h" in bare and "s" not in bare,
    )
    return notation if any(notation) else None


@lru_cache(maxsize=1000)
def column_index(letters: str) -> int:
    """0 for A, 26 for AA."""
    places = enumerate(reversed(letters))
    return int(sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in places)) - 1


def of_xls(data: bytes, name: str) -> Look:
    import xlrd  # only the old format needs it

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ignore_workbook_corruption=True,  # calamine has read it, and Excel would
        logfile=io.StringIO(),
    )
    sheet = book.sheet_by_name(name)
    styles = [notation_of(book.format_map[xf.format_key].format_str or "") for xf in book.xf_list]
    places = product(range(sheet.nrows), range(sheet.ncols))
    return Look(
        notations={at: style for at in places if (style := styles[sheet.cell_xf_index(*at)])},
        hidden_rows={row for row, info in sheet.rowinfo_map.items() if info.hidden},
        hidden_columns={column for column, info in sheet.colinfo_map.items() if info.hidden},
    )


def of_xlsx(archive: zipfile.ZipFile, name: str) -> Look:
    """openpyxl could tell all this, but takes many times as long as reading the values."""
    if "xl/workbook.xml" not in archive.namelist():  # the binary .xlsb
        return Look()
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    entry = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(item.attrib["Target"] for item in links if item.get("Id") == link)
    xml = archive.read(posixpath.normpath(posixpath.join("/xl", target))[1:])

    scan = _SheetScan(_xlsx_styles(archive))
    if scan.styles or _HIDDEN_OR_FORMULA.search(xml):
        scan.run(xml)
    # Some writers store 0 for every formula, and ask the spreadsheet to work them out.
    awaits_calculation = book.find(".//{*}calcPr[@fullCalcOnLoad]") is not None
    all_zero = awaits_calculation and set(scan.formulas.values()) == {"0"}
    scan.look.unsaved_formulas = [
        place for place, value in scan.formulas.items() if all_zero or not value
    ]
    return scan.look


def _xlsx_styles(archive: zipfile.ZipFile) -> dict[str, Notation]:
    """The notations that need attention, by the style number that cells refer to."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN | {
        int(format.attrib["numFmtId"]): format.attrib["formatCode"]
        for format in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(number): notation
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (notation := notation_of(codes.get(int(style.get("numFmtId", 0)), "")))
    }


class _SheetScan:
    """One pass over a sheet's XML."""

    def __init__(self, styles: dict[str, Notation]) -> None:
        self.styles, self.look = styles, Look()
        self.formulas: dict[Place, str] = {}  # each one's saved value
        self._row = self._column = -1
        self._holds_text = False
        self._parser = expat.ParserCreate()

    def run(self, xml: bytes) -> None:
        self._parser.StartElementHandler = self._start
        self._parser.Parse(xml, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._parser.CharacterDataHandler = None
        match tag.rpartition(":")[2]:
            case "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                self._column = column_index(letters) if letters else self._column + 1
                self._holds_text = attributes.get("t") in ("str", "inlineStr")
                if notation := self.styles.get(attributes.get("s", "0")):
                    self.look.notations[self._row, self._column] = notation
            case "v" if (self._row, self._column) in self.formulas:
                self._parser.CharacterDataHandler = self._note_value
            case "f" if self._row >= 0 and not self._holds_text:  # text may rightly be empty
                self.formulas.setdefault((self._row, self._column), "")
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
                if attributes.get("hidden") in ("1", "true"):
                    self.look.hidden_rows.add(self._row)
            case "col" if attributes.get("hidden") in ("1", "true"):
                first, last = int(attributes["min"]), min(int(attributes["max"]), 16_384)
                self.look.hidden_columns.update(range(first - 1, last))
            case "extLst":  # extensions have formulas that belong to no cell
                self._parser.StartElementHandler = None

    def _note_value(self, text: str) -> None:
        self.formulas[self._row, self._column] += text.strip()


def of_ods(archive: zipfile.ZipFile, name: str, height: int, width: int) -> Look:
    """Equal rows and cells are stored once, with a count that can run far past the data."""
    table = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
    value_type = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
    sheets = ElementTree.fromstring(archive.read("content.xml")).iter(f"{table}table")
    sheet = next(sheet for sheet in sheets if sheet.get(f"{table}name") == name)

    def spread(
        elements: Iterable[ElementTree.Element], kind: str, stop: int
    ) -> Iterator[tuple[int, ElementTree.Element]]:
        copies = (repeat(e, int(e.get(f"{table}number-{kind}-repeated", 1))) for e in elements)
        return zip(range(stop), chain.from_iterable(copies), strict=False)

    look = Look()
    for column, element in spread(sheet.iter(f"{table}table-column"), "columns", width):
        if element.get(f"{table}visibility", "visible") != "visible":
            look.hidden_columns.add(column)
    for row, element in spread(sheet.iter(f"{table}table-row"), "rows", height):
        if element.get(f"{table}visibility", "visible") != "visible":
            look.hidden_rows.add(row)
        for column, cell in spread(element, "columns", width):
            if cell.get(value_type) == "percentage":
                look.notations[row, column] = Notation(is_percent=True)
            rows = int(cell.get(f"{table}number-rows-spanned", 1))
            columns = int(cell.get(f"{table}number-columns-spanned", 1))
            if rows * columns > 1:
                look.merged.append((range(row, row + rows), range(column, column + columns)))
    return look
