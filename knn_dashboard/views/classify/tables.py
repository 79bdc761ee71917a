"""The two editable tables: the queries and the training data."""

from functools import partial

import streamlit as st

from knn_core.errors import counted
from knn_core.samples import SAMPLES
from knn_core.writing import to_csv
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.snapshot import Supplied
from knn_dashboard.state.work import Work
from knn_dashboard.views.internals.grid import grid
from knn_dashboard.views.messages import caption, ignoring_errors, markdown
from knn_dashboard.views.widgets import action, title_bar, undo_button, uploader

MOST_NOTICES = 20


def queries(analysis: Analysis) -> None:
    work = analysis.work
    with title_bar("Query rows", "queries"):
        with ignoring_errors():
            dataset = analysis.dataset()
            unlabelled = len(dataset.frame) - len(dataset.rows)
            if unlabelled and work.now.supplied != Supplied.UNLABELLED:
                st.button(
                    f"Use {counted(unlabelled, 'unlabelled row')}",
                    key="use_unlabelled",
                    type="tertiary",
                    on_click=action(actions.use_unlabelled_rows, work),
                )
        uploader(
            "Upload query rows",
            "query_upload",
            "queries",
            is_small=True,
        )
    grid(
        "query_table",
        work.workspace.queries,
        partial(actions.edit_queries, work),
        4,
    )
    if work.now.supplied == Supplied.EXAMPLE:
        caption("This is a typical row, made up to start from. Change it, or upload your own.")
    elif work.now.supplied == Supplied.UNLABELLED:
        caption("These are the training rows that have no label.")
    reading = work.now.query_origin and work.now.query_origin.reading
    if reading and reading.notices:
        notices(list(reading.notices), "query notices")


def training(analysis: Analysis) -> None:
    work = analysis.work
    frame = work.workspace.training
    with title_bar("Training data", "training"):
        undo_button()
        if (menu := st.popover("More", type="tertiary", key="table_menu", on_change="rerun")).open:
            with menu:
                _table_menu(work)
    grid("training_table", frame, partial(actions.edit_training, work), 10)
    if found := analysis.notices():
        notices(found, "training notices")
    if credit := work.workspace.sample and SAMPLES[work.workspace.sample].credit:
        caption(f"Data: {credit}")


def notices(found: list[str], key: str) -> None:
    """One notice is shown as it is; more are folded away."""
    if len(found) == 1:
        caption(found[0])
        return
    with st.expander(f"{len(found)} notes on how this table was read", key=key, type="compact"):
        lines = [*found[:MOST_NOTICES], *["…"] * (len(found) > MOST_NOTICES)]
        st.caption("\n".join(f"- {markdown(line)}" for line in lines))


def _table_menu(work: Work) -> None:
    frame, state = work.workspace.training, st.session_state
    with st.container(horizontal=True):
        st.download_button(
            "Download",
            lambda: to_csv(frame),
            "training.csv",
            "text/csv",
            key="download_training",
            on_click="ignore",
            icon=":material/download:",
        )
        st.button(
            "Reset all edits",
            key="reset",
            icon=":material/restart_alt:",
            disabled=frame is work.now.training_origin.frame,
            on_click=action(actions.reset_training, work),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("New column", key="new_column")
        st.button(
            "Add",
            key="add_column",
            on_click=action(lambda: actions.add_column(work, state["new_column"])),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox("Column", list(frame.columns), key="changed_column")
        st.button("Drop", key="drop_column", on_click=action(actions.drop_column, work, column))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Its new name", key="new_name")
        st.button(
            "Rename",
            key="rename_column",
            on_click=action(lambda: actions.rename_column(work, column, state["new_name"])),
        )
