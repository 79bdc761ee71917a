"""Turns what callers pass to the estimators into checked arrays."""

import warnings
from collections.abc import Callable, Mapping
from functools import wraps
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from knn_core.arrays import Array, Floats, Integers
from knn_core.errors import CellTypeError, KNNError
from knn_core.messages import Message, listed, plural, quoted
from knn_core.search.distance import LARGEST_SAFE
from knn_core.threads import chunks, in_threads

Given = ParamSpec("Given")
Result = TypeVar("Result")

CHECKED_CELLS = 500_000
# scikit-learn's checks of an estimator look for these very words.
_NO_FEATURES = Message("{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
_NO_SAMPLES = Message("{name} has 0 sample(s) (shape={shape}) while a minimum of 1 is required.")
_IN_TRAINING = Message("in the training data")


class DataConversionWarning(UserWarning):
    """Labels came as a column where a flat list was expected."""


def check_k(k: object, rows: int, name: str = "k", rows_are: str = _IN_TRAINING) -> int:
    """k must be a whole number from 1 to the number of rows that can vote."""
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= int(k) <= rows:
        raise KNNError(
            plural(
                "{name} must be a whole number from 1 to {count}, not {k}: there is 1 sample "
                "{where}.",
                "{name} must be a whole number from 1 to {count}, not {k}: there are {count} rows "
                "{where}.",
                rows,
                name=name,
                k=repr(k),
                where=rows_are,
            )
        )
    return int(k)


def column_names(table: Any) -> list[str] | None:
    """The names of a pandas, polars or Arrow frame, if they can tell its columns apart."""
    names = getattr(table, "column_names", None) or getattr(table, "columns", [])
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        return None
    return list(names) or None


def in_order(table: Any, names: list[str]) -> Any:
    """Those columns of a frame, in that order."""
    given = set(column_names(table) or ())
    if missing := [name for name in names if name not in given]:
        raise KNNError("X lacks the training columns {names}. Add them.", names=listed(missing))
    return table.select(names) if hasattr(table, "column_names") else table[names]


def check_comparable(labels: Array, classes: Array) -> None:
    """The number 0 never equals the text "0", so a score across the two would be a false zero."""
    given, known = (
        {isinstance(label, str) for label in pd.unique(values)} for values in (labels, classes)
    )
    if given.isdisjoint(known):
        raise KNNError(
            "y has labels such as {given}, but the model was fitted on labels such as {known}. "
            "Pass both as numbers, or both as text.",
            given=repr(labels[:1].tolist()[0]),
            known=repr(classes[:1].tolist()[0]),
        )


def explaining_options(method: Callable[Given, Result]) -> Callable[Given, Result]:
    """Answer scikit-learn's options that have no place here with what to do instead."""

    @wraps(method)
    def checked(*arguments: Given.args, **options: Given.kwargs) -> Result:
        if "n_neighbors" in options:
            raise KNNError("n_neighbors is called k here. Write k={k}.", k=options["n_neighbors"])
        if options.pop("sample_weight", None) is not None:  # pipelines pass None
            raise KNNError(
                "sample_weight is not supported. Weight classes with class_weight, or repeat a "
                "row to make it count more."
            )
        return method(*arguments, **options)

    return checked


def as_matrix(values: ArrayLike, name: str, *, copy: bool = False) -> Floats:
    """A C-ordered float64 matrix of finite numbers, with a row per sample."""
    source = _as_numbers(values, name)
    if source.ndim != 2:
        raise KNNError(
            "{name} must be a table with one row per sample, but its shape is {shape}. Reshape "
            "your data: write one row as [[a, b]], or one feature as [[a], [b]].",
            name=name,
            shape=source.shape,
        )
    if source.size == 0:
        empty = _NO_FEATURES if len(source) else _NO_SAMPLES
        raise KNNError(empty.filled(name=name, shape=source.shape))
    reusable = not copy and source.dtype == np.float64 and source.flags.carray
    matrix: Floats = source if reusable else np.empty(source.shape)

    def copy_and_check(chunk: slice) -> None:
        if not reusable:
            matrix[chunk] = source[chunk]
        if not -LARGEST_SAFE <= matrix[chunk].min() <= matrix[chunk].max() <= LARGEST_SAFE:
            row, column = np.argwhere(~(np.abs(matrix[chunk]) <= LARGEST_SAFE))[0]
            raise KNNError(
                "{name}[{row}, {column}] is {value}. Distances need numbers within ±{largest:g}, "
                "not NaN or inf. Correct or remove that row, or use TableModel, which fills in "
                "blanks.",
                name=name,
                row=chunk.start + row,
                column=column,
                value=matrix[chunk][row, column],
                largest=LARGEST_SAFE,
            )

    list(in_threads(copy_and_check, chunks(len(matrix), CHECKED_CELLS // matrix.shape[1])))
    return matrix


def as_labels(y: ArrayLike | None, rows: int) -> Array:
    """One label for each row, none of them blank."""
    if y is None:
        raise KNNError("This model requires y to be passed, but the target y is None.")
    _check_unmasked(y, "y")
    mixed = isinstance(y, list | tuple) and len(set(map(type, y))) > 1
    labels = np.asarray(y, dtype=object if mixed else None)  # NumPy would turn 1 into "1" or 1.0
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise KNNError(
            "y must be a flat list of labels, but its shape is {shape}.", shape=labels.shape
        )
    if len(labels) != rows:
        raise KNNError(
            "X has {rows:,} rows but y has {labels:,} labels. Give one label for each row.",
            rows=rows,
            labels=len(labels),
        )
    blank = ~np.isfinite(labels) if labels.dtype.kind == "f" else pd.isna(labels)
    if blank.any():
        row = blank.argmax()
        raise KNNError(
            "y[{row}] is {value}. Label or remove rows with a blank, NaN or inf.",
            row=row,
            value=labels[row],
        )
    return labels


def as_classes(labels: Array) -> tuple[Array, Integers]:
    """The classes and each row's class, refusing labels that are measurements."""
    if labels.dtype.kind == "f" and (fractional := labels != np.round(labels)).any():
        raise KNNError(
            "Unknown label type: y looks continuous ({value}). Use KNNRegressor to predict a "
            "number, or pass the labels as text.",
            value=labels[fractional.argmax()],
        )
    return sorted_codes(labels)


def as_class_factors(weights: Mapping[Any, float], classes: Array) -> Floats:
    """Each class's weight; 1 where none is given."""
    labels = classes.tolist()
    for label, weight in weights.items():
        if label not in labels or not isinstance(weight, Real) or not 0 < float(weight) < np.inf:
            raise KNNError(
                "class_weight must map labels in y to numbers above 0, not {label} to {weight}.",
                label=quoted(label),
                weight=quoted(weight),
            )
    return np.array([weights.get(label, 1) for label in labels], np.float64)


def sorted_codes(labels: Array) -> tuple[Array, Integers]:
    """The distinct values in sort order, and each value's place among them."""
    try:
        codes, distinct = pd.factorize(labels)
    except TypeError as error:
        raise KNNError("Labels must be text or numbers: {reason}.", reason=str(error)) from error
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
        raise KNNError(
            "{name} is sparse, which is not supported. Pass {name}.toarray().", name=name
        )
    _check_unmasked(values, name)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise KNNError(
            "The rows of {name} differ in length. Give each every feature.", name=name
        ) from error
    if array.dtype.kind == "c":
        raise KNNError("Complex data not supported. Convert {name} to real numbers.", name=name)
    if array.dtype.kind in "mM":
        raise KNNError("{name} holds dates or times. Convert them, or use TableModel.", name=name)
    if array.dtype.kind in "biuf":
        return array
    try:
        return np.where(pd.isna(array), np.nan, array.astype(object)).astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        message = Message(
            "{name} must hold only numbers: {reason}. TableModel takes text columns.",
            name=name,
            reason=quoted(error, 100),
        )
        kind_of_error = CellTypeError if isinstance(error, TypeError) else KNNError
        raise kind_of_error(message) from error


def _check_unmasked(values: Any, name: str) -> None:
    """NumPy would hand over whatever lies under the mask."""
    parts = values if isinstance(values, list | tuple) else [values]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.is_masked(part) for part in parts):
        raise KNNError(
            "{name} has masked values. Remove those rows, or fill them in with {name}.filled().",
            name=name,
        )
