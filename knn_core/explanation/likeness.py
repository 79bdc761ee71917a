"""How a query and its neighbours are alike, and where they differ, in terms that can be drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knn_core.arrays import Floats, Integers
from knn_core.explanation.explanation import Explanation
from knn_core.space.contents import TextEncoder
from knn_core.space.encoded import Encoded
from knn_core.table.dataset import Dataset
from knn_core.table.forms import Form
from knn_core.text import Passage, shared_words

SPREAD_ROWS = 2000  # enough to tell how much a column varies
OTHER_CATEGORY = 0.7  # standard deviations: a category's gap is 1, and a number's typically √2


class Passages(NamedTuple):
    query: list[Passage]
    neighbors: list[list[Passage]]


class Outlines(NamedTuple):
    """A value for each of a form's columns."""

    query: Floats
    neighbors: Floats  # (neighbours, columns)
    parts: Floats  # (neighbours, columns) each column's part of the distance


@dataclass(frozen=True)
class Likeness:
    explanation: Explanation
    rows: Integers  # the neighbours, among the voting rows

    def query_cell(self, name: str) -> Any:
        """As it was written; None if the queries have no such column."""
        queries = self.explanation.queries
        if name not in queries.places:
            return None
        return queries.frame.iloc[self.explanation.position, queries.places[name]]

    def differences(self, name: str) -> Floats:
        """How far each neighbour is from the query in a column, in standard deviations.

        It is 0 in a column that is not measured, or not value by value.
        """
        place = self._places.get(name)
        if place is None or (feature := self._dataset.features[place]).contents:
            return np.zeros(len(self.rows))
        ours, theirs = self._query_values[place], feature.values[self.rows]
        if feature.is_category:
            return np.where(theirs == ours, 0, OTHER_CATEGORY)
        sample = feature.values[self._dataset.shuffled[:SPREAD_ROWS]]
        sample = sample[~np.isnan(sample)]
        spread = sample.std() if len(sample) else 0
        gaps: Floats = np.nan_to_num(np.abs(theirs - ours))
        return gaps / (spread or 1)

    def passages(self, name: str, length: int) -> Passages | None:
        """A text feature's cells, with their shared words marked. None for any other column."""
        space, place = self.explanation.model.fitted.space, self._places.get(name, -1)
        encoder = space.encoders.get(place) if isinstance(space, Encoded) else None
        if not isinstance(encoder, TextEncoder):
            return None
        query = self.explanation.queries.row(self.explanation.position)[place].item()
        texts = encoder.items[self._dataset.features[place].values[self.rows]].tolist()
        return Passages(
            shared_words(encoder.vectorizer, query, texts, length),
            [shared_words(encoder.vectorizer, text, [query], length) for text in texts],
        )

    def outlines(self, form: Form) -> Outlines:
        """Where a column is no feature, such as a pixel that is always blank, so is the query's."""
        dataset = self._dataset
        profiles = {column.name: column.profile for column in dataset.columns}
        rows = dataset.rows[self.rows]
        neighbors = np.column_stack([profiles[name].measurements[rows] for name in form.names])
        query = [
            self._query_values[self._places[name]] if name in self._places else np.nan
            for name in form.names
        ]
        parts = self.explanation.distance_shares(self.rows).reindex(columns=form.names)
        return Outlines(np.array(query), neighbors, parts.fillna(0).to_numpy())

    @property
    def _dataset(self) -> Dataset:
        return self.explanation.model.dataset

    @cached_property
    def _places(self) -> dict[str, int]:
        return {feature.name: place for place, feature in enumerate(self._dataset.features)}

    @cached_property
    def _query_values(self) -> Floats:
        return self.explanation.values
