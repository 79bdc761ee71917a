"""kNN on an ordinary table: text columns, blanks, ids and all."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array
from knn_core.cells.spelling import distinct_names
from knn_core.errors import not_fitted
from knn_core.search import Neighbors
from knn_core.table import verdicts as judging
from knn_core.table.dataset import Dataset, Fit, as_frame
from knn_core.table.queries import Queries
from knn_core.table.settings import ColumnType, Settings
from knn_core.validation import check_k
from knn_core.voting import Election

MOST_SHARE_COLUMNS = 100


class TableModel:
    """Predicts a class, or a number, from a DataFrame that needs no preparing.

    `target` and `features` are worked out when left out. `scaling` is "standard", "minmax",
    "robust" or "none". `k`, `metric`, `p`, `weights` and `class_weight` are as in `KNNClassifier`.
    The last three settings map column names to a choice: `roles` ("feature", "id", "group" or
    "ignored"); `types` ("number", "category", or a list of categories from low to high; the
    label's type decides between averaging and voting); and `column_weights` (1 by default).

    >>> table = pd.DataFrame({"size": [1, 2, 8, 9], "kind": ["a", "a", "b", "b"]})
    >>> TableModel(k=1).fit(table).predict({"size": [3, 7]})["prediction"].tolist()
    ['a', 'b']
    """

    dataset: Dataset
    fitted: Fit

    def __init__(
        self,
        target: str | None = None,
        features: Sequence[str] | None = None,
        k: int = 5,
        scaling: str = "standard",
        *,
        metric: str = "euclidean",
        p: float = 2,
        weights: str = "uniform",
        class_weight: str | None = None,
        roles: Mapping[str, str] | None = None,
        types: Mapping[str, ColumnType] | None = None,
        column_weights: Mapping[str, float] | None = None,
    ) -> None:
        per_column: list[Any] = [
            {} if each is None else each for each in (roles, types, column_weights)
        ]
        self.settings = Settings(
            target, features, k, scaling, metric, p, weights, class_weight, *per_column
        )

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(**vars(settings))

    def __getattr__(self, name: str) -> Any:
        if name in ("dataset", "fitted"):
            raise not_fitted("This TableModel is not fitted yet. Call fit(table) first.")
        raise AttributeError(f"TableModel has no attribute {name!r}")

    @property
    def target_(self) -> str:
        """The label column."""
        return self.dataset.label.name

    @property
    def features_(self) -> list[str]:
        """The columns that distance is measured on."""
        return self.dataset.feature_names

    @property
    def classes_(self) -> Array | None:
        """The labels in sort order; None when the label is a number to predict."""
        return self.dataset.classes.labels if self.dataset.classes else None

    @property
    def notices_(self) -> list[str]:
        """What was guessed, left out or repaired."""
        return self.dataset.notices()

    def fit(self, table: pd.DataFrame | Dataset) -> Self:
        """Work out the columns' roles, learn the scales, and store the rows."""
        dataset = table if isinstance(table, Dataset) else Dataset.of(table, self.settings)
        check_k(self.settings.k, len(dataset.rows), rows_are="with a label")
        self.dataset, self.fitted = dataset, dataset.fit(self.settings)
        self._familiarity: list[judging.Familiarity] = []  # shared with the copies from `revoted`
        return self

    def revoted(self, k: int, weights: str, class_weight: str | None) -> Self:
        """A fitted copy that counts votes differently. It shares this model's search."""
        model = copy.copy(self)
        check_k(k, len(self.dataset.rows), rows_are="with a label")
        model.settings = replace(self.settings, k=k, weights=weights, class_weight=class_weight)
        model.fitted = replace(
            self.fitted, voters=self.fitted.voters.weighted(weights, class_weight)
        )
        return model

    def familiarity(self) -> judging.Familiarity:
        """How far and how extreme a query can be, and still look like the training rows."""
        if not self._familiarity:
            self._familiarity.append(judging.Familiarity.of(self.dataset, self.fitted))
        return self._familiarity[0]

    def read(self, queries: Any) -> Queries:
        """Queries made ready once, to be predicted or explained many times."""
        if isinstance(queries, Queries):
            return queries
        return Queries.of(as_frame(queries, "The queries"), self.dataset, self.fitted)

    def predict(self, queries: Any, *, verdicts: bool = True) -> pd.DataFrame:
        """A row for each query, under the same index.

        The columns are `prediction`, `vote_share`, `tied`, `verdict`, `reason`, `notes` and a
        `share_<class>` for each class. A number has `spread` in place of the shares and `tied`.
        """
        batch, dataset = self.read(queries), self.dataset
        if not len(batch.frame):
            blank = pd.DataFrame(np.nan, index=[0], columns=self.features_)
            return self.predict(blank, verdicts=verdicts).iloc[:0]
        findings, answers, agreement, tied, shares = self._vote(batch, verdicts, batch is queries)
        agreement[batch.blank] = shares[batch.blank] = np.nan
        answers[batch.blank] = -1 if dataset.classes else np.nan

        columns: dict[str, Any] = {"prediction": dataset.as_labels(answers)}
        if dataset.classes:
            columns |= {"vote_share": agreement, "tied": tied & ~batch.blank}
        else:
            columns["spread"] = agreement
        if verdicts:
            self.familiarity().mark_out_of_range(findings, batch.values)
            findings[batch.blank] = judging.BLANK
            columns["verdict"], columns["reason"] = judging.in_words(findings, dataset)
        columns["notes"] = batch.notes
        labels = dataset.classes.labels if dataset.classes else ()
        columns |= {f"share_{label}": share for label, share in zip(labels, shares.T, strict=False)}
        return pd.DataFrame(columns, copy=False).set_axis(batch.frame.index)

    def _vote(self, batch: Queries, verdicts: bool, keep: bool) -> tuple[Array, ...]:
        """Findings, answers, the winner's share or the spread, ties, and every class's share."""
        fit, k = self.fitted, self.settings.k
        depth = judging.depth_for(k, len(self.dataset.rows)) if verdicts else k
        familiar = self.familiarity() if verdicts else None

        def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
            nothing = np.empty((len(neighbors.queries), 0))
            findings, outcome = (
                judging.judge(fit, familiar, neighbors, k, depth)
                if familiar
                else (nothing, fit.voters.vote(neighbors, k))
            )
            if not isinstance(outcome, Election):
                return findings, *outcome, nothing, nothing
            winners, shares, tied = outcome
            kept = shares if shares.shape[1] <= MOST_SHARE_COLUMNS else nothing
            return findings, winners, shares.max(axis=1), tied, kept

        if keep:
            return batch.search.search(depth, summarise)
        return fit.voters.index.search(batch.points, depth, summarise)


def with_queries(queries: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The queries' own columns, then the predictions', which keep their names in a clash."""
    names = distinct_names([*predictions.columns, *map(str, queries.columns)])[
        predictions.shape[1] :
    ]
    return pd.concat([queries.set_axis(names, axis=1), predictions], axis=1)
