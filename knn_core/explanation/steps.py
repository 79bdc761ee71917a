"""A prediction worked by hand: each step's real numbers, taken from the model itself."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.arrays import Integers
from knn_core.cells.spelling import distinct_names
from knn_core.explanation.explanation import Explanation

MOST_ROWS = 30
_SCALING = {
    "standard": "Each number becomes (value − mean) ÷ standard deviation, so that no column "
    "counts for more just because of its units.",
    "minmax": "Each number becomes (value − least) ÷ (greatest − least), so that every column "
    "runs from 0 to 1.",
    "robust": "Each number becomes (value − median) ÷ interquartile range, which outliers "
    "hardly move.",
    "none": "Scaling is off, so the numbers are used just as they are.",
}


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    table: pd.DataFrame


def worked_rows(explanation: Explanation) -> Integers:
    """A small table's every row; of a large one, the nearest. In the table's own order."""
    if len(explanation.model.dataset.rows) <= MOST_ROWS:
        return np.sort(explanation.ranking(MOST_ROWS).rows)
    return np.sort(explanation.shortlist(misses=7)[0].rows)


def steps(explanation: Explanation) -> list[Step]:
    """Scale, subtract, square and sum, root, sort, take k, vote."""
    model, rows = explanation.model, worked_rows(explanation)
    dataset, k = model.dataset, model.settings.k
    power = model.fitted.voters.index.metric.power
    names = [feature.name for feature in dataset.features]
    numbers = pd.Index((dataset.rows[rows] + 1).astype(str), name="row")

    gaps = pd.DataFrame(explanation.gaps(rows), numbers, names)
    with np.errstate(over="ignore"):
        terms = gaps.abs() if power == math.inf else gaps.abs() ** power
    total_name = distinct_names([*names, "largest" if power == math.inf else "sum"])[-1]
    totals = terms.max(axis=1) if power == math.inf else terms.sum(axis=1)

    ranking = explanation.ranking(max(MOST_ROWS, explanation.seated + 7))
    worked = np.isin(ranking.rows, rows)
    ranked = pd.DataFrame(
        {
            "rank": np.flatnonzero(worked) + 1,
            "label": dataset.as_labels(dataset.labels[ranking.rows[worked]]).array,
            "distance": ranking.distances[worked],
            "seat": ranking.seats[worked],
        },
        pd.Index((dataset.rows[ranking.rows[worked]] + 1).astype(str), name="row"),
    )
    title, combine, root = _wording(power)
    has_categories = any(feature.is_category for feature in dataset.features)
    shared = " Rows equally near at the edge share the last seats." * (explanation.seated > k)
    return [
        _scale(explanation, rows, numbers),
        Step(
            "Subtract",
            "Take each training row from the query, column by column."
            + " Categories differ by 0 if they are the same, and by 1 if not." * has_categories,
            gaps,
        ),
        Step(title, combine, terms.assign(**{total_name: totals})),
        Step(
            "Root",
            root,
            pd.DataFrame({total_name: totals, "distance": ranked["distance"]}, numbers),
        ),
        Step("Sort", "Put the rows in order, nearest first.", ranked.drop(columns="seat")),
        Step(
            "Take k",
            f"k is {k}, so only that many seats are filled.{shared}",
            ranked[ranked["seat"] > 0],
        ),
        Step("Vote", explanation.sentence(), _tally(explanation)),
    ]


def _scale(explanation: Explanation, rows: Integers, numbers: pd.Index) -> Step:
    model = explanation.model
    scaling, features = model.fitted.scaling, model.dataset.features
    count = len(scaling.centres)
    values = np.vstack([explanation.point, model.fitted.voters.index.rows[rows]])[:, :count]
    table = pd.DataFrame(
        values, pd.Index(["query", *numbers], name="row"), [f.name for f in features[:count]]
    )
    facts = {"subtract": scaling.centres, "divide by": scaling.spreads}
    facts = {} if model.settings.scaling == "none" else facts
    if (scaling.weights[:count] != 1).any():
        facts["multiply by"] = scaling.weights[:count]
    if facts:
        table = pd.concat([pd.DataFrame(facts, table.columns).T, table]).rename_axis("row")
    text = _SCALING[model.settings.scaling] if count else "Categories need no scaling."
    return Step("Scale", text, table)


def _wording(power: float) -> tuple[str, str, str]:
    """The title and text for combining the gaps, and the text for taking the root."""
    if power == 2:
        return (
            "Square and sum",
            "Square each difference, then add along the row.",
            "The square root of the sum is the distance: Pythagoras, in any number of columns.",
        )
    if power == 1:
        return (
            "Sum",
            "Drop the minus signs, then add along the row.",
            "Manhattan distance needs no root: the sum is the distance.",
        )
    if power == math.inf:
        return (
            "Largest",
            "Drop the minus signs, then keep the largest in the row.",
            "Chebyshev distance needs no root: the largest gap is the distance.",
        )
    return (
        "Power and sum",
        f"Raise the size of each difference to the power {power:g}, then add.",
        f"Raise the sum to the power 1/{power:g} to get the distance.",
    )


def _tally(explanation: Explanation) -> pd.DataFrame:
    """Added up from the seated rows themselves, so that it can be checked against the last step."""
    dataset, ranking = explanation.model.dataset, explanation.ranking(explanation.seated)
    labels = dataset.as_labels(dataset.labels[ranking.rows]).rename("label")
    votes = pd.DataFrame({"seats": ranking.seats, "vote share": ranking.votes})
    tally = votes.groupby(labels, sort=False).sum()
    if dataset.classes is None:
        return tally.assign(**{"label × share": tally.index * tally["vote share"]})
    return tally.sort_values("vote share", ascending=False, kind="stable")
