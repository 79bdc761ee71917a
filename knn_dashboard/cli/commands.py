"""One function for each command."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import knn_core
from knn_core import KNNError, TableModel
from knn_core.evaluation import Evaluation
from knn_core.evaluation.scores import ClassEvaluation
from knn_core.explanation import report
from knn_core.limits import limits
from knn_core.messages import listed, quoted
from knn_core.search.index import expect_one_job
from knn_core.table.dataset import Dataset
from knn_core.table.model import with_queries
from knn_core.table.roles import label_of
from knn_core.writing import to_csv, to_xlsx
from knn_dashboard.cli import inputs
from knn_dashboard.cli.terminal import check_output, notify, printable, progress_bar, write_file


def app(options: Namespace) -> None:
    from streamlit.web import cli  # the other commands do without it

    flags = [f"--server.address={options.address}", f"--server.maxUploadSize={limits().file_mb}"]
    if options.port is not None:
        flags.append(f"--server.port={options.port}")
    cli.main(["run", str(files("knn_dashboard.launch") / "app.py"), *flags, *options.streamlit])


def inspect(options: Namespace) -> None:
    given = inputs.load(options)
    frame, columns = given.workspace.training, given.workspace.columns()
    classes, notices = None, given.notices
    try:
        dataset = Dataset.from_columns(frame, columns)
        classes = dataset.classes.labels.tolist() if dataset.classes else None
        notices += dataset.notices()
    except KNNError as error:  # a file that cannot be trained on can still be looked at
        notices.append(str(error))
    facts: dict[str, Any] = {
        "rows": len(frame),
        "target": label_of(columns).name,
        "classes": classes,
        "columns": [
            {
                "name": c.name,
                "type": c.type,
                "role": c.role,
                "blanks": len(frame) - c.profile.filled,
                "reason": c.reason,
            }
            for c in columns
        ],
        "reading": {
            name: value
            for name, value in vars(given.reading).items()
            if name not in ("frame", "notices")
        }
        if given.reading
        else None,
        "notices": notices,
    }
    if options.json:
        _print_json(facts)
        return
    lines = [given.reading.summary() if given.reading else f"{len(frame):,} rows, from a workspace"]
    lines.append(
        f"Label: {quoted(facts['target'])}, "
        + (f"with the classes {listed(classes, 12)}" if classes else "a number")
    )
    print(printable("\n".join([*lines, "", *_aligned(facts["columns"])])))
    notify(notices)


def predict(options: Namespace) -> None:
    expect_one_job()
    suffix = Path(options.output or "").suffix.lower()
    if options.output:
        check_output(options.output, (options.train, options.query))
        if suffix in (".xls", ".ods", ".parquet", ".json", ".tsv"):
            raise KNNError(
                f"Results are written as .csv or .xlsx, not {suffix}. Choose one of those."
            )
    given = inputs.load(options)
    dataset = given.workspace.dataset()
    settings, notices = given.settings_for(len(dataset.rows))
    notices = [*given.notices, *dataset.notices(), *notices]
    if options.query:
        table = inputs.load_second(options.query, options, dataset.frame)
        queries = table.frame
        notices += [f"In the queries: {notice}" for notice in table.notices]
    else:
        queries = dataset.unlabelled() if given.reading else given.workspace.queries
        if queries.empty:
            raise KNNError(
                "There is nothing to predict. Give a QUERY file, or leave some labels blank."
            )
    with progress_bar("Predicting"):
        model = TableModel.from_settings(settings).fit(dataset)
        if suffix == ".xlsx":
            data = to_xlsx(report(model, queries, notices))
        else:
            data = to_csv(
                with_queries(queries, model.predict(queries)), for_spreadsheets=bool(options.output)
            )
    if options.output:
        write_file(options.output, data)
    notify(notices)
    if not options.output:
        sys.stdout.buffer.write(printable(data.decode()).encode() if sys.stdout.isatty() else data)


def evaluate(options: Namespace) -> None:
    if options.save:
        check_output(options.save, (options.train, options.test))
    given = inputs.load(options)
    dataset = given.workspace.dataset()
    settings, notices = given.settings_for(len(dataset.rows) - (options.test is None))
    notices = [*given.notices, *dataset.notices(), *notices]
    model = TableModel.from_settings(settings).fit(dataset)
    held_out: dict[str, Any] = {}
    if options.test:
        table = inputs.load_second(options.test, options, dataset.frame)
        held_out["test"] = table.frame
        notices += [f"In the test table: {notice}" for notice in table.notices]
    if options.split:
        column, _, values = options.split.rpartition("=")
        if not column:
            raise KNNError("--split needs a column and its values, such as Year=2005.")
        held_out["split"] = column, inputs.names_in(values)

    with progress_bar("Tuning" if options.tune else "Scoring"):
        tuning = knn_core.tune(model, **held_out) if options.tune else None
        result = tuning.after if tuning else knn_core.evaluate(model, **held_out)
        findings = knn_core.audit(model, result)
    notices += [*result.notices, *(f"Worth checking: {finding.message}" for finding in findings)]
    if options.save:
        write_file(options.save, replace(given.workspace, settings=result.settings).to_bytes())
    if options.json:
        in_force = replace(result.settings, target=model.target_, features=model.features_)
        before = {"before_tuning": tuning.before.scores} if tuning else {}
        _print_json(
            {
                **result.scores,
                **before,
                "rows": len(result.rows),
                "method": result.method,
                "settings": vars(in_force),
                "notices": notices,
            }
        )
        return
    lines = _score_lines(result)
    if tuning:
        lines += ["", "Before tuning, on the same rows:", *_score_lines(tuning.before)[1:3]]
        lines += [
            f"Changed {name}: {old} -> {new}" for name, (old, new) in tuning.changes().items()
        ]
    if isinstance(result, ClassEvaluation):
        per_class = result.per_class().round(3).reset_index(names="class")
        lines += ["", *_aligned(per_class.astype(object).fillna("-").to_dict("records"))]
    print(printable("\n".join(lines)))
    notify(notices)


def _score_lines(result: Evaluation) -> list[str]:
    s = result.scores
    lines = [
        f"Scored on {len(result.rows):,} unseen rows ({result.method})",
        result.settings.summary(),
    ]
    if not isinstance(result, ClassEvaluation):
        errors = f"RMSE {s['rmse']:.4g}, MAE {s['mae']:.4g}, R² {s['r2']:.3f}"
        return [*lines, errors, f"Always guessing the average: RMSE {s['baseline_rmse']:.4g}"]
    return [
        *lines,
        f"Accuracy {s['accuracy']:.1%} "
        f"(95% interval {s['accuracy_low']:.1%} to {s['accuracy_high']:.1%})",
        f"Balanced accuracy {s['balanced_accuracy']:.1%}",
        f"Always guessing the commonest class: {s['baseline_accuracy']:.1%}",
    ]


def _aligned(records: list[dict[Any, Any]]) -> list[str]:
    rows = [list(map(str, row)) for row in (records[0], *(record.values() for record in records))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _print_json(facts: dict[str, Any]) -> None:
    print(json.dumps(facts, indent=2, ensure_ascii=False, default=str))
