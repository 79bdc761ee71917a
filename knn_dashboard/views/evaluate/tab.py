"""The Evaluate tab: how often the model is right, which k suits it, and what to fix."""

import pandas as pd
import streamlit as st

from knn_core.evaluation import Evaluation
from knn_core.evaluation.exam import Split
from knn_core.evaluation.scores import ClassEvaluation
from knn_dashboard.figures import scores
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, palette_of
from knn_dashboard.views.evaluate import improve, mistakes
from knn_dashboard.views.internals.components import Click, Row, chart, listing
from knn_dashboard.views.messages import caption, progress_bar, showing_errors
from knn_dashboard.views.widgets import action, bound, title_bar, undo_button, uploader

FOLDS, FILE, COLUMN = "Rows held out in turn", "A test file", "Rows with certain values"
NO_GROUP = "(each row is on its own) "
MOST_SPLIT_VALUES = 500


def show(analysis: Analysis) -> None:
    with showing_errors():
        analysis.dataset()
        with title_bar("How good is it?", "evaluate"):
            undo_button()
            with st.popover("What to score on", type="tertiary", key="score_on"):
                test, split = _held_out_rows(analysis)
        evaluation, headline = None, st.container(key="scores")
        left, right = st.columns([11, 9], gap="medium")
        with headline, showing_errors():
            with progress_bar("Scoring"):
                evaluation = analysis.evaluation(test, split)
            _headline(evaluation)
        with left, showing_errors():
            _curve(analysis)
        if evaluation is None:
            return
        with right:
            with showing_errors():
                improve.findings(analysis, evaluation)
            with showing_errors():
                improve.tuning(analysis, test, split)
        _details(analysis, evaluation)
        mistakes.show(analysis, evaluation)
        improve.column_relevance(analysis)


def _held_out_rows(analysis: Analysis) -> tuple[pd.DataFrame | None, Split | None]:
    work, columns = analysis.work, {c.name: c for c in analysis.columns() if c.role != "label"}
    method = st.radio(
        "Score on", (FOLDS, FILE, COLUMN), key="score_method", persist_state="session"
    )
    if method == FILE:
        uploader("A table with the same columns, labels included", "test_upload", "test")
        return work.test.frame if work.test else None, None
    if method == COLUMN:
        name = st.selectbox("Column", list(columns), key="split_column", persist_state="session")
        names = columns[name].profile.categories.names[-MOST_SPLIT_VALUES:].tolist()
        values = st.multiselect(
            "Values to hold out", names, key=f"split_values {name}", persist_state="session"
        )
        return None, (name, values) if values else None
    groups = [name for name, column in columns.items() if column.role == "group"]

    def regroup(name: str) -> None:
        actions.group_by(work, None if name == NO_GROUP else name)

    st.selectbox(
        "Hold out together the rows with the same",
        [NO_GROUP, *columns],
        **bound("group", groups[0] if groups else NO_GROUP, regroup),
    )
    return None, None


def _headline(evaluation: Evaluation) -> None:
    s = evaluation.scores
    if not isinstance(evaluation, ClassEvaluation):
        figures = [
            ("Typical error (RMSE)", f"{s['rmse']:.4g}", "large misses count extra"),
            ("Average error (MAE)", f"{s['mae']:.4g}", "every miss counts alike"),
            ("R²", f"{s['r2']:.3f}", "1 is perfect, 0 is no use"),
            ("Always guessing the average", f"{s['baseline_rmse']:.4g}", "the RMSE to beat"),
        ]
    else:
        figures = [
            (
                "Accuracy",
                f"{s['accuracy']:.1%}",
                f"likely {s['accuracy_low']:.1%} to {s['accuracy_high']:.1%} (95% interval)",
            ),
            ("Balanced accuracy", f"{s['balanced_accuracy']:.1%}", "every class counts alike"),
            ("Always guessing the commonest", f"{s['baseline_accuracy']:.1%}", "the score to beat"),
        ]
    for column, (label, value, meaning) in zip(st.columns(len(figures)), figures, strict=True):
        column.metric(label, value, meaning, delta_color="off", delta_arrow="off", border=True)
    caption(
        f"Scored on {len(evaluation.rows):,} held-out rows ({evaluation.method}), "
        f"with {evaluation.settings.summary()}. {' '.join(evaluation.notices)}"
    )


def _curve(analysis: Analysis) -> None:
    bar, k = title_bar("Which k?", "curve"), analysis.model().settings.k
    with progress_bar("Scoring every k to chart it"):
        curve = analysis.curve()

    best = curve.suggestion(k)

    def choose(click: Click) -> None:
        actions.choose_k(analysis.work, min(max(round(click.x), 1), len(curve.ks)))

    bar.button(
        f"Use the best: k = {best}",
        key="use_best_k",
        disabled=k == best,
        on_click=action(actions.choose_k, analysis.work, best),
    )
    chart(scores.by_k(curve, k), "k_curve", "The score at every k", 340, choose).show()
    is_passed_over = not curve.score.is_error and curve.held_out.max() > curve.held_out[best - 1]
    passed_over = (
        " Any k that outscores the star gets a whole class wrong." if is_passed_over else ""
    )
    sampled = f" {curve.rows:,} rows were scored against the whole table." * (
        curve.rows < len(analysis.dataset().rows)
    )
    caption(
        "Click the chart to try a k. The best of many looks a little better than it is."
        f"{passed_over}{sampled}"
    )


def _details(analysis: Analysis, evaluation: Evaluation) -> None:
    if not isinstance(evaluation, ClassEvaluation):
        st.subheader("Predicted against actual", anchor=False)
        chart(
            scores.predicted_against_actual(evaluation),
            "fit",
            "Predicted against actual values",
            380,
        ).show()
        return
    left, right = st.columns([11, 9], gap="medium")
    with left:
        st.subheader("What is taken for what", anchor=False)
        height = min(200 + 30 * len(evaluation.classes), 560)
        chart(
            scores.confusion(evaluation.confusion()), "confusion", "Confusion matrix", height
        ).show()
        rows = [
            Row(
                [
                    label_cell(analysis, name),
                    f"{count:,}",
                    *("–" if pd.isna(x) else f"{x:.1%}" for x in rates),
                ]
            )
            for name, count, *rates in evaluation.per_class().itertuples(name=None)
        ]
        listing(
            ["class", "rows", "precision", "recall", "F1"],
            rows,
            "per_class",
            260,
            [False] + [True] * 4,
        ).show()
        caption(
            "Precision: how often that answer is right. Recall: how much of the class is found."
        )
    with right:
        st.subheader("Found against false alarms (ROC)", anchor=False)
        chart(scores.roc(evaluation, palette_of(analysis)), "roc", "ROC curves", 400).show()
