"""A search that is kept, so that another k only needs another vote."""

from knn_core.arrays import Array, Floats
from knn_core.search.index import Index, Summary, gather
from knn_core.search.seats import Neighbors
from knn_core.threads import no_fork

KEPT_NEIGHBORS = 600_000  # about 8 MB


class KeptSearch:
    """The neighbours of fixed queries, searched deeper than asked while that is cheap to keep."""

    def __init__(self, index: Index, queries: Floats) -> None:
        self.index = index
        self.queries = queries
        self._depth = 0
        self._blocks: list[Neighbors] = []

    def search(self, k: int, summarise: Summary) -> tuple[Array, ...]:
        """What `Index.search` gives for these queries."""
        if k > self._depth and not self._deepen(k):
            return self.index.search(self.queries, k, summarise)
        with no_fork:
            return gather(len(self.queries), ((b.queries, summarise(b)) for b in self._blocks))

    def _deepen(self, k: int) -> bool:
        depth = min(2 * k + 6, KEPT_NEIGHBORS // len(self.queries))
        if depth < k:
            return False
        blocks, room = [], 2 * KEPT_NEIGHBORS  # ties and padding widen the blocks
        for _, block in self.index.blocks(self.queries, depth, lambda block: block):
            blocks.append(block)
            room -= block.points.size
            if room < 0:
                return False
        self._depth, self._blocks = depth, blocks
        return True
