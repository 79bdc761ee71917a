"""The neighbour table: who voted for the chosen query, by rank."""

from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.explanation import Explanation
from knn_core.explanation.ranking import ranking_table
from knn_core.messages import Message, tr
from knn_dashboard.figures.style import shown
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, query_name
from knn_dashboard.views.internals.components import Cell, Panel, Row, listing
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import ignoring_errors, markdown
from knn_dashboard.views.widgets import pager

MOST_COLUMNS, MOST_ROWS = 45, 120
PAGE_CELLS = 200_000
HEIGHT = 262


def title(analysis: Analysis) -> str:
    with ignoring_errors():
        if (position := analysis.position()) is not None:
            name = query_name(analysis, position)
            return markdown(Message("Nearest neighbours of query {name}", name=name))
    return tr("Nearest neighbours")


def show(
    analysis: Analysis, lookahead: Lookahead, bar: DeltaGenerator, *, with_query: bool = False
) -> None:
    """`with_query` puts the query's own cells above theirs, for when its grid is not in view."""
    explanation = None
    with ignoring_errors():
        explanation = analysis.explanation()
    everyone = bar.toggle(tr("All rows"), key="all_neighbors")
    with st.container(key="neighbors"):
        if explanation is None:
            st.caption(tr("They appear here once there is an answer."))
        elif everyone:
            _all_rows(analysis, explanation)
        else:
            lookahead.show(partial(_of_chosen_query, with_query=with_query))


def _all_rows(analysis: Analysis, explanation: Explanation) -> None:
    """A large table comes a page at a time, as a sorted copy of it would fill the memory."""
    dataset, place = analysis.dataset(), st.container()
    page = pager("all rows page", len(dataset.rows), max(PAGE_CELLS // len(dataset.features), 10))

    def ranked() -> pd.DataFrame:
        ranking = explanation.ranking(page.stop).at(page)
        return ranking_table(dataset, ranking, np.arange(page.start, page.stop) + 1)

    table = analysis.memo.get("everyone", (explanation, page.start), ranked)
    place.dataframe(table, hide_index=True, height=HEIGHT, row_height=29, placeholder="")


def _of_chosen_query(analysis: Analysis, *, with_query: bool) -> Panel:
    explanation = analysis.explanation()
    assert explanation is not None
    return shortlist(analysis, explanation, "neighbor_rows", with_query=with_query)


def shortlist(
    analysis: Analysis, explanation: Explanation, key: str, *, with_query: bool = False
) -> Panel:
    table = explanation.neighbors()
    if table.shape[1] > MOST_COLUMNS:
        table = table.iloc[:, :MOST_COLUMNS]
    if len(table) > MOST_ROWS:
        table = table.drop(table.index[MOST_ROWS - 6 : -6])
    distance = list(table.columns).index("distance")
    label = distance - 1
    rows, last_rank, number = [], 0, _distance_format(table)
    for values in table.to_numpy(object):
        if skipped := values[0] - last_rank - 1:
            rows.append(Row([tr("and {count:,} more", count=skipped)]))
        last_rank, (length, seat, vote) = values[0], values[distance : distance + 3]
        cells = [
            *map(shown, values[:label]),
            label_cell(analysis, values[label]),
            f"{length:{number}}",
            {"text": _percent(vote), "aside": _fraction(seat)} if seat else "–",
            *map(shown, values[distance + 3 :]),
        ]
        rows.append(Row(cells, "" if seat else "muted"))
    if last_rank < explanation.seated:
        rows.append(Row([tr("and {count:,} more", count=explanation.seated - last_rank)]))
    ours = {"rank": tr("rank"), "row": tr("row"), "distance": tr("distance"), "vote": tr("vote")}
    names = [ours.get(name, name) for name in table.columns if name != "seat"]
    numeric = [False] * distance + [
        dtype.kind in "iuf" for dtype in table.dtypes.iloc[distance + 1 :]
    ]
    pinned = _query_cells(analysis, explanation.position)[: len(names)] if with_query else []
    return listing(names, rows, key, HEIGHT, numeric, pinned=pinned)


def _query_cells(analysis: Analysis, position: int) -> list[Cell]:
    """The query as a row of the neighbour table: it has no distance and no vote."""
    queries, ids, dataset = analysis.queries(), analysis.query_ids(), analysis.dataset()
    row = queries.frame.iloc[[position]].to_numpy(object)[0]
    cells: list[Cell] = [tr("query"), f"{position + 1:,}"]
    if dataset.id_column:
        cells.append("" if ids is None else shown(ids.iloc[position]))
    features = [shown(row[queries.places[name]]) for name in dataset.feature_names]
    return [*cells, "?", "", "", *features]


def _distance_format(table: pd.DataFrame) -> str:
    """Four decimals; or more digits, so that a row that missed does not seem to be tied."""
    distances, is_seated = table["distance"].to_numpy(), table["seat"].to_numpy() > 0
    last, missed = distances[is_seated].max(), distances[~is_seated].min(initial=float("inf"))
    formats = [f".{digits}g" for digits in range(5, 12)]
    if 0.01 <= last < 1e5:
        formats.insert(0, ".4f")
    return next((f for f in formats if format(last, f) != format(missed, f)), formats[-1])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.02 or not share else f"{100 * share:.2g}%"


def _fraction(seat: float) -> str:
    return "" if seat == 1 else tr("{part} seat", part=str(Fraction(seat).limit_denominator(10**7)))
