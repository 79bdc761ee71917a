"""The one action that looks for better settings, and what came of it."""

import streamlit as st

from knn_core.evaluation import Tuning
from knn_core.messages import Message, tr
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.work import TUNING_UNDONE
from knn_dashboard.views.messages import caption, markdown, progress_bar, showing_errors
from knn_dashboard.views.widgets import action

ASKED = "tuning asked"
TUNING = Message("Tuning")


def show(analysis: Analysis) -> None:
    """Draw this last, so that the rest of the page is there to look at while it searches."""
    if not analysis.work.settings.has_label:
        return
    with st.container(key="tuning", gap="xsmall"):
        tuning = analysis.tuning()
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.button(
                tr("Tune for me"),
                key="tune",
                icon=":material/auto_fix_high:",
                width="stretch",
                on_click=action(ask, analysis),
            )
            steps = analysis.work.steps
            if tuning and tuning.helps and steps and steps[-1].undoing == TUNING_UNDONE:
                undo = action(analysis.work.undo)
                st.button(tr("Undo"), key="undo_tuning", type="tertiary", on_click=undo)
        if st.session_state.pop(ASKED, False):  # any click starts a new run, which abandons it
            with showing_errors():
                with progress_bar(TUNING, at_once=True):
                    analysis.tune()
                st.rerun()
        elif tuning:
            _outcome(tuning)
            if any(choice is not None for choice in analysis.test_and_split()):
                caption(Message("Scored on {rows}.", rows=tuning.after.method))


def ask(analysis: Analysis) -> None:
    """Have the next run tune."""
    st.session_state[ASKED] = True
    analysis.work.stopped.discard(TUNING)


def is_asked() -> bool:
    return bool(st.session_state.get(ASKED))


def _outcome(tuning: Tuning) -> None:
    score = tuning.before.headline
    before, after = (score.shown(side.scores[score.key]) for side in (tuning.before, tuning.after))
    if tuning.helps:
        change = Message(
            "Held-out {score}: {before} → {after}", score=score.title, before=before, after=after
        )
        st.markdown(f"**{markdown(change)}**")
    elif tuning.changes():
        caption(
            Message(
                "Your settings stay: their held-out {score} is {before}, and tuning's was {after}.",
                score=score.title,
                before=before,
                after=after,
            )
        )
    else:
        caption(
            Message(
                "Nothing beat your settings, whose held-out {score} is {value}.",
                score=score.title,
                value=before,
            )
        )
