"""Ties a visitor's work to their Streamlit session, and lets go of it when they leave."""

import ctypes
import gc
import platform
import threading
import time
from dataclasses import dataclass

import pyarrow as pa
import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from knn_core.search.warming import warm_up
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.work import Upload, Work

WARM_UP_DELAY = 1.0  # seconds, so that the browser has the machine for its first chart
POLL = 2.0


@dataclass
class _Connection:
    session_id: str
    analysis: Analysis


def current_work() -> Work:
    if "work" not in st.session_state:
        st.session_state["work"] = Work()
    work: Work = st.session_state["work"]
    return work


def current_analysis() -> Analysis:
    connection, work = _connection(), current_work()
    if connection.analysis.work is not work:
        connection.analysis = Analysis(work)
    return connection.analysis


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


def _on_disconnect(connection: _Connection) -> None:
    work = connection.analysis.work
    connection.analysis.memo.clear()
    if runtime.exists():
        arguments = connection.session_id, work
        threading.Thread(target=_forget_if_gone, args=arguments, daemon=True).start()


def _forget_if_gone(session_id: str, work: Work) -> None:
    """Streamlit lets a visitor reconnect for a while, but frees them only when another leaves."""
    deadline = time.monotonic() + st.get_option("server.disconnectedSessionTTL") + POLL
    while time.monotonic() < deadline:
        time.sleep(POLL)
        if not runtime.exists() or runtime.get_instance().is_active_session(session_id):
            return
    work.clear()
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # which otherwise keeps freed memory for itself
        ctypes.CDLL(None).malloc_trim(0)


@st.cache_resource(scope="session", on_release=_on_disconnect, show_spinner=False)
def _connection() -> _Connection:
    context = get_script_run_ctx()
    return _Connection(context.session_id if context else "", Analysis(current_work()))
