"""Small built-in tables, each with queries to start from. CREDITS.md says where they are from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import pandas as pd

from knn_core.language import ENGLISH, LANGUAGES, speaking
from knn_core.messages import Message
from knn_core.reading import read_table
from knn_core.samples.words import MOONS, WINES
from knn_core.table import Settings


@dataclass(frozen=True)
class Sample:
    name: str
    title: Message
    credit: str
    settings: Settings
    query_rows: tuple[tuple[float | str, ...], ...] = ()  # where empty, two are made up
    words: tuple[Message, ...] = ()  # the column names and classes that have translations

    def training(self, language: str = ENGLISH) -> pd.DataFrame:
        table = _read(self.name).copy(deep=False)
        return reworded(table, self.dictionary(ENGLISH, language))

    def language_of(self, training: pd.DataFrame) -> str | None:
        """The language in which that is this sample's table; None if it is another table."""
        return next((code for code in LANGUAGES if training.equals(self.training(code))), None)

    def dictionary(self, source: str, target: str) -> dict[str, str]:
        """The sample's words that differ between two languages."""
        with speaking(source):
            old = [word.render() for word in self.words]
        with speaking(target):
            new = [word.render() for word in self.words]
        return {a: b for a, b in zip(old, new, strict=True) if a != b}

    def queries(self) -> pd.DataFrame:
        features = self.training().drop(columns=self.settings.target)
        if not self.query_rows:
            return midway_queries(features)
        return pd.DataFrame(list(self.query_rows), columns=features.columns)


def reworded(frame: pd.DataFrame, dictionary: Mapping[str, str]) -> pd.DataFrame:
    """With other names for its columns and classes; the very same frame if none changes."""
    names = {old: new for old, new in dictionary.items() if old in frame and new not in frame}
    if not names:
        return frame
    texts = [name for name in names if frame[name].dtype == "str"]
    return frame.replace(dict.fromkeys(texts, dictionary)).rename(columns=names)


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
            Message("Ten wines"),
            "",
            Settings("grape", k=3, scaling="none"),
            ((12.08, 3.3), (12.8, 4.1)),
            words=WINES,
        ),
        Sample(
            "iris",
            Message("Iris flowers"),
            "R. A. Fisher (1936).",
            Settings("species"),
            ((6.0, 2.9, 4.9, 1.6), (5.0, 3.3, 1.6, 0.3)),
        ),
        Sample(
            "wines",
            Message("178 wines"),
            "M. Forina et al.; UCI.",
            Settings("cultivar"),
            words=WINES,
        ),
        Sample(
            "penguins",
            Message("Penguins"),
            "K. Gorman, Palmer Station LTER; A. Horst, A. Hill.",
            Settings("species"),
            (("Dream", 44.0, 18.0, 194, 3700, "female"), ("Biscoe", 48.0, 15.0, 218, 5200, "male")),
        ),
        Sample(
            "breast_cancer",
            Message("Breast cancer"),
            "W. H. Wolberg, W. N. Street, O. L. Mangasarian; UCI.",
            Settings("diagnosis"),
        ),
        Sample(
            "digits",
            Message("Handwritten digits"),
            "E. Alpaydin, C. Kaynak (1998); UCI.",
            Settings("digit", scaling="none"),
            (_DRAWN_THREE, _DRAWN_SEVEN),
        ),
        Sample(
            "moons",
            Message("Two moons"),
            "",
            Settings("moon"),
            ((0.5, 0.25), (-0.6, 0.7)),
            words=MOONS,
        ),
        Sample("blobs", Message("Three blobs"), "", Settings("blob"), ((2.0, 1.8), (4.5, 0.5))),
        Sample(
            "diabetes",
            Message("Diabetes (predict a number)"),
            "B. Efron, T. Hastie, I. Johnstone, R. Tibshirani (2004).",
            Settings("progression"),
            (
                (52, 2, 27.5, 96, 190, 115, 45, 4, 4.7, 92),
                (30, 1, 21.0, 80, 160, 90, 60, 3, 4.1, 80),
            ),
        ),
    )
}
