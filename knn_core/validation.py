"""Turns what callers pass to the estimators into checked arrays."""

import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from knn_core.arrays import Array, Floats, Integers
from knn_core.errors import CellTypeError, KNNError, counted
from knn_core.messages import quoted
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import chunks, in_threads

CHECKED_CELLS = 500_000


class DataConversionWarning(UserWarning):
    """Labels came as a column where a flat list was expected."""


def check_k(k: object, rows: int, name: str = "k", rows_are: str = "in the training data") -> int:
    """k must be a whole number from 1 to the number of rows that can vote."""
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= int(k) <= rows:
        raise KNNError(
            f"{name} must be a whole number from 1 to {rows}, not {k!r}: there "
            f"{'is 1 sample' if rows == 1 else f'are {rows} rows'} {rows_are}."
        )
    return int(k)


def as_matrix(values: ArrayLike, name: str, *, copy: bool = False) -> Floats:
    """A C-ordered float64 matrix of finite numbers, with a row per sample."""
    source = _as_numbers(values, name)
    if source.ndim != 2:
        raise KNNError(
            f"{name} must be a table with one row per sample, but it has "
            f"{counted(source.ndim, 'dimension')}. Reshape your data: write one row as "
            "[[a, b]], or one feature as [[a], [b]]."
        )
    if source.size == 0:
        kind = "feature" if len(source) else "sample"
        raise KNNError(
            f"{name} has 0 {kind}(s) (shape={source.shape}) while a minimum of 1 is required."
        )
    reusable = not copy and source.dtype == np.float64 and source.flags.carray
    matrix: Floats = source if reusable else np.empty(source.shape)

    def copy_and_check(chunk: slice) -> None:
        if not reusable:
            matrix[chunk] = source[chunk]
        if not -LARGEST_SAFE <= matrix[chunk].min() <= matrix[chunk].max() <= LARGEST_SAFE:
            row, column = np.argwhere(~(np.abs(matrix[chunk]) <= LARGEST_SAFE))[0]
            raise KNNError(
                f"{name}[{chunk.start + row}, {column}] is {matrix[chunk][row, column]}. Distances "
                f"need numbers within ±{LARGEST_SAFE:g}, not NaN or inf. Correct or remove that "
                "row, or use TableModel, which fills in blanks."
            )

    list(in_threads(copy_and_check, chunks(len(matrix), CHECKED_CELLS // matrix.shape[1])))
    return matrix


def as_labels(y: ArrayLike | None, rows: int) -> Array:
    """One label for each row, none of them blank."""
    if y is None:
        raise KNNError("This model requires y to be passed, but the target y is None.")
    mixed = isinstance(y, list | tuple) and len(set(map(type, y))) > 1
    labels = np.asarray(y, dtype=object if mixed else None)  # NumPy would turn 1 into "1" or 1.0
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise KNNError(f"y must be a flat list of labels, but its shape is {labels.shape}.")
    if len(labels) != rows:
        raise KNNError(
            f"X has {counted(rows, 'row')} but y has {counted(len(labels), 'label')}. "
            "Give one label for each row."
        )
    blank = ~np.isfinite(labels) if labels.dtype.kind == "f" else pd.isna(labels)
    if blank.any():
        row = blank.argmax()
        raise KNNError(f"y[{row}] is {labels[row]}. Label or remove rows with a blank, NaN or inf.")
    return labels


def as_classes(labels: Array) -> tuple[Array, Integers]:
    """The classes and each row's class, refusing labels that are measurements."""
    if labels.dtype.kind == "f" and (fractional := labels != np.round(labels)).any():
        raise KNNError(
            f"Unknown label type: y looks continuous ({labels[fractional.argmax()]}). Use "
            "KNNRegressor to predict a number, or pass the labels as text."
        )
    return sorted_codes(labels)


def as_class_factors(weights: Mapping[Any, float], classes: Array) -> Floats:
    """Each class's weight; 1 where none is given."""
    labels = classes.tolist()
    for label, weight in weights.items():
        if label not in labels or not isinstance(weight, Real) or not 0 < float(weight) < np.inf:
            raise KNNError(
                "class_weight must map labels in y to numbers above 0, "
                f"not {quoted(label)} to {quoted(weight)}."
            )
    return np.array([weights.get(label, 1) for label in labels], np.float64)


def sorted_codes(labels: Array) -> tuple[Array, Integers]:
    """The distinct values in sort order, and each value's place among them."""
    try:
        codes, distinct = pd.factorize(labels)
    except TypeError as error:
        raise KNNError(f"Labels must be text or numbers: {error}.") from error
    if distinct.dtype.kind == "O":
        order = np.array(sorted(range(len(distinct)), key=lambda n: _label_order(distinct[n])), int)
    else:
        order = distinct.argsort()
    return distinct[order].astype(labels.dtype), np.argsort(order)[codes]


def _label_order(label: Any) -> tuple[bool, Any]:
    """Numbers sort by value, before text."""
    return (False, label) if isinstance(label, int | float | np.number) else (True, str(label))


def _as_numbers(values: Any, name: str) -> Array:
    if hasattr(values, "toarray"):
        raise KNNError(f"{name} is sparse, which is not supported. Pass {name}.toarray().")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise KNNError(f"The rows of {name} differ in length. Give each every feature.") from error
    if array.dtype.kind in "cmM":
        kind = "Complex" if array.dtype.kind == "c" else "Date and time"
        raise KNNError(f"{kind} data not supported. Convert {name} to real numbers.")
    if array.dtype.kind in "biuf":
        return array
    try:
        return np.where(pd.isna(array), np.nan, array.astype(object)).astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        kind_of_error = CellTypeError if isinstance(error, TypeError) else KNNError
        raise kind_of_error(
            f"{name} must hold only numbers: {quoted(error, 100)}. TableModel takes text columns."
        ) from error
