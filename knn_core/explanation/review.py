"""Looks over many predictions: how far verdicts can be trusted, and what a change did."""

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Integers
from knn_core.search import KeptSearch, Neighbors
from knn_core.table import TableModel
from knn_core.table import verdicts as judging

RECORD_ROWS = 1000


def record_search(model: TableModel) -> KeptSearch:
    """The sample of training rows that `track_record` judges, to keep between values of k."""
    index = model.fitted.voters.index
    return KeptSearch(index, index.rows[model.dataset.shuffled[:RECORD_ROWS]])


def track_record(model: TableModel, search: KeptSearch | None = None) -> pd.DataFrame:
    """For each verdict, how many training rows got it when left out, and how they did.

    `score` is the share that were right; for a number label, the mean absolute error.
    """
    dataset, fit, k = model.dataset, model.fitted, model.settings.k
    if k >= len(dataset.rows):
        return pd.DataFrame({"rows": [], "score": []})
    rows, familiar = dataset.shuffled[:RECORD_ROWS], model.familiarity()

    def summarise(neighbors: Neighbors) -> tuple[Integers, Array]:
        absent = rows[neighbors.queries]
        others = neighbors.less(fit.voters.index.point_of(absent)).closed_up()
        findings, outcome = judging.judge(fit, familiar, others, k, absent)
        return findings, outcome[0]

    findings, answers = (search or record_search(model)).search(k + judging.NEARBY + 1, summarise)
    truth = dataset.labels[rows]
    scores = pd.Series(answers == truth if dataset.classes else np.abs(answers - truth))
    return scores.groupby(judging.in_words(findings, dataset)[0]).agg(rows="size", score="mean")


def flips(before: pd.Series, after: pd.Series) -> pd.DataFrame:
    """The `before` and `after` of the predictions that differ, for queries present in both."""
    both = pd.DataFrame({"before": before, "after": after}).dropna()
    return both[both["before"].astype("str") != both["after"].astype("str")]
