"""Predicting a class."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats, Integers
from knn_core.errors import KNNError
from knn_core.messages import listed, quoted
from knn_core.search import TOLERANCE, Metric, Neighbors
from knn_core.table.categories import Categories
from knn_core.table.tasks.class_scores import ACCURACY, AUC, BALANCED_ACCURACY
from knn_core.table.tasks.task import Columns, Score, Task, Trial
from knn_core.table.verdicts import Cause, Judgements
from knn_core.voting import ClassVoters, Cutoff, Election, VotingSettings

CLEAR_SHARE = 0.8  # four votes of the usual five
LOOK_BACK = 4  # how far k is lowered to see whether the answer holds
RARE_SHARE, FEWEST_SCORED = 0.4, 5  # of an equal share, so under 20% of two classes; and in rows
LUCK = 2.33  # standard errors, which noise exceeds one time in a hundred
LEAST_SKILL = 0.1  # of the way from chance to perfect, in balanced accuracy


@dataclass(frozen=True)
class Classification(Task[ClassVoters, Election]):
    classes: Categories

    @property
    def is_binary(self) -> bool:
        return len(self.classes.labels) == 2

    @property
    def has_rare_class(self) -> bool:
        """Whether plain accuracy would hardly notice if some class were never found."""
        counts = self.classes.counts
        return bool(((counts >= FEWEST_SCORED) & (counts < RARE_SHARE * counts.mean())).any())

    def positive(self, settings: VotingSettings) -> int:
        """The code of the class of interest, of two; negative if no class has that name."""
        if settings.positive is None:
            return int(self.classes.counts[1] <= self.classes.counts[0])
        return int(self.classes.lookup(pd.Series([settings.positive]))[0])

    def voters(self, points: Floats, labels: Array, metric: Metric) -> ClassVoters:
        return ClassVoters.of(points, labels, len(self.classes.labels), metric)

    def counting(self, voters: ClassVoters, settings: VotingSettings) -> ClassVoters:
        voters = voters.weighted(settings.weights, settings.class_weight)
        if settings.cutoff is None:
            return voters
        return replace(voters, cutoff=Cutoff(self.positive(settings), settings.cutoff))

    def applicable(self, settings: VotingSettings) -> VotingSettings:
        is_fit = self.is_binary and self.positive(settings) >= 0
        return settings if is_fit else super().applicable(settings)

    def check(self, settings: VotingSettings) -> None:
        if self.is_binary and self.positive(settings) < 0:
            raise KNNError(
                "positive must be one of the classes {names}, not {value}.",
                names=listed(self.classes.labels),
                value=quoted(settings.positive),
            )
        super().check(settings)

    def judge(
        self, voters: ClassVoters, neighbors: Neighbors, k: int, depth: int, absent: Integers | None
    ) -> tuple[Election, Judgements]:
        election = voters.vote(neighbors, k, absent)
        support, percent = _support(voters, election), _percent(voters, election)
        is_split = support < CLEAR_SHARE
        if voters.cutoff:
            judgements = Judgements.of(Cause.FAR_FROM_CUTOFF, percent)
            judgements.overrule(is_split, Cause.NEAR_CUTOFF, percent[is_split])
        else:
            judgements = Judgements.of(Cause.AGREED, percent)
            judgements.overrule(is_split, Cause.SPLIT, percent[is_split].clip(max=79))
            judgements.overrule(election.tied, Cause.LEVEL)
        # A unanimous vote stays so with fewer voters, which spares most rows a second vote.
        rows = np.flatnonzero(~is_split & ((election.share < 1) | (depth > k)))
        for other in _nearby_ks(voters, k, depth):
            if not len(rows):
                break
            again = voters.vote(
                neighbors.only(rows), other, None if absent is None else absent[rows]
            )
            changed = again.answers != election.answers[rows]
            faded = (_support(voters, again) < CLEAR_SHARE) & (other >= k - 1)
            if voters.cutoff:
                judgements.overrule(rows[faded], Cause.NEARING_CUTOFF, which=other)
            else:
                there = _percent(voters, again)[faded].clip(max=79)
                judgements.overrule(rows[faded], Cause.FADING, there, other)
            judgements.overrule(rows[changed], Cause.UNSTEADY, which=other)
            rows = rows[~changed & ~faded]
        return election, judgements

    def columns(self, outcome: Election, blank: Flags, trial: Callable[[], Trial]) -> Columns:
        outcome.share[blank] = outcome.shares[blank] = np.nan
        first = {
            "prediction": self.as_labels(np.where(blank, -1, outcome.answers)),
            "vote_share": outcome.share,
            "tied": outcome.tied & ~blank,
        }
        shares = zip(self.classes.labels, outcome.shares.T, strict=False)
        return Columns(first, {f"share_{label}": share for label, share in shares})

    def beats_guessing(self, answers: Array, truth: Array) -> bool:
        """In accuracy, or in finding small classes; either by more than luck would give."""
        sizes, usual = np.bincount(truth), np.bincount(truth).max() / len(truth)
        if ACCURACY.of(answers, truth) >= usual + LUCK * np.sqrt(usual * (1 - usual) / len(truth)):
            return True
        present = np.flatnonzero(sizes)
        given = np.bincount(answers, minlength=len(sizes))[present] / len(truth)
        luck = LUCK * np.sqrt((given * (1 - given) / sizes[present]).sum()) / len(present)
        gain = BALANCED_ACCURACY.of(answers, truth) - 1 / len(present)
        return bool(gain > max(luck, LEAST_SKILL * (1 - 1 / len(present))))

    def ranked_by(self, settings: VotingSettings) -> str:
        if self.is_binary:
            return f"share_{self.classes.labels[self.positive(settings)]}"
        return "vote_share"

    def as_labels(self, answers: Array) -> pd.Series:
        """A code of -1 is a blank."""
        labels = pd.Series(self.classes.labels)
        if (answers < 0).any() and labels.dtype.kind in "iub":
            labels = labels.convert_dtypes()
        elif labels.dtype.kind == "f":
            labels = labels.astype(object)  # so that a class written 1.0 is not shortened to 1
        return pd.Series(labels.array.take(answers, allow_fill=True), dtype=labels.dtype)

    def constant_guess(self, labels: Array) -> float:
        return float(np.bincount(labels).argmax())

    def errors(self, answers: Array, truth: Array) -> Floats:
        return np.where(answers == truth, 0.0, 1.0)

    def losses(self, outcome: Election, truth: Array) -> Floats:
        """Brier's score: the squared error of the vote shares."""
        shares = outcome.shares
        right = shares[np.arange(len(truth)), truth]
        losses: Floats = np.einsum("qc,qc->q", shares, shares) - 2 * right + 1
        return losses

    def headline(self, settings: VotingSettings) -> Score:
        if settings.cutoff is not None:
            return AUC
        if settings.class_weight:
            return BALANCED_ACCURACY
        if self.has_rare_class:
            return AUC if self.is_binary else BALANCED_ACCURACY
        return ACCURACY


def _support(voters: ClassVoters, election: Election) -> Floats:
    """The winner's share. With a cut-off, the odds are first rescaled to put that at one half."""
    share = election.share
    if voters.cutoff:
        positive, needed = voters.cutoff
        needs = np.where(election.answers == positive, needed, 1 - needed).clip(1e-12, 1 - 1e-12)
        share = share / needs / (share / needs + (1 - share) / (1 - needs))
    return share * (1 + TOLERANCE)


def _percent(voters: ClassVoters, election: Election) -> Floats:
    """The share that a reason speaks of: the winner's, or that of the class of interest."""
    share = election.shares[:, voters.cutoff.positive] if voters.cutoff else election.share
    return np.rint(100 * share * (1 + TOLERANCE))


def _nearby_ks(voters: ClassVoters, k: int, depth: int) -> list[int]:
    """The other values of k to try, for an answer that has a clear share at k."""
    smaller = range(k - 1, max(k - LOOK_BACK, 1) - 1, -1)
    is_plain = voters.weights == "uniform" and not voters.class_weight and not voters.cutoff
    # Plain votes that are clear at k - 1 leave dissenters a fifth of those seats at most, and
    # they need half of a smaller k.
    most_dissent = (k - 1) * (1 - CLEAR_SHARE) + 0.01
    upsets = [n for n in smaller if n == k - 1 or not is_plain or n / 2 <= most_dissent]
    return [depth, *upsets] if depth > k else upsets
