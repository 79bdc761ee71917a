"""Making the model better: the audit's findings, and which columns matter."""

from typing import Any

import pandas as pd
import streamlit as st

from knn_core.evaluation import Evaluation, Finding
from knn_core.evaluation.relevance import relevance
from knn_core.messages import Message, joined, tr
from knn_dashboard.figures import scores
from knn_dashboard.figures.listing import Row
from knn_dashboard.state import actions, editing
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views import improving
from knn_dashboard.views.cells import label_cell
from knn_dashboard.views.internals.components import chart, listing
from knn_dashboard.views.messages import caption, markdown, progress_bar
from knn_dashboard.views.widgets import action

MOST_LISTED = 200


def findings(analysis: Analysis, evaluation: Evaluation) -> None:
    st.subheader(tr("Worth checking"), anchor=False)
    with progress_bar(Message("Checking the table")):
        audit = analysis.audit(evaluation)
    with st.container(key="audit"):
        for number, finding in enumerate(audit.findings):
            with st.container(border=True):
                st.markdown(markdown(finding.message))
                if finding.labels:
                    _proposed_labels(analysis, finding)
                st.button(
                    finding.fix.render(),
                    key=f"fix_{finding.kind}_{number}",
                    on_click=action(_fix, analysis, finding),
                )
        if remarks := audit.closing_remarks():
            caption(joined(remarks))


def column_relevance(analysis: Analysis) -> None:
    dataset, settings = analysis.dataset(), analysis.work.settings
    if len(dataset.features) < 2:
        return
    st.subheader(tr("Which columns matter"), anchor=False)
    names = [feature.name for feature in dataset.features]
    shares = analysis.memo.get("relevance", (dataset,), lambda: relevance(dataset))
    charts = [
        (shares, tr("share of the column's variation that goes with the label"), scores.PERCENT)
    ]
    if settings.column_weights:
        charts.append((dataset.column_weights(settings), tr("weight in the distance"), ".3~f"))
    for place, (values, title, number) in zip(st.columns(2, gap="medium"), charts, strict=False):
        with place:
            height = 60 + 24 * min(len(names), scores.MOST_BARS)
            chart(
                scores.column_bars(pd.Series(values, names), title, number), title, title, height
            ).show()


def _fix(analysis: Analysis, finding: Finding) -> None:
    if finding.settings:
        actions.set_settings(analysis.work, finding.settings, Message("Take back the fix"))
    elif finding.labels:
        _relabel(analysis, dict(finding.labels))
    elif finding.removed:
        training = editing.without_rows(analysis.work.workspace.training, finding.removed)
        actions.edit_training(analysis.work, training, Message("Take back the fix"))
    else:
        improving.ask(analysis)


def _relabel(analysis: Analysis, labels: dict[int, Any]) -> None:
    name, work = analysis.dataset().label.name, analysis.work
    changes = {row: {name: label} for row, label in labels.items()}
    actions.edit_training(
        work, editing.with_cells(work.workspace.training, changes), Message("Take back the fix")
    )


def _proposed_labels(analysis: Analysis, finding: Finding) -> None:
    dataset = analysis.dataset()
    listed = list(finding.labels.items())[:MOST_LISTED]
    present = dataset.task.as_labels(
        dataset.labels[dataset.rows.searchsorted([row for row, _ in listed])]
    )
    rows = [
        Row(
            [
                str(row + 1),
                label_cell(analysis, old),
                tr("(blank)") if new is None else label_cell(analysis, new),
            ],
            pick=row,
        )
        for (row, new), old in zip(listed, present, strict=True)
    ]
    columns = [tr("row"), tr("label"), tr("click to change just this row to")]
    listing(
        columns,
        rows,
        f"proposed {finding.kind}",
        150,
        on_pick=lambda row: _relabel(analysis, {row: finding.labels[row]}),
    ).show()
