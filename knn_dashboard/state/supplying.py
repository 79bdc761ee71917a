"""Queries to start from, for a visitor who has given none."""

from dataclasses import replace

import pandas as pd

from knn_core import KNNError
from knn_core.table.dataset import Dataset
from knn_dashboard.state.snapshot import Snapshot, Supplied


def with_supplied_queries(snapshot: Snapshot, kind: Supplied | None = None) -> Snapshot:
    """Unless `kind` says which, the rows that have no label; or else one typical row."""
    try:
        dataset = snapshot.workspace.dataset()
    except KNNError:  # that is reported beside the predictions
        return snapshot
    if not dataset.has_label:  # its own rows are the ones to start from
        queries = dataset.frame[dataset.feature_names].iloc[:0]
        return replace(snapshot.with_workspace(queries=queries), supplied=Supplied.EXAMPLE)
    if kind is None:
        kind = Supplied.UNLABELLED if len(dataset.rows) < len(dataset.frame) else Supplied.EXAMPLE
    queries = dataset.unlabelled() if kind is Supplied.UNLABELLED else _typical_row(dataset)
    return replace(snapshot.with_workspace(queries=queries), query_origin=None, supplied=kind)


def _typical_row(dataset: Dataset) -> pd.DataFrame:
    """Typical of one class, since a blend of all of them can be like none."""
    rows = dataset.labels == dataset.classes.counts.argmax() if dataset.classes else slice(None)
    typical = {f.name: [f.spelled(f.typical(rows))] for f in dataset.features}
    return pd.DataFrame(typical)[dataset.feature_names]
