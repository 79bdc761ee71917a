"""A workbook reads as it looks on the screen, and is written so that nothing is lost unseen."""

import datetime as dt
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from knn_core import KNNError, TableModel, read_table
from knn_core.writing import to_xlsx, xlsx_notices
from tests.core.test_formats import FRUIT, ROWS, columns, zipped
from tests.tables import workbook

FIXTURES = Path(__file__).parents[1] / "fixtures"


def edited(rows, edit):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(data=rows))), io.BytesIO()
    edit(book.active)
    book.save(file)
    return file.getvalue()


def merging(*ranges):
    return lambda sheet: [sheet.merge_cells(cells) for cells in ranges]


def test_a_merged_cell_fills_its_range_but_a_merged_title_stays_a_title():
    rows = [["Fruit"], ["kind", "x", "z"], *([kind, n, n + 1] for n, kind in enumerate("aaabbb"))]
    found = columns(edited(rows, merging("A1:C1", "A3:A5", "A6:A8", "B8:C8")))
    assert found == {"kind": [*"aaabbb"], "x": [0, 1, 2, 3, 4, 5], "z": [1, 2, 3, 4, 5, 5]}


def test_merged_group_names_join_the_names_below_them():
    rows = [["Leaf", None, "Kind"], ["long", "wide"], [1, 2, "a"], [3, 4, "b"]]
    assert list(columns(edited(rows, merging("A1:B1", "C1:C2")))) == [
        "Leaf long",
        "Leaf wide",
        "Kind",
    ]


def test_a_hidden_column_is_not_the_label_and_hidden_rows_are_named():
    def hide(sheet):
        sheet.column_dimensions["E"].hidden = sheet.row_dimensions[3].hidden = True

    rows = [[None, *row, checked] for row, checked in zip(ROWS, ["class", *"pqpqpq"], strict=True)]
    table = read_table(edited(rows, hide))
    assert TableModel(k=1).fit(table.frame).target_ == "kind"
    assert len(table.frame) == 6
    assert "Row 3 is hidden" in table.notices[0]
    assert "'class'" in table.notices[1]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.85, "0%", "85%"),
        (0.07125, "0.0%;[Red]-0.0%", "7.1250%"),
        (85, '0"%"', "85"),
        (501, "00000", "00501"),
        (dt.time(3, 5), "h:mm", "3:05"),
        (dt.time(0, 3, 5), "mm:ss", "3:05"),
        (dt.time(10, 30), "h:mm:ss", "10:30:00"),
        (dt.timedelta(hours=27, seconds=5), "[h]:mm:ss", "27:00:05"),
        (dt.datetime(2024, 3, 4, 10, 30), "d/m/yy h:mm", "2024-03-04 10:30:00"),
    ],
)
def test_a_cell_arrives_in_the_notation_that_it_shows(value, code, shown):
    def enter(sheet):
        sheet["A2"], sheet["A2"].number_format = value, code

    data = edited([["x"]], enter)
    assert columns(data, like=pd.DataFrame({"x": ["text"]})) == {"x": [shown]}


def open_document():
    def cell(value, more=""):
        kind = "string" if isinstance(value, str) else "percentage" if value < 1 else "float"
        stored = "" if kind == "string" else f'office:value="{value}"'
        return (
            f'<table:table-cell office:value-type="{kind}" {stored} {more}>'
            f"<text:p>{value}</text:p></table:table-cell>"
        )

    rows = [
        cell("share") + cell("kind") + cell("class"),
        cell(0.85) + cell("a", 'table:number-rows-spanned="2"') + cell(1),
        cell(0.1) + "<table:covered-table-cell/>" + cell(2),
        cell(0.2) + cell("b") + cell(1),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        '<table:table table:name="data"><table:table-column table:number-columns-repeated="2"/>'
        '<table:table-column table:visibility="collapse"/>'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


@pytest.mark.parametrize(
    "make", [open_document, (FIXTURES / "percent-merged-hidden.xls").read_bytes]
)
def test_the_other_kinds_of_workbook_are_seen_alike(make):
    assert columns(make()) == {"share": [85, 10, 20], "kind": [*"aab"], "class": [1, 2, 1]}
    assert TableModel(k=1).fit(read_table(make()).frame).target_ == "kind"


def with_formulas(saved):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "double"])
        for row in (1, 2, 3):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=A{row + 1}*2", None, 2 * row if saved else 0)
    return file.getvalue()


def test_formulas_with_no_saved_value_are_named_as_that():
    assert columns(with_formulas(saved=True))["double"] == [2, 4, 6]
    for data in with_formulas(saved=False), workbook(data=[["x", "double"], [1, "=A2*2"]]):
        with pytest.raises(KNNError, match="'double' holds formulas with no saved value"):
            read_table(data)
    table = read_table(workbook(data=[*ROWS, ["=A2+1", 3, "plum"]]))
    assert "formula in A8 has no saved value" in table.notices[0]


def test_the_default_sheet_is_the_one_with_the_data():
    described = [["column", "from", "to"], *([name, 0, 9] for name in "abcd")]
    data = ROWS + ROWS[1:] * 15
    assert read_table(workbook(about=described, data=data)).sheet == "data"
    assert read_table(workbook(train=data, test=data + data[1:])).sheet == "train"
    assert read_table(workbook(about=described, new=ROWS[:2]), like=FRUIT).sheet == "new"


def test_long_ids_stay_apart_and_long_text_is_cut_with_a_notice():
    ids = [1234567890123456789, 1234567890123456788]
    sheets = {"answers": pd.DataFrame({"id": ids, "essay": ["word" * 10_000, "short"]})}
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(sheets)))
    assert [cell.value for cell in book["answers"]["A"][1:]] == list(map(str, ids))
    assert book["answers"]["B2"].value.endswith("…")
    assert book["notices"]["A2"].value == xlsx_notices(sheets)[0]
    assert "'essay' was cut" in xlsx_notices(sheets)[0]


def test_every_kind_of_cell_is_written_as_itself():
    texts = ["a & <b>", " padded ", "=1+1", "two\nlines", "bell\x07", "_x0041_", "猫", ""]
    frame = pd.DataFrame(
        {
            "text": texts,
            "number": [0.1 + 0.2, -1e-300, 1e21, None, 4, 5, 6, 7],
            "flag": [True, False] * 4,
            "category": pd.Categorical([1, 2, None, 1] * 2),
            "mixed": [1, "1", 2.5, None, True, "x", 10**20, ""],
        }
    )
    data = to_xlsx({"s": frame, "none": frame[:0]})
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    heading, *rows = book.get_sheet_by_name("s", load_merged_cells=False).to_python()
    assert dict(zip(heading, map(list, zip(*rows, strict=True)), strict=True)) == {
        "text": texts,
        "number": [0.1 + 0.2, -1e-300, 1e21, "", 4, 5, 6, 7],
        "flag": [True, False] * 4,
        "category": [1, 2, "", 1] * 2,
        "mixed": [1, "1", 2.5, "", True, "x", str(10**20), ""],
    }
    assert book.get_sheet_by_name("none", load_merged_cells=False).to_python() == [heading]


def test_a_sheet_written_in_pieces_has_every_row_and_its_true_size():
    frame = pd.DataFrame({"n": range(60_000), "half": 0.5})
    data = to_xlsx({"s": frame})
    assert read_table(data).frame.equals(frame)
    assert openpyxl.load_workbook(io.BytesIO(data), read_only=True)["s"].max_row == 60_001
