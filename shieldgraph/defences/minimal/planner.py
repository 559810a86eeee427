"""Plan users one after another: for each promising decoy, state the covering problem and keep the cheapest answer."""

import numpy as np

from shieldgraph.arrays import NONE, Floats, Ints, Mask
from shieldgraph.attackers.ranking import CLEAR_LEAD
from shieldgraph.compiled import compiled, inner, wide
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import NEVER
from shieldgraph.defences.minimal.book import Book, enter, withdraw
from shieldgraph.defences.minimal.candidates import find_decoys, find_nearby, offer_senders, offer_standing
from shieldgraph.defences.minimal.cover import Cover, Size, solve
from shieldgraph.defences.minimal.desk import ALONE, Desk, Task
from shieldgraph.defences.minimal.messages import GAIN, Contest, degree, echoes, gain, holds, lead, sent
from shieldgraph.defences.minimal.senders import Senders
from shieldgraph.graph import mutual_friends

_EXACT_MARGIN = 2 * CLEAR_LEAD
_LEAST_LEAD = 1e-4  # As a share of the best single gain.
_MUCH_LARGER = 30  # A friend with this many times the user's friends passes nothing on through mutual ones.


@compiled
def plan_users(
    task: Task,
    desk: Desk,
    cover: Cover,
    ledger: Ledger,
    book: Book,
    senders: Senders,
    users: Ints,
    longest: Ints,
    guarded: Mask,
    margins: Floats,
) -> None:
    """Replace each user's plan in the book, with none if none fits. `margins` is by user, attempt and world."""
    for turn in range(len(users)):
        user = wide(users[turn])
        withdraw(book, ledger, user)
        _measure_echoes(task, desk, user)
        room, loss_room = wide(min(ledger.edits_left[user], longest[turn])), wide(ledger.losses_left[user])
        wanted, nearby = min(room, degree(task.worlds[ALONE], user) + 3) + 2, find_nearby(desk, ledger, user)
        steps = NONE
        for attempt in range(margins.shape[1]):
            standing, steps, cost = offer_standing(task, desk, cover, ledger, book, user), 0, 0.0
            # Attributes choose their decoys in turn; each problem holds the rows of all those before it.
            for attribute in range(len(desk.chosen)):
                if steps == NONE or not _has_secret(task, attribute, user):
                    continue
                best, kept, steps, least, cost = NONE, standing, NONE, cost, np.inf
                for trial in range(find_decoys(task, desk, ledger, senders, user, attribute, wanted, nearby)):
                    desk.chosen[attribute] = desk.decoys[trial]
                    items = offer_senders(
                        task, desk, cover, ledger, book, senders, user, attribute, wanted, nearby, kept
                    )
                    rows = _state_problem(
                        task, desk, cover, ledger, user, attribute, items, guarded[turn], margins[turn, attempt]
                    )
                    found, cost = solve(cover, Size(rows, items, room, loss_room), cost)
                    if found != NONE:
                        best, steps = desk.decoys[trial], found
                        for step in range(found):
                            desk.plan[step] = desk.items[cover.answer[step]]
                    if cost <= least:
                        break
                desk.chosen[attribute] = best
                if best != NONE and attribute + 1 < len(desk.chosen):
                    standing = offer_senders(
                        task, desk, cover, ledger, book, senders, user, attribute, wanted, nearby, kept
                    )
            if steps != NONE:
                break
        for step in range(steps):
            enter(book, ledger, user, desk.plan[step])


@inner
def _has_secret(task: Task, attribute: int, user: int) -> bool:
    return task.secrets.starts[attribute, user + 1] > task.secrets.starts[attribute, user]


@inner
def _largest(gains: Floats, items: int) -> float:
    largest = 0.0
    for item in range(items):
        largest = max(largest, gains[item])
    return largest


@inner
def _measure_echoes(task: Task, desk: Desk, user: int) -> None:
    for index in range(task.world_count):
        world = task.worlds[index]
        friends = degree(world, user)
        for place in range(friends):
            friend = wide(world.indices[world.indptr[user] + place])
            near = degree(world, friend) < _MUCH_LARGER * friends
            desk.mutual[place] = mutual_friends(world.indptr, world.indices, user, friend) if near else 0
        for attribute in range(len(desk.chosen)):
            for attacker in range(len(world.relays) * _has_secret(task, attribute, user)):
                echo, grip = desk.echo[index, attribute, attacker], desk.grip[index, attribute, attacker]
                total = echoes(world, attribute, attacker, user, desk.mutual, echo, grip)
                desk.echo_totals[index, attribute, attacker] = total


@inner
def _state_problem(
    task: Task,
    desk: Desk,
    cover: Cover,
    ledger: Ledger,
    user: int,
    last: int,
    items: int,
    guarded: Mask,
    margins: Floats,
) -> int:
    """One row for each world, attacker and true value of the attributes up to `last`. Returns their number."""
    rows, alone = wide(0), task.worlds[ALONE]
    for attribute in range(last + 1):
        for place in range(task.secrets.starts[attribute, user], task.secrets.starts[attribute, user + 1]):
            truth = wide(task.secrets.values[place])
            for attacker in range(len(alone.relays)):
                guess = wide(alone.values[attribute, user, attacker, 0])
                named = holds(task.secrets, attribute, user, guess)
                for index in range(task.world_count):
                    weight = 1 + (margins[index] if alone.relays[attacker, GAIN] else _EXACT_MARGIN)
                    # An attacker who is already wrong may stay wrong in its own way.
                    for decoy in (desk.chosen[attribute] if named or guess == NONE else guess, desk.chosen[attribute]):
                        _state_row(
                            task,
                            desk,
                            cover,
                            user,
                            index,
                            Contest(attribute, attacker, decoy, truth, weight),
                            items,
                            rows,
                        )
                        if decoy == desk.chosen[attribute] or cover.deficits[rows] <= 0:
                            break
                    if guarded[attribute]:
                        cover.deficits[rows] = min(cover.deficits[rows], 0.0)
                    elif named and ledger.add_cost < NEVER:  # Silence is not enough where a decoy can be had.
                        cover.deficits[rows] += _LEAST_LEAD * _largest(cover.gains[rows], items)
                    rows += 1
    return rows


@inner
def _state_row(
    task: Task, desk: Desk, cover: Cover, user: int, index: int, contest: Contest, items: int, row: int
) -> None:
    world, attribute, attacker = task.worlds[index], contest.attribute, contest.attacker
    own, own_gain = lead(world, contest, user), gain(world, attribute, attacker, user, degree(world, user))
    received = own * max(1 / own_gain - desk.echo_totals[index, attribute, attacker], 0.0) if own_gain else own
    for item in range(items):
        other, seat = desk.items[item], desk.seats[index, item]
        worth = sent(world, contest, other, wide(seat == NONE))
        if seat != NONE:
            worth -= desk.echo[index, attribute, attacker, seat] * own
            worth *= desk.grip[index, attribute, attacker, seat]
        worth = -worth if cover.removals[item] else worth
        if cover.removals[item] == (seat == NONE):  # This world already has the edit.
            if cover.costs[item] == 0:
                worth = 0.0
            received -= worth
        cover.gains[row, item] = worth
    cover.deficits[row] = -received
