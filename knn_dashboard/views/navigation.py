"""The four tabs: their names, and which one is open."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.messages import Message

PARAMETER = "tab"
# By the name that a link has for each, which is the same in every language.
TITLES = {
    "classify": Message("Classify"),
    "columns": Message("Columns"),
    "evaluate": Message("Evaluate"),
    "how": Message("How it works"),
}
FIRST = "classify"


def open_tab() -> str:
    """The one that was last clicked; or else the one that the address names."""
    state = st.session_state
    names = {title.render(): name for name, title in TITLES.items()}
    # Just after a change of language, the widget still holds a title in the old one.
    name = names.get(state.get("tab", ""), state.get("open tab", st.query_params.get(PARAMETER)))
    state["open tab"] = name = name if name in TITLES else FIRST
    return name


def turn_to(name: str) -> None:
    """For a callback. The next run fills in the title, in the visitor's language."""
    st.session_state.update({"open tab": name, "tab": ""})


def show() -> DeltaGenerator:
    """Draws the row of tabs, and returns the open one."""
    name, titles = open_tab(), [title.render() for title in TITLES.values()]
    if st.session_state.get("tab") not in titles:
        st.session_state["tab"] = TITLES[name].render()
    return st.tabs(titles, key="tab", on_change="rerun")[list(TITLES).index(name)]
