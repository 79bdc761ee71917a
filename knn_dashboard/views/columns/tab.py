"""The Columns tab: each column's type, role and weight, and how the files were read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.cells.types import ColumnType
from knn_core.errors import KNNError
from knn_core.messages import Message, quoted, tr
from knn_core.table.categories import likely_order
from knn_core.table.guesses import Role
from knn_core.table.profile import Profile
from knn_core.table.roles import Column
from knn_core.table.settings import HEAVIEST
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.columns import codes, reading
from knn_dashboard.views.messages import markdown, showing_errors
from knn_dashboard.views.widgets import action, pager, title_bar, undo_button

BARS, MOST_ORDERED, PAGE_COLUMNS = 16, 100, 1000
ROLES = {
    Role.FEATURE: Message("feature"),
    Role.LABEL: Message("label"),
    Role.ID: Message("id"),
    Role.GROUP: Message("group"),
    Role.IGNORED: Message("ignored"),
}
TYPES = {
    ColumnType.NUMBER: Message("number"),
    ColumnType.CATEGORY: Message("category"),
    ColumnType.ORDERED: Message("ordered"),
    ColumnType.DATE: Message("date"),
    ColumnType.TEXT: Message("text"),
    ColumnType.VECTOR: Message("vector"),
}


def show(analysis: Analysis) -> None:
    with title_bar(tr("Columns"), "columns"):
        undo_button()
    st.caption(tr("Double-click a role, a type or a weight to change it."))
    with showing_errors():
        columns = analysis.columns()
        page = columns[pager("columns page", len(columns), PAGE_COLUMNS)]
        _editor(analysis, page)
        for column in page:
            if column.profile.order:
                _order(analysis, column.profile)
        codes.show(analysis)
        analysis.dataset()
    reading.show(analysis.work)


def _editor(analysis: Analysis, columns: list[Column]) -> None:
    weights = analysis.work.settings.column_weights
    table = analysis.memo.get("column facts", (columns[0],), lambda: _facts(columns))
    table = table.assign(
        weight=[float(weights.get(column.name, 1)) for column in columns],
        why=[column.reason.render() for column in columns],
    )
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
            "column": config.TextColumn(tr("column")),
            "role": _choice(tr("role"), ROLES),
            "type": _choice(tr("type"), TYPES),
            "weight": config.NumberColumn(
                tr("weight"), min_value=0.0, max_value=HEAVIEST, required=True
            ),
            "blanks": config.NumberColumn(tr("blanks")),
            "distribution": config.BarChartColumn(tr("distribution"), y_min=0, color="gray"),
            "why": config.TextColumn(tr("why this role"), width="large"),
        },
    )
    if edits := st.session_state[key]["edited_rows"]:
        st.session_state["column turn"] = turn + 1  # the edits move into the settings
        for row, changes in edits.items():
            action(_change, analysis, columns[int(row)].profile, changes)()
        st.rerun()


def _choice(label: str, names: Mapping[Any, Message]) -> Any:
    return st.column_config.SelectboxColumn(
        label,
        options=list(map(str, names)),
        format_func=lambda name: names[name].render(),
        required=True,
    )


def _facts(columns: list[Column]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "column": column.name,
            "role": column.role.value,
            "type": column.type.value,
            "blanks": len(column.profile.cells) - column.profile.filled,
            "distribution": _distribution(column.profile),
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
        if kind == ColumnType.ORDERED:
            if len(profile.categories.names) > MOST_ORDERED:
                raise KNNError(
                    "{name} has over {most} values: too many to put in order.",
                    name=quoted(name),
                    most=MOST_ORDERED,
                )
            kind = likely_order(profile.categories.names.tolist())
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
        markdown(
            Message(
                "{name}, from low to high (to reorder, clear it and pick in turn)",
                name=quoted(profile.name),
            )
        ),
        names,
        order,
        key=key,
        on_change=action(lambda: reorder(st.session_state[key])),
    )
