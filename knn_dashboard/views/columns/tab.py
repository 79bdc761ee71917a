"""The Columns tab: each column's type, role and weight, and how the files were read."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.errors import KNNError
from knn_core.messages import quoted
from knn_core.table.categories import likely_order
from knn_core.table.profile import Profile
from knn_core.table.roles import Column
from knn_core.table.settings import HEAVIEST, ROLES
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.columns import reading
from knn_dashboard.views.messages import code_span, showing_errors
from knn_dashboard.views.widgets import action, title_bar, undo_button

BARS, MOST_ORDERED = 16, 100
TYPES = ("number", "category", "ordered", "text", "date")


def show(analysis: Analysis) -> None:
    work = analysis.work
    with title_bar("Columns", "columns"):
        undo_button()
    st.caption("Features count in the distance. Double-click a role, type or weight to change it.")
    with showing_errors():
        columns = analysis.columns()
        _editor(analysis, columns)
        for column in columns:
            if column.profile.order:
                _order(analysis, column.profile)
        analysis.dataset()
    reading.show(work)


def _editor(analysis: Analysis, columns: list[Column]) -> None:
    weights = analysis.work.settings.column_weights
    table = analysis.memo.get("column facts", (columns[0],), lambda: _facts(columns))
    table = table.assign(weight=[float(weights.get(column.name, 1)) for column in columns])
    turn = st.session_state.get("column turn", 0)
    key = f"column editor {turn}"

    config = st.column_config
    st.container(key="column_table").data_editor(
        table,
        key=key,
        hide_index=True,
        height=min(38 + 35 * len(table), 600),
        column_order=("column", "role", "type", "weight", "blanks", "distribution", "why"),
        disabled=("column", "blanks", "distribution", "why"),
        column_config={
            "role": config.SelectboxColumn(options=ROLES, required=True),
            "type": config.SelectboxColumn(options=TYPES, required=True),
            "weight": config.NumberColumn(min_value=0.0, max_value=HEAVIEST, required=True),
            "distribution": config.BarChartColumn(y_min=0, color="gray"),
            "why": config.TextColumn("why this role", width="large"),
        },
    )
    if edits := st.session_state[key]["edited_rows"]:
        st.session_state["column turn"] = turn + 1  # the edits move into the settings
        for row, changes in edits.items():
            action(_change, analysis, columns[int(row)].profile, changes)()
        st.rerun()


def _facts(columns: list[Column]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "column": column.name,
            "role": column.role,
            "type": column.type,
            "blanks": len(column.profile.cells) - column.profile.filled,
            "distribution": _distribution(column.profile),
            "why": column.reason,
        }
        for column in columns
    )


def _distribution(profile: Profile) -> list[int]:
    if not profile.numbers:
        return [*np.sort(profile.counts)[::-1][:BARS].tolist()]
    known = profile.known[:: len(profile.known) // 20_000 + 1]
    if not len(known):
        return []
    bins = (known - known.min()) / (np.ptp(known) or 1) * (BARS - 1e-9)
    return [*np.bincount(bins.astype(int)).tolist()]


def _change(analysis: Analysis, profile: Profile, changes: dict[str, Any]) -> None:
    settings, name = analysis.work.settings, profile.name
    if kind := changes.get("type"):
        if kind == "ordered":
            if len(profile.categories.names) > MOST_ORDERED:
                raise KNNError(
                    f"{quoted(name)} has over {MOST_ORDERED} values: too many to put in order."
                )
            kind = likely_order(profile.categories.names.tolist())
        if kind in ("text", "date"):
            raise KNNError(
                "Text and dates have no distance. To leave a column out, change its role."
            )
        settings = replace(settings, types={**settings.types, name: kind})
    if role := changes.get("role"):
        settings = settings.with_role(name, role)
    if (weight := changes.get("weight")) is not None:
        settings = replace(settings, column_weights={**settings.column_weights, name: weight})
    actions.set_settings(analysis.work, settings)


def _order(analysis: Analysis, profile: Profile) -> None:
    work, order = analysis.work, profile.order or []

    def reorder(picked: list[str]) -> None:
        """Until every category is picked, the order in force stays."""
        if len(picked) == len(names):
            actions.set_settings(
                work, replace(work.settings, types={**work.settings.types, profile.name: picked})
            )

    names, key = (
        list(dict.fromkeys([*order, *profile.categories.names])),
        f"order of {profile.name} {order}",
    )
    st.multiselect(
        f"{code_span(profile.name)}, from low to high. To reorder, clear it and pick in turn.",
        names,
        order,
        key=key,
        on_change=action(lambda: reorder(st.session_state[key])),
    )
