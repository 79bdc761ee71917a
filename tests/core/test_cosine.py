import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.metrics.pairwise import cosine_distances

from knn_core import KNNClassifier, TableModel, Workspace, explain
from knn_core.explanation.plane import Plane
from knn_core.table import Settings
from tests import reference
from tests.tables import countings, mixed, seeds


def exact_distances(X, query):
    """From whole numbers, so that rows at the same angle get the very same distance."""
    dots = X @ query
    return 1 - np.sign(dots) * np.sqrt(dots**2 / ((X**2).sum(axis=1) * (query @ query)))


@given(seeds, countings)
def test_rows_at_the_same_angle_tie_whatever_their_length(path, seed, counting):
    random = np.random.default_rng(seed)
    X, Q = (random.choice([-2, -1, 1, 2, 3], (rows, 3)) for rows in (150, 6))
    y, k = random.integers(3, size=150), int(random.integers(1, 20))
    lengths = random.choice([0.1, 0.7, 3, 1e-170, 1e140], (150, 1))
    expected = [reference.classify(exact_distances(X, q), y, k, **counting) for q in Q]
    model = KNNClassifier(k, metric="cosine", **counting).fit(X * lengths, y)
    assert model.predict(Q / 10).tolist() == [winner for winner, _, _ in expected]
    assert model.predict_proba(Q / 10) == pytest.approx(np.array([s for _, s, _ in expected]))


def test_distances_are_scikit_learns(path):
    X, Q = np.split(np.random.default_rng(0).normal(size=(3000, 40)), [2900])
    distances, rows = KNNClassifier(7, metric="cosine").fit(X, X[:, 0] > 0).kneighbors(Q)
    assert (rows == cosine_distances(Q, X).argsort()[:, :7]).all()
    assert distances == pytest.approx(np.sort(cosine_distances(Q, X))[:, :7])


def test_a_row_of_zeros_is_at_1_from_all_but_other_zeros():
    model = KNNClassifier(3, metric="cosine").fit([[0, 0], [1, 0], [-2, 0]], [*"abc"])
    assert model.kneighbors([[0, 0], [5, 0]])[0] == pytest.approx(np.array([[0, 1, 1], [0, 1, 2]]))


def test_a_table_is_scaled_first_and_its_categories_are_one_hot():
    training, query = mixed(30).fillna({"size": 2, "colour": "red"}), {"size": 1, "mass": 9.0}
    both = pd.concat([training, pd.DataFrame([query | {"colour": "unseen"}])])
    numbers = training[list(query)]
    scaled = (both[list(query)] - numbers.mean()) / numbers.std(ddof=0)
    rows = np.hstack([scaled, pd.get_dummies(both["colour"]) / 2**0.5])
    work = Workspace(training, both[-1:], Settings("kind", metric="cosine"))
    model = Workspace.from_link(work.to_link()).model()
    explanation = explain(model, work.queries)
    ranking = explanation.ranking(30)
    assert ranking.distances == pytest.approx(cosine_distances(rows)[-1, ranking.rows])
    parts = explanation.distance_shares(ranking.rows)
    assert parts.sum(axis=1).to_numpy() == pytest.approx(ranking.distances)


def test_regions_are_cosine_answers():
    frame = pd.DataFrame({"u": [1, 9], "v": [0.5, 9.5], "w": [1, 2], "y": ["flat", "steep"]})
    model = TableModel("y", k=1, scaling="none", metric="cosine").fit(frame)
    plane = Plane(model, None, None, ("u", "v"))
    answers = model.classes_[plane.answers(model)]
    xs, ys = plane.x.cells(answers.shape[1]), plane.y.cells(len(answers))
    spots = pd.DataFrame({"u": xs[50], "v": ys, "w": 1})
    assert answers[:, 50].tolist() == model.predict(spots)["prediction"].tolist()
    assert (set(answers[:, 50]), plane.outline(0.1)) == ({"flat", "steep"}, None)
