"""How each uploaded file was read, with a way to overrule every guess."""

from dataclasses import replace
from typing import Any

import streamlit as st

from knn_core.messages import Message, quoted, tr
from knn_core.reading import Table
from knn_dashboard.state import sources
from knn_dashboard.state.snapshot import Upload
from knn_dashboard.state.work import Work
from knn_dashboard.views.messages import caption, markdown
from knn_dashboard.views.widgets import action, bound

ENCODINGS = "utf-8 utf-16 cp1252 gb18030 big5 cp932 cp949 cp1250 cp1251 mac_roman"
SEPARATORS = {
    ",": Message("comma"),
    ";": Message("semicolon"),
    "\t": Message("tab"),
    " ": Message("blanks"),
    "|": Message("bar"),
    ":": Message("colon"),
}
DECIMALS = {".": Message("point: 1.5"), ",": Message("comma: 1,5")}
AUTOMATIC = "automatic"
LAST_HEADER_LINE, MOST_NOTICES = 40, 50


def show(work: Work) -> None:
    for table, title, origin in (
        ("training", tr("How the training file was read"), work.now.training_origin),
        ("queries", tr("How the query file was read"), work.now.query_origin),
        ("test", tr("How the test file was read"), work.test),
    ):
        if origin and origin.upload and origin.reading:
            st.subheader(title, anchor=False)
            name, summary = quoted(origin.title, 80), origin.reading.summary()
            caption(Message("{name}: {summary}.", name=name, summary=summary))
            if notices := origin.reading.notices[:MOST_NOTICES]:
                st.caption("\n".join(f"- {markdown(notice)}" for notice in notices))
            overrides(work, table, origin.upload, origin.reading)


def sheet_choice(work: Work, table: str, upload: Upload, reading: Table) -> None:
    def read_sheet(sheet: str) -> None:
        """What was overruled for one sheet, such as its header line, is no guide to another."""
        sources.queue_reread(work, table, replace(upload, options={"sheet": sheet}, is_reread=True))

    if len(reading.sheets) > 1:
        choice = bound(f"read_{table}_sheet", reading.sheet, read_sheet)
        st.selectbox(tr("Sheet"), reading.sheets, **choice)


def sideways_choice(work: Work, table: str, upload: Upload, reading: Table) -> None:
    def turn(is_sideways: bool) -> None:
        options = {**upload.options, "transpose": is_sideways}
        sources.queue_reread(work, table, replace(upload, options=options, is_reread=True))

    st.checkbox(
        tr("Samples are columns"),
        help=tr("Turns the table, for a file with a column for each sample, as gene tables have."),
        **bound(f"read_{table}_transpose", reading.transpose, turn),
    )


def overrides(work: Work, table: str, upload: Upload, reading: Table | None) -> None:
    """`reading` is None for a file that could not be read."""
    if reading and reading.format == "parquet":
        return

    def option(name: str, default: Any) -> dict[str, Any]:
        def read_again(value: Any) -> None:
            options = {**upload.options, name: None if value == AUTOMATIC else value}
            if reading:
                sources.queue_reread(work, table, replace(upload, options=options, is_reread=True))
            else:
                work.pending[table] = replace(upload, options=options)

        key = f"read_{table}_{name}" if reading else f"retry_{table}_{name}"
        value = upload.options.get(name)
        return bound(key, default if value is None else value, read_again)

    def choice(label: str, name: str, names: dict[Any, Message]) -> None:
        titles = {AUTOMATIC: tr("automatic")} | {key: text.render() for key, text in names.items()}
        st.selectbox(label, list(titles), format_func=titles.__getitem__, **option(name, AUTOMATIC))

    lines = {n: Message("on line {number}", number=n) for n in range(1, LAST_HEADER_LINE + 1)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if reading and table != "training":
            sheet_choice(work, table, upload, reading)
        if not reading or reading.format != "workbook":
            choice(tr("Encoding"), "encoding", {name: Message(name) for name in ENCODINGS.split()})
        if reading and reading.format in ("spss", "stata"):
            return
        if not reading or reading.format == "text":
            choice(tr("Separator"), "separator", SEPARATORS)
        choice(tr("Decimal mark"), "decimal", DECIMALS)
        choice(tr("Column names"), "header", {0: Message("there are none")} | lines)
        st.checkbox(tr("Keep notes and totals"), **option("keep_rows", False))
        if reading and table == "training" and reading.format not in ("arff", "orange"):
            sideways_choice(work, table, upload, reading)


def ask_before_edits_go(work: Work) -> None:
    for table, upload in work.unconfirmed.items():

        def read_anyway(table: str = table) -> None:
            if table in work.unconfirmed:
                work.pending[table] = work.unconfirmed.pop(table)

        question = Message(
            "Reading {name} again replaces the cells that you edited. Your other choices stay.",
            name=quoted(upload.name, 80),
        )
        st.warning(markdown(question))
        with st.container(horizontal=True):
            st.button(tr("Read it again"), key=f"reread_{table}", on_click=action(read_anyway))
            st.button(
                tr("Keep my edits"),
                key=f"keep_edits_{table}",
                on_click=action(work.unconfirmed.pop, table, None),
            )
