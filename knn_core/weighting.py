"""How much each seated neighbour's vote counts. Only ratios within a query mean anything."""

import numpy as np

from knn_core.arrays import Floats
from knn_core.messages import Message
from knn_core.search import Index, Neighbors
from knn_core.threads import chunks

WEIGHTS = {
    "uniform": Message("equal votes"),
    "distance": Message("nearer rows count more"),
    "tapered": Message("votes fade with distance"),
    "centered": Message("votes centred on the query"),
}
BY_DISTANCE_ALONE = ("uniform", "distance", "tapered")  # tied rows get the same vote
# Both were chosen on the working tables of benchmarks/accuracy.py, and neither is sensitive.
TAPER_REACH = 1.1  # in k-th distances; above 1, so that the last seat keeps a little vote
CENTRING_RIDGE = 0.06  # of the neighbours' variance: no leaning on directions they hardly span
CENTRING_CELLS = 250_000  # offsets held at a time


def weighted_seats(index: Index, neighbors: Neighbors, k: int, weights: str) -> Floats:
    """Seat x weight for each point."""
    seats = neighbors.seats(k)
    if weights == "uniform":
        return seats
    distances = np.where(seats > 0, neighbors.distances[:, : seats.shape[1]], np.inf)
    if weights == "distance":
        return seats * _inverse(distances)
    votes = seats * _taper(distances, neighbors.radius(k)[:, None])
    if weights == "centered":
        for chunk in chunks(len(votes), CENTRING_CELLS // votes[0].size // index.points.shape[1]):
            points = index.points[neighbors.points[chunk, : votes.shape[1]]]
            offsets = index.metric.gaps(points, neighbors.batch[neighbors.queries[chunk], None])
            votes[chunk] *= _tilt(offsets, votes[chunk])
    return votes


def _inverse(distances: Floats) -> Floats:
    """nearest / d is 1 / d without the overflow. At distance 0, the exact matches alone vote."""
    nearest = distances.min(axis=1, keepdims=True)
    closeness = np.ones_like(distances)
    np.divide(nearest, distances, out=closeness, where=distances > nearest)
    return closeness


def _taper(distances: Floats, radius: Floats) -> Floats:
    """(1.1 - d / k-th d) ** 2"""
    reached = np.divide(distances, radius, out=np.zeros_like(distances), where=radius > 0)
    return np.maximum(TAPER_REACH - reached, 0) ** 2


def _tilt(offsets: Floats, votes: Floats) -> Floats:
    """Factors on the votes that move the voters' centre onto the query, as far as they can.

    Neighbours that mostly lie to one side, as they do at a table's edge, bias the average. These
    are the weights of local linear regression, cut off at 0 so that the answer is still a vote.
    `offsets` are the neighbours less the query, (queries, neighbours, coordinates).
    """
    shares = (votes / votes.sum(axis=1, keepdims=True))[:, :, None]
    offsets = np.where(shares > 0, offsets, 0)
    largest = np.abs(offsets).max(axis=(1, 2), keepdims=True)
    offsets /= np.where(largest > 0, largest, 1)  # so that squares neither vanish nor overflow
    centre = shares.mT @ offsets
    offsets -= centre
    weighted = offsets * shares
    ridge = CENTRING_RIDGE * np.einsum("qnc,qnc->q", weighted, offsets)[:, None, None] + 1e-9
    neighbors, coordinates = offsets.shape[1:]
    if coordinates <= neighbors:
        covariance = weighted.mT @ offsets + ridge * np.eye(coordinates)
        leaning = offsets @ np.linalg.solve(covariance, centre.mT)
    else:  # the same numbers, from the smaller system
        products = offsets @ weighted.mT + ridge * np.eye(neighbors)
        leaning = np.linalg.solve(products, offsets @ centre.mT)
    factors: Floats = np.maximum(1 - leaning[:, :, 0], 0)
    return factors
