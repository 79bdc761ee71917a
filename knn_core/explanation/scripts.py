"""Python scripts that reproduce a model's predictions. Users' text enters them by `repr` alone."""

from pprint import pformat
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Array
from knn_core.table import Settings, TableModel
from knn_core.table.features import Feature

MOST_EMBEDDED_CELLS = 100_000
WORKSPACE_FILE = "workspace.knn.json"
_SCALERS = {"standard": "StandardScaler", "minmax": "MinMaxScaler", "robust": "RobustScaler"}


def knn_script(model: TableModel, queries: Any) -> str:
    """A script for `knn_core`. It holds its tables, or if they are large reads the workspace."""
    batch, dataset = model.read(queries), model.dataset
    if not _is_small(model, batch.frame):
        return (
            f"# Save the workspace from the page as {WORKSPACE_FILE}, beside this script.\n"
            "from knn_core import Workspace\n\n"
            f"workspace = Workspace.open({WORKSPACE_FILE!r})\n"
            "predictions = workspace.model().predict(workspace.queries)\n"
            "print(predictions)\n"
        )
    used = [*model.features_, model.target_]
    types = {c.name: c.profile.order or c.type for c in dataset.columns if c.name in used}
    settings = vars(model.settings) | {
        "target": model.target_,
        "features": model.features_,
        "roles": {},
        "types": {name: "category" if kind == "date" else kind for name, kind in types.items()},
        "column_weights": {
            f.name: w
            for f, w in zip(
                dataset.features, dataset.column_weights(model.settings).tolist(), strict=True
            )
            if w != 1
        },
    }
    arguments = "".join(
        f"    {name}={value!r},\n"
        for name, value in settings.items()
        if value != getattr(Settings(), name)
    )
    asked = {name: batch.frame.iloc[:, batch.places[name]] for name in model.features_}
    return (
        "import pandas as pd\n\nfrom knn_core import TableModel\n\n"
        f"training = {_frame_code({name: dataset.frame[name] for name in used})}\n"
        f"queries = {_frame_code(asked)}\n\n"
        f"model = TableModel(\n{arguments})\n"
        "predictions = model.fit(training).predict(queries)\n"
        "print(predictions)\n"
    )


def has_sklearn_twin(model: TableModel, queries: Any) -> bool:
    """Not for large tables, for balanced votes, which it lacks, or with nothing that varies."""
    is_balanced = model.settings.class_weight and model.dataset.classes
    is_small = _is_small(model, model.read(queries).frame)
    return bool(is_small and not is_balanced and model.fitted.scaling.weights.any())


def sklearn_script(model: TableModel, queries: Any) -> str | None:
    """The same predictions from scikit-learn, where it has a way to give them."""
    batch, dataset, settings = model.read(queries), model.dataset, model.settings
    if not has_sklearn_twin(model, batch):
        return None
    scaling, power = model.fitted.scaling, model.fitted.voters.index.metric.power
    weights = dict(zip((f.name for f in dataset.features), scaling.weights.tolist(), strict=True))
    numbers = [f.name for f in dataset.features if not f.is_category and weights[f.name]]
    categories = [f.name for f in dataset.features if f.is_category and weights[f.name]]
    if settings.scaling == "robust":  # where the IQR is 0, scikit-learn divides by 1, not the SD
        for place, feature in enumerate(dataset.features[: len(scaling.spreads)]):
            quartiles = np.quantile(
                np.nan_to_num(feature.values, nan=scaling.medians[place]), [0.25, 0.75]
            )
            weights[feature.name] /= 1.0 if np.ptp(quartiles) else float(scaling.spreads[place])

    estimator = "KNeighborsClassifier" if dataset.classes else "KNeighborsRegressor"
    scaler = _SCALERS.get(settings.scaling, "FunctionTransformer")
    answerable = [values[~batch.blank] for values in batch.values]
    p = settings.p if settings.metric == "minkowski" else 2
    return f"""\
# scikit-learn settles ties by row order and by label, so tied queries may come out differently.
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.neighbors import {estimator}
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import {scaler}

training = {_frame_code(_as_read(dataset.features, dataset.values()))}
labels = {_list_code(dataset.as_labels(dataset.labels))}
queries = {_frame_code(_as_read(dataset.features, answerable))}
numbers = {numbers!r}
categories = {categories!r}
weights = {weights!r}

both, parts = pd.concat([training, queries]), []
if numbers:
    scaler = make_pipeline(SimpleImputer(strategy="median"), {scaler}()).fit(training[numbers])
    parts.append(scaler.transform(both[numbers]) * [weights[name] for name in numbers])
for name in categories:  # scaled so that two different categories are 1 apart
    parts.append(pd.get_dummies(both[name]).to_numpy() * weights[name] * {0.5 ** (1 / power)!r})
X, Q = np.split(np.hstack(parts), [len(training)])

model = {estimator}({settings.k}, weights={settings.weights!r}, metric={settings.metric!r}, p={p!r})
predictions = model.fit(X, labels).predict(Q)
print(predictions)
"""


def _is_small(model: TableModel, queries: pd.DataFrame) -> bool:
    return (len(model.dataset.frame) + len(queries)) * (
        len(model.features_) + 1
    ) <= MOST_EMBEDDED_CELLS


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


def _frame_code(columns: dict[str, pd.Series]) -> str:
    lines = "".join(f"    {name!r}: {_list_code(cells)},\n" for name, cells in columns.items())
    return f"pd.DataFrame({{\n{lines}}})"


def _list_code(cells: pd.Series) -> str:
    if cells.dtype.kind not in "iufb":
        cells = cells.astype("str")
    plain = cells.astype(object).where(cells.notna() & ~cells.isin([np.inf, -np.inf]), None)
    return pformat(plain.tolist(), compact=True, width=92).replace("\n", "\n       ")
