"""Ways to infer hidden values from the graph and the public ones."""

from shieldgraph.attackers.harmonic import Harmonic
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.spreading import Spreading
from shieldgraph.attackers.vote import Vote
from shieldgraph.registry import Registry

PANEL: tuple[Attacker, ...] = (LinLBP(), Spreading(), Harmonic(), Vote())
"""The attackers that advice must beat."""

ATTACKERS: Registry[Attacker] = Registry(
    "attacker",
    linlbp="shieldgraph.attackers.linlbp:LinLBP",
    spreading="shieldgraph.attackers.spreading:Spreading",
    harmonic="shieldgraph.attackers.harmonic:Harmonic",
    vote="shieldgraph.attackers.vote:Vote",
    mutual="shieldgraph.attackers.mutual:Mutual",
    embedding="shieldgraph.attackers.spectral:Spectral",
    informed="shieldgraph.attackers.informed:Informed",
    lbp="shieldgraph.attackers.lbp:LBP",
    rw="shieldgraph.attackers.rw:RandomWalk",
    jwp="shieldgraph.attackers.jwp:JWP",
    line="shieldgraph.attackers.line:LINE",
    deepwalk="shieldgraph.attackers.deepwalk:DeepWalk",
    node2vec="shieldgraph.attackers.node2vec:Node2Vec",
    gcn="shieldgraph.attackers.gcn:GCN",
)
