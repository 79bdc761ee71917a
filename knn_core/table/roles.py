"""What each column is for: a feature, the label, an id, a group, or nothing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.cells.spelling import folded
from knn_core.errors import KNNError
from knn_core.messages import listed, quoted
from knn_core.reading.result import DECLARED_ROLES
from knn_core.table.label_choice import ENOUGH_ROWS, choose_label, holds_classes, is_recoding
from knn_core.table.profile import Profile
from knn_core.table.settings import Settings

CHOSEN = "your choice"
_SUBJECT = "patient|subject|specimen|participant|sample|animal|person|donor|customer|user|student"
_SUBJECT_NAME = re.compile(rf"({_SUBJECT})( (id|no|nr|number|code|name|#))?")
_ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier)|id .*|\w*(passenger|customer|patient|user|row|sample)id"
    r"|(row|record|case|serial|obs|observation|s|sl|sr)( ?(no|nr|num|number|names?|#))"
    r"|#|编号|序号|学号"
)
_NUMBERING_NAME = re.compile(r"row|obs|index|idx|no|nr")
_NAME_NAME = re.compile(r"(.* )?name|nom|姓名|名称")
_REPLICATE_NAME = re.compile(r"(rep|repl|replicate)( (no|nr|number|id|#))?")
_PROSE_NAME = re.compile(r"notes?|comments?|remarks?|description|备注")

Verdict = tuple[str, str]  # a role, and the reason for it


@dataclass(frozen=True)
class Column:
    profile: Profile
    role: str
    reason: str

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def type(self) -> str:
        """ "number", "category", "ordered", "date" or "text"."""
        if self.role == "label":
            return "category" if holds_classes(self.profile) else "number"
        is_prose = self.profile.type == "category" and self.profile.distinct_share > 0.5
        return "text" if is_prose and self.role in ("id", "ignored") else self.profile.type


def resolve_names(settings: Settings, names: Sequence[str]) -> Settings:
    """The settings with every column name spelled as the table spells it."""
    named = [*(settings.features if settings.features is not None else ()), *settings.roles]
    named += [*settings.types, *settings.column_weights]
    if settings.target is not None:
        named.append(settings.target)
    finder = NameFinder(names)
    return settings.renamed({name: finder.require(name) for name in named})


class NameFinder:
    """Finds a column by its exact name, or else by its only other spelling."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._spellings: dict[str, list[str]] = {}
        for name in self._names:
            self._spellings.setdefault(folded(name), []).append(name)

    def find(self, name: object) -> str | None:
        if str(name) in self._names:
            return str(name)
        matches = self._spellings.get(folded(str(name)), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: object) -> str:
        if (found := self.find(name)) is None:
            raise KNNError(
                f"There is no column {quoted(name)}. Choose from {listed(self._names, 12)}."
            )
        return found


def assign_roles(frame: pd.DataFrame, settings: Settings) -> list[Column]:
    """Give every column a role: the user's where there is one, else the file's, else a guess."""
    profiles = [Profile(str(n), cells, settings.types.get(str(n))) for n, cells in frame.items()]
    chosen = _chosen_roles(settings)
    declared: Mapping[str, str] = frame.attrs.get(DECLARED_ROLES, {})
    has_label = ("label", CHOSEN) in chosen.values()
    verdicts = {profile.name: _guess(profile, profiles) for profile in profiles}
    verdicts |= {
        name: (role, "the file says so")
        for name, role in declared.items()
        if name in verdicts and not (role == "label" and has_label)
    }
    verdicts |= chosen

    label = next((p for p in profiles if verdicts[p.name][0] == "label"), None)
    if label is None:
        free = [profile for profile in profiles if profile.name not in chosen]
        if not free:
            raise KNNError("No column is left to be the label. Choose one.")
        ends_table = not all(p.numbers and p.filled and p.is_constant for p in free[-2:])
        label, reason = choose_label(_label_candidates(free, verdicts), ends_table=ends_table)
        verdicts[label.name] = "label", reason
    for profile in profiles:
        role = verdicts[profile.name][0]
        if profile is label or profile.name in chosen:
            continue
        if role == "label":
            verdicts[profile.name] = "ignored", "the file names it as a second label"
        elif settings.features is not None and role == "feature":
            verdicts[profile.name] = "ignored", "not among the chosen features"
        elif role in ("feature", "group") and holds_classes(label) and is_recoding(profile, label):
            verdicts[profile.name] = "ignored", f"the label {quoted(label.name)} in another form"

    if all(role != "feature" for role, _ in verdicts.values()):
        spare = [p for p in profiles if p is not label and p.name not in chosen and p.filled]
        if spare:
            best = max(
                reversed(spare),
                key=lambda p: (not p.is_constant, p.numbers is not None or p.distinct_share < 0.5),
            )
            verdicts[best.name] = "feature", "the only feature left"
    return [Column(profile, *verdicts[profile.name]) for profile in profiles]


def label_of(columns: Iterable[Column]) -> Column:
    """The label, of which `assign_roles` always gives exactly one."""
    return next(column for column in columns if column.role == "label")


def _chosen_roles(settings: Settings) -> dict[str, Verdict]:
    roles = dict(settings.roles) | dict.fromkeys(settings.features or (), "feature")
    if settings.target is not None:
        if settings.target in (settings.features or ()):
            raise KNNError(
                f"{quoted(settings.target)} is the label, so it cannot be a feature too. "
                "Take it out of the features."
            )
        roles[settings.target] = "label"
    if len(labels := [name for name, role in roles.items() if role == "label"]) > 1:
        raise KNNError(f"Only one column can be the label, not {listed(labels)}.")
    return {name: (role, CHOSEN) for name, role in roles.items()}


def _label_candidates(free: list[Profile], verdicts: Mapping[str, Verdict]) -> list[Profile]:
    usable = [profile for profile in free if verdicts[profile.name][0] == "feature"]
    last = free[-1]
    if last.filled and not any(map(holds_classes, usable)):
        # With no classes elsewhere, it is one class so far, or classes with an id's name.
        is_one_class = last.is_constant and not last.numbers
        is_by_name = verdicts[last.name][0] in ("id", "group") and last.distinct_share < 1
        if is_one_class or (is_by_name and (not last.numbers or verdicts[last.name][0] == "group")):
            return [*usable, last]
    return usable if len(usable) > 1 else [p for p in free if p.filled][-1:] + usable or free


def _guess(column: Profile, table: list[Profile]) -> Verdict:
    if not column.filled:
        return "ignored", "empty"
    if column.is_constant:
        return "ignored", "the same in every row"
    if column.chosen_type is not None:
        return "feature", "you gave it a type"
    if column.is_date:
        return "ignored", "dates"
    if column.numbers and not column.is_whole:
        return "feature", "numbers"
    if verdict := _by_name(column, is_first=column is table[0]) or _by_values(column, table):
        return verdict
    return "feature", "numbers" if column.numbers else f"{len(column.counts):,} categories"


def _by_name(column: Profile, *, is_first: bool) -> Verdict | None:
    is_subject, is_id = column.is_named(_SUBJECT_NAME), column.is_named(_ID_NAME)
    if column.is_named(_NUMBERING_NAME):  # NO is a gas too, and an index can be measured
        is_id = is_first or bool(column.is_whole and np.ptp(column.known) < 2 * column.filled)
    if is_id or is_subject or (column.is_named(_NAME_NAME) and not column.numbers):
        if column.distinct_share > (0.9 if is_subject else 0.7):
            return "id", "its name and values identify rows"
        if (is_subject or column.words == ["id"]) and len(column.counts) >= 5:
            return "group", "rows that share one are held out together when scoring"
    if column.is_named(_REPLICATE_NAME):
        return "ignored", "it numbers replicates"
    if column.is_named(_PROSE_NAME) and not column.numbers:
        return "ignored", "free text"
    return None


def _by_values(column: Profile, table: list[Profile]) -> Verdict | None:
    unnamed_first = column is table[0] and not column.words
    has_header = any(profile.words for profile in table)
    if unnamed_first and has_header and column.distinct_share > (0.2 if column.numbers else 0.99):
        return "id", "row names"
    if column.filled < ENOUGH_ROWS:
        return None
    if not column.numbers:
        if column.distinct_share > 0.95:
            return "id", "different in every row"
        return ("ignored", "free text: most values differ") if column.distinct_share > 0.5 else None
    # A counter stays one when rows are shuffled, or a few are deleted.
    if (
        column.filled <= np.ptp(column.known) + 1 <= 1.25 * column.filled
        and column.distinct_share == 1
    ):
        return "id", "a row counter"
    if (
        column is table[0]
        and column.distinct_share > 0.9
        and _is_serial(column, table, unnamed_first)
    ):
        return "id", "serial numbers"
    return None


def _is_serial(column: Profile, table: list[Profile], unnamed: bool) -> bool:
    """Whole numbers that only ever rise; or long unnamed ones that track no other column."""
    if len(column.known) == len(column.cells) and (np.diff(column.known) > 0).all():
        return unnamed or bool(np.ptp(column.known) < 5 * column.filled)
    if not unnamed or np.median(column.known) < 1e5:
        return False
    numeric = [profile.numbers.values[:2000] for profile in table[:50] if profile.numbers]
    correlations = pd.DataFrame(np.column_stack(numeric)).corr("spearman").iloc[0, 1:]
    return not (correlations.abs() > 0.4).any()
