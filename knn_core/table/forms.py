"""Recognises a block of number columns that is one thing: an image, a series or an embedding."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from knn_core.arrays import Floats

FEWEST_COLUMNS = 24  # a day's hours; fewer are read more easily in a table
FEWEST_EMBEDDED = 48  # the smallest word vectors in common use have 50
SAMPLED_ROWS = 200
# Gaps between neighbouring columns, over gaps between far ones. Handwritten digits come to 0.3,
# spectra to less, and ordinary tables to about 1.
SMOOTH_IMAGE, SMOOTH_SERIES = 0.8, 0.6
FEW_CODES = 10
LIKE_SPREADS = 3  # in an embedding, few columns vary this many times as much as others
_COUNTER = re.compile(r"\d+(?:[.,]\d+)?")
_PIXEL = re.compile(r"pixel|像素", re.IGNORECASE)


class Kind(Enum):
    IMAGE = auto()  # a square of pixels, row by row
    SERIES = auto()  # measurements in order, as in a spectrum
    EMBEDDING = auto()  # coordinates that mean nothing one by one


@dataclass(frozen=True)
class Form:
    kind: Kind
    names: tuple[str, ...]  # in the table's order
    examples: Floats  # (rows, columns) some of the table's rows, with no blanks

    @property
    def side(self) -> int:
        """An image's width and height."""
        return math.isqrt(len(self.names))


def recognise(columns: Mapping[str, Floats]) -> Form | None:
    """The form that most of these number columns take together, if they take one.

    >>> waves = np.sin(np.arange(40)[:, None] / 5 + np.arange(9))
    >>> recognise({f"{400 + 2 * n} nm": wave for n, wave in enumerate(waves)}).kind
    <Kind.SERIES: 2>
    """
    if len(columns) < FEWEST_COLUMNS:
        return None
    names = _like_named(list(columns))
    step = max(len(columns[names[0]]) // SAMPLED_ROWS, 1)
    examples = np.column_stack([columns[name][::step] for name in names])
    is_blank = np.isnan(examples)
    if is_blank.mean() > 0.5:
        return None
    examples[is_blank] = np.nanmedian(examples)
    for kind, fits in (
        (Kind.IMAGE, _is_image(examples, names[0])),
        (Kind.SERIES, _is_series(examples)),
        (Kind.EMBEDDING, _is_embedding(examples)),
    ):
        if fits:
            return Form(kind, tuple(names), examples)
    return None


def _like_named(names: list[str]) -> list[str]:
    """Those named alike but for a number, if most are; otherwise all."""
    families = defaultdict(list)
    for name in names:
        families[_COUNTER.sub("#", name)].append(name)
    largest = max(families.values(), key=len)
    return largest if len(largest) >= max(FEWEST_COLUMNS, len(names) / 2) else names


def _mean_gap(examples: Floats, lag: int) -> float:
    """Between columns that stand `lag` places apart."""
    return float(np.abs(examples[:, lag:] - examples[:, :-lag]).mean())


def _is_image(examples: Floats, name: str) -> bool:
    """The pixel one line below is more alike than the one half a line along."""
    side = math.isqrt(examples.shape[1])
    if side * side != examples.shape[1]:
        return False
    is_smooth = _mean_gap(examples, side) < SMOOTH_IMAGE * _mean_gap(examples, side // 2)
    return is_smooth or bool(_PIXEL.search(name))


def _is_series(examples: Floats) -> bool:
    """Each column is near the next, and not merely because both hold the same few codes."""
    count = examples.shape[1]
    distinct = np.median([len(np.unique(column)) for column in examples.T])
    if distinct < min(FEW_CODES, len(examples) / 2):
        return False
    far = np.median([_mean_gap(examples, count // part) for part in (2, 3, 5)])
    return bool(_mean_gap(examples, 1) < SMOOTH_SERIES * far)


def _is_embedding(examples: Floats) -> bool:
    """Many columns of fractions, of both signs, that all vary about as much."""
    if examples.shape[1] < FEWEST_EMBEDDED or (examples == np.rint(examples)).mean() > 0.5:
        return False
    narrow, wide = np.quantile(examples.std(axis=0), [0.1, 0.9])
    return bool(wide < LIKE_SPREADS * narrow and 0.25 < (examples < 0).mean() < 0.75)
