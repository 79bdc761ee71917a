"""Whether to trust a prediction, judged from the same neighbours that made it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats, Integers
from knn_core.messages import quoted
from knn_core.search import TOLERANCE, Neighbors
from knn_core.table.categories import spelled_out
from knn_core.table.dataset import Dataset, Fit
from knn_core.voting import ClassVoters, Election

# From the most to the least in need of a look.
VERDICTS = ("unanswered", "unfamiliar", "tied", "contested", "clear")
CLEAR_SHARE = 0.8
CLEAR_SPREAD = 0.5  # of the label's standard deviation
LOOK_BACK = 4  # how far k is lowered to see whether the answer holds
ENOUGH_VOTERS = 3  # fewer agree too easily, so a verdict asks at least this many
REFERENCE_ROWS = 500

# A finding is one of these kinds and a number, packed as `number * KINDS + kind`.
BLANK, OUT_OF_RANGE, FAR, LEVEL, SPLIT, FADING, UNSTEADY, SCATTERED, AGREED, CLOSE, KINDS = range(
    11
)
_FINDINGS = {
    BLANK: ("unanswered", "Every feature is blank"),
    OUT_OF_RANGE: ("unfamiliar", "{column} is far outside the training range"),
    FAR: (
        "unfamiliar",
        "Its nearest training row is {tenths:g} times farther than is ordinary here",
    ),
    LEVEL: ("tied", "The vote is level, so a tie-break decided"),
    SPLIT: ("contested", "The winner has only {number}% of the vote"),
    FADING: ("contested", "The winner has under 80% of the vote at k = {number}"),
    UNSTEADY: ("contested", "The answer changes at k = {number}"),
    SCATTERED: ("contested", "The neighbours' labels vary {number}% as much as the whole table's"),
    AGREED: ("clear", "{number}% of the vote, and the same answer at nearby k"),
    CLOSE: ("clear", "The neighbours' labels vary only {number}% as much as the whole table's"),
}


class Judged(NamedTuple):
    findings: Integers
    outcome: tuple[Array, ...]  # an Election or an Average


@dataclass(frozen=True)
class Familiarity:
    """What the training rows make look ordinary."""

    distance: float
    lows: Floats  # for each number column
    highs: Floats
    label_spread: float

    @classmethod
    def of(cls, dataset: Dataset, fit: Fit) -> Self:
        low, second_low, second_high, high = fit.scaling.extremes.T
        # Allow a column's whole range again on each side; more where one training row in fifty,
        # left out, would itself overshoot by more.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            overshoots = np.append(
                (high - second_high) / (second_high - low), (second_low - low) / (high - second_low)
            )
            overshoots = np.sort(overshoots[np.isfinite(overshoots)])[::-1]
            allowance = overshoots[len(dataset.rows) // 50 + 1 :].max(initial=1.0)
            margin = np.where(fit.scaling.weights[: len(low)] > 0, (high - low) * allowance, np.inf)
        return cls(
            _usual_distance(dataset, fit), low - margin, high + margin, float(dataset.labels.std())
        )

    def mark_out_of_range(self, findings: Integers, values: Sequence[Array]) -> None:
        """Overrule the findings of rows that have a number far outside its training range."""
        for column in reversed(range(len(self.lows))):
            outside = (values[column] < self.lows[column]) | (values[column] > self.highs[column])
            findings[outside] = column * KINDS + OUT_OF_RANGE


def depth_for(k: int, largest_k: int) -> int:
    """How many neighbours a verdict at k draws on."""
    return max(k, min(ENOUGH_VOTERS, largest_k))


def judge(
    fit: Fit,
    familiar: Familiarity,
    neighbors: Neighbors,
    k: int,
    depth: int,
    absent: Integers | None = None,
) -> Judged:
    """Vote, and find the main thing to say about each vote. The neighbours reach to `depth`."""
    voters = fit.voters
    outcome: tuple[Array, ...]
    if isinstance(voters, ClassVoters):
        outcome = election = voters.vote(neighbors, k, absent)
        findings = _judge_election(voters, neighbors, k, depth, election, absent)
    else:
        outcome = average = voters.vote(neighbors, k, absent)
        ratio = average.spreads / (familiar.label_spread or 1)
        findings = np.rint(100 * ratio).astype(int) * KINDS + np.where(
            ratio > CLEAR_SPREAD, SCATTERED, CLOSE
        )
    nearest = neighbors.radius(1)
    if (far := nearest > familiar.distance).any():
        times = np.minimum(nearest[far], 1e6 * familiar.distance) / familiar.distance
        step = np.where(times < 10, 1, 10)
        findings[far] = np.ceil(10 * times / step).astype(int) * step * KINDS + FAR
    return Judged(findings, outcome)


def verdict_codes(findings: Integers) -> Integers:
    """Each finding's place in VERDICTS."""
    return np.array([VERDICTS.index(_FINDINGS[kind][0]) for kind in range(KINDS)])[findings % KINDS]


def in_words(findings: Integers, dataset: Dataset) -> tuple[pd.Series, pd.Series]:
    """Each finding's verdict and reason."""
    codes, distinct = pd.factorize(findings)
    reasons = []
    for finding in distinct.tolist():
        number, kind = divmod(finding, KINDS)
        column = quoted(dataset.features[number].name) if kind == OUT_OF_RANGE else ""
        reasons.append(_FINDINGS[kind][1].format(number=number, tenths=number / 10, column=column))
    verdicts = [VERDICTS[code] for code in verdict_codes(distinct)]
    return spelled_out(verdicts, codes), spelled_out(reasons, codes)


def worst_first(predictions: pd.DataFrame) -> Integers:
    """The positions of the rows that are worth a human look."""
    severity = pd.Index(VERDICTS).get_indexer(pd.Index(predictions["verdict"]))
    agreement = predictions["vote_share"] if "vote_share" in predictions else -predictions["spread"]
    order = np.lexsort((agreement.to_numpy(), severity))
    return order[severity[order] < VERDICTS.index("clear")]


def _judge_election(
    voters: ClassVoters,
    neighbors: Neighbors,
    k: int,
    depth: int,
    election: Election,
    absent: Integers | None,
) -> Integers:
    share = election.shares.max(axis=1) * (1 + TOLERANCE)
    percent = np.rint(100 * share).astype(int)
    findings: Integers = np.where(
        share < CLEAR_SHARE, percent.clip(max=79) * KINDS + SPLIT, percent * KINDS + AGREED
    )
    findings[election.tied] = LEVEL
    # A unanimous vote stays so with fewer voters, which spares most rows a second vote.
    rows = np.flatnonzero((share >= CLEAR_SHARE) & ((share < 1) | (depth > k)))
    for other in _nearby(voters, k, depth):
        if not len(rows):
            break
        again = voters.vote(neighbors.only(rows), other, None if absent is None else absent[rows])
        changed = again.answers != election.answers[rows]
        faded = (again.shares.max(axis=1) * (1 + TOLERANCE) < CLEAR_SHARE) & (other >= k - 1)
        findings[rows[faded]] = other * KINDS + FADING
        findings[rows[changed]] = other * KINDS + UNSTEADY
        rows = rows[~changed & ~faded]
    return findings


def _nearby(voters: ClassVoters, k: int, depth: int) -> list[int]:
    """The other values of k to try, for an answer that has a clear share at k."""
    smaller = range(k - 1, max(k - LOOK_BACK, 1) - 1, -1)
    is_plain = voters.weights == "uniform" and voters.class_weight is None
    # Plain votes that are clear at k - 1 leave dissenters a fifth of those seats at most, and
    # they need half of a smaller k.
    most_dissent = (k - 1) * (1 - CLEAR_SHARE) + 0.01
    upsets = [n for n in smaller if n == k - 1 or not is_plain or n / 2 <= most_dissent]
    return [depth, *upsets] if depth > k else upsets


def _usual_distance(dataset: Dataset, fit: Fit) -> float:
    """How far 99 in 100 training rows are from the few nearest rows that differ from them.

    Going a few rows out, and past exact copies, keeps replicates from making every new row look
    far. A small table shows less of what is ordinary, so it gets a margin.
    """
    index, count = fit.voters.index, len(dataset.rows)
    rank = min(max(count // 10, 1), 5)

    def reach(neighbors: Neighbors) -> tuple[Array]:
        differs = (neighbors.distances > 0) & (neighbors.copies > 0)
        near = differs & (differs.cumsum(axis=1) <= rank)
        return (np.where(near, neighbors.distances, 0).max(axis=1),)

    (distances,) = index.search(index.rows[dataset.shuffled[:REFERENCE_ROWS]], rank + 8, reach)
    if not distances.any():
        return np.inf
    return float(np.quantile(distances[distances > 0], 0.99, method="higher")) * (1.05 + 5 / count)
