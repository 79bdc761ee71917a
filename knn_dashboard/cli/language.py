"""Which language the command speaks, and argparse's own words in it."""

import argparse
import locale
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from knn_core.language import closest, translated
from knn_core.messages import Message

# Listed so that they reach the catalogues.
ARGPARSE_WORDS = (
    Message("usage: "),
    Message("positional arguments"),
    Message("options"),
    Message("show this help message and exit"),
    Message("the following arguments are required: %s"),
    Message("argument %(argument_name)s: %(message)s"),
    Message("expected one argument"),
    Message("invalid %(type)s value: %(value)r"),
    Message("invalid choice: %(value)r (choose from %(choices)s)"),
    Message("ambiguous option: %(option)s could match %(matches)s"),
)


def chosen_language(arguments: Sequence[str] | None) -> str:
    """That of `--lang`, or else the system's. It is needed before the help can be put together."""
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    parser.add_argument("--lang")
    with suppress(argparse.ArgumentError):  # the full parser reports it
        if given := parser.parse_known_args(arguments)[0].lang:
            return closest(given)
    return closest(*_system_locales())


def _system_locales() -> list[str]:
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):  # in gettext's order
        if setting := os.environ.get(name):
            return setting.split(":")
    if sys.platform == "win32":
        import ctypes

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    return []


@contextmanager
def argparse_translated() -> Iterator[None]:
    """argparse passes its words through gettext's `_`, but Python comes with no catalogues."""
    original = vars(argparse)["_"]
    vars(argparse)["_"] = translated
    try:
        yield
    finally:
        vars(argparse)["_"] = original
