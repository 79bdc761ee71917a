"""A workspace, and the file and the link that hold it."""

import base64
import codecs
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import orjson
import pandas as pd

from knn_core.errors import KNNError
from knn_core.limits import MB, limits
from knn_core.messages import Message, quoted
from knn_core.reading.reader import Source, read_bytes
from knn_core.reading.result import DECLARED_ROLES, notation_of
from knn_core.samples import SAMPLES
from knn_core.space import space_named
from knn_core.table import Settings, TableModel
from knn_core.table.dataset import Dataset
from knn_core.table.features import label_lacking_from
from knn_core.table.fit import Fit
from knn_core.table.guesses import Guesses, Reason, Role
from knn_core.table.lesson import Lesson
from knn_core.table.roles import Column, guesses_for, label_of, resolve_names
from knn_core.workspace.learnt import lesson_from, saved_lesson
from knn_core.workspace.migration import as_decided, decisions, from_version_1
from knn_core.workspace.parts import (
    as_json,
    frame_from,
    guesses_from,
    notation_from,
    saved_columns,
    saved_guesses,
    settings_from,
)

FORMAT, VERSION = "knn-workspace", 2
LONGEST_LINK = 6000  # characters; proxies commonly refuse a request line over 8 kB
LARGEST_LINKED = 1_000_000  # bytes, unpacked
# What a value of the wrong kind or shape raises, wherever in the JSON it is.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True, eq=False)
class Workspace:
    training: pd.DataFrame
    queries: pd.DataFrame
    settings: Settings
    sample: str | None = None  # set while `training` is that built-in table, unchanged
    guesses: Guesses = field(default_factory=Guesses)  # those that `settled` has kept
    learnt: bytes | None = None  # the JSON of a learnt distance, as it came in the file or link

    @classmethod
    def of_sample(cls, name: str) -> Self:
        sample = SAMPLES[name]
        return cls(sample.training(), sample.queries(), sample.settings, name)

    @classmethod
    def open(cls, source: Source) -> "Workspace":
        """Read a workspace file from a path, bytes or a binary file."""
        return cls._parsed(read_bytes(source), Message("workspace file"))

    @classmethod
    def from_link(cls, token: str) -> "Workspace":
        """Read what `to_link` gave."""
        unpacker = zlib.decompressobj()
        try:
            packed = base64.urlsafe_b64decode(token[:LONGEST_LINK] + "===")
            data = unpacker.decompress(packed, LARGEST_LINKED)
        except (ValueError, zlib.error):
            data = b""
        if not unpacker.eof:
            raise KNNError("This link is damaged, cut short or too large. Ask for it again.")
        return cls._parsed(data, Message("link"))

    def settled(self) -> Self:
        """This workspace with its guesses kept, so that no later change makes them again."""
        settings = resolve_names(self.settings, list(self.training.columns))
        return replace(self, guesses=guesses_for(self.training, settings, self.guesses))

    def asking_for(self, queries: pd.DataFrame) -> Self:
        """With the one usable column that these queries lack as the label, unless one is chosen."""
        if self.settings.target is not None or not self.settings.has_label:
            return self
        columns = self.columns()
        label, name = label_of(columns), label_lacking_from(queries, columns)
        if name is None or label.is_chosen or (name == label.name and not label.rivals):
            return self
        guesses = (
            replace(self, settings=self.settings.with_role(name, Role.LABEL)).settled().guesses
        )
        guess = replace(guesses[name], reason=Reason.LACKED_BY_QUERIES)
        return replace(self, guesses=Guesses(guesses.own, {**guesses.with_label, name: guess}))

    def columns(self) -> list[Column]:
        """Each training column's role and type, which exist even if nothing can be fitted yet."""
        return Dataset.survey(self.training, self.settings, self.guesses)[1]

    def dataset(self) -> Dataset:
        return Dataset.from_columns(*Dataset.survey(self.training, self.settings, self.guesses))

    def model(self) -> TableModel:
        """The fitted model."""
        dataset = self.dataset()
        return TableModel.from_settings(self.settings).fit(dataset, lesson=self.lesson(dataset))

    def lesson(self, dataset: Dataset) -> Lesson | None:
        """The learnt distance that was saved, if the dataset still has just those rows."""
        if self.learnt is None:
            return None
        try:
            return lesson_from(orjson.loads(self.learnt), dataset)
        except _DAMAGE as error:
            raise KNNError(
                "The saved learnt distance is damaged ({cause}). Save the workspace again.",
                cause=quoted(error, 80),
            ) from error

    def check_fits_a_file(self) -> None:
        """Refuse, judging by a sample of rows, a workspace too large to be opened again."""
        size = 0
        for frame in (self.training, self.queries):
            step = frame.size // 20_000 + 1
            size += step * len(as_json(saved_columns(frame[::step])))
        if size > limits().file_mb * MB:
            raise KNNError(
                "A workspace file of this would be over the limit of {limit} MB. "
                "Download the training table and the predictions instead.",
                limit=limits().file_mb,
            )

    def to_bytes(self, lesson: Lesson | None = None) -> bytes:
        """The workspace file. It holds the whole training table, even a built-in one.

        A learnt distance is saved too: a model's `fitted.lesson`, or else the workspace's own.
        """
        return self._encoded(with_table=True, learnt=self._saved_lesson(lesson))

    def to_link(self, lesson: Lesson | None = None) -> str:
        """Text that is safe in a URL. It names a built-in table, and carries any other.

        It carries as much of a learnt distance as there is room for; the rest is learnt again.
        """
        if self.queries.size + (0 if self.sample else self.training.size) <= 5 * LONGEST_LINK:
            learnt = self._saved_lesson(lesson)
            fuller = [learnt, learnt | {"folds": []}] if learnt else []
            for part in (*fuller, None):
                data = self._encoded(with_table=not self.sample, learnt=part)
                token = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
                if len(data) < LARGEST_LINKED and len(token) <= LONGEST_LINK:
                    return token
        raise KNNError("This is too much for a link. Send the workspace file instead.")

    def _saved_lesson(self, lesson: Lesson | None) -> dict[str, Any] | None:
        with suppress(KNNError):  # unfinished work is saved too
            if space_named(self.settings.metric, self.settings.p).learns_from_labels:
                dataset = self.dataset()
                lesson = lesson or self.lesson(dataset)
                return saved_lesson(Fit.of(dataset, self.settings.space, lesson))
        return None

    def _encoded(self, *, with_table: bool, learnt: dict[str, Any] | None) -> bytes:
        document = {
            "format": FORMAT,
            "version": VERSION,
            "sample": self.sample,
            "settings": vars(self.settings),
            "columns": decisions(self),
            "guesses": saved_guesses(self.guesses),
            "declared_roles": self.training.attrs.get(DECLARED_ROLES, {}),
            "notation": {
                "training": notation_of(self.training),
                "queries": notation_of(self.queries),
            },
            "training": saved_columns(self.training) if with_table else None,
            "queries": saved_columns(self.queries),
            "learnt": learnt,
        }
        return as_json(document)

    @classmethod
    def _parsed(cls, data: bytes, what: Message) -> "Workspace":
        if data.count(b",") > 1.1 * limits().cells:
            raise KNNError(
                "This {what} has more than {limit:,} cells, which is the limit.",
                what=what,
                limit=limits().cells,
            )
        try:
            document = orjson.loads(data.removeprefix(codecs.BOM_UTF8))
            if document["format"] != FORMAT:
                raise ValueError("it is some other JSON")
            if document["version"] not in range(1, VERSION + 1):
                raise KNNError(
                    "This {what} is in format version {version}, and this release reads up to "
                    "version {newest}. Upgrade kNN Dashboard to open it.",
                    what=what,
                    version=quoted(document["version"]),
                    newest=VERSION,
                )
            return cls._of_document(document)
        except KNNError:
            raise
        except _DAMAGE as error:
            raise KNNError(
                "This is not a {what} that can be opened ({cause}). "
                "It may be damaged; save it again from the page.",
                what=what,
                cause=quoted(error, 80),
            ) from error

    @classmethod
    def _of_document(cls, document: dict[str, Any]) -> "Workspace":
        sample, columns = document["sample"], document["training"]
        training = SAMPLES[sample].training() if columns is None else frame_from(columns)
        if sample not in SAMPLES or SAMPLES[sample].language_of(training) is None:
            sample = None
        if declared := document["declared_roles"]:
            Settings(roles=declared).check()
            training.attrs[DECLARED_ROLES] = declared
        queries = frame_from(document["queries"])
        workspace = cls(training, queries, settings_from(document["settings"], training), sample)
        if document["version"] == 1:
            return from_version_1(workspace, document["columns"])
        training.attrs.update(notation_from(document["notation"]["training"]))
        queries.attrs.update(notation_from(document["notation"]["queries"]))
        workspace = replace(workspace, guesses=guesses_from(document["guesses"], training))
        workspace = as_decided(workspace, document["columns"])
        if learnt := document.get("learnt"):
            workspace = replace(workspace, learnt=as_json(learnt))
            workspace.lesson(workspace.dataset())  # so that damage shows now
        return workspace


def is_workspace(data: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\{", data)) and FORMAT.encode() in data
