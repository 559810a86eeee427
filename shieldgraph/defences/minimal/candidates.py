"""Which decoys to try for a user, and which edits come into question for each."""

from shieldgraph.arrays import NONE
from shieldgraph.compiled import inner, wide
from shieldgraph.defences.ledger import Ledger, has_room, price
from shieldgraph.defences.limits import NEVER
from shieldgraph.defences.minimal.book import Book, asks
from shieldgraph.defences.minimal.cover import Cover
from shieldgraph.defences.minimal.desk import ALONE, MAX_DECOYS, MAX_NEARBY, Desk, Task
from shieldgraph.defences.minimal.messages import World
from shieldgraph.defences.minimal.senders import Senders, sender_at, supply
from shieldgraph.graph import in_row, place_in_row

_OWN_DECOYS, _STRONG_DECOYS, _NEARBY_DECOYS = 3, 2, 10
_BYSTANDER_APPEAL, _KEPT_APPEAL = 0.85, 1.2


@inner
def offer(task: Task, desk: Desk, cover: Cover, ledger: Ledger, book: Book, user: int, other: int, count: int) -> int:
    """List the edit with `other` if it is new, allowed and fits. Returns the new number of items."""
    listed = desk.item_of[other] < count and desk.items[desk.item_of[other]] == other
    if listed or count == len(desk.items):
        return count
    removal = in_row(ledger.indptr, ledger.indices, user, other)
    cost, shared = price(ledger, user, other, removal), asks(book, other, user)
    if cost == NEVER or not (shared or has_room(ledger, other, removal)):
        return count
    desk.items[count], desk.item_of[other] = other, count
    cover.costs[count], cover.removals[count] = 0.0 if shared else cost, removal
    cover.appeal[count] = _BYSTANDER_APPEAL if task.bystanders[other] else 1.0
    for index in range(task.world_count):
        indptr, indices = task.worlds[index].indptr, task.worlds[index].indices
        place = place_in_row(indptr, indices, user, other)
        present = place < indptr[user + 1] and indices[place] == other
        desk.seats[index, count] = place - indptr[user] if present else NONE
    return count + 1


@inner
def offer_standing(task: Task, desk: Desk, cover: Cover, ledger: Ledger, book: Book, user: int) -> int:
    """The edits that serve any decoy: the user's earlier steps, which disturb others least, and their friends."""
    count = wide(0)
    for row in range(book.starts[user], book.starts[user + 1]):
        count = offer(task, desk, cover, ledger, book, user, wide(book.friends[row]), count)
    for item in range(count):
        cover.appeal[item] = _KEPT_APPEAL
    for place in range(ledger.indptr[user], ledger.indptr[user + 1]):
        count = offer(task, desk, cover, ledger, book, user, wide(ledger.indices[place]), count)
    return count


@inner
def offer_senders(
    task: Task,
    desk: Desk,
    cover: Cover,
    ledger: Ledger,
    book: Book,
    senders: Senders,
    user: int,
    attribute: int,
    wanted: int,
    nearby: int,
    count: int,
) -> int:
    """The strangers who send the attribute's chosen decoy: those nearby, and the head of each queue."""
    world, decoy = task.worlds[ALONE], desk.chosen[attribute]
    for place in range(nearby):
        if _speaks_for(world, attribute, desk.nearby[place]) == decoy:
            count = offer(task, desk, cover, ledger, book, user, desk.nearby[place], count)
    if ledger.friends_of_friends or ledger.add_cost == NEVER:
        return count
    for line in range(len(senders.attackers)):
        turn, goal = wide(0), wanted * (1 if ledger.spread == 1 else 40)
        while goal > 0:
            sender = sender_at(senders, world, ledger, attribute, line, decoy, turn)
            if sender == NONE:
                break
            count, turn = offer(task, desk, cover, ledger, book, user, sender, count), turn + 1
            item = desk.item_of[sender]
            if item < count and desk.items[item] == sender and not cover.removals[item]:
                # One who is listed as dear leaves room for another.
                goal -= cover.costs[item] <= ledger.add_cost or ledger.listed_indptr[-1] == 0
    return count


@inner
def find_nearby(desk: Desk, ledger: Ledger, user: int) -> int:
    count = wide(0)
    if ledger.add_cost == NEVER:
        return count
    for place in range(ledger.listed_indptr[user], ledger.listed_indptr[user + 1]):
        if ledger.listed_costs[place] < NEVER:
            count = _note_nearby(desk, ledger, wide(ledger.listed_friends[place]), count)
    if ledger.friends_of_friends:
        for place in range(ledger.indptr[user], ledger.indptr[user + 1]):
            friend = ledger.indices[place]
            for onward in range(ledger.indptr[friend], min(ledger.indptr[friend + 1], ledger.indptr[friend] + 2048)):
                count = _note_nearby(desk, ledger, wide(ledger.indices[onward]), count)
    return count


@inner
def find_decoys(
    task: Task, desk: Desk, ledger: Ledger, senders: Senders, user: int, attribute: int, wanted: int, nearby: int
) -> int:
    """Fill `desk.decoys`: values that the user's friends already suggest, then those that strangers send best."""
    count = wide(0)
    for index in range(task.world_count - 1, -1, -1):
        values, scores = task.worlds[index].values[attribute, user], task.worlds[index].scores[attribute, user]
        for attacker in range(len(values)):
            for place in range(values.shape[1]):
                if values[attacker, place] != NONE:
                    desk.tally[values[attacker, place]] += scores[attacker, place] / scores[attacker, 0]
        count = _take_best(task, desk, user, attribute, wide(_OWN_DECOYS if index == ALONE else 1), count)
    if not (ledger.friends_of_friends or ledger.add_cost == NEVER):
        for line in range(len(senders.attackers)):
            for value in range(len(desk.tally)):
                desk.tally[value] = supply(senders, attribute, line, value, wanted)
            tries = wide(_STRONG_DECOYS if ledger.spread == 1 else _NEARBY_DECOYS // 2)
            count = _take_best(task, desk, user, attribute, tries, count)
    for place in range(nearby):
        value = _speaks_for(task.worlds[ALONE], attribute, desk.nearby[place])
        if value != NONE:
            desk.tally[value] += 1
    return _take_best(task, desk, user, attribute, wide(_NEARBY_DECOYS), count) if nearby else count


@inner
def _take_best(task: Task, desk: Desk, user: int, attribute: int, tries: int, count: int) -> int:
    """Add the best of the tallied values to the decoys, and clear the tally."""
    for place in range(task.secrets.starts[attribute, user], task.secrets.starts[attribute, user + 1]):
        desk.tally[task.secrets.values[place]] = 0
    for _ in range(tries):
        best, most = NONE, 0.0
        for value in range(len(desk.tally)):
            if desk.tally[value] > most:
                best, most = value, desk.tally[value]
        if best == NONE or count == MAX_DECOYS:
            break
        desk.tally[best], desk.decoys[count], new = 0, best, True
        for place in range(count):
            new &= desk.decoys[place] != best
        count += new
    for value in range(len(desk.tally)):
        desk.tally[value] = 0
    return count


@inner
def _note_nearby(desk: Desk, ledger: Ledger, other: int, count: int) -> int:
    noted = desk.nearby_of[other] < count and desk.nearby[desk.nearby_of[other]] == other
    if noted or count == MAX_NEARBY or ledger.edits_left[other] <= 0:
        return count
    desk.nearby[count], desk.nearby_of[other] = other, count
    return count + 1


@inner
def _speaks_for(world: World, attribute: int, user: int) -> int:
    """The first attacker's guess, which for a public user is all but always their own value."""
    return world.values[attribute, user, 0, 0]
