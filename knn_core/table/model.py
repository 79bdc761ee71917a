"""kNN on an ordinary table: text columns, blanks, ids and all."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from knn_core.arrays import Array, Floats
from knn_core.cells.spelling import distinct_names
from knn_core.errors import not_fitted
from knn_core.messages import Message
from knn_core.search import Neighbors
from knn_core.table.categories import spelled_out
from knn_core.table.dataset import Dataset, as_frame
from knn_core.table.fit import Fit
from knn_core.table.lesson import Lesson
from knn_core.table.queries import Queries
from knn_core.table.roles import label_of
from knn_core.table.settings import Settings
from knn_core.table.tasks import Trial
from knn_core.table.verdicts import Cause, Judgements, Verdict, depth_for
from knn_core.validation import check_k
from knn_core.voting import Outcome, Voters, crowds_of

FEWEST_TO_DOUBT = 20  # fewer rows cannot show that a model is good, or that it is not


class Answers(NamedTuple):
    table: pd.DataFrame  # what `predict` gives
    reasons: dict[str, Message]  # the message behind each text in its `reason` column


class TableModel:
    """Predicts a class, or a number, from a DataFrame that needs no preparing.

    `target` and `features` are worked out when left out. `scaling` is "standard", "minmax",
    "robust" or "none". `k`, `metric`, `p`, `weights` and `class_weight` are as in `KNNClassifier`,
    and `metric="learned"` learns a distance from the labels.
    Four more settings map column names to a choice: `roles` ("feature", "id", "group" or
    "ignored"); `types` ("number", "category", "date", "text", or a list of categories from low to
    high; the label's type decides between averaging and voting); `literal` (True keeps a code such
    as -999 as a number); and `column_weights` (1 by default).
    Of two classes, `positive` (by default the rarer) is predicted when its share of the vote is at
    least `cutoff`; with no cut-off, the most votes win.

    >>> table = pd.DataFrame({"size": [1, 2, 8, 9], "kind": ["a", "a", "b", "b"]})
    >>> TableModel(k=1).fit(table).predict({"size": [3, 7]})["prediction"].tolist()
    ['a', 'b']
    """

    fitted: Fit

    def __init__(
        self,
        target: str | None = None,
        features: Sequence[str] | None = None,
        k: int = 5,
        scaling: str = "standard",
        **settings: Any,
    ) -> None:
        self.settings = Settings(target, features, k, scaling, **settings)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(**vars(settings))

    def __getattr__(self, name: str) -> Any:
        if name == "fitted" or hasattr(type(self), name):  # the properties all need `fitted`
            raise not_fitted(Message("This TableModel is not fitted yet. Call fit(table) first."))
        raise AttributeError(f"TableModel has no attribute {name!r}")

    @property
    def dataset(self) -> Dataset:
        return self.fitted.dataset

    @property
    def voters(self) -> Voters:
        return self.fitted.counting(self.settings)

    @property
    def target_(self) -> str:
        """The label column."""
        return self.dataset.label.name

    @property
    def features_(self) -> list[str]:
        """The columns that distance is measured on."""
        return self.dataset.feature_names

    @property
    def classes_(self) -> Array | None:
        """The labels in sort order; None when the label is a number to predict."""
        return self.dataset.classes.labels if self.dataset.classes else None

    @property
    def notices_(self) -> list[Message]:
        """What was guessed, left out or repaired."""
        return self.dataset.notices()

    def fit(self, table: pd.DataFrame | Dataset, *, lesson: Lesson | None = None) -> Self:
        """Work out the columns' roles, learn the space, and store the rows.

        An earlier `fitted.lesson` spares the learning, if the table is still nearly the same.
        """
        dataset = table if isinstance(table, Dataset) else Dataset.of(table, self.settings)
        check_k(self.settings.k, len(dataset.rows), rows_are=Message("with a label"))
        dataset.task.check(self.settings.voting)
        self.fitted = Fit.of(dataset, self.settings.space, lesson)
        return self

    def with_voting(self, **voting: Any) -> Self:
        """A fitted copy with other voting settings, such as k. It shares this one's searches."""
        model = copy.copy(self)
        model.settings = replace(self.settings, **voting)
        check_k(model.settings.k, len(self.dataset.rows), rows_are=Message("with a label"))
        self.dataset.task.check(model.settings.voting)
        return model

    def read(self, queries: Any) -> Queries:
        """Queries made ready once, to be predicted or explained many times."""
        if isinstance(queries, Queries):
            return queries
        return Queries.of(as_frame(queries), self.fitted)

    def vote(self, points: Floats) -> Outcome:
        """The bare outcome for points of this model's space."""
        voters, k = self.voters, self.settings.k
        arrays = voters.index.search(
            points, k, lambda near: voters.vote(near, k), crowds_of(voters)
        )
        return voters.outcome(*arrays)

    def trial(self) -> Trial:
        """What this model answers for training rows that are held out."""
        return self.fitted.held_out.trial(self.settings.voting)

    def beats_guessing(self) -> bool:
        """False if held-out rows show it to be no better than always guessing the same."""
        if len(self.dataset.rows) < FEWEST_TO_DOUBT:
            return True
        outcome, truth = self.trial()
        return outcome is None or self.dataset.task.beats_guessing(outcome.answers, truth)

    def predict(self, queries: Any, *, verdicts: bool = True) -> pd.DataFrame:
        """A row for each query, under the same index.

        The columns are `prediction`, `vote_share`, `tied`, `verdict`, `reason`, `notes` and a
        `share_<class>` for each class. A number has `spread`, `low` and `high` in place of the
        shares and `tied`.
        """
        return self.answer(queries, verdicts=verdicts).table

    def answer(self, queries: Any, *, verdicts: bool = True) -> Answers:
        """What `predict` gives, with its reasons as messages too."""
        label_of(self.dataset.columns)  # refuses a table that has none
        batch = self.read(queries)
        if not len(batch.frame):
            blank = pd.DataFrame(np.nan, index=[0], columns=self.features_)
            return Answers(self.predict(blank, verdicts=verdicts).iloc[:0], {})
        outcome, judgements = self._judged(batch, verdicts, keep=batch is queries)
        columns, last_columns = self.dataset.task.columns(outcome, batch.blank, self.trial)
        reasons: list[Message] = []
        if judgements:
            judgements.doubt(not self.beats_guessing(), Cause.NO_SKILL)
            self.fitted.familiarity.mark_out_of_range(judgements, batch.values)
            judgements.overrule(batch.blank, Cause.BLANK)
            reasons, codes = judgements.reasons([f.name for f in self.dataset.features])
            columns["verdict"] = spelled_out(list(Verdict), judgements.verdicts())
            columns["reason"] = spelled_out(reasons, codes)
        table = pd.DataFrame(columns | {"notes": batch.notes} | last_columns, copy=False)
        return Answers(table.set_axis(batch.frame.index), {reason: reason for reason in reasons})

    def _judged(
        self, batch: Queries, verdicts: bool, keep: bool
    ) -> tuple[Outcome, Judgements | None]:
        """`keep` holds on to the neighbours, for queries that will be asked again."""
        voters, task, k = self.voters, self.dataset.task, self.settings.k
        depth = depth_for(k, len(self.dataset.rows)) if verdicts else k
        familiar = self.fitted.familiarity if verdicts else None

        def summarise(neighbors: Neighbors) -> tuple[Array, ...]:
            if familiar is None:
                return voters.vote(neighbors, k).brief()
            outcome, judgements = task.judge(voters, neighbors, k, depth, None)
            familiar.mark_far(judgements, neighbors, outcome.answers)
            return *outcome.brief(), *judgements

        if keep:
            arrays = batch.search.search(depth, summarise, crowds_of(voters))
        else:
            arrays = voters.index.search(batch.points, depth, summarise, crowds_of(voters))
        size = len(voters.outcome._fields)
        return voters.outcome(*arrays[:size]), Judgements(*arrays[size:]) if verdicts else None


def with_queries(queries: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The queries' own columns, then the predictions', which keep their names in a clash."""
    names = distinct_names([*predictions.columns, *map(str, queries.columns)])
    own = queries.set_axis(names[predictions.shape[1] :], axis=1)
    return pd.concat([own, predictions], axis=1)
