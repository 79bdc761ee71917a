"""What to measure distance by, when no ordinary feature is left."""

from collections.abc import Mapping

from knn_core.cells.types import ColumnType
from knn_core.table.guesses import Guess, Reason, Role
from knn_core.table.label_choice import ENOUGH_ROWS
from knn_core.table.profile import Profile

STRAY_SHARE = 0.05  # of the rows; such a column is often the spill from a comma in some text


def last_resorts(
    table: list[Profile], guesses: Mapping[str, Guess], chosen: Mapping[str, Role]
) -> dict[str, Guess]:
    """Features for a table that has nothing to go on but free text, or nothing at all."""
    roles = {name: guess.role for name, guess in guesses.items()} | dict(chosen)
    features = [column for column in table if roles[column.name] is Role.FEATURE]
    spare = [c for c in table if c.name not in chosen and roles[c.name] != Role.LABEL and c.filled]
    texts = [column for column in spare if _is_free_text(column, guesses[column.name])]
    strays = [c for c in features if c.name not in chosen and _is_nearly_empty(c)]
    if texts and set(features) <= {*texts, *strays}:
        as_text = Guess(Role.FEATURE, Reason.ONLY_TEXT, ColumnType.TEXT)
        left_out = {column.name: Guess(Role.IGNORED, Reason.NEARLY_EMPTY) for column in strays}
        return left_out | {column.name: as_text for column in texts}
    if features or not spare:
        return {}
    best = max(
        reversed(spare),
        key=lambda c: (
            not c.is_constant,
            guesses[c.name].reason not in (Reason.NAMED_AS_ID, Reason.ROW_NAMES),
            c.numbers is not None or c.distinct_share < 0.5,
        ),
    )
    # As categories, short texts that seldom repeat would all be equally far apart.
    has_words = best.words_per_cell > (0 if best.filled >= ENOUGH_ROWS else 1)
    kind = ColumnType.TEXT if has_words and best.distinct_share > 0.5 else None
    return {best.name: Guess(Role.FEATURE, Reason.ONLY_FEATURE, kind)}


def _is_free_text(column: Profile, guess: Guess) -> bool:
    """Phrases, of more kinds than a list of choices has."""
    is_ruled_out = guess.reason in (Reason.NAMED_AS_ID, Reason.RECODED_LABEL, Reason.DECLARED)
    if column.chosen_type or is_ruled_out or _is_nearly_empty(column):
        return False
    return column.is_text or (column.is_wordy and len(column.counts) >= ENOUGH_ROWS)


def _is_nearly_empty(column: Profile) -> bool:
    return column.filled < STRAY_SHARE * len(column.cells)
