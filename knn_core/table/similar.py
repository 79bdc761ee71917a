"""Similar rows: the nearest neighbours themselves, with no label and no vote."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.cells.spelling import distinct_names
from knn_core.errors import KNNError
from knn_core.messages import Message, listed, plural, quoted
from knn_core.search import Neighbors
from knn_core.search.seats import TOLERANCE
from knn_core.table.dataset import Dataset, as_frame
from knn_core.table.features import label_lacking_from
from knn_core.table.fit import Fit
from knn_core.table.guesses import Reason, Role
from knn_core.table.model import TableModel
from knn_core.table.queries import Queries
from knn_core.table.roles import Column
from knn_core.table.settings import Settings
from knn_core.validation import check_k

PAIR_COLUMNS = ("query", "rank", "row", "distance")
MOST_NOTED = 5


def find_neighbors(
    table: Any,
    queries: Any = None,
    k: int = 5,
    *,
    rows: Sequence[int] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """The k rows of `table` that are nearest to each query. No column is taken for a label.

    Without `queries`, each of the table's own `rows` (by default all) is a query, and is not its
    own neighbour. `settings` are those of `TableModel`, such as `features` and `metric`.

    The columns are `query`, `rank`, `row` and `distance`, and then the neighbour's cells. Queries
    and rows count from 1. Of rows that are equally near, the earlier comes first.

    >>> towns = pd.DataFrame({"name": ["Ayr", "Ely", "Rye"], "rain": [1.0, 0.5, 0.7]})
    >>> find_neighbors(towns, k=1)[["query", "row", "name"]].to_numpy().tolist()
    [[1, 3, 'Rye'], [2, 3, 'Rye'], [3, 2, 'Ely']]
    """
    chosen = Settings(k=1, has_label=False, **settings)
    if queries is None:
        return pairs_within(TableModel.from_settings(chosen).fit(table).fitted, k, rows)
    if rows is not None:
        raise KNNError("Give either queries or rows of the table, and not both.")
    frame, columns = Dataset.survey(table, chosen)
    dataset = Dataset.from_columns(frame, comparable(columns, as_frame(queries)))
    return pairs_for(TableModel.from_settings(chosen).fit(dataset), queries, k)


def comparable(columns: list[Column], queries: pd.DataFrame) -> list[Column]:
    """The one column that the queries lack, such as a new house's price, is not compared."""
    lacking = label_lacking_from(queries, columns)
    return [
        replace(column, role=Role.IGNORED, why=Reason.LACKED_BY_QUERIES)
        if column.name == lacking
        else column
        for column in columns
    ]


def pairs_for(model: TableModel, queries: Any, k: int) -> pd.DataFrame:
    """A query with every feature blank has no neighbours."""
    check_k(k, len(model.dataset.rows))
    batch = model.read(queries)
    asked = np.flatnonzero(~batch.blank)
    nearest, distances = _nearest(model.fitted, batch.points[asked], k)
    return _pairs(model.dataset, asked, nearest, distances)


def pairs_within(fit: Fit, k: int, rows: Sequence[int] | None = None) -> pd.DataFrame:
    """For some of the table's own rows, counted from 1, or for all."""
    dataset, points = fit.dataset, fit.voters.index.rows
    check_k(k, len(dataset.rows) - 1, rows_are=Message("once this one is left out"))
    asked = np.arange(len(points)) if rows is None else _positions(dataset, rows)
    nearest, distances = _nearest(fit, points if rows is None else points[asked], k + 1)
    # Earlier copies of a row can push it out of its own list. Then the last is the one too many.
    is_spare = nearest == asked[:, None]
    is_spare[:, -1] |= ~is_spare.any(axis=1)
    nearest, distances = nearest[~is_spare].reshape(-1, k), distances[~is_spare].reshape(-1, k)
    return _pairs(dataset, dataset.rows[asked], nearest, distances)


def query_notices(queries: Queries) -> list[Message]:
    """What had to be assumed about the queries, for which the pairs have no column."""
    noted, blank = np.flatnonzero(queries.notes != ""), np.flatnonzero(queries.blank)
    notices = [
        Message("Query {number:,}: {note}.", number=position + 1, note=queries.note(int(position)))
        for position in noted[:MOST_NOTED].tolist()
    ]
    if more := len(noted[MOST_NOTED:]):
        notices.append(
            plural("{count} more query has a note.", "{count:,} more queries have notes.", more)
        )
    if len(blank):
        notices.append(
            Message(
                "These are blank, so they have no neighbours: {numbers}.", numbers=listed(blank + 1)
            )
        )
    return notices


def _positions(dataset: Dataset, rows: Sequence[int]) -> Integers:
    positions = pd.Index(dataset.rows + 1).get_indexer(pd.Index(np.atleast_1d(rows)))
    if (positions < 0).any():
        raise KNNError(
            "There is no row {row}. The table's rows count from 1 to {last:,}.",
            row=quoted(np.atleast_1d(rows)[positions.argmin()]),
            last=len(dataset.frame),
        )
    return positions


def _nearest(fit: Fit, points: Floats, k: int) -> tuple[Array, ...]:
    """Positions among the dataset's rows, and distances: (points, k) of each."""
    index = fit.voters.index

    def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
        distances = _levelled(neighbors.distances)
        return index.nearest_rows(replace(neighbors, distances=distances), k, distances)

    if not len(points):
        return np.empty((0, k), np.intp), np.empty((0, k))
    return index.search(points, k, summarise)


def _levelled(distances: Floats) -> Floats:
    """Sorted distances, with those that differ only by rounding made equal to the first of them."""
    is_tied = np.zeros(distances.shape, bool)
    is_tied[:, 1:] = distances[:, 1:] <= distances[:, :-1] * (1 + TOLERANCE)
    return np.maximum.accumulate(np.where(is_tied, 0, distances), axis=1)


def _pairs(dataset: Dataset, queries: Integers, nearest: Array, distances: Array) -> pd.DataFrame:
    k, rows = nearest.shape[1], dataset.rows[nearest.ravel()]
    ranks = np.tile(np.arange(1, k + 1), len(queries))
    measured = np.repeat(queries + 1, k), ranks, rows + 1, distances.ravel()
    pairs = pd.DataFrame(dict(zip(PAIR_COLUMNS, measured, strict=True)))
    cells = dataset.frame.take(rows).reset_index(drop=True)
    names = distinct_names([*PAIR_COLUMNS, *cells.columns])
    return pd.concat([pairs, cells], axis=1).set_axis(names, axis=1)
