"""The How it works tab: the chosen query, worked by hand, beside the code that does it."""

import inspect

import pandas as pd
import streamlit as st

from knn_core.explanation import Explanation, textbook
from knn_core.explanation.steps import Step, steps, worked_rows
from knn_dashboard.figures.neighborhood import neighborhood
from knn_dashboard.figures.style import shown
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, palette_of
from knn_dashboard.views.how import lessons
from knn_dashboard.views.internals.components import Cell, Row, chart, listing
from knn_dashboard.views.messages import (
    caption,
    markdown,
    progress_bar,
    showing_errors,
)

MOST_COLUMNS, MOST_ROWS = 40, 150
TAKE_K, VOTE = 5, 6


def show(analysis: Analysis) -> None:
    with showing_errors():
        explanation = analysis.explanation()
        if explanation is None:
            st.info("Enter a query on the Classify tab, and it will be worked out here.")
        else:
            _walk_through(analysis, explanation)
    _code()
    lessons.show()


def _walk_through(analysis: Analysis, explanation: Explanation) -> None:
    worked = analysis.memo.get("steps", (explanation,), lambda: steps(explanation))
    st.subheader(f"Query {explanation.position + 1}, step by step", anchor=False)
    number = (
        st.segmented_control(
            "Step",
            range(len(worked)),
            default=0,
            required=True,
            format_func=lambda n: f"{n + 1}\\. {worked[n].title}",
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
            caption(f"Only the nearest of the {rows:,} rows are shown. The rest go the same way.")
    with right, progress_bar("Drawing the step"):
        layers = (
            ("lines",) * (number > 0)
            + ("outline",) * (number >= TAKE_K)
            + ("regions",) * (number == VOTE)
        )
        plane = analysis.plane(analysis.default_axes())
        linked = worked_rows(explanation)[:MOST_ROWS] if number < TAKE_K else None
        figure = neighborhood(
            plane,
            explanation.model,
            palette_of(analysis),
            analysis.predictions(),
            explanation,
            layers=layers,
            linked=linked,
        )
        chart(figure, "step_chart", "The query and the rows in this step", 380).show()


def _table(analysis: Analysis, step: Step) -> None:
    table = step.table.head(MOST_ROWS)
    if table.shape[1] > MOST_COLUMNS:
        table = pd.concat([table.iloc[:, : MOST_COLUMNS - 1], table.iloc[:, -1:]], axis=1)
    has_labels = "rank" in table and "label" in table and step.title in ("Sort", "Take k")

    def cell(value: object, is_label: bool) -> Cell:
        return label_cell(analysis, value) if is_label else shown(value)

    rows = [
        Row(
            [
                cell(name, table.index.name == "label"),
                *(cell(v, has_labels and c == "label") for c, v in zip(table, values, strict=True)),
            ],
            "chosen" * (name == "query" and table.index.name == "row"),
        )
        for name, *values in table.itertuples(name=None)
    ]
    numeric = [False, *(dtype.kind in "iuf" for dtype in table.dtypes)]
    listing([str(table.index.name), *table.columns], rows, "step_table", 345, numeric).show()


def _code() -> None:
    st.subheader("The same steps in Python", anchor=False)
    left, right = st.columns(2, gap="medium")
    left.code(inspect.getsource(textbook.classify), wrap_lines=True)
    right.code(inspect.getsource(textbook.NearestNeighbors), wrap_lines=True)
    st.markdown(
        "`fit` only stores the table: all the work happens when a query arrives. The model on this "
        "page adds scaling, fair shares when rows are equally near, and a quick way to skip rows "
        "that cannot be neighbours."
    )
