import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from knn_core import KNNClassifier, progress
from knn_core.search import Index, KeptSearch, Metric, copies
from knn_core.search.screen import Screen
from tests import reference


def latent(random, rows, columns):
    signal = random.normal(size=(rows, 4)) @ random.normal(size=(4, columns))
    return signal + 0.05 * random.normal(size=(rows, columns))


def with_outlier(values):
    values[[0, -1], 0] = 1e60
    return values


SHAPES = {
    "plain": lambda r, n, d: r.normal(size=(n, d)),
    "large offset": lambda r, n, d: 1.7e9 + r.normal(size=(n, d)),
    "far clusters": lambda r, n, d: r.integers(2, size=(n, 1)) * 1e10 + r.normal(size=(n, d)),
    "one small far cluster": lambda r, n, d: (r.random((n, 1)) < 0.05) * 1e7 + r.random((n, d)),
    "huge outlier": lambda r, n, d: with_outlier(r.normal(size=(n, d))),
    "tiny": lambda r, n, d: 1e-24 * r.normal(size=(n, d)),
    "every size": lambda r, n, d: 10.0 ** r.uniform(-20, 20, (n, 1)) * r.normal(size=(n, d)),
    "unequal columns": lambda r, n, d: np.logspace(-8, 8, d) * r.normal(size=(n, d)),
    "heavy ties": lambda r, n, d: r.integers(2, size=(n, d)) / 10,
    "near ties": lambda r, n, d: r.integers(3, size=(n, d)) + 1e-8 * r.normal(size=(n, d)),
    "identical": lambda r, n, d: np.ones((n, d)),
    "heavy tails": lambda r, n, d: r.standard_cauchy((n, d)),
    "tight clusters": lambda r, n, d: (
        3e3 * r.normal(size=(3, d))[np.arange(n) % 3] + r.random((n, d))
    ),
    "one direction": lambda r, n, d: r.normal(size=(n, 1)) * np.ones(d),
}


def assert_seats_are_exact(X, Q, k, power):
    index = Index(X, Metric(power))

    def seats_by_row(block):
        seats, by_point = block.seats(k), np.zeros((len(block.queries), len(index.points)))
        each = seats / np.maximum(block.copies[:, : seats.shape[1]], 1)
        np.add.at(
            by_point, (np.arange(len(seats))[:, None], block.points[:, : seats.shape[1]]), each
        )
        return (by_point[:, index.point_of(np.arange(len(X)))],)

    (found,) = index.search(Q, k, seats_by_row)
    for query, seats in zip(Q, found, strict=True):
        gaps = np.abs(X - query)
        unit = np.maximum(gaps.max(axis=1), 1e-300)
        lengths = unit * np.linalg.norm(gaps / unit[:, None], power, axis=1)
        np.testing.assert_allclose(seats, reference.seats(lengths, k))


@pytest.mark.parametrize("power", [1, 1.5, 2, 3, 20, np.inf])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_path_finds_exactly_the_seated_rows(path, shape, power):
    random = np.random.default_rng(0)
    for rows, columns, k in [(700, 1, 5), (1500, 3, 1), (1100, 17, 70)]:
        values = SHAPES[shape](random, rows + 70, columns)
        assert_seats_are_exact(values[:rows], values[rows - 3 :], k, power)


@pytest.mark.parametrize("path", ["screened", "products"], indirect=True)
@pytest.mark.parametrize("shape", SHAPES)
def test_screens_of_products_find_exactly_the_seated_rows(path, shape):
    random = np.random.default_rng(0)
    for rows, columns, k in [(2100, 12, 1), (2100, 67, 9), (300, 1001, 40)]:
        values = SHAPES[shape](random, rows + 20, columns)
        assert_seats_are_exact(values[:rows], values[rows - 3 :], k, 2)


@pytest.mark.parametrize("path", ["screened", "products"], indirect=True)
@pytest.mark.parametrize("offset", [0, 1, 30, 1e3])
def test_rows_far_closer_than_the_rounding_are_told_apart(path, offset):
    random = np.random.default_rng(0)
    query = offset * random.normal(size=(1, 40))
    shell = random.normal(size=(300, 40))
    shell *= (1 + 1e-6 * random.random((300, 1))) / np.linalg.norm(shell, axis=1, keepdims=True)
    assert_seats_are_exact(np.vstack([query + shell, random.normal(size=(900, 40))]), query, 7, 2)


@pytest.mark.parametrize("path", ["screened", "products"], indirect=True)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda values: values,
        lambda values: values + 1e9,
        lambda values: values * 1e-30,
        lambda values: np.repeat(values[:6100].round(), 2, axis=0),
        lambda values: values + 1e6 * (np.arange(len(values)) % 2)[:, None],
        with_outlier,
    ],
)
def test_a_wide_table_with_few_directions_is_screened_exactly(path, spoil):
    values = spoil(latent(np.random.default_rng(0), 12_200, 64))
    assert_seats_are_exact(values[:12_185], values[12_180:], 6, 2)


@pytest.mark.parametrize("columns", [3, 20])
def test_far_queries_still_get_few_candidates(columns):
    X, Q = (np.random.default_rng(rows).normal(size=(rows, columns)) for rows in (3000, 30))
    Q[:, 0] = 1e6
    assert max(block.counts.max() for block in Screen(X, Metric()).candidates(Q, 5)) < 50


def test_queries_off_the_principal_components_still_get_few_candidates():
    X, Q = (latent(np.random.default_rng(rows), rows, 64) for rows in (12_200, 30))
    blocks = Screen(X, Metric()).candidates(Q, 5)
    assert max(block.counts.max() for block in blocks) < 300
    assert_seats_are_exact(X, Q, 5, 2)


@pytest.mark.parametrize("power", [1, 2, 3, np.inf])
def test_categories_differ_by_their_gap_alone(path, power):
    random, gaps = np.random.default_rng(0), np.array([1, 0.3, 0, 40])
    values = np.column_stack(
        [random.normal(size=2000), random.integers(-2, [3, 3000, 3, 2], (2000, 4))]
    )
    index = Index(values[:1900], Metric(power, tuple(gaps)))
    (radii,) = index.search(values[1900:], 9, lambda block: (block.radius(9),))
    for query, radius in zip(values[1900:], radii, strict=True):
        parts = np.column_stack(
            [values[:1900, 0] - query[0], (values[:1900] != query)[:, 1:] * gaps]
        )
        assert radius == pytest.approx(np.sort(np.linalg.norm(parts, power, axis=1))[8])


@pytest.mark.parametrize("columns", [1, 7, 8, 9, 16, 37, 300])
def test_a_distance_is_the_same_to_the_last_bit_in_any_batch(columns):
    X = np.random.default_rng(0).normal(size=(200, columns))
    plain = Metric().measure(X[:9], X)
    for block, distances in Screen(X, Metric()).measured(X[:9], 20):
        expected = plain[block.queries[:, None], block.points]
        assert ((distances == expected) | np.isinf(distances)).all()
    assert [Metric().between(X[:1], row[None])[0] for row in X] == plain[0].tolist()


@pytest.mark.parametrize("levels", [2, 12])
def test_neighbors_are_ordered_by_distance_then_row(path, levels):
    X = np.random.default_rng(0).integers(levels, size=(900, 2))
    distances, rows = KNNClassifier(40).fit(X, np.arange(900) % 3).kneighbors(X[:20] + 0.5)
    for query, found, lengths in zip(X[:20] + 0.5, rows, distances, strict=True):
        expected = reference.distances(X, query)
        assert found.tolist() == np.argsort(expected, kind="stable")[:40].tolist()
        assert lengths == pytest.approx(expected[found])


def test_rows_whose_hashes_collide_stay_apart(monkeypatch):
    monkeypatch.setattr(copies, "fingerprints", lambda rows, tags: np.zeros(len(rows), np.uint64))
    merged = copies.Copies.among(np.array([[1.0], [2.0], [1.0], [1.0]]), np.array([0, 0, 0, 1]))
    assert merged.point_of_row.tolist() == [0, 1, 0, 2]


def test_a_kept_search_answers_as_a_fresh_one_without_searching_again(monkeypatch):
    X = np.random.default_rng(0).integers(9, size=(300, 3)).astype(float)
    index = Index(X, Metric())
    kept = KeptSearch(index, X[:30] + 0.5)
    fresh = {k: index.search(kept.queries, k, lambda b, k=k: (b.radius(k),))[0] for k in (3, 8, 1)}
    for k, radii in fresh.items():
        assert (kept.search(k, lambda block, k=k: (block.radius(k),))[0] == radii).all()
        monkeypatch.delattr(Index, "blocks", raising=False)


def test_memory_is_bounded_however_many_rows_tie():
    angles = np.linspace(0, 2 * np.pi, 100_000, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    model = KNNClassifier(3).fit(ring, np.arange(len(ring)) % 4 == 0)
    tracemalloc.start()
    shares = model.predict_proba(np.zeros((400, 2)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shares == pytest.approx(np.tile([0.75, 0.25], (400, 1)))
    assert peak < 256 * 2**20  # all the tied pairs at once would take over 1 GB


def test_many_callers_search_at_once_and_leave_blas_as_it_was():
    tables = [latent(np.random.default_rng(seed), 12_000, 50) for seed in range(6)]

    def nearest(X):
        return KNNClassifier(1).fit(X, np.zeros(len(X))).kneighbors(X[:300])[1][:, 0].tolist()

    nearest(tables[0])
    before = threadpool_info()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(nearest, tables)) == [list(range(300))] * 6
    assert threadpool_info() == before


def test_a_watcher_sees_progress_and_can_stop_the_search():
    X, seen = np.random.default_rng(0).normal(size=(60_000, 2)), []

    def watcher(done):
        seen.append(done)
        if len(seen) == 2:
            raise KeyboardInterrupt

    with progress.watching(watcher), pytest.raises(KeyboardInterrupt):
        KNNClassifier().fit(X, X[:, 0] > 0).predict(X)
    assert 0 < seen[0] < seen[1] < 1
