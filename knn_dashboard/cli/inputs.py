"""From the command line's options to a dataset, a model and queries."""

import csv
import sys
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from knn_core import KNNError, Settings, Workspace, read_table
from knn_core.cells.types import ColumnType
from knn_core.messages import Message, plural, quoted
from knn_core.reading import Table
from knn_core.reading.reader import read_bytes
from knn_core.table.roles import NameFinder
from knn_core.table.settings import DIALS
from knn_core.workspace import is_workspace
from knn_dashboard.cli.terminal import progress_bar


@dataclass(frozen=True)
class Inputs:
    workspace: Workspace
    reading: Table | None  # None when TRAIN was a workspace file
    k_was_chosen: bool

    @property
    def notices(self) -> list[Message]:
        return list(self.reading.notices) if self.reading else []

    def settings_for(self, voters: int) -> tuple[Settings, list[Message]]:
        """The default k gives way to a tiny table. A chosen one is an error, raised later."""
        settings = self.workspace.settings
        if self.k_was_chosen or settings.k <= voters or voters < 1:
            return settings, []
        notice = plural(
            "k is {count}, as only {count} row can vote.",
            "k is {count}, as only {count} rows can vote.",
            voters,
        )
        return replace(settings, k=voters), [notice]


def load(options: Namespace) -> Inputs:
    data, reading = _content(options.train), None
    if is_workspace(data):
        workspace = Workspace.open(data)
    else:
        reading = _read(data, options.train, options, options.sheet, options.header, None)
        workspace = Workspace(reading.frame, pd.DataFrame(), Settings())
    settings = _with_options(workspace.settings, options, workspace.training)
    return Inputs(
        replace(workspace, settings=settings), reading, options.k is not None or reading is None
    )


def load_second(path: str, options: Namespace, training: pd.DataFrame) -> Table:
    """The query or test file."""
    return _read(_content(path), path, options, options.query_sheet, options.query_header, training)


def names_in(text: str) -> list[str]:
    """A list such as `a, b` or `"a, with a comma",b`."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def _content(path: str) -> bytes:
    if path == "-" and sys.stdin is None:
        raise KNNError("Standard input is closed. Name a file instead of -.")
    return read_bytes(sys.stdin.buffer if path == "-" else path)


def _read(
    data: bytes,
    path: str,
    options: Namespace,
    sheet: str | None,
    header: int | None,
    like: pd.DataFrame | None,
) -> Table:
    try:
        with progress_bar(Message("Reading")):
            return read_table(
                data,
                sheet=sheet,
                header=header,
                like=like,
                as_written=names_in(options.categories or ""),
                encoding=options.encoding,
                separator="\t" if options.separator in ("tab", "\\t") else options.separator,
                decimal=options.decimal,
                keep_rows=options.keep_rows,
                transpose=options.transpose if like is None else None,
            )
    except KNNError as error:
        raise KNNError(
            "{file}: {fault}", file=quoted(Path(path).name, 80), fault=error.message
        ) from error


def _with_options(settings: Settings, options: Namespace, training: pd.DataFrame) -> Settings:
    finder, given = NameFinder(training.columns), vars(options)
    if options.command == "neighbors":
        settings = settings.without_label()
    elif options.target is not None:
        settings = settings.with_role(finder.require(options.target), "label")
    dials = {dial: given[dial] for dial in DIALS if given.get(dial) is not None}
    settings = replace(settings, **dials)
    if options.features is not None:
        features = list(map(finder.require, names_in(options.features)))
        roles = {name: role for name, role in settings.roles.items() if role != "feature"}
        settings = replace(settings, features=features, roles=roles)
    if given.get("group") is not None:
        if (group := finder.require(options.group)) == settings.target:
            raise KNNError(
                "{name} is the label, so it cannot be the group too.", name=quoted(group)
            )
        settings = settings.with_role(group, "group")
    literal = dict.fromkeys(map(finder.require, names_in(options.literal or "")), True)
    settings = replace(settings, literal={**settings.literal, **literal})
    for names, kind in (
        (options.numbers, ColumnType.NUMBER),
        (options.categories, ColumnType.CATEGORY),
        (options.dates, ColumnType.DATE),
        (options.text, ColumnType.TEXT),
    ):
        types = dict.fromkeys(map(finder.require, names_in(names or "")), kind)
        settings = replace(settings, types={**settings.types, **types})
    return settings
