"""Latent semantic analysis: TF-IDF, reduced to a few hundred dimensions by a truncated SVD."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core import progress
from knn_core.arrays import Array, Floats, Integers
from knn_core.text.terms import GRAM_MARK, terms_of, word_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DIMENSIONS = 256  # enough to score as well as the unreduced weights, on news and on reviews
MOST_COORDINATES = DIMENSIONS + 1  # the last is for a text with no known term
MOST_TERMS = 20_000  # the commonest; their directions take 41 MB
SHORT_TEXT = 30  # words. Character n-grams helped on messages, and hurt on news stories
GRAM_WEIGHT = 0.4  # a word has a dozen n-grams, which at full weight drowned it in headlines
LONGEST_TEXT = 20_000  # characters that are read of one text
LEARNT_CHARACTERS = 1_500_000  # a larger table is learnt from a sample, to bound time and memory
BLOCK_CHARACTERS = 1_500_000  # counted at a time, to bound memory
NEGLIGIBLE = 1e-10  # rounding error, beside numbers near 1
POWER_ITERATIONS = 2  # more did not change the scores


@dataclass(frozen=True)
class TextVectorizer:
    """Turns texts into vectors of length 1, which are close when the texts use like words.

    >>> vectorizer = TextVectorizer.learn(["corn harvest", "bank rates", "oil prices"])
    >>> corn, bank, query = vectorizer.vectors(["corn harvest", "bank rates", "Corn exports"])
    >>> bool(query @ corn > query @ bank)
    True
    """

    by_spelling: bool
    vocabulary: pa.Array
    prevalence: Floats  # the share of the texts that have each term
    term_weights: Floats  # each term's inverse document frequency, lowered for an n-gram
    directions: Floats  # (terms, dimensions)

    @classmethod
    def learn(cls, texts: Sequence[str] | Array) -> Self:
        """The result depends on which texts there are, and not on their order or their copies."""
        sample = _sample(texts)
        lengths = [word_count(text) for text in sample[:200]]
        by_spelling = bool(np.median(lengths or [0]) < SHORT_TEXT)
        counts, terms = _count_terms(sample, by_spelling)
        texts_with_term = np.bincount(counts.indices, minlength=len(terms))
        kept = np.argsort(-texts_with_term, kind="stable")[:MOST_TERMS]
        vocabulary, prevalence = terms.take(kept), texts_with_term[kept] / len(sample)
        is_gram = pc.starts_with(vocabulary, GRAM_MARK).to_numpy(zero_copy_only=False)
        term_weights = rarity(prevalence) * np.where(is_gram, GRAM_WEIGHT, 1)
        directions = _leading_directions(_tf_idf(counts[:, kept], term_weights))
        return cls(by_spelling, vocabulary, prevalence, term_weights, directions)

    @property
    def dimensions(self) -> int:
        return int(self.directions.shape[1]) + 1

    def vectors(self, texts: Sequence[str] | Array) -> Floats:
        """A row for each text. The last coordinate is 1 if it has no known term, or else 0.

        Left at the origin, such a text would be nearer to every other than most are to each other.
        """
        vectors = np.empty((len(texts), self.dimensions))
        blocks = list(_blocks(texts))
        for block in progress.reported(iter(blocks), len(blocks)):
            counts, _ = _count_terms(texts[block], self.by_spelling, self.vocabulary)
            reduced = _tf_idf(counts, self.term_weights) @ self.directions
            lengths = np.linalg.norm(reduced, axis=1, keepdims=True)
            is_unknown = lengths < NEGLIGIBLE
            vectors[block, :-1] = reduced / np.where(is_unknown, np.inf, lengths)
            vectors[block, -1:] = is_unknown
        return vectors

    def prevalence_of(self, terms: Sequence[str]) -> Floats:
        """A term that is not in the vocabulary is as rare as the rarest that is."""
        with_unknown: Floats = np.append(self.prevalence, self.prevalence.min(initial=1))
        return with_unknown[_places(pa.array(terms, pa.string()), self.vocabulary)]


def damped(counts: Array) -> Floats:
    """Term frequency: the tenth use of a word says less than the first."""
    frequencies: Floats = 1 + np.log(counts)
    return frequencies


def rarity(prevalence: Floats) -> Floats:
    """Inverse document frequency."""
    return 1 - np.log(prevalence)


def _sample(texts: Sequence[str] | Array) -> Array:
    """Different texts, in an order that looks random but depends on their content alone."""
    distinct = pd.unique(np.asarray(texts, dtype=object))
    shuffled = distinct[pd.util.hash_array(distinct, categorize=False).argsort()]
    return shuffled[_characters_so_far(shuffled) <= LEARNT_CHARACTERS]


def _characters_so_far(texts: Sequence[str] | Array) -> Array:
    return np.cumsum([min(len(text), LONGEST_TEXT) for text in texts], dtype=np.int64)


def _blocks(texts: Sequence[str] | Array) -> Iterator[slice]:
    block_of_text = _characters_so_far(texts) // BLOCK_CHARACTERS
    starts = np.unique(block_of_text, return_index=True)[1].tolist()
    return map(slice, starts, [*starts[1:], len(texts)])


def _count_terms(
    texts: Sequence[str] | Array, by_spelling: bool, vocabulary: pa.Array | None = None
) -> tuple["csr_array", pa.Array]:
    """How often each text has each term, and the terms.

    What stands between spaces repeats a great deal, so each such piece is cut up only once.
    """
    cut = pa.array([text[:LONGEST_TEXT] for text in texts], pa.string())
    piece_counts, pieces = _tally(pc.utf8_split_whitespace(cut))
    terms_by_piece = [terms_of(piece, by_spelling=by_spelling) for piece in pieces.to_pylist()]
    term_counts, terms = _tally(pa.array(terms_by_piece, pa.list_(pa.string())), vocabulary)
    return piece_counts @ term_counts, terms


def _tally(lists: pa.ListArray, items: pa.Array | None = None) -> tuple["csr_array", pa.Array]:
    """How often each list has each of the items, which by default are all that occur."""
    from scipy.sparse import csr_array

    flat = lists.flatten()
    items = flat.unique() if items is None else items
    rows, columns = pc.list_parent_indices(lists).to_numpy(), _places(flat, items)
    known = columns >= 0
    cells = rows[known], columns[known]
    return csr_array((np.ones(known.sum()), cells), shape=(len(lists), len(items))), items


def _places(values: pa.Array, items: pa.Array) -> Integers:
    """Where each value is among the items; -1 if it is not."""
    places: Integers = pc.index_in(values, items).fill_null(-1).to_numpy()
    return places


def _tf_idf(counts: "csr_array", term_weights: Floats) -> "csr_array":
    """Each term's damped count times its weight, with each text scaled to length 1."""
    weights = counts.sorted_indices()  # sums then run in one order, whatever the batch
    weights.data = damped(weights.data) * term_weights[weights.indices]
    lengths = np.sqrt(weights.power(2).sum(axis=1))
    weights.data /= np.repeat(lengths, np.diff(weights.indptr))
    return weights


def _leading_directions(weights: "csr_array") -> Floats:
    """The leading right singular vectors, by a randomised SVD (Halko, Martinsson and Tropp).

    With no more texts than dimensions, they span every text, and nothing is lost.
    """
    if not weights.nnz:
        return np.zeros((weights.shape[1], 1))
    texts = weights.shape[0]
    if texts <= DIMENSIONS:
        basis = np.eye(texts)
    else:
        basis = np.random.default_rng(0).standard_normal((texts, DIMENSIONS))
        for _ in range(POWER_ITERATIONS):
            basis = _principal_axes(weights @ (weights.T @ basis))
    directions = _principal_axes(weights.T @ basis)
    # Either sign is right, but a saved map of these coordinates needs the same on every machine.
    directions *= np.where(directions.sum(axis=0) < 0, -1, 1)
    return directions


def _principal_axes(columns: Floats) -> Floats:
    """Orthonormal columns with the same span, the weightiest first. It is quicker than QR."""
    squares, rotation = np.linalg.eigh(columns.T @ columns)
    real = np.flatnonzero(squares > NEGLIGIBLE * squares.max())[::-1]
    axes: Floats = columns @ (rotation[:, real] / np.sqrt(squares[real]))
    return axes
