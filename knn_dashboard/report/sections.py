"""What a report says."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core import KNNError, TableModel, explain, k_curve
from knn_core.arrays import Integers
from knn_core.evaluation import Evaluation, readout
from knn_core.evaluation.audit import Audit
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.explanation import Explanation
from knn_core.explanation.axes import best_axes, suits_a_map
from knn_core.explanation.plane import Plane
from knn_core.explanation.scored import explain_scored
from knn_core.messages import Message, joined, quoted
from knn_core.table.queries import Queries
from knn_core.terms import term
from knn_dashboard.figures import scores
from knn_dashboard.figures.neighborhood import neighborhood
from knn_dashboard.figures.style import Palette
from knn_dashboard.report.document import (
    Block,
    Section,
    as_html,
    bullets,
    chart,
    paragraph,
    table,
    tiles,
)
from knn_dashboard.report.neighbors import neighbor_blocks

MOST_ROWS = 100
MOST_REASONS = 20  # a longer list goes without them, or it would fill pages


@dataclass(frozen=True)
class Report:
    name: str  # of the training table
    model: TableModel
    notices: Sequence[Message]  # on how the table was read
    evaluation: Evaluation
    method: Message  # from `readout.method`
    audit: Audit
    queries: Queries | None = None
    position: int | None = None  # of the chosen query

    def to_html(self) -> bytes:
        sections = [
            Section(Message("Scores"), list(self._scores())),
            Section(Message("Worth checking"), list(self._warnings())),
            Section(Message("Predictions"), list(self._predictions())),
            Section(Message("Charts"), list(self._charts())),
            data_section(self.model, self.notices),
        ]
        title = Message(
            "Predicting {label} from {table}",
            label=quoted(self.model.target_, 80),
            table=quoted(self.name, 80),
        )
        return as_html(title, sections)

    @property
    def _palette(self) -> Palette:
        return Palette(() if self.model.classes_ is None else self.model.classes_)

    def _scores(self) -> Iterator[Block]:
        evaluation = self.evaluation
        yield tiles(readout.readings(evaluation))
        yield paragraph(self.method)
        if not isinstance(evaluation, ClassEvaluation):
            return
        if evaluation.positive is not None:
            yield paragraph(readout.class_of_interest(evaluation, evaluation.positive))
            yield tiles(readout.of_counts(evaluation.counts(evaluation.positive)))
        per_class = evaluation.per_class().round(3).reset_index(names="class").head(MOST_ROWS)
        yield table(per_class, list(map(term, per_class.columns)))

    def _warnings(self) -> Iterator[Block]:
        found = [*self.evaluation.notices, *(finding.message for finding in self.audit.findings)]
        yield bullets([*found, *self.audit.closing_remarks()])

    def _predictions(self) -> Iterator[Block]:
        if self.queries is None or self.position is None:
            yield from self._held_out_predictions()
            return
        model, queries, position = self.model, self.queries, self.position
        answers = model.answer(queries)
        order: Integers = np.arange(len(answers.table))
        if model.settings.cutoff is not None:
            yield paragraph(Message("The likeliest members of the class of interest come first."))
            order = model.dataset.task.ranking(answers.table, model.settings)
        listed = answers.table.iloc[order[:MOST_ROWS]]
        shown = listed[[name for name in listed if name in _PREDICTION_COLUMNS]].assign(
            verdict=[term(verdict).render() for verdict in listed["verdict"]],
            reason=[answers.reasons[reason].render() for reason in listed["reason"]],
        )
        if len(order) > MOST_REASONS:
            shown = shown.drop(columns="reason")
        headings: list[str] = [term("query"), *map(term, shown.columns)]
        shown.insert(0, "query", order[:MOST_ROWS] + 1)
        if (ids := queries.places.get(model.dataset.id_column or "")) is not None:
            shown.insert(1, "id", queries.frame.iloc[order[:MOST_ROWS], ids].to_numpy())
            headings.insert(1, str(model.dataset.id_column))
        yield table(shown.round({"vote_share": 3}), headings)
        yield from _cut_short(len(order))
        explanation = explain(model, queries, position)
        heading = Message("The neighbours of query {number:,}:", number=position + 1)
        yield from _neighbors(heading, explanation)
        axes = None if suits_a_map(model.dataset) else best_axes(model.dataset)
        plane = Plane(model, queries, position, axes)
        figure = neighborhood(plane, model, self._palette, answers.table, explanation)
        yield chart(figure, Message("The query among the training rows"), 420)

    def _held_out_predictions(self) -> Iterator[Block]:
        evaluation = self.evaluation
        order = evaluation.mistakes()
        if not len(order):
            yield paragraph(Message("No queries were given, and every held-out row was right."))
            order = np.arange(1)
        else:
            yield paragraph(
                Message("No queries were given, so these are the worst held-out mistakes.")
            )
            worst = evaluation.table().iloc[order[:20]]
            worst = worst[[name for name in worst.columns if not name.startswith("share_")]]
            yield table(worst, list(map(term, worst.columns)))
        heading = Message("The neighbours of row {number:,}:", number=evaluation.rows[order[0]] + 1)
        yield from _neighbors(heading, explain_scored(self.model, evaluation, int(order[0])))

    def _charts(self) -> Iterator[Block]:
        with suppress(KNNError):  # a table can be too small to leave a row out of
            figure = scores.by_k(k_curve(self.model), self.model.settings.k)
            yield chart(figure, Message("The score at every k"))
        for each in scores.of_evaluation(self.evaluation, self._palette):
            yield chart(each.figure, each.title, each.height)


_PREDICTION_COLUMNS = ("prediction", "vote_share", "low", "high", "verdict", "reason")


def data_section(model: TableModel, notices: Sequence[Message]) -> Section:
    return Section(Message("The data, and what was guessed"), list(_data(model, notices)))


def _data(model: TableModel, notices: Sequence[Message]) -> Iterator[Block]:
    dataset = model.dataset
    yield paragraph(
        Message(
            "The table has {rows:,} rows and {columns:,} columns. The settings are {settings}.",
            rows=len(dataset.frame),
            columns=len(dataset.columns),
            settings=model.settings.summary(),
        )
    )
    yield bullets(notices)
    facts = [
        (c.name, term(c.role), term(c.type), len(dataset.frame) - c.profile.filled, c.reason)
        for c in dataset.columns[:MOST_ROWS]
    ]
    headings = list(map(term, ("name", "role", "type", "blanks", "reason")))
    yield table(pd.DataFrame(facts, dtype=object), headings)
    yield from _cut_short(len(dataset.columns))


def _neighbors(heading: Message, explanation: Explanation) -> Iterator[Block]:
    yield paragraph(joined([heading, explanation.sentence()]))
    yield from neighbor_blocks(explanation)


def _cut_short(count: int) -> Iterator[Block]:
    if count > MOST_ROWS:
        yield paragraph(
            Message("The first {shown:,} of {count:,} are listed.", shown=MOST_ROWS, count=count)
        )
