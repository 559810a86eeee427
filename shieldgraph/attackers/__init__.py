"""Ways to infer hidden values from a public view."""

from typing import TYPE_CHECKING

from shieldgraph.runtime.registry import Entry, Registry

if TYPE_CHECKING:
    from shieldgraph.attackers.protocol import Attacker

PANEL = "planned against, and measured with"
MEASURED = "measured with, in every audit and residual"
RESIDUAL = "measured with, in every residual"
OPTIONAL = "measured with on request"

ATTACKERS: "Registry[Attacker]" = Registry(
    "attacker",
    __name__,
    Entry("linlbp", ".propagation.linlbp:LinLBP", PANEL, "Belief passing", "passes beliefs from friend to friend"),
    Entry("spreading", ".propagation.spreading:Spreading", PANEL, "Spreading", "lets public values spread and fade"),
    Entry("harmonic", ".propagation.harmonic:Harmonic", PANEL, "Averaging", "averages over friends, again and again"),
    Entry("vote", ".propagation.vote:Vote", PANEL, "Friends’ vote", "picks the value that most friends show"),
    Entry("mutual", ".propagation.mutual:Mutual", RESIDUAL, "Close friends", "trusts those with mutual friends more"),
    Entry("embedding", ".learned.embedding:SpectralEmbedding", RESIDUAL, "Map of the network", "asks who is nearby"),
    Entry("informed", ".learned.informed:Informed", RESIDUAL, "Informed attacker", "learns from users who took advice"),
    Entry("lbp", ".baselines.lbp:LBP", OPTIONAL, "Loopy belief propagation", "passes exact beliefs along"),
    Entry("rw", ".propagation.rw:RandomWalk", OPTIONAL, "Random walk", "walks outwards from the public users"),
    Entry("jwp", ".baselines.jwp:JWP", OPTIONAL, "JWP", "learns a weight for each friendship"),
    Entry("line", ".baselines.line:LINE", OPTIONAL, "LINE", "learns a vector for each user from their friendships"),
    Entry("deepwalk", ".baselines.deepwalk:DeepWalk", OPTIONAL, "DeepWalk", "learns vectors from random walks"),
    Entry("node2vec", ".baselines.node2vec:Node2Vec", OPTIONAL, "node2vec", "learns vectors from walks that stay near"),
    Entry("gcn", ".baselines.gcn:GCN", OPTIONAL, "GCN", "is a graph neural network"),
)
