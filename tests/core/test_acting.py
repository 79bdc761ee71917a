"""Answers that people can act on: cut-offs, ranges, and verdicts that deserve trust."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_core import KNNError, TableModel, Workspace, explain, k_curve
from knn_core.explanation import sklearn_script
from knn_core.explanation.plane import Plane
from knn_core.table import Settings
from tests.core.test_explanation import run
from tests.tables import clusters, countings, houses, loans, noise, seeds


@given(
    seeds, countings, st.sampled_from([0, 0.1, 0.2, 0.5, 0.6, 1]), st.sampled_from([None, "good"])
)
def test_the_class_of_interest_wins_from_its_cut_off_up(seed, counting, cutoff, positive):
    training, queries = loans(200, seed), loans(40, seed + 1)
    plain = TableModel("loan", **counting).fit(training).predict(queries)
    found = (
        TableModel("loan", positive=positive, cutoff=cutoff, **counting)
        .fit(training)
        .predict(queries)
    )
    wanted = positive or "bad"
    assert (found["prediction"] == wanted).equals(plain[f"share_{wanted}"] >= cutoff - 1e-9)
    assert found["vote_share"].tolist() == [
        row[f"share_{row['prediction']}"] for _, row in found.iterrows()
    ]
    assert not found["tied"].any()


def test_regions_explanations_scripts_and_workspaces_follow_the_cut_off():
    work = Workspace(loans(300), loans(60, 1), Settings("loan", k=15, cutoff=0.1))
    model = Workspace.open(work.to_bytes()).model()
    found = model.predict(work.queries)
    position = int(np.argmax((found["prediction"] == "bad") & (found["vote_share"] < 0.3)))
    assert found["prediction"][position] == explain(model, work.queries, position).answer == "bad"
    assert "at least the cut-off of 10%" in explain(model, work.queries, position).sentence()
    assert run(sklearn_script(model, work.queries)).tolist() == found["prediction"].tolist()
    plane = Plane(model, None, None, ("debt", "income"))
    by_majority = plane.answers(model.with_voting(cutoff=None))
    assert (plane.answers(model) == 0).mean() > 2 * (by_majority == 0).mean()


def test_a_verdict_weighs_the_share_against_the_cut_off():
    frame = pd.DataFrame({"x": np.arange(15.0), "y": [*"nnnnnnnnnyyyyyy"]})
    found = TableModel(k=5, cutoff=0.2).fit(frame).predict({"x": [1, 7.1, 13]})
    assert found["prediction"].tolist() == [*"nyy"]
    assert found["verdict"].tolist() == ["clear", "contested", "clear"]
    assert (
        found["reason"][1]
        == "The class of interest has 20% of the vote, too near the cut-off to be sure"
    )


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (loans(50), {"cutoff": 20}, "from 0 to 1"),
        (loans(50), {"positive": "late"}, "'bad', 'good'"),
        (clusters(), {"cutoff": 0.2}, "just two classes"),
        (houses(50), {"cutoff": 0.2}, "just two classes"),
    ],
)
def test_a_cut_off_that_cannot_apply_is_refused(table, settings, message):
    with pytest.raises(KNNError, match=message):
        TableModel(table.columns[-1], **settings).fit(table)


def test_a_rare_class_chooses_k_by_auc():
    curve = k_curve(TableModel("loan").fit(loans(3000)))
    assert (curve.score.key, curve.baseline) == ("auc", 0.5)
    assert curve.best_k >= 50
    assert curve.at(curve.best_k) > curve.at(5) + 0.08


@pytest.mark.parametrize("k", [1, 5, 30])
def test_ranges_hold_nine_in_ten_for_cheap_and_dear_alike(k):
    new = houses(4000, seed=1)
    found = TableModel("price", k=k).fit(houses(2000)).predict(new)
    held = new["price"].between(found["low"], found["high"])
    assert 0.87 <= held.mean() <= 0.93
    assert held.groupby(pd.qcut(found["prediction"], 4)).mean().min() >= 0.8
    assert (found["low"] >= 0).all()


def test_too_few_rows_give_no_range():
    found = TableModel("price").fit(houses(12)).predict(houses(2))
    assert found[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_clear_when_the_model_cannot_beat_guessing(seed):
    for training, queries in [(noise(300, seed), noise(99, 9)), (loans(3000, seed), loans(99, 9))]:
        found = TableModel(training.columns[-1]).fit(training).predict(queries)
        assert "clear" not in set(found["verdict"])
    with_cutoff = TableModel("loan", k=60, cutoff=0.08).fit(loans(3000, seed))
    assert "clear" in set(with_cutoff.predict(loans(99, 9))["verdict"])


def test_rows_of_a_class_never_seen_are_seldom_clear():
    shares = []
    for name in ("wines", "iris", "penguins"):
        work = Workspace.of_sample(name)
        table, label = work.training.sample(frac=1, random_state=0), work.settings.target
        for unseen in table[label].unique():
            model = TableModel(label).fit(table[table[label] != unseen])
            shares.append(
                (model.predict(table[table[label] == unseen])["verdict"] == "clear").mean()
            )
        ordinary = TableModel(label).fit(table[::2]).predict(table[1::2])
        assert (ordinary["verdict"] == "unfamiliar").mean() < 0.03
        assert ordinary["reason"].str.contains("farther off").mean() < 0.08
    assert np.mean(shares) < 0.35


def test_a_reason_never_contradicts_the_share_beside_it():
    frame = pd.DataFrame({"x": np.arange(1.0, 9), "y": [*"abaaabbb"]})
    found = TableModel(k=5).fit(frame).predict({"x": 0.9}).iloc[0]
    assert found["vote_share"] == 0.8
    assert found["reason"] == "The winner leads well at this k, but has only 75% at k = 4"


def test_a_very_rare_class_is_judged_on_enough_of_its_rows():
    table = loans(40_000).assign(loan="good")
    table.loc[table["debt"].nlargest(80).index, "loan"] = "bad"
    model = TableModel().fit(table)
    assert (model.trial().truth == 0).sum() > 25
    assert model.beats_guessing()
