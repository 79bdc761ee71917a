"""Numbers the categories in a column, treating different spellings of one as the same."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.arrays import Array, Integers
from knn_core.cells.blanks import BLANK
from knn_core.cells.numbers import has_digit, read_numbers
from knn_core.cells.spelling import folded, plain
from knn_core.cells.text import as_array, column_text, matching, trimmed
from knn_core.cells.truth import truth_of
from knn_core.validation import sorted_codes

EMPTY, UNSEEN = -1, -2
_SCALE = (
    "none never verylow xs, low small s mild poor rarely cold, medium med mid middle m moderate "
    "fair sometimes warm, high large big l severe good often hot, veryhigh xl excellent always"
)
# More different values than this, or more characters in them, are ids or prose, not spellings.
MOST_FOLDED, MOST_FOLDED_CHARACTERS = 20_000, 600_000


@dataclass(frozen=True)
class Categories:
    labels: Array  # as the user wrote them, in sort order
    names: Array  # the labels as text
    codes: Integers  # each row's place among them, or EMPTY
    respelled: tuple[tuple[str, str], ...] = ()  # (spelling, the category it was counted as)
    case_matters: bool = False

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if column.dtype.kind == "O" and pd.api.types.infer_dtype(column) not in (
            "string",
            "categorical",
        ):
            codes, labels = _factorized(column)
            names = as_array(trimmed(column_text(pd.Series(labels, dtype=object))))
        elif column.dtype.kind in "iufb" or (
            isinstance(column.dtype, pd.CategoricalDtype)
            and column.cat.categories.dtype.kind in "iufb"
        ):
            codes, labels = _factorized(column)
            names = as_array(column_text(pd.Series(labels)))
            return cls(_as_written(labels, has_blanks=bool((codes < 0).any())), names, codes)
        else:
            encoded = trimmed(column_text(column)).dictionary_encode()
            order = as_array(pc.sort_indices(encoded.dictionary)).astype(np.intp)
            codes = np.append(np.argsort(order), EMPTY)[as_array(encoded.indices.fill_null(-1))]
            labels = names = as_array(encoded.dictionary)[order]
        return cls(labels, names, codes)._merged()

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def lookup(self, column: pd.Series, *, literally: bool = False) -> Integers:
        """The codes for another column's cells: by exact text, else by spelling, else by value.

        Unless `literally`, any way to write yes or no finds the one that these categories have.
        """
        encoded = trimmed(column_text(column)).fill_null("").dictionary_encode()
        texts = as_array(encoded.dictionary)
        codes = self._by_name.get_indexer(pd.Index(texts))
        if len(unmatched := np.flatnonzero(codes < 0)):
            others = encoded.dictionary.take(unmatched)
            found = np.where(matching(others, BLANK), EMPTY, UNSEEN).tolist()
            if len(self.names) <= MOST_FOLDED and len(unmatched) <= 10 * MOST_FOLDED:
                if self._by_truth and not literally:
                    found = map(self._by_truth.get, map(truth_of, texts[unmatched]), found)
                if has_digit(others):
                    found = map(self._by_value.get, read_numbers(others).values, found)
                found = list(map(self._by_key.get, map(self._key, texts[unmatched]), found))
            codes[unmatched] = found
        return codes[as_array(encoded.indices)]

    def keeping(self, kept: Array) -> Self:
        """Only some of the categories; rows of the others become EMPTY."""
        codes = np.append(np.where(kept, kept.cumsum() - 1, EMPTY), EMPTY)[self.codes]
        return replace(self, labels=self.labels[kept], names=self.names[kept], codes=codes)

    def _merged(self) -> Self:
        """Count every spelling as the commonest one, unless the differences look deliberate."""
        if len(self.names) > MOST_FOLDED or sum(map(len, self.names)) > MOST_FOLDED_CHARACTERS:
            return self.keeping(self.names != "")
        result = replace(self, case_matters=_case_matters(self.names))
        spellings = defaultdict(list)
        for code, name in enumerate(self.names):
            spellings[result._key(name)].append(code)
        chosen = np.arange(len(self.names))
        for codes in spellings.values():
            chosen[codes] = max(codes, key=self.counts.__getitem__)
        if (
            not len(moved := np.flatnonzero(chosen != np.arange(len(chosen))))
            and "" not in spellings
        ):
            return result
        respelled = tuple(zip(self.names[moved], self.names[chosen[moved]], strict=True))
        result = replace(result, codes=np.append(chosen, EMPTY)[self.codes], respelled=respelled)
        return result.keeping((result.counts > 0) & (self.names != ""))

    def _key(self, name: str) -> str:
        return plain(name) if self.case_matters else folded(name)

    @cached_property
    def _by_name(self) -> pd.Index:
        return pd.Index(self.names)

    @cached_property
    def _by_key(self) -> dict[str, int]:
        codes = {self._key(name): code for code, name in enumerate(self.names)}
        return {
            n: codes[word] for n, word in (("1", "true"), ("0", "false")) if word in codes
        } | codes

    @cached_property
    def _by_truth(self) -> dict[float | None, int]:
        """Empty unless the categories are a yes, a no and at most one more, such as "unknown"."""
        codes = {truth_of(name): code for code, name in enumerate(self.names[:3])}
        if len(codes) < len(self.names) or not {0, 1} <= codes.keys():
            return {}
        return {truth: codes[truth] for truth in (0, 1)}

    @cached_property
    def _by_value(self) -> dict[float, int]:
        numbers = read_numbers(pa.array(self.names, pa.string()))
        values = pd.Series(numbers.values).drop(numbers.bounds).dropna().drop_duplicates(keep=False)
        return dict(zip(values, values.index, strict=True))


def spelled_out(texts: Sequence[str], codes: Integers) -> pd.Series:
    """A column of text from each row's place among a few texts."""
    return pd.Series(pa.array(texts, pa.large_string()).take(codes), dtype="str")


def likely_order(names: list[str]) -> list[str]:
    """A first guess at the order of categories, for the user to correct.

    >>> likely_order(["High", "low", "very low", "medium"])
    ['very low', 'low', 'medium', 'High']
    """
    ranks = {word: rank for rank, words in enumerate(_SCALE.split(", ")) for word in words.split()}
    is_scale = all(folded(name) in ranks for name in names)
    return sorted(names, key=lambda name: ranks[folded(name)]) if is_scale else names


def _factorized(column: pd.Series) -> tuple[Integers, Array]:
    codes = np.full(len(column), EMPTY)
    known = column.notna().to_numpy()
    labels, codes[known] = sorted_codes(np.asarray(column[known]))
    return codes, labels


def _as_written(labels: Array, *, has_blanks: bool) -> Array:
    """A blank or a fraction among them makes a table store 1 as 1.0; give it back as 1."""
    if labels.dtype.kind != "f":
        return labels
    is_whole = (labels == np.rint(labels)) & (np.abs(labels) < 2**53)
    if is_whole.all():
        return labels.astype(np.int64) if has_blanks else labels
    return np.where(is_whole, np.where(is_whole, labels, 0).astype(int).astype(object), labels)


def _case_matters(names: Array) -> bool:
    """Whether names differ in case alone, and are codes such as a/A or Aa/aa, not words."""
    distinct = {plain(name) for name in names}
    by_case = defaultdict(list)
    for name in distinct:
        by_case[name.casefold()].append(name)
    clashing = [name for group in by_case.values() if len(group) > 1 for name in group]
    is_code = re.compile(r".|(?:([a-z])\1)+", re.IGNORECASE).fullmatch
    return bool(clashing) and all(map(is_code, clashing))
