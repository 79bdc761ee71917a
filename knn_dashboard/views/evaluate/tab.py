"""The Evaluate tab: how often the model is right, which k suits it, and what to fix."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from knn_core import KNNError
from knn_core.evaluation import Evaluation, readout
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.messages import Message, joined, tr
from knn_dashboard.figures import scores
from knn_dashboard.figures.listing import Row
from knn_dashboard.report import Report
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.snapshot import Supplied
from knn_dashboard.views.cells import label_cell, palette_of
from knn_dashboard.views.evaluate import cutoff, improve, mistakes
from knn_dashboard.views.evaluate.holding_out import HeldOutRows, choose_rows
from knn_dashboard.views.evaluate.tiles import tiles
from knn_dashboard.views.internals.components import Click, chart, listing
from knn_dashboard.views.messages import caption, markdown, progress_bar, showing_errors
from knn_dashboard.views.widgets import action, download_button, title_bar, undo_button


def show(analysis: Analysis) -> None:
    if not analysis.work.settings.has_label:
        st.info(tr("Without a label there is nothing to score. Choose one in the sidebar."))
        return
    with showing_errors():
        analysis.dataset()
        bar = title_bar(tr("How good is it?"), "evaluate")
        with bar:
            undo_button()
            with st.popover(tr("What to score on"), type="tertiary", key="score_on"):
                rows = choose_rows(analysis)
        evaluation, headline, threshold = None, st.container(key="scores"), st.container()
        left, right = st.columns([11, 9], gap="medium")
        with headline, showing_errors():
            rows.check_chosen()
            with progress_bar(Message("Scoring")):
                evaluation = analysis.evaluation(rows.test, rows.split)
            _headline(evaluation, rows)
        with left, showing_errors():
            _curve(analysis)
        if evaluation is None:
            return
        if isinstance(evaluation, ClassEvaluation) and evaluation.positive is not None:
            # Where accuracy tells the story, the cut-off waits below the charts.
            is_needed = evaluation.headline.key != "accuracy"
            with threshold if is_needed else st.container():
                cutoff.show(analysis, evaluation, evaluation.positive)
        with right, showing_errors():
            improve.findings(analysis, evaluation)
            with bar:
                _report_button(analysis, rows)
        _details(analysis, evaluation)
        mistakes.show(analysis, evaluation)
        improve.column_relevance(analysis)


def _headline(evaluation: Evaluation, rows: HeldOutRows) -> None:
    tiles(readout.readings(evaluation))
    caption(readout.method(evaluation, rows.file, rows.sheet))
    if evaluation.notices:
        (st.warning if evaluation.is_flattered else st.caption)(
            markdown(joined(evaluation.notices))
        )


def _report_button(analysis: Analysis, rows: HeldOutRows) -> None:
    download_button(
        tr("Report"),
        lambda: _report(analysis, rows).to_html(),
        "report.html",
        key="download_report",
        help=tr("One file with the scores, the warnings, the charts and the predictions."),
    )


def _report(analysis: Analysis, rows: HeldOutRows) -> Report:
    evaluation = analysis.evaluation(rows.test, rows.split)
    queries = position = None
    if analysis.work.now.supplied is not Supplied.EXAMPLE:  # a made-up row is nobody's question
        with suppress(KNNError):  # the scores are worth a report even if the queries do not fit
            queries, position = analysis.queries(), analysis.position()
    return Report(
        analysis.work.now.training_origin.title,
        analysis.model(),
        analysis.notices(),
        evaluation,
        readout.method(evaluation, rows.file, rows.sheet),
        analysis.audit(evaluation),
        queries,
        position,
    )


def _curve(analysis: Analysis) -> None:
    bar, k = title_bar(tr("Which k?"), "curve"), analysis.model().settings.k
    with progress_bar(Message("Scoring every k to chart it")):
        curve = analysis.curve()
    best = curve.suggestion(k)

    def choose(click: Click) -> None:
        actions.choose_k(analysis.work, int(curve.ks[abs(curve.ks - click.x).argmin()]))

    bar.button(
        tr("Use the best: k = {k}", k=best),
        key="use_best_k",
        disabled=k == best,
        on_click=action(actions.choose_k, analysis.work, best),
    )
    chart(scores.by_k(curve, k), "k_curve", tr("The score at every k"), 340, choose).show()
    remarks = [
        Message("Click the chart to try a k; the best of many looks a little better than it is.")
    ]
    if not curve.score.is_error and curve.held_out.max() != curve.at(best):
        remarks.append(Message("Any k that outscores the star gets a whole class wrong."))
    if curve.rows < len(analysis.dataset().rows):
        remarks.append(Message("A sample of {count:,} rows was scored.", count=curve.rows))
    caption(joined(remarks))


def _details(analysis: Analysis, evaluation: Evaluation) -> None:
    figures = scores.of_evaluation(evaluation, palette_of(analysis))
    places = st.columns([11, 9], gap="medium") if len(figures) > 1 else [st.container()]
    for place, (key, title, figure, height) in zip(places, figures, strict=True):
        with place:
            st.subheader(title.render(), anchor=False)
            chart(figure, key, title.render(), height).show()
    if isinstance(evaluation, ClassEvaluation):
        with places[0]:
            _per_class(analysis, evaluation)


def _per_class(analysis: Analysis, evaluation: ClassEvaluation) -> None:
    rows = [
        Row([label_cell(analysis, name), f"{count:,}", *map(_percent, rates)])
        for name, count, *rates in evaluation.per_class().itertuples(name=None)
    ]
    headings = [tr("class"), tr("rows"), tr("precision"), tr("recall"), "F1"]
    listing(headings, rows, "per_class", 260, [False] + [True] * 4).show()
    caption(
        Message("Precision is how often an answer is right; recall, how much of a class is found.")
    )


def _percent(share: float) -> str:
    return "–" if pd.isna(share) else f"{share:.1%}"
