"""Overrules the guess that a number such as -999 stands for a missing value."""

from dataclasses import replace
from functools import partial

import streamlit as st

from knn_core.messages import Message, quoted
from knn_core.table.roles import Column
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.work import Work
from knn_dashboard.views.messages import ignoring_errors, markdown
from knn_dashboard.views.widgets import bound

MOST_SHOWN = 30


def show(analysis: Analysis) -> None:
    with ignoring_errors():
        for column in _with_codes(analysis)[:MOST_SHOWN]:
            label = Message(
                "Read {name} literally, keeping {codes} as a measurement",
                name=quoted(column.name),
                codes=" / ".join(f"{code:.15g}" for code in column.profile.missing_codes),
            )
            choose = partial(_read_literally, analysis.work, column.name)
            choice = bound(f"literal_{column.name}", column.profile.is_literal, choose)
            st.checkbox(markdown(label), **choice)


def _with_codes(analysis: Analysis) -> list[Column]:
    columns = analysis.columns()
    return analysis.memo.get(
        "columns with codes",
        (columns[0],),
        lambda: [c for c in columns if c.is_measured and c.profile.missing_codes],
    )


def _read_literally(work: Work, name: str, is_literal: bool) -> None:
    literal = {**work.settings.literal, name: is_literal}
    actions.set_settings(work, replace(work.settings, literal=literal))
