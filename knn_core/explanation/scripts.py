"""Python scripts that reproduce a model's predictions. Users' text enters them by `repr` alone."""

from pprint import pformat
from typing import Any

import numpy as np
import pandas as pd

from knn_core.reading.result import notation_of
from knn_core.table import Settings, TableModel

MOST_EMBEDDED_CELLS = 100_000
WORKSPACE_FILE = "workspace.knn.json"


def knn_script(model: TableModel, queries: Any) -> str:
    """A script for `knn_core`. It holds its tables, or else reads the workspace: if they are
    large, or if the distance was learnt, since the workspace holds that too."""
    batch, dataset = model.read(queries), model.dataset
    if model.fitted.space.learns_from_labels or not fits_a_script(model, batch.frame):
        return (
            f"# Save the workspace from the page as {WORKSPACE_FILE}, beside this script.\n"
            "from knn_core import Workspace\n\n"
            f"workspace = Workspace.open({WORKSPACE_FILE!r})\n"
            "predictions = workspace.model().predict(workspace.queries)\n"
            "print(predictions.to_string())\n"
        )
    used = [*model.features_, model.target_]
    types = {c.name: c.profile.order or c.type for c in dataset.columns if c.name in used}
    weights = dataset.column_weights(model.settings).tolist()
    settings = vars(model.settings) | {
        "target": model.target_,
        "features": model.features_,
        "roles": {},
        "types": types,
        "literal": {
            c.name: True for c in dataset.columns if c.name in used and c.profile.is_literal
        },
        "column_weights": {
            feature.name: weight
            for feature, weight in zip(dataset.features, weights, strict=True)
            if weight != 1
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
        f"training = {frame_code({name: dataset.frame[name] for name in used})}\n"
        f"{_notation_code('training', dataset.frame)}"
        f"queries = {frame_code(asked)}\n"
        f"{_notation_code('queries', batch.frame)}\n"
        f"model = TableModel(\n{arguments})\n"
        "predictions = model.fit(training).predict(queries)\n"
        "print(predictions.to_string())\n"
    )


def _notation_code(name: str, frame: pd.DataFrame) -> str:
    notation = notation_of(frame)
    return f"{name}.attrs = {notation!r}  # how its file wrote numbers\n" if notation else ""


def fits_a_script(model: TableModel, queries: pd.DataFrame) -> bool:
    rows = len(model.dataset.frame) + len(queries)
    return rows * (len(model.features_) + 1) <= MOST_EMBEDDED_CELLS


def frame_code(columns: dict[str, pd.Series]) -> str:
    lines = "".join(f"    {name!r}: {list_code(cells)},\n" for name, cells in columns.items())
    return f"pd.DataFrame({{\n{lines}}})"


def list_code(cells: pd.Series) -> str:
    if cells.dtype.kind not in "iufb":
        cells = cells.astype("str")
    plain = cells.astype(object).where(cells.notna() & ~cells.isin([np.inf, -np.inf]), None)
    return pformat(plain.tolist(), compact=True, width=92).replace("\n", "\n       ")
