"""The neighbour table: who voted for the chosen query, by rank."""

from fractions import Fraction

import pandas as pd
import streamlit as st

from knn_core.explanation import Explanation
from knn_dashboard.figures.style import shown
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, query_name
from knn_dashboard.views.internals.components import Panel, Row, listing
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import ignoring_errors, markdown
from knn_dashboard.views.widgets import title_bar

MOST_COLUMNS, MOST_ROWS = 45, 120
HEIGHT = 262


def show(analysis: Analysis, lookahead: Lookahead) -> None:
    explanation = None
    with ignoring_errors():
        explanation = analysis.explanation()
    whose = f" of query {query_name(analysis, explanation.position)}" if explanation else ""
    everyone = title_bar(markdown(f"Nearest neighbours{whose}"), "neighbors").toggle(
        "All rows", key="all_neighbors"
    )
    with st.container(key="neighbors"):
        if explanation is None:
            st.caption("They appear here once there is an answer.")
        elif everyone:
            table = analysis.memo.get(
                "everyone", (explanation,), lambda: explanation.neighbors(everyone=True)
            )
            st.dataframe(table, hide_index=True, height=HEIGHT, row_height=29, placeholder="")
        else:
            lookahead.show(_of_chosen_query)


def _of_chosen_query(analysis: Analysis) -> Panel:
    explanation = analysis.explanation()
    assert explanation is not None
    return shortlist(analysis, explanation, "neighbor_rows")


def shortlist(analysis: Analysis, explanation: Explanation, key: str) -> Panel:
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
            rows.append(Row([f"and {skipped:,} more"]))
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
        rows.append(Row([f"and {explanation.seated - last_rank:,} more"]))
    names = [name for name in table.columns if name != "seat"]
    numeric = [False] * distance + [
        dtype.kind in "iuf" for dtype in table.dtypes.iloc[distance + 1 :]
    ]
    return listing(names, rows, key, HEIGHT, numeric)


def _distance_format(table: pd.DataFrame) -> str:
    """Four decimals; or more digits, so that a row that missed does not seem to be tied."""
    distances, is_seated = table["distance"].to_numpy(), table["seat"].to_numpy() > 0
    last, missed = distances[is_seated].max(), distances[~is_seated].min(initial=float("inf"))
    formats = [".4f"] * bool(0.01 <= last < 1e5) + [f".{digits}g" for digits in range(5, 12)]
    return next((f for f in formats if format(last, f) != format(missed, f)), formats[-1])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.02 or not share else f"{100 * share:.2g}%"


def _fraction(seat: float) -> str:
    return "" if seat == 1 else f"{Fraction(seat).limit_denominator(10**7)} seat"
