import numpy as np
import pandas as pd
import pytest

from knn_core import KNNError, Settings, Workspace, find_neighbors
from tests.tables import houses
from tests.texts import messages

STATES = pd.DataFrame(
    {
        "state": ["Avon", "Bute", "Cork", "Down", "Erne"],
        "murder": [1.0, 1.1, 1.3, 9.0, 9.5],
        "theft": [10.0, 90.0, 12.0, 50.0, 52.0],
    }
)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [1, 4, 30])
def test_pairs_equal_brute_force_with_ties_and_copies(path, seed, k):
    rows = np.random.default_rng(seed).integers(0, 3 + 3 * seed, (120, 3))
    table = pd.DataFrame(rows, columns=[*"abc"])
    distances = np.sqrt(((rows[:, None] - rows) ** 2).sum(axis=2))
    to_queries = find_neighbors(table, table[:9], k, scaling="none")
    assert (
        to_queries["row"].tolist()
        == (distances[:9].argsort(kind="stable")[:, :k] + 1).ravel().tolist()
    )
    np.fill_diagonal(distances, np.inf)
    pairs = find_neighbors(table, k=k, scaling="none")
    assert pairs["row"].tolist() == (distances.argsort(kind="stable")[:, :k] + 1).ravel().tolist()
    np.testing.assert_allclose(pairs["distance"], np.sort(distances)[:, :k].ravel())
    assert pairs["rank"].tolist() == list(range(1, k + 1)) * 120


def test_of_rows_that_differ_only_by_rounding_the_earlier_comes_first(path):
    table = pd.DataFrame({"x": [0.1, 0.3, *np.arange(40) + 5.5]})
    for rows in (table, table.iloc[[1, 0, *range(2, 42)]]):
        assert find_neighbors(rows, {"x": [0.2]}, k=1)["row"].tolist() == [1]


def test_every_column_counts_but_the_id_and_all_are_standardised():
    pairs = find_neighbors(STATES, k=1, rows=[1])
    assert list(pairs) == ["query", "rank", "row", "distance", *STATES]
    assert pairs["state"].tolist() == ["Cork"]
    gaps = np.array([0.3, 2]) / STATES[["murder", "theft"]].std(ddof=0)
    assert pairs["distance"][0] == pytest.approx(np.hypot(*gaps))


def test_a_blank_query_has_no_neighbours_and_the_others_keep_their_numbers():
    pairs = find_neighbors(STATES, {"murder": [None, 9.4], "theft": [None, 52]}, k=1)
    assert pairs[["query", "state"]].to_numpy().tolist() == [[2, "Erne"]]


def test_a_column_named_like_ours_is_kept():
    pairs = find_neighbors(STATES.rename(columns={"theft": "rank"}), k=1)
    assert pairs["rank"].tolist() == [1] * 5
    assert pairs["rank (2)"][0] == 12


def test_one_column_of_text_is_enough():
    texts = messages(60)[["message"]]
    query = {"message": texts["message"][7].upper()}
    assert find_neighbors(texts, query, k=1)["row"].tolist() == [8]


def test_a_workspace_and_a_link_keep_the_lack_of_a_label():
    work = Workspace(STATES, STATES[:0], Settings("theft", k=2).without_label()).settled()
    for opened in (Workspace.open(work.to_bytes()), Workspace.from_link(work.to_link())):
        assert opened.settings == work.settings
        assert opened.dataset().feature_names == ["murder", "theft"]
    with pytest.raises(KNNError, match="label"):
        work.model().predict(STATES)


def test_the_one_column_that_the_queries_lack_is_shown_but_not_compared():
    table, queries = houses(60), houses(5, seed=1).drop(columns="price")
    pairs = find_neighbors(table, queries)
    assert pairs.drop(columns="price").equals(find_neighbors(table.drop(columns="price"), queries))
    with pytest.raises(KNNError, match="no column"):
        find_neighbors(table, queries.drop(columns="age"))
