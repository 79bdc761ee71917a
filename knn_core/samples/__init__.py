"""Small built-in tables, each with queries to start from. CREDITS.md says where they are from."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import pandas as pd

from knn_core.reading import read_table
from knn_core.table import Settings


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    credit: str
    settings: Settings
    query_rows: tuple[tuple[float | str, ...], ...] = ()  # where empty, two are made up

    def training(self) -> pd.DataFrame:
        return _read(self.name).copy(deep=False)

    def queries(self) -> pd.DataFrame:
        features = self.training().drop(columns=self.settings.target)
        if not self.query_rows:
            return midway_queries(features)
        return pd.DataFrame(list(self.query_rows), columns=features.columns)


def midway_queries(features: pd.DataFrame) -> pd.DataFrame:
    """Two plausible rows, each halfway between two rows of an all-number table."""
    rows = features.to_numpy(float)
    halfway = [(rows[0] + rows[1]) / 2, (rows[len(rows) // 2] + rows[-1]) / 2]
    return pd.DataFrame(halfway, columns=features.columns).round(4)


@cache
def _read(name: str) -> pd.DataFrame:
    return read_table((files(__name__) / f"{name}.csv").read_bytes()).frame


_DRAWN_THREE = (
     0,  0,  9, 15, 15,  8,  0,  0,
     0,  3, 14,  4,  5, 15,  4,  0,
     0,  0,  0,  0,  0, 13,  6,  0,
     0,  0,  0,  5, 12, 15,  1,  0,
     0,  0,  0,  5, 11, 15,  4,  0,
     0,  0,  0,  0,  0,  9, 11,  0,
     0,  6, 12,  3,  4, 13,  8,  0,
     0,  1, 10, 15, 15,  9,  0,  0,
)  # fmt: skip
_DRAWN_SEVEN = (
     0,  9, 16, 16, 16, 16, 12,  0,
     0,  5, 10, 10, 11, 16, 10,  0,
     0,  0,  0,  0,  7, 16,  4,  0,
     0,  0,  0,  0, 13, 14,  0,  0,
     0,  0,  0,  3, 16,  8,  0,  0,
     0,  0,  0,  9, 16,  2,  0,  0,
     0,  0,  1, 15, 12,  0,  0,  0,
     0,  0,  3, 16,  5,  0,  0,  0,
)  # fmt: skip
SAMPLES = {
    sample.name: sample
    for sample in (
        Sample(
            "ten_wines",
            "Ten wines",
            "",
            Settings("grape", k=3, scaling="none"),
            ((12.08, 3.3), (12.8, 4.1)),
        ),
        Sample(
            "iris",
            "Iris flowers",
            "R. A. Fisher (1936).",
            Settings("species"),
            ((6.0, 2.9, 4.9, 1.6), (5.0, 3.3, 1.6, 0.3)),
        ),
        Sample("wines", "178 wines", "M. Forina et al.; UCI.", Settings("cultivar")),
        Sample(
            "penguins",
            "Penguins",
            "K. Gorman, Palmer Station LTER; A. Horst, A. Hill.",
            Settings("species"),
            (("Dream", 44.0, 18.0, 194, 3700, "female"), ("Biscoe", 48.0, 15.0, 218, 5200, "male")),
        ),
        Sample(
            "breast_cancer",
            "Breast cancer",
            "W. H. Wolberg, W. N. Street, O. L. Mangasarian; UCI.",
            Settings("diagnosis"),
        ),
        Sample(
            "digits",
            "Handwritten digits",
            "E. Alpaydin, C. Kaynak (1998); UCI.",
            Settings("digit", scaling="none"),
            (_DRAWN_THREE, _DRAWN_SEVEN),
        ),
        Sample("moons", "Two moons", "", Settings("moon"), ((0.5, 0.25), (-0.6, 0.7))),
        Sample("blobs", "Three blobs", "", Settings("blob"), ((2.0, 1.8), (4.5, 0.5))),
        Sample(
            "diabetes",
            "Diabetes (predict a number)",
            "B. Efron, T. Hastie, I. Johnstone, R. Tibshirani (2004).",
            Settings("progression"),
            (
                (52, 2, 27.5, 96, 190, 115, 45, 4, 4.7, 92),
                (30, 1, 21.0, 80, 160, 90, 60, 3, 4.1, 80),
            ),
        ),
    )
}
