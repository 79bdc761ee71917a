"""What "near" means: rows become points, with a distance that splits by column."""

from numbers import Real

from knn_core.errors import KNNError, check_choice
from knn_core.messages import quoted
from knn_core.space.cosine import Cosine
from knn_core.space.learned import Learned
from knn_core.space.minkowski import Chebyshev, Euclidean, Manhattan, Minkowski
from knn_core.space.space import Space, SpaceSettings, Training

SPACES: dict[str, type[Space]] = {
    "euclidean": Euclidean,
    "manhattan": Manhattan,
    "chebyshev": Chebyshev,
    "minkowski": Minkowski,
    "cosine": Cosine,
    "learned": Learned,
}

__all__ = ["SPACES", "Space", "SpaceSettings", "Training", "space_named"]


def space_named(metric: str, p: float) -> type[Space]:
    """The kind of space for a metric's name. `p` counts for "minkowski" alone."""
    check_choice("metric", metric, SPACES)
    if isinstance(p, bool) or not isinstance(p, Real) or not p >= 1:
        raise KNNError("p must be a number of at least 1, not {p}.", p=quoted(p))
    return SPACES[metric]
