"""What several attackers work out about the same graph and public values, kept as long as both are."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from shieldgraph.model import Graph, Labels

Result = TypeVar("Result")
_cache: WeakKeyDictionary[Labels, WeakKeyDictionary[Graph, dict[Hashable, Any]]] = WeakKeyDictionary()


def once(graph: Graph, public: Labels, question: Hashable, work_out: Callable[[], Result]) -> Result:
    """The result must refer to neither, or they would never be freed."""
    known = _cache.setdefault(public, WeakKeyDictionary()).setdefault(graph, {})
    if question not in known:
        known[question] = work_out()
    return known[question]
