"""Looks over many predictions: how far verdicts can be trusted, and what a change did."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Integers
from knn_core.search import Neighbors
from knn_core.table import TableModel
from knn_core.table.verdicts import Cause, Verdict, depth_for
from knn_core.voting import Voters


@dataclass(frozen=True)
class TrackRecord:
    """How each verdict fares on a fitted model's held-out rows."""

    model: TableModel

    def of(self, model: TableModel) -> pd.DataFrame:
        """For each verdict, the `rows` that got it and their `score`: the share that were right,
        or for a number the mean absolute error. `model` may be a copy from `with_voting`."""
        fit, task, k = self.model.fitted, model.dataset.task, model.settings.k
        if k > fit.held_out.largest_k:
            return pd.DataFrame({"rows": [], "score": []})
        depth, familiar = depth_for(k, fit.held_out.largest_k), fit.familiarity
        is_useless = not model.beats_guessing()

        def judge(voters: Voters, near: Neighbors, absent: Integers | None) -> tuple[Array, ...]:
            outcome, judgements = task.judge(voters, near, k, depth, absent)
            familiar.mark_far(judgements, near, outcome.answers)
            judgements.doubt(is_useless, Cause.NO_SKILL)
            return outcome.answers, judgements.verdicts()

        answers, verdicts = fit.held_out.measure(model.settings, depth, judge)
        errors = task.errors(answers, fit.held_out.truth)
        places, codes = np.unique_inverse(verdicts)
        rows = np.bincount(codes)
        scores = np.bincount(codes, 1 - errors if task.classes else errors) / rows
        index = pd.Index([list(Verdict)[place].value for place in places], name="verdict")
        return pd.DataFrame({"rows": rows, "score": scores}, index)


def flips(before: pd.Series, after: pd.Series) -> pd.DataFrame:
    """The `before` and `after` of the predictions that differ, by the queries' positions."""
    shared = min(len(before), len(after))
    old, new = (side.iloc[:shared].astype("str") for side in (before, after))
    changed = np.flatnonzero((old.array != new.array) & ~old.array.isna() & ~new.array.isna())
    return pd.DataFrame({"before": before.array[changed], "after": after.array[changed]}, changed)
