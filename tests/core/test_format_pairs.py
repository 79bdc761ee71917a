"""One table, saved as each program would save it, gives the same answers in every pairing."""

import datetime as dt
import io
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
from hypothesis import given, settings

from knn_core import TableModel, read_table
from knn_core.table.model import with_queries
from knn_core.writing import to_csv
from tests.tables import seeds

CARRIED = ["+4915112345678", "1.10", "1E5", "007", "1234567890123456789", "NA", "1.234"]
EXCEL_FORMATS = {"share": "0%", "hour": "00", "lap": "m:ss", "start": "hh:mm", "day": "dd/mm/yyyy"}
AS_TEXT = {
    "share": "{:.0%}".format,
    "hour": "{:02}".format,
    "lap": lambda lap: "{}:{:02}".format(*divmod(lap.seconds, 60)),
    "start": "{:%H:%M}".format,
    "day": "{:%d.%m.%Y}".format,
}


def runs(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "mass": np.where(np.arange(rows) == 1, np.nan, random.normal(5, 2, rows).round(3)),
            "share": random.integers(10, 96, rows) / 100,
            "hour": random.integers(24, size=rows),
            "member": random.permutation(rows) % 2 == 0,
            "lap": pd.to_timedelta(random.integers(180, 420, rows), unit="s"),
            "start": [dt.time(hour, 15) for hour in random.integers(6, 22, rows)],
            "day": [
                dt.date(2024, 1, 1) + dt.timedelta(int(n)) for n in random.integers(366, size=rows)
            ],
            "colour": random.choice(["red", "None", "青"], rows),
            "version": random.permutation(np.resize(["1.1", "1.10", "1.2"], rows)),
        }
    )


def as_csv(frame):
    texts = {name: frame[name].astype(object).map(spell) for name, spell in AS_TEXT.items()}
    return frame.assign(**texts).to_csv(index=False).encode()


def as_xlsx(frame):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(frame))
    for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
        book.active.append(row)
    for heading, *cells in book.active.columns:
        for cell in cells:
            cell.number_format = EXCEL_FORMATS.get(heading.value, "General")
    book.save(file)
    return file.getvalue()


@settings(max_examples=8)
@given(seeds)
def test_every_pairing_of_formats_gives_the_same_answers_and_carries_cells_unchanged(seed):
    training = runs(40, seed)
    queries = runs(len(CARRIED), seed + 1).drop(columns="version")
    features = list(queries)
    expected = TableModel("version", features, k=3).fit(training).predict(queries)
    queries["ref"] = np.random.default_rng(seed).permutation(CARRIED)
    queries["batch"] = np.arange(len(queries)) + 10**12

    savers = (as_csv, as_xlsx, pd.DataFrame.to_parquet)
    for save_training, save_queries in product(savers, savers):
        frame = read_table(save_training(training)).frame
        asked = read_table(save_queries(queries), like=frame).frame
        found = TableModel(features=features, k=3).fit(frame).predict(asked)
        same = ["prediction", "vote_share", "verdict"]
        pd.testing.assert_frame_equal(found[same], expected[same])
        written = pd.read_csv(
            io.BytesIO(to_csv(with_queries(asked, found), for_spreadsheets=False)),
            dtype=str,
            keep_default_na=False,
        )
        assert written[["ref", "batch"]].equals(queries[["ref", "batch"]].astype(str))
