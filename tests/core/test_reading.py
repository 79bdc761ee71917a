import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knn_core import KNNError, TableModel, read_table
from knn_core.limits import MB, Limits, limits
from knn_core.reading import reader
from knn_core.writing import to_csv, to_xlsx
from tests.conftest import MARKUP, PUBLIC_TABLES
from tests.tables import workbook

CLEAN = pd.DataFrame(
    {
        "mass": [1234.5, -2.25, 30.0, 4100.75, 5.5, 66.125, 7.0, 81.5],
        "count": [3, 12, 7, 1500, 9, 4, 4, 20],
        "kind": ["café", "thé", "café", "thé", "thé", "café", "café", "thé"],
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
ROWS = [list(CLEAN.columns), *CLEAN.to_numpy().tolist()]


def with_numbers(spell, separator=";"):
    return CLEAN.assign(mass=CLEAN["mass"].map(spell), count=CLEAN["count"].map(spell)).to_csv(
        index=False, sep=separator
    )


def swap_marks(text):
    return text.translate(str.maketrans(",.", ".,"))


WAYS_TO_SAVE = {
    **{
        f"separator {mark!r}": CSV.replace(",", mark)
        for mark in (";", "\t", "|", " ", ", ", "   ", "\t\t")
    },
    **{
        f"line end {end!r}": CSV.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", ",,\n")
    },
    **{f"encoding {e}": CSV.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "no last line end": CSV.rstrip(),
    "uneven tabs": CSV.replace(",", "\t").replace("\t12", "\t\t12"),
    "aligned": CLEAN.to_string(index=False),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "quoted after a space": CLEAN.to_csv(index=False, quoting=1).replace('","', '", "'),
    "single quotes": CLEAN.to_csv(index=False, quoting=1, quotechar="'"),
    "title": f"Results, spring\n\n{CSV}",
    "padded title": f"Results,,\n,,\n{CSV}",
    "export details": f"Exported by:,the lab\nRows:,8\n\n{CSV}",
    "comments": f"# from the lab, twice over\n{CSV}# the end\n",
    "group names": f"Measured,,Seen\n{CSV}",
    "units": f"{HEADER}\nkg,(n),\n{BODY}",
    "no units": f"{HEADER}\n-,-,\n{BODY}",
    "terminal colours": CSV.replace("café", "\x1b[32mcafé\x1b[0m"),
    "terse units": f"{HEADER}\n$,-,\n{BODY}",
    "trailing minus": CSV.replace("-2.25", "2.25-"),
    "totals": f"{CSV}5523.125,1559,Total\n",
    "unnamed totals": f"{CSV}5523.125,1559,\n",
    "average": f"{CSV}690.39,194.875,Average\n",
    "statistics": f"{CSV}690.4,194.9,Mean\n4100.75,1500,Max\n",
    "header as a comment": f"# {CSV}".replace(",", " "),
    "footnote": f"{CSV}\nSource: the lab\n",
    "header repeated": CSV.replace("5.5,", f"{HEADER}\n5.5,"),
    "header ends in a separator": f"{HEADER},\n{BODY}",
    "rows end in a separator": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "empty columns": "".join(f",{row.replace(',', ',,', 1)}\n" for row in CSV.splitlines()),
    "code fence": f"```csv\n{CSV}```\n",
    "markdown": "".join(
        f"| {row.replace(',', ' | ')} |\n" for row in [HEADER, "---,---,---", *BODY.splitlines()]
    ),
    "decimal commas": with_numbers(lambda x: swap_marks(str(x))),
    "decimal commas and blanks": with_numbers(lambda x: swap_marks(str(x)), " "),
    "decimal commas in quotes": with_numbers(lambda x: swap_marks(str(x)), ","),
    "thousands commas": with_numbers("{:,}".format, ","),
    "thousands points": with_numbers(lambda x: swap_marks(f"{x:,}")),
    "thousands spaces": with_numbers(lambda x: f"{x:,}".replace(",", "\u202f").replace(".", ",")),
    "currency": with_numbers(lambda x: f"-${-x:,}" if x < 0 else f"${x:,}"),
    "accounts": with_numbers(lambda x: f"({-x} €)" if x < 0 else f"{x} €"),
    "percent": with_numbers("{}%".format),
    "exponents": with_numbers("{:.6E}".format),
    "unicode minus": CSV.replace("-", "−"),
    "full width": CSV.translate(str.maketrans("0123456789.", "０１２３４５６７８９．")),
    "xlsx": workbook(data=ROWS),
    "xlsx after notes": workbook(
        notes=[["About", "the lab"], ["By", "us"]], data=[["Title"], [], *ROWS]
    ),
    "xlsx with notes beside": workbook(
        data=[[*ROWS[0], None, "Notes"], [*ROWS[1], None, "hi"], *ROWS[2:]]
    ),
    "parquet": CLEAN.to_parquet(),
    "arff": "% hi\n@RELATION r\n@attribute 'mass' real\n@attribute count integer\n"
    f"@attribute kind {{café,thé}}\n@data\n{BODY}% bye\n",
    "orange": f"{HEADER}\nc,c,d\n,,class\n{BODY}".replace(",", "\t"),
}


def read(content, **options):
    return read_table(content.encode() if isinstance(content, str) else content, **options)


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_every_way_of_saving_gives_the_same_table(way):
    assert read(WAYS_TO_SAVE[way]).frame.to_dict("list") == CLEAN.to_dict("list")


@pytest.mark.parametrize(
    "way", ["title", "units", "totals", "footnote", "header repeated", "xlsx with notes beside"]
)
def test_nothing_is_left_out_silently(way):
    assert "Left out" in " ".join(read(WAYS_TO_SAVE[way]).notices)


@pytest.mark.parametrize("entry", PUBLIC_TABLES, ids=lambda entry: entry["file"])
def test_public_tables_read_as_their_manifest_says(public, entry):
    table = read_table(public / entry["file"])
    assert table.frame.shape == (entry["rows"], entry["columns"])
    assert (table.header != 0) == entry["header"]
    model = TableModel().fit(table.frame)

    def name(column):
        position = column if isinstance(column, int) else 0 if "nnamed" in column else None
        return column.strip() if position is None else table.frame.columns[position]

    ids = [column.name for column in model.dataset.columns if column.role == "id"]
    assert ids == list(map(name, entry["id_columns"]))
    if entry["target"] is not None:
        assert model.target_ == name(entry["target"])
        assert (None if model.classes_ is None else len(model.classes_)) == entry["classes"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1.5,2,a\n3,4,b\n", {"column 1": [1.5, 3], "column 2": [2, 4], "column 3": ["a", "b"]}),
        ("12.08,3.3", {"column 1": [12.08], "column 2": [3.3]}),
        ("a,x\nb,x\na,y\nb,y\n", {"column 1": [*"abab"], "column 2": [*"xxyy"]}),
        ("u,v\na,x\na,y\n", {"u": ["a", "a"], "v": ["x", "y"]}),
        ("0,1,2\n0.5,3,1\n0.7,2,0\n", {"0": [0.5, 0.7], "1": [3, 2], "2": [1, 0]}),
        (
            "0,1,2\n4,3,1\n5,2,0\n",
            {"column 1": [0, 4, 5], "column 2": [1, 3, 2], "column 3": [2, 1, 0]},
        ),
        ("who,2020,2021\na,5,9\nb,7,3\n", {"who": ["a", "b"], "2020": [5, 7], "2021": [9, 3]}),
        (
            '"x" "y"\n"r1" 1 "a b"\n"r2" 2 "c"\n',
            {"column 1": ["r1", "r2"], "x": [1, 2], "y": ["a b", "c"]},
        ),
        ("0,1,class\n5,9,a\n7,3,a\n", {"0": [5, 7], "1": [9, 3], "class": ["a", "a"]}),
        ("n,spam\n5,spam\n3,ham\n4,spam\n", {"n": [5, 3, 4], "spam": ["spam", "ham", "spam"]}),
        ("who,x\nAnn,1\nMax,3\n", {"who": ["Ann", "Max"], "x": [1, 3]}),
        ("y\n0\n1\nNone\nNone\n1\n", {"y": ["0", "1", "None", "None", "1"]}),
        (
            '1.  8  3  1\t"a b"\n2.  6  4  1\t"c"\n',
            {
                "column 1": [1, 2],
                "column 2": [8, 6],
                "column 3": [3, 4],
                "column 4": [1, 1],
                "column 5": ["a b", "c"],
            },
        ),
        (
            "Leaf,,Kind\nlong,wide,\n1,2,a\n3,4,b\n",
            {"Leaf long": [1, 3], "Leaf wide": [2, 4], "Kind": ["a", "b"]},
        ),
        ("x,x,\n1,2,a\n", {"x": [1], "x (2)": [2], "column 3": ["a"]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        (
            "grape\nPinot Noir\nMerlot\nPinot Noir\n",
            {"grape": ["Pinot Noir", "Merlot", "Pinot Noir"]},
        ),
        (
            "id,x,y\n007,1,None\n010,2,NA\n",
            {"id": ["007", "010"], "x": [1, 2], "y": ["None", "NA"]},
        ),
        ("id,y\n12345678901234567891,a\n", {"id": ["12345678901234567891"], "y": ["a"]}),
        ("g,y\n1,a\n2,b\n3+,c\n", {"g": ["1", "2", "3+"], "y": [*"abc"]}),
        ('x,y\n1,"two\nlines"\n2,5" pipe\n', {"x": [1, 2], "y": ["two\nlines", '5" pipe']}),
        (
            "x,y\n1,good\n2,good\n3,poor\n4,poor\n9,average\n",
            {"x": [1, 2, 3, 4, 9], "y": ["good", "good", "poor", "poor", "average"]},
        ),
        (
            "色泽,密度\n青绿,0.697\n乌黑,0.774\n".encode("gbk"),
            {"色泽": ["青绿", "乌黑"], "密度": [0.697, 0.774]},
        ),
    ],
)
def test_small_tables(text, columns):
    assert read(text).frame.to_dict("list") == columns


@pytest.mark.parametrize("blank", ["", "?", "NA", "n/a", "#DIV/0!", "#N/A", "-", "NaN"])
def test_blanks_in_a_number_column(blank):
    table = read(CSV.replace("1234.5", blank))
    assert table.frame["mass"].isna().tolist() == [True] + [False] * 7
    assert table.notices == ()


@pytest.mark.parametrize(
    ("cell", "value", "told"),
    [
        ("<0.05", 0.05, "0.05"),
        ("oops", np.nan, "a blank"),
        ("inf", np.nan, "a blank"),
        ("10²", np.nan, "a blank"),
    ],
)
def test_a_stray_cell_is_named_and_its_column_stays_numeric(cell, value, told):
    table = read(CSV.replace("30.0", cell))
    np.testing.assert_equal(table.frame["mass"].tolist()[1:4], [-2.25, value, 4100.75])
    assert f"In 'mass', line 4, '{cell}' was read as {told}" in table.notices[0]


def test_a_number_that_could_be_read_two_ways_is_flagged_and_can_be_overruled():
    text = 'x,y\n"1,234",a\n"5,678",b\n'
    assert read(text).frame["x"].tolist() == [1234, 5678]
    assert "decimal mark" in read(text).notices[0]
    assert read(text, decimal=",").frame["x"].tolist() == [1.234, 5.678]


def test_every_guess_can_be_overruled():
    assert read(CSV, header=0).frame.shape == (9, 3)
    assert list(read(BODY, header=2).frame) == ["-2.25", "12", "thé"]
    assert read(WAYS_TO_SAVE["totals"], keep_rows=True).frame["kind"].iloc[-1] == "Total"
    assert list(read("рост,класс\n1,да\n".encode("cp1251"), encoding="cp1251").frame) == [
        "рост",
        "класс",
    ]
    assert list(read("a:b\n1:2\n", separator=":").frame) == ["a", "b"]
    assert list(read(workbook(one=ROWS, two=[["z"], [1]]), sheet="two").frame) == ["z"]


@pytest.mark.parametrize(
    ("queries", "shape"),
    [
        ("7,,500\n", (1, 3)),
        ("1,2,3\n4.5,5,6\n", (2, 3)),
        ("?,?,?\n4,5,6\n", (2, 3)),
        ("1,2,NEW YORK\n", (1, 3)),
        ("home city\nNew York\nLos Angeles\n", (2, 1)),
        ("x,z\nabc,\n1,2\n2,1\n1,1\n1,2\n5,6\nabc2,\n", (7, 2)),
    ],
)
def test_small_query_files_lose_no_row_or_column(queries, shape):
    training = read("x,z,home city,y\n1,2,New York,a\n3,4,Los Angeles,b\n").frame
    assert read(queries, like=training).frame.shape == shape


def test_a_short_line_ends_in_blanks_and_is_named():
    table = read(CSV.replace("7,café", "7"))
    assert table.frame["kind"].isna().tolist() == [n == 2 for n in range(8)]
    assert "line 4" in table.notices[0]


def test_queries_are_read_in_the_light_of_the_training_table():
    training = read("grade,x,y\n1.50,1,a\n2,2,b\n3+,3,c\n").frame
    queries = read("X,Grade,ref\n<1,1.50,$5\n", like=training).frame
    assert queries.to_dict("list") == {"X": ["<1"], "Grade": ["1.50"], "ref": ["$5"]}
    assert len(read("a,x\n", like=read("u,v,y\na,x,p\na,y,q\n").frame).frame) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (" \n,,\n", "empty"),
        ("x,y\n", "no rows"),
        (CSV.replace("30.0", "30,0"), "Line 4 has 4 cells"),
        ("x,y\n1,5,a\n1,6,b\n", "Line 2 has 3 cells"),
        (CSV.replace("30.0,", ""), "Line 4 has too few cells"),
        (CSV.replace("30.0,", "").replace(",", " "), "Line 4 has 2 cells"),
        (CSV.replace("7,café", '7,"café'), "Line 4 opens a quotation mark"),
        (CSV.replace("30.0", '"30.0'), "Line 4"),
        ("<html><table>", "HTML"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
        (workbook(data=ROWS)[:900], "not a workbook"),
        (CLEAN.to_parquet()[:200], "Parquet"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2\n3,4\n5\n", "Line 7"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_gets_its_cause(content, message):
    with pytest.raises(KNNError, match=message):
        read(content)


BULK_COPES = {
    "none": "",
    "blanks": "NA,,thé\n",
    "a fraction among whole numbers": "1,2.5,thé\n",
    "padding and a guard": "1,2, thé\n1,2,'=1\n1,2,\n",
    "a code among text": "0.5,0,007\n",
    "quotes": '1,"2","a, ""b"""\n',
}
BULK_GIVES_UP = {
    "a stray": "<0.05,2,thé\n",
    "infinity": "inf,2,thé\n",
    "an empty row": ",,\n",
    "an empty line": "\n",
    "a short row": "1,2\n",
    "the header again": f"{HEADER}\n",
    "two lines in a cell": '1,2,"a\r\nb"\n',
    "a code": "1,007,thé\n",
    "a space before quotes": '1,2, "thé"\n',
    "a long code": "1,123456789012345678,thé\n",
}


def assert_large_reads_as_small(monkeypatch, text, *, in_bulk):
    careful = read(text)
    monkeypatch.setattr(reader, "SMALLEST_FILE", 100_000)
    monkeypatch.setattr("knn_core.reading.bulk.block_size", lambda _: 20_000)
    if in_bulk:
        once = [text.encode()]  # the careful reader would ask a second time
        monkeypatch.setattr(reader, "read_bytes", lambda _: once.pop())
    quick = read(text)
    pd.testing.assert_frame_equal(quick.frame, careful.frame)
    assert quick.notices == careful.notices


@pytest.mark.parametrize("surprise", BULK_COPES | BULK_GIVES_UP)
def test_a_large_file_reads_as_a_small_one_would_whatever_its_middle_holds(monkeypatch, surprise):
    text = f"{CSV}{BODY * 900}{(BULK_COPES | BULK_GIVES_UP)[surprise]}{BODY * 900}"
    assert_large_reads_as_small(monkeypatch, text, in_bulk=surprise in BULK_COPES)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.partition("\n")[2],
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text + "\n\n",
        lambda text: text.rstrip(),
    ],
    ids=["crlf", "a mark and no header", "decimal commas", "empty last lines", "no last line end"],
)
def test_a_large_file_is_read_in_bulk_however_it_was_saved(monkeypatch, saved):
    assert_large_reads_as_small(monkeypatch, saved(CSV + BODY * 1800), in_bulk=True)


def test_a_large_file_is_read_in_bulk_from_a_path_too(monkeypatch, tmp_path):
    (tmp_path / "large.csv").write_text(CSV + BODY * 20_000, encoding="utf-8")
    monkeypatch.delattr(reader, "read_bytes")  # which the careful reader would need
    assert read_table(tmp_path / "large.csv").frame.shape == (160_008, 3)


@pytest.mark.parametrize("footer", ["684.890625,194.875,Mean\n", f",{1559 * 1801},\n"])
def test_a_large_files_footer_is_judged_by_all_its_rows(monkeypatch, footer):
    assert_large_reads_as_small(monkeypatch, CSV + BODY * 1800 + footer, in_bulk=False)


def test_a_large_files_sparse_column_holds_numbers(monkeypatch):
    rows = "1.5,NA,a\n2.5,NA,b\n" * 6000
    assert_large_reads_as_small(monkeypatch, f"x,y,z\n{rows}1,2.5,a\n{rows}", in_bulk=False)


def test_a_missing_file_gets_its_name(tmp_path):
    with pytest.raises(KNNError, match=r"nowhere\.csv"):
        read_table(tmp_path / "nowhere.csv")


def far_cell():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["ZZ1000000"] = "x", 1
    book.save(file)
    return file.getvalue()


def zip_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 30 * MB)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"1,2\n" * 2 * MB, "limit is 4 MB"),
        (lambda: b"1,2\n" * 700_000, "limit is 1,200,000 cells"),
        (lambda: b"1," * 600 + b"1\n", "limit is 500 columns"),
        (far_cell, "the limit is"),
        (zip_bomb, "unpacks to 30 MB"),
        (
            lambda: pd.DataFrame({"x": pd.Categorical(["long" * 500] * 20_000)}).to_parquet(),
            "unpacks to",
        ),
    ],
)
def test_one_setting_lowers_every_limit(monkeypatch, make, message):
    monkeypatch.setenv("KNN_MEMORY_MB", "512")
    with pytest.raises(KNNError, match=message):
        read(make())


def test_the_full_limits(monkeypatch):
    monkeypatch.setenv("KNN_MEMORY_MB", "4096")
    assert limits() == Limits(200, 1000, 60_000_000, 25_000, 1000)


pieces = st.sampled_from(
    [
        *",,,;;\t\t  \n\n\n\n\"'|#.-\r%\\",
        "1",
        "2.5",
        "3,5",
        "a",
        "Total",
        "NA",
        "é",
        "sep=",
        "c\td\n",
        "class",
        "\0",
    ]
)
starts = st.sampled_from(
    [
        b"",
        b"",
        b"",
        b"x,y\n",
        b"@relation r\n@attribute a real\n@data\n",
        b"PK\x03\x04",
        b"PAR1",
        b"\xff\xfe",
    ]
)


@settings(max_examples=600)
@given(starts, st.binary(max_size=60) | st.lists(pieces, max_size=60).map("".join).map(str.encode))
def test_any_bytes_give_a_table_or_a_knn_error(start, rest):
    try:
        frame = read_table(start + rest).frame
        assert frame.size > 0
        assert frame.columns.is_unique
        assert len(TableModel(k=1).fit(frame).predict(frame)) == len(frame)
    except KNNError:
        pass


words = st.sampled_from(
    [*MARKUP, "a, b", 'say "hi"', "two\nlines", "好瓜", "None", "'=1", "-x", "#1", "a;b"]
)
numbers = st.floats(-1e12, 1e12, allow_subnormal=False)


@given(
    st.lists(st.tuples(numbers, st.integers(-999, 10**9), words), min_size=1, max_size=30),
    st.lists(words.filter(str.isprintable), min_size=3, max_size=3, unique=True),
)
def test_what_is_written_reads_back_the_same(rows, names):
    frame = pd.DataFrame(rows, columns=[f"{name} n" for name in names])
    for data in (to_csv(frame), to_xlsx({"sheet": frame}), frame.to_parquet()):
        found = read_table(data).frame
        assert list(found) == list(frame)
        assert found.iloc[:, 0].tolist() == pytest.approx(
            frame.iloc[:, 0].tolist(), rel=1e-15, abs=0
        )
        assert found.iloc[:, 1:].to_dict("list") == frame.iloc[:, 1:].to_dict("list")


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-5", "好"], "n": [-1.5, 2, np.nan, 4]})
    assert to_csv(frame).decode() == '\ufeff"\'=name",n\n"\'=1+1",-1.5\n"\'@x",2\n-5,\n好,4\n'
    assert to_csv(frame, for_spreadsheets=False).startswith(b"=name,n\n=1+1,-1.5\n")
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx({"s": frame}))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), (-1.5, "n")]


def test_stray_text_among_an_arff_files_opening_comments_is_passed_over():
    head = "% notes, that\nrun on\n@relation r\n% more\n@attribute a real\n@attribute b {x,y}\n"
    assert read(f"{head}@data\n1.5,x\n").frame.to_numpy().tolist() == [[1.5, "x"]]
