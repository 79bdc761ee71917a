"""How much room the visitor's window has."""

import streamlit as st

from knn_core.messages import tr
from knn_dashboard.views.internals.shell import component

KEY = "screen"


def measure() -> None:
    data = {"isNarrow": is_narrow(), "label": tr("Data and settings")}
    component("screen")(key=KEY, data=data, on_narrow_change=lambda: None)


def is_narrow() -> bool:
    return bool(st.session_state.get(KEY, {}).get("narrow"))


def hides_sidebar() -> bool:
    """Whether the sidebar starts out folded away: on a phone, or inside another page."""
    return is_narrow() or bool(st.context.is_embedded)
