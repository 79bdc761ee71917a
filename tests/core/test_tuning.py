from dataclasses import replace

import numpy as np
import pytest

from knn_core import TableModel, Workspace, evaluate, k_curve, progress, tune
from knn_core.explanation import TrackRecord
from tests.tables import clusters, houses, loans


def wide_noise(seed):
    """So many columns that anything learnt from these rows fits them."""
    labels = np.random.default_rng(seed).permutation(["yes", "no"] * 40)
    return clusters(80, 60, gap=0, seed=seed).assign(kind=labels)


def test_noise_stays_at_chance_through_tuning_stepping_saving_and_opening():
    scores = []
    for seed in range(3):
        frame = wide_noise(seed)
        first = tune(TableModel("kind").fit(frame))
        settings = replace(first.settings, metric="learned")
        model = Workspace.open(Workspace(frame, frame[:1], settings).to_bytes()).model()
        second, stepped = tune(model), model.with_voting(k=3)
        record = TrackRecord(stepped).of(stepped)
        scored = first.after, second.before, second.after, evaluate(stepped)
        scores.append(
            [
                *(each.scores["accuracy"] for each in scored),
                k_curve(model).held_out.mean(),
                np.average(record["score"], weights=record["rows"]),
            ]
        )
    assert np.mean(scores, axis=0) == pytest.approx([0.5] * 6, abs=0.09)


def test_the_simpler_distance_stays_where_it_is_as_good():
    assert tune(TableModel().fit(clusters(90, gap=12))).settings.metric == "euclidean"


def test_the_starting_k_does_not_change_what_is_found():
    frame = clusters(120, 6, gap=2)
    assert tune(TableModel(k=1).fit(frame)).settings == tune(TableModel(k=90).fit(frame)).settings


def test_the_test_rows_have_no_say_in_the_settings():
    model, test = TableModel().fit(clusters(90, 8, gap=2)), clusters(30, 8, gap=2, seed=1)
    spoilt = test.assign(kind=np.roll(test["kind"], 1))
    assert tune(model, test=test).settings == tune(model, test=spoilt).settings


def test_a_rare_class_gets_many_voters_and_a_better_auc():
    tuning = tune(TableModel("loan").fit(loans(1200)))
    assert tuning.settings.k >= 80
    assert tuning.after.scores["auc"] > tuning.before.scores["auc"] + 0.08


def test_the_tuned_model_takes_over_the_folds_and_answers_as_a_new_one_would():
    frame = houses(120).assign(**{f"noise {n}": houses(120, n)["age"] for n in range(1, 9)})
    model = TableModel("price").fit(frame)
    tuning = tune(model)
    tuned = tuning.model(model.dataset)
    assert len(tuned.fitted.lesson.folds) == 10
    fresh = TableModel.from_settings(tuning.settings).fit(frame)
    assert tuned.predict(frame[:9]).equals(fresh.predict(frame[:9]))


def test_progress_rises_to_the_end():
    reports = []
    with progress.watching(reports.append):
        tune(TableModel().fit(clusters(40)))
    assert len(set(reports)) > 10
    assert np.diff(reports).min() > -1e-9
    assert reports[-1] == 1
