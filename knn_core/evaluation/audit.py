"""Looks for what makes a score misleading or a table unreliable, and proposes a fix for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Integers
from knn_core.errors import counted
from knn_core.evaluation.exam import evaluate
from knn_core.evaluation.relevance import relevance
from knn_core.evaluation.scores import Evaluation
from knn_core.messages import listed, quoted
from knn_core.search import Neighbors
from knn_core.space import SpaceSettings
from knn_core.table import Settings, TableModel
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit
from knn_core.table.folds import find_copies
from knn_core.table.leaving_out import LeavingOut
from knn_core.voting import ClassVoters

ENOUGH_ROWS = 30
SUSPECTS, SAMPLED_ROWS, INSPECTED_ROWS = 8, 2000, 50_000
JURY, OUTVOTED = 10, 0.9


@dataclass(frozen=True)
class Finding:
    """The fix is new `settings`, or new `labels` by table row (None clears one), or else tuning."""

    kind: str
    message: str
    fix: str
    settings: Settings | None = None
    labels: Mapping[int, Any] = field(default_factory=dict)


def audit(model: TableModel, evaluation: Evaluation | None = None) -> list[Finding]:
    """Findings for a fitted model, the most serious first. A clean table has none."""
    evaluation = evaluation or evaluate(model)
    return [
        *_leaks(model),
        *_dominance(model),
        *_no_gain(evaluation),
        *_never_predicted(model, evaluation),
        *_conflicts(model.dataset),
        *_mislabels(model, evaluation),
    ]


def _leaks(model: TableModel) -> Iterator[Finding]:
    dataset = model.dataset
    if len(dataset.rows) < ENOUGH_ROWS or len(dataset.features) < 2:
        return
    suspects = [dataset.features[n] for n in np.argsort(-relevance(dataset))[:SUSPECTS]]
    errors = np.array([_error_alone(replace(dataset, features=[f])) for f in suspects])
    for place, (feature, error) in enumerate(zip(suspects, errors, strict=True)):
        others = np.delete(errors, place)
        # Where other columns do well too, the classes are simply easy to tell apart.
        if (error <= 0.02 and np.median(others) > 0.3) or (error <= 0.1 and others.min() > 0.5):
            yield Finding(
                "leak",
                f"{quoted(feature.name)} alone predicts the label almost perfectly. If it is only "
                "known once the label is, the score is too good to be true.",
                "Leave it out",
                model.settings.with_role(feature.name, "ignored"),
            )


def _error_alone(dataset: Dataset) -> float:
    """The leave-one-out error, as a share of the error from always guessing the same."""
    sample, task = dataset.only(dataset.shuffled[:SAMPLED_ROWS]), dataset.task
    answers = LeavingOut(Fit.of(sample, SpaceSettings()).voters).answers(1)
    usual = task.errors(np.array(task.constant_guess(sample.labels)), sample.labels).mean()
    return float(task.errors(answers, sample.labels).mean() / usual) if usual else 1.0


def _dominance(model: TableModel) -> Iterator[Finding]:
    dataset, space, settings = model.dataset, model.fitted.space, model.settings
    is_scaled = settings.scaling == "standard" or space.learns_from_labels
    if len(dataset.features) < 2 or len(dataset.rows) < 10 or is_scaled:
        return
    rows = dataset.shuffled[:SAMPLED_ROWS]
    parts = space.parts(dataset.values(rows), dataset.values(np.roll(rows, 1))).sum(axis=0)
    share = parts.max() / (parts.sum() or 1)
    name = dataset.features[parts.argmax()].name
    if share > 0.5 + 0.85 / len(parts) and not settings.column_weights:
        yield Finding(
            "dominance",
            f"{quoted(name)} makes up {min(share, 0.99):.0%} of the distance because its numbers "
            "are larger, so the other columns hardly count.",
            "Standardise the columns",
            replace(settings, scaling="standard"),
        )


def _no_gain(evaluation: Evaluation) -> Iterator[Finding]:
    if not evaluation.beats_baseline:
        message = "The model is not clearly better than always guessing the same."
        yield Finding("no gain", message, "Tune for me")


def _never_predicted(model: TableModel, evaluation: Evaluation) -> Iterator[Finding]:
    classes = model.dataset.classes
    if classes is None or model.settings.class_weight:
        return
    found = evaluation.actual[evaluation.actual == evaluation.predicted]
    predicted = np.bincount(found, minlength=len(classes.labels)) > 0
    tested = np.isin(np.arange(len(predicted)), evaluation.actual)
    rare = (classes.counts >= 2) & (classes.counts < classes.counts.max() / 2)
    if len(missed := classes.labels[rare & tested & ~predicted]):
        yield Finding(
            "rare class",
            f"Never predicted rightly, because larger classes outvote it: {listed(missed)}.",
            "Balance the votes",
            replace(model.settings, class_weight="balanced"),
        )


def _conflicts(dataset: Dataset) -> Iterator[Finding]:
    if dataset.classes is None:
        return
    patterns, is_copy = find_copies(dataset, by_label=False)
    copies = pd.DataFrame({"pattern": patterns, "label": dataset.labels}, dataset.rows)[is_copy]
    agreeing = copies.groupby(["pattern", "label"])["label"].transform("size")
    rows = copies.index[2 * agreeing <= copies.groupby("pattern")["label"].transform("size")]
    if len(rows):
        yield Finding(
            "conflict",
            "The same in every feature as a row with another label: "
            f"{counted(len(rows), 'row')}, from row {rows[0] + 1}.",
            "Clear their labels",
            labels=dict.fromkeys(rows.tolist()),
        )


def _mislabels(model: TableModel, evaluation: Evaluation) -> Iterator[Finding]:
    dataset, classes = model.dataset, model.dataset.classes
    # Where classes overlap this much, being outvoted is ordinary.
    if classes is None or len(dataset.rows) < 20 or evaluation.scores["balanced_accuracy"] < 0.8:
        return
    jury = min(JURY, len(dataset.rows) // 4)
    voters = model.fitted.voters
    assert isinstance(voters, ClassVoters)

    def outvote(neighbors: Neighbors, absent: Integers) -> tuple[Array, ...]:
        own = np.arange(len(absent)), dataset.labels[absent]
        vote = voters.vote(neighbors, jury, absent)
        nearest_agree = voters.vote(neighbors, jury // 2, absent).shares[own] > 0
        return vote.answers, vote.share, vote.shares[own], nearest_agree, neighbors.radius(jury)

    rows = np.sort(dataset.shuffled[:INSPECTED_ROWS])
    winners, lead, support, nearest_agree, radii = LeavingOut(voters).measure(rows, jury, outvote)
    outvoted = (
        (lead >= OUTVOTED - 1e-9)
        & ~nearest_agree
        & (classes.counts[dataset.labels[rows]] > jury / 2)
    )
    outvoted &= radii <= np.quantile(radii, 0.95)  # an outlier's neighbours know little of it
    # Classes that merely overlap leave many rows narrowly outvoted for each that is strongly so.
    # Then only a unanimous vote counts, and where they overlap widely, not even that.
    narrowly = np.count_nonzero((support < 0.5) & ~outvoted)
    if np.count_nonzero(outvoted) <= narrowly / 2:
        outvoted &= (lead >= 1 - 1e-9) & (narrowly < 0.05 * len(rows))
    if outvoted.any():
        labels = classes.labels[winners[outvoted]].tolist()
        yield Finding(
            "mislabel",
            "Strongly outvoted by their own neighbours, so perhaps mislabelled: "
            f"{counted(len(labels), 'row')}.",
            "Take the neighbours' label",
            labels=dict(zip(dataset.rows[rows[outvoted]].tolist(), labels, strict=True)),
        )
