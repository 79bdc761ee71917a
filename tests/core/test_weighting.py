import numpy as np
import pytest
from sklearn.linear_model import Ridge

from knn_core import KNNClassifier, KNNRegressor
from knn_core.weighting import CENTRING_RIDGE
from tests.tables import line


def test_tapered_votes_by_hand():
    model = KNNClassifier(3, weights="tapered").fit(*line("1:a, 2:b, 4:b, 9:a"))
    votes = (1.1 - np.array([1, 2, 4]) / 4) ** 2
    assert model.predict_proba([[0]])[0, 0] == pytest.approx(votes[0] / votes.sum())


@pytest.mark.parametrize(("columns", "k"), [(2, 12), (9, 4)])
def test_centred_votes_are_local_linear_weights_cut_off_at_zero(columns, k):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, columns)), random.normal(size=60)
    queries = random.normal(size=(8, columns))
    model = KNNRegressor(k, weights="centered").fit(X, y)
    for query, answer, distances, rows in zip(
        queries, model.predict(queries), *model.kneighbors(queries), strict=True
    ):
        shares = (1.1 - distances / distances[-1]) ** 2
        shares /= shares.sum()
        variance = shares @ ((X[rows] - shares @ X[rows]) ** 2).sum(axis=1)
        fits = Ridge(CENTRING_RIDGE * variance).fit(X[rows], np.eye(k), sample_weight=shares)
        votes = fits.predict([query])[0].clip(min=0)
        assert answer == pytest.approx(votes @ y[rows] / votes.sum(), abs=1e-5)


def test_centring_lessens_the_bias_at_an_edge():
    X = np.arange(30.0)[:, None]
    tapered, centred = (
        KNNRegressor(10, weights=weights).fit(X, X[:, 0]).predict([[0.5]])[0]
        for weights in ("tapered", "centered")
    )
    assert 0.5 <= centred < 0.5 + (tapered - 0.5) / 2


@pytest.mark.parametrize("weights", ["tapered", "centered"])
@pytest.mark.parametrize("scale", [1e-140, 1, 1e140])
def test_ties_copies_and_extreme_sizes(weights, scale):
    X = np.array([[3.0]] * 40 + [[7.0]] * 40) * scale
    model = KNNRegressor(3, weights=weights).fit(X, [1.0] * 40 + [2.0] * 40)
    assert model.predict(np.array([[5], [3]]) * scale) == pytest.approx([1.5, 1])
