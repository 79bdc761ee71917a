"""What `inspect` and `evaluate` print for people."""

from typing import Any

from knn_core.evaluation import Evaluation, readout
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.evaluation.tuning import Tuning
from knn_core.messages import Message, listed, quoted
from knn_core.reading import Table
from knn_core.terms import term
from knn_dashboard.cli.terminal import aligned


def of_table(
    reading: Table | None,
    rows: int,
    target: str | None,
    classes: list[Any] | None,
    columns: list[dict[str, Any]],
) -> list[str]:
    source = reading.summary() if reading else Message("{rows:,} rows, from a workspace", rows=rows)
    label = Message("Label: {name}, a number", name=quoted(target))
    if target is None:
        label = Message("No label: this is for finding similar rows")
    elif classes:
        label = Message(
            "Label: {name}, with the classes {classes}",
            name=quoted(target),
            classes=listed(classes, 12),
        )
    headings = list(map(term, columns[0]))
    cells = [
        [c["name"], term(c["type"]), term(c["role"]), c["blanks"], c["reason"]] for c in columns
    ]
    return [source, label, "", *aligned([headings, *cells])]


def of_scores(result: Evaluation, method: Message, tuning: Tuning | None) -> list[str]:
    lines: list[str] = [method, "", *aligned(readout.readings(result))]
    if isinstance(result, ClassEvaluation) and result.positive is not None:
        lines += ["", readout.class_of_interest(result, result.positive)]
        lines += aligned(readout.of_counts(result.counts(result.positive)))
    if tuning and not tuning.helps:
        lines += ["", Message("Tuning found nothing better on these rows, so the settings stay.")]
    elif tuning:
        lines += ["", Message("Before tuning, on the same rows:"), tuning.before.settings.summary()]
        lines += aligned(readout.readings(tuning.before)[:1])
        for name, (old, new) in tuning.changes().items():
            lines.append(Message("Changed {name}: {old} -> {new}", name=name, old=old, new=new))
    if isinstance(result, ClassEvaluation):
        table = result.per_class().round(3).reset_index(names="class").astype(object).fillna("-")
        lines += ["", *aligned([list(map(term, table.columns)), *table.to_numpy().tolist()])]
    return lines
