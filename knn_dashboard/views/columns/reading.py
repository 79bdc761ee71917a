"""How each uploaded file was read, with a way to overrule every guess."""

from dataclasses import replace
from typing import Any

import streamlit as st

from knn_core.messages import quoted
from knn_core.reading import Table
from knn_dashboard.state.work import Upload, Work
from knn_dashboard.views.messages import caption, markdown
from knn_dashboard.views.widgets import bound

ENCODINGS = (
    "utf-8",
    "utf-16",
    "cp1252",
    "gb18030",
    "big5",
    "cp932",
    "cp949",
    "cp1250",
    "cp1251",
    "mac_roman",
)
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "blanks", "|": "bar", ":": "colon"}
DECIMALS = {".": "point: 1.5", ",": "comma: 1,5"}
AUTOMATIC = "automatic"


def show(work: Work) -> None:
    for table, origin in (
        ("training", work.now.training_origin),
        ("queries", work.now.query_origin),
        ("test", work.test),
    ):
        if origin and origin.upload and origin.reading:
            st.subheader(f"How the {table.replace('queries', 'query')} file was read", anchor=False)
            caption(f"{quoted(origin.title, 80)}: {origin.reading.summary()}.")
            if origin.reading.notices:
                st.caption(
                    "\n".join(f"- {markdown(notice)}" for notice in origin.reading.notices[:50])
                )
            overrides(work, table, origin.upload, origin.reading)


def sheet_choice(work: Work, table: str, upload: Upload, reading: Table) -> None:
    if len(reading.sheets) > 1:
        st.selectbox(
            "Sheet", reading.sheets, **_option(work, table, upload, "sheet", reading.sheet)
        )


def overrides(work: Work, table: str, upload: Upload, reading: Table | None) -> None:
    """`reading` is None for a file that could not be read."""
    if reading and reading.format == "parquet":
        return

    def choice(label: str, name: str, names: dict[Any, str]) -> None:
        titles = {AUTOMATIC: AUTOMATIC} | names
        st.selectbox(
            label,
            list(titles),
            format_func=titles.__getitem__,
            **_option(work, table, upload, name, AUTOMATIC, failed=reading is None),
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if reading and table != "training":
            sheet_choice(work, table, upload, reading)
        if not reading or reading.format != "workbook":
            choice("Encoding", "encoding", {name: name for name in ENCODINGS})
            choice("Separator", "separator", SEPARATORS)
        choice("Decimal mark", "decimal", DECIMALS)
        choice(
            "Column names",
            "header",
            {0: "there are none"} | {n: f"on line {n}" for n in range(1, 41)},
        )
        st.checkbox(
            "Keep notes and totals",
            **_option(work, table, upload, "keep_rows", False, failed=reading is None),
        )


def _option(
    work: Work, table: str, upload: Upload, name: str, default: Any, *, failed: bool = False
) -> dict[str, Any]:
    def read_again(value: Any) -> None:
        options = {**upload.options, name: None if value == AUTOMATIC else value}
        work.pending[table] = replace(upload, options=options)

    value = upload.options.get(name)
    return bound(
        f"{'retry' if failed else 'read'}_{table}_{name}",
        default if value is None else value,
        read_again,
    )
