"""The choice of what to score on: folds, a test file, or the rows with certain values."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from knn_core import KNNError
from knn_core.evaluation.exam import Split
from knn_core.messages import Message, tr
from knn_core.table.guesses import Role
from knn_core.table.roles import Column
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.widgets import bound, uploader

METHODS = {
    "folds": Message("Cross-validation: rows held out in turn"),
    "file": Message("A test file"),
    "column": Message("Rows with certain values"),
}
MOST_SPLIT_VALUES = 500


@dataclass(frozen=True)
class HeldOutRows:
    test: pd.DataFrame | None = None
    split: Split | None = None
    file: str | None = None
    sheet: str | None = None
    lacking: Message | None = None  # what must still be chosen before anything can be scored

    def check_chosen(self) -> None:
        if self.lacking:
            raise KNNError(self.lacking)


def choose_rows(analysis: Analysis) -> HeldOutRows:
    columns = {c.name: c for c in analysis.columns() if c.role is not Role.LABEL}
    method = st.radio(
        tr("Score on"),
        list(METHODS),
        format_func=lambda name: METHODS[name].render(),
        key="score_method",
        persist_state="session",
    )
    if method == "file":
        return _test_file(analysis)
    if method == "column":
        return _split(columns)
    _group(analysis, columns)
    return HeldOutRows()


def _test_file(analysis: Analysis) -> HeldOutRows:
    uploader(tr("A table with the same columns, labels included"), "test_upload", "test")
    if (test := analysis.work.test) is None:
        return HeldOutRows(
            lacking=Message("No test file is loaded. Upload one under “What to score on”.")
        )
    return HeldOutRows(
        test.frame, file=test.title, sheet=test.reading.sheet if test.reading else None
    )


def _split(columns: dict[str, Column]) -> HeldOutRows:
    name = st.selectbox(tr("Column"), list(columns), key="split_column", persist_state="session")
    names = columns[name].profile.categories.names[-MOST_SPLIT_VALUES:].tolist()
    values = st.multiselect(
        tr("Values to hold out"),
        names,
        key=f"split_values {name}",
        placeholder=tr("Choose values"),
        persist_state="session",
    )
    if not values:
        return HeldOutRows(
            lacking=Message("Choose the values to hold out under “What to score on”.")
        )
    return HeldOutRows(split=(name, values))


def _group(analysis: Analysis, columns: dict[str, Column]) -> None:
    groups = [name for name, column in columns.items() if column.role is Role.GROUP]
    st.selectbox(
        tr("Hold out together the rows with the same"),
        ["", *columns],  # no column has an empty name
        format_func=lambda name: name or tr("(each row is on its own)"),
        **bound(
            "group",
            groups[0] if groups else "",
            lambda name: actions.group_by(analysis.work, name or None),
        ),
    )
