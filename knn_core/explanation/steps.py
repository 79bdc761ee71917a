"""A prediction worked by hand: each step's real numbers, taken from the model itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from knn_core.arrays import Floats, Integers
from knn_core.cells.spelling import distinct_names
from knn_core.explanation.explanation import Explanation
from knn_core.messages import Message, joined, tr
from knn_core.table.content_features import TextFeature, VectorFeature
from knn_core.table.dataset import Dataset
from knn_core.weighting import TAPER_REACH

MOST_ROWS, MISSES = 30, 7
_SCALING = {
    "standard": Message(
        "Each number becomes (value − mean) ÷ standard deviation, so that no column counts for "
        "more just because of its units. This is the population standard deviation, which divides "
        "by n and not by n − 1."
    ),
    "minmax": Message(
        "Each number becomes (value − least) ÷ (greatest − least), so that every column runs from "
        "0 to 1."
    ),
    "robust": Message(
        "Each number becomes (value − median) ÷ interquartile range, which outliers hardly move."
    ),
    "none": Message("Scaling is off, so the numbers are used just as they are."),
}
_COORDINATES = {
    TextFeature: Message(
        "Each text becomes coordinates: its words are counted, weighted by how rare they are "
        "(TF-IDF), and reduced to a few hundred directions."
    ),
    VectorFeature: Message("The numbers in a list are its coordinates, and share one scale."),
}


class Stage(IntEnum):
    SCALE, SUBTRACT, COMBINE, ROOT, SORT, TAKE_K, VOTE = range(7)


@dataclass(frozen=True)
class Step:
    title: Message
    text: Message
    table: pd.DataFrame
    label_place: int | None = None  # the column that holds labels, counting the index as 0
    query_place: int | None = None  # the row that is the query


def worked_rows(explanation: Explanation) -> Integers:
    """A small table's every row; of a large one, the nearest. In the table's own order."""
    if len(explanation.model.dataset.rows) <= MOST_ROWS:
        return np.sort(explanation.ranking(MOST_ROWS).rows)
    return np.sort(explanation.shortlist(MISSES)[0].rows)


def steps(explanation: Explanation) -> list[Step]:
    """A step for each `Stage`."""
    model, rows = explanation.model, worked_rows(explanation)
    dataset, space = model.dataset, model.fitted.space
    names, numbers = [feature.name for feature in dataset.features], _numbered(explanation, rows)

    gaps = space.gaps(explanation.point, model.voters.index.rows[rows])
    if space.learns_from_labels:
        names = [tr("direction {number}", number=n + 1) for n in range(gaps.shape[1])]
    terms = space.terms(gaps)
    total_name = distinct_names([*names, space.wording.total.render()])[-1]
    totals = pd.DataFrame({total_name: space.totals(terms)}, numbers)

    ranking = explanation.ranking(max(MOST_ROWS, explanation.seated + MISSES))
    places = np.flatnonzero(np.isin(ranking.rows, rows))
    ranking = ranking.at(places)
    ranked = pd.DataFrame(
        {
            tr("rank"): places + 1,
            tr("label"): dataset.task.as_labels(dataset.labels[ranking.rows]).array,
            tr("distance"): ranking.distances,
        },
        _numbered(explanation, ranking.rows),
    )
    is_seated = ranking.seats > 0
    subtract = [space.wording.subtract]
    if not space.learns_from_labels:
        subtract += _gaps_that_are_not_differences(dataset)
    return [
        _place(explanation, rows, names) if space.learns_from_labels else _scale(explanation, rows),
        Step(Message("Subtract"), joined(subtract), pd.DataFrame(gaps, numbers, names)),
        Step(
            space.wording.step,
            space.wording.combine,
            pd.concat([pd.DataFrame(terms, numbers, names), totals], axis=1),
        ),
        Step(Message("Root"), space.wording.root, totals.join(ranked[tr("distance")])),
        Step(Message("Sort"), Message("Put the rows in order, nearest first."), ranked, 2),
        _take_k(
            explanation,
            ranked.assign(**{tr("seat"): ranking.seats})[is_seated],
            ranking.votes[is_seated],
        ),
        Step(Message("Vote"), explanation.sentence(), _tally(explanation), 0),
    ]


def _gaps_that_are_not_differences(dataset: Dataset) -> Iterator[Message]:
    if any(feature.is_category and not feature.contents for feature in dataset.features):
        yield Message("Categories differ by 0 if they are the same, and by 1 if not.")
    if dataset.has_contents:
        yield Message("Two texts, or two lists, differ by the distance between their coordinates.")


def _numbered(explanation: Explanation, rows: Integers) -> pd.Index:
    return pd.Index(explanation.model.dataset.rows[rows] + 1, name=tr("row")).astype(str)


def _scale(explanation: Explanation, rows: Integers) -> Step:
    model = explanation.model
    scaling, count = model.fitted.space.scaling, len(model.fitted.space.scaling.medians)
    facts = {}
    if model.settings.scaling != "none":
        facts = {tr("subtract"): scaling.centres, tr("divide by"): scaling.spreads}
    if (scaling.weights[:count] != 1).any():
        facts[tr("multiply by")] = scaling.weights[:count]
    values = np.vstack([explanation.values, np.transpose(model.dataset.values(rows))])[:, :count]
    table = pd.DataFrame(
        np.vstack([*facts.values(), scaling.scaled(values)]),
        pd.Index([*facts, tr("query"), *_numbered(explanation, rows)], name=tr("row")),
        [feature.name for feature in model.dataset.features[:count]],
    )
    kinds = {type(feature) for feature in model.dataset.features}
    text = [_SCALING[model.settings.scaling]] if count else []
    text += [sentence for kind, sentence in _COORDINATES.items() if kind in kinds]
    words = joined(text) if text else Message("Categories need no scaling.")
    return Step(Message("Scale"), words, table, query_place=len(facts))


def _place(explanation: Explanation, rows: Integers, directions: list[str]) -> Step:
    table = pd.DataFrame(
        np.vstack([explanation.point, explanation.model.voters.index.rows[rows]]),
        pd.Index([tr("query"), *_numbered(explanation, rows)], name=tr("row")),
        directions,
    )
    text = Message(
        "This is the one extra step, in place of scaling. Each value of each column has been given "
        "a position, learnt from the training labels so that rows with like labels end up close "
        "together. A row's point is the sum of its values' positions. The rest is ordinary kNN."
    )
    return Step(Message("Place"), text, table, query_place=0)


def _take_k(explanation: Explanation, seated: pd.DataFrame, votes: Floats) -> Step:
    settings, distances = explanation.model.settings, seated[tr("distance")]
    text = [Message("k is {k}, so only that many seats are filled.", k=settings.k)]
    if explanation.seated > settings.k:
        text.append(Message("Rows equally near at the edge share the last seats."))
    if settings.weights == "distance" and distances.all():
        text.append(Message("Nearer rows count more, so each vote is seat ÷ distance."))
        seated[tr("1 ÷ distance")] = 1 / distances
        seated[tr("vote")] = seated[tr("seat")] / distances
    elif settings.weights == "distance":
        text.append(Message("Votes would be seat ÷ distance, so only rows at distance 0 vote."))
    elif settings.weights != "uniform":
        text.append(
            Message(
                "Votes fade with distance: each is seat × ({reach} − distance ÷ k-th distance)².",
                reach=TAPER_REACH,
            )
        )
        reached = distances / (distances.max() or 1)
        seated[tr("faded vote")] = seated[tr("seat")] * (TAPER_REACH - reached) ** 2
    if settings.weights == "centered":
        text.append(
            Message(
                "Where the neighbours lie mostly to one side of the query, votes then shift to "
                "those on the other side, as in local linear regression."
            )
        )
        seated[tr("vote share")] = votes
    return Step(Message("Take k"), joined(text), seated, 2)


def _tally(explanation: Explanation) -> pd.DataFrame:
    """Added up from the seated rows themselves, so that it can be checked against the last step."""
    dataset, ranking = explanation.model.dataset, explanation.ranking(explanation.seated)
    labels = dataset.task.as_labels(dataset.labels[ranking.rows]).rename(tr("label"))
    votes = pd.DataFrame({tr("seats"): ranking.seats, tr("vote share"): ranking.votes})
    tally = votes.groupby(labels, sort=False).sum()
    if dataset.classes is None:
        tally[tr("label × share")] = tally.index * tally[tr("vote share")]
        return tally
    return tally.sort_values(tr("vote share"), ascending=False, kind="stable")
