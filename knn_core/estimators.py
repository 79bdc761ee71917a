"""k-nearest neighbours on plain numbers, in scikit-learn's fit/predict shape."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from knn_core.arrays import Array, Floats, Integers
from knn_core.errors import KNNError, not_fitted
from knn_core.messages import Message, listed
from knn_core.space import space_named
from knn_core.validation import (
    as_class_factors,
    as_classes,
    as_labels,
    as_matrix,
    check_comparable,
    check_k,
    column_names,
    explaining_options,
    in_order,
)
from knn_core.voting import ClassVoters, Election, NumberVoters, crowds_of

VotersT = TypeVar("VotersT", ClassVoters, NumberVoters)


class _Estimator(Generic[VotersT]):
    """What the classifier and the regressor share: settings, checks and the search."""

    _voters: VotersT

    @explaining_options
    def __init__(
        self, k: int = 5, *, metric: str = "euclidean", p: float = 2, weights: str = "uniform"
    ) -> None:
        self.k = k
        self.metric = metric
        self.p = p
        self.weights = weights

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @explaining_options
    def set_params(self, **params: Any) -> Self:
        """Change settings. A new k counts at once; the others count from the next `fit`."""
        if unknown := params.keys() - self.get_params().keys():
            raise KNNError(
                "Unknown setting {name}. Use {names}.",
                name=listed(unknown),
                names=listed(self.get_params()),
            )
        vars(self).update(params)
        return self

    @explaining_options
    def kneighbors(self, X: ArrayLike, k: int | None = None) -> tuple[Floats, Integers]:
        """Distances and training row numbers, each (queries, k), by distance and then row.

        Exactly k rows are listed, even where more share the last seat.
        """
        queries, k = self._queries(X), self._checked_k(k)
        index = self._voters.index
        rows, distances = index.search(
            queries, k, lambda block: index.nearest_rows(block, k, block.distances)
        )
        return distances, rows

    def get_metadata_routing(self) -> Any:
        """With metadata routing on, a pipeline's `score` offers `sample_weight`, even as None."""
        from sklearn.utils.metadata_routing import MetadataRequest  # only scikit-learn asks

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _checked_k(self, k: int | None = None) -> int:
        return check_k(self.k if k is None else k, len(self._voters.labels))

    def _store(self, X: Any, rows: Floats, voters: VotersT, place: Callable[..., Floats]) -> Self:
        check_k(self.k, len(rows))
        self._voters, self._place, self.n_features_in_ = voters, place, rows.shape[1]
        vars(self).pop("feature_names_in_", None)
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, np.object_)
        return self

    def _queries(self, X: Any) -> Floats:
        name = type(self).__name__
        if not hasattr(self, "_voters"):
            raise not_fitted(
                Message("This {name} is not fitted yet. Call fit(X, y) first.", name=name)
            )
        if column_names(X) and hasattr(self, "feature_names_in_"):
            X = in_order(X, self.feature_names_in_.tolist())
        queries = as_matrix(X, "X")
        if queries.shape[1] != self.n_features_in_:
            raise KNNError(
                "X has {given} features, but {name} is expecting {expected} features as input. "
                "Give the same columns as in training.",
                given=queries.shape[1],
                name=name,
                expected=self.n_features_in_,
            )
        return self._place(queries)

    def _answers(self, X: ArrayLike) -> Array:
        """Search, then vote."""
        queries, k = self._queries(X), self._checked_k()
        voters = self._voters
        (answers,) = voters.index.search(
            queries, k, lambda near: (voters.vote(near, k).answers,), crowds_of(voters)
        )
        return answers


class KNNClassifier(_Estimator[ClassVoters]):
    """Predicts the class that most of a query's k nearest training rows have.

    `metric` is "euclidean", "manhattan", "chebyshev", "minkowski" (with `p`) or "cosine".
    `weights` is "uniform" or "distance". `class_weight="balanced"` divides votes by their class's
    size, and a dict multiplies them by the number given for their label.
    Numbers are taken as they are: `TableModel` adds scaling, text columns and blanks.

    >>> model = KNNClassifier(k=3).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0], [7]]).tolist()
    ['low', 'high']
    """

    @explaining_options
    def __init__(
        self,
        k: int = 5,
        *,
        metric: str = "euclidean",
        p: float = 2,
        weights: str = "uniform",
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        super().__init__(k, metric=metric, p=p, weights=weights)
        self.class_weight = class_weight

    @explaining_options
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store a copy of the rows X, (rows, features), and their labels y, (rows,)."""
        rows = as_matrix(X, "X", copy=True)
        metric, place = space_named(self.metric, self.p).of_numbers(self.p)
        classes, labels = as_classes(as_labels(y, len(rows)))
        voters = ClassVoters.of(place(rows), labels, len(classes), metric)
        if isinstance(self.class_weight, Mapping):
            factors = as_class_factors(self.class_weight, classes)
            voters = replace(voters.weighted(self.weights), class_factors=factors)
        else:
            voters = voters.weighted(self.weights, self.class_weight)
        self._store(X, rows, voters, place)
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The winning label for each row of X, (queries,)."""
        winners = self._answers(X)
        return self.classes_.take(winners)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the vote, (queries, classes), in the order of `classes_`."""
        queries, k = self._queries(X), self._checked_k()
        voters = self._voters
        arrays = voters.index.search(
            queries, k, lambda near: voters.vote(near, k), crowds_of(voters)
        )
        election = Election(*arrays)
        winners, shares = election.answers, election.shares
        # After a level vote, the last binary digit points `argmax` at the class that won.
        level = np.flatnonzero(shares.argmax(axis=1) != winners)
        shares[level, winners[level]] = np.nextafter(shares[level].max(axis=1), 1)
        return shares

    @explaining_options
    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The fraction of rows predicted rightly."""
        predictions = self.predict(X)
        labels = as_labels(y, len(predictions))
        check_comparable(labels, self.classes_)
        return float(np.mean(predictions == labels))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags  # only scikit-learn asks

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


class KNNRegressor(_Estimator[NumberVoters]):
    """Predicts the vote-weighted mean label of a query's k nearest training rows.

    The settings are those of `KNNClassifier`, less `class_weight`.

    >>> KNNRegressor(k=2).fit([[1], [2], [9]], [10, 20, 90]).predict([[0]]).tolist()
    [15.0]
    """

    @explaining_options
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store a copy of the rows X, (rows, features), and their numbers y, (rows,)."""
        rows = as_matrix(X, "X", copy=True)
        metric, place = space_named(self.metric, self.p).of_numbers(self.p)
        voters = NumberVoters.of(place(rows), _as_targets(y, len(rows)), metric)
        return self._store(X, rows, voters.weighted(self.weights), place)

    def predict(self, X: ArrayLike) -> Floats:
        """The predicted number for each row of X, (queries,)."""
        return self._answers(X)

    @explaining_options
    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """R²: 1 is perfect, and 0 is no better than always guessing the mean."""
        predictions = self.predict(X)
        return r_squared(_as_targets(y, len(predictions)), predictions)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags  # only scikit-learn asks

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())


def knn_classify(k: int, X: ArrayLike, y: ArrayLike, query: ArrayLike) -> Any:
    """The label for one query, from the k nearest rows of X.

    >>> knn_classify(1, [[0, 0], [5, 5]], ["near", "far"], [1, 1])
    'near'
    """
    if np.asarray(query, dtype=object).ndim != 1:
        raise KNNError("query must be one row, such as [1.5, 2]. KNNClassifier takes many at once.")
    batch: Any = query.to_frame().T if isinstance(query, pd.Series) else [query]
    return KNNClassifier(k).fit(X, y).predict(batch).tolist()[0]


def r_squared(actual: Floats, predicted: Floats) -> float:
    """The share of the variance that the predictions account for."""
    error, variance = np.mean((actual - predicted) ** 2), actual.var()
    return float(1 - error / variance if variance else error == 0)


def _as_targets(y: ArrayLike, rows: int) -> Floats:
    return as_matrix(as_labels(y, rows)[:, None], "y", copy=True)[:, 0]
