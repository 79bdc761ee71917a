"""What a learnt distance made of the columns: which count, and where along each."""

import streamlit as st

from knn_core.explanation.influence import along_categories, along_number, column_shares
from knn_core.messages import Message, plural, tr
from knn_dashboard.figures import influence, scores
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.views.internals.components import chart
from knn_dashboard.views.messages import caption

HEIGHT = 320
MOST_LISTED = 200


def show(analysis: Analysis) -> None:
    model = analysis.model()
    if (lesson := model.fitted.lesson) is None:
        return
    st.subheader(tr("What was learnt"), anchor=False)
    if changed := lesson.changed_rows(model.dataset):
        caption(
            plural(
                "{count} row has changed since this was learnt; tuning learns it again.",
                "{count:,} rows have changed since this was learnt; tuning learns it again.",
                changed,
            )
        )
    shares = analysis.memo.get("column shares", (model.fitted,), lambda: column_shares(model))
    left, right = st.columns(2, gap="medium")
    with left:
        bars = scores.column_bars(shares, tr("share of the distance"), scores.PERCENT)
        chart(bars, "learnt_columns", tr("How much each column counts"), HEIGHT + 70).show()
        caption(Message("How much each column counts, between two rows taken at random."))
    with right:
        _along_a_column(analysis, list(shares.index[shares > 0]))


def _along_a_column(analysis: Analysis, names: list[str]) -> None:
    model = analysis.model()
    places = {f.name: place for place, f in enumerate(model.dataset.features) if not f.contents}
    if not (names := [name for name in names if name in places][:MOST_LISTED]):
        return
    name = st.selectbox(tr("Where differences matter, along"), names, key="learnt_column")
    feature = model.dataset.features[places[name]]
    if feature.is_category:
        figure = influence.categories(along_categories(model, places[name]))
        reading = Message("Categories that lie close together count as nearly the same.")
    else:
        figure = influence.number(along_number(model, places[name]), feature)
        reading = Message("Where the line is steep, a small difference puts rows far apart.")
    chart(figure, "learnt_along", tr("Where differences matter"), HEIGHT - 14).show()
    caption(reading)
