"""What several attackers work out about the same graph and public values, kept as long as both are."""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

from shieldgraph.model import Graph, Labels

_cache: WeakKeyDictionary[Labels, WeakKeyDictionary[Graph, dict[Hashable, Any]]] = WeakKeyDictionary()


def once[Result](graph: Graph, public: Labels, question: Hashable, work_out: Callable[[], Result]) -> Result:
    """The result must refer to neither, or they would never be freed."""
    known = _cache.setdefault(public, WeakKeyDictionary()).setdefault(graph, {})
    if question not in known:
        known[question] = work_out()
    return known[question]
