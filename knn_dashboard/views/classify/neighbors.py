"""The neighbour table: the chosen query above the rows nearest to it, any of which can be next."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.explanation import Explanation
from knn_core.explanation.ranking import ranking_table
from knn_core.messages import Message, tr
from knn_core.table.forms import Form, Kind
from knn_core.terms import term
from knn_dashboard.figures.neighbor_table import Lineup
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import palette_of, query_name, row_name
from knn_dashboard.views.internals.components import Panel, chart, listing
from knn_dashboard.views.internals.lookahead import Lookahead
from knn_dashboard.views.messages import caption, ignoring_errors, markdown
from knn_dashboard.views.widgets import action, pager

MOST_FEATURES, MOST_UNUSED = 60, 30  # "All rows" has every column
PAGE_CELLS = 200_000
HEIGHT = 262
OWN_HEADINGS = ("rank", "row", "distance", "seat", "vote")


def title(analysis: Analysis) -> str:
    with ignoring_errors():
        if (row := analysis.chosen_row()) is not None:
            return markdown(
                Message("Nearest neighbours of row {name}", name=row_name(analysis, row))
            )
        if (position := analysis.position()) is not None:
            name = query_name(analysis, position)
            return markdown(Message("Nearest neighbours of query {name}", name=name))
    return tr("Nearest neighbours")


def show(analysis: Analysis, lookahead: Lookahead, bar: DeltaGenerator) -> None:
    explanation, work = None, analysis.work
    with ignoring_errors():
        explanation = analysis.explanation()
    if work.chosen_row is not None and len(work.workspace.queries):
        bar.button(
            tr("Back to the queries"),
            key="back_to_queries",
            type="tertiary",
            on_click=action(work.choose_row, None),
        )
    everyone = bar.toggle(tr("All rows"), key="all_neighbors")
    with st.container(key="neighbors"):
        if explanation is None:
            st.caption(tr("They appear here once there is an answer."))
            return
        form = analysis.dataset().form
        if everyone:
            _all_rows(analysis, explanation)
        elif form and form.kind is Kind.SERIES:
            left, right = st.columns([9, 11], gap="medium")
            with left:
                lookahead.show(_of_chosen_query)
            with right:
                lookahead.show(partial(_lines, form=form))
        else:
            lookahead.show(_of_chosen_query)
    if explanation.absent is not None and analysis.dataset().has_label:
        remark = Message("With this row left out: {answer}")
        if explanation.model.fitted.space.learns_from_labels:
            remark = Message("Without this row's vote, in a distance learnt from it too: {answer}")
        caption(remark.filled(answer=explanation.sentence()))


def lineup(analysis: Analysis, explanation: Explanation | None = None) -> Lineup:
    """By default, of the chosen query."""
    explanation = explanation or analysis.explanation()
    assert explanation is not None
    return Lineup(explanation, palette_of(analysis), analysis.column_order())


def shortlist(
    analysis: Analysis,
    explanation: Explanation | None,
    key: str,
    on_pick: Callable[[int], None] | None = None,
) -> Panel:
    table = lineup(analysis, explanation).table(MOST_FEATURES, MOST_UNUSED)
    return listing(
        table.headings,
        table.rows,
        key,
        HEIGHT,
        table.numeric,
        on_pick,
        pinned=table.query,
        is_sideways=table.has_pictures,
        pick_hint=tr("Click to see this row's own neighbours"),
    )


def _of_chosen_query(analysis: Analysis) -> Panel:
    return shortlist(analysis, None, "neighbor_rows", analysis.work.choose_row)


def _lines(analysis: Analysis, form: Form) -> Panel:
    description = tr("The query, as a thick line, over its neighbours")
    return chart(lineup(analysis).lines(form), "neighbor_lines", description, HEIGHT)


def _all_rows(analysis: Analysis, explanation: Explanation) -> None:
    """A large table comes a page at a time, as a sorted copy of it would fill the memory."""
    dataset, place = analysis.dataset(), st.container()
    page = pager("all rows page", len(dataset.rows), max(PAGE_CELLS // len(dataset.columns), 10))

    def ranked() -> pd.DataFrame:
        ranking = explanation.ranking(page.stop).at(page)
        ranks = page.start + np.arange(len(ranking.rows)) + 1
        return ranking_table(dataset, ranking, ranks, analysis.column_order())

    table = analysis.memo.get("everyone", (explanation, page.start), ranked)
    rows, key = table["row"].to_numpy() - 1, f"all rows {id(explanation)} {page.start}"

    def choose() -> None:
        for position, _ in st.session_state[key]["selection"]["cells"]:
            analysis.work.choose_row(int(rows[position]))

    place.dataframe(
        table,
        key=key,
        column_config={name: term(name).render() for name in OWN_HEADINGS},
        hide_index=True,
        height=HEIGHT,
        row_height=29,
        placeholder="",
        selection_mode="single-cell",
        on_select=action(choose),
    )
