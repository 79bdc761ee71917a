"""An editable table that loses no edit.

Streamlit's editor reports all edits since it was mounted, and forgets them if its input changes.
So it keeps the same input for as long as it is the only source of change, and each report is
applied afresh to the table as it stood then.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from knn_core.cells.spelling import distinct_names
from knn_dashboard.state import editing
from knn_dashboard.state.session import current_work
from knn_dashboard.views.widgets import action, pager

PAGE_ROWS, PAGE_CELLS = 1000, 25_000
ROW_HEIGHT = 29
LONGEST_CELL = 100_000
NO_EDITS: dict[str, Any] = {"edited_rows": {}, "added_rows": [], "deleted_rows": []}


@dataclass
class Mount:
    base: pd.DataFrame
    rows: slice
    text: pd.DataFrame
    columns: dict[str, Any]
    number: int
    on_edit: Callable[[pd.DataFrame], None]
    result: pd.DataFrame | None  # the table after this editor's edits; None to mount afresh
    edits: dict[str, Any] = field(default_factory=lambda: NO_EDITS)


def take_edits() -> None:
    """Apply what has been typed since the last run. Call it before anything is computed."""
    for key, mount in current_work().grids.items():
        edits = {kind: st.session_state.get(key, mount.edits)[kind] for kind in NO_EDITS}
        if edits != mount.edits and mount.result is not None:
            action(_apply, mount, edits)()


def _apply(mount: Mount, edits: dict[str, Any]) -> None:
    mount.result = None  # if the edit is refused, a fresh editor shows the table as it is
    edited = _edited(mount, edits)
    mount.on_edit(edited)
    # Deleting renumbers the rows, which also takes a fresh editor.
    mount.result, mount.edits = None if edits["deleted_rows"] else edited, deepcopy(edits)


def grid(
    key: str, frame: pd.DataFrame, on_edit: Callable[[pd.DataFrame], None], most_rows: int
) -> None:
    mounts, place = current_work().grids, st.container()
    rows = pager(
        f"{key} page", len(frame), max(min(PAGE_ROWS, PAGE_CELLS // max(frame.shape[1], 1)), 10)
    )
    mount: Mount | None = mounts.get(key)
    if (
        mount is None
        or mount.result is not frame
        or mount.rows.start != rows.start
        or key not in st.session_state
    ):
        mount = mounts[key] = _mounted(frame, rows, mount.number + 1 if mount else 0, on_edit)

    place.data_editor(
        mount.text,
        key=key,
        num_rows="dynamic",
        hide_index=False,
        column_config=mount.columns,
        row_height=ROW_HEIGHT,
        # From the mounted rows: a change of height would be a new editor too.
        height=37 + ROW_HEIGHT * (min(max(len(mount.text) + 1, most_rows // 2), most_rows) + 1),
        placeholder="",
    )


def _mounted(
    frame: pd.DataFrame, rows: slice, number: int, on_edit: Callable[[pd.DataFrame], None]
) -> Mount:
    text = editing.as_text(frame.iloc[rows])
    text.index = pd.RangeIndex(rows.start + 1, rows.stop + 1)
    text.columns = pd.Index(distinct_names(["_index", *frame.columns])[1:])  # that name is taken
    columns = {
        name: st.column_config.TextColumn(
            alignment="right" if dtype.kind in "iuf" else "left",
            # A new limit makes a new editor, even when undo brings back the very same cells.
            max_chars=LONGEST_CELL + number,
        )
        for name, dtype in zip(text.columns, frame.dtypes, strict=True)
    }
    return Mount(frame, rows, text, columns, number, on_edit, frame)


def _edited(mount: Mount, edits: dict[str, Any]) -> pd.DataFrame:
    names, start = dict(zip(mount.text.columns, mount.base.columns, strict=True)), mount.rows.start

    def cells(row: dict[str, Any]) -> dict[str, Any]:
        return {names[name]: value for name, value in row.items() if name in names}

    changes = {start + int(row): cells(values) for row, values in edits["edited_rows"].items()}
    frame = editing.with_cells(mount.base, changes)
    frame = editing.with_rows(frame, list(map(cells, edits["added_rows"])), mount.rows.stop)
    return editing.without_rows(frame, (start + row for row in edits["deleted_rows"]))
