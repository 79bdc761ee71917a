"""The two editable tables: the queries and the training data."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.messages import Message, plural, quoted, tr
from knn_core.samples import SAMPLES
from knn_core.writing import to_csv
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.snapshot import Supplied
from knn_dashboard.state.work import Work
from knn_dashboard.views.internals.grid import Edit, grid
from knn_dashboard.views.messages import caption, ignoring_errors
from knn_dashboard.views.widgets import action, download_button, title_bar, uploader


def query_source(analysis: Analysis, *, is_folded: bool) -> None:
    """The heading, with the ways to get other queries."""
    with title_bar(tr("Query rows"), "queries"):
        with st.container(key="query_source", width="content"):
            _other_queries(analysis, is_folded=is_folded)
        uploader(tr("Upload query rows"), "query_upload", "queries", is_small=True)


def _other_queries(analysis: Analysis, *, is_folded: bool) -> None:
    work, unlabelled = analysis.work, 0
    with ignoring_errors():
        dataset = analysis.dataset()
        unlabelled = len(dataset.frame) - len(dataset.rows)
    if unlabelled and work.now.supplied is not Supplied.UNLABELLED:
        st.button(
            plural(
                "Use {count} unlabelled row", "Use {count:,} unlabelled rows", unlabelled
            ).render(),
            key="use_unlabelled",
            type="tertiary",
            on_click=action(actions.use_unlabelled_rows, work),
        )
    elif is_folded and work.now.query_origin:
        caption(Message("From {file}", file=quoted(work.now.query_origin.title, 24)))
    elif is_folded and work.now.supplied:
        caption(Message("The rows with no label"))


def queries(analysis: Analysis, most_rows: int = 4) -> None:
    work = analysis.work

    def take(edit: Edit) -> None:
        actions.edit_queries(work, edit.frame, edit.typed_in, edit.deleted)

    frame, supplied = work.workspace.queries, work.now.supplied
    grid("query_table", "queries", frame, take, most_rows)
    if supplied is Supplied.EXAMPLE and len(frame):
        caption(Message("This typical row is made up to start from: change it or upload your own."))
    elif supplied is Supplied.UNLABELLED:
        caption(Message("These are the training rows that have no label."))


def training(analysis: Analysis, bar: DeltaGenerator, most_rows: int = 10) -> None:
    work = analysis.work
    menu = bar.popover(tr("More"), type="tertiary", key="table_menu", on_change="rerun")
    if menu.open:
        with menu:
            _table_menu(work)
    frame = work.workspace.training
    grid(
        "training_table",
        "training",
        frame,
        lambda edit: actions.edit_training(work, edit.frame),
        most_rows,
    )
    if credit := work.workspace.sample and SAMPLES[work.workspace.sample].credit:
        caption(Message("Data: {credit}", credit=credit))


def _table_menu(work: Work) -> None:
    frame, state = work.workspace.training, st.session_state

    def drop() -> None:
        if state["changed_column"] is not None:
            actions.drop_column(work, state["changed_column"])
        state["changed_column"] = None  # or a double click would drop the next column too

    with st.container(horizontal=True):
        download_button(
            tr("Download"), lambda: to_csv(frame), "training.csv", key="download_training"
        )
        st.button(
            tr("Reset all edits"),
            key="reset",
            icon=":material/restart_alt:",
            disabled=frame is work.now.training_origin.frame,
            on_click=action(actions.reset_training, work),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(tr("New column"), key="new_column")
        st.button(
            tr("Add"),
            key="add_column",
            on_click=action(lambda: actions.add_column(work, state["new_column"])),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox(
            tr("Column"),
            list(frame.columns),
            None,
            key="changed_column",
            placeholder=tr("Choose one"),
        )
        st.button(
            tr("Drop"),
            key="drop_column",
            disabled=column is None,
            on_click=action(drop),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(tr("Its new name"), key="new_name")
        st.button(
            tr("Rename"),
            key="rename_column",
            disabled=column is None,
            on_click=action(lambda: actions.rename_column(work, column or "", state["new_name"])),
        )
