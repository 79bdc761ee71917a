"""For two classes: the class of interest, and the share of the vote from which it is predicted."""

import streamlit as st

from knn_core.evaluation import readout
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.messages import Message, quoted, tr
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.evaluate.tiles import tiles
from knn_dashboard.views.messages import caption, markdown
from knn_dashboard.views.widgets import action, bound, title_bar


def show(analysis: Analysis, evaluation: ClassEvaluation, positive: int) -> None:
    work, cutoff = analysis.work, analysis.model().settings.cutoff
    names = [str(name) for name in evaluation.classes[:2]]
    suggested = evaluation.cutoffs(positive).suggested()
    with title_bar(tr("Cut-off"), "cutoff"):
        if cutoff is not None:
            st.button(
                tr("Let the most votes win"),
                key="no_cutoff",
                type="tertiary",
                on_click=action(actions.choose_cutoff, work, names[positive], None),
            )
        st.button(
            tr("Use the best F1: {share:.0%}", share=suggested),
            key="use_cutoff",
            help=tr("It is chosen on these same rows, so their counts flatter it a little."),
            disabled=cutoff == suggested,
            on_click=action(actions.choose_cutoff, work, names[positive], suggested),
        )
    left, right = st.columns([1, 3], gap="medium")
    left.selectbox(
        tr("Class of interest"),
        names,
        **bound("positive", names[positive], lambda name: actions.choose_cutoff(work, name, None)),
    )
    right.slider(
        markdown(
            Message("Predict {name} from this share of the vote", name=quoted(names[positive]))
        ),
        0,
        100,
        format="%d%%",
        **bound(
            "cutoff",
            50 if cutoff is None else round(100 * cutoff),
            lambda percent: work.turn(positive=names[positive], cutoff=percent / 100),
        ),
    )
    with st.container(key="cutoff_counts"):
        tiles(readout.of_counts(evaluation.counts(positive)))
    if cutoff is None:
        caption(
            Message("The most votes win for now; a lower share finds more, with more false alarms.")
        )
