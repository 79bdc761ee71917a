"""What the page could not tell about a table, asked where it will be seen."""

import streamlit as st

from knn_core.messages import tr
from knn_core.table.guesses import Role
from knn_core.table.roles import label_of
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.columns import reading
from knn_dashboard.views.messages import code_span, ignoring_errors
from knn_dashboard.views.widgets import action


def show(analysis: Analysis) -> None:
    origin = analysis.work.now.training_origin
    table = origin.reading
    if origin.upload and table and (table.looks_sideways or table.transpose):
        reading.sideways_choice(analysis.work, "training", origin.upload, table)
    with ignoring_errors():
        _which_label(analysis)


def _which_label(analysis: Analysis) -> None:
    label = label_of(analysis.columns())
    if not label.rivals:
        return
    with st.container(
        key="bar_question", horizontal=True, vertical_alignment="center", gap="xsmall"
    ):
        st.markdown(tr("Which column do you want to predict?"), width="content")
        for place, name in enumerate((label.name, *label.rivals)):
            st.button(
                code_span(name),
                key=f"likely_label_{place}",
                type="primary" if name == label.name else "secondary",
                on_click=action(actions.set_roles, analysis.work, {name: Role.LABEL}),
            )
        st.caption(tr("For another, use Label column in the sidebar."), width="content")
