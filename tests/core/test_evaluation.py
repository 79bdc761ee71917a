import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn import datasets
from sklearn import metrics as theirs
from sklearn.preprocessing import scale

from knn_core import (
    KNNClassifier,
    KNNError,
    KNNRegressor,
    TableModel,
    Workspace,
    audit,
    evaluate,
    k_curve,
    leave_one_out,
    read_table,
    tune,
)
from knn_core.explanation import TrackRecord
from knn_core.explanation.influence import column_shares
from knn_core.search import Metric
from knn_core.table.dataset import Dataset
from knn_core.table.folds import Groups
from knn_core.table.leaving_out import LeavingOut
from knn_core.voting import ClassVoters, NumberVoters
from tests.tables import clusters, countings, line, metrics, noise, seeds


def fitted(frame, **settings):
    return TableModel(**settings).fit(frame)


def kinds(model):
    return [finding.kind for finding in audit(model)]


def test_a_row_does_not_vote_for_itself():
    assert leave_one_out(*line("5:a, 5:b, 9:b"), max_k=1)[:2, 0].tolist() == ["b", "a"]


def test_the_178_wines():
    X, y = datasets.load_wine(return_X_y=True)
    answers = leave_one_out(scale(X), y)
    assert answers.shape == (178, 50)
    assert (answers[:, 4] == y).sum() == 173
    assert k_curve(Workspace.of_sample("wines").model()).held_out[4] == pytest.approx(173 / 178)


@settings(max_examples=25)
@given(seeds, metrics, countings)
def test_leave_one_out_equals_refitting_on_tie_heavy_tables(path, seed, metric, counting):
    random = np.random.default_rng(seed)
    rows = random.choice([7, 30, 300])
    X, y = random.integers(3, size=(rows, 2)), random.integers(3, size=rows)
    answers = leave_one_out(X, y, **metric, **counting)
    for row in random.choice(rows, 5):
        model = KNNClassifier(1, **metric, **counting).fit(np.delete(X, row, 0), np.delete(y, row))
        for k in {1, 2, 5, answers.shape[1]}:
            assert answers[row, k - 1] == model.set_params(k=k).predict(X[[row]])[0]


@pytest.mark.parametrize("levels", [2, 30])
def test_leaving_out_a_number_or_a_group_equals_refitting(levels):
    random = np.random.default_rng(0)
    X, y, groups = (
        random.integers(levels, size=(200, 2)) * 1.0,
        random.normal(size=200),
        np.arange(200) % 9,
    )
    errors = abs(LeavingOut(NumberVoters.of(X, y, Metric())).answers(3) - y)
    voters = ClassVoters.of(X, (y > 0) * 1, 2, Metric())
    (shares,) = LeavingOut(voters, groups).measure(
        np.arange(9), 3, lambda near, rows: (voters.vote(near, 3, rows).shares,)
    )
    for row in range(9):
        alone = KNNRegressor(3).fit(np.delete(X, row, 0), np.delete(y, row))
        assert errors[row] == pytest.approx(abs(alone.predict(X[[row]])[0] - y[row]))
        apart = KNNClassifier(3).fit(X[groups != row], y[groups != row] > 0)
        assert shares[row] == pytest.approx(apart.predict_proba(X[[row]])[0])


FLATTERERS = {
    "plain": lambda frame: frame,
    "triplicate": lambda frame: pd.concat([frame] * 3),
    "row number": lambda frame: frame.sort_values("kind").assign(n=range(len(frame))),
    "replicates": lambda frame: pd.concat(
        frame.assign(m0=frame["m0"] + n / 1000, specimen=frame.index) for n in range(3)
    ),
    "many columns": lambda frame: clusters(len(frame), 150, gap=0).assign(kind=frame["kind"]),
}


@pytest.mark.parametrize("spoil", FLATTERERS)
def test_random_labels_score_at_chance(spoil):
    model = fitted(FLATTERERS[spoil](noise(200)), target="kind", k=1)
    record = TrackRecord(model).of(model)
    scores = [
        evaluate(model).scores["accuracy"],
        tune(model).after.scores["accuracy"],
        k_curve(model).held_out[0],
        np.average(record["score"], weights=record["rows"]),
    ]
    assert scores == pytest.approx([0.5] * 4, abs=0.11)


def test_rows_that_merely_coincide_are_not_copies(public):
    titanic = read_table(public / "titanic_train.csv").frame.sort_values("Survived")
    result = evaluate(fitted(titanic, features=["Sex", "Pclass"]))
    assert result.notices == ()
    assert result.scores["accuracy"] == pytest.approx(0.79, abs=0.02)


def test_a_few_coarse_columns_do_not_make_copies():
    random = np.random.default_rng(0)
    deck, is_crew = random.integers(3, size=600), random.random(600) < 0.4
    frame = pd.DataFrame(
        {"deck": deck, "crew": is_crew, "kind": is_crew ^ (random.random(600) < 0.2)}
    )
    result = evaluate(fitted(frame.sort_values("kind")))
    assert result.notices == ()
    assert result.scores["accuracy"] == pytest.approx(0.8, abs=0.04)


def test_passengers_who_share_a_sex_and_a_deck_are_not_held_out_together():
    random = np.random.default_rng(0)
    sex, deck = random.choice(["f", "m"], 600), random.integers(1, 4, 600)
    lived = (sex == "f") ^ (random.random(600) < 0.2)
    frame = pd.DataFrame({"sex": sex, "deck": deck, "lived": lived}).sort_values("lived")
    result = evaluate(fitted(frame, target="lived"))
    assert result.notices == ()
    assert result.scores["accuracy"] == np.mean(lived == (sex == "f"))


def test_copies_are_told_from_coincidences_on_coarse_columns():
    random = np.random.default_rng(0)
    coarse = pd.DataFrame(random.integers(2, size=(300, 9))).assign(
        y=random.choice(["a", "b"], 300)
    )

    def group_count(frame):
        return len(set(Groups.of(Dataset.of(frame, TableModel().settings)).ids))

    assert group_count(coarse) == 300
    assert group_count(pd.concat([coarse] * 3)) <= 300


def test_each_fold_is_scored_as_a_fresh_model_of_its_training_part_would_be():
    frame = clusters(90, gap=1).assign(batch=lambda f: f.index % 2)
    frame.loc[frame["batch"] == 1, "m0"] *= 50
    frame.loc[::7, "m1"] = np.nan
    features, held = ["m0", "m1", "m2"], frame[frame["batch"] == 1]
    fresh = fitted(frame[frame["batch"] == 0], target="kind", features=features)
    expected = (fresh.predict(held)["prediction"] == held["kind"]).mean()
    by_split = evaluate(fitted(frame, target="kind", features=features), split=("batch", ["1"]))
    assert by_split.scores["accuracy"] == evaluate(fresh, test=held).scores["accuracy"] == expected


def test_scores_agree_with_scikit_learn():
    result = evaluate(fitted(clusters(100, gap=1)))
    truth, predicted = result.actual, result.predicted
    assert sorted(result.rows) == list(range(100))
    assert result.scores["balanced_accuracy"] == pytest.approx(
        theirs.balanced_accuracy_score(truth, predicted)
    )
    assert result.scores["baseline_accuracy"] == 0.34
    assert (
        result.scores["accuracy_low"] < result.scores["accuracy"] < result.scores["accuracy_high"]
    )
    assert (result.confusion().to_numpy() == theirs.confusion_matrix(truth, predicted)).all()
    expected = np.transpose(theirs.precision_recall_fscore_support(truth, predicted)[:3])
    assert result.per_class()[["precision", "recall", "f1"]].to_numpy() == pytest.approx(expected)
    assert result.roc(1)[2] == pytest.approx(
        theirs.roc_auc_score(truth == 1, result.shares[:, 1].round(9))
    )
    assert set(result.mistakes()) == set(np.flatnonzero(truth != predicted))


def test_regression_scores_and_tuning():
    model = Workspace.of_sample("diabetes").model()
    result = evaluate(model)
    assert result.scores["r2"] == pytest.approx(theirs.r2_score(result.actual, result.predicted))
    assert result.scores["mae"] == pytest.approx(
        theirs.mean_absolute_error(result.actual, result.predicted)
    )
    tuning = tune(model)
    assert tuning.helps
    assert tuning.after.scores["rmse"] < tuning.before.scores["rmse"]


def test_tiny_tables_and_one_row_classes():
    frame = pd.DataFrame({"x": [1.0, 2, 3, 9.5], "y": [*"aaab"]})
    assert evaluate(fitted(frame, k=1)).scores["balanced_accuracy"] == 0.5
    assert tune(fitted(frame, k=3)).after.scores["accuracy"] == 0.75
    with pytest.raises(KNNError, match="from 1 to 3"):
        evaluate(fitted(frame, k=4))
    with pytest.raises(KNNError, match="two different rows"):
        evaluate(fitted(frame[:1], k=1))


def test_a_test_table_may_respell_a_class_or_bring_a_new_one():
    test = clusters(6, gap=9).assign(kind=["ASH", "Elm", "oak", "yew", None, "oak"])
    result = evaluate(fitted(clusters(gap=9)), test=test)
    assert result.scores["accuracy"] == 0.8
    assert "'yew'" in result.notices[1]


def test_a_test_part_that_overlaps_the_training_part_is_said_to_flatter():
    frame = clusters().assign(specimen=lambda f: f.index // 2, run=lambda f: f.index % 2)
    model = fitted(frame, target="kind")
    for held_out in ({"test": frame}, {"split": ("run", 1)}):
        assert "This score flatters" in evaluate(model, **held_out).notices[0]


def test_tuning_learns_to_ignore_noise_columns():
    frame = clusters(240, 30, gap=2.5)
    tuning = tune(fitted(frame))
    weights = column_shares(TableModel.from_settings(tuning.settings).fit(frame))
    assert min(weights[f"m{n}"] for n in range(3)) > 2 * max(weights[f"m{n}"] for n in range(3, 30))
    assert tuning.after.scores["accuracy"] > tuning.before.scores["accuracy"] + 0.08


@pytest.mark.parametrize("name", ["ten_wines", "iris", "wines", "penguins", "blobs", "diabetes"])
def test_a_clean_table_gets_a_quiet_audit(name):
    assert kinds(Workspace.of_sample(name).model()) == []


@pytest.mark.parametrize(
    ("file", "column"), [("Smarket.csv", "Today"), ("fruit_data_with_colors.txt", "fruit_subtype")]
)
def test_the_audit_finds_a_leak(public, file, column):
    finding = audit(fitted(read_table(public / file).frame))[0]
    assert (finding.kind, finding.settings.roles) == ("leak", {column: "ignored"})


@pytest.mark.parametrize("is_category", [False, True])
def test_the_audit_finds_a_number_or_a_subtype_that_gives_the_label_away(is_category):
    frame, random = noise(), np.random.default_rng(1)
    if is_category:
        leak = frame["kind"] + random.choice([" early", " late"], len(frame))
    else:
        leak = random.exponential(size=len(frame)) * np.where(frame["kind"] == "yes", 1, -1)
    finding = audit(fitted(frame.assign(after=leak), target="kind"))[0]
    assert (finding.kind, finding.settings.roles) == ("leak", {"after": "ignored"})


def test_a_sign_and_a_subtype_of_the_label_are_leaks():
    market = noise().assign(kind=lambda f: np.where(f["m3"] > 0, "up", "down"))
    fruit = clusters(gap=1).assign(sort=lambda f: f["kind"] + (f.index % 4).astype(str))
    for frame, column in ((market, "m3"), (fruit, "sort")):
        finding = audit(fitted(frame, target="kind"))[0]
        assert (finding.kind, finding.settings.roles) == ("leak", {column: "ignored"})


def test_each_finding_goes_away_with_its_fix():
    rare = pd.concat([clusters(150, gap=2), clusters(4, gap=1, seed=1).assign(kind="yew")])
    leaky = noise().assign(after=lambda f: (f["kind"] == "yes") * 5 + np.arange(300) / 300)
    for kind, frame, chosen in [
        ("dominance", clusters().assign(m0=lambda f: f["m0"] * 1000), {"scaling": "none"}),
        ("rare class", rare, {"k": 9}),
        ("leak", leaky, {"target": "kind"}),
    ]:
        fix = next(f for f in audit(fitted(frame, **chosen)) if f.kind == kind).settings
        assert kind not in kinds(TableModel.from_settings(fix).fit(frame))
    assert kinds(fitted(noise())) == ["no gain"]


def test_the_audit_names_mislabelled_and_conflicting_rows():
    frame = clusters(gap=5)
    frame.loc[[3, 40], "kind"] = "oak"
    assert [f.labels for f in audit(fitted(frame))] == [{3: "ash", 40: "elm"}]
    twinned = pd.concat([clusters(gap=5), clusters(gap=5)[:1].assign(kind="elm")])
    assert audit(fitted(twinned))[0].labels == {0: None, 120: None}


def test_the_suggested_k_does_not_give_up_a_rare_class():
    random = np.random.default_rng(0)
    x = np.concatenate([random.normal(size=100), random.normal(1.5, size=100), [9, 9.1, 9.2]])
    frame = pd.DataFrame({"x": x, "kind": ["a"] * 100 + ["b"] * 100 + ["rare"] * 3})
    curve = k_curve(TableModel().fit(frame))
    assert curve.held_out.argmax() + 1 > 4 >= curve.best_k
