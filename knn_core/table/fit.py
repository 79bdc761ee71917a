"""A dataset placed in a space: all that stays the same however the votes are counted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from knn_core.arrays import Integers
from knn_core.space import Space, SpaceSettings, Training, space_named
from knn_core.space.encoded import Encoded
from knn_core.table.dataset import Dataset
from knn_core.table.familiarity import Familiarity
from knn_core.table.held_out import HeldOut, held_out_rows
from knn_core.table.lesson import Lesson
from knn_core.voting import Voters, VotingSettings


@dataclass(frozen=True)
class Fit:
    dataset: Dataset
    settings: SpaceSettings
    space: Space
    voters: Voters  # with one equal vote each
    kept: Lesson | None = None  # the earlier lesson that the space was made from

    @classmethod
    def of(cls, dataset: Dataset, settings: SpaceSettings, lesson: Lesson | None = None) -> Self:
        """Learn the space from the dataset's voting rows alone, unless `lesson` suits them."""
        is_taught = space_named(settings.metric, settings.p).learns_from_labels
        if lesson and not (is_taught and lesson.suits(dataset, dataset.column_weights(settings))):
            lesson = None
        return cls.placed(dataset, settings, learn_space(dataset, settings, lesson), lesson)

    @classmethod
    def placed(
        cls, dataset: Dataset, settings: SpaceSettings, space: Space, kept: Lesson | None = None
    ) -> Self:
        voters = dataset.task.voters(space.points(dataset.values()), dataset.labels, space.metric)
        return cls(dataset, settings, space, voters, kept)

    def counting(self, settings: VotingSettings) -> Voters:
        voters: Voters = self.dataset.task.counting(self.voters, settings)
        return voters

    @cached_property
    def lesson(self) -> Lesson | None:
        """What the space learnt from the labels, if anything."""
        if self.kept or not (learnt := self.space.learnt):
            return self.kept
        return Lesson.of(learnt, self.dataset, self.dataset.column_weights(self.settings))

    @cached_property
    def familiarity(self) -> Familiarity:
        return Familiarity.of(self)

    @cached_property
    def held_out(self) -> HeldOut:
        return held_out_rows(self)


def learn_space(
    dataset: Dataset,
    settings: SpaceSettings,
    lesson: Lesson | None = None,
    teachers: Integers | None = None,
) -> Space:
    """The space for a dataset's voting rows; with a lesson, that is what it knows of the labels."""
    kind, values = space_named(settings.metric, settings.p), dataset.values()
    numbers = sum(not feature.is_category for feature in dataset.features)
    training = Training(
        values[:numbers],
        values[numbers:],
        dataset.column_weights(settings),
        dataset.labels,
        groups=dataset.groups.ids if kind.learns_from_labels and not lesson else None,
        teachers=teachers,
        known=lesson.map_for(dataset) if lesson else None,
        contents={n: each.contents for n, each in enumerate(dataset.features) if each.contents},
    )
    return (Encoded if training.contents else kind).learn(training, settings)
