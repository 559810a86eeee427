"""Put the candidates in order, and keep as many as make each list nearly sure to be filled."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.chance import dice_from, roll
from shieldgraph.defences.limits import Limits
from shieldgraph.evidence.ties.kinds import CROWD
from shieldgraph.model import NONE, Floats, Graph, Ints, Lists, Mask, mask_of, pair_keys
from shieldgraph.runtime.compiled import compiled, inner, wide

_RUNS_OUT = 0.01  # The chance of it, at which a list is long enough.
_RIVALS = 6  # Candidates, drawn by lot, of whom the best comes next. The best of all would be a type of their own.
_EASE = 16.0  # How much oddness a sure acceptance makes up for.
_FIRST_ACCEPTANCE = 2  # What it costs beyond any later one, when a user's requests are shared out among their lists.
_SLACK = 1.5  # Standard deviations, by which what someone is expected to accept stays below their room in K.


class _Task(NamedTuple):
    indptr: Ints
    indices: Ints
    users: Ints
    needed: Ints
    starts: Ints
    friends: Ints
    """The candidates. Each list's are put in order where they lie."""
    oddness: Floats
    firsts: Ints
    """For each list, how many of its candidates come first as they are."""
    stranger: float
    mutual: float
    most: int


class _People(NamedTuple):
    """For each user, as someone who may be asked."""

    spare: Ints
    """Their room in K, beside their own plan."""
    listings: Ints
    expected: Floats
    """How many requests they will accept."""
    listed_by: Ints
    known_to: Ints
    known: Floats
    """How many mutual friends they are expected to have with the user `known_to`, leaving out the current list."""
    linked_on: Ints
    links: Floats
    """The same, among those who accept on the list `linked_on`."""


def in_order(
    candidates: Lists,
    firsts: Ints,
    oddness: Floats,
    graph: Graph,
    room: Ints,
    limits: Limits,
    random: np.random.Generator,
) -> Lists:
    """`graph` and `room` are after the removals. Each list's `firsts` keep their places."""
    users, needed, count = candidates.users, candidates.needed, graph.user_count
    most = int(min(count if limits.max_requests is None else limits.max_requests, count))
    entries = candidates.starts, candidates.friends.copy(), oddness.astype(np.float32), firsts
    chances = float(limits.acceptance.stranger), float(limits.acceptance.mutual)
    task = _Task(graph.indptr, graph.indices, users, needed, *entries, *chances, most)
    spare = room - np.bincount(users, needed, count).astype(np.int32)
    listed_by, known_to, linked_on = np.full((3, count), NONE, np.int32)
    expected, known, links = np.zeros((3, count), np.float32)
    people = _People(spare, np.zeros(count, np.int32), expected, listed_by, known_to, known, linked_on, links)
    # Lists that were made before have first call on people's room.
    turns = np.lexsort((random.permutation(count)[users], ~mask_of(users[firsts > needed], count)[users]))
    weights, kept = np.bincount(users, needed + _FIRST_ACCEPTANCE, count), np.zeros(len(oddness), bool)
    scratch = np.zeros(needed.max(initial=0) + 1), np.zeros(candidates.lengths.max(initial=0))
    _order_all(task, people, turns, weights, kept, scratch, dice_from(random))
    made = Lists(users, needed, candidates.lengths, task.friends).keeping(kept)
    # Two people who are on each other's lists can become friends only once.
    _, first = np.unique(pair_keys(made.requests.users, made.friends), return_index=True)
    return made.keeping(mask_of(first, len(made.friends)))


@compiled
def _order_all(
    task: _Task, people: _People, turns: Ints, weights: Floats, kept: Mask, scratch: tuple[Floats, Floats], dice: Ints
) -> None:
    latest, left = NONE, 0
    for place in turns:
        user, weight = wide(task.users[place]), task.needed[place] + _FIRST_ACCEPTANCE
        if user != latest:
            latest, left = user, task.most
            for friend in task.indices[task.indptr[user] : task.indptr[user + 1]]:
                _introduce(task, people.known_to, people.known, wide(friend), user, 1.0)
        share = min(max(int(left * weight / weights[user] + 0.5), task.needed[place]), left)
        length = _order(task, people, wide(place), wide(share), scratch, dice)
        for entry in range(task.starts[place], task.starts[place] + length):
            kept[entry] = True
        left -= length
        weights[user] -= weight


@inner
def _order(task: _Task, people: _People, place: int, most: int, scratch: tuple[Floats, Floats], dice: Ints) -> int:
    """Entry by entry, it follows the chance of each number of acceptances so far. Returns the list's length."""
    user, needed, (states, accepting) = wide(task.users[place]), task.needed[place], scratch
    first, stop, count, accepted = task.starts[place], task.starts[place + 1], 0, 1e-9
    for so_far in range(needed + 1):
        states[so_far] = so_far == 0
    for entry in range(first, stop):
        if count == most or 1 - states[needed] <= _RUNS_OUT:
            break
        if entry >= first + task.firsts[place]:
            _swap(task, entry, _best(task, people, place, entry, accepted, dice))
        other = wide(task.friends[entry])
        likeliest = _chance(task, people, place, other, accepted, wide(needed - 1))
        if not (likeliest and _has_room(task, people, user, other)):
            continue
        _swap(task, first + count, entry)
        accepting[count] = 0
        for so_far in range(needed - 1, -1, -1):
            moved = states[so_far] * _chance(task, people, place, other, accepted, wide(so_far))
            states[so_far] -= moved
            states[so_far + 1] += moved
            accepting[count] += moved
        people.listed_by[other] = user
        people.listings[other] += 1
        people.expected[other] += accepting[count]
        _introduce(task, people.linked_on, people.links, other, place, accepting[count])
        accepted += accepting[count]
        count += 1
    for at in range(count):
        _introduce(task, people.known_to, people.known, wide(task.friends[first + at]), user, accepting[at])
    return count


@inner
def _best(task: _Task, people: _People, place: int, start: int, accepted: float, dice: Ints) -> int:
    """Of some candidates from `start` on. A friend of those who are further up is the likelier to accept."""
    best, highest, so_far = start, -np.inf, wide(task.needed[place] > 1)
    for _ in range(_RIVALS):
        entry = start + int(roll(dice) * (task.starts[place + 1] - start))
        merit = _EASE * _chance(task, people, place, wide(task.friends[entry]), accepted, so_far) - task.oddness[entry]
        if merit > highest:
            best, highest = entry, merit
    return best


@inner
def _swap(task: _Task, one: int, other: int) -> None:
    task.friends[one], task.friends[other] = task.friends[other], task.friends[one]
    task.oddness[one], task.oddness[other] = task.oddness[other], task.oddness[one]


@inner
def _has_room(task: _Task, people: _People, user: int, other: int) -> bool:
    listings, expected, spare = people.listings[other], people.expected[other], people.spare[other]
    if people.listed_by[other] == user or listings >= task.most:
        return False
    return listings < spare or expected + _SLACK * np.sqrt(expected) + 1 <= spare


@inner
def _chance(task: _Task, people: _People, place: int, other: int, accepted: float, so_far: int) -> float:
    """That `other` accepts, when `so_far` on this list have. `accepted` is how many are expected to have."""
    known = min(people.known[other], 1.0) if people.known_to[other] == task.users[place] else 0.0
    linked = min(people.links[other] / accepted, 1.0) if people.linked_on[other] == place else 0.0
    return task.mutual + (task.stranger - task.mutual) * (1 - known) * (1 - linked) ** so_far


@inner
def _introduce(task: _Task, owners: Ints, amounts: Floats, friend: int, owner: int, amount: float) -> None:
    """Add to the amounts of `friend`'s friends. Those of an earlier owner count as zero."""
    start = task.indptr[friend]
    for other in task.indices[start : min(task.indptr[friend + 1], start + 4 * CROWD)]:
        amounts[other] = amount + (amounts[other] if owners[other] == owner else 0)
        owners[other] = owner
