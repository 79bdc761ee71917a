"""What `inspect` and `evaluate` print for people."""

from typing import Any

from knn_core.evaluation import Evaluation
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.evaluation.tuning import Tuning
from knn_core.messages import Message, listed, quoted, readable
from knn_core.reading import Table
from knn_core.terms import term
from knn_dashboard.cli.terminal import aligned


def of_table(
    reading: Table | None,
    rows: int,
    target: str,
    classes: list[Any] | None,
    columns: list[dict[str, Any]],
) -> list[str]:
    source = reading.summary() if reading else Message("{rows:,} rows, from a workspace", rows=rows)
    label = Message("Label: {name}, a number", name=quoted(target))
    if classes:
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


def of_scores(result: Evaluation, tuning: Tuning | None) -> list[str]:
    method = Message(
        "Scored on {rows:,} unseen rows ({method})", rows=len(result.rows), method=result.method
    )
    lines: list[str] = [method, result.settings.summary(), *_scores(result)]
    if tuning:
        lines += ["", Message("Before tuning, on the same rows:")]
        lines += [tuning.before.settings.summary(), _scores(tuning.before)[0]]
        for name, (old, new) in tuning.changes().items():
            lines.append(Message("Changed {name}: {old} -> {new}", name=name, old=old, new=new))
    if isinstance(result, ClassEvaluation):
        table = result.per_class().round(3).reset_index(names="class").astype(object).fillna("-")
        lines += ["", *aligned([list(map(term, table.columns)), *table.to_numpy().tolist()])]
    return lines


def _scores(result: Evaluation) -> list[Message]:
    """The main score comes first."""
    scores = result.scores
    if not isinstance(result, ClassEvaluation):
        rmse, mae, baseline = (readable(scores[name]) for name in ("rmse", "mae", "baseline_rmse"))
        return [
            Message("RMSE {rmse}, MAE {mae}, R² {r2:.3f}", rmse=rmse, mae=mae, r2=scores["r2"]),
            Message("Baseline (always guessing the average): RMSE {rmse}", rmse=baseline),
        ]
    return [
        Message(
            "Accuracy {accuracy:.1%} (95% interval {accuracy_low:.1%} to {accuracy_high:.1%})",
            **scores,
        ),
        Message("Balanced accuracy {balanced_accuracy:.1%}", **scores),
        Message(
            "Baseline (always guessing the commonest class): {baseline_accuracy:.1%}", **scores
        ),
    ]
