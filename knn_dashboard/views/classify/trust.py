"""One line above the panels, for a model that misses a rare class or cannot beat guessing."""

import streamlit as st

from knn_core.evaluation.cutoffs import Counts, Cutoffs
from knn_core.messages import Message, joined, quoted, tr
from knn_core.table.ranges import TOO_FEW_FOR_A_RANGE
from knn_core.table.tasks import Classification
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.messages import caption, markdown
from knn_dashboard.views.widgets import action

WORTHWHILE_GAIN = 0.01  # in F1, for a cut-off to be offered


def show(analysis: Analysis) -> None:
    model, predictions = analysis.model(), analysis.predictions()
    task, remarks = model.dataset.task, []
    if "low" in predictions and (predictions["low"].isna() & ~analysis.queries().blank).any():
        caption(TOO_FEW_FOR_A_RANGE)
    if is_useless := not analysis.memo.get("beats guessing", (model,), model.beats_guessing):
        remarks.append(Message("This model is not clearly better than always guessing the same."))
    with st.container(key="trust", horizontal=True, vertical_alignment="center", gap="small"):
        line = st.empty()
        is_binary = isinstance(task, Classification) and task.is_binary
        if is_binary and task.headline(model.settings).key == "auc":
            assert isinstance(task, Classification)
            remarks += _offer_cutoff(analysis, task)
        if is_useless:
            line.warning(markdown(joined(remarks)))
        elif remarks:
            line.caption(markdown(joined(remarks)), width="content")


def _offer_cutoff(analysis: Analysis, task: Classification) -> list[Message]:
    model = analysis.model()
    election, truth = analysis.memo.get("trial", (model,), model.trial)
    if election is None:
        return []
    positive = task.positive(model.settings)
    name, is_positive = str(task.classes.labels[positive]), truth == positive
    counts = Counts.of(election.answers == positive, is_positive)
    cutoffs = Cutoffs(election.shares, positive, is_positive)
    suggested = cutoffs.suggested()
    if cutoffs.at(suggested).f1 > counts.f1 + WORTHWHILE_GAIN:
        st.button(
            tr("Use a cut-off of {share:.0%}", share=suggested),
            key="suggested_cutoff",
            type="tertiary",
            icon=":material/lightbulb:",
            help=tr("Predict the rare class from this share of the vote. Evaluate has a slider."),
            on_click=action(actions.choose_cutoff, analysis.work, name, suggested),
        )
    return [
        Message(
            "Held out, it finds {recall:.0%} of class {name}, with {precision:.0%} precision.",
            name=quoted(name),
            recall=counts.recall,
            precision=counts.precision,
        )
    ]
