"""Rows that are repeated, that contradict each other, or that look mislabelled."""

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Integers
from knn_core.evaluation.checks.finding import Finding, Kind, Results, Unchecked
from knn_core.evaluation.scores import Evaluation
from knn_core.messages import Message, joined, plural
from knn_core.search import TOLERANCE, Neighbors
from knn_core.space import SpaceSettings
from knn_core.table import TableModel
from knn_core.table.fit import Fit
from knn_core.table.folds import find_copies
from knn_core.table.leaving_out import LeavingOut
from knn_core.voting import ClassVoters

FEWEST_ROWS, INSPECTED_ROWS = 20, 50_000
JURY, OUTVOTED, LARGE_JURY = 10, 0.9, 15
LEAST_ACCURACY = 0.75  # balanced; below it classes overlap so much that being outvoted is ordinary
MOST_SUSPECT = 0.02  # of a class; if more are outvoted, that is how the class is


def copies(model: TableModel, evaluation: Evaluation) -> Results:
    dataset = model.dataset
    patterns, is_copy = find_copies(dataset, by_label=True)
    repeats = dataset.rows[is_copy & pd.Series(patterns).duplicated().to_numpy()]
    if len(repeats) > 1:  # one pair can be a coincidence, as in Fisher's irises
        message = Message(
            "{count:,} rows repeat an earlier row in every feature and the label, so those vote "
            "more than once: rows {rows}.",
            count=len(repeats),
            rows=_row_numbers(repeats),
        )
        yield Finding(Kind.COPIES, message, Message("Remove the copies"), removed=repeats.tolist())


def conflicts(model: TableModel, evaluation: Evaluation) -> Results:
    dataset = model.dataset
    patterns, is_copy = find_copies(dataset, by_label=False)
    alike = pd.DataFrame({"pattern": patterns, "label": dataset.labels}, dataset.rows)[is_copy]
    labels = alike.groupby("pattern")["label"]
    if dataset.classes:
        agreeing = alike.groupby(["pattern", "label"])["label"].transform("size")
        rows = alike.index[2 * agreeing <= labels.transform("size")]
    else:  # a pair that is farther apart than two rows picked at random usually are
        rows = alike.index[
            (alike["label"] - labels.transform("median")).abs() > dataset.labels.std() / 2
        ]
    if len(rows):
        message = plural(
            "{count} row is the same in every feature as a row with a very different label: "
            "row {rows}.",
            "{count:,} rows are the same in every feature as a row with a very different label: "
            "rows {rows}.",
            len(rows),
            rows=_row_numbers(rows.to_numpy()),
        )
        yield Finding(
            Kind.CONFLICT,
            message,
            Message("Clear their labels"),
            labels=dict.fromkeys(rows.tolist()),
        )


def mislabels(model: TableModel, evaluation: Evaluation) -> Results:
    dataset = model.dataset
    if dataset.classes is None:
        yield Unchecked(Message("Wrong labels are looked for among classes, not among numbers."))
    elif len(dataset.rows) < FEWEST_ROWS:
        yield Unchecked(
            Message("Wrong labels were not looked for: that takes {count} rows.", count=FEWEST_ROWS)
        )
    elif evaluation.scores["balanced_accuracy"] < LEAST_ACCURACY:
        yield Unchecked(
            Message("Wrong labels could not be looked for, as the classes overlap too much.")
        )
    else:
        if len(dataset.rows) > INSPECTED_ROWS:
            yield Unchecked(
                Message(
                    "Wrong labels were looked for in a sample of {count:,} rows.",
                    count=INSPECTED_ROWS,
                )
            )
        rows, winners = _outvoted(_untaught(model), np.sort(dataset.shuffled[:INSPECTED_ROWS]))
        if len(rows):
            message = plural(
                "{count} row is strongly outvoted by its own neighbours, so it may be mislabelled.",
                "{count:,} rows are strongly outvoted by their own neighbours, so they may be "
                "mislabelled.",
                len(rows),
            )
            labels = zip(
                dataset.rows[rows].tolist(), dataset.classes.labels[winners].tolist(), strict=True
            )
            yield Finding(
                Kind.MISLABEL, message, Message("Take the neighbours' label"), labels=dict(labels)
            )


def _untaught(model: TableModel) -> ClassVoters:
    """A distance that was learnt from a wrong label has moved that row to where it seems right."""
    fit = model.fitted
    if fit.space.learns_from_labels:
        fit = Fit.of(fit.dataset, SpaceSettings(column_weights=fit.settings.column_weights))
    assert isinstance(fit.voters, ClassVoters)
    return fit.voters


def _outvoted(voters: ClassVoters, rows: Integers) -> tuple[Integers, Integers]:
    """Those of the rows whose neighbours are of one other class, and that class."""
    jury, large_jury = (min(size, len(voters.labels) // 4) for size in (JURY, LARGE_JURY))
    labels = voters.labels[rows]

    def hear(near: Neighbors, own: Integers) -> tuple[Array, ...]:
        theirs = np.arange(len(own)), voters.labels[own]
        few, usual, many = (voters.vote(near, k, own) for k in (jury // 2, jury, large_jury))
        return (
            usual.answers,
            usual.share,
            usual.shares[theirs],
            few.shares[theirs],
            many.share,
            near.radius(jury),
        )

    winners, lead, support, nearest_support, large_lead, radii = LeavingOut(voters).measure(
        rows, large_jury, hear
    )
    outvoted = (lead >= OUTVOTED - TOLERANCE) & (nearest_support == 0) & (winners != labels)
    outvoted &= voters.class_sizes[labels] > jury / 2
    outvoted &= radii <= np.quantile(radii, 0.95)  # an outlier's neighbours know little of it
    # Classes that merely overlap leave many rows narrowly outvoted for each that is strongly so.
    # Then only a unanimous vote counts; and where they overlap widely, only a larger one.
    narrowly = np.count_nonzero((support < 0.5) & ~outvoted)
    if np.count_nonzero(outvoted) <= narrowly / 2:
        outvoted &= (lead if narrowly < 0.05 * len(rows) else large_lead) >= 1 - TOLERANCE
        suspects, sizes = np.bincount(labels, outvoted), np.bincount(labels)
        outvoted &= (suspects <= 2 + MOST_SUSPECT * sizes)[labels]
    return rows[outvoted], winners[outvoted]


def _row_numbers(rows: Integers) -> Message:
    first = joined([str(row + 1) for row in rows[:5]], ", ")
    more = Message("{first} and {count:,} more", first=first, count=len(rows) - 5)
    return more if len(rows) > 5 else first
