"""Looks over many predictions: how far verdicts can be trusted, and what a change did."""

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Integers
from knn_core.evaluation.folds import Groups
from knn_core.evaluation.leaving_out import LeavingOut
from knn_core.search import KeptSearch, Neighbors
from knn_core.table import TableModel
from knn_core.table import verdicts as judging

RECORD_ROWS, RECORD_NEIGHBORS = 1000, 200_000


class TrackRecord:
    """How each verdict fares on training rows that are left out. One search serves many k."""

    def __init__(self, model: TableModel, groups: Groups | None = None) -> None:
        voters = model.fitted.voters
        self._leaving = LeavingOut(voters, (groups or Groups.of(model.dataset)).ids_of())
        self._rows = self._leaving.affordable(
            model.dataset.shuffled[:RECORD_ROWS], RECORD_NEIGHBORS
        )
        self._search = KeptSearch(voters.index, voters.index.rows[self._rows])

    def of(self, model: TableModel) -> pd.DataFrame:
        """For each verdict, the `rows` that got it and their `score`: the share that were right,
        or for a number the mean absolute error. `model` may be a `revoted` copy."""
        dataset, k, leaving = model.dataset, model.settings.k, self._leaving
        if k > leaving.largest_k:
            return pd.DataFrame({"rows": [], "score": []})
        familiar, depth = model.familiarity(), judging.depth_for(k, leaving.largest_k)

        def summarise(neighbors: Neighbors) -> tuple[Integers, Array]:
            absent = self._rows[neighbors.queries]
            others = leaving.others(neighbors, absent, depth)
            findings, outcome = judging.judge(model.fitted, familiar, others, k, depth, absent)
            return findings, outcome[0]

        findings, answers = self._search.search(depth + leaving.extra_depth, summarise)
        truth = dataset.labels[self._rows]
        scores = answers == truth if dataset.classes else np.abs(answers - truth)
        verdicts, codes = np.unique_inverse(judging.verdict_codes(findings))
        rows = np.bincount(codes)
        index = pd.Index([judging.VERDICTS[code] for code in verdicts], name="verdict")
        return pd.DataFrame({"rows": rows, "score": np.bincount(codes, scores) / rows}, index)


def flips(before: pd.Series, after: pd.Series) -> pd.DataFrame:
    """The `before` and `after` of the predictions that differ, by the queries' positions."""
    shared = min(len(before), len(after))
    old, new = (side.iloc[:shared].astype("str") for side in (before, after))
    changed = np.flatnonzero((old.array != new.array) & ~old.array.isna() & ~new.array.isna())
    return pd.DataFrame({"before": before.array[changed], "after": after.array[changed]}, changed)
