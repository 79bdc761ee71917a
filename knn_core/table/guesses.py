"""What was guessed about a table's columns, as data that can be kept and saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Self

from knn_core.messages import Message


class Role(StrEnum):
    FEATURE = "feature"
    LABEL = "label"
    ID = "id"
    GROUP = "group"
    IGNORED = "ignored"

    def __repr__(self) -> str:
        """As a user would write it, since settings are printed in scripts."""
        return repr(self.value)


class Reason(Enum):
    """Why a column has its role. Workspaces save these names, so none may be renamed."""

    CHOSEN = Message("your choice")
    DECLARED = Message("the file says so")
    GIVEN_A_TYPE = Message("you gave it a type")
    NOT_LISTED = Message("not among the chosen features")

    NUMBERS = Message("numbers")
    DURATIONS = Message("times or durations")
    CATEGORIES = Message("categories")
    VECTORS = Message("lists of numbers")
    ONLY_TEXT = Message("free text, which is all there is to go on")
    ONLY_FEATURE = Message("the only feature left")

    NAMED_AS_ID = Message("its name and values identify rows")
    ROW_NAMES = Message("row names")
    ALL_DIFFERENT = Message("different in every row")
    ROW_COUNTER = Message("a row counter")
    SERIAL_NUMBERS = Message("serial numbers")
    SHARED_ID = Message("rows that share one are held out together when scoring")

    EMPTY = Message("empty")
    NEARLY_EMPTY = Message("nearly empty")
    CONSTANT = Message("the same in every row")
    DATES = Message("dates")
    REPLICATES = Message("it numbers replicates")
    NAMED_AS_TEXT = Message("free text")
    MOSTLY_DIFFERENT = Message("free text: most values differ")
    SECOND_LABEL = Message("the file names it as a second label")
    RECODED_LABEL = Message("the label in another form")

    NAMED_AS_LABEL = Message("its name suggests a label")
    LACKED_BY_QUERIES = Message("the only usable column that the queries lack")
    TEXT_OF_CODE = Message("the text form of the label's code")
    FIRST_USABLE = Message("the first usable column")
    LAST_USABLE = Message("the last usable column")
    LIKE_CLASSES = Message("the column that most looks like classes")


@dataclass(frozen=True)
class Guess:
    role: Role
    reason: Reason
    type: str | None = None  # None while there is too little in the column to tell


@dataclass(frozen=True)
class Guesses:
    """Guesses by column name. The user's choices, which are in `Settings`, overrule them."""

    # What each column is, whichever column is the label.
    own: Mapping[str, Guess] = field(default_factory=dict)
    # The label, and the columns whose role depends on it. These go when the label changes.
    with_label: Mapping[str, Guess] = field(default_factory=dict)
    # The next likeliest labels, while the guess at the label is unsure.
    rivals: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Guess:
        return self.with_label.get(name) or self.own[name]

    @property
    def label(self) -> str | None:
        return next((name for name, g in self.with_label.items() if g.role is Role.LABEL), None)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """These guesses for a table whose columns are renamed, and dropped where not listed."""
        return type(self)(
            {names[name]: guess for name, guess in self.own.items() if name in names},
            {names[name]: guess for name, guess in self.with_label.items() if name in names},
            tuple(names[name] for name in self.rivals if name in names),
        )
