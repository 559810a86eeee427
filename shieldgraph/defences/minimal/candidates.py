"""Which decoys to try for a user, and which edits come into question for each."""

from shieldgraph.defences.ledger import Ledger, has_room, price
from shieldgraph.defences.limits import NEVER
from shieldgraph.defences.minimal.messages import PanelState
from shieldgraph.defences.minimal.scratch import ALONE, MAX_DECOYS, MAX_NEARBY, Planner, Scratch, Task
from shieldgraph.defences.minimal.senders import sender_at, supply
from shieldgraph.defences.minimal.step_log import asks
from shieldgraph.model import NONE, in_row, place_in_row
from shieldgraph.runtime.compiled import inner, wide

_OWN_DECOYS, _STRONG_DECOYS, _NEARBY_DECOYS = 3, 2, 10
_BYSTANDER_APPEAL, _KEPT_APPEAL = 0.85, 1.2


@inner
def offer(planner: Planner, user: int, other: int, count: int) -> int:
    """List the edit with `other` if it is new, allowed and fits. Returns the new number of items."""
    task, scratch, cover, ledger, log, _ = planner
    listed = scratch.item_of[other] < count and scratch.items[scratch.item_of[other]] == other
    if listed or count == len(scratch.items):
        return count
    removal = in_row(ledger.indptr, ledger.indices, user, other)
    cost, shared = price(ledger, user, other, removal), asks(log, other, user)
    if cost == NEVER or not (shared or has_room(ledger, other, removal)):
        return count
    scratch.items[count], scratch.item_of[other] = other, count
    cover.costs[count], cover.removals[count] = 0.0 if shared else cost, removal
    cover.appeal[count] = _BYSTANDER_APPEAL if task.bystanders[other] else 1.0
    for index in range(task.state_count):
        indptr, indices = task.states[index].indptr, task.states[index].indices
        place = place_in_row(indptr, indices, user, other)
        present = place < indptr[user + 1] and indices[place] == other
        scratch.seats[index, count] = place - indptr[user] if present else NONE
    return count + 1


@inner
def offer_standing(planner: Planner, user: int) -> int:
    """The edits that serve any decoy: the user's earlier steps, which disturb others least, and their friends."""
    cover, ledger, log = planner.cover, planner.ledger, planner.log
    count = wide(0)
    for row in range(log.starts[user], log.starts[user + 1]):
        count = offer(planner, user, wide(log.friends[row]), count)
    for item in range(count):
        cover.appeal[item] = _KEPT_APPEAL
    for place in range(ledger.indptr[user], ledger.indptr[user + 1]):
        count = offer(planner, user, wide(ledger.indices[place]), count)
    return count


@inner
def offer_senders(planner: Planner, user: int, attribute: int, wanted: int, nearby: int, count: int) -> int:
    """The strangers who send the attribute's chosen decoy: those nearby, and the head of each queue."""
    task, scratch, cover, ledger, _, senders = planner
    state, decoy = task.states[ALONE], scratch.chosen[attribute]
    for place in range(nearby):
        if _speaks_for(state, attribute, scratch.nearby[place]) == decoy:
            count = offer(planner, user, scratch.nearby[place], count)
    if ledger.friends_of_friends or ledger.add_cost == NEVER:
        return count
    for line in range(len(senders.attackers)):
        turn, goal = wide(0), wanted * (1 if ledger.spread == 1 else 40)
        while goal > 0:
            sender = sender_at(senders, state, ledger, attribute, line, decoy, turn)
            if sender == NONE:
                break
            count, turn = offer(planner, user, sender, count), turn + 1
            item = scratch.item_of[sender]
            if item < count and scratch.items[item] == sender and not cover.removals[item]:
                # One who is listed as dear leaves room for another.
                goal -= cover.costs[item] <= ledger.add_cost or ledger.listed_indptr[-1] == 0
    return count


@inner
def find_nearby(scratch: Scratch, ledger: Ledger, user: int) -> int:
    count = wide(0)
    if ledger.add_cost == NEVER:
        return count
    for place in range(ledger.listed_indptr[user], ledger.listed_indptr[user + 1]):
        if ledger.listed_costs[place] < NEVER:
            count = _note_nearby(scratch, ledger, wide(ledger.listed_friends[place]), count)
    if ledger.friends_of_friends:
        for place in range(ledger.indptr[user], ledger.indptr[user + 1]):
            friend = ledger.indices[place]
            for onward in range(ledger.indptr[friend], min(ledger.indptr[friend + 1], ledger.indptr[friend] + 2048)):
                count = _note_nearby(scratch, ledger, wide(ledger.indices[onward]), count)
    return count


@inner
def find_decoys(planner: Planner, user: int, attribute: int, wanted: int, nearby: int) -> int:
    """Fill `scratch.decoys`: values that the user's friends already suggest, then those that strangers send best."""
    task, scratch, _, ledger, _, senders = planner
    count = wide(0)
    for index in range(task.state_count - 1, -1, -1):
        values, scores = task.states[index].values[attribute, user], task.states[index].scores[attribute, user]
        for attacker in range(len(values)):
            for place in range(values.shape[1]):
                if values[attacker, place] != NONE:
                    scratch.tally[values[attacker, place]] += scores[attacker, place] / scores[attacker, 0]
        count = _take_best(task, scratch, user, attribute, wide(_OWN_DECOYS if index == ALONE else 1), count)
    if not (ledger.friends_of_friends or ledger.add_cost == NEVER):
        for line in range(len(senders.attackers)):
            for value in range(len(scratch.tally)):
                scratch.tally[value] = supply(senders, attribute, line, value, wanted)
            tries = wide(_STRONG_DECOYS if ledger.spread == 1 else _NEARBY_DECOYS // 2)
            count = _take_best(task, scratch, user, attribute, tries, count)
    for place in range(nearby):
        value = _speaks_for(task.states[ALONE], attribute, scratch.nearby[place])
        if value != NONE:
            scratch.tally[value] += 1
    return _take_best(task, scratch, user, attribute, wide(_NEARBY_DECOYS), count) if nearby else count


@inner
def _take_best(task: Task, scratch: Scratch, user: int, attribute: int, tries: int, count: int) -> int:
    """Add the best of the tallied values to the decoys, and clear the tally."""
    for place in range(task.secrets.starts[attribute, user], task.secrets.starts[attribute, user + 1]):
        scratch.tally[task.secrets.values[place]] = 0
    for _ in range(tries):
        best, most = NONE, 0.0
        for value in range(len(scratch.tally)):
            if scratch.tally[value] > most:
                best, most = value, scratch.tally[value]
        if best == NONE or count == MAX_DECOYS:
            break
        scratch.tally[best], scratch.decoys[count], new = 0, best, True
        for place in range(count):
            new &= scratch.decoys[place] != best
        count += new
    for value in range(len(scratch.tally)):
        scratch.tally[value] = 0
    return count


@inner
def _note_nearby(scratch: Scratch, ledger: Ledger, other: int, count: int) -> int:
    noted = scratch.nearby_of[other] < count and scratch.nearby[scratch.nearby_of[other]] == other
    if noted or count == MAX_NEARBY or ledger.edits_left[other] <= 0:
        return count
    scratch.nearby[count], scratch.nearby_of[other] = other, count
    return count + 1


@inner
def _speaks_for(state: PanelState, attribute: int, user: int) -> int:
    """The first attacker's guess, which for a public user is all but always their own value."""
    return state.values[attribute, user, 0, 0]
