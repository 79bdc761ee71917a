import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from knn_core import KNNError, Settings, TableModel, Workspace, evaluate, explain, k_curve
from knn_core.explanation import TrackRecord
from knn_core.explanation.influence import along_categories, along_number, column_shares
from knn_core.explanation.steps import Stage, steps
from knn_core.space.learned import learned, refining
from knn_core.space.learned.linear import Examples
from tests.conftest import ROOT
from tests.tables import clusters, houses, mixed


def learnt(frame, **settings):
    return TableModel(frame.columns[-1], metric="learned", **settings).fit(frame)


def threshold(rows=400, seed=0):
    """Only whether `dose` passes 7, and whether `site` is one of the first two, matter."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(0, 10, (rows, 5)).round(3), columns=["dose", *"wxyz"])
    frame["site"] = random.choice(["east", "north", "south", "west"], rows)
    return frame.assign(ill=np.where((frame["dose"] > 7) ^ (frame["site"] < "s"), "yes", "no"))


@pytest.fixture
def forbid_learning(monkeypatch):
    return lambda: monkeypatch.setattr(learned, "learn_map", lambda _: pytest.fail("it learnt"))


def test_it_finds_which_columns_count_and_where():
    model = learnt(threshold())
    assert evaluate(model).scores["accuracy"] > 0.95
    assert set(column_shares(model).index[:2]) == {"dose", "site"}
    travelled = along_number(model, 0)
    near, far = np.diff(np.interp([[6, 8], [1, 3]], travelled.index, travelled))[:, 0]
    assert near > 3 * far
    places = along_categories(model, 5)
    assert abs(places["east"] - places["north"]) < abs(places["east"] - places["west"]) / 3


@pytest.mark.parametrize("number_label", [False, True])
def test_neither_row_order_nor_batch_moves_an_answer(number_label):
    frame, queries = mixed(90, number_label=number_label), mixed(30, seed=1)
    model = learnt(frame, k=9, weights="centered")
    answers = model.predict(queries)
    shuffled = learnt(frame.sample(frac=1, random_state=0), k=9, weights="centered")
    assert np.array_equal(shuffled.read(queries).points, model.read(queries).points)
    pd.testing.assert_frame_equal(shuffled.predict(queries), answers, rtol=1e-9)
    alone = pd.concat(model.predict(queries[row : row + 1]) for row in range(5))
    pd.testing.assert_frame_equal(alone, answers[:5], rtol=1e-9)


def test_a_training_row_is_at_distance_zero_from_itself():
    frame = mixed(60)
    assert explain(learnt(frame), frame[7:8]).ranking(1).distances[0] == 0


def test_parts_and_worked_steps_add_up_to_the_distance():
    why = explain(learnt(mixed(60), weights="centered"), mixed(1, seed=2))
    ranking = why.ranking(20)
    parts = why.distance_shares(ranking.rows)
    assert parts.sum(axis=1).to_numpy() == pytest.approx(ranking.distances)
    assert (parts >= 0).all(axis=None)
    root = steps(why)[Stage.ROOT].table
    assert np.sqrt(root["sum"].to_numpy()) == pytest.approx(root["distance"].to_numpy())


def test_a_column_of_weight_zero_does_not_count():
    assert column_shares(learnt(threshold(100), column_weights={"dose": 0}))["dose"] == 0


def _base(rows=30):
    return mixed(rows).assign(mass=np.arange(rows) ** 1.5)[["size", "colour", "mass", "kind"]]


AWKWARD = {
    "one row": _base(1),
    "two rows": _base(2),
    "one class": _base().assign(kind="a"),
    "a class for each row": _base().assign(kind=[f"c{n}" for n in range(30)]),
    "identical rows": _base().assign(size=1, colour="red", mass=2),
    "nearly identical rows": _base(200).assign(size=1, colour="red", mass=[2] * 199 + [3]),
    "huge numbers": _base().assign(mass=lambda frame: frame["mass"] * 1e140),
    "tiny numbers": _base().assign(mass=lambda frame: frame["mass"] * 1e-200),
    "an outlier": _base().assign(mass=lambda frame: [*frame["mass"][1:] * 1e-100, 1e140]),
    "one value and blanks": _base().assign(size=[1, np.nan] * 15),
    "a constant number label": _base().assign(kind=2.5),
    "more columns than rows": clusters(24, 700),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_get_finite_points(name):
    frame = AWKWARD[name]
    features, label = list(frame.columns[:-1]), frame["kind"]
    types = {"kind": "number" if label.dtype.kind == "f" else "category"}
    model = learnt(frame, k=1, features=features, types=types)
    queries = frame[:1].assign(colour="mauve", mass=-1e140)
    assert np.isfinite(model.read(pd.concat([frame, queries])).points).all()
    assert model.predict(queries)["prediction"].isin(label).all()


@pytest.mark.parametrize("has_classes", [True, False])
def test_the_refining_gradient_is_that_of_the_loss(has_classes):
    random = np.random.default_rng(0)
    points, rows = random.normal(size=(12, 2)), np.arange(12)
    labels = rows % 2 if has_classes else (-1.0) ** rows

    def loss(points):
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        votes = np.exp(-distances) * (1 - np.eye(12))
        shares = votes / votes.sum(axis=1, keepdims=True)
        if has_classes:
            right = (shares * (labels[:, None] == labels)).sum(axis=1)
            return -np.log(right + refining.LEAST_SHARE).sum()
        return ((shares @ labels - labels) ** 2).sum() / 2

    nudges = 1e-6 * np.eye(24).reshape(24, 12, 2)
    expected = np.reshape(
        [(loss(points + nudge) - loss(points)) / 1e-6 for nudge in nudges], (12, 2)
    )
    found = refining.point_gradients(points, Examples(points, rows[:2], labels, rows), rows)
    assert found == pytest.approx(expected, abs=0.05 * np.abs(expected).max())


def test_the_headline_the_curve_and_the_record_share_their_neighbours(forbid_learning):
    model = learnt(clusters(90, 8, gap=2))
    headline = evaluate(model).scores["accuracy"]
    forbid_learning()
    record = TrackRecord(model).of(model)
    assert k_curve(model).at(5) == pytest.approx(headline)
    assert np.average(record["score"], weights=record["rows"]) == pytest.approx(headline)
    assert evaluate(model.with_voting(k=7)).scores["accuracy"] == k_curve(model).at(7)


def test_an_edit_keeps_the_map_even_if_category_codes_shift(forbid_learning):
    frame, queries = threshold(100), threshold(20, seed=1)
    model = learnt(frame)
    model.predict(queries)
    forbid_learning()
    edited = frame.copy()
    edited.loc[3, "site"] = "centre"
    again = TableModel.from_settings(model.settings).fit(edited, lesson=model.fitted.lesson)
    assert np.array_equal(again.read(queries).points, model.read(queries).points)
    assert sorted(again.fitted.held_out.rows) == [row for row in range(100) if row != 3]


@pytest.mark.parametrize(
    "change",
    [
        lambda frame, settings: (frame[:80], settings),
        lambda frame, settings: (frame.drop(columns="w"), settings),
        lambda frame, settings: (frame, replace(settings, target="site")),
        lambda frame, settings: (frame, replace(settings, column_weights={"x": 2})),
    ],
)
def test_a_table_that_changed_more_is_learnt_again(change):
    model = learnt(threshold(100))
    frame, settings = change(threshold(100), model.settings)
    again = TableModel.from_settings(settings).fit(frame, lesson=model.fitted.lesson)
    assert again.fitted.lesson is not model.fitted.lesson


@pytest.mark.parametrize("frame", [threshold(80), houses(80), mixed(80)])
def test_a_saved_workspace_answers_the_same_without_learning(frame, forbid_learning):
    work = Workspace(frame, frame[:9], Settings(frame.columns[-1], metric="learned"))
    answers, saved = work.model().predict(work.queries), work.to_bytes()
    forbid_learning()
    opened = Workspace.open(saved)
    pd.testing.assert_frame_equal(opened.model().predict(work.queries), answers, check_exact=True)
    assert json.loads(opened.to_bytes())["learnt"] == json.loads(saved)["learnt"]


def test_the_version_2_file_with_a_map_opens(forbid_learning):
    forbid_learning()
    work = Workspace.open(ROOT / "tests" / "fixtures" / "workspace-v2-learnt.knn.json")
    assert work.model().predict(work.queries)["prediction"].tolist() == pytest.approx(
        [0.775251, 0.50970246]
    )


def test_a_link_and_other_rows_do_without_the_saved_map():
    work = Workspace.of_sample("wines")
    work = replace(work, settings=replace(work.settings, metric="learned"))
    answers = work.model().predict(work.queries)
    assert Workspace.from_link(work.to_link()).model().predict(work.queries).equals(answers)
    fewer = replace(Workspace.open(work.to_bytes()), training=work.training[1:])
    assert fewer.lesson(fewer.dataset()) is None


@pytest.mark.parametrize(
    "damage", [{"positions": "AAAA"}, {"numbers": [[0, 1, [2, 1]]]}, {"categories": 3}]
)
def test_a_damaged_map_is_refused(damage):
    frame = threshold(30)
    document = json.loads(Workspace(frame, frame, Settings(metric="learned")).to_bytes())
    document["learnt"]["map"] |= damage
    with pytest.raises(KNNError, match="learnt distance is damaged"):
        Workspace.open(json.dumps(document).encode())


def test_scoring_after_an_edit_or_on_a_test_table_learns_nothing_again(forbid_learning):
    table = clusters(gap=1)
    model = TableModel(metric="learned").fit(table)
    evaluate(model)
    forbid_learning()
    assert len(evaluate(model, test=clusters(30, gap=1, seed=1)).rows) == 30
    table.loc[0, "m0"] = 2.5
    edited = TableModel(metric="learned").fit(table, lesson=model.fitted.lesson)
    assert sorted(evaluate(edited).rows) == list(range(1, 120))
