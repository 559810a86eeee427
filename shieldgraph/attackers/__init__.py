"""Ways to infer hidden values from a public view."""

import zlib

from shieldgraph.runtime.registry import Entry, Registry
lazy from shieldgraph.attackers.protocol import Attacker

PANEL = "planned against, and measured with"
MEASURED = "measured with, in every audit and residual"
LEARNED = "weighs all of those, and the next; every figure about a person comes from it"
EVIDENCE = "weighed by `learned`, and measured with on request"
WHERE_READABLE = "weighed by `learned`, where the graph has follows or groups"
RESIDUAL = "measured with, in every residual"
OPTIONAL = "measured with on request"

ATTACKERS: Registry[Attacker] = Registry(
    "attacker",
    __name__,
    Entry("linlbp", ".propagation.linlbp:LinLBP", PANEL, "Belief passing", "passes beliefs from friend to friend"),
    Entry("spreading", ".propagation.spreading:Spreading", PANEL, "Spreading", "lets public values spread and fade"),
    Entry("harmonic", ".propagation.harmonic:Harmonic", PANEL, "Averaging", "averages over friends, again and again"),
    Entry("vote", ".propagation.vote:Vote", PANEL, "Friends’ vote", "picks the value that most friends show"),
    Entry(
        "learned",
        "shieldgraph.learned.attackers:Learned",
        LEARNED,
        "Learned attacker",
        "weighs all the evidence that is public",
    ),
    Entry("link", "shieldgraph.evidence.link:Link", EVIDENCE, "Friend list", "learns from who exactly the friends are"),
    Entry(
        "two_hop",
        "shieldgraph.evidence.votes:TwoHop",
        EVIDENCE,
        "Friends of friends",
        "picks the value that most of them show",
    ),
    Entry(
        "close_vote",
        "shieldgraph.evidence.votes:CloseVote",
        EVIDENCE,
        "Close friends’ vote",
        "weighs by mutual friends",
    ),
    Entry(
        "friends_values",
        "shieldgraph.evidence.friends_values:FriendsValues",
        EVIDENCE,
        "Friends’ values",
        "learns who pairs up",
    ),
    Entry(
        "friends_profiles",
        "shieldgraph.evidence.friends_values:FriendsProfiles",
        EVIDENCE,
        "Friends’ profiles",
        "reads other values",
    ),
    Entry(
        "friend_count",
        "shieldgraph.evidence.friend_count:FriendCount",
        EVIDENCE,
        "Number of friends",
        "counts the friends",
    ),
    Entry(
        "profile",
        "shieldgraph.evidence.profile:Profile",
        EVIDENCE,
        "Own profile",
        "reads the user’s other public values",
    ),
    Entry(
        "group_counts",
        "shieldgraph.evidence.groups:GroupCounts",
        WHERE_READABLE,
        "Fellow members",
        "counts their values",
    ),
    Entry("groups", "shieldgraph.evidence.groups:Groups", WHERE_READABLE, "Groups", "learns from the user’s groups"),
    Entry(
        "friends_groups",
        "shieldgraph.evidence.groups:FriendsGroups",
        WHERE_READABLE,
        "Friends’ groups",
        "learns from those",
    ),
    Entry(
        "followed", "shieldgraph.evidence.direction:Followed", WHERE_READABLE, "Followed", "asks whom the user follows"
    ),
    Entry(
        "followers", "shieldgraph.evidence.direction:Followers", WHERE_READABLE, "Followers", "asks who follows them"
    ),
    Entry(
        "followed_back",
        "shieldgraph.evidence.direction:FollowedBack",
        WHERE_READABLE,
        "Followed back",
        "asks who does both",
    ),
    Entry(
        "followed_list",
        "shieldgraph.evidence.direction:FollowedList",
        WHERE_READABLE,
        "Followed list",
        "learns from it",
    ),
    Entry(
        "follower_list",
        "shieldgraph.evidence.direction:FollowerList",
        WHERE_READABLE,
        "Follower list",
        "learns from it",
    ),
    Entry("mutual", ".propagation.mutual:Mutual", RESIDUAL, "Close friends", "trusts those with mutual friends more"),
    Entry(
        "embedding", ".propagation.embedding:SpectralEmbedding", RESIDUAL, "Map of the network", "asks who is nearby"
    ),
    Entry(
        "informed",
        "shieldgraph.learned.attackers:Informed",
        RESIDUAL,
        "Informed attacker",
        "learns from users who took advice",
    ),
    Entry("lbp", ".baselines.lbp:LBP", OPTIONAL, "Loopy belief propagation", "passes exact beliefs along"),
    Entry("rw", ".propagation.rw:RandomWalk", OPTIONAL, "Random walk", "walks outwards from the public users"),
    Entry("jwp", ".baselines.jwp:JWP", OPTIONAL, "JWP", "learns a weight for each friendship"),
    Entry("line", ".baselines.line:LINE", OPTIONAL, "LINE", "learns a vector for each user from their friendships"),
    Entry("deepwalk", ".baselines.deepwalk:DeepWalk", OPTIONAL, "DeepWalk", "learns vectors from random walks"),
    Entry("node2vec", ".baselines.node2vec:Node2Vec", OPTIONAL, "node2vec", "learns vectors from walks that stay near"),
    Entry("gcn", ".baselines.gcn:GCN", OPTIONAL, "GCN", "is a graph neural network"),
)

_REVISION = 3
"""Raise it with any change to the evidence, the model or the reckoning of risk."""


def model_version() -> str:
    """Stored with each result, which is outdated under any other. To register more evidence changes it too."""
    names = " ".join(ATTACKERS.with_role(PANEL, MEASURED, LEARNED, EVIDENCE))
    return f"{_REVISION}-{zlib.crc32(names.encode()):08x}"
