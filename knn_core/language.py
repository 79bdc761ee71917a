"""The language that messages are drawn in. Each but English is one gettext file in locales/."""

import gettext
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

ENGLISH = "en"
SETTING = "KNN_LANG"  # the page's language for a whole server; `knn app --lang` sets it
LOCALES = Path(__file__).with_name("locales")
LANGUAGES = (ENGLISH, *sorted(path.stem for path in LOCALES.glob("*.po")))

# Each thread has its own value, so two visitors can read different languages at once.
_language = ContextVar("language", default=ENGLISH)


def current() -> str:
    return _language.get()


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Draw messages in this language inside the block."""
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def carrying_language(work: Callable[[], Result]) -> Callable[[], Result]:
    """For work that another thread will do later, such as making a download."""
    return speaking(current())(work)


def closest(*wishes: str | None) -> str:
    """The first of these locales whose language there is; failing that, English.

    >>> closest(None, "xx", "zh_CN.UTF-8"), closest("en-GB", "zh"), closest("C")
    ('zh', 'en', 'en')
    """
    languages = (re.split("[-_.]", wish.lower())[0] for wish in wishes if wish)
    return next((language for language in languages if language in LANGUAGES), ENGLISH)


def translated(template: str, count: int = 1) -> str:
    """The template in the current language, in the form that suits the count."""
    return template if current() == ENGLISH else _catalogue(current()).lookup(template, count)


class _Catalogue:
    """Read from the .po file itself, so that there is nothing to compile or to fall behind."""

    def __init__(self, language: str) -> None:
        from babel.messages.pofile import read_po  # English does without it

        with (LOCALES / f"{language}.po").open("rb") as file:
            entries = read_po(file)
        self._form_for = gettext.c2py(entries.plural_expr)
        self._forms = {
            english: forms_of(entry.string)
            for entry in entries
            if entry.id and not entry.fuzzy
            for english in forms_of(entry.id)
        }

    def lookup(self, template: str, count: int) -> str:
        forms = self._forms.get(template, ("",))
        return forms[self._form_for(count) if len(forms) > 1 else 0] or template


def forms_of(texts: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    """Babel holds a plain entry as text, and one with plural forms as a sequence."""
    return (texts,) if isinstance(texts, str) else tuple(texts or ("",))


_catalogue = cache(_Catalogue)
