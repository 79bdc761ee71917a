"""The page's own browser components: a chart, a read-only table, and two unseen guards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from knn_core.messages import Message
from knn_dashboard.figures.listing import Cell, Row
from knn_dashboard.figures.style import Figure, to_json
from knn_dashboard.views.internals.shell import component
from knn_dashboard.views.widgets import action

# All but the first are Plotly's own English, by which it looks up a translation.
TOOLBAR_WORDS = (
    Message("Show everything"),
    Message("Zoom"),
    Message("Pan"),
    Message("Zoom in"),
    Message("Zoom out"),
    Message("Download plot as a PNG"),
)


@dataclass(frozen=True)
class Click:
    x: float
    y: float
    on: str | None  # "row" or "query", if the click was on one
    number: int | None  # that row's or query's, counted from 1


@dataclass(frozen=True)
class Panel:
    """A chart or a table, ready to be shown."""

    kind: str
    key: str
    data: dict[str, Any]
    on_click: Callable[[dict[str, Any]], Any]

    def at_k(self, k: int) -> "Panel":
        """Marked so that the browser can exchange it for the same panel at another k."""
        return replace(self, data=self.data | {"key": self.key, "k": k})

    def show(self) -> None:
        def dispatch() -> None:
            if (click := st.session_state[self.key].get("click")) is not None:
                self.on_click(click)

        component(self.kind)(key=self.key, data=self.data, on_click_change=action(dispatch))


def chart(
    figure: Figure,
    key: str,
    description: str,
    height: int,
    on_click: Callable[[Click], None] | None = None,
) -> Panel:
    data = {
        "spec": to_json(figure),
        "height": height,
        "description": description,
        "clickable": on_click is not None,
        "zoomable": not figure["layout"]["xaxis"]["fixedrange"],
        "words": {str(word): word.render() for word in TOOLBAR_WORDS},
    }
    return Panel("chart", key, data, lambda event: on_click and on_click(Click(**event)))


def listing(
    columns: Sequence[str],
    rows: Sequence[Row],
    key: str,
    height: int,
    numeric: Sequence[bool] = (),
    on_pick: Callable[[int], None] | None = None,
    pinned: Sequence[Cell] = (),
    *,
    is_sideways: bool = False,
    pick_hint: str = "",
) -> Panel:
    """`pinned` is a row that stays in view under the column names. Sideways, rows run across."""
    data = {
        "pinned": list(pinned),
        "sideways": is_sideways,
        "pickHint": pick_hint,
        "columns": list(columns),
        "numeric": list(numeric),
        "rows": [vars(row) for row in rows],
        "height": height,
    }
    return Panel("listing", key, data, lambda event: on_pick and on_pick(event["value"]))


def pad(key: str, description: str, on_draw: Callable[[list[Any]], None]) -> Panel:
    """A square to draw in. `on_draw` gets every stroke so far, as a list of (x, y)."""
    return Panel("pad", key, {"description": description}, lambda event: on_draw(event["strokes"]))


def focus(key: str) -> None:
    """Puts the cursor in the text box that has this key, each time that it appears."""
    component("focus")(key=f"unseen_focus_{key}", data={"key": key})


def unload_guard(*, unsaved: bool) -> None:
    component("guard")(key="guard", data={"unsaved": unsaved})


def download_guard() -> None:
    """Tells the browser which request this run answers, once its download buttons are drawn."""
    asked = st.session_state.get("downloads", {}).get("asked")
    component("downloads")(key="downloads", data={"answered": asked}, on_asked_change=lambda: None)
