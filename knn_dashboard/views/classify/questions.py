"""What the page could not tell about a table, asked where it will be seen."""

from dataclasses import replace

import streamlit as st

from knn_core.messages import Message, tr
from knn_core.space import SpaceSettings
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
    with ignoring_errors():
        _suggest_distance(analysis)


def _which_label(analysis: Analysis) -> None:
    label = label_of(analysis.columns())
    if not label.rivals:
        return
    with st.container(
        key="bar_question", horizontal=True, vertical_alignment="center", gap="xsmall"
    ):
        st.markdown(
            tr("Which column do you want to predict?"),
            width="content",
            help=tr("For another, use Label column in the sidebar."),
        )
        for place, name in enumerate((label.name, *label.rivals)):
            st.button(
                code_span(name),
                key=f"likely_label_{place}",
                type="primary" if name == label.name else "secondary",
                on_click=action(actions.set_roles, analysis.work, {name: Role.LABEL}),
            )
        st.button(
            tr("None: find similar rows"),
            key="no_label",
            on_click=action(actions.do_without_label, analysis.work),
        )


def _suggest_distance(analysis: Analysis) -> None:
    """Until the visitor, or tuning, has chosen a distance."""
    work, dataset = analysis.work, analysis.dataset()
    if work.settings.space != SpaceSettings():
        return
    if dataset.has_embedding:
        finding, offer = tr("These look like embeddings."), tr("Use cosine distance, unscaled")
        settings = replace(work.settings, metric="cosine", scaling="none")
    elif dataset.form:
        finding, offer = tr("These columns seem to share one unit."), tr("Use one scale for all")
        settings = replace(work.settings, scaling="none")
    else:
        return
    undoing = Message("Take back the change of distance")
    with st.container(key="bar_distance", horizontal=True, vertical_alignment="center"):
        st.markdown(finding, width="content")
        st.button(
            offer,
            key="suggested_distance",
            on_click=action(actions.set_settings, work, settings, undoing),
        )
