"""The dashboard: a sidebar and four tabs, of which only the open one is computed."""

import streamlit as st

from knn_core import KNNError
from knn_core.messages import quoted
from knn_dashboard.state import sources
from knn_dashboard.state.session import current_analysis, start_warming
from knn_dashboard.state.work import Work
from knn_dashboard.views.classify import tab as classify
from knn_dashboard.views.columns import reading
from knn_dashboard.views.columns import tab as columns
from knn_dashboard.views.evaluate import tab as evaluate
from knn_dashboard.views.how import tab as how
from knn_dashboard.views.internals import grid
from knn_dashboard.views.internals.components import download_guard, unload_guard
from knn_dashboard.views.messages import markdown, progress_bar
from knn_dashboard.views.sidebar import panel as sidebar
from knn_dashboard.views.sidebar import sharing
from knn_dashboard.views.widgets import action

TABS = {
    "Classify": classify.show,
    "Columns": columns.show,
    "Evaluate": evaluate.show,
    "How it works": how.show,
}
READING = "Reading the file"


def show() -> None:
    analysis = current_analysis()
    work = analysis.work
    with st.sidebar:
        source = sidebar.begin()
    with st.container(key="messages"):
        grid.take_edits()
        sharing.follow_link(work)
        _read_pending_files(work)
        _report_problems(work)
        reading.ask_before_edits_go(work)
    with st.sidebar:
        suggestion = sidebar.show(analysis, source)
    for tab, view in zip(
        st.tabs(list(TABS), key="tab", on_change="rerun"), TABS.values(), strict=True
    ):
        if tab.open:
            with tab:
                view(analysis)
    download_guard()
    unload_guard(unsaved=work.is_unsaved)
    with suggestion:
        sidebar.suggest_k(analysis)
    start_warming()


def _read_pending_files(work: Work) -> None:
    if READING in work.stopped:
        work.stopped.remove(READING)
        work.pending.clear()
    for table, upload in list(work.pending.items()):
        work.refused.pop(table, None)
        try:
            with progress_bar(READING, at_once=len(upload.data) > sources.LARGE_FILE):
                sources.take_upload(work, table, upload)
                del work.pending[table]  # at once: a click can end the run at the next `st` call
        except KNNError as error:
            work.refused[table] = work.pending.pop(table), str(error)


def _report_problems(work: Work) -> None:
    if work.problem:
        st.error(markdown(work.problem))
        work.problem = None
    for table, (upload, reason) in work.refused.items():
        st.error(
            markdown(
                f"{quoted(upload.name, 80)} was not used, and your work is as it was. {reason}"
            )
        )
        with st.container(horizontal=True):
            st.button(
                "Dismiss", key=f"dismiss_{table}", on_click=action(work.refused.pop, table, None)
            )
            if table != "workspace":
                with st.popover("Read it another way"):
                    reading.overrides(work, table, upload, None)
