"""The predictions panel: an answer and a verdict for every query."""

import math
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.arrays import Integers
from knn_core.errors import KNNError, MissingColumnsError
from knn_core.explanation import report
from knn_core.messages import Message, joined, plural, quoted, readable, tr
from knn_core.table.guesses import Role
from knn_core.table.model import with_queries
from knn_core.table.verdicts import worst_first
from knn_core.terms import term
from knn_core.writing import EXCEL_ROWS, to_csv, to_xlsx
from knn_dashboard.figures.listing import Cell, Row
from knn_dashboard.figures.style import shown
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.footprint import PER_WORKBOOK_CELL
from knn_dashboard.views.cells import label_cell, palette_of, query_name, short_name
from knn_dashboard.views.internals.components import Panel, listing
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import (
    caption,
    markdown,
    progress_bar,
    showing_errors,
)
from knn_dashboard.views.widgets import action, download_button, title_bar

PAGE_ROWS, BATCH = 50, 6
MOST_COUNTED = 6
HEIGHT = 178
VIEWS = {
    "all": Message("All"),
    "ranked": Message("Ranked"),
    "doubtful": Message("Worth a look"),
    "changed": Message("Just changed"),
}
VERDICTS = Message(
    "The verdict says how far to trust an answer: it is clear, contested (the neighbours "
    "disagree), tied, or unfamiliar (the query is unlike the training rows)."
)
VIEW_KEY = "prediction_filter"


@dataclass(frozen=True)
class Listed:
    """What the list was last turned to."""

    tables: tuple[int, int]  # the identities of the training table's origin and the queries'
    chosen: int
    view: str
    page: int


def show(analysis: Analysis, lookahead: Lookahead) -> None:
    bar = title_bar(tr("Predictions"), "predictions", VERDICTS.render())
    with st.container(key="predictions"), showing_errors():
        try:
            predictions = analysis.predictions()
        except MissingColumnsError as error:
            offer_to_do_without(analysis, error)
            return
        if predictions.empty:
            st.info(tr("Type a query, or upload some."))
            return
        with bar:
            _downloads(analysis, predictions)
        _table(analysis, lookahead)
        _verdict(analysis, predictions)


def offer_to_do_without(analysis: Analysis, error: MissingColumnsError) -> None:
    st.warning(markdown(error.message))
    if len(error.columns) < len(analysis.dataset().features):
        roles = dict.fromkeys(error.columns, Role.IGNORED)
        offer = plural("Classify without it", "Classify without them", len(roles))
        if not analysis.work.settings.has_label:
            offer = plural("Compare without it", "Compare without them", len(roles))
        st.button(
            offer.render(),
            key="do_without",
            on_click=action(actions.set_roles, analysis.work, roles),
        )


def _downloads(analysis: Analysis, predictions: pd.DataFrame) -> None:
    def as_csv() -> bytes:
        return to_csv(with_queries(analysis.queries().frame, analysis.predictions()))

    def as_workbook() -> bytes:
        evaluation = None
        with suppress(KNNError):  # the workbook then says why it has no scores
            evaluation = analysis.evaluation(*analysis.test_and_split())
        return to_xlsx(report(analysis.model(), analysis.queries(), analysis.notices(), evaluation))

    download_button("CSV", as_csv, "predictions.csv", key="download_predictions", type="tertiary")
    if len(predictions) <= EXCEL_ROWS:
        download_button(
            "Excel",
            as_workbook,
            "predictions.xlsx",
            need=(analysis.queries().frame.size + predictions.size) * PER_WORKBOOK_CELL,
            key="download_workbook",
            type="tertiary",
        )


def _table(analysis: Analysis, lookahead: Lookahead) -> None:
    view, page = "all", 1
    if (count := len(analysis.predictions())) >= BATCH:
        listed = _follow_the_work(analysis)
        with st.container(
            key="bar_views", horizontal=True, horizontal_alignment="distribute", gap="xsmall"
        ):
            view = (
                st.segmented_control(
                    tr("Show"),
                    list(VIEWS),
                    required=True,
                    format_func=lambda name: VIEWS[name].render(),
                    key=VIEW_KEY,
                    label_visibility="collapsed",
                    size="small",
                    persist_state="session",
                )
                or view
            )
            if (pages := math.ceil(len(_positions(analysis, view)) / PAGE_ROWS)) > 1:
                page = st.pagination(
                    pages,
                    default=min(listed.page, pages),
                    max_visible_pages=3,
                    key=f"predictions page {astuple(listed)}",  # a new pager starts at its default
                    persist_state="session",
                )
        doubtful, changed = (len(_positions(analysis, name)) for name in ("doubtful", "changed"))
        totals = Message(
            "{count:,} rows: {doubtful:,} worth a look, {changed:,} just changed.",
            count=count,
            doubtful=doubtful,
            changed=changed,
        )
        caption(joined([totals, *_class_counts(analysis)]))
    with st.container(key="answers"):
        lookahead.show(partial(_listing, view=view, first=(page - 1) * PAGE_ROWS))


def _follow_the_work(analysis: Analysis) -> Listed:
    """New queries are all shown, and a newly chosen one is turned to."""
    state, now = st.session_state, analysis.work.now
    tables, chosen = (id(now.training_origin), id(now.query_origin)), analysis.work.chosen_query
    last: Listed | None = state.get("predictions listed")
    view = state.get(VIEW_KEY, "all") if last and last.tables == tables else "all"
    if last and (last.tables, last.chosen) == (tables, chosen):
        listed = last if view == last.view else replace(last, view=view, page=1)
    else:
        view = view if chosen in _positions(analysis, view) else "all"
        place = int(np.argmax(_positions(analysis, view) == chosen))
        listed = Listed(tables, chosen, view, place // PAGE_ROWS + 1)
    state["predictions listed"] = listed
    if state.get(VIEW_KEY) != view:
        state[VIEW_KEY] = view
    return listed


def _positions(analysis: Analysis, view: str) -> Integers:
    predictions = analysis.predictions()
    if view == "ranked":
        model = analysis.model()
        return analysis.memo.get(
            "ranked",
            (predictions,),
            lambda: model.dataset.task.ranking(predictions, model.settings),
        )
    if view == "doubtful":
        return analysis.memo.get("doubtful", (predictions,), lambda: worst_first(predictions))
    return analysis.flips().index.to_numpy() if view == "changed" else np.arange(len(predictions))


def _listing(analysis: Analysis, view: str, first: int) -> Panel:
    predictions, flips = analysis.predictions(), analysis.flips()
    positions = _positions(analysis, view)[first : first + PAGE_ROWS]
    ids, dataset = analysis.query_ids(), analysis.dataset()
    chosen = analysis.position() if analysis.chosen_row() is None else None
    names = positions + 1 if ids is None else ids.iloc[positions]
    earlier = flips["before"][flips.index.isin(positions)].to_dict() if len(flips) else {}
    rows = [
        Row(
            [short_name(name), *_cells(analysis, position, answer, earlier.get(position))],
            "chosen" if position == chosen else "",
            position,
        )
        for position, name, answer in zip(
            positions.tolist(), names, predictions.iloc[positions].to_dict("records"), strict=True
        )
    ]
    columns = [
        tr("query") if ids is None else str(dataset.naming_column),
        tr("prediction"),
        tr("vote") if dataset.classes else tr("90% range"),
        tr("verdict"),
    ]
    return listing(
        columns,
        rows,
        "prediction_rows",
        HEIGHT,
        on_pick=lambda position: setattr(analysis.work, "chosen_query", position),
    )


def _cells(analysis: Analysis, position: int, answer: dict[Any, Any], before: Any) -> list[Cell]:
    reason = analysis.reason(position)
    verdict = {
        "text": term(answer["verdict"]).render(),
        "badge": answer["verdict"],
        "hint": reason.render(),
    }
    if answer["notes"]:
        hint = joined([reason, analysis.queries().note(position)], "; ")
        verdict |= {"aside": "ⓘ", "hint": hint.render()}
    if pd.isna(answer["prediction"]):
        return [{"text": "", "aside": reason.render()}, "", verdict]
    label = label_cell(
        analysis,
        answer["prediction"],
        aside="" if before is None else tr("was {answer}", answer=shown(before)),
    )
    classes = analysis.model().classes_
    if classes is None:
        return [label, _range(answer["low"], answer["high"]), verdict]
    shares = {name: share for name in classes if (share := answer.get(f"share_{name}"))}
    ranked = sorted(shares, key=lambda name: (name != answer["prediction"], -shares[name]))
    palette = palette_of(analysis)
    vote = {
        "text": f"{answer['vote_share']:.0%}",
        "aside": tr("tie") if answer["tied"] and answer["verdict"] != "tied" else "",
        "bar": [(palette.color(name), shares[name]) for name in ranked],
        "hint": ", ".join(f"{name} {shares[name]:.0%}" for name in ranked),
    }
    return [label, vote, verdict]


def _range(low: float, high: float) -> str:
    """Its ends are uncertain, so more than three digits would be false precision."""
    if pd.isna(low):
        return "–"
    digits = 2 - math.floor(math.log10(high - low or 1))
    return tr(
        "{low} to {high}",
        low=readable(round(low, digits), 9),
        high=readable(round(high, digits), 9),
    )


def _class_counts(analysis: Analysis) -> list[Message]:
    """The commonest answers, each with its count."""
    predictions = analysis.predictions()
    if analysis.dataset().classes is None:
        return []
    counts = analysis.memo.get(
        "class counts", (predictions,), predictions["prediction"].value_counts
    )
    each = [
        Message("{name} for {count:,}", name=quoted(name), count=count)
        for name, count in counts.head(MOST_COUNTED).items()
    ]
    listed = joined([*each, "…"] if len(counts) > MOST_COUNTED else each, ", ")
    return [Message("Predicted {counts}.", counts=listed)]


def _verdict(analysis: Analysis, predictions: pd.DataFrame) -> None:
    if (position := analysis.position()) is None:
        return
    verdict, name = predictions["verdict"].iloc[position], query_name(analysis, position)
    parts = [Message("Query {name}: {reason}", name=name, reason=analysis.reason(position))]
    if note := analysis.queries().note(position):
        parts.append(note)
    with progress_bar(Message("Checking verdicts")):
        record = analysis.track_record()
    if verdict in record.index:
        rows, score = int(record["rows"][verdict]), record["score"][verdict]
        if analysis.dataset().classes:
            result = Message(
                "On the training table, {right:,} of {rows:,} {verdict} answers were right",
                right=round(score * rows),
                rows=rows,
                verdict=quoted(term(verdict).render()),
            )
        else:
            result = Message(
                "On the training table, {verdict} answers were off by {error} on average",
                verdict=quoted(term(verdict).render()),
                error=readable(score, 3),
            )
        parts.append(result)
    caption(joined(parts, " · "))
