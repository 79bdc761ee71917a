"""An answer and its reason, in plain words."""

from typing import TYPE_CHECKING

import numpy as np

from knn_core.messages import Message, joined, listed, plural, quoted, readable
from knn_core.search import TOLERANCE
from knn_core.voting import Average, ClassVoters, Election

if TYPE_CHECKING:
    from knn_core.explanation.explanation import Explanation


def sentence(explanation: "Explanation") -> Message:
    outcome, k = explanation.outcome, explanation.model.settings.k
    voters = plural("the nearest row", "the {count:,} nearest rows", explanation.seated)
    if isinstance(outcome, Average):
        sentences = [_average(explanation, outcome, voters)]
    elif explanation.model.settings.cutoff is not None:
        sentences = [_against_cutoff(explanation, outcome, voters)]
    elif outcome.tied[0]:
        sentences = _tie(explanation, outcome, voters)
    else:
        sentences = _win(explanation, voters)
    if explanation.seated > k:
        sentences.append(
            plural(
                "Some rows are equally near, so they share the one seat.",
                "Some rows are equally near, so they share the {count:,} seats.",
                k,
            )
        )
    return joined(sentences)


def _average(explanation: "Explanation", average: Average, voters: Message) -> Message:
    if explanation.model.settings.weights == "uniform":
        words = Message("{answer} is the average {label} of {voters}.")
    else:
        words = Message("{answer} is the weighted average {label} of {voters}.")
    label = quoted(explanation.model.target_)
    return words.filled(answer=readable(average.answers[0]), label=label, voters=voters)


def _against_cutoff(explanation: "Explanation", election: Election, voters: Message) -> Message:
    model = explanation.model
    assert isinstance(model.voters, ClassVoters)
    assert model.voters.cutoff
    positive, needed = model.voters.cutoff
    if election.answers[0] == positive:
        words = Message(
            "The answer is {answer}: it has {share}% of the vote from {voters}, which is at least "
            "the cut-off of {cutoff}%."
        )
    else:
        words = Message(
            "The answer is {answer}: {positive} has {share}% of the vote from {voters}, which is "
            "under the cut-off of {cutoff}%."
        )
    return words.filled(
        answer=quoted(explanation.answer),
        positive=quoted(model.dataset.task.as_labels(np.array([positive])).iloc[0]),
        share=readable(100 * election.shares[0, positive], 3),
        voters=voters,
        cutoff=readable(100 * needed),
    )


def _win(explanation: "Explanation", voters: Message) -> list[Message]:
    shares, winner = explanation.vote_shares(), quoted(explanation.answer)
    if len(shares) == 1:
        return [
            Message("{winner} wins: it has every vote from {voters}.", winner=winner, voters=voters)
        ]
    return [
        Message(
            "{winner} wins with {share:.0%} of the vote from {voters}.",
            winner=winner,
            share=shares.iloc[0],
            voters=voters,
        ),
        Message(
            "{rival} is next, with {share:.0%}.",
            rival=quoted(shares.index[1]),
            share=shares.iloc[1],
        ),
    ]


def _tie(explanation: "Explanation", election: Election, voters: Message) -> list[Message]:
    dataset, winner = explanation.model.dataset, election.answers[0]
    level = np.flatnonzero(election.shares[0] >= election.share[0] * (1 - TOLERANCE))
    ranking = explanation.ranking(explanation.seated)
    labels = dataset.labels[ranking.rows]
    nearest = np.array([ranking.distances[labels == code].min() for code in level])
    closest = level[nearest <= nearest.min() * (1 + TOLERANCE)]
    absent = level[:0] if explanation.absent is None else explanation.absent
    sizes = np.bincount(np.delete(dataset.labels, absent))[closest]
    if len(closest) == 1:
        rule = Message("The tie goes to the class with the nearest voter: {winner}.")
    elif np.count_nonzero(sizes == sizes.max()) == 1:
        rule = Message(
            "None has a voter nearer than all the others', so the tie goes to the class with more "
            "training rows: {winner}."
        )
    else:
        rule = Message(
            "Neither the nearest voter nor the size of the class decides, so the tie goes to the "
            "first in sort order: {winner}."
        )
    *others, last = dataset.task.as_labels(np.append(winner, level[level != winner]))
    return [
        Message(
            "{others} and {last} are level, with {share:.0%} of the vote each from {voters}.",
            others=listed(others, 20),
            last=quoted(last),
            share=election.share[0],
            voters=voters,
        ),
        rule.filled(winner=quoted(explanation.answer)),
    ]
