"""What is computed from one visitor's work, each thing only when looked at and only once."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core import KNNError, TableModel, evaluate, explain, k_curve, tune
from knn_core.evaluation import Evaluation, KCurve, Tuning
from knn_core.evaluation.audit import Audit
from knn_core.evaluation.exam import Split
from knn_core.explanation import Explanation, TrackRecord, flips
from knn_core.explanation.axes import best_axes
from knn_core.explanation.column_order import column_order
from knn_core.explanation.plane import Plane
from knn_core.messages import Message
from knn_core.space import SPACES
from knn_core.table.dataset import Dataset
from knn_core.table.lesson import Lesson
from knn_core.table.model import Answers
from knn_core.table.profile import Profile
from knn_core.table.queries import Queries
from knn_core.table.roles import Column
from knn_core.voting import VotingSettings
from knn_dashboard.state.allocator import release_freed_memory
from knn_dashboard.state.footprint import shares_cells
from knn_dashboard.state.memo import Memo, same
from knn_dashboard.state.snapshot import Origin, Supplied
from knn_dashboard.state.work import Work


class Predicted(NamedTuple):
    answers: Answers
    flips: pd.DataFrame


class LastAnswers(NamedTuple):
    predictions: pd.Series
    subject: tuple[Any, ...]  # what was asked, which must be the same for flips to mean anything


class ScoredOn(NamedTuple):
    origin: Origin
    is_test_file: bool
    split: Split | None


class Analysis:
    """Every method may raise KNNError, with a message for the visitor."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.memo = Memo()  # which may be cleared at any time, to save memory
        self._lasting = Memo()  # small results that could come out otherwise if made again
        self._last_answers: LastAnswers | None = None
        self._lesson: Lesson | None = None  # from `work.learnt_from`
        self._scored_on: ScoredOn | None = None

    def with_k(self, k: int) -> "Analysis":
        """What a step to another k would show. It shares this one's searches."""
        other = Analysis(self.work.with_k(k))
        other.memo, other._lasting = self.memo.copy(), self._lasting.copy()
        other._last_answers, other._lesson = self._last_answers, self._lesson
        return other

    def forget(self) -> None:
        self.memo.clear()
        self._lasting.clear()
        self._last_answers = self._lesson = self._scored_on = None

    def drop_outdated(self) -> None:
        """Call this before a large table is fitted again, so that two fits are never held."""
        workspace, settings = self.work.workspace, self.work.settings

        def drop() -> None:
            self.memo.clear(but="profiles")
            release_freed_memory()

        inputs = workspace.training, workspace.guesses, settings.columns, settings.space
        self._lasting.get("fitted", inputs, drop)

    def columns(self) -> list[Column]:
        workspace = self.work.workspace
        inputs = workspace.training, workspace.guesses, workspace.settings.columns
        return self.memo.get("columns", inputs, self._survey)

    def dataset(self) -> Dataset:
        columns, training = self.columns(), self.work.workspace.training
        return self.memo.get(
            "dataset", (columns[0],), lambda: Dataset.from_columns(training, columns)
        )

    def notices(self) -> list[Message]:
        """About the training table: from reading its file, and then from fitting it."""
        reading = self.work.now.training_origin.reading
        notices = list(reading.notices) if reading else []
        with suppress(KNNError):  # that is reported beside the predictions
            dataset = self.dataset()
            notices += self.memo.get("notices", (dataset,), dataset.notices)
        return notices

    def model(self) -> TableModel:
        """The model in force. If the table has shrunk below k, every row votes."""
        stored = self._stored()
        settings = self.work.settings.for_voters(len(stored.dataset.rows))
        voting = stored.dataset.task.applicable(settings.voting)
        return self.memo.get("model", (stored, voting), lambda: stored.with_voting(**vars(voting)))

    def queries(self) -> Queries:
        stored, frame = self._stored(), self.work.workspace.queries
        return self.memo.get("queries", (stored, frame), lambda: stored.read(frame))

    def predictions(self) -> pd.DataFrame:
        return self._predicted().answers.table

    def reason(self, position: int) -> Message:
        """Why a query got its verdict."""
        answers = self._predicted().answers
        return answers.reasons[answers.table["reason"].iloc[position]]

    def flips(self) -> pd.DataFrame:
        """The predictions that the last edit or change of setting changed."""
        return self._predicted().flips

    def position(self) -> int | None:
        """The chosen query; if that cannot be answered, the first that can."""
        blank, chosen = self.queries().blank, self.work.chosen_query
        if chosen < len(blank) and not blank[chosen]:
            return chosen
        return None if blank.all() else int(np.argmin(blank))

    def query_ids(self) -> pd.Series | None:
        """The queries' cells in the column that names the training rows, if they have it."""
        queries = self.queries()
        place = queries.places.get(self.dataset().naming_column or "")
        return None if place is None else queries.frame.iloc[:, place]

    def chosen_row(self) -> int | None:
        """The training row that stands in for the query. With no label or query, the first."""
        work = self.work
        if work.chosen_row is not None and work.chosen_row < len(work.workspace.training):
            return work.chosen_row
        return None if work.settings.has_label or self.position() is not None else 0

    def explanation(self) -> Explanation | None:
        row, (queries, position) = self.chosen_row(), self._subject()
        if position is None:
            return None
        model = self.model()

        def explained() -> Explanation:
            voting = model if row is None else self._model_to_score(None)
            return explain(voting, queries, position, without=row)

        return self.memo.get("explanation", (model, queries, position), explained)

    def column_order(self) -> list[str]:
        stored = self._stored()
        return self.memo.get("column order", (stored,), lambda: column_order(stored))

    def charted_answers(self) -> pd.DataFrame:
        """The `prediction` for each of the queries that the chart shows."""
        explanation = self.explanation()
        if explanation is None or (self.dataset().has_label and self.chosen_row() is None):
            return self.predictions()
        return pd.DataFrame({"prediction": explanation.answer}, explanation.queries.frame.index)

    def default_axes(self) -> tuple[str, ...]:
        """They stay put while cells are edited, so the chart does not jump."""
        dataset = self.dataset()
        inputs = self.work.now.training_origin, dataset.label.name, dataset.feature_names
        return self._lasting.get("axes", inputs, lambda: best_axes(dataset))

    def plane(
        self, axes: tuple[str, ...] | None, at_least: tuple[tuple[float, float], ...] = ()
    ) -> Plane:
        stored = self._stored()
        try:
            queries, position = self._subject()
        except KNNError:  # the training rows are still worth seeing
            queries, position = None, None
        inputs = stored, queries, position, axes, at_least
        return self.memo.get(
            "plane", inputs, lambda: Plane(stored, queries, position, axes, at_least)
        )

    def track_record(self) -> pd.DataFrame:
        model = self.model()
        return self.memo.get("track record", (model,), lambda: TrackRecord(model).of(model))

    def curve(self) -> KCurve:
        model = self.model()
        inputs = self._stored(), replace(model.settings.voting, k=1)
        return self.memo.get("curve", inputs, lambda: k_curve(model))

    def evaluation(self, test: pd.DataFrame | None, split: Split | None) -> Evaluation:
        """Tuned settings have seen every row, so theirs is the score that tuning held out."""
        model = self.model()
        self._scored_on = ScoredOn(self.work.now.training_origin, test is not None, split)
        if (tuning := self.tuning()) and tuning.helps:
            return tuning.after
        inputs = model, test, split
        return self.memo.get(
            "evaluation",
            inputs,
            lambda: evaluate(self._model_to_score(test), test=test, split=split),
        )

    def tune(self) -> None:
        """Search for better settings, and take them if they help."""
        test, split = self.test_and_split()
        if (lesson := self.lesson()) and lesson.changed_rows(self.dataset()):
            self.work.learnt_from = None  # so that it is learnt again, from the table as it is now
            self.memo.clear()
        tuning = tune(self._model_to_score(test), test=test, split=split)
        if tuning.helps:
            lesson = tuning.model(self.dataset()).fitted.lesson
            self.work.take_tuning(tuning.settings)
            if lesson:
                self._keep(lesson)
        self.work.tuning = self._tuning_inputs(), tuning

    def tuning(self) -> Tuning | None:
        """The last tuning, while nothing has changed since."""
        last = self.work.tuning
        return last[1] if last and all(map(same, last[0], self._tuning_inputs())) else None

    def lesson(self) -> Lesson | None:
        """What the distance in force has learnt from the labels."""
        return self._stored().fitted.lesson

    def audit(self, evaluation: Evaluation) -> Audit:
        return self.memo.get("audit", (evaluation,), lambda: Audit.of(self.model(), evaluation))

    def test_and_split(self) -> tuple[pd.DataFrame | None, Split | None]:
        """What Evaluate last scored this table on, which tuning scores on too."""
        last, now = self._scored_on, self.work.now
        if last is None or last.origin is not now.training_origin:
            return None, None
        if last.split and last.split[0] in now.workspace.training:
            return None, last.split
        return now.test.frame if last.is_test_file and now.test else None, None

    def _tuning_inputs(self) -> tuple[Any, ...]:
        return self.work.workspace.training, self.work.settings, *self.test_and_split()

    def _subject(self) -> tuple[Queries, int | None]:
        """The queries in view, and which is chosen."""
        if (row := self.chosen_row()) is None:
            return self.queries(), self.position()
        stored = self._stored()
        alone = self.memo.get(
            "row", (stored, row), lambda: stored.read(stored.dataset.frame.iloc[[row]])
        )
        return alone, None if alone.blank[0] else 0

    def _model_to_score(self, test: pd.DataFrame | None) -> TableModel:
        """With a row held out, a tiny table may have fewer than k left."""
        model = self.model()
        voters = len(model.dataset.rows) - 1 if test is None else len(model.dataset.rows)
        return model.with_voting(k=model.settings.for_voters(voters).k)

    def _survey(self) -> list[Column]:
        """A column that an edit left alone keeps its profile, and so is not read again."""
        columns = self.work.workspace.columns()
        known: dict[str, Profile] = self.memo.get("profiles", (), dict)
        for place, column in enumerate(columns):
            if (old := known.get(column.name)) and _is_same_column(old, column.profile):
                columns[place] = replace(column, profile=old)
        known.clear()
        known.update((column.name, column.profile) for column in columns)
        return columns

    def _stored(self) -> TableModel:
        """The rows in their space, which no way of counting votes changes."""
        dataset, settings = self.dataset(), self.work.settings

        def fit() -> TableModel:
            model = TableModel.from_settings(replace(settings, **vars(VotingSettings(1))))
            model.fit(dataset, lesson=self._earlier_lesson() or self.work.workspace.lesson(dataset))
            if (lesson := model.fitted.lesson) and lesson is not self._lesson:
                self._keep(lesson)
            return model

        return self.memo.get("stored", (dataset, settings.space), fit)

    def _keep(self, lesson: Lesson) -> None:
        self._lesson, self.work.learnt_from = lesson, self.work.workspace

    def _earlier_lesson(self) -> Lesson | None:
        """An edit does not wait for learning: the last lesson from this table serves on."""
        if (source := self.work.learnt_from) is None:
            return None
        if self._lesson is None and SPACES[self.work.settings.metric].learns_from_labels:
            # The work has come back from the browser. The same rows teach the same lesson.
            settings = replace(source.settings, **vars(VotingSettings(1)))
            model = replace(source, settings=settings).model()
            model.trial()  # which learns the folds too
            self._lesson = model.fitted.lesson
        return self._lesson

    def _predicted(self) -> Predicted:
        model, queries, now = self.model(), self.queries(), self.work.now
        # Unlabelled rows come and go anywhere in the list, so their number is part of the subject.
        unlabelled = len(queries.frame) if now.supplied is Supplied.UNLABELLED else None
        subject = now.training_origin, now.query_origin, model.target_, unlabelled

        def predict() -> Predicted:
            answers, earlier = model.answer(queries), self._last_answers
            after = answers.table["prediction"]
            before = after.iloc[:0]
            # Once rows are deleted, positions no longer say which query is which.
            if earlier and earlier.subject == subject and len(earlier.predictions) <= len(after):
                before = earlier.predictions
            self._last_answers = LastAnswers(after, subject)
            return Predicted(answers, flips(before, after))

        return self.memo.get("predictions", (model, queries), predict)


def _is_same_column(a: Profile, b: Profile) -> bool:
    is_read_alike = a.chosen_type == b.chosen_type and a.is_literal == b.is_literal
    return is_read_alike and shares_cells(a.cells, b.cells)
