"""A script that gives a model's predictions with scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array
from knn_core.explanation.scripts import fits_a_script, frame_code, list_code
from knn_core.search import Neighbors
from knn_core.table import TableModel
from knn_core.table.features import Feature
from knn_core.table.queries import Queries
from knn_core.voting import ClassVoters, Election

_SCALERS = {"standard": "StandardScaler", "minmax": "MinMaxScaler", "robust": "RobustScaler"}
_SHARED_SEATS = """
def votes(distances):
    # Rows tied for the last seat share it. scikit-learn would take the first that it meets.
    edge = distances[:, [k - 1]]
    on_edge = np.isclose(distances, edge, rtol=1e-9, atol={rounding!r})
    inside = (distances < edge) & ~on_edge
    seats = inside + on_edge * ((k - inside.sum(axis=1)) / on_edge.sum(axis=1))[:, None]
{weighing}

"""
_WEIGHING = {
    "uniform": "    return seats",
    "distance": """\
    exact = distances <= {rounding!r}
    closeness = np.where(exact[:, [0]], exact, 1 / np.where(exact, 1, distances))
    return seats * closeness""",
}
_CUT_OFF = """\
positive, cutoff = {positive}, {share!r}  # the class of interest, by its place in sort order
is_positive = model.predict_proba(Q)[:, positive] >= cutoff * (1 - 1e-9)
answers = model.classes_[np.where(is_positive, positive, 1 - positive)]
"""
_LEVEL_VOTES = """
# A level vote goes to the class with the nearest voter, then to the larger class.
outcomes = zip(model.predict_proba(Q), *model.kneighbors(Q))
for query, (shares, distances, rows) in enumerate(outcomes):
    level = model.classes_[shares >= shares.max() * (1 - 1e-9)]
    nearest = np.array([distances[labels[rows] == name].min() for name in level])
    closest = level[nearest <= nearest.min() * (1 + 1e-9)]
    answers[query] = max(closest, key=lambda name: (labels == name).sum())
"""


def has_sklearn_twin(model: TableModel, queries: Any) -> bool:
    """It needs a small table, a query to answer, and a distance and votes that it knows."""
    batch, space = model.read(queries), model.fitted.space
    is_balanced = model.settings.class_weight and model.dataset.classes
    is_known = space.sklearn_options() and space.scaling.weights.any() and not is_balanced
    is_known = is_known and model.settings.weights in _WEIGHING
    return bool(is_known and fits_a_script(model, batch.frame) and not batch.blank.all())


def sklearn_script(model: TableModel, queries: Any) -> str | None:
    """The same predictions from scikit-learn, where it has a way to give them."""
    batch, dataset, space = model.read(queries), model.dataset, model.fitted.space
    if not has_sklearn_twin(model, batch):
        return None
    weights = _weights(model)
    numbers = [f.name for f in dataset.features if not f.is_category and weights[f.name]]
    categories = [f.name for f in dataset.features if f.is_category and weights[f.name]]
    estimator = "KNeighborsClassifier" if dataset.classes else "KNeighborsRegressor"
    scaler = _SCALERS.get(model.settings.scaling, "FunctionTransformer")
    one_hot = 0.5 ** (1 / space.metric.power)
    answerable = np.flatnonzero(~batch.blank)
    asked = _as_read(dataset.features, [values[answerable] for values in batch.values])
    return f"""\
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.neighbors import {estimator}
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import {scaler}

training = {frame_code(_as_read(dataset.features, dataset.values()))}
labels = np.array({list_code(dataset.task.as_labels(dataset.labels))})
queries = {frame_code(asked)}
numbered = {list_code(pd.Series(answerable + 1))}  # a blank query has no answer
numbers = {numbers!r}
categories = {categories!r}
weights = {weights!r}

both, parts = pd.concat([training, queries]), []
if numbers:
    scaler = make_pipeline(SimpleImputer(strategy="median"), {scaler}()).fit(training[numbers])
    parts.append(scaler.transform(both[numbers]) * [weights[name] for name in numbers])
for name in categories:  # scaled so that two different categories are 1 apart
    parts.append(pd.get_dummies(both[name]).to_numpy() * weights[name] * {one_hot!r})
X, Q = np.split(np.hstack(parts), [len(training)])

{_voting_code(model, batch, estimator)}
predictions = pd.Series(answers, numbered, object).reindex(range(1, {len(batch.frame) + 1}))
print(predictions.to_string())
"""


def _voting_code(model: TableModel, batch: Queries, estimator: str) -> str:
    """Plain scikit-learn; and only if these queries meet ties, our rules for them."""
    settings, voters, k = model.settings, model.voters, model.settings.k
    points = batch.points[~batch.blank]

    def seated(near: Neighbors) -> tuple[Array]:
        seats = near.seats(k)
        return ((near.copies[:, : seats.shape[1]] * (seats > 0)).sum(axis=1),)

    reach = int(voters.index.search(points, k, seated)[0].max())
    code, count, weights = f"k = {k}\n", "k", repr(settings.weights)
    if reach > k:
        rounding = model.fitted.space.metric.resolution
        weighing = _WEIGHING[settings.weights].format(rounding=rounding)
        code += _SHARED_SEATS.format(rounding=rounding, weighing=weighing)
        count, weights = str(reach), "votes"
    options = (model.fitted.space.sklearn_options() or {}).items()
    distance = ", ".join(f"{name}={value!r}" for name, value in options)
    code += f"model = {estimator}({count}, weights={weights}, {distance}).fit(X, labels)\n"
    if isinstance(voters, ClassVoters) and voters.cutoff:
        return code + _CUT_OFF.format(**voters.cutoff._asdict())
    code += "answers = model.predict(Q)\n"
    outcome = model.vote(points)
    return code + _LEVEL_VOTES if isinstance(outcome, Election) and outcome.tied.any() else code


def _weights(model: TableModel) -> dict[str, float]:
    features, scaling = model.dataset.features, model.fitted.space.scaling
    weights = dict(zip((f.name for f in features), scaling.weights.tolist(), strict=True))
    if model.settings.scaling == "robust":  # where the IQR is 0, scikit-learn divides by 1
        for place, feature in enumerate(features[: len(scaling.spreads)]):
            if not np.ptp(np.quantile(scaling.filled(feature.values, place), [0.25, 0.75])):
                weights[feature.name] /= float(scaling.spreads[place])
    return weights


def _as_read(features: list[Feature], values: list[Array]) -> dict[str, pd.Series]:
    """Values as the model read them: numbers parsed, and each category in one spelling."""
    return {
        feature.name: pd.Series(
            np.append(feature.categories.names, ["(new)", ""])[column]
            if feature.is_category and feature.categories
            else column
        )
        for feature, column in zip(features, values, strict=True)
    }
