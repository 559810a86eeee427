"""Which analyses give about the same answer on a changed graph as on the original."""

from shieldgraph.report.usefulness import Usefulness

_NEAR, _ALIKE = 0.1, 0.8
"""How far a figure may stray, as a share of itself or of 1; and the least agreement, from 0 to 1."""


def analyses(original: Usefulness, changed: Usefulness) -> dict[str, bool]:
    """By name. One that the original leaves undefined is left out."""
    holding = {
        "the degree distribution": changed.degree_distance <= _NEAR,
        "who has more friends than whom": (changed.degree_correlation or 0) >= _ALIKE,
        "communities": changed.communities_kept >= _ALIKE * original.communities_kept
        and (changed.modularity or 0) >= _ALIKE * (original.modularity or 0),
        "who is most central": changed.central_kept >= _ALIKE,
    }
    if original.clustering is not None:
        holding["clustering"] = abs((changed.clustering or 0) - original.clustering) <= _NEAR * original.clustering
    for name, before in original.assortativity.items():
        after = changed.assortativity.get(name)
        if before is not None:
            holding[f"how alike friends are in {name}"] = after is not None and abs(after - before) <= _NEAR / 2
    return holding
