"""Cuts text into the terms that are counted, in any script and with no dictionary."""

import re
import unicodedata
from collections.abc import Iterator

# Thai and Lao, Burmese, Khmer, kana and Chinese characters: none puts spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
# Punctuation and symbols: ASCII, Latin-1, Arabic, Indic, general, CJK, full-width, and emoji.
# A word is whatever lies between them, since `\w` would cut Hindi at every vowel sign.
_SIGNS = (
    r"!-/:-@\[-`{-~"
    "\u00a1-\u00bf\u060c\u061f\u0964\u2010-\u2bff\u3001-\u303f"
    "\uff01-\uff0f\uff1a-\uff20\U0001f000-\U0001faff"
)
_WORD = rf"[^\s{_UNSPACED}{_SIGNS}]+"
_TOKEN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|(?P<word>{_WORD})|(?P<sign>[{_SIGNS}])")
_DIGIT = re.compile(r"\d")
GRAM_LENGTHS = (2, 3, 4)
GRAM_MARK = "~"  # opens a character n-gram, which tells it from a word of the same letters


def folded(text: str) -> str:
    """One spelling for upper and lower case, and for full-width and composed letters."""
    return unicodedata.normalize("NFKC", text).casefold()


def terms_of(text: str, *, by_spelling: bool) -> list[str]:
    """Words; and single characters and pairs, in a script that has no spaces.

    A number also counts by its shape, so that one telephone number is like another.
    `by_spelling` adds signs and character n-grams, for texts too short to share many words.

    >>> terms_of("Call 911 退款", by_spelling=False)
    ['call', '911', '###', '退', '款', '退款']
    >>> terms_of("Hi!", by_spelling=True)
    ['hi', '~ h', '~hi', '~i ', '~ hi', '~hi ', '~ hi ', '!']
    """
    if text.isascii() and text.isalpha() and not by_spelling:  # most pieces of English prose
        return [text.lower()]
    terms: list[str] = []
    for unspaced, word, sign in _TOKEN.findall(folded(text)):
        if unspaced:
            terms += [*unspaced, *_grams(unspaced, 2)]
        elif word:
            terms.append(word)
            if _DIGIT.search(word):
                terms.append(_DIGIT.sub("#", word))
            if by_spelling:
                terms += [GRAM_MARK + gram for n in GRAM_LENGTHS for gram in _grams(f" {word} ", n)]
        elif by_spelling:
            terms.append(sign)
    return terms


def located_words(text: str) -> Iterator[tuple[str, range]]:
    """The term and the place of each word; without spaces, of each pair of characters."""
    for token in _TOKEN.finditer(text):
        if token["word"]:
            yield folded(token["word"]), range(*token.span())
        elif token["unspaced"]:
            for start in range(token.start(), token.end() - 1):
                yield folded(text[start : start + 2]), range(start, start + 2)


def word_count(text: str) -> float:
    """Roughly how many words a text has. A Chinese word has about two characters."""
    tokens = _TOKEN.findall(text)
    return sum(len(unspaced) / 2 + bool(word) for unspaced, word, _ in tokens)


def _grams(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]
