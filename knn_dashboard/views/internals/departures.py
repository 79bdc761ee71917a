"""Gives memory back when visitors leave.

Streamlit lets a visitor reconnect for a while. After that it keeps their session until another
visitor leaves, and what their download buttons hold for ever. So a timer closes it just in time.
"""

import threading
from dataclasses import dataclass
from weakref import WeakValueDictionary

import streamlit as st
from streamlit import runtime

from knn_dashboard.state.allocator import release_freed_memory
from knn_dashboard.state.session import Visitor
from knn_dashboard.views.internals.server import session_id

HEAD_START = 2  # seconds; once a session has expired, Streamlit can no longer be asked to close it


@dataclass
class Connection:
    session_id: str
    visitor: Visitor
    closing: threading.Timer | None = None


# By the owner of their tab's copy.
_departed: WeakValueDictionary[str, Connection] = WeakValueDictionary()


def close_after_departure(visitor: Visitor) -> None:
    if session := session_id():
        connection = st.session_state.setdefault("connection", Connection(session, visitor))
        if connection.closing:
            connection.closing.cancel()
        _held_while_connected(connection)


def close_early(owner: str) -> None:
    """Close the session whose work a tab has come back with, so that it is not held twice."""
    if (connection := _departed.get(owner)) and connection.closing:
        connection.closing.cancel()
        _close(connection)


def _on_disconnect(connection: Connection) -> None:
    connection.visitor.analysis.memo.clear()
    patience = st.get_option("server.disconnectedSessionTTL") - HEAD_START
    connection.closing = threading.Timer(patience, _close, [connection])
    connection.closing.daemon = True
    connection.closing.start()
    _departed[connection.visitor.tab_copy.owner] = connection


@st.cache_resource(scope="session", on_release=_on_disconnect, show_spinner=False)
def _held_while_connected(_connection: Connection) -> Connection:
    return _connection


def _close(connection: Connection) -> None:
    server = runtime.get_instance()
    if server.is_active_session(connection.session_id):
        return
    # Made for logging out, this is the one way to close a session from another thread.
    server.clear_user_info_for_session(connection.session_id)
    with connection.visitor.lock:
        connection.visitor.forget()  # Streamlit may hold on to the last session
    server.media_file_mgr.clear_session_refs(connection.session_id)
    for _ in range(2):  # the first call only marks a download for removal
        server.media_file_mgr.remove_orphaned_files()
    release_freed_memory()
