"""The query above its neighbours: their cells, with shared words and differences marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knn_core.arrays import Flags, Floats
from knn_core.explanation import Explanation
from knn_core.explanation.likeness import Likeness, Outlines
from knn_core.explanation.sketch import Shades
from knn_core.messages import tr
from knn_core.table.forms import Form, Kind
from knn_dashboard.figures import pictures
from knn_dashboard.figures.listing import Cell, Row, marked_label
from knn_dashboard.figures.style import COLORS, INK, Figure, Palette, shown

MOST_ROWS, LAST_ROWS = 120, 6  # of a longer list, the first rows are shown and the last few
MOST_LINES = 15
LONGEST_CELL = 240  # characters
SLIGHT, STARK = 0.2, 1.5  # standard deviations at which shading starts, and is full


class Column(NamedTuple):
    heading: str
    query: Cell
    cells: Sequence[Cell]
    is_number: bool = False


class Table(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    query: list[Cell]
    rows: list[Row]  # each picks its row of the training table, counted from 0
    has_pictures: bool


@dataclass
class Lineup:
    """One query's neighbours, ready to be drawn. `order` is from `column_order`."""

    explanation: Explanation
    palette: Palette
    order: Sequence[str]

    def __post_init__(self) -> None:
        self.dataset = self.explanation.model.dataset
        ranking, ranks = self.explanation.shortlist()
        kept = np.arange(len(ranks))
        if len(kept) > MOST_ROWS:
            kept = np.delete(kept, slice(MOST_ROWS - LAST_ROWS, -LAST_ROWS))
        self.ranking, self.ranks = ranking.at(kept), ranks[kept]
        self.rows = self.dataset.rows[self.ranking.rows]
        self.labels = self.dataset.task.as_labels(self.dataset.labels[self.ranking.rows]).tolist()
        self.likeness = Likeness(self.explanation, self.ranking.rows)

    def table(self, most_features: int, most_unused: int) -> Table:
        """A form's columns mean little one by one, so a picture stands for them, or nothing."""
        form, is_feature = self.dataset.form, set(self.dataset.feature_names)
        in_form = set(form.names if form else ())
        names = [name for name in self.order if name not in in_form]
        features = [name for name in names if name in is_feature][:most_features]
        unused = [name for name in names if name not in is_feature][:most_unused]
        columns = [*self._leading_columns(), *map(self._own_column, features)]
        for name in unused:
            heading = tr("{column} (not used)", column=name)
            columns.append(self._own_column(name)._replace(heading=heading))
        has_pictures = form is not None and form.kind is Kind.IMAGE
        if form and has_pictures:
            _, *others = columns  # side by side, the order says the rank
            columns = [self._images(form), self._part_images(), *others]
        return Table(
            [column.heading for column in columns],
            [column.is_number for column in columns],
            [column.query for column in columns],
            list(self._rows(columns)),
            has_pictures,
        )

    def lines(self, form: Form) -> Figure:
        query = pictures.Line(tr("query"), self._outlines.query, INK, width=2.5)
        return pictures.overlaid_lines(form.names, [query, *self._lines(self._outlines.neighbors)])

    def part_lines(self, form: Form) -> Figure:
        lines = self._lines(self._outlines.parts)
        return pictures.overlaid_lines(form.names, lines, tr("part of the distance"))

    def _rows(self, columns: list[Column]) -> Iterator[Row]:
        last_rank = 0
        for place, rank in enumerate(self.ranks.tolist()):
            if skipped := rank - last_rank - 1:
                yield Row([tr("and {count:,} more", count=skipped)])
            look = "" if self.ranking.seats[place] else "muted"
            yield Row([column.cells[place] for column in columns], look, int(self.rows[place]))
            last_rank = rank
        if last_rank < self.explanation.seated:
            yield Row([tr("and {count:,} more", count=self.explanation.seated - last_rank)])

    def _leading_columns(self) -> Iterator[Column]:
        dataset, ranking, absent = self.dataset, self.ranking, self.explanation.absent
        number = self.explanation.position if absent is None else dataset.rows[absent[0]]
        yield Column(tr("rank"), tr("query"), list(map(str, self.ranks)))
        yield Column(tr("row"), str(number + 1), list(map(str, self.rows + 1)))
        if dataset.id_column:
            yield self._own_column(dataset.id_column)._replace(is_number=False)
        if dataset.has_label:
            palette = self.palette if dataset.classes else None
            own = shown(self.likeness.query_cell(dataset.label.name)) or "?"
            labels = [marked_label(label, palette) for label in self.labels]
            yield Column(dataset.label.name, own, labels)
        digits = _distance_format(ranking.distances, ranking.seats > 0)
        yield Column(tr("distance"), "", [format(d, digits) for d in ranking.distances], True)
        if dataset.has_label:
            yield Column(tr("vote"), "", list(map(_vote, ranking.votes, ranking.seats)), True)

    def _own_column(self, name: str) -> Column:
        if passages := self.likeness.passages(name, LONGEST_CELL):
            cells = [{"passages": list(map(list, each))} for each in passages.neighbors]
            return Column(name, {"passages": list(map(list, passages.query))}, cells)
        values = self._cells[name].array.take(self.rows)
        shades = np.clip(self.likeness.differences(name) / STARK, 0, 1).round(2)
        marked: list[Cell] = [
            {"text": _brief(value), "differs": shade} if shade >= SLIGHT / STARK else _brief(value)
            for value, shade in zip(values, shades.tolist(), strict=True)
        ]
        is_number = values.dtype.kind in "iuf"
        return Column(name, _brief(self.likeness.query_cell(name)), marked, is_number)

    def _images(self, form: Form) -> Column:
        shades = Shades.of(form)

        def picture(values: Floats, color: str | None) -> Cell:
            if not shades.is_drawing:
                return {"photo": pictures.photograph(shades.coverage(values))}
            return {"drawing": pictures.drawing(shades.coverage(values), color), "color": color}

        images = list(map(picture, self._outlines.neighbors, self._colors))
        return Column(tr("image"), picture(self._outlines.query, None), images)

    def _part_images(self) -> Column:
        parts = self._outlines.parts
        images = [{"drawing": pictures.drawing(each, None)} for each in parts / (parts.max() or 1)]
        return Column(tr("where it differs"), tr("query"), images)

    def _lines(self, values: Floats) -> list[pictures.Line]:
        seated = np.flatnonzero(self.ranking.seats > 0)[:MOST_LINES].tolist()
        return [
            pictures.Line(
                tr("row {row}", row=self.rows[place] + 1), values[place], self._colors[place]
            )
            for place in seated
        ]

    @cached_property
    def _colors(self) -> list[str]:
        if self.dataset.classes is None:
            return [COLORS[0]] * len(self.labels)
        return list(map(self.palette.color, self.labels))

    @cached_property
    def _outlines(self) -> Outlines:
        assert self.dataset.form is not None
        return self.likeness.outlines(self.dataset.form)

    @cached_property
    def _cells(self) -> dict[str, Any]:
        return {column.name: column.profile.cells for column in self.dataset.columns}


def _brief(value: Any) -> str:
    text = shown(value) if np.ndim(value) == 0 else str(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def _distance_format(distances: Floats, is_seated: Flags) -> str:
    """Four decimals; or more digits, so that a row that missed does not seem to be tied."""
    last, missed = distances[is_seated].max(), distances[~is_seated].min(initial=float("inf"))
    formats = [f".{digits}g" for digits in range(5, 12)]
    if 0.01 <= last < 1e5:
        formats.insert(0, ".4f")
    elif 1e5 <= last < 1e15:
        formats = [f",.{decimals}f" for decimals in range(6)]
    return next((f for f in formats if format(last, f) != format(missed, f)), formats[-1])


def _vote(share: float, seat: float) -> Cell:
    if not seat:
        return "–"
    percent = f"{share:.0%}" if share >= 0.02 or not share else f"{100 * share:.2g}%"
    if seat == 1:
        return {"text": percent}
    part = str(Fraction(seat).limit_denominator(10**7))
    hint = tr("There are k seats, of one vote each, and equally near rows share the last ones.")
    return {"text": percent, "aside": tr("{part} seat", part=part), "hint": hint}
