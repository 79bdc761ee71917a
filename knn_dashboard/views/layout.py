"""The dashboard: a sidebar and four tabs, of which only the open one is computed."""

from contextlib import ExitStack

import streamlit as st

from knn_core import KNNError, progress
from knn_core.language import current, speaking
from knn_core.limits import MB
from knn_core.messages import Message, quoted, tr
from knn_dashboard.state import sources
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.budget import NoRoomError
from knn_dashboard.state.footprint import NEED_TO_TUNE
from knn_dashboard.state.sample_words import follow_language
from knn_dashboard.state.session import Visitor, current_visitor, start_warming
from knn_dashboard.state.snapshot import Upload
from knn_dashboard.state.work import Work
from knn_dashboard.views import improving, language, navigation, restoring
from knn_dashboard.views.classify import tab as classify
from knn_dashboard.views.columns import reading
from knn_dashboard.views.columns import tab as columns
from knn_dashboard.views.evaluate import tab as evaluate
from knn_dashboard.views.how import tab as how
from knn_dashboard.views.internals import screen, tab_copy
from knn_dashboard.views.internals.components import download_guard, unload_guard
from knn_dashboard.views.internals.departures import close_after_departure
from knn_dashboard.views.messages import markdown, progress_bar
from knn_dashboard.views.sidebar import panel as sidebar
from knn_dashboard.views.sidebar import sharing
from knn_dashboard.views.widgets import action, take_edits

TABS = {
    "classify": classify.show,
    "columns": columns.show,
    "evaluate": evaluate.show,
    "how": how.show,
}
LARGE_FILE = 2 * MB  # its reading may start with a long step, so the bar shows at once
READING = Message("Reading the file")


def show() -> None:
    with speaking(language.visitors_language()):
        _show()


def _show() -> None:
    st.set_page_config(page_title=tr("kNN Dashboard"))
    visitor = current_visitor()
    close_after_departure(visitor)
    unseen, messages = st.container(key="unseen"), st.container(key="messages")
    with visitor.lock, ExitStack() as turn:
        with unseen:
            language.declare()
            screen.measure()
            tab_copy.receive(visitor.tab_copy)
        with messages:
            _take_changes(visitor)
            _wait_for_turn(visitor, turn)
        with unseen:
            tab_copy.send(visitor.tab_copy)
        with messages:
            _report_problems(visitor.analysis.work)
            reading.ask_before_edits_go(visitor.analysis.work)
            restoring.show(visitor.tab_copy)
        if not visitor.tab_copy.is_arriving:
            _draw(visitor.analysis)


def _wait_for_turn(visitor: Visitor, turn: ExitStack) -> None:
    note = st.empty()
    with progress.watching(
        lambda _: note.caption(tr("Waiting for another visitor's large table…"))
    ):
        turn.enter_context(visitor.turn(NEED_TO_TUNE if improving.is_asked() else 0))
    note.empty()


def _take_changes(visitor: Visitor) -> None:
    take_edits()
    sharing.follow_link(visitor)
    _read_pending_files(visitor.analysis.work)
    follow_language(visitor.analysis.work, current())


def _draw(analysis: Analysis) -> None:
    work = analysis.work
    body, k_bar = st.container(), st.container(key="k_bar") if screen.hides_sidebar() else None
    with st.sidebar:
        tuning = sidebar.show(analysis, k_bar)
        language.switch()
    with body, navigation.show():
        TABS[navigation.open_tab()](analysis)
    download_guard()
    unload_guard(unsaved=work.is_unsaved)
    with tuning:
        improving.show(analysis)
    start_warming()


def _read_pending_files(work: Work) -> None:
    if READING in work.stopped:
        work.stopped.remove(READING)
        work.pending.clear()
    for table, upload in list(work.pending.items()):
        work.refused.pop(table, None)
        try:
            with progress_bar(READING, at_once=len(upload.data) > LARGE_FILE):
                sources.take_upload(work, table, upload)
                del work.pending[table]  # at once: a click can end the run at the next `st` call
        except KNNError as error:
            del work.pending[table]
            # A file is kept to be read in another way, but no other way would find more memory.
            kept = Upload(upload.name, b"") if isinstance(error, NoRoomError) else upload
            work.refused[table] = kept, error.message


def _report_problems(work: Work) -> None:
    if work.problem:
        st.error(markdown(work.problem))
        st.button(tr("Dismiss"), key="dismiss_problem", on_click=action(work.dismiss_problem))
    for table, (upload, reason) in work.refused.items():
        refusal = Message(
            "{file} was not used, and your work is as it was. {reason}",
            file=quoted(upload.name, 80),
            reason=reason,
        )
        st.error(markdown(refusal))
        with st.container(horizontal=True):
            st.button(
                tr("Dismiss"),
                key=f"dismiss_{table}",
                on_click=action(work.refused.pop, table, None),
            )
            if table != "workspace" and upload.data:
                with st.popover(tr("Read it another way")):
                    reading.overrides(work, table, upload, None)
