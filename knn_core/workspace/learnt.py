"""A learnt distance as JSON, so that saved work gives the same answers on any machine."""

import base64
import hashlib
from typing import Any

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.space.learned.learnt_map import LearntMap
from knn_core.space.learned.pieces import CategoryPieces, NumberPieces, Pieces
from knn_core.table.dataset import Dataset
from knn_core.table.fit import Fit
from knn_core.table.held_out import CrossFitted
from knn_core.table.lesson import FoldLesson, Lesson, row_keys

POSITION, ROW = "<f4", "<u4"  # as NumPy names them


def saved_lesson(fit: Fit) -> dict[str, Any] | None:
    """The folds' maps go too, since ranges and verdicts rest on them."""
    if fit.lesson is None:
        return None
    folds = fit.held_out.folds if isinstance(fit.held_out, CrossFitted) else []
    return {
        "subject": fit.lesson.subject,
        "table": _digest(row_keys(fit.dataset)),
        "map": _saved_map(fit.lesson),
        "folds": [
            {"map": _saved_map(each.fit.lesson), "held_out": _packed(each.fold.test, ROW)}
            for each in folds
            if each.fit.lesson
        ],
    }


def lesson_from(saved: dict[str, Any], dataset: Dataset) -> Lesson | None:
    """None if it was saved with other rows than these."""
    keys = row_keys(dataset)
    if saved["table"] != _digest(keys):
        return None
    lesson = _lesson(saved["map"], saved["subject"], keys)
    for fold in saved["folds"]:
        rows, groups = _unpacked(fold["held_out"], ROW), dataset.groups.ids
        taught = keys[~np.isin(groups, groups[rows])]
        lesson.folds.append(FoldLesson(_lesson(fold["map"], lesson.subject, taught), keys[rows]))
    return lesson


def _saved_map(lesson: Lesson) -> dict[str, Any]:
    numbers = [each for each in lesson.map.pieces if isinstance(each, NumberPieces)]
    return {
        "numbers": [[each.median, each.spread, each.knots.tolist()] for each in numbers],
        "categories": lesson.categories,
        "positions": _packed(lesson.map.positions, POSITION),
    }


def _lesson(saved: dict[str, Any], subject: str, taught: Integers) -> Lesson:
    categories = [list(map(str, names)) for names in saved["categories"]]
    pieces: list[Pieces] = [_number_pieces(*each) for each in saved["numbers"]]
    pieces += [CategoryPieces(np.arange(len(names))) for names in categories]
    anchors = sum(each.anchor_count for each in pieces)
    positions: Floats = _unpacked(saved["positions"], POSITION).reshape(anchors, -1).astype(float)
    if not (positions.size and np.isfinite(positions).all() and all(categories)):
        raise ValueError("the learnt map is incomplete")
    return Lesson(LearntMap(pieces, positions), subject, categories, taught)


def _number_pieces(median: float, spread: float, knots: list[float]) -> NumberPieces:
    if not knots or not (np.diff(knots) > 0).all():
        raise ValueError("the learnt map's knots do not rise")
    return NumberPieces(float(median), float(spread), np.array([float(knot) for knot in knots]))


def _digest(keys: Integers) -> str:
    return hashlib.sha256(keys.astype("<u8").tobytes()).hexdigest()[:16]


def _packed(array: Any, dtype: str) -> str:
    return base64.b64encode(np.asarray(array, dtype).tobytes()).decode()


def _unpacked(text: str, dtype: str) -> Any:
    return np.frombuffer(base64.b64decode(text), dtype)
