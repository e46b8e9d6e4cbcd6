"""Path searches, remembered between tests. Each opening of a level takes hundreds, and tests share levels."""

import hashlib
from collections import OrderedDict

MOST_BYTES = 2**29


class RememberedSearches:
    """Stands in for scipy's `dijkstra`, and gives exactly what that does."""

    def __init__(self, dijkstra):
        self._dijkstra = dijkstra
        self._found = OrderedDict()
        self._bytes = 0
        self._graph, self._digest = None, None

    def __call__(self, graph, *, indices, limit):
        if graph is not self._graph:
            content = b"".join(each.tobytes() for each in (graph.indptr, graph.indices, graph.data))
            self._graph, self._digest = graph, hashlib.sha256(content).digest()
        key = self._digest, int(indices), limit
        if key not in self._found:
            self._found[key] = self._dijkstra(graph, indices=indices, limit=limit)
            self._bytes += self._found[key].nbytes
        self._found.move_to_end(key)
        while self._bytes > MOST_BYTES:
            self._bytes -= self._found.popitem(last=False)[1].nbytes
        return self._found[key].copy()
