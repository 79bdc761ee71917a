"""Each format, by its own specification."""

import datetime as dt
import gzip
import io
import json
import uuid
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from knn_core import KNNError, TableModel, read_table
from knn_core.limits import MB
from tests.tables import workbook

FRUIT = pd.DataFrame(
    {
        "mass": [150.5, 160.25, 20.5, 22.75, 155.0, 21.5],
        "seeds": [5, 7, 1, 1, 6, 1],
        "kind": ["apple", "apple", "plum", "plum", "apple", "plum"],
    }
)
CSV = FRUIT.to_csv(index=False, lineterminator="\n")
ROWS = [list(FRUIT), *FRUIT.to_numpy().tolist()]
SIDEWAYS = [["name", *"ABCDEF"], *map(list, zip(*ROWS, strict=True))]


def read(content, **options):
    return read_table(content.encode() if isinstance(content, str) else content, **options)


def columns(content, **options):
    frame = read(content, **options).frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(**arrays):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(arrays), file)
    return file.getvalue()


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


SAME_TABLE = {
    "gz": gzip.compress(CSV.encode()),
    "zip": zipped({"a/": "", "a/t.csv": CSV, "a/README.txt": "hi", "__MACOSX/a/._t.csv": "x"}),
    "zipped workbook": zipped({"t.xlsx": workbook(data=ROWS)}),
    **{
        f"json {way}": FRUIT.to_json(orient=way) for way in ("records", "split", "columns", "index")
    },
    "json with a schema": FRUIT.to_json(orient="table", index=False),
    "json, indented": FRUIT.to_json(orient="records", indent=2).encode("utf-8-sig"),
    "json lines": FRUIT.to_json(orient="records", lines=True),
    "json lists": json.dumps(ROWS),
    "python lists": f"# fruit\ndata = {ROWS}",
    "python tuples": str(list(map(tuple, ROWS))),
    "python records": str(FRUIT.to_dict("records")),
    "python columns": f"import pandas as pd\nfruit = pd.DataFrame({FRUIT.to_dict('list')})",
    "python frame": f"pd.DataFrame({ROWS[1:]}, columns={ROWS[0]})",
    "python variables": "\n".join(f"{name} = {FRUIT[name].tolist()}" for name in FRUIT),
    "python rows one by one": "\n".join(map(str, ROWS)),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CSV.splitlines()),
    "orange in one line": CSV.replace("mass,seeds,kind", "C#mass,seeds,cD#kind"),
    "tabs, quoted as CSV": FRUIT.to_csv(index=False, sep="\t", quoting=2),
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_every_format_gives_the_same_table(way):
    assert columns(SAME_TABLE[way]) == FRUIT.to_dict("list")
    assert columns(SAME_TABLE[way], like=FRUIT) == FRUIT.to_dict("list")


@pytest.mark.parametrize(
    "text",
    [
        "[[13.23, 5.64], [13.2, -4.38]]",
        "X = np.array([[13.23, 5.64],  # a wine\n    [13.2, -4.38],\n])\nprint(X)",
        "array([[13.23,  5.64],\n       [13.2 , -4.38]])",
        "[[13.23  5.64]\n [13.2  -4.38]]",
        "[13.23, 5.64],\n[13.2, -4.38],",
    ],
)
def test_lists_as_tutorials_print_them(text):
    assert read(text).frame.to_numpy().tolist() == [[13.23, 5.64], [13.2, -4.38]]


def test_a_list_of_labels_joins_its_rows_and_other_lists_are_named():
    table = read("X = [[1.5, 2], [3, None]]\ny = ['a', 'b']\nnew = [[2, 2]]")
    assert table.frame.fillna(0).to_numpy().tolist() == [[1.5, 2, "a"], [3, 0, "b"]]
    assert "'new'" in table.notices[0]
    assert read("[12.8, 4.1]").frame.to_numpy().tolist() == [[12.8, 4.1]]


def test_json_keeps_nulls_codes_inner_records_and_vectors():
    text = """{"id": "007", "size": {"w": 1.234}, "ok": true, "v": [0.12, -0.3]}
        {"id": "008", "size": {"w": null}, "v": [1, 2e-3]}"""
    assert columns(text) == {
        "id": ["007", "008"],
        "size.w": [1.234, None],
        "ok": ["true", None],
        "v": ["[0.12, -0.3]", "[1, 2e-3]"],
    }


@pytest.mark.parametrize("text", ["[mm],[g]\n1,2\n", "[0.1, 0.2]\ta\n[0.3, 0.4]\tb\n", "1 3:05\n"])
def test_text_that_only_resembles_another_format_is_text(text):
    assert read(text).format == "text"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("+1 1:0.7 2:1 4:-0.3\n-1 1:0.58 3:1\n", "LIBSVM"),
        (zipped({"train.csv": CSV, "test.csv": CSV}), "several files: 'train.csv', 'test.csv'"),
        (zipped({"README": "hi"}), "no table"),
        (gzip.compress(CSV.encode())[:-20], "cannot be unpacked"),
        ('[{"x": 1},\n {"x": }]', "line 2"),
        ("[[1, 2], [3]]", "differ in length"),
        ("[[1, 2], ..., [3, 4]]", "plain values"),
        ("X = [[1, open('f')]]", "plain values"),
        ('{"a": {"b": 1}, "c": 2}', "not a table"),
        ("[" * 900 + "]" * 900, "not a table"),
        (b"$FL2" + bytes(200), "SPSS"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_by_name(content, message):
    with pytest.raises(KNNError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"t.csv": data})])
def test_an_archive_unpacks_only_as_far_as_the_limit(monkeypatch, pack):
    monkeypatch.setenv("KNN_MEMORY_MB", "512")
    with pytest.raises(KNNError, match="unpacks to"):
        read(pack(b"1,2\n" * 6 * MB))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_spss_and_stata_show_value_labels_that_cover_their_column(tmp_path, write):
    coded = FRUIT.assign(kind=[1, 1, 2, 2, 1, 2], picked=dt.date(2024, 3, 4))
    labels = {"kind": {1: "apple", 2: "plum"}, "seeds": {1: "just one"}}
    write(coded, tmp_path / "fruit", variable_value_labels=labels)
    found = read_table(tmp_path / "fruit").frame
    assert found.to_dict("list") == FRUIT.assign(picked="2024-03-04").to_dict("list")
    assert found["seeds"].dtype.kind == "i"


@pytest.mark.parametrize("name", [None, "row"])
def test_a_pandas_index_in_parquet_is_an_id(name):
    saved = FRUIT.drop(columns="kind").set_axis(pd.Index([3, 1, 4, 9, 5, 2], name=name))
    model = TableModel(k=1).fit(read(saved.to_parquet()).frame)
    assert {model.target_, *model.features_} == {"mass", "seeds"}
    assert model.dataset.columns[0].role == "id"


def test_every_parquet_type_becomes_numbers_or_text():
    code = uuid.UUID(int=7)
    arrays = {
        "uuid": (pa.array([code.bytes, None], pa.uuid()), str(code)),
        "blob": ([b"\xff\x00", None], "ff00"),
        "old text": (["好".encode(), None], "好"),
        "vector": (pa.array([[0.12, -0.3], None], pa.list_(pa.float32())), "[0.12, -0.3]"),
        "fixed": (pa.array([[1, 2], None], pa.list_(pa.int8(), 2)), "[1, 2]"),
        "tags": ([["a", "b"], None], '["a", "b"]'),
        "long id": ([2**62 + 1, None], str(2**62 + 1)),
        "day": ([dt.datetime(2024, 3, 4), None], "2024-03-04"),
        "time": ([dt.time(10, 30), None], "10:30:00"),
        "lap": ([dt.timedelta(seconds=185), None], "0:03:05"),
    }
    data = parquet(**{name: array for name, (array, _) in arrays.items()}, size=[{"w": 2.5}, None])
    expected = {name: [text, None] for name, (_, text) in arrays.items()}
    assert columns(data) == expected | {"size.w": [2.5, None]}


def test_arff_follows_wekas_quoting_comments_and_weights():
    text = r"""@relation r
        @attribute 'the \'note\'' string
        @attribute x numeric % in cm
        @attribute y {'a\\', "b c"}
        @data
        'one\ntwo', 1, 'a\\'  % it's a comment
        "say \"5%\"", ?, "b c", {2.5}
        '?'	3	'a\\'
    """
    assert columns(text) == {
        "the 'note'": ["one\ntwo", 'say "5%"', "?"],
        "x": [1, None, 3],
        "y": ["a\\", "b c", "a\\"],
    }
    assert "weights, first on line 7" in read(text).notices[0]


def test_the_last_attribute_of_an_arff_file_is_its_label():
    head = (
        "@relation r\n@attribute species {a,b}\n@attribute x real\n@attribute rings real\n@data\n"
    )
    frame = read(f"{head}a,1.5,2.5\nb,2,4.5\na,3,7\n").frame
    assert TableModel(k=1).fit(frame).target_ == "rings"


def test_oranges_one_line_header_gives_roles_and_types():
    model = TableModel(k=1).fit(read("cD#play\tm#note\twind\n1\t5\t2.5\n0\t7\t3\n1\t8\t4\n").frame)
    assert (model.target_, list(model.features_), len(model.classes_)) == ("play", ["wind"], 2)
    assert list(read("C#skill,y\n1,a\n").frame) == ["C#skill", "y"]


@pytest.mark.parametrize(
    "messages",
    [
        ['"Hi, you', "so, then", "well, no"],
        ['"Hi" he said', '"all of it"', "no"],
        ['"opens', "between", 'closes"'],
    ],
)
def test_quotation_marks_between_tabs_are_text(messages):
    text = "y\tmessage\n" + "".join(f"ham\t{message}\n" for message in messages)
    assert columns(text)["message"] == messages


def test_a_spreadsheets_quoted_line_break_between_tabs_is_one_cell():
    assert columns('x\ty\n1\t"two\n""lines"""\n2\tb\n')["y"] == ['two\n"lines"', "b"]


def test_quoted_decimal_commas_are_not_whole_lines_in_quotes():
    assert columns('"1,5"\n"2,25"\n') == {"column 1": [1.5, 2.25]}


@pytest.mark.parametrize("copies", [1, 60_000])
@pytest.mark.parametrize("separator", [",", " "])
def test_a_bare_na_among_quoted_text_is_a_blank(separator, copies):
    text = '"x","y"\n' + '1.5,"EU"\n2.5,NA\n3.5,"NA"\nNA,"EU"\n' * copies + '4.5,"EU"\n'
    assert read(text.replace(",", separator)).frame["y"].fillna("")[:3].tolist() == ["EU", "", "NA"]


def test_na_is_text_where_other_text_has_no_quotes():
    assert columns('"x","y"\n1,EU\n2,NA\n')["y"] == ["EU", "NA"]


@pytest.mark.parametrize("save", [as_csv, lambda rows: workbook(data=rows)])
def test_a_sideways_table_is_noticed_and_can_be_turned(save):
    as_it_is, turned = read(save(SIDEWAYS)), read(save(SIDEWAYS), transpose=True)
    assert as_it_is.looks_sideways
    assert "Samples are columns" in as_it_is.notices[0]
    assert turned.frame.drop(columns="name").to_dict("list") == FRUIT.to_dict("list")
    assert not read(save(ROWS)).looks_sideways
    queries = read(save(SIDEWAYS[:3]), like=turned.frame)
    assert (queries.transpose, queries.frame["mass"].tolist()) == (True, FRUIT["mass"].tolist())


def test_a_gene_table_is_ordinary():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 6830)).round(2)).add_prefix("g")
    genes["tumour"] = ["renal", "colon"] * 4
    assert read(genes.to_csv(index=False)).frame.shape == (8, 6831)


def test_stray_figures_below_a_gap_are_not_rows():
    rows = "a,b,c,d,e,f\n" + "1,2,3,4,5,6\n7,8,9,1,2,3\n" * 4 + ",,,,,\n,,0,0,,\n,,9,9,5,\n"
    assert len(read(rows).frame) == 8
    assert "Left out 2 lines" in read(rows).notices[0]


TWO_HEADER_ROWS = "Leaf,,Stem,,Kind\nlong,wide,long,wide,\n1,2,3,4,a\n5,6,7,8,b\n"


@pytest.mark.parametrize(
    ("training", "queries"),
    [
        (TWO_HEADER_ROWS, "Leaf,,Stem,\nlong,wide,long,wide\n1,2,3,4\n"),
        (TWO_HEADER_ROWS, "Leaf,,Stem,,Kind\nlong,wide,long,wide,\n1,2,3,4,\n"),
        ("id,Leaf,,Kind\n,long,wide,\n1,2,3,a\n2,6,7,b\n", "id,Leaf,\n,long,wide\n1,2,3\n"),
        ("Size,,Seen\nx,z,y\n1,2,a\n3,4,b\n", "Size,\nx,z\n1,2\n"),
        ("x,z,y\ncm,g,\n1,2,a\n3,4,b\n", "x,z\ncm,g\n1,2\n"),
        ("x,z,y\n(score),,\n1,2,a\n3,4,b\n", "x,z\n(score),\n1,2\n\x1a"),
        ("x,z,y\n1,2,a\n3,4,b\n", "\x0cx,z\x7f\n\x021,2\x0b\n\x04"),
    ],
)
def test_a_query_file_is_read_as_kindly_as_a_training_file(training, queries):
    trained = read(training).frame
    found = read(queries, like=trained).frame
    features = list(trained)[:-1]
    assert found[features].to_numpy().tolist() == [list(range(1, len(features) + 1))]


@pytest.mark.parametrize("orient", ["columns", "records", "split"])
def test_json_with_numbered_columns_keeps_its_shape(orient):
    frame = pd.DataFrame(np.arange(15).reshape(5, 3) + 0.5)
    read = read_table(frame.to_json(orient=orient).encode()).frame
    assert read.to_numpy().tolist() == frame.to_numpy().tolist()
