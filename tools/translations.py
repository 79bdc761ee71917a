"""Brings each catalogue in knn_core/locales into step with the sentences in the source.

Run `make translations`. To start a language, name it: `python -m tools.translations de`.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from knn_core.language import ENGLISH, LANGUAGES, LOCALES, forms_of

ROOT = Path(__file__).parents[1]
PACKAGES = ("knn_core", "knn_dashboard")


def keywords() -> dict[str, tuple[int, ...]]:
    """The calls that take a sentence, and at which places. Every kind of KNNError is one."""
    source = "".join(
        path.read_text("utf-8") for package in PACKAGES for path in (ROOT / package).rglob("*.py")
    )
    errors = re.findall(r"^class (\w+)\(KNNError\b", source, re.MULTILINE)
    return dict.fromkeys(("Message", "tr", "KNNError", *errors), (1,)) | {"plural": (1, 2)}


def sentences() -> Catalog:
    """Every sentence in the source, with its files but no line numbers, which change too often."""
    found = Catalog()
    for package in PACKAGES:
        for file, _, sentence, *_ in extract_from_dir(ROOT / package, keywords=keywords()):
            found.add(sentence, locations=[(f"{package}/{Path(file).as_posix()}", 0)])
    return found


def catalogue(language: str) -> Catalog:
    path = LOCALES / f"{language}.po"
    if not path.exists():
        return Catalog(language, project="knn-dashboard", fuzzy=False)
    with path.open("rb") as file:
        return read_po(file)


def faults(translations: Catalog, source: Catalog) -> Iterator[str]:
    """Translations that are missing, stale, or name values that the English does not have."""
    wanted = {forms_of(entry.id) for entry in source if entry.id}
    given = {forms_of(entry.id): entry for entry in translations if entry.id}
    for english in sorted(given.keys() - wanted):
        yield f"stale: {english[0]}"
    for english in sorted(wanted):
        entry = given.get(english)
        if entry is None or entry.fuzzy or not all(forms_of(entry.string)):
            yield f"missing: {english[0]}"
        elif _fields(forms_of(entry.string)[-1]) != _fields(english[-1]):
            yield f"other values: {english[0]}"


def update(language: str, source: Catalog) -> Catalog:
    translations = catalogue(language)
    translations.update(source, no_fuzzy_matching=True, update_creation_date=False)
    for entry in translations:
        entry.flags.discard("python-format")  # Babel takes "5% of" for a placeholder
    with (LOCALES / f"{language}.po").open("wb") as file:
        write_po(
            file,
            translations,
            width=100,
            sort_by_file=True,
            ignore_obsolete=True,
            include_lineno=False,
        )
    return translations


def _fields(template: str) -> set[tuple[str, str | None]]:
    return {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None}


if __name__ == "__main__":
    in_source = sentences()
    for code in sorted({*LANGUAGES, *sys.argv[1:]} - {ENGLISH}):
        for fault in faults(update(code, in_source), in_source):
            print(f"{code}.po, {fault}")
