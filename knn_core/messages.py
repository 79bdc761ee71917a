"""Sentences for people, kept as a template and named values so that they can be drawn again."""

import math
from collections.abc import Callable, Collection
from itertools import islice
from string import Formatter
from typing import Any, Self

from knn_core.language import translated


class Quoted(str):
    """A user's value inside a message: in quotes, on one line, and short."""


class Message(str):
    """A whole English sentence. It is that text, and `render` gives it in the reader's language.

    >>> Message("There is no column {name}.", name=quoted("age"))
    "There is no column 'age'."
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, template.format(**values) if values else template)
        message.template, message.values = template, values
        return message

    def filled(self, **values: Any) -> "Message":
        """A sentence that was chosen first, with its values."""
        return Message(self.template, **values)

    def render(
        self, words: Callable[[str], str] = str, value: Callable[[str], str] | None = None
    ) -> str:
        """The text to show, in the current language.

        Our own words and the user's values can each be styled by a function.
        """
        count = self.values.get("count")
        template = translated(self.template, count if isinstance(count, int) else 1)
        if not self.values:
            return words(template)
        pieces = []
        for literal, name, spec, _ in Formatter().parse(template):
            pieces.append(words(literal))
            if name is None:
                continue
            item = self.values[name]
            if isinstance(item, Message):
                pieces.append(item.render(words, value))
            elif isinstance(item, Quoted):
                pieces.append(value(item[1:-1]) if value else tr("'{value}'", value=item[1:-1]))
            else:
                pieces.append(words(format(item, spec or "")))
        return "".join(pieces)


def plural(one: str, many: str, count: int, /, **values: Any) -> Message:
    """The sentence that suits a count, which it can show as `{count}`.

    >>> plural("{count} row", "{count:,} rows", 1200)
    '1,200 rows'
    """
    return Message(one if count == 1 else many, count=count, **values)


def tr(template: str, /, **values: Any) -> str:
    """Plain text to show at once, such as a button's label."""
    return Message(template, **values).render()


def quoted(value: object, longest: int = 40) -> Quoted:
    """A message, such as a sample's title, is first put in the current language."""
    text = " ".join((value.render() if isinstance(value, Message) else str(value)).split())
    return Quoted(f"'{text}'" if len(text) <= longest else f"'{text[:longest]}…'")


_SEPARATORS = {", ": Message(", "), "; ": Message("; "), ": ": Message(": ")}


def joined(parts: Collection[str], separator: str = " ") -> Message:
    """Several messages, or values, as one."""
    values = {f"part{place}": part for place, part in enumerate(parts)}
    template = "{separator}".join(f"{{{name}}}" for name in values)
    return Message(template, separator=_SEPARATORS.get(separator, separator), **values)


def listed(values: Collection[object], most: int = 6) -> Message:
    """A few of the user's values.

    >>> listed("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    items: list[str] = [quoted(value) for value in islice(values, most)]
    first = joined(items[:1])
    for item in items[1:]:  # in some languages a list has its own kind of comma
        first = Message("{earlier}, {item}", earlier=first, item=item)
    if len(values) <= most:
        return first
    return Message("{first} and {count:,} more", first=first, count=len(values) - most)


def readable(number: float, digits: int = 4) -> str:
    """A number to about so many significant digits, with no exponent unless it is extreme.

    >>> readable(472160.3), readable(0.031416), readable(2.5), readable(1e-9)
    ('472,160', '0.03142', '2.5', '1e-09')
    """
    if not 1e-6 <= abs(number) < 1e15:
        return f"{number + 0:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(number))), 0)
    text = f"{number:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text
