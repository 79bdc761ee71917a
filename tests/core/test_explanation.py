import contextlib
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knn_core import KNNClassifier, TableModel, Workspace, explain, read_table
from knn_core.explanation import flips, knn_script, report, scripts, sklearn_script, textbook
from knn_core.explanation.axes import best_axes
from knn_core.explanation.plane import Plane
from knn_core.explanation.steps import Stage, steps
from tests.conftest import MARKUP
from tests.tables import EXERCISE, any_settings, clusters, mixed, seeds


def case(seed, chosen, rows=40, **kind):
    model = TableModel.from_settings(chosen).fit(mixed(rows, seed, **kind))
    return model, model.read(mixed(4, seed + 1).replace({"blue": "unseen"}))


def run(script):
    names = {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(script, names)
    return names["predictions"]


@given(seeds, any_settings, st.sampled_from([20, 900]))
def test_shares_add_up_to_the_distance_and_seats_to_k(seed, chosen, rows):
    explanation = explain(*case(seed, chosen, rows))
    ranking = explanation.ranking(rows)
    parts = explanation.distance_shares(ranking.rows)
    assert parts.sum(axis=1).to_numpy() == pytest.approx(ranking.distances)
    assert (ranking.seats.sum(), ranking.votes.sum()) == pytest.approx((chosen.k, 1))
    assert np.count_nonzero(ranking.seats) == explanation.seated


@given(seeds, any_settings, st.booleans())
def test_the_steps_end_in_the_models_own_prediction(seed, chosen, number_label):
    model, queries = case(seed, chosen, number_label=number_label)
    predicted, explanation = model.predict(queries).iloc[0], explain(model, queries)
    *_, root, _, _, vote = (step.table for step in steps(explanation))
    power = model.fitted.voters.index.metric.power
    assert root["distance"].to_numpy() == pytest.approx(
        root.iloc[:, 0] ** (1 if np.isinf(power) else 1 / power)
    )
    assert explanation.by_k()[chosen.k] == pytest.approx(predicted["prediction"])
    if number_label:
        assert vote["label × share"].sum() == pytest.approx(predicted["prediction"])
    else:
        assert explanation.answer == predicted["prediction"]
        assert vote["vote share"][predicted["prediction"]] == pytest.approx(
            vote["vote share"].max()
        )
        assert vote["vote share"].max() == pytest.approx(predicted["vote_share"])


def test_exercise_2_7_by_hand():
    model = TableModel(k=3, scaling="none").fit(read_table(EXERCISE.encode()).frame)
    explanation = explain(model, [[0, 0, 0]])
    assert steps(explanation)[2].table["sum"].tolist() == [9, 4, 10, 5, 2, 3]
    assert explanation.by_k()[[1, 3]].tolist() == ["Green", "Red"]
    assert explanation.contrast() == (5, 4)
    assert explanation.comparison(4).loc["X3"].tolist() == pytest.approx([0, 1, 2**0.5 / 2])
    assert explanation.sentence().startswith(
        "'Red' wins with 67% of the vote from the 3 nearest rows."
    )


def test_hundreds_of_tied_rows_are_listed_in_part():
    frame = pd.DataFrame({"x": [0] * 1200 + [5, 6], "y": ["a"] * 400 + ["b"] * 802})
    table = explain(TableModel(k=3).fit(frame), {"x": 0}).neighbors()
    assert table["rank"].tolist() == [*range(1, 12), 1201, 1202]
    assert table["seat"].tolist() == pytest.approx([3 / 1200] * 11 + [0, 0])


@given(seeds, any_settings, st.sampled_from([20, 900]))
def test_a_row_explained_without_itself_matches_a_refit(seed, chosen, rows):
    frame, chosen = mixed(rows, seed).fillna({"size": 1}), replace(chosen, scaling="none")
    without = explain(TableModel.from_settings(chosen).fit(frame), frame, 0, without=0)
    refit = explain(TableModel.from_settings(chosen).fit(frame[1:]), frame, 0)
    assert without.answer == refit.answer
    assert without.neighbors()["vote"].tolist() == pytest.approx(refit.neighbors()["vote"].tolist())


@given(seeds)
def test_the_textbook_code_answers_as_the_model_does(seed):
    random = np.random.default_rng(seed)
    X, Q, y = random.normal(size=(30, 3)), random.normal(size=(8, 3)), random.choice([*"abc"], 30)
    k = int(random.integers(1, 12))
    assert (
        textbook.NearestNeighbors(k).fit(X, y).predict(Q)
        == KNNClassifier(k).fit(X, y).predict(Q).tolist()
    )


@settings(max_examples=30)
@given(seeds, any_settings, st.booleans())
def test_exported_scripts_reproduce_the_predictions(seed, chosen, number_label):
    def untied(frame):
        return frame.assign(mass=np.random.default_rng(len(frame)).normal(size=len(frame)))

    model = TableModel.from_settings(chosen).fit(untied(mixed(40, seed, number_label=number_label)))
    queries = untied(mixed(6, seed + 1)).replace({"blue": "unseen"})
    expected = model.predict(queries)
    pd.testing.assert_frame_equal(run(knn_script(model, queries)), expected)
    if (script := sklearn_script(model, queries)) is None:
        assert chosen.class_weight
    else:
        assert run(script).tolist() == pytest.approx(expected["prediction"].tolist())


@settings(max_examples=40)
@given(seeds, any_settings, st.booleans())
def test_the_scikit_learn_script_follows_our_rules_for_ties(seed, chosen, number_label):
    model, queries = case(seed, replace(chosen, class_weight=None), number_label=number_label)
    expected = model.predict(queries)["prediction"]
    assert run(sklearn_script(model, queries)).tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("metric", [{}, {"metric": "minkowski", "p": np.inf}])
def test_scripts_keep_small_gaps_blank_queries_and_every_answer(metric, capsys):
    frame = pd.DataFrame(np.zeros((2, 20))).assign(t=[1_700_000_000, 1_700_000_005], y=["a", "b"])
    model = TableModel("y", list(frame)[:-1], 1, "none", **metric).fit(frame)
    queries = frame.iloc[[0] * 100, :-1].assign(t=1_700_000_004.0)
    queries.iloc[0] = np.nan
    assert run(sklearn_script(model, queries)).fillna("").tolist() == ["", *"b" * 99]
    exec(knn_script(model, queries), {})
    assert capsys.readouterr().out.count(" b ") == 99
    assert sklearn_script(model, queries[:0]) is None


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        ({1: "b", 2: "a", 3: "c"}, "the nearest voter: 'b'"),
        ({1: "b", -1: "a", 3: "c", 9: "b"}, "more training rows: 'b'"),
        ({1: "b", -1: "c", 3: "a"}, "first in sort order: 'b'"),
    ],
)
def test_a_tie_names_every_class_and_the_rule_that_decided(rows, rule):
    model = TableModel("y", k=3).fit(pd.DataFrame(rows.items(), columns=["x", "y"]))
    sentence = explain(model, {"x": 0}).sentence()
    assert sentence.startswith("'b', 'a' and 'c' are level")
    assert sentence.endswith(f"{rule}.")


def test_distance_votes_show_their_arithmetic():
    frame = pd.DataFrame({"x": [2, 4, 9], "y": [*"abb"]})
    model = TableModel(k=2, scaling="none", weights="distance").fit(frame)
    assert steps(explain(model, {"x": 0}))[Stage.TAKE_K].table["vote"].tolist() == [0.5, 0.25]


def test_names_and_labels_in_scripts_are_data():
    hostile = [*MARKUP, "'); raise SystemExit #", '"""\nraise SystemExit', "{0}\\"]
    frame = pd.DataFrame(np.eye(len(hostile)) + 0.5, columns=hostile).assign(label=hostile)
    model = TableModel("label", k=1).fit(frame)
    assert run(knn_script(model, frame))["prediction"].tolist() == hostile
    assert run(sklearn_script(model, frame)).tolist() == hostile


def test_a_large_tables_script_reads_the_workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(scripts, "MOST_EMBEDDED_CELLS", 10)
    monkeypatch.chdir(tmp_path)
    work = Workspace.of_sample("iris")
    (tmp_path / scripts.WORKSPACE_FILE).write_bytes(work.to_bytes())
    pd.testing.assert_frame_equal(
        run(knn_script(work.model(), work.queries)), work.model().predict(work.queries)
    )


@settings(max_examples=30)
@given(
    seeds, any_settings, st.sampled_from([("size", "mass"), ("colour", "mass"), ("mass",), None])
)
def test_regions_are_the_real_models_answers_on_the_slice(seed, chosen, axes):
    model, queries = case(seed, chosen)
    plane = Plane(model, queries, 1, axes)
    answers = model.classes_[plane.answers(model)]

    def cell(axis, count):
        low, high = axis.range
        return int((axis.place_anchor() - low) / (high - low) * count)

    own = cell(plane.y, len(answers)), cell(plane.x, answers.shape[1])
    assert answers[own] == model.predict(queries)["prediction"][1]
    if axes is not None:
        xs, ys = plane.x.cells(answers.shape[1]), plane.y.cells(len(answers))
        cells = {
            (row, column)
            for row, column in np.random.default_rng(seed).integers(answers.shape, size=(40, 2))
        } - {own}
        spots = pd.DataFrame(
            plane.row_at(xs[column], ys[row])
            | ({} if plane.x.ticks else {axes[0]: xs[column]})
            | dict.fromkeys(axes[1:], ys[row])
            for row, column in cells
        )
        assert model.predict(spots)["prediction"].tolist() == [answers[cell] for cell in cells]


def test_the_outline_lies_at_the_kth_distance():
    work = Workspace.of_sample("ten_wines")
    model = TableModel(k=3, metric="manhattan").fit(work.training)
    queries, spreads = model.read(work.queries), work.training.iloc[:, :2].std(ddof=0).to_numpy()
    radius = explain(model, queries).radius
    curve = np.column_stack(Plane(model, queries, 0, tuple(model.features_)).outline(radius))
    assert (np.abs(curve - [12.08, 3.3]) / spreads).sum(axis=1) == pytest.approx(
        np.full(97, radius)
    )


def test_the_default_axes_separate_the_classes():
    frame = clusters(150, 8, gap=0)
    frame = frame.assign(
        m5=frame["m5"] + 6 * (frame["kind"] == "ash"), m2=frame["m2"] + 6 * (frame["kind"] == "elm")
    )
    assert best_axes(TableModel().fit(frame).dataset) == ("m2", "m5")


def test_the_report_lists_each_querys_voters():
    work = Workspace.of_sample("ten_wines")
    sheets = report(work.model(), work.queries)
    assert sheets["neighbours"][["query", "row"]].to_numpy().tolist() == [
        [1, 8],
        [1, 6],
        [1, 10],
        [2, 7],
        [2, 2],
        [2, 5],
    ]
    assert dict(sheets["settings"].to_numpy())["k"] == 3


def test_flips():
    found = flips(pd.Series(["a", "b"]), pd.Series(["a", "c", "d"]))
    assert found.to_dict("index") == {1: {"before": "b", "after": "c"}}


def test_neighbours_show_every_column_with_those_that_matter_most_first():
    table = clusters(90, columns=6, gap=0).assign(sold="2024-03-01")
    table["m4"] += 3 * pd.factorize(table["kind"])[0]
    model = TableModel("kind").fit(table)
    for neighbors in (
        explain(model, table[:1]).neighbors(),
        report(model, table[:1])["neighbours"],
    ):
        own = list(neighbors.columns[neighbors.columns.get_loc("vote") + 1 :])
        assert (own[0], own[-1], len(own)) == ("m4", "sold", 7)
