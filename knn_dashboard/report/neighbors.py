"""A query above its neighbours, in a report."""

from collections.abc import Iterator

from knn_core.explanation import Explanation
from knn_core.explanation.column_order import column_order
from knn_core.messages import Message
from knn_core.table.forms import Kind
from knn_dashboard.figures.neighbor_table import Lineup
from knn_dashboard.figures.style import Palette
from knn_dashboard.report.document import Block, chart, listing

PRINTED_FEATURES, PRINTED_UNUSED = 5, 2  # as many as fit across a sheet of paper


def neighbor_blocks(explanation: Explanation) -> Iterator[Block]:
    model = explanation.model
    palette = Palette(() if model.classes_ is None else model.classes_)
    lineup = Lineup(explanation, palette, column_order(model))
    yield listing(lineup.table(PRINTED_FEATURES, PRINTED_UNUSED))
    if (form := model.dataset.form) and form.kind is Kind.SERIES:
        yield chart(
            lineup.lines(form), Message("The query, as a thick line, over its neighbours"), 220
        )
        yield chart(lineup.part_lines(form), Message("What each distance is made of"), 180)
