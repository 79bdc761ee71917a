"""Marks the words that two texts share, and cuts a long text down to where they are."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from knn_core.arrays import Flags
from knn_core.text.terms import located_words
from knn_core.text.vectorizer import LONGEST_TEXT, TextVectorizer, damped, rarity

MOST_MARKED = 20  # different words; more would mark half of a long text
TOO_COMMON = 0.4  # a word that so many of the texts have says little about any one
ELLIPSIS = "…"


class Passage(NamedTuple):
    text: str
    is_shared: bool


def shared_words(
    vectorizer: TextVectorizer, text: str, others: Sequence[str], length: int = 200
) -> list[Passage]:
    """About `length` characters of `text`, with the telling words that the others have marked.

    >>> vectorizer = TextVectorizer.learn(["the corn harvest", "the bank", "the oil price"])
    >>> [(p.text, p.is_shared) for p in shared_words(vectorizer, "The corn is in", ["the CORN"])]
    [('The ', False), ('corn', True), (' is in', False)]
    """
    text = " ".join(text[:LONGEST_TEXT].split())
    words = list(located_words(text))
    ours = Counter(term for term, _ in words)
    theirs = Counter(term for other in others for term, _ in located_words(other[:LONGEST_TEXT]))
    marked = _most_telling(vectorizer, ours, theirs)
    is_shared = np.zeros(len(text), bool)
    for term, place in words:
        if term in marked:
            is_shared[place.start : place.stop] = True

    start = _best_start(text, is_shared, length)
    window = slice(start, start + length)
    characters = zip(text[window], is_shared[window].tolist(), strict=True)
    passages = [
        Passage("".join(character for character, _ in run), shared)
        for shared, run in groupby(characters, key=lambda pair: pair[1])
    ]
    if start > 0:
        passages.insert(0, Passage(ELLIPSIS, False))
    if window.stop < len(text):
        passages.append(Passage(ELLIPSIS, False))
    return passages


def _most_telling(vectorizer: TextVectorizer, ours: Counter[str], theirs: Counter[str]) -> set[str]:
    """The shared words that add most to the cosine: those that are rare, or often repeated."""
    common = sorted(ours.keys() & theirs.keys())
    prevalence = vectorizer.prevalence_of(common)
    products = damped(np.array([ours[term] for term in common]))
    products *= damped(np.array([theirs[term] for term in common])) * rarity(prevalence) ** 2
    ranked = np.argsort(-products, kind="stable")
    return {common[place] for place in ranked[prevalence[ranked] < TOO_COMMON][:MOST_MARKED]}


def _best_start(text: str, is_shared: Flags, length: int) -> int:
    """The opening says what a text is about, so it is shown unless nothing in it is marked."""
    if is_shared[:length].any() or not is_shared.any():
        return 0
    lead_in = max(int(is_shared.argmax()) - length // 5, 0)
    space = text.find(" ", lead_in, int(is_shared.argmax()))
    return lead_in if space < 0 else space + 1
