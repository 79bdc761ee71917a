"""The held-out rows that were predicted wrongly, each with its neighbours."""

import streamlit as st

from knn_core import explain
from knn_core.evaluation import Evaluation
from knn_core.messages import quoted
from knn_dashboard.figures.style import shown
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell
from knn_dashboard.views.classify import neighbors
from knn_dashboard.views.internals.components import Row, listing
from knn_dashboard.views.messages import caption, showing_errors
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
        title_bar(
            "The largest errors"
            if analysis.dataset().classes is None
            else f"The mistakes ({len(wrong):,})",
            "mistakes",
        )
        place = st.container()
        page = wrong[pager("mistakes page", len(wrong), PAGE_ROWS)]
        labels = (
            evaluation.as_labels(values[page])
            for values in (evaluation.actual, evaluation.predicted)
        )
        rows = [
            Row(
                [shown(row + 1), label_cell(analysis, actual), label_cell(analysis, predicted)],
                "chosen" * (row == chosen),
                row,
            )
            for row, actual, predicted in zip(evaluation.rows[page].tolist(), *labels, strict=True)
        ]
        with place:
            listing(
                ["row", "truly", "predicted"],
                rows,
                "mistakes",
                neighbors.HEIGHT,
                on_pick=lambda row: st.session_state.update({CHOSEN: row}),
            ).show()
    with right, showing_errors():
        _inspect(analysis, evaluation, chosen)


def _inspect(analysis: Analysis, evaluation: Evaluation, row: int) -> None:
    model = analysis.model()
    query = model.read(evaluation.source.iloc[[row]])
    values = {name: query.frame.iloc[0, query.places[name]] for name in model.features_}

    def open_as_query() -> None:
        actions.add_query(analysis.work, values)
        st.session_state["tab"] = "Classify"

    title_bar(f"The neighbours of row {row + 1}", "mistake").button(
        "Open as a query", key="open_mistake", on_click=action(open_as_query)
    )
    is_training_row = evaluation.source is model.dataset.frame
    neighbors.shortlist(
        analysis,
        explain(model, query, without=row if is_training_row else None),
        "mistake_neighbors",
    ).show()
    own = ", ".join(
        f"{quoted(name)} {quoted(shown(value) or 'blank')}"
        for name, value in list(values.items())[:8]
    )
    caption(
        f"Row {row + 1} has {own}{', …' * (len(values) > 8)}."
        + " It is left out here; as a query, it would vote for itself." * is_training_row
    )
