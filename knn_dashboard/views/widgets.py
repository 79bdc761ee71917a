"""Widgets whose value lives in the visitor's work, not in the widget."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core import KNNError
from knn_core.language import carrying_language, current
from knn_core.limits import limits
from knn_core.messages import tr
from knn_dashboard.state.session import current_visitor, current_work
from knn_dashboard.views.internals.server import claim_upload


def action(do: Callable[..., Any], *arguments: Any) -> Callable[[], None]:
    """A callback. Bad input leaves the work as it was, and is reported at the top of the page."""

    def callback() -> None:
        with current_visitor().lock:
            current_work().dismiss_problem()
            take_edits()  # a cell that was typed before the click comes first
            _attempt(do, *arguments)

    return callback


def take_edits() -> None:
    """Apply what has been typed in the grids since the last run."""
    for grid in current_work().grids.values():
        _attempt(grid.take_edits)


def _attempt(do: Callable[..., Any], *arguments: Any) -> None:
    try:
        do(*arguments)
    except KNNError as error:
        current_work().problem = error.message


def download_button(
    label: str, make: Callable[[], bytes | str], file: str, need: int = 0, **look: Any
) -> None:
    """A file that is made on request, on another thread, when there are `need` spare bytes.

    Streamlit keeps `make` until the next run. It should ask the analysis for its results when it is
    called, and not hold them, or they could not be dropped while the visitor is idle.
    """
    visitor = current_visitor()

    def make_in_turn() -> bytes | str:
        with visitor.lock, visitor.turn(need):
            return make()

    look = {"on_click": "ignore", "icon": ":material/download:"} | look
    st.download_button(label, carrying_language(make_in_turn), file, **look)


def bound(name: str, value: Any, on_change: Callable[[Any], Any]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and report a new one.

    When the work changes under a widget, it becomes a new widget. Otherwise a click made before
    the page has caught up would send the old value back, and that would pass for a choice.
    """
    state = st.session_state
    renewals = state.get(f"{name} renewals", 0)
    key = f"{name}--{renewals}"
    # The browser remembers a choice by its words, so another language needs a new widget too.
    drawn_in, state[f"{name} language"] = state.get(f"{name} language"), current()
    if key in state and not (drawn_in == current() and _is_same_choice(state[key], value)):
        state[f"{name} renewals"], key = renewals + 1, f"{name}--{renewals + 1}"
    state.setdefault(key, value)
    return {"key": key, "on_change": action(lambda: on_change(state[key]))}


def _is_same_choice(a: Any, b: Any) -> bool:
    return sorted(a) == sorted(b) if isinstance(a, list) else bool(a == b)


def title_bar(title: str, key: str, help: str | None = None) -> DeltaGenerator:
    """A heading, with room on its right for a few small controls."""
    bar = st.container(key=f"bar_{key}", horizontal=True, vertical_alignment="center", gap="xsmall")
    bar.subheader(title, anchor=False, help=help)
    return bar


def undo_button() -> None:
    work = current_work()
    st.button(
        tr("Undo"),
        key="undo",
        type="tertiary",
        icon=":material/undo:",
        help=work.steps[-1].undoing.render() if work.steps else None,
        disabled=not work.steps,
        on_click=action(work.undo),
    )


def uploader(label: str, key: str, table: str, *, is_small: bool = False) -> None:
    """A file is queued to be read at once.

    The widget is never replaced by an empty one, as that would lose a file on its way to the old
    one. Instead uploader.css hides the name of a file that has arrived.
    """
    inner = f"file for {key}"

    def queue() -> None:
        if upload := claim_upload(st.session_state[inner]):
            current_work().pending[table] = upload

    with st.container(key=key, width=96 if is_small else "stretch"):
        st.file_uploader(
            label,
            key=inner,
            on_change=action(queue),
            max_upload_size=limits().file_mb,
            label_visibility="collapsed" if is_small else "visible",
        )


def pager(key: str, count: int, size: int) -> slice:
    """The rows to show. A table longer than one page gets a control."""
    if count <= size:
        return slice(0, count)
    pages = -(-count // size)
    if st.session_state.get(key, 1) > pages:
        st.session_state[key] = pages
    with st.container(horizontal=True, vertical_alignment="center", key=f"bar_{key}"):
        label = st.empty()
        page = st.number_input(
            tr("Page"), 1, pages, key=key, label_visibility="collapsed", width=130
        )
    start, stop = (page - 1) * size, min(page * size, count)
    label.caption(
        tr(
            "Rows {first:,} to {last:,} of {count:,} (page {page:,} of {pages:,})",
            first=start + 1,
            last=stop,
            count=count,
            page=page,
            pages=pages,
        )
    )
    return slice(start, stop)
