"""What the visitor is told when their tab cannot keep their work, or cannot bring it back."""

import streamlit as st

from knn_core.messages import Message, tr
from knn_dashboard.state.tab_copy import Loss, TabCopy
from knn_dashboard.views.messages import caption, markdown
from knn_dashboard.views.widgets import action

LOSSES = {
    Loss.TOO_LARGE: Message(
        "Your work was too large for this tab to keep, so it ended with the connection. "
        "This is a sample table: open your files again."
    ),
    Loss.MISSING: Message(
        "The work that was open here earlier could not be brought back. "
        "This is a sample table: open your files again."
    ),
    Loss.LAST_CHANGE: Message("Your work is back, but it may lack your last change."),
}


def show(copy: TabCopy) -> None:
    if copy.refusal:
        refusal = Message(
            "Your work is safe in this tab, but cannot be opened just now. {reason}",
            reason=copy.refusal,
        )
        st.warning(markdown(refusal))
        row = st.container(horizontal=True)
        row.button(tr("Try again"), key="restore_again", on_click=action(copy.try_again))
        row.button(tr("Discard it"), key="discard_copy", on_click=action(copy.move_on))
    if copy.loss:
        st.warning(markdown(LOSSES[copy.loss]))
        st.button(tr("Dismiss"), key="dismiss_loss", on_click=action(copy.dismiss_loss))
    if copy.is_too_large:
        caption(
            Message(
                "This work is too large for your browser to keep: a reload or a lost connection "
                "would end it, so download what you need as you go."
            )
        )
