"""The page's three small browser components: a chart, a read-only table and an unload guard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from knn_dashboard.figures.style import Figure, to_json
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


@cache
def asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def chart(
    figure: Figure,
    key: str,
    description: str,
    height: int,
    on_click: Callable[[Click], None] | None = None,
) -> None:
    # This serves the plotly package's own copy of plotly.js, so nothing comes from a CDN.
    library = declare_component("plotly", path=str(files("plotly") / "package_data"))
    data = {
        "spec": to_json(figure),
        "height": height,
        "description": description,
        "clickable": on_click is not None,
        "zoomable": not figure["layout"]["xaxis"]["fixedrange"],
        "library": f"component/{library.name}/plotly.min.js",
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
    _component("guard")(key="guard", data={"unsaved": unsaved})


def _component(name: str) -> Any:
    return st.components.v2.component(f"knn_{name}", js=asset(f"{name}.js"), isolate_styles=False)


def _mount(
    name: str, key: str, data: dict[str, Any], event: str, handle: Callable[[Any], Any]
) -> None:
    def dispatch() -> None:
        if (value := st.session_state[key].get(event)) is not None:
            handle(value)

    _component(name)(key=key, data=data, **{f"on_{event}_change": action(dispatch)})
