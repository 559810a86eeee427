"""The yardstick, one sweep, and one attacker beside other libraries, on a network in memory."""

import time
import warnings
from importlib.util import find_spec

import numba
import numpy as np
lazy import torch

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.harmonic import Harmonic
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.propagation.simd import BLOCK_WIDTH, zero_block
from shieldgraph.attackers.ranking import rank
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.minimal.messages import PanelState
from shieldgraph.defences.minimal.rounds import replan
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Plans, PublicView
from shieldgraph.runtime.workers import Threads
lazy from shieldgraph.runtime.geometric import LabelPropagation

ROUNDS = 30


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def loop_seconds(network, timed_values=10):
    """What a capable user would write: LinLBP, one SciPy product a value, 10 rounds. Scaled up to 50 values."""
    adjacency, public = network.graph.to_scipy(), network.attributes[0].public

    def loop():
        for value in range(timed_values):
            prior = np.where(public.labelled, -0.5, 0.0)
            prior[public.users[public.values == value % public.value_count]] = 0.5
            scores = prior
            for _ in range(10):
                scores = prior + 0.001 * (adjacency @ scores)

    return timed(loop)[0] * 50 / timed_values


def regression_seconds(network):
    """scikit-learn's logistic regression on the friend lists, with its defaults, for each attribute."""
    from sklearn.linear_model import LogisticRegression

    rows = network.graph.to_scipy()

    def fit_all():
        for each in network.attributes:
            LogisticRegression().fit(rows[each.public.users], each.public.values).predict(rows[each.private.users])

    with warnings.catch_warnings(action="ignore"):  # It may stop at its 100 rounds, which only makes it quicker.
        return timed(fit_all)[0]


def sweep_seconds(network, sweeps=5):
    graph, public = network.graph, network.attributes[0].public
    blocks = [public.by_frequency[at : at + BLOCK_WIDTH] for at in range(0, len(public.by_frequency), BLOCK_WIDTH)]
    rule = LinLBP(weight=0.001).rule(graph)
    pieces = [
        (
            system := rule.system(graph, public, values),
            system.sources.block(),
            zero_block(graph.user_count, len(values)),
        )
        for values in blocks
    ]

    def sweep(times, piece):
        for _ in range(times):
            piece[0].sweep(*piece[1:])

    list(Threads().map(sweep, 1, pieces))
    return timed(lambda: list(Threads().map(sweep, sweeps, pieces)))[0] / sweeps


def plain_sweep_ratio(network):
    """How many times as long one block's sweep takes without the vector operations of `simd`."""
    graph, public = network.graph, network.attributes[0].public
    system = LinLBP(weight=0.001).rule(graph).system(graph, public, public.by_frequency[:BLOCK_WIDTH])
    old, new = system.sources.block(), zero_block(graph.user_count)
    arrays = graph.indptr, graph.indices, system.gains, system.sources.seats, system.sources.rows, old, new
    ours, plain = (
        min(timed(call)[0] for _ in range(8))
        for call in (lambda: system.sweep(old, new), lambda: _plain_sweep(*arrays))
    )
    return plain / ours


@numba.njit(error_model="numpy", fastmath=True)
def _plain_sweep(indptr, indices, gains, seats, sources, old, new):
    received = np.zeros(BLOCK_WIDTH, np.float32)
    for user in range(len(gains)):
        received[:] = 0
        for place in range(np.uint64(indptr[user]), np.uint64(indptr[user + 1])):
            for column in range(BLOCK_WIDTH):
                received[column] += old[np.uint64(indices[place]), column]
        for column in range(BLOCK_WIDTH):
            new[user, column] = sources[np.uint64(seats[user]), column] + gains[user] * received[column]


def planning_seconds(network):
    """One round of plans for every private user, from the attackers' results to the plans."""
    panel, private = (
        Attack(PublicView.from_attributes(network.graph, network.attributes)),
        network.attributes[0].private,
    )
    request, failures = Request(panel, {"city": private}), np.zeros(network.graph.user_count, np.int8)

    def plan(waiting):
        ledger, states = Ledger.open(panel.graph, Limits()), (PanelState.from_attack(panel, ["city"]),)
        return replan(request, states, ledger, Plans.none(), waiting, failures, True)

    plan(np.arange(len(failures)) == private.users[0])  # Loads the compiled code.
    return timed(lambda: plan(private.labelled))[0]


def harmonic_seconds(network, ordered):
    """By library: the seconds for 30 harmonic rounds, and the share of hidden users' guesses that equal ours.

    Each library starts from its own form of the graph. Ours is timed on the stored order of users.
    """
    graph, public = network.graph, network.attributes[0].public
    ours = rank([Harmonic(ROUNDS)], PublicView.from_attributes(graph, network.attributes), "city", depth=1).guesses[
        :, 0
    ]
    compared = (ours != NONE) & ~public.labelled
    results = {
        "shieldgraph": (
            timed(
                lambda: rank(
                    [Harmonic(ROUNDS)], PublicView.from_attributes(ordered.graph, ordered.attributes), "city", depth=1
                )
            )[0],
            1.0,
        )
    }
    peers = {"sknetwork": (_sknetwork, 3e6), "torch_geometric": (_torch_geometric, 3e6), "networkx": (_networkx, 1e5)}
    for name, (prepare, most_users) in peers.items():
        if find_spec(name) and graph.user_count <= most_users and public.value_count <= 50:
            seconds, guesses = timed(prepare(graph, public))
            results[name] = seconds, float((np.asarray(guesses) == ours)[compared].mean())
    return results


def _sknetwork(graph, public):
    from scipy.sparse import csr_matrix
    from sknetwork.classification import DiffusionClassifier

    adjacency, labels = csr_matrix(graph.to_scipy()), public.first
    return lambda: DiffusionClassifier(ROUNDS, centering=False).fit_predict(adjacency, labels)


def _torch_geometric(graph, public):
    weights = torch.tensor(np.repeat(1 / np.maximum(graph.degrees, 1), graph.degrees), dtype=torch.float32)
    walk = torch.sparse_csr_tensor(
        torch.tensor(graph.indptr),
        torch.tensor(graph.indices).long(),
        weights,
        (graph.user_count,) * 2,
        check_invariants=False,
    )
    shown, labels = torch.tensor(public.users).long(), torch.zeros(graph.user_count, public.value_count)
    labels[shown, torch.tensor(public.values).long()] = 1
    model = LabelPropagation(ROUNDS, alpha=1.0)
    return lambda: model(
        labels, walk, edge_weight=weights, post_step=lambda out: out.index_copy_(0, shown, labels[shown])
    ).argmax(1)


def _networkx(graph, public):
    import networkx as nx

    friendships = nx.from_scipy_sparse_array(graph.to_scipy())
    nx.set_node_attributes(friendships, dict(zip(public.users.tolist(), public.values.tolist(), strict=True)), "label")
    return lambda: nx.node_classification.harmonic_function(friendships, max_iter=ROUNDS + 1)
