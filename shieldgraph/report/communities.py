"""The graph's communities, each with enough private users to describe."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
lazy import networkx as nx

from shieldgraph.model import NONE, Graph, Ints, Mask
from shieldgraph.model.locality import communities
from shieldgraph.report.groups import MIN_USERS

_MOST = 24  # More cannot be told apart on a phone.
_SEEDS, _LINKS_EACH = 600, 8
_MOST_PAIRS = 4_000_000
_SPREADING_ROUNDS = 4


@dataclass(frozen=True)
class Community:
    users: int
    private: int
    exposed: int
    exposed_after: int | None


@dataclass(frozen=True)
class CommunityMap:
    communities: list[Community]
    """The largest comes first."""
    links: list[tuple[int, int, int]]
    """Two places in `communities`, and how strongly they are joined."""
    rest: Community | None
    """Those in no community that is large enough."""

    @classmethod
    def from_graph(cls, graph: Graph, private: Mask, exposed: Mask, after: Mask | None) -> CommunityMap | None:
        """None unless there are two."""
        step = 1 + graph.friendship_count // _MOST_PAIRS
        pairs = np.stack([ends[::step] for ends in graph.pairs()])
        labels = _largest(_joined(_seeds(graph, pairs), pairs), private, _MOST)
        labels = _largest(_spread(labels, pairs), np.ones_like(private), _MOST)
        if labels.max() < 1:
            return None
        if 0 < np.count_nonzero(private & (labels == NONE)) < MIN_USERS:  # The totals would give them back.
            labels = np.where(labels == NONE, labels.max(), labels)
        count = labels.max() + 2
        sums = [np.bincount(labels[each] + 1, minlength=count).tolist() for each in (slice(None), private, exposed)]
        later = [None] * count if after is None else np.bincount(labels[after] + 1, minlength=count).tolist()
        rest, *found = map(Community, *sums, later, strict=True)
        links = [link for link in _links(labels, pairs) if link[0] != link[1]]
        return cls(found, links, rest if rest.private else None)


def _seeds(graph: Graph, pairs: Ints) -> Ints:
    """Some hundreds of small communities, which Louvain's method can then join in no time."""
    small = communities(graph, largest=max(graph.user_count // (_SEEDS // 2), 2))
    return _spread(_largest(small, graph.degrees > 0, _SEEDS, least=1), pairs)


def _joined(labels: Ints, pairs: Ints) -> Ints:
    if labels.max() < 1:
        return labels
    quotient = nx.empty_graph(int(labels.max()) + 1)
    quotient.add_weighted_edges_from(_links(labels, pairs, most=_LINKS_EACH * _SEEDS * 4))
    joined = np.full(len(quotient) + 1, NONE)
    for at, members in enumerate(nx.community.louvain_communities(quotient, seed=0)):
        joined[[*members]] = at
    return joined[labels]


def _largest(labels: Ints, counted: Mask, most: int, least: int = MIN_USERS) -> Ints:
    """Numbered by their `counted` users. The others become `NONE`."""
    sizes = np.bincount(labels[counted & (labels != NONE)], minlength=labels.max() + 1)
    kept = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes >= least))]
    numbers = np.full(len(sizes) + 1, NONE)
    numbers[kept] = np.arange(len(kept))
    return numbers[labels]


def _spread(labels: Ints, pairs: Ints) -> Ints:
    """Whoever has no community joins a friend's."""
    labels = labels.copy()
    for users, friends in (pairs, pairs[::-1]) * _SPREADING_ROUNDS:
        joining = (labels[users] == NONE) & (labels[friends] != NONE)
        labels[users[joining]] = labels[friends[joining]]
    return labels


def _links(labels: Ints, pairs: Ints, most: int | None = None) -> list[tuple[int, int, int]]:
    """The friendships within and between communities, the strongest links first."""
    ends, count = np.sort(labels[pairs], axis=0), labels.max() + 1
    ends = ends[:, ends[0] != NONE]
    links = coo_array((np.ones(ends.shape[1], int), tuple(ends)), (count, count)).tocsr().tocoo()
    order = np.argsort(-links.data, kind="stable")[:most]
    return [*zip(links.row[order].tolist(), links.col[order].tolist(), links.data[order].tolist(), strict=True)]
