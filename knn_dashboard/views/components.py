"""The page's three small browser components: a chart, a read-only table and an unload guard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from knn_dashboard.figures.style import Figure, to_json
from knn_dashboard.views.shell import component
from knn_dashboard.views.widgets import action

Cell = str | dict[str, Any]


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    on: str | None  # "row" or "query", if the click was on one
    number: int | None  # that row's or query's, counted from 1


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]  # a single cell spans the table
    look: str = ""  # "muted" or "chosen"
    pick: int | None = None  # what a click on the row reports


def chart(
    figure: Figure,
    key: str,
    description: str,
    height: int,
    on_click: Callable[[Click], None] | None = None,
) -> None:
    data = {
        "spec": to_json(figure),
        "height": height,
        "description": description,
        "clickable": on_click is not None,
        "zoomable": not figure["layout"]["xaxis"]["fixedrange"],
    }
    _mount("chart", key, data, "click", lambda event: on_click and on_click(Click(**event)))


def listing(
    columns: Sequence[str],
    rows: Sequence[Row],
    key: str,
    height: int,
    numeric: Sequence[bool] = (),
    on_pick: Callable[[int], None] | None = None,
) -> None:
    data = {
        "columns": list(columns),
        "numeric": list(numeric),
        "rows": [vars(row) for row in rows],
        "height": height,
    }
    _mount("listing", key, data, "pick", lambda event: on_pick and on_pick(event["value"]))


def unload_guard(*, unsaved: bool) -> None:
    component("guard")(key="guard", data={"unsaved": unsaved})


def _mount(
    name: str, key: str, data: dict[str, Any], event: str, handle: Callable[[Any], Any]
) -> None:
    def dispatch() -> None:
        if (value := st.session_state[key].get(event)) is not None:
            handle(value)

    component(name)(key=key, data=data, **{f"on_{event}_change": action(dispatch)})
