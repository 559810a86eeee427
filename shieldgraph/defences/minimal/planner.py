"""Plan users one after another: for each promising decoy, state the covering problem and keep the cheapest answer."""

import numpy as np

from shieldgraph.attackers.ranking import CLEAR_LEAD
from shieldgraph.defences.limits import NEVER
from shieldgraph.defences.minimal.candidates import find_decoys, find_nearby, offer_senders, offer_standing
from shieldgraph.defences.minimal.cover import Size, solve
from shieldgraph.defences.minimal.messages import GAIN, Comparison, degree, echoes, gain, holds, holds_any, lead, sent
from shieldgraph.defences.minimal.scratch import ALONE, Planner, Scratch, Task
from shieldgraph.defences.minimal.step_log import enter, withdraw
from shieldgraph.model import NONE, Floats, Ints, Mask, mutual_friends
from shieldgraph.runtime.compiled import compiled, inner, wide

_EXACT_MARGIN = 2 * CLEAR_LEAD
_LEAST_LEAD = 1e-4  # As a share of the best single gain.
_MUCH_LARGER = 30  # A friend with this many times the user's friends passes nothing on through mutual ones.


@compiled
def plan_users(planner: Planner, users: Ints, longest: Ints, guarded: Mask, margins: Floats) -> None:
    """Replace each user's plan in the log, with none if none fits. `margins` is by user, attempt and state."""
    task, scratch, cover, ledger, log, _ = planner
    for turn in range(len(users)):
        user = wide(users[turn])
        withdraw(log, ledger, user)
        _measure_echoes(task, scratch, user)
        room, loss_room = wide(min(ledger.edits_left[user], longest[turn])), wide(ledger.losses_left[user])
        wanted, nearby = min(room, degree(task.states[ALONE], user) + 3) + 2, find_nearby(scratch, ledger, user)
        steps = NONE
        for attempt in range(margins.shape[1]):
            standing, steps, cost = offer_standing(planner, user), 0, 0.0
            # Attributes choose their decoys in turn; each problem holds the rows of all those before it.
            for attribute in range(len(scratch.chosen)):
                if steps == NONE or not holds_any(task.secrets, attribute, user):
                    continue
                best, kept, steps, least, cost = NONE, standing, NONE, cost, np.inf
                for trial in range(find_decoys(planner, user, attribute, wanted, nearby)):
                    scratch.chosen[attribute] = scratch.decoys[trial]
                    items = offer_senders(planner, user, attribute, wanted, nearby, kept)
                    rows = _state_problem(planner, user, attribute, items, guarded[turn], margins[turn, attempt])
                    found, cost = solve(cover, Size(rows, items, room, loss_room), cost)
                    if found != NONE:
                        best, steps = scratch.decoys[trial], found
                        for step in range(found):
                            scratch.plan[step] = scratch.items[cover.answer[step]]
                    if cost <= least:
                        break
                scratch.chosen[attribute] = best
                if best != NONE and attribute + 1 < len(scratch.chosen):
                    standing = offer_senders(planner, user, attribute, wanted, nearby, kept)
            if steps != NONE:
                break
        for step in range(steps):
            enter(log, ledger, user, scratch.plan[step])


@inner
def _largest(gains: Floats, items: int) -> float:
    largest = 0.0
    for item in range(items):
        largest = max(largest, gains[item])
    return largest


@inner
def _measure_echoes(task: Task, scratch: Scratch, user: int) -> None:
    for index in range(task.state_count):
        state = task.states[index]
        friends = degree(state, user)
        for place in range(friends):
            friend = wide(state.indices[state.indptr[user] + place])
            near = degree(state, friend) < _MUCH_LARGER * friends
            scratch.mutual[place] = mutual_friends(state.indptr, state.indices, user, friend) if near else 0
        for attribute in range(len(scratch.chosen)):
            for attacker in range(len(state.rules) * holds_any(task.secrets, attribute, user)):
                echo, grip = scratch.echo[index, attribute, attacker], scratch.grip[index, attribute, attacker]
                total = echoes(state, attribute, attacker, user, scratch.mutual, echo, grip)
                scratch.echo_totals[index, attribute, attacker] = total


@inner
def _state_problem(planner: Planner, user: int, last: int, items: int, guarded: Mask, margins: Floats) -> int:
    """One row for each state, attacker and true value of the attributes up to `last`. Returns their number."""
    task, scratch, cover, ledger, _, _ = planner
    rows, alone = wide(0), task.states[ALONE]
    for attribute in range(last + 1):
        for place in range(task.secrets.starts[attribute, user], task.secrets.starts[attribute, user + 1]):
            truth = wide(task.secrets.values[place])
            for attacker in range(len(alone.rules)):
                guess = wide(alone.values[attribute, user, attacker, 0])
                named = holds(task.secrets, attribute, user, guess)
                for index in range(task.state_count):
                    weight = 1 + (margins[index] if alone.rules[attacker, GAIN] else _EXACT_MARGIN)
                    # An attacker who is already wrong may stay wrong in its own way.
                    for decoy in (
                        scratch.chosen[attribute] if named or guess == NONE else guess,
                        scratch.chosen[attribute],
                    ):
                        _state_row(
                            planner, user, index, Comparison(attribute, attacker, decoy, truth, weight), items, rows
                        )
                        if decoy == scratch.chosen[attribute] or cover.deficits[rows] <= 0:
                            break
                    if guarded[attribute]:
                        cover.deficits[rows] = min(cover.deficits[rows], 0.0)
                    elif named and ledger.add_cost < NEVER:  # Silence is not enough where a decoy can be had.
                        cover.deficits[rows] += _LEAST_LEAD * _largest(cover.gains[rows], items)
                    rows += 1
    return rows


@inner
def _state_row(planner: Planner, user: int, index: int, comparison: Comparison, items: int, row: int) -> None:
    task, scratch, cover = planner.task, planner.scratch, planner.cover
    state, attribute, attacker = task.states[index], comparison.attribute, comparison.attacker
    own, own_gain = lead(state, comparison, user), gain(state, attribute, attacker, user, degree(state, user))
    received = own * max(1 / own_gain - scratch.echo_totals[index, attribute, attacker], 0.0) if own_gain else own
    for item in range(items):
        other, seat = scratch.items[item], scratch.seats[index, item]
        worth = sent(state, comparison, other, wide(seat == NONE))
        if seat != NONE:
            worth -= scratch.echo[index, attribute, attacker, seat] * own
            worth *= scratch.grip[index, attribute, attacker, seat]
        worth = -worth if cover.removals[item] else worth
        if cover.removals[item] == (seat == NONE):  # This state already has the edit.
            if cover.costs[item] == 0:
                worth = 0.0
            received -= worth
        if task.discreet and not holds_any(state.public, attribute, other):
            worth = min(worth, 0.0)
        cover.gains[row, item] = worth
    cover.deficits[row] = -received
