"""An editable table that loses no edit.

Streamlit's editor reports all edits since it was mounted, and forgets them if its input changes.
So it keeps the same input for as long as it is the only source of change, and each report is
applied afresh to the table as it stood then. It cannot number a row that it adds, so it is given
numbered blank rows to type in, as a spreadsheet has.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from knn_core.cells.spelling import distinct_names
from knn_core.errors import KNNError
from knn_core.reading.result import DECIMAL_MARK
from knn_dashboard.state import editing, sources
from knn_dashboard.state.session import current_visitor, current_work
from knn_dashboard.views.internals.shell import component
from knn_dashboard.views.widgets import action, pager, take_edits

PAGE_ROWS, PAGE_CELLS = 1000, 25_000
ROW_HEIGHT = 29
# A short table may be typed in by hand. Scrolling to the end of a long one should show its rows.
SHORT_TABLE, SPARE_ROWS_IF_SHORT, SPARE_ROWS = 100, 60, 3
LONGEST_CELL = 100_000
NO_EDITS: dict[str, Any] = {"edited_rows": {}, "added_rows": [], "deleted_rows": []}


@dataclass(frozen=True)
class Edit:
    frame: pd.DataFrame  # the table after it
    typed_in: int | None  # the row that it changed or added, if it did
    deleted: Sequence[int]  # the rows that it deleted, by their positions before


@dataclass
class Mount:
    key: str
    table: str  # "training" or "queries"
    base: pd.DataFrame
    rows: slice
    text: pd.DataFrame
    columns: dict[str, Any]
    number: int
    on_edit: Callable[[Edit], None]
    result: pd.DataFrame | None  # the table after this editor's edits; None to mount afresh
    decimal: str = "."  # for reading what is typed
    edits: dict[str, Any] = field(default_factory=lambda: NO_EDITS)

    def take_edits(self) -> None:
        """Edits to a table that has been replaced meanwhile would bring it back, so they lapse."""
        edits = {kind: st.session_state.get(self.key, self.edits)[kind] for kind in NO_EDITS}
        if edits != self.edits and self.result is getattr(current_work().workspace, self.table):
            current_work().dismiss_problem()
            _apply(self, edits)


def _apply(mount: Mount, edits: dict[str, Any]) -> None:
    mount.result = None  # if the edit is refused, a fresh editor shows the table as it is
    rows, earlier = _typed_rows(mount, edits), _typed_rows(mount, mount.edits)
    frame = _with_typed_rows(mount, rows)
    changed = [row for row, cells in rows.items() if cells != earlier.get(row)]
    added = len(frame) - len(mount.base)
    deleted = [mount.rows.start + row for row in edits["deleted_rows"]]
    deleted = [row for row in deleted if row < mount.rows.stop + added]
    frame = editing.without_rows(frame, deleted)
    mount.on_edit(Edit(frame, min(changed, default=None), deleted))
    # Deleting renumbers the rows, and rows pasted past the spare ones have no numbers yet.
    is_pasted = len(edits["added_rows"]) > len(mount.edits["added_rows"]) + 1
    mount.result = None if edits["deleted_rows"] or is_pasted else frame
    mount.edits = deepcopy(edits)


def grid(
    key: str, table: str, frame: pd.DataFrame, on_edit: Callable[[Edit], None], most_rows: int
) -> None:
    """`table` is "training" or "queries": what a whole table that is pasted here becomes."""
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
        number = mount.number + 1 if mount else 0
        mount = mounts[key] = _mounted(key, table, frame, rows, number, on_edit)
        if table == "queries":
            mount.decimal = current_work().workspace.training.attrs.get(DECIMAL_MARK, ".")

    place.data_editor(
        mount.text,
        key=key,
        num_rows="dynamic",
        hide_index=False,
        column_config=mount.columns,
        row_height=ROW_HEIGHT,
        # From the mounted rows: a change of height would be a new editor too.
        height=37 + ROW_HEIGHT * (min(max(len(mount.base) + 1, most_rows // 2), most_rows) + 1),
        placeholder="",
    )
    _catch_pasted_tables(key, table, frame)


def _catch_pasted_tables(key: str, table: str, frame: pd.DataFrame) -> None:
    work, catcher = current_work(), f"unseen_paste_{key}"
    is_empty = len(frame) < SHORT_TABLE and bool(frame.isna().all(axis=None))

    def take() -> None:
        if (text := st.session_state[catcher].get("pasted")) is None:
            return
        if is_empty or (table == "queries" and not work.now.has_own_queries):
            sources.queue_paste(work, table, text)
        else:
            raise KNNError(
                "Nothing was pasted, as those cells have column names or too many columns. "
                "Copy just the rows to add, or use “Or paste cells” to replace the table."
            )

    def mount_afresh() -> None:
        """Not an `action`, since the visitor did nothing, and so a message should stay."""
        with current_visitor().lock:
            take_edits()
            work.grids[key].result = None

    data = {"grid": key, "columns": list(frame.columns), "isEmpty": is_empty}
    component("paste")(
        key=catcher, data=data, on_pasted_change=action(take), on_early_change=mount_afresh
    )


def _mounted(
    key: str,
    table: str,
    frame: pd.DataFrame,
    rows: slice,
    number: int,
    on_edit: Callable[[Edit], None],
) -> Mount:
    spare = SPARE_ROWS_IF_SHORT if len(frame) < SHORT_TABLE else SPARE_ROWS
    stop = rows.stop + spare if rows.stop == len(frame) else rows.stop
    text = editing.as_text(frame.iloc[rows])
    text.index = pd.RangeIndex(rows.start + 1, rows.stop + 1)
    text = text.reindex(pd.RangeIndex(rows.start + 1, stop + 1))
    text.columns = pd.Index(distinct_names(["_index", *frame.columns])[1:])  # that name is taken
    columns = {
        name: st.column_config.TextColumn(
            alignment="right" if dtype.kind in "iuf" else "left",
            # A new limit makes a new editor, even when undo brings back the very same cells.
            max_chars=LONGEST_CELL + number,
        )
        for name, dtype in zip(text.columns, frame.dtypes, strict=True)
    }
    return Mount(key, table, frame, rows, text, columns, number, on_edit, frame)


def _typed_rows(mount: Mount, edits: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """The cells typed so far, by row position. Rows past the page's end are new ones."""
    names = dict(zip(mount.text.columns, mount.base.columns, strict=True))

    def cells(row: dict[str, Any]) -> dict[str, Any]:
        return {names[name]: value for name, value in row.items() if name in names}

    rows = {mount.rows.start + int(row): cells(each) for row, each in edits["edited_rows"].items()}
    rows = {row: each for row, each in rows.items() if row < mount.rows.stop or any(each.values())}
    end = max(mount.rows.stop, max(rows, default=-1) + 1)
    return rows | dict(enumerate(map(cells, edits["added_rows"]), start=end))


def _with_typed_rows(mount: Mount, rows: dict[int, dict[str, Any]]) -> pd.DataFrame:
    end, decimal = mount.rows.stop, mount.decimal
    frame = editing.with_cells(mount.base, {row: rows[row] for row in rows if row < end}, decimal)
    new = [rows.get(row, {}) for row in range(end, max(rows, default=-1) + 1)]
    return editing.with_rows(frame, new, end, decimal)
