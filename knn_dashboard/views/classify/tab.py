"""The first tab: the whole main job on one screen."""

from dataclasses import replace

import streamlit as st

from knn_core.messages import Message, joined, plural, quoted, tr
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.work import Work
from knn_dashboard.views.classify import (
    map_panel,
    neighbors,
    notes,
    predictions,
    questions,
    similar,
    sketchpad,
    tables,
    trust,
    why,
)
from knn_dashboard.views.internals import screen
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import caption, ignoring_errors, progress_bar
from knn_dashboard.views.widgets import title_bar, undo_button

PREDICTING = Message("Predicting")
# A grid shows about ten rows. Far beyond that, its room is better spent on the answers.
MOST_OPEN_QUERIES, MOST_OPEN_ROWS = 12, 200
LOWER_PANELS = {
    "neighbors": Message("Nearest neighbours"),
    "queries": Message("Query rows"),
    "training": Message("Training data"),
}


def show(analysis: Analysis) -> None:
    # On a phone the panels are stacked, and the training table would come before the chart.
    folded = _folded_tables(analysis) or (["training"] if screen.is_narrow() else [])
    status = st.container()
    with st.container(key="panels"):
        left, right = st.columns([9, 11], gap="medium")
    with left:
        tables.query_source(analysis, is_folded="queries" in folded)
        _queries(analysis, is_folded="queries" in folded)
        answers = st.container()
        if not folded:
            tables.training(analysis, title_bar(tr("Training data"), "training"))
    with status:
        with st.container(key="bar_status", horizontal=True, vertical_alignment="center"):
            with st.container(key="settings_line"):
                caption(_settings_line(analysis))
            notes.show(analysis)
            undo_button()
        _say_if_undo_has_forgotten(analysis.work)
        questions.show(analysis)
        with ignoring_errors(), progress_bar(PREDICTING):
            analysis.predictions()
    if PREDICTING in analysis.work.stopped:
        return
    lookahead = Lookahead(analysis)
    with answers:
        if analysis.work.settings.has_label:
            predictions.show(analysis, lookahead)
            with status, ignoring_errors():
                trust.show(analysis)
        else:
            similar.show(analysis)
    # The chart's k tells that a redraw is over, so everything else is sent before it.
    above = right.container()
    if folded:
        with st.container(key="lower_panel"):
            _lower_panel(analysis, lookahead, folded)
    else:
        with right:
            neighbors.show(analysis, lookahead, title_bar(neighbors.title(analysis), "neighbors"))
    with above:
        map_panel.show(analysis, lookahead)
    title = tr("Why this answer?") if analysis.work.settings.has_label else tr("Why these rows?")
    if (fold := st.expander(title, key="why fold", on_change="rerun")).open:
        with fold, ignoring_errors():
            why.show(analysis)
    with ignoring_errors():
        lookahead.send()


def _queries(analysis: Analysis, *, is_folded: bool) -> None:
    if form := sketchpad.form_to_draw(analysis):
        with st.container(horizontal=True, wrap=False):
            sketchpad.show(analysis, form)
            place = st.container()
    else:
        place = st.container()
    if not is_folded:
        with place:
            tables.queries(analysis)


def _folded_tables(analysis: Analysis) -> list[str]:
    """Decided when a table arrives, so that a grid never vanishes under a hand that is typing."""
    now = analysis.work.now

    def decide() -> list[str]:
        if len(now.workspace.queries) > MOST_OPEN_QUERIES:
            return ["queries", "training"]
        with ignoring_errors():
            if (dataset := analysis.dataset()).has_contents or dataset.form:
                return ["training"]  # texts, pictures and lines need the page's full width
        return ["training"] if len(now.workspace.training) > MOST_OPEN_ROWS else []

    inputs = now.training_origin, now.query_origin, now.supplied
    return analysis.memo.get("folded tables", inputs, decide)


def _lower_panel(analysis: Analysis, lookahead: Lookahead, folded: list[str]) -> None:
    """The neighbours and the large tables take turns, each at the page's full width."""
    bar = st.container(key="bar_lower", horizontal=True, vertical_alignment="center", gap="small")
    panel = bar.segmented_control(
        tr("Table to show"),
        ["neighbors", *folded],
        default="neighbors",
        required=True,
        format_func=lambda name: LOWER_PANELS[name].render(),
        key="lower_table",
        label_visibility="collapsed",
        size="small",
    )
    bar.space("stretch")
    if panel == "training":
        tables.training(analysis, bar, most_rows=7)
    elif panel == "queries":
        tables.queries(analysis, most_rows=7)
    else:
        neighbors.show(analysis, lookahead, bar)


def _say_if_undo_has_forgotten(work: Work) -> None:
    if work.has_forgotten:
        caption(
            plural(
                "As the table is large, Undo can now take back only {count} step.",
                "As the table is large, Undo can now take back only {count} steps.",
                len(work.steps),
            )
        )


def _settings_line(analysis: Analysis) -> Message:
    wanted = analysis.work.settings
    with ignoring_errors():
        dataset = analysis.dataset()
        settings = wanted.for_voters(len(dataset.rows))
        if not dataset.has_label:
            described = [text for name, text in settings.described().items() if name != "weights"]
            return plural(
                "Finding similar rows by {count} feature · {settings}",
                "Finding similar rows by {count:,} features · {settings}",
                len(dataset.features),
                settings=joined(described, " · "),
            )
        line = plural(
            "Predicting {label} from {count} feature · {settings}",
            "Predicting {label} from {count:,} features · {settings}",
            len(dataset.features),
            label=quoted(dataset.label.name),
            settings=replace(settings, **vars(dataset.task.applicable(settings.voting))).summary(),
        )
        if settings.k < wanted.k:
            shrunk = plural(
                "k was {k}, but the table has only {count} labelled row.",
                "k was {k}, but the table has only {count:,} labelled rows.",
                settings.k,
                k=wanted.k,
            )
            return joined([line, shrunk], " · ")
        if dataset.classes and len(dataset.classes.labels) == 1:
            alone = Message("There is only one class so far, so it always wins.")
            return joined([line, alone], " · ")
        return line
    return joined([wanted.summary()])
