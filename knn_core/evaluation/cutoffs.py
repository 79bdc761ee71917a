"""What each cut-off would find, miss and falsely flag, among held-out rows of two classes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from knn_core.arrays import Flags, Floats
from knn_core.voting import Cutoff


class Counts(NamedTuple):
    """For the class of interest. A ratio of nothing to nothing is 0, as in scikit-learn."""

    found: int
    missed: int
    false_alarms: int
    rows: int

    @classmethod
    def of(cls, is_flagged: Flags, is_positive: Flags) -> Self:
        found, flagged = int((is_flagged & is_positive).sum()), int(is_flagged.sum())
        return cls(found, int(is_positive.sum()) - found, flagged - found, len(is_positive))

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false_alarms, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / max(2 * self.found + self.missed + self.false_alarms, 1)

    @property
    def lift(self) -> float:
        """How many times commoner the class is among flagged rows than among all rows."""
        return self.precision * self.rows / max(self.found + self.missed, 1)


@dataclass(frozen=True)
class Cutoffs:
    shares: Floats  # (rows, 2)
    positive: int
    is_positive: Flags

    def at(self, cutoff: float) -> Counts:
        answers = Cutoff(self.positive, cutoff).answers(self.shares)
        return Counts.of(answers == self.positive, self.is_positive)

    def suggested(self) -> float:
        """The whole percentage with the best F1; of equals, the highest."""
        return max((percent / 100 for percent in range(100, 0, -1)), key=lambda c: self.at(c).f1)
