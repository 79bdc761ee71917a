"""A change is about one thing, and leaves every other choice and guess as it was."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from knn_core import KNNError, tune
from knn_dashboard.state import actions, editing, sources
from knn_dashboard.state.snapshot import Upload
from knn_dashboard.state.work import Work
from tests.tables import workbook


def voyage(rows=30, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "n": np.arange(1, rows + 1),
            "Survived": rng.integers(0, 2, rows),
            "fare": rng.normal(30, 9, rows).round(2),
            "age": rng.normal(40, 9, rows).round(1),
            "deck": rng.integers(1, 4, rows),
            "port": rng.choice([*"CQS"], rows),
        }
    )


def upload(work, table, content):
    data = content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
    sources.take_upload(work, table, Upload("table.csv", data))


def reread(work, **options):
    file = work.now.training_origin.upload
    sources.take_upload(work, "training", replace(file, options=options, is_reread=True))


def type_in(work, row, name, text):
    actions.edit_training(work, editing.with_cells(work.workspace.training, {row: {name: text}}))


def retype(work, name, kind):
    actions.set_settings(work, replace(work.settings, types={**work.settings.types, name: kind}))


def weigh(work, name, weight):
    weights = {**work.settings.column_weights, name: weight}
    actions.set_settings(work, replace(work.settings, column_weights=weights))


def choices(work):
    """Each column's role, type and weight, and whether its role was chosen."""
    weights = work.settings.column_weights
    return {
        c.name: (c.role, c.type, weights.get(c.name, 1), c.is_chosen)
        for c in work.workspace.columns()
    }


def answers(work):
    try:
        return work.workspace.model().predict(work.workspace.queries).to_csv()
    except KNNError as error:
        return str(error)


def labels(work):
    return work.workspace.model().predict(work.workspace.queries)["prediction"].tolist()


@pytest.fixture
def work():
    work = Work()
    upload(work, "training", voyage())
    upload(work, "queries", voyage(8, seed=1).drop(columns="Survived"))
    return work


def test_a_renamed_label_gives_the_same_answers(work):
    before = answers(work)
    actions.rename_column(work, "Survived", "Lived")
    assert (work.workspace.model().target_, answers(work)) == ("Lived", before)


def test_a_column_made_a_category_does_not_become_the_label():
    work = Work()
    upload(work, "training", voyage()[["fare", "age", "deck"]].rename(columns={"fare": "mpg"}))
    assert work.workspace.model().target_ == "mpg"
    retype(work, "deck", "category")
    assert work.workspace.model().target_ == "mpg"


def test_a_word_leaves_an_id_an_id_and_is_another_class_of_the_label(work):
    type_in(work, 0, "n", "1a")
    type_in(work, 1, "Survived", "maybe")
    model = work.workspace.model()
    assert (choices(work)["n"][0], model.classes_.tolist()) == ("id", ["0", "1", "maybe"])


@pytest.mark.parametrize("role", [None, "ignored"])
def test_a_cleared_group_is_what_it_was(work, role):
    if role:
        actions.set_roles(work, {"port": role})
    before = choices(work)
    actions.group_by(work, "port")
    assert choices(work)["port"][0] == "group"
    actions.group_by(work, None)
    assert choices(work) == before


def test_another_reading_keeps_the_choices_and_asks_before_edits_go(work):
    upload(work, "test", voyage(9, seed=2))
    actions.rename_column(work, "fare", "paid")
    actions.drop_column(work, "deck")
    actions.set_roles(work, {"port": "label", "age": "ignored"})
    weigh(work, "paid", 3)
    work.turn(k=7)
    before, first_answers = choices(work), answers(work)
    again = replace(work.now.training_origin.upload, options={"decimal": "."}, is_reread=True)
    sources.queue_reread(work, "training", again)
    assert (work.unconfirmed, work.pending.pop("training")) == ({}, again)

    type_in(work, 0, "paid", "99")
    sources.queue_reread(work, "training", again)
    assert (work.unconfirmed, work.pending) == ({"training": again}, {})
    sources.take_upload(work, "training", again)
    assert (choices(work), answers(work), work.settings.k) == (before, first_answers, 7)
    assert "paid" in work.test.frame
    work.undo()
    assert (work.workspace.training["paid"][0], len(work.test.frame)) == (99, 9)


def test_choices_follow_their_columns_when_the_header_is_overruled(work):
    actions.set_roles(work, {"port": "label", "age": "ignored"})
    reread(work, header=0)
    assert (work.settings.target, work.settings.roles) == ("column 6", {"column 4": "ignored"})


def test_undo_brings_back_the_test_file_of_the_table_before(work):
    upload(work, "test", voyage(9, seed=2))
    upload(work, "training", voyage(20, seed=3))
    assert work.test is None
    work.undo()
    assert len(work.test.frame) == 9


@pytest.mark.parametrize("is_uploaded_first", [True, False])
def test_a_column_renamed_to_a_dropped_ones_name_takes_its_queries_along(is_uploaded_first):
    work, queries = Work(), b"len,len_fixed\n1.5,9.5\n"
    upload(work, "training", b"len,len_fixed,kind\n1.5,1.5,a\n9.5,9.5,b\n")
    work.turn(k=1)
    if is_uploaded_first:
        upload(work, "queries", queries)
    actions.drop_column(work, "len")
    actions.rename_column(work, "len_fixed", "len")
    if not is_uploaded_first:
        upload(work, "queries", queries)
    assert labels(work) == ["b"]
    actions.reset_training(work)
    assert work.workspace.queries.to_dict("records") == [{"len": 1.5, "len_fixed": 9.5}]


def test_a_new_label_keeps_the_visitors_weights_and_has_none_from_tuning(work):
    weigh(work, "deck", 2)
    work.take_tuning(tune(work.workspace.model()).settings)
    actions.set_roles(work, {"port": "label"})
    assert work.settings.column_weights == {"deck": 2}


@pytest.mark.parametrize("order", [1, -1])
def test_the_column_that_the_queries_lack_is_the_label_unless_one_is_chosen(order):
    work = Work()
    for table, frame in [("training", voyage()), ("queries", voyage(4).drop(columns="age"))][
        ::order
    ]:
        upload(work, table, frame)
    assert (work.workspace.model().target_, len(labels(work))) == ("age", 4)
    actions.set_roles(work, {"age": "label"})
    upload(work, "queries", voyage(4).drop(columns="fare"))
    assert work.workspace.model().target_ == "age"


def test_a_reset_does_not_bring_back_the_labels_copy_as_a_feature():
    work = Work()
    upload(work, "training", voyage().assign(copy=lambda frame: frame["Survived"] + 7))
    actions.set_roles(work, {"Survived": "label"})
    actions.drop_column(work, "copy")
    actions.reset_training(work)
    assert choices(work)["copy"][0] == "ignored"


def test_a_new_column_changes_no_answer_until_it_is_filled(work):
    before = labels(work)
    actions.add_column(work, "cabin")
    assert labels(work) == before
    for row, text in enumerate("aabb"):
        type_in(work, row, "cabin", text)
    assert choices(work)["cabin"][:2] == ("feature", "category")


def test_a_one_column_file_and_dropping_the_label_are_refused(work):
    before = work.now
    with pytest.raises(KNNError, match="only one column, 'size'"):
        upload(work, "training", b"size\n1\n2\n3\n")
    with pytest.raises(KNNError, match="is the label"):
        actions.drop_column(work, "Survived")
    assert work.now is before


def test_a_sheet_with_other_columns_is_guessed_afresh():
    work = Work()
    one = [["x", "y"], [1.5, "a"], [2, "b"], [3, "b"]]
    upload(work, "training", workbook(one=one, two=[["kind", "v"], ["c", 5.5], ["d", 7]]))
    actions.set_roles(work, {"y": "label"})
    reread(work, sheet="two")
    assert [c.role for c in work.workspace.columns()] == ["label", "feature"]
    assert list(work.workspace.queries) == ["v"]


def test_the_chosen_query_is_the_one_typed_in_and_outlasts_the_deletion_of_others(work):
    actions.edit_queries(work, work.workspace.queries.copy(), typed_in=5)
    actions.edit_queries(work, editing.without_rows(work.workspace.queries, [0, 7]), None, [0, 7])
    assert work.workspace.queries["n"][work.chosen_query] == 6
    work.undo()
    assert work.workspace.queries["n"][work.chosen_query] == 6


places = st.integers(0, 59)


class Visitor(RuleBasedStateMachine):
    """Does things in any order, and looks after each at what must not have changed."""

    def __init__(self):
        super().__init__()
        self.work = Work()
        upload(self.work, "training", voyage())
        upload(self.work, "queries", voyage(4, seed=1))
        self.history = []

    def column(self, place):
        names = self.work.workspace.training.columns
        return names[place % len(names)]

    def do(self, action, *arguments, **options):
        """Returns the choices before and after. A refusal must change nothing."""
        work = self.work
        snapshot, before = work.now, (choices(work), answers(work))
        try:
            action(work, *arguments, **options)
        except KNNError:
            assert work.now is snapshot
            return None, None
        self.history.append(before)
        assert work.settings.k == snapshot.workspace.settings.k
        return dict(before[0]), choices(work)

    @rule(row=st.integers(0, 29), place=places, text=st.sampled_from(["1a", "7", "2,5", "", "Q"]))
    def edit(self, row, place, text):
        before, after = self.do(type_in, row, self.column(place), text)
        assert after == before

    @rule(place=places, new=st.sampled_from(["id", "class", "price", "fare", "notes", "x"]))
    def rename(self, place, new):
        old, earlier = self.column(place), answers(self.work)
        before, after = self.do(actions.rename_column, old, new)
        if before:
            assert after == {new if name == old else name: kept for name, kept in before.items()}
            assert answers(self.work).replace(f"'{new}'", f"'{old}'") == earlier

    @rule(place=places)
    def drop(self, place):
        name = self.column(place)
        before, after = self.do(actions.drop_column, name)
        if before:
            assert after == {other: kept for other, kept in before.items() if other != name}

    @rule(place=places, kind=st.sampled_from(["number", "category"]))
    def retype(self, place, kind):
        name = self.column(place)
        before, after = self.do(retype, name, kind)
        assert after.pop(name)[0] == before.pop(name)[0]
        assert after == before

    @rule(place=places)
    def weigh(self, place):
        name = self.column(place)
        before, after = self.do(weigh, name, 2.0)
        assert after.pop(name)[:2] == before.pop(name)[:2]
        assert after == before

    @rule(place=places, role=st.sampled_from(["feature", "id", "ignored", "label"]))
    def give_a_role(self, place, role):
        name, label = self.column(place), self.work.workspace.guesses.label
        if name == label:
            return
        before, after = self.do(actions.set_roles, {name: role})
        assert after[name][0] == role
        for other in set(before) - {name, label}:
            # With no feature left, a new label takes a spare column as one.
            assert after[other][1:] == before[other][1:] or role == "label"
            assert after[other][0] == before[other][0] or (role == "label" and not before[other][3])

    @precondition(lambda self: self.work.now.training_origin.upload)
    @rule(decimal=st.sampled_from([None, "."]))
    def read_again(self, decimal):
        before, after = self.do(reread, decimal=decimal)
        assert after == before

    @rule(table=st.sampled_from(["queries", "test"]), seed=st.integers(1, 3))
    def upload(self, table, seed):
        before, after = self.do(upload, table, voyage(4, seed))
        assert after == before

    @rule()
    def save_and_open(self):
        earlier = answers(self.work)
        before, after = self.do(upload, "workspace", self.work.workspace.to_bytes())
        assert (after, answers(self.work)) == (before, earlier)

    @precondition(lambda self: self.history)
    @rule()
    def undo(self):
        self.work.undo()
        assert (choices(self.work), answers(self.work)) == self.history.pop()


TestVisitor = Visitor.TestCase
TestVisitor.settings = hypothesis_settings(
    max_examples=15, stateful_step_count=14, phases=[Phase.generate]
)


def test_undo_carries_no_dial_to_a_label_that_it_was_not_about():
    work = Work()
    upload(work, "training", voyage().assign(deck=lambda frame: frame["deck"] % 2))
    actions.set_roles(work, {"deck": "label"})
    work.turn(positive="1", cutoff=0.2, k=7)
    work.undo()
    assert (work.settings.cutoff, work.settings.k) == (None, 7)

    actions.do_without_label(work)
    actions.set_roles(work, {"deck": "label"})
    work.turn(metric="learned")
    work.undo()
    assert work.workspace.model().settings.metric == "euclidean"
