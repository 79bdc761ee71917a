"""Faults are planted in several tables, and the same tables are checked clean."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as theirs

from knn_core import TableModel, Workspace, audit, evaluate
from knn_core.evaluation.audit import Audit
from knn_core.explanation.scored import explain_scored
from tests.tables import clusters, houses, loans, noise

TABLES = {
    **{
        name: (work.training, work.settings.target)
        for name in ("iris", "penguins", "breast_cancer", "wines")
        for work in [Workspace.of_sample(name)]
    },
    "clusters": (clusters(300, gap=3.5), "kind"),
}
SEEDS = range(3)


def findings(table, label, kind):
    return [each for each in audit(TableModel(label).fit(table)) if each.kind == kind]


def with_wrong_labels(table, label, rows):
    classes, table = table[label].unique().tolist(), table.copy()
    table.loc[rows, label] = [classes[classes.index(old) - 1] for old in table.loc[rows, label]]
    return table


@pytest.mark.parametrize("name", TABLES)
def test_clean_tables_raise_no_false_alarm(name):
    for kind in ("leak", "conflict", "copies"):
        assert findings(*TABLES[name], kind) == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", TABLES)
def test_a_noisy_code_of_the_label_is_a_leak_despite_wrong_labels(name, seed):
    (table, label), random = TABLES[name], np.random.default_rng(seed)
    table = table.assign(late=10 * pd.factorize(table[label])[0] + random.normal(size=len(table)))
    if name != "iris":  # whose petals alone get all but six rows right
        table = with_wrong_labels(table, label, random.choice(len(table), 3, replace=False))
    assert [each.settings.roles for each in findings(table, label, "leak")] == [{"late": "ignored"}]


@pytest.mark.parametrize("name", ["iris", "penguins", "wines", "clusters"])
def test_a_label_in_one_hot_columns_is_a_leak(name):
    table, label = TABLES[name]
    one_hot = pd.get_dummies(table[label], prefix="is").astype(int)
    (beside,) = findings(table.join(one_hot), label, "leak")
    assert set(beside.settings.roles) == set(one_hot)
    (instead,) = findings(table.drop(columns=label).join(one_hot), one_hot.columns[0], "leak")
    assert set(instead.settings.roles) == set(one_hot.columns[1:])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_label_flipped_deep_inside_overlapping_classes_is_listed(seed):
    x = np.random.default_rng(seed).normal(size=(900, 2)) + np.repeat([[0, 0], [2.2, 0]], 450, 0)
    table = pd.DataFrame(x, columns=["u", "v"]).assign(y=np.repeat(["a", "b"], 450))
    assert sum(len(each.labels) for each in findings(table, "y", "mislabel")) <= 12
    deep = int(np.hypot(*(x - [-1.2, 0]).T).argmin())
    (found,) = findings(with_wrong_labels(table, "y", [deep]), "y", "mislabel")
    assert found.labels[deep] == "a"


@pytest.mark.parametrize("seed", SEEDS)
def test_identical_rows_with_very_different_numbers_conflict(seed):
    table = houses(200, seed)
    again = table[:2].assign(price=table["price"][:2] + np.array([2_000_000, 100]))
    (found,) = findings(pd.concat([table, again]), "price", "conflict")
    assert set(found.labels) == {0, 200}
    assert findings(table, "price", "conflict") == []


@pytest.mark.parametrize("name", ["penguins", "wines", "clusters"])
def test_copies_are_named_and_can_be_removed(name):
    table, label = TABLES[name]
    (found,) = findings(pd.concat([table, table[10:14]]), label, "copies")
    assert found.removed == list(range(len(table), len(table) + 4))
    assert f"rows {len(table) + 1}, " in found.message


def test_a_check_that_could_not_be_made_is_no_all_clear():
    def remarks(table):
        model = TableModel(table.columns[-1]).fit(table)
        return " ".join(Audit.of(model, evaluate(model)).closing_remarks())

    assert remarks(clusters(gap=5)) == "Nothing stands out."
    assert "Leaks were not looked for" in remarks(clusters(24, gap=5))
    assert "overlap too much" in remarks(noise())


@pytest.mark.parametrize("held_out", ["folds", "groups", "split", "test"])
def test_a_mistake_is_explained_by_the_rows_that_voted(held_out):
    table = noise(120).assign(year=[2004, 2005] * 60, batch=np.arange(120) // 4)
    roles = {"year": "ignored", "batch": "group" if held_out == "groups" else "ignored"}
    model = TableModel("kind", roles=roles).fit(table)
    options = {"split": {"split": ("year", 2005)}, "test": {"test": noise(30, 1)}}
    evaluation = evaluate(model, **options.get(held_out, {}))
    for place in evaluation.mistakes():
        explanation = explain_scored(model, evaluation, place)
        assert explanation.answer == evaluation.table()["prediction"][place]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_test_table_that_shares_rows_or_patients_is_said_to_flatter(seed):
    def visits(first, seed):
        return clusters(60, seed=seed).assign(patient=first + np.arange(60) // 3)

    training, fresh = visits(0, seed), visits(100, seed + 9)
    model = TableModel("kind").fit(training)
    assert evaluate(model, test=fresh).notices == ()
    assert "60 scored rows" in evaluate(model, test=visits(0, seed + 9)).notices[0]
    for copied in (30, 6):
        test = pd.concat([training[:copied].assign(patient=999), fresh[copied:]])
        assert f"{copied} scored rows" in evaluate(model, test=test).notices[0]


def test_coarse_rows_that_coincide_with_a_test_table_are_not_copies():
    cells = np.random.default_rng(0).integers(3, size=(700, 6))
    table = pd.DataFrame(cells).assign(kind=np.where(cells[:, 0] > 0, "a", "b"))
    assert evaluate(TableModel("kind").fit(table[:500]), test=table[500:]).notices == ()


@pytest.mark.parametrize("settings", [{}, {"k": 25, "cutoff": 0.1}, {"positive": "good"}])
def test_scores_for_the_class_of_interest_are_scikit_learns(settings):
    evaluation = evaluate(TableModel("loan", **settings).fit(loans(1500)))
    table, positive = evaluation.table(), settings.get("positive", "bad")
    actual, flagged = table["actual"] == positive, table["prediction"] == positive
    expected = {
        "auc": theirs.roc_auc_score(actual, table[f"share_{positive}"]),
        "precision": theirs.precision_score(actual, flagged),
        "recall": theirs.recall_score(actual, flagged),
        "f1": theirs.f1_score(actual, flagged),
        "lift": theirs.precision_score(actual, flagged) / actual.mean(),
    }
    assert {name: evaluation.scores[name] for name in expected} == pytest.approx(expected)
    assert evaluation.headline.key == "auc"


def test_the_coverage_is_that_of_the_ranges_that_predict_gives():
    model, new = TableModel("price").fit(houses(900)), houses(700, 1)
    found = model.predict(new)
    held = new["price"].between(found["low"], found["high"]).mean()
    assert evaluate(model, test=new).scores["coverage"] == held
    assert evaluate(model).scores["coverage"] == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(("name", "is_flattered"), [("patient_id", True), ("sample", False)])
def test_a_patient_with_one_training_row_is_noticed_in_the_test_table(name, is_flattered):
    training, test = (clusters(seed=seed).assign(**{name: range(120)}) for seed in (0, 1))
    assert evaluate(TableModel().fit(training), test=test).is_flattered == is_flattered


def test_a_learnt_distance_does_not_hide_a_wrong_label():
    table = clusters(150, 12, gap=5)
    table.loc[9, "kind"] = "oak"
    (finding,) = audit(TableModel(metric="learned").fit(table))
    assert finding.labels == {9: "ash"}
