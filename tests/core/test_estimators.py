import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from hypothesis import given
from sklearn import config_context, datasets, neighbors
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from knn_core import KNNClassifier, KNNError, KNNRegressor, TableModel, knn_classify
from knn_core.space import SPACES
from tests import reference
from tests.tables import GRAPES, WINES, countings, line, metrics, seeds


def test_the_ten_wines(path):
    model, queries = KNNClassifier(k=3).fit(WINES, GRAPES), [[12.08, 3.3], [12.8, 4.1]]
    distances, rows = model.kneighbors(queries)
    assert (rows + 1).tolist() == [[8, 6, 10], [7, 2, 5]]
    assert distances.round(4).tolist() == [[0.4173, 0.5401, 0.7011], [0.4031, 0.4883, 0.4919]]
    assert model.predict(queries).tolist() == [1, 0]
    assert model.predict_proba(queries) == pytest.approx(np.array([[0, 1], [2 / 3, 1 / 3]]))
    assert knn_classify(3, WINES, GRAPES, [12.08, 3.3]) == 1


def test_exercise_2_7():
    X = [(0, 3, 0), (2, 0, 0), (0, 1, 3), (1, 1, 1), (0, 1, 2), (-1, 0, 1)]
    y = ["Red"] * 4 + ["Green"] * 2
    assert [knn_classify(k, X, y, (0, 0, 0)) for k in (1, 3)] == ["Green", "Red"]


@pytest.mark.parametrize(
    ("rows", "query", "settings", "winner", "shares"),
    [
        ("1:pear, 4:apple", 0, {"k": 2}, "pear", [0.5, 0.5]),
        ("1:pear, 4:quince", 0, {"k": 2}, "pear", [0.5, 0.5]),
        ("3:a, 7:b", 5, {"k": 1}, "a", [0.5, 0.5]),
        ("7:b, 3:a", 5, {"k": 1}, "a", [0.5, 0.5]),
        ("3:a, 7:b, 99:b", 5, {"k": 1}, "b", [0.5, 0.5]),
        ("0.1:a, 0.3:b", 0.2, {"k": 1}, "a", [0.5, 0.5]),
        (", ".join(["0:a"] * 400 + ["0:b"] * 800), 0, {"k": 3}, "b", [1 / 3, 2 / 3]),
        ("2:b, 2.1:a, 2.2:a", 2, {"k": 3, "weights": "distance"}, "b", [0, 1]),
        ("1:a, 2:a, 3:b", 0, {"k": 3, "class_weight": {"b": 3}}, "b", [0.4, 0.6]),
        ("1e-320:a, 1:b", 0, {"k": 2, "weights": "distance"}, "a", [1, 0]),
        ("1e-200:a, 3e-200:b", 2.5e-200, {"k": 1}, "b", [0, 1]),
        ("1:a, 2:a, 3:b, 9:a", 0, {"k": 3, "class_weight": "balanced"}, "b", [0.4, 0.6]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_known_cases(path, rows, query, settings, winner, shares):
    model = KNNClassifier(**settings).fit(*line(rows))
    assert model.predict([[query]]).tolist() == [winner]
    assert model.predict_proba([[query]])[0] == pytest.approx(shares)


@pytest.mark.parametrize(("rows", "columns"), [(2, 1), (50_000, 20)])
def test_a_large_offset_keeps_small_gaps(path, rows, columns):
    X = np.zeros((rows, columns))
    X[:, 0] = 1_700_000_000 + np.append([0, 5], 100 + np.arange(rows - 2))
    model = KNNClassifier(k=1).fit(X, ["a", "b"] + ["c"] * (rows - 2))
    query = np.eye(1, columns) * 1_700_000_004
    assert model.predict(query).tolist() == ["b"]
    assert model.kneighbors(query, k=2)[0].tolist() == [[1, 4]]


@given(seeds, metrics, countings)
def test_agrees_with_the_reference_in_any_row_order(path, seed, metric, counting):
    random = np.random.default_rng(seed)
    rows, columns, levels = random.integers(1, 200), random.integers(1, 12), random.integers(2, 6)
    X, Q = (random.integers(levels, size=(n, columns)) / 10 for n in (rows, 6))
    y, k = random.integers(4, size=rows), int(random.integers(1, min(rows, 40) + 1))
    expected = [
        reference.classify(reference.distances(X, q, **metric), y, k, **counting) for q in Q
    ]
    for order in (np.arange(rows), random.permutation(rows)):
        model = KNNClassifier(k, **metric, **counting).fit(X[order], y[order])
        assert model.predict(Q).tolist() == [winner for winner, _, _ in expected]
        assert model.predict_proba(Q) == pytest.approx(np.array([s for _, s, _ in expected]))


@given(seeds, metrics, countings)
def test_regression_is_the_vote_weighted_mean(path, seed, metric, counting):
    random, weights = np.random.default_rng(seed), counting["weights"]
    X, Q = (random.integers(3, size=(n, 2)) for n in (random.integers(9, 400), 5))
    y, k = random.normal(size=len(X)), int(random.integers(1, 10))
    cast = [reference.votes(reference.distances(X, q, **metric), k, weights) for q in Q]
    predicted = KNNRegressor(k, weights=weights, **metric).fit(X, y).predict(Q)
    assert predicted == pytest.approx([np.average(y, weights=votes) for votes in cast])


@given(seeds, metrics, countings)
def test_agrees_with_scikit_learn_where_nothing_ties(seed, metric, counting):
    random, settings = np.random.default_rng(seed), {**metric, "weights": counting["weights"]}
    X, Q, y = random.normal(size=(80, 5)), random.normal(size=(9, 5)), random.integers(3, size=80)
    ours = KNNClassifier(7, **settings).fit(X, y)
    theirs = neighbors.KNeighborsClassifier(7, **settings).fit(X, y)
    assert ours.predict_proba(Q) == pytest.approx(theirs.predict_proba(Q))
    assert (ours.kneighbors(Q)[1] == theirs.kneighbors(Q)[1]).all()


@pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore:Skipping check")
@pytest.mark.parametrize("estimator", [KNNClassifier(), KNNRegressor()], ids=repr)
def test_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_works_in_a_parallel_grid_search():
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), KNNClassifier())
    search = GridSearchCV(pipeline, {"knnclassifier__k": [1, 7, 120]}, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"knnclassifier__k": 7}


def test_pickles_without_its_compiled_screen(path):
    model = KNNClassifier(3).fit(WINES, GRAPES)
    before = model.predict(WINES)
    saved = pickle.dumps(model)
    assert b"screen" not in saved
    assert (pickle.loads(saved).predict(WINES) == before).all()


def test_the_not_fitted_error_crosses_between_processes():
    with pytest.raises(NotFittedError) as caught:
        KNNClassifier().predict(WINES)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (isinstance(copy, NotFittedError), isinstance(copy, KNNError)) == (True, True)
    assert str(copy) == str(caught.value)


def test_later_changes_to_the_inputs_do_not_reach_the_model():
    X, y = WINES.copy(), np.array(GRAPES, float)
    models = KNNClassifier(1).fit(X, y), KNNRegressor(1).fit(X, y)
    X[:], y[:] = 0, 7
    assert [model.predict(WINES).tolist() for model in models] == [GRAPES, GRAPES]


def test_frame_columns_match_by_name():
    model = KNNClassifier(1).fit(pd.DataFrame({"len": [1, 9], "wid": [9, 1]}), ["a", "b"])
    assert model.predict(pd.DataFrame({"wid": [8], "len": [2]})).tolist() == ["a"]


def test_labels_come_back_as_given():
    assert KNNClassifier(1).fit([[0], [1]], [1, "two"]).predict([[0], [1]]).tolist() == [1, "two"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KNNClassifier().predict(WINES), "Call fit"),
        (lambda: KNNClassifier().fit(WINES, GRAPES[1:]), "10 rows but y has 9"),
        *[
            (lambda k=k: KNNClassifier(k).fit(WINES, GRAPES), "1 to 10")
            for k in (0, 2.5, True, "3")
        ],
        *[
            (lambda m=m: KNNClassifier(7, metric=m).fit(WINES[:6], GRAPES[:6]), "1 to 6")
            for m in SPACES
            if m != "learned"
        ],
        (lambda: KNNClassifier().fit(WINES, GRAPES).predict([[1, 2, 3]]), "expecting 2 features"),
        (lambda: KNNClassifier().fit(WINES, GRAPES).predict([1, 2]), "Reshape"),
        (lambda: KNNClassifier().fit(WINES, GRAPES).predict([[1, np.inf]]), r"X\[0, 1\] is inf"),
        (lambda: KNNClassifier(1).fit([[1], [None]], [0, 1]), r"X\[1, 0\] is nan"),
        (lambda: KNNClassifier(1).fit([[1], [2, 3]], [0, 1]), "differ in length"),
        (lambda: KNNClassifier(1).fit([["red"]], [0]), "TableModel takes text"),
        (lambda: KNNClassifier(1).fit([[1], [2]], ["a", None]), r"y\[1\]"),
        (lambda: KNNClassifier(1).fit([[1], [2]], [0.5, 0.7]), "KNNRegressor"),
        (lambda: KNNClassifier(metric="euclidian").fit(WINES, GRAPES), "'euclidean'"),
        (lambda: KNNClassifier(metric="minkowski", p=0.5).fit(WINES, GRAPES), "at least 1"),
        (lambda: KNNClassifier(weights=["x"]).fit(WINES, GRAPES), "'uniform'"),
        (lambda: knn_classify(1, WINES, GRAPES, WINES), "one row"),
    ],
)
def test_bad_input_says_what_to_do(call, message):
    with pytest.raises(KNNError, match=message):
        call()


@pytest.mark.parametrize("frame", [pd.DataFrame, polars.DataFrame, pa.table, pa.record_batch])
def test_any_kind_of_frame_is_matched_by_name(frame):
    training, query = {"len": [1, 9], "wid": [9, 1]}, frame({"wid": [8], "len": [2]})
    assert KNNClassifier(k=1).fit(frame(training), ["a", "b"]).predict(query).tolist() == ["a"]
    model = TableModel(k=1).fit(frame(training | {"y": ["a", "b"]}))
    assert model.predict(query)["prediction"].tolist() == ["a"]


MASKED = np.ma.masked_equal([[1], [-999]], -999)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.fit(MASKED, [0, 1]), "X has masked values"),
        (lambda model: model.predict(list(MASKED)), "X has masked values"),
        (lambda model: model.fit([[1], [2]], MASKED[:, 0]), "y has masked values"),
        (lambda model: model.score([[1], [2]], ["0", "1"]), "such as '0'.*such as 0"),
        (lambda model: model.fit([[1], [2]], [0, 1], sample_weight=[1, 2]), "class_weight"),
        (lambda model: model.score([[1], [2]], [0, 1], sample_weight=[1, 2]), "class_weight"),
        (lambda model: model.set_params(n_neighbors=3), "Write k=3"),
        (lambda model: KNNClassifier(n_neighbors=3), "Write k=3"),
        (lambda model: KNNRegressor(n_neighbors=3), "Write k=3"),
    ],
)
def test_what_would_be_misread_gets_advice(call, message):
    with pytest.raises(KNNError, match=message):
        call(KNNClassifier(k=1).fit([[1], [2]], [0, 1]))


@pytest.mark.parametrize("estimator", [KNNClassifier, KNNRegressor])
def test_a_pipeline_scores_with_metadata_routing_on(estimator):
    rows, labels = [[1], [2], [8], [9]], [0, 0, 1, 1]
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), estimator(k=1)).fit(rows, labels)
        assert pipeline.score(rows, labels) == 1
