"""Whether to trust a prediction, and why."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum, auto
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from knn_core.arrays import Flags, Floats, Integers
from knn_core.messages import Message, quoted, readable
from knn_core.search.copies import Copies

ENOUGH_VOTERS = 3  # fewer agree too easily, so a verdict asks at least this many


class Verdict(StrEnum):
    """From the most to the least in need of a look."""

    UNANSWERED = "unanswered"
    UNFAMILIAR = "unfamiliar"
    TIED = "tied"
    CONTESTED = "contested"
    CLEAR = "clear"


class Cause(IntEnum):
    """The main thing to say about one answer."""

    BLANK = auto()
    OUT_OF_RANGE = auto()
    FAR = auto()
    LEVEL = auto()
    SPLIT = auto()
    FADING = auto()
    UNSTEADY = auto()
    NEAR_CUTOFF = auto()
    NEARING_CUTOFF = auto()
    SCATTERED = auto()
    UNLIKE_CLASS = auto()
    NO_SKILL = auto()
    AGREED = auto()
    FAR_FROM_CUTOFF = auto()
    CLOSE = auto()


_WORDING = {
    Cause.BLANK: (Verdict.UNANSWERED, Message("Every feature is blank")),
    Cause.OUT_OF_RANGE: (Verdict.UNFAMILIAR, Message("{column} is far outside the training range")),
    Cause.FAR: (
        Verdict.UNFAMILIAR,
        Message("Its nearest training row is {amount} times farther than is ordinary here"),
    ),
    Cause.LEVEL: (Verdict.TIED, Message("The vote is level, so a tie-break decided")),
    Cause.SPLIT: (Verdict.CONTESTED, Message("The winner has only {amount}% of the vote")),
    Cause.FADING: (
        Verdict.CONTESTED,
        Message("The winner leads well at this k, but has only {amount}% at k = {k}"),
    ),
    Cause.UNSTEADY: (Verdict.CONTESTED, Message("The answer changes at k = {k}")),
    Cause.NEAR_CUTOFF: (
        Verdict.CONTESTED,
        Message("The class of interest has {amount}% of the vote, too near the cut-off to be sure"),
    ),
    Cause.NEARING_CUTOFF: (
        Verdict.CONTESTED,
        Message("The vote is well clear of the cut-off at this k, but near it at k = {k}"),
    ),
    Cause.UNLIKE_CLASS: (
        Verdict.CONTESTED,
        Message("The neighbours agree, but they are farther off than is usual in their class"),
    ),
    Cause.NO_SKILL: (
        Verdict.CONTESTED,
        Message("The neighbours agree, but the model is not clearly better than always guessing"),
    ),
    Cause.FAR_FROM_CUTOFF: (
        Verdict.CLEAR,
        Message("The class of interest has {amount}% of the vote, well clear of the cut-off"),
    ),
    Cause.SCATTERED: (
        Verdict.CONTESTED,
        Message("The neighbours' labels vary {amount}% as much as the whole table's"),
    ),
    Cause.AGREED: (
        Verdict.CLEAR,
        Message("{amount}% of the vote, and the same answer at nearby k"),
    ),
    Cause.CLOSE: (
        Verdict.CLEAR,
        Message("The neighbours' labels vary only {amount}% as much as the whole table's"),
    ),
}


class Judgements(NamedTuple):
    """An entry for each query. Amounts are rounded, so that a large batch has few sentences."""

    causes: Integers
    amounts: Floats
    which: Integers  # the other k, or the feature, that the cause is about

    @classmethod
    def of(cls, cause: Cause, amounts: Floats) -> Self:
        return cls(
            np.full(len(amounts), cause, np.int8), amounts.copy(), np.zeros(len(amounts), int)
        )

    def overrule(self, rows: Any, cause: Cause, amounts: Any = 0, which: int = 0) -> None:
        self.causes[rows], self.amounts[rows], self.which[rows] = cause, amounts, which

    def verdicts(self) -> Integers:
        """Each one's place in `Verdict`."""
        return np.array([list(Verdict).index(_WORDING[cause][0]) for cause in Cause])[
            self.causes - 1
        ]

    def doubt(self, rows: Flags | bool, cause: Cause) -> None:
        """Overrule those of the rows that would be clear."""
        self.overrule(rows & (self.verdicts() == list(Verdict).index(Verdict.CLEAR)), cause)

    def reasons(self, features: Sequence[str]) -> tuple[list[Message], Integers]:
        """The different sentences, and each query's place among them."""
        alike = Copies.among(np.column_stack(self))
        reasons = []
        for cause, amount, which in zip(*(field[alike.first_rows] for field in self), strict=True):
            column = quoted(features[which]) if cause == Cause.OUT_OF_RANGE else None
            reasons.append(
                _WORDING[cause][1].filled(amount=readable(amount), k=which, column=column)
            )
        return reasons, alike.point_of_row


def depth_for(k: int, largest_k: int) -> int:
    """How many neighbours a verdict at k draws on."""
    return max(k, min(ENOUGH_VOTERS, largest_k))


def worst_first(predictions: pd.DataFrame) -> Integers:
    """The positions of the rows that are worth a human look."""
    severity = pd.Index(list(map(str, Verdict))).get_indexer(pd.Index(predictions["verdict"]))
    agreement = predictions["vote_share"] if "vote_share" in predictions else -predictions["spread"]
    order = np.lexsort((agreement.to_numpy(), severity))
    return order[severity[order] < list(Verdict).index(Verdict.CLEAR)]
