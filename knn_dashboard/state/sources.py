"""The actions that bring in a table: a sample, an empty one, a file or saved work."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from knn_core import KNNError, Settings, Workspace, read_table
from knn_core.messages import Message, quoted, tr
from knn_core.samples import SAMPLES
from knn_core.table.features import is_nameless, match_columns
from knn_core.table.guesses import Role
from knn_core.table.roles import NameFinder
from knn_core.workspace import is_workspace
from knn_dashboard.state.budget import budget
from knn_dashboard.state.footprint import need_to_read
from knn_dashboard.state.snapshot import Origin, Snapshot, Upload, following, renamed
from knn_dashboard.state.supplying import with_supplied_queries
from knn_dashboard.state.work import Work


def choose_sample(work: Work, name: str) -> None:
    _start_from(work, Message("Take back the change of table"), Snapshot.of_sample(name))


def start_empty(work: Work) -> None:
    queries = pd.DataFrame({"x": pd.Series(dtype=float), "y": pd.Series(dtype=float)})
    label = tr("label")
    training = queries.assign(**{label: pd.Series(dtype="str")})
    settings = Settings(label, k=3, roles={"x": Role.FEATURE, "y": Role.FEATURE})
    origin = Origin(Message("Your own table"), training)
    snapshot = Snapshot(Workspace(training, queries, settings), origin)
    _start_from(work, Message("Take back the new table"), snapshot)


def open_workspace(work: Work, workspace: Workspace, title: str) -> None:
    title = SAMPLES[workspace.sample].title if workspace.sample else title
    origin = Origin(title, workspace.training, sample=workspace.sample)
    _start_from(work, Message("Take back opening saved work"), Snapshot(workspace, origin))


def queue_paste(work: Work, table: str, text: str) -> None:
    work.pending[table] = Upload(Message("Pasted table"), text.encode(), {"encoding": "utf-8"})


def queue_reread(work: Work, table: str, upload: Upload) -> None:
    """Read a file in another way. If edited cells would go, the visitor is asked first."""
    if upload.is_reread and table != "test" and work.now.has_edits(table):
        work.unconfirmed[table] = upload
    else:
        work.pending[table] = upload


def take_upload(work: Work, table: str, upload: Upload) -> None:
    """Read a file as the "training", "queries" or "test" table, or as a "workspace"."""
    with budget.taking_in(work.account, need_to_read(upload.data)):
        _take(work, table, upload)


def _take(work: Work, table: str, upload: Upload) -> None:
    if table == "workspace" or is_workspace(upload.data):
        open_workspace(work, Workspace.open(upload.data), upload.name)
    elif table == "test":
        origin = _read(upload, work.workspace.training)
        test = replace(origin, frame=_named_like(origin.frame, work.now))
        work.go_to(Message("Take back the test file"), replace(work.now, test=test))
    elif table == "queries":
        origin = _read(upload, work.workspace.training)
        snapshot = _asked_by_queries(_with_query_file(work.now, origin))
        work.go_to(Message("Take back the query upload"), snapshot)
        work.chosen_query = 0
    elif upload.is_reread:
        snapshot = _as_read_again(work.now, _read_training(upload))
        work.go_to(Message("Take back the new reading"), _with_fitting_queries(snapshot, work.now))
    else:
        origin = _read_training(upload)
        workspace = Workspace(origin.frame, work.workspace.queries, Settings()).settled()
        snapshot = _with_fitting_queries(Snapshot(workspace, origin), work.now)
        work.go_to(Message("Take back the upload"), snapshot)
        work.chosen_query = 0


def _start_from(work: Work, undoing: Message, snapshot: Snapshot) -> None:
    work.go_to(undoing, snapshot)
    work.saved, work.chosen_query = work.workspace, 0


def _read(upload: Upload, like: pd.DataFrame | None = None) -> Origin:
    table = read_table(upload.data, like=like, **upload.options)
    return Origin(upload.name, table.frame, upload, table)


def _read_training(upload: Upload) -> Origin:
    origin = _read(upload)
    if origin.frame.shape[1] < 2:
        raise KNNError(
            "It has only one column, {name}. A training table needs a label and a feature.",
            name=quoted(origin.frame.columns[0]),
        )
    return origin


def _as_read_again(now: Snapshot, origin: Origin) -> Snapshot:
    """The new reading, with the names, the dropped columns and the choices that the old one had."""
    old, new = now.training_origin.frame, origin.frame
    is_same_sheet = _sheet(origin) == _sheet(now.training_origin)
    # Another header or encoding spells the names differently, and leaves the columns in place.
    if is_same_sheet and old.shape[1] == new.shape[1]:
        successors = dict(zip(old.columns, new.columns, strict=True))
    else:
        successors = {name: name for name in old.columns if name in new.columns}
    in_use = {now.original_names.get(name, name): name for name in now.workspace.training.columns}
    dropped = [name for first, name in successors.items() if first not in in_use]
    if new.shape[1] - len(dropped) < 2:
        dropped = []
    training = new.drop(columns=dropped) if dropped else new

    survivors = {in_use[first]: name for first, name in successors.items() if first in in_use}
    # A guess about a column that was misread is worth no more than that reading.
    unchanged = {
        in_use[first]: in_use[first]
        for first, name in successors.items()
        if is_same_sheet
        and first in in_use
        and first == name
        and old[name].dtype == new[name].dtype
    }
    guesses = now.workspace.guesses.renamed(unchanged)
    snapshot = replace(now.with_workspace(guesses=guesses), training_origin=origin)
    snapshot = replace(snapshot.with_columns(training, survivors), original_names={})

    given_names = {name: given for given, name in survivors.items() if given in now.original_names}
    names = {name: name for name in training.columns} | given_names
    if len(set(names.values())) < len(names):
        return snapshot
    return snapshot.with_columns(renamed(training, names), names)


def _sheet(origin: Origin) -> tuple[str | None, bool] | None:
    """Which sheet was read, and which way round."""
    return (origin.reading.sheet, origin.reading.transpose) if origin.reading else None


def _with_query_file(snapshot: Snapshot, origin: Origin) -> Snapshot:
    queries = _named_like(origin.frame, snapshot)
    return replace(snapshot.with_workspace(queries=queries), query_origin=origin, supplied=None)


def _asked_by_queries(snapshot: Snapshot) -> Snapshot:
    """The one column that the queries lack is what they ask for, unless a label is chosen."""
    workspace = snapshot.workspace.asking_for(snapshot.workspace.queries)
    if workspace.guesses.label != snapshot.workspace.guesses.label:
        workspace = replace(
            workspace, settings=replace(workspace.settings, positive=None, cutoff=None)
        )
    return replace(snapshot, workspace=workspace)


def _with_fitting_queries(snapshot: Snapshot, before: Snapshot) -> Snapshot:
    """A new training table keeps the queries that the visitor gave, if they fit it."""
    queries, origin = before.workspace.queries, before.query_origin
    snapshot = replace(snapshot, query_origin=origin)
    if origin and origin.upload and not before.has_edits("queries"):
        with suppress(KNNError):  # an unedited file is read again, in the light of the new table
            snapshot = _with_query_file(snapshot, _read(origin.upload, snapshot.workspace.training))
    asked = _asked_by_queries(snapshot)
    finder = NameFinder(asked.workspace.queries.columns)
    features = [c.name for c in asked.workspace.columns() if c.role is Role.FEATURE]
    found = np.mean([finder.find(name) is not None for name in features] or [False])
    # A file that lacks a few features is still meant for this table. Typed rows are left over.
    if before.has_own_queries and len(queries) and found >= (0.5 if origin else 1):
        return asked
    without = snapshot.with_workspace(queries=snapshot.workspace.training.iloc[:0])
    return with_supplied_queries(replace(without, query_origin=None))


def _named_like(frame: pd.DataFrame, snapshot: Snapshot) -> pd.DataFrame:
    """A file's columns under the training table's names, so that the grid shows the match."""
    workspace = snapshot.workspace
    if not is_nameless(frame):
        # The file still has the names that the visitor has since changed.
        names = {first: name for name, first in snapshot.original_names.items()}
        names = {first: name for first, name in names.items() if name in workspace.training}
        return (
            renamed(frame, following(frame, names)) if _has_any(frame, names, workspace) else frame
        )
    try:
        places = match_columns(frame, workspace.columns())
    except KNNError:  # it is reported beside the predictions
        return frame
    return frame.set_axis(list(places), axis=1) if len(places) == frame.shape[1] else frame


def _has_any(frame: pd.DataFrame, former_names: dict[str, str], workspace: Workspace) -> bool:
    """Whether the frame has a former name that no training column has now."""
    finder = NameFinder(frame.columns)
    return any(finder.find(name) for name in former_names if name not in workspace.training)
