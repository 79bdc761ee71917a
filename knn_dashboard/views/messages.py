"""Messages that hold users' text, and what a panel shows for errors and long work."""

import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import streamlit as st

from knn_core import KNNError, progress
from knn_core.messages import Message, joined, tr
from knn_dashboard.state.budget import budget
from knn_dashboard.state.session import current_work
from knn_dashboard.views.widgets import action

PATIENCE = 0.4  # seconds before a progress bar appears
REDRAW = 0.1


class Stopped(Exception):
    """The visitor abandoned the work that this panel needs."""


def markdown(message: Message) -> str:
    """A message as Markdown that shows just its characters.

    Escaping alone leaves arrows, emoji and links active, so users' values become code spans.
    """
    return message.render(_escaped, code_span)


def _escaped(words: str) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", words)


def code_span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # Streamlit rewrites ":material/" even here, unless an invisible joiner breaks it up.
    text = " ".join(text.split()).replace(":material/", ":\u2060material/")
    return f"{fence} {text} {fence}"


def caption(message: Message) -> None:
    st.caption(markdown(message))


@contextmanager
def showing_errors() -> Iterator[None]:
    """Bad input ends the panel, with a message in its place."""
    try:
        with suppress(Stopped):
            yield
    except KNNError as error:
        st.info(markdown(error.message))


def ignoring_errors() -> AbstractContextManager[None]:
    """Bad input ends the panel with no message, for an error that another panel shows."""
    return suppress(KNNError, Stopped)


@contextmanager
def progress_bar(task: str, *, at_once: bool = False) -> Iterator[None]:
    """Show progress if the block takes a while, with a button that abandons it.

    `at_once` is for work that may start with a long step that reports nothing.
    """
    work, slot = current_work(), st.empty()
    if task in work.stopped:
        with slot.container(horizontal=True, vertical_alignment="center"):
            caption(Message("{task}: stopped.", task=task))
            st.button(
                tr("Resume"), key=f"resume {task}", on_click=action(work.stopped.discard, task)
            )
        raise Stopped
    due, bar = time.monotonic() + PATIENCE * (not at_once), None

    def show(done: float) -> None:
        nonlocal due, bar
        if time.monotonic() < due:
            return
        due = time.monotonic() + REDRAW
        budget.stop_if_full(work.account)
        if bar is None:
            row = slot.container(horizontal=True, vertical_alignment="center")
            bar = row.empty()
            row.button(tr("Stop"), key=f"stop {task}", on_click=action(work.stopped.add, task))
        # Streamlit interrupts here, if asked to.
        bar.progress(min(done, 1.0), markdown(joined([task, "…"], "")))

    try:
        with progress.watching(show):
            show(0)
            yield
    finally:
        if bar is not None:
            slot.empty()
