"""The How it works tab: the chosen query, worked by hand, beside the code that does it."""

import inspect
from itertools import starmap

import pandas as pd
import streamlit as st

from knn_core.explanation import Explanation, textbook
from knn_core.explanation.axes import suits_a_map
from knn_core.explanation.steps import Stage, Step, steps, worked_rows
from knn_core.messages import Message, tr
from knn_dashboard.figures.listing import Cell, Row
from knn_dashboard.figures.neighborhood import neighborhood
from knn_dashboard.figures.style import shown
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, palette_of
from knn_dashboard.views.how import learnt, lessons
from knn_dashboard.views.internals.components import chart, listing
from knn_dashboard.views.messages import (
    caption,
    ignoring_errors,
    markdown,
    progress_bar,
    showing_errors,
)

MOST_COLUMNS, MOST_ROWS = 40, 150
FIRST_DRAWN_AT = {"lines": Stage.SUBTRACT, "outline": Stage.TAKE_K, "regions": Stage.VOTE}
CODE_WIDTH = 460  # pixels, enough for the longest line


def show(analysis: Analysis) -> None:
    with showing_errors():
        explanation = analysis.explanation()
        if explanation is None:
            st.info(tr("Enter a query on the Classify tab, and it will be worked out here."))
        else:
            _walk_through(analysis, explanation)
    with ignoring_errors():
        learnt.show(analysis)
    _code()
    lessons.show()


def _walk_through(analysis: Analysis, explanation: Explanation) -> None:
    worked = steps(explanation)
    if not analysis.dataset().has_label:
        worked = worked[: Stage.VOTE]
    if (row := analysis.chosen_row()) is None:
        title = tr("Query {number:,}, step by step", number=explanation.position + 1)
    else:
        title = tr("Row {number:,}, step by step", number=row + 1)
    st.subheader(title, anchor=False)
    number = (
        st.segmented_control(
            tr("Step"),
            range(len(worked)),
            default=0,
            required=True,
            format_func=lambda n: f"{n + 1}\\. {worked[n].title.render()}",
            key="step",
            label_visibility="collapsed",
            width="stretch",
            persist_state="session",
        )
        or 0
    )
    left, right = st.columns(2, gap="medium")
    with left:
        st.container(key="step_text").markdown(markdown(worked[number].text))
        _table(analysis, worked[number])
        if (rows := len(explanation.model.dataset.rows)) > len(worked_rows(explanation)):
            caption(Message("Only the nearest of the {count:,} rows are shown.", count=rows))
    with right, progress_bar(Message("Drawing the step")):
        layers = tuple(layer for layer, stage in FIRST_DRAWN_AT.items() if number >= stage)
        plane = analysis.plane(None if suits_a_map(analysis.dataset()) else analysis.default_axes())
        linked = worked_rows(explanation)[:MOST_ROWS] if number < Stage.TAKE_K else None
        figure = neighborhood(
            plane,
            explanation.model,
            palette_of(analysis),
            analysis.charted_answers(),
            explanation,
            layers=layers,
            linked=linked,
        )
        chart(figure, "step_chart", tr("The query and the rows in this step"), 380).show()


def _table(analysis: Analysis, step: Step) -> None:
    table = step.table.head(MOST_ROWS)
    if table.shape[1] > MOST_COLUMNS:
        table = pd.concat([table.iloc[:, : MOST_COLUMNS - 1], table.iloc[:, -1:]], axis=1)

    def cell(place: int, value: object) -> Cell:
        return label_cell(analysis, value) if place == step.label_place else shown(value)

    rows = [
        Row(list(starmap(cell, enumerate(values))), "chosen" if row == step.query_place else "")
        for row, values in enumerate(table.itertuples(name=None))
    ]
    numeric = [False, *(dtype.kind in "iuf" for dtype in table.dtypes)]
    listing([str(table.index.name), *table.columns], rows, "step_table", 345, numeric).show()


def _code() -> None:
    st.subheader(tr("The same steps in Python"), anchor=False)
    # Side by side where they fit: a wrapped statement is hard to read.
    with st.container(horizontal=True, gap="medium"):
        source = inspect.getsource
        st.code(f"{source(textbook.distance)}\n{source(textbook.classify)}", width=CODE_WIDTH)
        st.code(source(textbook.NearestNeighbors), width=CODE_WIDTH)
    st.markdown(
        tr(
            "`fit` only stores the table: all the work happens when a query arrives. The model on "
            "this page adds scaling, fair shares when rows are equally near, and a quick way to "
            "skip rows that cannot be neighbours."
        )
    )
