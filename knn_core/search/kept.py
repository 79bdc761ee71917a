"""A search that is kept, so that another k only needs another vote."""

from knn_core.arrays import Array, Floats
from knn_core.search.crowds import Crowds
from knn_core.search.index import Index, Summary, gather
from knn_core.search.seats import Neighbors
from knn_core.threads import no_fork

KEPT_NEIGHBORS = 600_000  # about 8 MB


class _NoRoomError(Exception):
    """Ties have made the neighbours too many to keep."""


class KeptSearch:
    """The neighbours of fixed queries, searched deeper than asked while that is cheap to keep."""

    def __init__(self, index: Index, queries: Floats) -> None:
        self.index = index
        self.queries = queries
        self._depth = 0
        self._blocks: list[Neighbors] = []

    def search(self, k: int, summarise: Summary, crowds: Crowds | None = None) -> tuple[Array, ...]:
        """What `Index.search` gives for these queries."""
        has_unwanted_runs = not crowds and any(block.pools for block in self._blocks)
        if (k > self._depth or has_unwanted_runs) and not self._deepen(k, crowds):
            return self.index.search(self.queries, k, summarise, crowds)
        with no_fork:
            return gather(len(self.queries), ((b.queries, summarise(b)) for b in self._blocks))

    def _deepen(self, k: int, crowds: Crowds | None) -> bool:
        depth = min(2 * k + 6, KEPT_NEIGHBORS // len(self.queries))
        if depth < k:
            return False
        sizes: list[int] = []

        def keep(block: Neighbors) -> Neighbors:
            sizes.append(block.points.size)
            if sum(sizes) > 2 * KEPT_NEIGHBORS:  # ties and padding widen the blocks
                raise _NoRoomError
            return block

        try:
            self._blocks = [b for _, b in self.index.blocks(self.queries, depth, keep, crowds)]
        except _NoRoomError:
            return False
        self._depth = depth
        return True
