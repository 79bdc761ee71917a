"""The predictions panel: an answer and a verdict for every query."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.arrays import Integers
from knn_core.errors import MissingColumnsError, counted
from knn_core.explanation import report
from knn_core.messages import quoted
from knn_core.table.model import with_queries
from knn_core.table.verdicts import worst_first
from knn_core.writing import EXCEL_ROWS, to_csv, to_xlsx
from knn_dashboard.figures.style import shown
from knn_dashboard.state import actions
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, palette_of, query_name
from knn_dashboard.views.internals.components import Cell, Panel, Row, listing
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import (
    caption,
    markdown,
    progress_bar,
    showing_errors,
)
from knn_dashboard.views.widgets import action, pager, title_bar

PAGE_ROWS, BATCH = 50, 6
VIEWS = {"all": "All", "doubtful": "Worth a look", "changed": "Just changed"}


def show(analysis: Analysis, lookahead: Lookahead) -> None:
    bar = title_bar("Predictions", "predictions")
    with st.container(key="predictions"), showing_errors():
        try:
            predictions = analysis.predictions()
        except MissingColumnsError as error:
            _offer_to_do_without(analysis, error)
            return
        if predictions.empty:
            st.info("Type a query above, or upload some.")
            return
        with bar:
            _downloads(analysis, predictions)
        _table(analysis, lookahead)
        _verdict(analysis, predictions)


def _offer_to_do_without(analysis: Analysis, error: MissingColumnsError) -> None:
    st.warning(markdown(str(error)))
    if len(error.columns) < len(analysis.dataset().features):
        roles = dict.fromkeys(error.columns, "ignored")
        st.button(
            f"Classify without {'it' if len(roles) == 1 else 'them'}",
            key="do_without",
            on_click=action(actions.set_roles, analysis.work, roles),
        )


def _downloads(analysis: Analysis, predictions: pd.DataFrame) -> None:
    model, queries, notices = analysis.model(), analysis.queries(), analysis.notices()
    look: dict[str, Any] = {"on_click": "ignore", "type": "tertiary", "icon": ":material/download:"}
    st.download_button(
        "CSV",
        lambda: to_csv(with_queries(queries.frame, predictions)),
        "predictions.csv",
        "text/csv",
        key="download_predictions",
        **look,
    )
    if len(predictions) <= EXCEL_ROWS:
        st.download_button(
            "Excel",
            lambda: to_xlsx(report(model, queries, notices)),
            "predictions.xlsx",
            key="download_workbook",
            **look,
        )


def _table(analysis: Analysis, lookahead: Lookahead) -> None:
    view = "all"
    if (count := len(analysis.predictions())) >= BATCH:
        view = st.segmented_control(
            "Show",
            list(VIEWS),
            default=view,
            required=True,
            format_func=VIEWS.__getitem__,
            key="prediction_filter",
            label_visibility="collapsed",
            size="small",
        )
        doubtful, changed = (len(_positions(analysis, name)) for name in ("doubtful", "changed"))
        caption(f"{counted(count, 'row')}: {doubtful:,} worth a look, {changed:,} just changed.")
    place = st.container()
    page = pager("predictions page", len(_positions(analysis, view)), PAGE_ROWS)
    with place:
        lookahead.show(partial(_listing, view=view, first=page.start))


def _positions(analysis: Analysis, view: str) -> Integers:
    predictions = analysis.predictions()
    if view == "doubtful":
        return analysis.memo.get("doubtful", (predictions,), lambda: worst_first(predictions))
    return analysis.flips().index.to_numpy() if view == "changed" else np.arange(len(predictions))


def _listing(analysis: Analysis, view: str, first: int) -> Panel:
    predictions, flips = analysis.predictions(), analysis.flips()
    positions = _positions(analysis, view)[first : first + PAGE_ROWS]
    ids, dataset, chosen = analysis.query_ids(), analysis.dataset(), analysis.position()
    names = positions + 1 if ids is None else ids.iloc[positions]
    earlier = flips["before"][flips.index.isin(positions)].to_dict() if len(flips) else {}
    rows = [
        Row(
            [shown(name), *_cells(analysis, answer, earlier.get(position))],
            "chosen" * (position == chosen),
            position,
        )
        for position, name, answer in zip(
            positions.tolist(), names, predictions.iloc[positions].to_dict("records"), strict=True
        )
    ]
    columns = [
        "query" if ids is None else str(dataset.id_column),
        "prediction",
        "vote" if dataset.classes else "spread",
        "verdict",
    ]
    return listing(
        columns,
        rows,
        "prediction_rows",
        178,
        on_pick=lambda position: setattr(analysis.work, "chosen_query", position),
    )


def _cells(analysis: Analysis, answer: dict[Any, Any], before: Any) -> list[Cell]:
    verdict = {"text": answer["verdict"], "badge": answer["verdict"], "hint": answer["reason"]}
    if answer["notes"]:
        verdict |= {"aside": "ⓘ", "hint": f"{answer['reason']}. {answer['notes']}."}
    if pd.isna(answer["prediction"]):
        return [{"text": "", "aside": answer["reason"]}, "", verdict]
    label = label_cell(
        analysis, answer["prediction"], aside="" if before is None else f"was {shown(before)}"
    )
    classes = analysis.model().classes_
    if classes is None:
        return [label, f"± {answer['spread']:.3g}", verdict]
    shares = {name: share for name in classes if (share := answer.get(f"share_{name}"))}
    ranked = sorted(shares, key=lambda name: (name != answer["prediction"], -shares[name]))
    palette = palette_of(analysis)
    vote = {
        "text": f"{answer['vote_share']:.0%}",
        "aside": "tie" * (answer["tied"] and answer["verdict"] != "tied"),
        "bar": [(palette.color(name), shares[name]) for name in ranked],
        "hint": ", ".join(f"{name} {shares[name]:.0%}" for name in ranked),
    }
    return [label, vote, verdict]


def _verdict(analysis: Analysis, predictions: pd.DataFrame) -> None:
    if (position := analysis.position()) is None:
        return
    verdict, reason, notes = (predictions[n].iloc[position] for n in ("verdict", "reason", "notes"))
    text = f"Query {query_name(analysis, position)}: {reason[0].lower()}{reason[1:]}."
    text += f" {notes}." if notes else ""
    with progress_bar("Checking verdicts"):
        record = analysis.track_record()
    if verdict in record.index:
        rows, score = int(record["rows"][verdict]), record["score"][verdict]
        result = (
            f"right {counted(round(score * rows), 'time')} out of {rows:,}"
            if analysis.dataset().classes
            else f"off by {score:.3g} on average"
        )
        text += f" On the training table, {quoted(verdict)} answers were {result}."
    caption(text)
