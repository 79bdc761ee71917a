"""One function for each command."""

import os
from argparse import Namespace
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

import knn_core
from knn_core import KNNError, TableModel, Workspace
from knn_core.evaluation import readout
from knn_core.evaluation.audit import Audit
from knn_core.explanation import report
from knn_core.language import SETTING
from knn_core.limits import MB, limits
from knn_core.messages import Message
from knn_core.search.choosing import expect_one_job
from knn_core.table.dataset import Dataset
from knn_core.table.model import with_queries
from knn_core.table.queries import Queries
from knn_core.table.roles import label_of
from knn_core.table.similar import comparable, pairs_for, pairs_within, query_notices
from knn_core.writing import to_csv, to_xlsx, xlsx_notices
from knn_dashboard.cli import inputs, summaries
from knn_dashboard.cli.terminal import (
    check_output,
    notify,
    progress_bar,
    say,
    write_file,
    write_output,
)
from knn_dashboard.report import Report


def app(options: Namespace) -> None:
    from streamlit.web import cli  # the other commands do without it

    if "lang" in options:
        os.environ[SETTING] = options.lang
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
        notices.append(error.message)
    facts: dict[str, Any] = {
        "rows": len(frame),
        "target": label_of(columns).name if given.workspace.settings.has_label else None,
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
    }
    if not options.json:
        say(summaries.of_table(given.reading, **facts))
        notify(notices)
        return
    reading = None
    if given.reading:
        reading = {k: v for k, v in vars(given.reading).items() if k not in ("frame", "notices")}
    _print_json({**facts, "reading": reading, "notices": notices})


def predict(options: Namespace) -> None:
    expect_one_job()
    is_workbook = _check_results_file(options)
    given = inputs.load(options)
    workspace, table = given.workspace, None
    if options.query:
        table = inputs.load_second(options.query, options, workspace.training)
        workspace = workspace.asking_for(table.frame)
    dataset = _labelled(workspace)
    settings, notices = given.settings_for(len(dataset.rows))
    notices = [*given.notices, *dataset.notices(), *notices]
    if table:
        queries = table.frame
        notices += [Message("In the queries: {notice}", notice=notice) for notice in table.notices]
    else:
        queries = dataset.unlabelled() if given.reading else given.workspace.queries
        if queries.empty:
            raise KNNError(
                "There is nothing to predict. Give a QUERY file, or leave some labels blank."
            )
    with progress_bar(Message("Predicting")):
        model = TableModel.from_settings(settings).fit(dataset, lesson=workspace.lesson(dataset))
        if is_workbook:
            sheets = report(model, queries, notices)
            data = to_xlsx(sheets)
            notices += xlsx_notices(sheets)
        else:
            data = to_csv(
                with_queries(queries, model.predict(queries)), for_spreadsheets=bool(options.output)
            )
    _deliver(data, notices, options.output)


def neighbors(options: Namespace) -> None:
    expect_one_job()
    is_workbook = _check_results_file(options)
    if options.query and options.row:
        raise KNNError("Give either a QUERY file or --row, and not both.")
    given = inputs.load(options)
    training, columns = given.workspace.training, given.workspace.columns()
    table = options.query and inputs.load_second(options.query, options, training)
    dataset = Dataset.from_columns(training, comparable(columns, table.frame) if table else columns)
    settings, notices = given.settings_for(len(dataset.rows) - (options.query is None))
    notices = [*given.notices, *dataset.notices(), *notices]
    with progress_bar(Message("Searching")):
        lesson = given.workspace.lesson(dataset)
        model = TableModel.from_settings(settings).fit(dataset, lesson=lesson)
        if table:
            queries = model.read(table.frame)
            pairs = pairs_for(model, queries, settings.k)
            found = [*table.notices, *query_notices(queries)]
            notices += [Message("In the queries: {notice}", notice=notice) for notice in found]
        else:
            pairs = pairs_within(model.fitted, settings.k, options.row)
        if is_workbook:
            data = to_xlsx({"neighbours": pairs})
            notices += xlsx_notices({"neighbours": pairs})
        else:
            data = to_csv(pairs, for_spreadsheets=bool(options.output))
    _deliver(data, notices, options.output)


def evaluate(options: Namespace) -> None:
    for output in filter(None, (options.save, options.report)):
        check_output(output, (options.train, options.test))
    if (
        options.save
        and options.report
        and Path(options.save).resolve() == Path(options.report).resolve()
    ):
        raise KNNError("--save and --report need different files.")
    given = inputs.load(options)
    dataset = _labelled(given.workspace)
    settings, notices = given.settings_for(len(dataset.rows) - (options.test is None))
    notices = [*given.notices, *dataset.notices(), *notices]
    model = TableModel.from_settings(settings).fit(dataset, lesson=given.workspace.lesson(dataset))
    held_out: dict[str, Any] = {}
    test_file = sheet = None
    if options.test:
        table = inputs.load_second(options.test, options, dataset.frame)
        held_out["test"], test_file, sheet = table.frame, Path(options.test).name, table.sheet
        notices += [
            Message("In the test table: {notice}", notice=notice) for notice in table.notices
        ]
    if options.split:
        column, _, values = options.split.rpartition("=")
        if not column:
            raise KNNError("--split needs a column and its values, such as Year=2005.")
        held_out["split"] = column, inputs.names_in(values)

    with progress_bar(Message("Tuning") if options.tune else Message("Scoring")):
        tuning = knn_core.tune(model, **held_out) if options.tune else None
        if tuning and tuning.helps:
            model, result = tuning.model(dataset), tuning.after
        else:
            result = tuning.before if tuning else knn_core.evaluate(model, **held_out)
        audit = Audit.of(model, result)
    method = readout.method(result, test_file, sheet)
    if options.report:
        queries = held_out.get("test", given.workspace.queries)
        name = Path(options.train).name
        document = Report(
            name, model, notices, result, method, audit, *_first_query(model, queries)
        )
        write_file(options.report, document.to_html())
    found = (Message("Worth checking: {finding}", finding=each.message) for each in audit.findings)
    notices += [*result.notices, *found, *audit.unchecked]
    if options.save:
        _save(given.workspace, model, options.save)
    if options.json:
        in_force = replace(result.settings, target=model.target_, features=model.features_)
        before = (
            {"before_tuning": tuning.before.scores, "tuning_helps": tuning.helps} if tuning else {}
        )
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
    say(summaries.of_scores(result, method, tuning))
    notify(notices)


def _labelled(workspace: Workspace) -> Dataset:
    if not workspace.settings.has_label:
        raise KNNError("This workspace has no label. Name one with --target, or use knn neighbors.")
    return workspace.dataset()


def _check_results_file(options: Namespace) -> bool:
    """Refuse an output that cannot be written, and tell whether it is a workbook."""
    suffix = Path(options.output or "").suffix.lower()
    if options.output:
        check_output(options.output, (options.train, options.query))
    if suffix in (".xls", ".ods", ".parquet", ".json", ".tsv"):
        raise KNNError(
            "Results are written as .csv or .xlsx, not {suffix}. Choose one of those.",
            suffix=suffix,
        )
    return suffix == ".xlsx"


def _deliver(data: bytes, notices: list[Message], path: str | None) -> None:
    if path:
        write_file(path, data)
    notify(notices)
    if not path:
        write_output(data)


def _first_query(model: TableModel, frame: pd.DataFrame) -> tuple[Queries | None, int | None]:
    """These queries, or else the rows that have no label; and the first that can be answered."""
    frame = model.dataset.unlabelled() if frame.empty else frame
    if frame.empty or (queries := model.read(frame)).blank.all():
        return None, None
    return queries, int(queries.blank.argmin())


def _save(workspace: Workspace, model: TableModel, path: str) -> None:
    data = replace(workspace, settings=model.settings).to_bytes(model.fitted.lesson)
    if len(data) > limits().file_mb * MB:
        raise KNNError(
            "The workspace would take {size:,.0f} MB, and only {limit:,} MB can be opened again, "
            "so it was not saved. Use fewer rows, or give these settings as options: {settings}.",
            size=len(data) / MB,
            limit=limits().file_mb,
            settings=model.settings.summary(),
        )
    write_file(path, data)


def _print_json(facts: dict[str, Any]) -> None:
    """For programs, so it is the same in every language."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY  # it writes NaN as null
    say([orjson.dumps(facts, str, options).decode()])
