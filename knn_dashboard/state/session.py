"""Ties a visitor's work to their Streamlit session."""

import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import streamlit as st

from knn_core.search.warming import warm_up
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.budget import MODEST, budget
from knn_dashboard.state.footprint import need_to_work
from knn_dashboard.state.tab_copy import TabCopy
from knn_dashboard.state.work import Work

WARM_UP_DELAY = 1.0  # seconds, so that the browser has the machine for its first chart


@dataclass(eq=False)
class Visitor:
    analysis: Analysis
    tab_copy: TabCopy
    # An abandoned run goes on until its next `st` call, so the run after it waits for this lock.
    lock: "threading.RLock" = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        self.analysis.work.account.drop_results = self.analysis.memo.clear

    def turn(self, extra: int = 0) -> AbstractContextManager[None]:
        """A turn to compute, within the server's memory budget; with `extra` bytes, if need be."""
        work = self.analysis.work
        inputs = work.workspace.training, work.workspace.queries, work.test, work.settings.columns
        work.account.need = self.analysis.memo.get("need", inputs, lambda: need_to_work(work.now))
        if work.account.need > MODEST / 2:
            self.analysis.drop_outdated()
        return budget.turn(work.account, work.account.need + extra)

    def forget(self) -> None:
        """Let go of every table, once the visitor has left."""
        self.analysis.work.clear()
        self.analysis.forget()
        self.tab_copy = TabCopy(self.analysis.work)


def current_visitor() -> Visitor:
    if "visitor" not in st.session_state:
        analysis = st.session_state.setdefault("analysis", Analysis(Work()))
        st.session_state["visitor"] = Visitor(analysis, TabCopy(analysis.work))
    visitor: Visitor = st.session_state["visitor"]
    return visitor


def current_work() -> Work:
    return current_visitor().analysis.work


@st.cache_resource(show_spinner=False)
def start_warming() -> None:
    """Once for the whole server."""
    timer = threading.Timer(WARM_UP_DELAY, warm_up)
    timer.daemon = True
    timer.start()
