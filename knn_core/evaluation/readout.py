"""An evaluation in words, the same for the page, the command line and the report."""

import math
from typing import NamedTuple

from knn_core.evaluation.cutoffs import Counts
from knn_core.evaluation.scores import ClassEvaluation, Evaluation, NumberEvaluation
from knn_core.messages import Message, joined, plural, quoted, readable
from knn_core.table.ranges import TOO_FEW_FOR_A_RANGE


class Reading(NamedTuple):
    title: Message
    value: str
    meaning: Message


def readings(evaluation: Evaluation) -> list[Reading]:
    """The main scores. The headline comes first, and the baseline last."""
    if isinstance(evaluation, NumberEvaluation):
        return _of_numbers(evaluation.scores)
    scores = evaluation.scores
    by_key = {
        "accuracy": Reading(
            Message("Accuracy"),
            f"{scores['accuracy']:.1%}",
            Message("95% interval: {accuracy_low:.1%} to {accuracy_high:.1%}", **scores),
        ),
        "balanced_accuracy": Reading(
            Message("Balanced accuracy"),
            f"{scores['balanced_accuracy']:.1%}",
            Message("every class counts alike"),
        ),
    }
    if not math.isnan(auc := scores.get("auc", math.nan)):
        by_key["auc"] = Reading(
            Message("AUC"), f"{auc:.3f}", Message("1 is perfect, 0.5 is chance")
        )
    baseline = Reading(
        Message("Baseline accuracy"),
        f"{scores['baseline_accuracy']:.1%}",
        Message("always guessing the commonest class"),
    )
    keys = sorted(by_key, key=lambda key: key != evaluation.headline.key)
    return [*map(by_key.__getitem__, keys), baseline]


def _of_numbers(scores: dict[str, float]) -> list[Reading]:
    rmse, mae, baseline = (readable(scores[key]) for key in ("rmse", "mae", "baseline_rmse"))
    found = [
        Reading(Message("RMSE"), rmse, Message("large misses count extra")),
        Reading(Message("MAE"), mae, Message("the average miss")),
        Reading(Message("R²"), f"{scores['r2']:.3f}", Message("1 is perfect, 0 is no use")),
    ]
    if not math.isnan(share := scores["median_percentage_error"]):
        meaning = Message("half miss by less")
        found.append(Reading(Message("Typical % error"), f"{share:.1%}", meaning))
    return [
        *found,
        Reading(Message("Baseline RMSE"), baseline, Message("always guessing the mean")),
    ]


def of_counts(counts: Counts) -> list[Reading]:
    """For the class of interest."""
    return [
        Reading(Message("Found"), f"{counts.found:,}", Message("true positives")),
        Reading(Message("Missed"), f"{counts.missed:,}", Message("false negatives")),
        Reading(Message("False alarms"), f"{counts.false_alarms:,}", Message("false positives")),
        Reading(Message("Precision"), f"{counts.precision:.1%}", Message("of those flagged")),
        Reading(Message("Recall"), f"{counts.recall:.1%}", Message("of the class")),
        Reading(Message("Lift"), f"{counts.lift:.1f}×", Message("over picking blindly")),
    ]


def class_of_interest(evaluation: ClassEvaluation, positive: int) -> Message:
    return Message("Class of interest: {name}", name=quoted(evaluation.classes[positive]))


def method(
    evaluation: Evaluation, test_file: str | None = None, sheet: str | None = None
) -> Message:
    """What was scored and how, with any warnings about that."""
    source = evaluation.method
    if len(evaluation.folds) > 1:
        source = Message("cross-validation: {folds}", folds=source)
    if test_file and sheet:
        source = Message(
            "the test file {name}, sheet {sheet}", name=quoted(test_file, 80), sheet=quoted(sheet)
        )
    elif test_file:
        source = Message("the test file {name}", name=quoted(test_file, 80))
    scored = plural(
        "Scored on {count} held-out row ({source}), with {settings}.",
        "Scored on {count:,} held-out rows ({source}), with {settings}.",
        len(evaluation.rows),
        source=source,
        settings=evaluation.settings.summary(),
    )
    if not isinstance(evaluation, NumberEvaluation):
        return scored
    if math.isnan(coverage := evaluation.scores["coverage"]):
        return joined([scored, TOO_FEW_FOR_A_RANGE])
    held = Message("The 90% range held {share:.1%} of their true values.", share=coverage)
    return joined([scored, held])
