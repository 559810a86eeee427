"""Whether ties are follows or friendships."""

from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ambiguity import settled
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.ties import Ties

_REAL_SHARE, _FEWEST_PAIRS = 0.05, 10
"""Of each kind, one-way and two-way. Fewer are the slips of a list that gives each friendship once, or twice."""


def are_follows(ties: Ties, pairs: int, both_ways: int, options: ReadOptions, remarks: Remarks) -> bool:
    if options.directed is not None or options.mutual_only or not ties.ordered:
        return bool(options.directed)
    rarer, found = min(both_ways, pairs - both_ways), f"{both_ways / pairs:.1%} of its pairs go both ways"
    if ties.declared_directed or rarer >= max(_REAL_SHARE * pairs, _FEWEST_PAIRS):
        why = "it declares a direction" if ties.declared_directed else found
        remarks.notes.append(
            settled(f"{ties.name} is read as follows, since {why}", {"--undirected": "makes friendships of them"})
        )
        return True
    if rarer >= _FEWEST_PAIRS:
        remarks.notes.append(
            settled(f"{ties.name} is read as friendships, as {found}", {"--directed": "makes follows of them"})
        )
    return False
