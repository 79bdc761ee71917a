"""The held-out rows that were predicted wrongly, each with its neighbours."""

import numpy as np
import streamlit as st

from knn_core.evaluation import Evaluation
from knn_core.explanation.scored import explain_scored
from knn_core.messages import Message, tr
from knn_dashboard.figures.listing import Row
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views import navigation
from knn_dashboard.views.cells import label_cell
from knn_dashboard.views.classify import neighbors
from knn_dashboard.views.internals.components import listing
from knn_dashboard.views.messages import caption, progress_bar, showing_errors
from knn_dashboard.views.widgets import action, pager, title_bar

PAGE_ROWS = 100
CHOSEN = "chosen mistake"


def show(analysis: Analysis, evaluation: Evaluation) -> None:
    wrong = evaluation.mistakes()
    if not len(wrong):
        return
    chosen: int = st.session_state.get(CHOSEN, -1)
    chosen = chosen if chosen in evaluation.rows[wrong] else int(evaluation.rows[wrong[0]])
    left, right = st.columns([2, 3], gap="medium")
    with left:
        is_number = analysis.dataset().classes is None
        title = (
            tr("The largest errors")
            if is_number
            else tr("The mistakes ({count:,})", count=len(wrong))
        )
        title_bar(title, "mistakes")
        place = st.container()
        page = wrong[pager("mistakes page", len(wrong), PAGE_ROWS)]
        labels = (
            evaluation.as_labels(each[page]) for each in (evaluation.actual, evaluation.predicted)
        )
        rows = [
            Row(
                [str(row + 1), label_cell(analysis, actual), label_cell(analysis, predicted)],
                "chosen" if row == chosen else "",
                row,
            )
            for row, actual, predicted in zip(evaluation.rows[page].tolist(), *labels, strict=True)
        ]
        with place:
            listing(
                [tr("row"), tr("actual"), tr("prediction")],
                rows,
                "mistakes",
                neighbors.HEIGHT,
                on_pick=lambda row: st.session_state.update({CHOSEN: row}),
            ).show()
    with right, showing_errors():
        _inspect(analysis, evaluation, chosen)


def _inspect(analysis: Analysis, evaluation: Evaluation, row: int) -> None:
    model, place = analysis.model(), int(np.argmax(evaluation.rows == row))
    with progress_bar(Message("Finding the rows that voted")):
        explanation = analysis.memo.get(
            "mistake", (evaluation, row), lambda: explain_scored(model, evaluation, place)
        )
    query = explanation.queries
    values = {name: query.frame.iloc[0, query.places[name]] for name in model.features_}

    def open_as_query() -> None:
        actions.add_query(analysis.work, values)
        navigation.turn_to("classify")

    title_bar(tr("The rows that voted on row {row:,}", row=row + 1), "mistake").button(
        tr("Open as a query"), key="open_mistake", on_click=action(open_as_query)
    )
    neighbors.shortlist(analysis, explanation, "mistake_neighbors").show()
    if evaluation.source is model.dataset.frame:
        caption(
            Message("Held-out rows had no vote here; opened as a query, this row votes for itself.")
        )
