"""How minimal is minimal? Each user's plan beside the exact optimum of the same covering problem.

The planner tries a few decoys and a short list of strangers, by local search. Here `scipy.optimize.milp`
gets the same rows for every decoy and every legal edit.

    python -m benchmarks.optimum data/lastfm/edges.csv data/lastfm/users.csv
"""

import argparse

import numba
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Costs, Limits
from shieldgraph.defences.minimal import Minimal, rounds
from shieldgraph.defences.minimal.candidates import offer
from shieldgraph.defences.minimal.cover import Cover
from shieldgraph.defences.minimal.messages import Holdings, PanelState
from shieldgraph.defences.minimal.planner import _measure_echoes, _state_problem
from shieldgraph.defences.minimal.scratch import Planner, Scratch, Task
from shieldgraph.defences.minimal.step_log import StepLog
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Plans, PublicView, pair_keys
from shieldgraph.options import ReadOptions
from shieldgraph.readers.network import read_network


@numba.njit
def whole_problem(planner, user, margins):
    _measure_echoes(planner.task, planner.scratch, user)
    items = np.int64(0)
    for other in range(len(planner.ledger.edits_left)):
        items = offer(planner, user, other, items)
    return _state_problem(planner, user, np.int64(0), items, np.zeros(1, np.bool_), margins), items


def exact(gains, deficits, costs, removals, budget, losses, ceiling):
    """The least cost, if that is below `ceiling`."""
    # A stranger who is beaten on every count by `budget` others can be in no optimum that they cannot.
    scale = np.abs(gains).max(axis=1, keepdims=True) + 1e-30
    gains, deficits = gains / scale, deficits / scale[:, 0]
    merits = np.vstack([gains, -costs])
    strong = np.argsort(-np.where(removals, -np.inf, gains.sum(axis=0) / costs))[:300]
    strong = strong[~removals[strong]]
    no_worse = np.logical_and.reduce([row[strong, None] >= row for row in merits])
    better = np.logical_or.reduce([row[strong, None] > row for row in merits])
    keep = (gains > 0).any(axis=0) & (removals | ((no_worse & better).sum(axis=0) < budget))
    if not keep.any():
        return ceiling
    rows = np.vstack([gains, -np.ones(len(costs)), -removals.astype(float)])[:, keep]
    limits = LinearConstraint(rows, np.append(deficits, [-budget, -losses]))
    for whole in (0, 1):  # The relaxation rules out most decoys.
        found = milp(costs[keep], constraints=limits, integrality=whole, bounds=Bounds(0, 1))
        if not found.success or (np.ceil(found.fun - 1e-6) if costs.std() == 0 else found.fun) >= ceiling:
            return ceiling
    return found.fun


def compare(panel, attribute, user, limits, state):
    graph = panel.graph
    secret, users = attribute.private.for_users(np.arange(graph.user_count) == user), graph.user_count
    ledger, plan = Ledger.open(graph, limits), Minimal().advise(Request(panel, {attribute.name: secret}, limits)).plans
    ours = ledger.prices(plan.users, plan.friends).sum() if len(plan) else np.inf
    task = Task((state, state), 1, Holdings.from_labels([secret]), np.zeros(users, bool), True)
    scratch = Scratch.sized(state, len(attribute.values), graph.degrees[user], users)
    cover, log, best = Cover.sized(4 * len(secret), users), StepLog.from_plans(Plans.none(), users, 0), np.inf
    margins = rounds.margins(graph.degrees[[user]], np.zeros(1))[0, 0]
    for decoy in np.setdiff1d(attribute.public.by_frequency, secret.values):
        scratch.chosen[0] = decoy
        rows, items = whole_problem(Planner(task, scratch, cover, ledger, log, None), user, margins)
        problem = cover.gains[:rows, :items], cover.deficits[:rows], cover.costs[:items], cover.removals[:items]
        best = exact(*problem, limits.budget, ledger.losses_left[user], min(best, ours + 1))
    return ours, best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges")
    parser.add_argument("users")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    network = read_network(given.edges, given.users, ReadOptions(public_share=0.5, seed=given.seed)).network
    attribute = network.attributes[0]
    panel, random = Attack(PublicView.from_attributes(network.graph, [attribute])), np.random.default_rng(given.seed)
    named = np.flatnonzero(panel.ranking(attribute.name).named(attribute.private).any(axis=1))
    users, state = random.choice(named, given.count, replace=False), PanelState.from_attack(panel, [attribute.name])
    everyone = np.arange(network.graph.user_count)

    def random_costs(user):
        return Costs(pairs=np.sort(pair_keys(everyone, user)), pair_costs=random.uniform(1, 10, len(everyone)))

    for name, costs_for in (("equal", lambda _: Costs()), ("uniform from 1 to 10", random_costs)):
        ours, best = np.array(
            [compare(panel, attribute, user, Limits(costs=costs_for(user)), state) for user in users]
        ).T
        both = np.isfinite(ours)
        print(
            f"Costs {name}: {both.sum()} users planned, {np.isfinite(best[~both]).sum()} more feasible; "
            f"cost {ours[both].sum():.1f}, optimum {best[both].sum():.1f}, "
            f"{ours[both].sum() / best[both].sum() - 1:+.1%}"
        )


if __name__ == "__main__":
    main()
