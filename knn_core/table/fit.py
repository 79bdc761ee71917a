"""A dataset placed in a space: all that stays the same however the votes are counted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from knn_core.space import Space, SpaceSettings, Training, space_named
from knn_core.table.dataset import Dataset
from knn_core.table.familiarity import Familiarity
from knn_core.table.held_out import HeldOut
from knn_core.voting import Voters, VotingSettings


@dataclass(frozen=True)
class Fit:
    dataset: Dataset
    space: Space
    voters: Voters  # with one equal vote each

    @classmethod
    def of(cls, dataset: Dataset, settings: SpaceSettings) -> Self:
        """Learn the space from the dataset's voting rows alone."""
        values = dataset.values()
        numbers = sum(not feature.is_category for feature in dataset.features)
        weights = dataset.column_weights(settings)
        training = Training(values[:numbers], values[numbers:], weights, dataset.labels)
        space = space_named(settings.metric, settings.p).learn(training, settings)
        voters = dataset.task.voters(space.points(values), dataset.labels, space.metric)
        return cls(dataset, space, voters)

    def counting(self, settings: VotingSettings) -> Voters:
        voters: Voters = self.dataset.task.counting(self.voters, settings)
        return voters

    @cached_property
    def familiarity(self) -> Familiarity:
        return Familiarity.of(self)

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut.of(self)
