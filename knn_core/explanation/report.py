"""The sheets of a workbook to file: predictions, their neighbours, the settings and the scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array
from knn_core.errors import KNNError
from knn_core.evaluation import Evaluation, evaluate
from knn_core.explanation.column_order import column_order
from knn_core.explanation.ranking import Ranking, rank, ranking_table
from knn_core.messages import Message
from knn_core.search import Neighbors
from knn_core.table import TableModel
from knn_core.table.model import with_queries
from knn_core.table.roles import Column
from knn_core.table.settings import DIALS
from knn_core.terms import term

MOST_NEIGHBOR_CELLS = 200_000
LISTED_PAST_K = 20


def report(
    model: TableModel,
    queries: Any,
    notices: Sequence[Message] | None = None,
    evaluation: Evaluation | None = None,
) -> dict[str, pd.DataFrame]:
    """Frames by sheet name, for `knn_core.writing.to_xlsx`.

    `notices` replace the model's own, and `evaluation` its scores by cross-validation.
    """
    batch, dataset = model.read(queries), model.dataset
    width = model.settings.k * (len(dataset.columns) + 6)
    listed = min(len(batch.frame), max(MOST_NEIGHBOR_CELLS // width, 1))
    facts = [
        ("label", model.target_),
        ("training rows", len(dataset.rows)),
        *((name, getattr(model.settings, name)) for name in DIALS),
        *((f"column: {c.name}", _described(c)) for c in dataset.columns),
        *((f"weight: {name}", weight) for name, weight in model.settings.column_weights.items()),
        *(("notice", notice) for notice in (model.notices_ if notices is None else notices)),
    ]
    if listed < len(batch.frame):
        facts.append(
            (
                "notice",
                Message("Neighbours are listed for the first {count:,} queries.", count=listed),
            )
        )
    return {
        "predictions": with_queries(batch.frame, model.predict(batch)),
        "neighbours": neighbor_sheet(model, batch.frame.iloc[:listed]),
        "settings": _facts_sheet("setting", facts),
    } | _score_sheets(model, evaluation)


def _described(column: Column) -> Message:
    role, kind = term(column.role), term(column.type)
    return Message("{role}, {type} ({reason})", role=role, type=kind, reason=column.reason)


def _facts_sheet(heading: str, facts: Sequence[tuple[str, Any]]) -> pd.DataFrame:
    """The names stay in English, for programs. Sentences are in the reader's language."""
    rows = [(name, fact.render() if isinstance(fact, Message) else fact) for name, fact in facts]
    return pd.DataFrame(rows, columns=[heading, "value"])


def _score_sheets(model: TableModel, evaluation: Evaluation | None) -> dict[str, pd.DataFrame]:
    try:
        evaluation = evaluation or evaluate(model)
    except KNNError as error:  # too few rows to hold any out
        return {"scores": _facts_sheet("score", [("notice", error.message)])}
    facts = [*evaluation.scores.items(), ("method", evaluation.method)]
    facts += [("notice", notice) for notice in evaluation.notices]
    return {
        "scores": _facts_sheet("score", facts),
        "held-out predictions": evaluation.table().sort_values("row"),
    }


def neighbor_sheet(model: TableModel, queries: Any) -> pd.DataFrame:
    """A row for each query and each training row with a seat, up to 20 more than k for ties."""
    batch, voters, k = model.read(queries), model.voters, model.settings.k
    count = min(k + LISTED_PAST_K, len(voters.labels))

    def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
        return rank(voters, neighbors, k, count)

    ranking = Ranking(*voters.index.search(batch.points, count, summarise))
    positions, ranks = np.nonzero((ranking.seats > 0) & ~batch.blank[:, None])
    seated = ranking.at((positions, ranks))
    sheet = ranking_table(model.dataset, seated, ranks + 1, column_order(model))
    sheet.insert(0, "query", positions + 1, allow_duplicates=True)
    return sheet
