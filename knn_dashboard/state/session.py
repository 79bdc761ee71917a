"""Ties a visitor's work to their Streamlit session."""

import threading

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from knn_core.search.warming import warm_up
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.departures import Departures
from knn_dashboard.state.snapshot import Upload
from knn_dashboard.state.work import Work

WARM_UP_DELAY = 1.0  # seconds, so that the browser has the machine for its first chart


def current_work() -> Work:
    return current_analysis().work


def current_analysis() -> Analysis:
    if "analysis" not in st.session_state:
        st.session_state["analysis"] = Analysis(Work())
        # An AppTest has only a stand-in for the server.
        if (context := get_script_run_ctx()) and type(runtime.get_instance()) is runtime.Runtime:
            _departures().follow(context.session_id, st.session_state["analysis"])
    analysis: Analysis = st.session_state["analysis"]
    return analysis


def claim(file: UploadedFile) -> Upload:
    """Take a file over from Streamlit, which would keep its copy until the session ends."""
    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    return Upload(file.name, file.getvalue())


@st.cache_resource(show_spinner=False)
def start_warming() -> None:
    """Once for the whole server."""
    timer = threading.Timer(WARM_UP_DELAY, warm_up)
    timer.daemon = True
    timer.start()


@st.cache_resource(show_spinner=False)
def _departures() -> Departures:
    return Departures(runtime.get_instance())
