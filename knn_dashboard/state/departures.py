"""Gives memory back when visitors leave.

Streamlit lets a visitor reconnect for a while. After that it keeps their session until another
visitor leaves, and what their download buttons hold for ever. So a watcher closes it just in time.
"""

import ctypes
import gc
import platform
import threading
import time

import pyarrow as pa
import streamlit as st
from streamlit.runtime import Runtime

from knn_dashboard.state.analysis import Analysis

POLL = 1.0  # seconds
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, MOST_SPARE_BYTES = -1, -3, 4 << 20


class Departures:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._last_seen: dict[str, float] = {}
        self._analyses: dict[str, Analysis] = {}
        _keep_little_spare_memory()
        threading.Thread(target=self._watch, daemon=True).start()

    def follow(self, session_id: str, analysis: Analysis) -> None:
        self._analyses[session_id] = analysis
        self._last_seen[session_id] = time.monotonic()

    def _watch(self) -> None:
        while True:
            closed = [self._close_if_gone(session_id) for session_id in list(self._last_seen)]
            time.sleep(POLL)  # also lets Streamlit's own thread do the closing
            if any(closed):
                self._runtime.media_file_mgr.remove_orphaned_files()
                _return_freed_memory()

    def _close_if_gone(self, session_id: str) -> bool:
        if self._runtime.is_active_session(session_id):
            self._last_seen[session_id] = time.monotonic()
            return False
        self._analyses[session_id].memo.clear()
        patience = st.get_option("server.disconnectedSessionTTL") - 2 * POLL
        if time.monotonic() - self._last_seen[session_id] < patience:
            return False
        del self._last_seen[session_id]
        self._analyses.pop(session_id).work.clear()  # Streamlit may hold on to the last session
        self._runtime.media_file_mgr.clear_session_refs(session_id)
        # Made for logging out, this is the one way to close a session from another thread.
        self._runtime.clear_user_info_for_session(session_id)
        return True


def _keep_little_spare_memory() -> None:
    """glibc would learn to keep up to 64 MB in each thread's heap, beyond the reach of a trim."""
    if GLIBC:
        GLIBC.mallopt(M_TRIM_THRESHOLD, MOST_SPARE_BYTES)
        GLIBC.mallopt(M_MMAP_THRESHOLD, MOST_SPARE_BYTES)


def _return_freed_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if GLIBC:  # which otherwise keeps freed memory for itself
        GLIBC.malloc_trim(0)
