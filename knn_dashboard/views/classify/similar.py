"""In place of predictions, for a table with no label: which row to match, and all the pairs."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from knn_core.errors import MissingColumnsError
from knn_core.limits import limits
from knn_core.messages import Message, tr
from knn_core.table.similar import PAIR_COLUMNS, pairs_for, pairs_within
from knn_core.writing import to_csv
from knn_dashboard.report import SimilarRowsReport
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.footprint import PER_PAIR_CELL
from knn_dashboard.views.cells import short_name
from knn_dashboard.views.classify.predictions import offer_to_do_without
from knn_dashboard.views.messages import caption, showing_errors
from knn_dashboard.views.widgets import bound, download_button, title_bar

MOST_LISTED = 3000  # a longer list is slow to open, so its rows are chosen by number


def show(analysis: Analysis) -> None:
    bar, work = title_bar(tr("Similar rows"), "predictions"), analysis.work
    with st.container(key="predictions"), showing_errors():
        try:
            dataset, row = analysis.dataset(), analysis.chosen_row()
            position = analysis.position()
        except MissingColumnsError as error:
            offer_to_do_without(analysis, error)
            return
        with st.container(horizontal=True):
            ids = None if dataset.naming_column is None else dataset.frame[dataset.naming_column]
            _chooser(
                tr("Rows like this row"), "like_row", len(dataset.frame), ids, row, work.choose_row
            )
            if position is not None:
                _chooser(
                    tr("Or like this query"),
                    "like_query",
                    len(work.workspace.queries),
                    analysis.query_ids(),
                    position if row is None else None,
                    lambda chosen: setattr(work, "chosen_query", chosen),
                )
        with bar:
            _downloads(analysis)
        if position is None:
            caption(Message("The download has the k nearest rows to every row of the table."))
        else:
            caption(Message("The download has the k nearest rows to every query."))


def _chooser(
    label: str,
    key: str,
    count: int,
    ids: pd.Series | None,
    chosen: int | None,
    choose: Callable[[int], None],
) -> None:
    def name(number: int) -> str:
        return str(number) if ids is None else f"{number} · {short_name(ids.iloc[number - 1])}"

    def take(number: int | None) -> None:
        if number is not None:
            choose(number - 1)

    state = bound(f"{key}--{count}", None if chosen is None else chosen + 1, take)
    if count > MOST_LISTED:
        st.number_input(label, 1, count, None, **state)
    else:
        options = range(1, count + 1)
        st.selectbox(label, options, None, name, placeholder=tr("Choose one"), **state)


def _downloads(analysis: Analysis) -> None:
    def as_csv() -> bytes:
        model = analysis.model()
        if analysis.position() is not None:
            return to_csv(pairs_for(model, analysis.queries(), model.settings.k))
        k = model.settings.for_voters(len(model.dataset.rows) - 1).k
        return to_csv(pairs_within(model.fitted, k))

    def as_report() -> bytes:
        explanation, title = analysis.explanation(), analysis.work.now.training_origin.title
        assert explanation is not None
        return SimilarRowsReport(title, explanation, analysis.notices()).to_html()

    if analysis.explanation() is not None:
        cells = _pair_cells(analysis)
        is_too_large = cells > limits().cells
        advice = tr("There are too many pairs for this page: lower k, or use knn neighbors.")
        download_button(
            tr("All pairs"),
            as_csv,
            "neighbours.csv",
            need=cells * PER_PAIR_CELL,
            key="download_predictions",
            type="tertiary",
            disabled=is_too_large,
            help=advice if is_too_large else None,
        )
        download_button(
            tr("Report"), as_report, "report.html", key="download_report", type="tertiary"
        )


def _pair_cells(analysis: Analysis) -> int:
    training, queries = analysis.work.workspace.training, analysis.work.workspace.queries
    asked = len(training if analysis.position() is None else queries)
    return asked * analysis.model().settings.k * (len(PAIR_COLUMNS) + training.shape[1])
