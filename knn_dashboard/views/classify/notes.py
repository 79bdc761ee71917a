"""What was guessed, left out or repaired in the tables, a click from the top of the tab."""

from collections.abc import Sequence

import streamlit as st

from knn_core.messages import Message, plural, tr
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.columns import codes
from knn_dashboard.views.messages import markdown

MOST_NOTICES = 20


def show(analysis: Analysis) -> None:
    origin = analysis.work.now.query_origin
    on_training = analysis.notices()
    on_queries = origin.reading.notices if origin and origin.reading else ()
    if not (count := len(on_training) + len(on_queries)):
        return
    title = plural("{count} note on the data", "{count:,} notes on the data", count)
    with st.popover(title.render(), type="tertiary", icon=":material/info:", key="notes"):
        _list(tr("Training data"), on_training)
        codes.show(analysis)
        _list(tr("Query rows"), on_queries)


def _list(title: str, notices: Sequence[Message]) -> None:
    if notices:
        lines = [f"- {markdown(line)}" for line in notices[:MOST_NOTICES]]
        if len(notices) > MOST_NOTICES:
            lines.append("- …")
        st.caption("\n".join([f"**{title}**", *lines]))
