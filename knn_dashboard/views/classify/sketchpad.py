"""For a table of drawings, such as digits: a square in which to draw the query."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import streamlit as st

from knn_core.explanation.sketch import Shades, Stroke, pixels_of
from knn_core.messages import tr
from knn_core.table.forms import Form, Kind
from knn_dashboard.state import actions, editing
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.internals.components import pad
from knn_dashboard.views.messages import ignoring_errors
from knn_dashboard.views.widgets import action

WIDTH = 132


class Sketch(NamedTuple):
    """What is on the pad."""

    number: int = 0  # a new number gives a clean pad
    queries: pd.DataFrame | None = None  # as its last stroke left them, with it as the last row


def form_to_draw(analysis: Analysis) -> Form | None:
    with ignoring_errors():
        form = analysis.dataset().form
        if form and form.kind is Kind.IMAGE and Shades.of(form).is_drawing:
            return form
    return None


def show(analysis: Analysis, form: Form) -> None:
    state, work = st.session_state, analysis.work
    sketch: Sketch = state.setdefault("sketch", Sketch())

    def clear() -> None:
        state["sketch"] = Sketch(state["sketch"].number + 1)

    def take(strokes: Sequence[Stroke]) -> None:
        """The first stroke adds a query, and later ones change it."""
        queries = work.workspace.queries
        pixels = dict(zip(form.names, pixels_of(strokes, form).tolist(), strict=True))
        if state["sketch"].queries is queries:
            last = len(queries) - 1
            actions.edit_queries(work, editing.with_cells(queries, {last: pixels}), last)
        else:
            actions.add_query(work, pixels)
        state["sketch"] = state["sketch"]._replace(queries=work.workspace.queries)

    if sketch.queries is not None and sketch.queries is not work.workspace.queries:
        clear()  # by Undo, or some other change, the drawing is no longer the last query
    with st.container(key="pad", width=WIDTH, gap=None, horizontal_alignment="center"):
        pad(f"pad {state['sketch'].number}", tr("Draw a query here"), take).show()
        if state["sketch"].queries is None:
            st.caption(tr("Draw a query here"), text_alignment="center")
        else:
            st.button(tr("Draw another"), key="clear_pad", type="tertiary", on_click=action(clear))
