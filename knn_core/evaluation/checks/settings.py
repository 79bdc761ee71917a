"""Settings that do not suit the table."""

from dataclasses import replace

import numpy as np

from knn_core.evaluation.checks.finding import Finding, Kind, Results
from knn_core.evaluation.scores import ClassEvaluation, Evaluation
from knn_core.messages import Message, listed, quoted
from knn_core.table import TableModel

SAMPLED_ROWS = 2000
FEW_FOUND = 0.1  # of a rare class; finding less is much like finding none


def dominance(model: TableModel, evaluation: Evaluation) -> Results:
    dataset, space, settings = model.dataset, model.fitted.space, model.settings
    is_scaled = settings.scaling == "standard" or space.learns_from_labels
    if len(dataset.features) < 2 or len(dataset.rows) < 10 or is_scaled or settings.column_weights:
        return
    rows = dataset.shuffled[:SAMPLED_ROWS]
    parts = space.parts(dataset.values(rows), dataset.values(np.roll(rows, 1))).sum(axis=0)
    share = parts.max() / (parts.sum() or 1)
    if share > 0.5 + 0.85 / len(parts):  # over half, and nearly all where there are just two
        message = Message(
            "{name} makes up {share:.0%} of the distance because its numbers are larger, so the "
            "other columns hardly count.",
            name=quoted(dataset.features[parts.argmax()].name),
            share=min(share, 0.99),
        )
        fix = Message("Standardise the columns")
        yield Finding(Kind.DOMINANCE, message, fix, replace(settings, scaling="standard"))


def no_gain(model: TableModel, evaluation: Evaluation) -> Results:
    if not model.dataset.task.beats_guessing(evaluation.predicted, evaluation.actual):
        message = Message("The model is not clearly better than always guessing the same.")
        yield Finding(Kind.NO_GAIN, message, Message("Improve the model"))


def never_predicted(model: TableModel, evaluation: Evaluation) -> Results:
    classes, settings = model.dataset.classes, model.settings
    is_corrected = settings.class_weight or settings.cutoff is not None
    if classes is None or not isinstance(evaluation, ClassEvaluation) or is_corrected:
        return
    recalls = evaluation.per_class()["recall"].to_numpy()[: len(classes.labels)]
    rare = (classes.counts >= 2) & (classes.counts < classes.counts.max() / 2)
    if len(missed := classes.labels[rare & (recalls < FEW_FOUND)]):
        message = Message(
            "Hardly ever found, because larger classes outvote it: {names}.", names=listed(missed)
        )
        fix = Message("Balance the votes")
        yield Finding(Kind.RARE_CLASS, message, fix, replace(settings, class_weight="balanced"))
