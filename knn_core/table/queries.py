"""Query rows, read with the training table's types and placed among its rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Flags, Floats
from knn_core.messages import Message, joined
from knn_core.search import KeptSearch
from knn_core.table.categories import spelled_out
from knn_core.table.features import Reading, match_columns, require_features
from knn_core.table.fit import Fit

MOST_NOTES = 6  # for one row


@dataclass(frozen=True)
class Queries:
    frame: pd.DataFrame
    places: dict[str, int]  # training column -> its position in `frame`
    readings: list[Reading]  # one for each of the dataset's features
    search: KeptSearch

    @classmethod
    def of(cls, frame: pd.DataFrame, fit: Fit) -> Self:
        dataset = fit.dataset
        places = match_columns(frame, dataset.columns)
        require_features(places, dataset.features)
        columns = [cells for _, cells in frame.items()]
        readings = [feature.read(columns[places[feature.name]]) for feature in dataset.features]
        points = fit.space.points([reading.for_space for reading in readings])
        return cls(frame, places, readings, KeptSearch(fit.voters.index, points))

    @property
    def points(self) -> Floats:
        return self.search.queries

    @property
    def values(self) -> list[Array]:
        return [reading.values for reading in self.readings]

    def row(self, position: int) -> list[Array]:
        """One query, as a space takes it."""
        return [reading.for_space[position : position + 1] for reading in self.readings]

    @cached_property
    def blank(self) -> Flags:
        """The rows that have nothing to measure."""
        blank: Flags = np.logical_and.reduce([reading.blank for reading in self.readings])
        return blank

    @cached_property
    def notes(self) -> pd.Series:
        """For each row, the blanks that were filled in and the categories that are new."""
        codes, texts = np.zeros(len(self.frame), np.intp), [""]
        for reading in self.readings:
            if reading.note_codes is None or not reading.note_codes.any():
                continue
            kinds = len(reading.notes) + 1
            codes, pairs = pd.factorize(codes * kinds + reading.note_codes * ~self.blank)
            added = ["", *reading.notes]
            texts = [_joined(texts[pair // kinds], added[pair % kinds]) for pair in pairs.tolist()]
        return spelled_out(texts, codes)

    def note(self, position: int) -> Message:
        """One row's `notes`, as a message."""
        notes = [
            reading.notes[code - 1]
            for reading in self.readings
            if reading.note_codes is not None and (code := reading.note_codes[position])
        ]
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = ["…"]
        return joined([] if self.blank[position] else notes, "; ")


def _joined(earlier: str, note: str) -> str:
    if earlier.count("; ") >= MOST_NOTES - 1:
        return earlier if earlier.endswith("…") or not note else f"{earlier}; …"
    return f"{earlier}; {note}" if earlier and note else earlier or note
