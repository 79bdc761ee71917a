"""What a visitor can do to their work. Each action can be undone, or raises and changes nothing."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core import KNNError, Settings, Workspace, read_table
from knn_core.limits import MB
from knn_core.samples import SAMPLES
from knn_core.table.dataset import Dataset
from knn_core.table.features import is_nameless, match_columns
from knn_core.table.roles import NameFinder, label_of, resolve_names
from knn_core.workspace import is_workspace
from knn_dashboard.state import editing
from knn_dashboard.state.work import EXAMPLE, UNLABELLED, Origin, Snapshot, Upload, Work

# Reading takes several times a file's size, so large files from different visitors take turns.
LARGE_FILE = 2 * MB
_large_reads = threading.Lock()


def choose_sample(work: Work, name: str) -> None:
    work.go_to("the change of table", Snapshot.of_sample(name))
    work.saved = work.workspace


def start_empty(work: Work) -> None:
    queries = pd.DataFrame({"x": pd.Series(dtype=float), "y": pd.Series(dtype=float)})
    training = queries.assign(label=pd.Series(dtype="str"))
    settings = Settings("label", k=3, roles={"x": "feature", "y": "feature"})
    work.go_to(
        "the new table",
        Snapshot(Workspace(training, queries, settings), Origin("Your own table", training)),
    )
    work.saved = work.workspace


def open_workspace(work: Work, workspace: Workspace, title: str) -> None:
    title = SAMPLES[workspace.sample].title if workspace.sample else title
    work.go_to(
        "opening saved work",
        Snapshot(workspace, Origin(title, workspace.training, sample=workspace.sample)),
    )
    work.saved = workspace


def take_upload(work: Work, table: str, upload: Upload) -> None:
    """Read a file as the "training", "queries" or "test" table, or as a "workspace"."""
    if table == "workspace" or is_workspace(upload.data):
        with _turn_to_read(upload):
            open_workspace(work, Workspace.open(upload.data), upload.name)
    elif table == "training":
        _take_training(work, _read(upload))
    elif table == "test":
        work.test = _read(upload, work.workspace.training)
    else:
        origin = _read(upload, work.workspace.training)
        workspace = replace(work.workspace, queries=_named_like(origin.frame, work.workspace))
        work.go_to(
            "the query upload",
            replace(work.now, workspace=workspace, query_origin=origin, supplied=None),
        )


def edit_training(work: Work, training: pd.DataFrame, action: str = "the edit") -> None:
    """An edit must not make the label jump to another column, or numbers turn into categories."""
    before, settings = work.workspace.training, work.settings
    if settings.target is None:
        with suppress(KNNError):
            columns = Dataset.survey(before, settings)[1]
            settings = replace(settings, target=label_of(columns).name)
    were_numbers = {
        str(name): "number"
        for name, cells in before.select_dtypes("number").items()
        if training[name].dtype.kind == "O" and name != settings.target and cells.count() > 1
    }
    work.change(
        action,
        training=training,
        settings=replace(settings, types={**were_numbers, **settings.types}),
    )
    if work.now.supplied == UNLABELLED:
        with suppress(KNNError):
            work.supply(UNLABELLED, Dataset.of(training, work.settings).unlabelled())


def add_query(work: Work, values: Mapping[str, Any]) -> None:
    """Append a query, given by training column names, and choose it."""
    queries = work.workspace.queries
    finder = NameFinder(queries.columns)
    row = {finder.find(name) or name: value for name, value in values.items()}
    queries = queries.reindex(columns=list(dict.fromkeys([*queries.columns, *row])))
    work.change("the new query", queries=editing.with_rows(queries, [row]))
    work.chosen_query = len(queries)


def use_unlabelled_rows(work: Work, dataset: Dataset) -> None:
    work.change("the change of queries")
    work.supply(UNLABELLED, dataset.unlabelled())
    work.chosen_query = 0


def add_column(work: Work, name: str) -> None:
    workspace = work.workspace
    new = {editing.checked_name(workspace.training, name): np.nan}
    queries = (
        workspace.queries
        if new.keys() & set(workspace.queries)
        else workspace.queries.assign(**new)
    )
    work.change("the new column", training=workspace.training.assign(**new), queries=queries)


def rename_column(work: Work, old: str, new: str) -> None:
    training = work.workspace.training
    names = {name: name for name in training.columns} | {old: editing.checked_name(training, new)}
    first_names = {names.get(name, name): first for name, first in work.now.first_names.items()}
    _change_columns(work, "the new name", training.rename(columns=names), names)
    work.now = replace(work.now, first_names={names[old]: old} | first_names)


def drop_column(work: Work, name: str) -> None:
    """The queries keep theirs, as a column to carry through."""
    training = work.workspace.training.drop(columns=name)
    if training.shape[1] < 2:
        raise KNNError("A table needs two columns or more: a label and a feature.")
    _change_columns(work, "dropping the column", training, {n: n for n in training.columns})


def reset_training(work: Work) -> None:
    original = work.now.training_origin.frame
    names = {name: name for name in work.workspace.training.columns} | work.now.first_names
    _change_columns(work, "the reset", original, {a: b for a, b in names.items() if b in original})
    work.now = replace(work.now, first_names={})


def choose_k(work: Work, k: int) -> None:
    """Unlike a turn of the slider, a k set by a click can be undone."""
    work.change("the change of k", settings=replace(work.settings, k=k))


def set_roles(work: Work, roles: Mapping[str, str]) -> None:
    settings = work.settings
    for name, role in roles.items():
        settings = settings.with_role(name, role)
    set_settings(work, settings)


def set_settings(work: Work, settings: Settings, action: str = "the change of columns") -> None:
    """Typed queries gain an empty column for any new feature, so that there is a place to type."""
    settings.check()
    resolve_names(settings, list(work.workspace.training.columns))  # they may be an earlier table's
    queries = work.workspace.queries
    if work.now.query_origin is None:
        with suppress(KNNError):
            features = Dataset.of(work.workspace.training, settings).feature_names
            finder = NameFinder(queries.columns)
            if missing := [name for name in features if finder.find(name) is None]:
                queries = queries.reindex(columns=[*queries.columns, *missing])
    work.change(action, settings=settings, queries=queries)


def _change_columns(
    work: Work, action: str, training: pd.DataFrame, names: Mapping[str, str]
) -> None:
    """`names` gives the new name of each column that stays; queries and settings follow it."""
    queries, finder = work.workspace.queries, NameFinder(work.workspace.queries.columns)
    moved = {
        finder.find(old): new for old, new in names.items() if new != old and new not in queries
    }
    queries = queries.rename(columns=moved) if moved else queries
    work.change(action, training=training, queries=queries, settings=work.settings.renamed(names))


def _turn_to_read(upload: Upload) -> AbstractContextManager[Any]:
    return _large_reads if len(upload.data) > LARGE_FILE else nullcontext()


def _read(upload: Upload, like: pd.DataFrame | None = None) -> Origin:
    with _turn_to_read(upload):
        table = read_table(upload.data, like=like, **upload.options)
    return Origin(upload.name, table.frame, upload, table)


def _take_training(work: Work, origin: Origin) -> None:
    """New data starts from the defaults. It keeps queries that the visitor gave, if they fit it."""
    workspace = Workspace(origin.frame, origin.frame.iloc[:0], Settings())
    theirs, query_origin = _own_queries(work, workspace)
    work.go_to("the upload", Snapshot(workspace, origin))
    with suppress(KNNError):  # that is reported beside the predictions
        dataset, finder = Dataset.of(origin.frame, workspace.settings), NameFinder(theirs.columns)
        found = np.mean([finder.find(name) is not None for name in dataset.feature_names])
        if len(theirs) and found >= (0.5 if query_origin else 1):
            work.now = Snapshot(replace(workspace, queries=theirs), origin, query_origin)
        elif len(dataset.rows) < len(dataset.frame):
            work.supply(UNLABELLED, dataset.unlabelled())
        else:
            work.supply(EXAMPLE, _typical_row(dataset))


def _own_queries(work: Work, new: Workspace) -> tuple[pd.DataFrame, Origin | None]:
    """The visitor's own queries. An unedited file is read again, in the light of the new table."""
    queries, origin, sample = (
        work.workspace.queries,
        work.now.query_origin,
        work.now.training_origin.sample,
    )
    if work.now.supplied or (sample and queries.equals(SAMPLES[sample].queries())):
        return queries.iloc[:0], None
    if origin and origin.upload and queries.shape == origin.frame.shape:
        with suppress(KNNError):
            if queries.set_axis(origin.frame.columns, axis=1).equals(origin.frame):
                origin = _read(origin.upload, new.training)
                queries = _named_like(origin.frame, new)
    return queries, origin


def _named_like(queries: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """Columns that match by position take the training names, so that the grid shows the match."""
    if not is_nameless(queries):
        return queries
    try:
        places = match_columns(queries, Dataset.survey(workspace.training, workspace.settings)[1])
    except KNNError:  # it is reported beside the predictions
        return queries
    return queries.set_axis(list(places), axis=1) if len(places) == queries.shape[1] else queries


def _typical_row(dataset: Dataset) -> pd.DataFrame:
    """Typical of one class, since a blend of all of them can be like none."""
    rows = dataset.labels == dataset.classes.counts.argmax() if dataset.classes else slice(None)
    typical = {f.name: [f.spelled(f.typical(rows))] for f in dataset.features}
    return pd.DataFrame(typical)[dataset.feature_names]
