"""Why this answer: the vote, each column's part in the distance, and the answer at every k."""

import streamlit as st

from knn_core.explanation import Explanation
from knn_core.messages import Message, quoted, readable, tr
from knn_core.table.forms import Kind
from knn_dashboard.figures import reasons
from knn_dashboard.figures.listing import Row
from knn_dashboard.figures.style import shown
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.cells import label_cell, palette_of
from knn_dashboard.views.classify import neighbors
from knn_dashboard.views.internals.components import chart, listing
from knn_dashboard.views.messages import caption, markdown

MOST_NEIGHBORS, MOST_FEATURES, MOST_FLIPS = 12, 200, 100


def show(analysis: Analysis) -> None:
    explanation = analysis.explanation()
    if explanation is None:
        st.caption(tr("Enter a query first."))
        return
    model, palette = explanation.model, palette_of(analysis)
    if not model.dataset.has_label:
        _parts(analysis, explanation)
        _comparison(explanation)
        return
    is_vote = model.classes_ is not None
    st.container(key="sentence").markdown(markdown(explanation.sentence()))
    left, right = st.columns(2, gap="medium")
    with left:
        if is_vote:
            st.subheader(tr("The vote"), anchor=False)
            chart(
                reasons.vote_bar(explanation.vote_shares(), palette),
                "vote_bar",
                tr("Shares of the vote"),
                40,
            ).show()
        st.subheader(tr("The answer at every k"), anchor=False)
        strip = reasons.answer_strip(
            explanation.by_k(), model.settings.k, palette if is_vote else None
        )
        chart(strip, "k_strip", tr("The answer at every k"), 125 if is_vote else 220).show()
        _flips(analysis)
    with right:
        _parts(analysis, explanation)
    _comparison(explanation)


def _name(explanation: Explanation, row: int) -> str:
    dataset = explanation.model.dataset
    if not dataset.has_label:
        return tr("row {row}", row=dataset.rows[row] + 1)
    label = dataset.task.as_labels(dataset.labels[[row]]).iloc[0]
    return tr("row {row}: {label}", row=dataset.rows[row] + 1, label=shown(label))


def _parts(analysis: Analysis, explanation: Explanation) -> None:
    st.subheader(tr("What each distance is made of"), anchor=False)
    form, description = explanation.model.dataset.form, tr("Each column's part of each distance")
    if form and form.kind is Kind.IMAGE:
        neighbors.shortlist(analysis, explanation, "distance_parts").show()
        caption(Message("The stronger a pixel's shade, the larger its part of the distance."))
        return
    if form and form.kind is Kind.SERIES:
        chart(
            neighbors.lineup(analysis).part_lines(form), "distance_parts", description, 220
        ).show()
        caption(Message("Each line is a neighbour, and its values add up to its distance."))
        return
    rows = explanation.ranking(min(explanation.seated, MOST_NEIGHBORS)).rows
    figure = reasons.distance_parts(
        explanation.distance_shares(rows), [_name(explanation, row) for row in rows]
    )
    chart(
        figure,
        "distance_parts",
        description,
        60 + 30 * len(rows) + 50 * (len(explanation.values) > 5),
    ).show()
    caption(explanation.model.fitted.space.wording.parts)


def _comparison(explanation: Explanation) -> None:
    st.subheader(tr("Side by side"), anchor=False)
    seated = explanation.ranking(min(explanation.seated, 100)).rows.tolist()
    winner, rival = explanation.contrast() or (seated[0], None)
    options = list(dict.fromkeys([winner, *seated]))
    row = st.selectbox(
        tr("Compare the query with"),
        options,
        format_func={row: _name(explanation, row) for row in options}.__getitem__,
        width=360,
    )
    compared = [row] if rival in (None, row) else [row, rival]
    tables = [explanation.comparison(n) for n in compared if n is not None]
    columns = [tr("column"), tr("query")]
    for n in compared:
        columns += [_name(explanation, n), tr("part of the distance")]
    rows = [
        Row(
            [
                str(name),
                shown(tables[0]["query"][name]),
                *(
                    text
                    for t in tables
                    for text in (shown(t["row"][name]), readable(t["distance"][name]))
                ),
            ]
        )
        for name in tables[-1]["distance"].nlargest(MOST_FEATURES).index
    ]
    rows.append(
        Row(
            [
                tr("distance"),
                "",
                *(text for t in tables for text in ("", readable(t["distance"].sum()))),
            ],
            "chosen",
        )
    )
    listing(columns, rows, "comparison", 330, [False] + [True] * (len(columns) - 1)).show()
    if len(tables) == 2:
        most = (tables[1]["distance"] - tables[0]["distance"]).idxmax()
        caption(
            Message(
                "The right-hand row is the nearest of the runner-up class, and {name} counts "
                "against it most.",
                name=quoted(most),
            )
        )


def _flips(analysis: Analysis) -> None:
    st.subheader(tr("What the last change did"), anchor=False)
    flips = analysis.flips()
    if flips.empty:
        caption(Message("No prediction changed."))
        return
    rows = [
        Row([str(position + 1), label_cell(analysis, before), label_cell(analysis, after)])
        for position, before, after in flips.head(MOST_FLIPS).itertuples(name=None)
    ]
    listing([tr("query"), tr("was"), tr("is now")], rows, "flips", 180).show()
    caption(
        Message(
            "{changed:,} of {total:,} predictions changed.",
            changed=len(flips),
            total=len(analysis.predictions()),
        )
    )
