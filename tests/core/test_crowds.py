"""A crowd of tied rows votes as a few runs, with the outcome of counting it row by row."""

from dataclasses import replace

import numpy as np
import pytest

from knn_core.search import Metric
from knn_core.table.leaving_out import LeavingOut
from knn_core.voting import ClassVoters, NumberVoters, crowds_of

ROWS = 1500


def postcodes(random, rows):
    """A flag, a category of two values, and two categories in which few rows share a value."""
    return random.integers([2, 2, 700, 700], size=(rows, 4)).astype(float)


def with_copies(points):
    points[:100] = points[0]
    points[100:400] = points[400:700]
    return points


def voters_at(points, metric, task, weights):
    random = np.random.default_rng(1)
    if task == "classes":
        voters = ClassVoters.of(points, random.integers(3, size=len(points)), 3, metric)
    else:
        labels = 1e6 + random.normal(size=len(points))
        labels[-1] = 1e13
        voters = NumberVoters.of(points, labels, metric)
    return voters.weighted(weights)


def widths_after_equal_votes(voters, queries, k):
    def summarise(near):
        return *voters.vote(near, k), np.full(len(near.queries), near.points.shape[1])

    *pooled, widths = voters.index.search(queries, k + 3, summarise, crowds_of(voters))
    *one_by_one, _ = voters.index.search(queries, k + 3, summarise)
    for found, expected in zip(pooled, one_by_one, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-7)
    return widths


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("task", ["classes", "number"])
@pytest.mark.parametrize("power", [1, 2, np.inf])
@pytest.mark.parametrize("spoil", [np.copy, with_copies])
def test_strangers_vote_as_runs(spoil, power, task, weights):
    random = np.random.default_rng(0)
    points, queries = spoil(postcodes(random, ROWS)), postcodes(random, 40)
    queries[:5], queries[5:10, 2:] = points[98:103], -2
    voters = voters_at(points, Metric(power, (0.4, 1.0, 1.5)), task, weights)
    assert np.median(widths_after_equal_votes(voters, queries, 9)) < 80


@pytest.mark.parametrize("task", ["classes", "number"])
@pytest.mark.parametrize("spoil", [np.copy, with_copies])
@pytest.mark.parametrize("grouping", ["none", "copies", "strangers"])
def test_a_row_left_out_is_left_out_of_its_crowd(spoil, task, grouping):
    points = spoil(postcodes(np.random.default_rng(0), ROWS))
    copies = np.unique(points, axis=0, return_inverse=True)[1]
    groups = {"none": None, "copies": copies, "strangers": np.arange(ROWS) // 3}[grouping]
    voters = voters_at(points, Metric(2, (0.4, 1.0, 1.5)), task, "uniform")
    rows = np.arange(ROWS - 1, 0, -20)
    pooled, one_by_one = (
        LeavingOut(each, groups).measure(rows, 9, lambda near, own: voters.vote(near, 9, own))
        for each in (voters, replace(voters, crowds=None))
    )
    for found, expected in zip(pooled, one_by_one, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize("task", ["classes", "number"])
@pytest.mark.parametrize("power", [1, 2, 3])
def test_every_row_ties_for_a_query_that_is_far_enough(path, power, task):
    random = np.random.default_rng(0)
    points, queries = random.normal(size=(ROWS, 3)), random.normal(size=(28, 3))
    queries[:, 0] = np.repeat([0, 1e6, 1e9, 5e9, 1e10, -1e12, 1e100], 4)
    voters = voters_at(points, Metric(power), task, "distance")
    assert widths_after_equal_votes(voters, queries, 5)[-8:].max() <= 3
