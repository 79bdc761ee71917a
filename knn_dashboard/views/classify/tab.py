"""The first tab: the whole main job on one screen."""

import streamlit as st

from knn_core.errors import counted
from knn_core.messages import quoted
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.classify import map_panel, neighbors, predictions, tables, why
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import caption, ignoring_errors, progress_bar

PREDICTING = "Predicting"


def show(analysis: Analysis) -> None:
    status = st.container()
    left, right = st.columns([9, 11], gap="medium")
    with left:
        tables.queries(analysis)
        answers = st.container()
        tables.training(analysis)
    with status:
        _settings_line(analysis)
        with ignoring_errors(), progress_bar(PREDICTING):
            analysis.predictions()
    if PREDICTING in analysis.work.stopped:
        return
    lookahead = Lookahead(analysis)
    with answers:
        predictions.show(analysis, lookahead)
    # The chart's k tells that a redraw is over, so everything else is sent before it.
    above, below = right.container(), right.container()
    with below:
        neighbors.show(analysis, lookahead)
    with above:
        map_panel.show(analysis, lookahead)
    if (fold := st.expander("Why this answer?", key="why fold", on_change="rerun")).open:
        with fold, ignoring_errors():
            why.show(analysis)
    with ignoring_errors():
        lookahead.send()


def _settings_line(analysis: Analysis) -> None:
    wanted = analysis.work.settings
    line: str = wanted.summary()
    with ignoring_errors():
        dataset = analysis.dataset()
        settings = wanted.for_voters(len(dataset.rows))
        features = counted(len(dataset.features), "feature")
        line = f"Predicting {quoted(dataset.label.name)} from {features} · {settings.summary()}"
        if settings.k < wanted.k:
            rows = counted(settings.k, "labelled row")
            line += f". k was {wanted.k}, but the table has only {rows}."
        elif dataset.classes and len(dataset.classes.labels) == 1:
            line += ". There is only one class so far, so it always wins."
    with st.container(key="settings_line"):
        caption(line)
