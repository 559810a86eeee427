"""People may decline. So any method's additions become lists with reserves, and the answers are simulated."""

from dataclasses import replace

import numpy as np

from shieldgraph.defences.asking.answers import draw_answers
from shieldgraph.defences.asking.candidates import candidates_for
from shieldgraph.defences.asking.grouping import Likeness, grouped
from shieldgraph.defences.asking.reserves import in_order
from shieldgraph.defences.chance import keyed_random
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Request
from shieldgraph.model import Edits, Ints, Lists, Mask, Plans, Secrets, among, mask_of, pair_keys

DRAWS = 3
"""Of everyone's answers. Each costs a run of all the attackers."""
_FEWEST_DRAWS = 2
_SPARE, _CHOICE = 3, 2
"""A list's candidates would do for so many acceptances more than it needs, so many times over."""
_LEAST_ACCEPTANCE = 0.05


def as_requests(advice: Advice, request: Request) -> Advice:
    """A method's advice, with lists in place of its additions, and some ways in which they may be filled."""
    plans = advice.plans
    removing = request.graph.are_friends(plans.users, plans.friends)
    if request.limits.acceptance.certain or (removing.all() and not len(request.standing.lists)):
        return replace(advice, plans=plans.where(removing | _within_cap(plans, request)))
    lists = _lists(advice.secrets, plans.where(~removing), plans.where(removing).edits, request)
    return answered(replace(advice, plans=plans.where(removing), lists=lists), request)


def answered(advice: Advice, request: Request) -> Advice:
    """With its lists filled afresh. Any change to the lists changes all the answers."""
    lists, graph = advice.lists, request.graph
    if not len(lists):
        return replace(advice, other_plans=())
    removals = advice.plans.where(graph.are_friends(advice.plans.users, advice.plans.friends))
    room = Ledger.open(graph, request.limits).after(removals.edits).edits_left
    random = keyed_random(request, request.private, purpose=f"answers to {len(lists.friends)} on {len(lists)}")
    thinned = graph.edited(removals.edits)
    count = _FEWEST_DRAWS if request.is_large else DRAWS
    draws = [draw_answers(lists, thinned, room, request.limits.acceptance, random) for _ in range(count)]
    first, *others = (Plans.joined([lists.requests.where(each.accepted), removals]) for each in draws)
    sent = np.mean([np.count_nonzero(each.asked) for each in draws])
    return replace(advice, plans=first, other_plans=tuple(others), requests_sent=float(sent))


def _lists(secrets: Secrets, additions: Plans, removals: Edits, request: Request) -> Lists:
    graph, limits = request.graph, request.limits
    random = keyed_random(request, request.private, purpose="reserves")
    ledger, likeness = Ledger.open(graph, limits).after(removals), Likeness.from_request(request, secrets)
    standing = request.standing.planned(graph.user_count)
    additions = additions.for_users(~standing)
    carried = _carried_over(additions, request, likeness, ledger)
    fresh = additions.for_users(~mask_of(carried.users, graph.user_count))
    chosen = Lists.joined(grouped(fresh, likeness, graph, random), carried)

    compared = likeness.compared(graph, Plans(chosen.users, chosen.friends[chosen.starts[:-1]]))
    requests = (chosen.needed + _SPARE) / max(limits.acceptance.stranger, _LEAST_ACCEPTANCE)
    sizes = np.minimum(_CHOICE * requests, graph.user_count).astype(np.int32) * ~standing[chosen.users]
    lists, oddness = candidates_for(chosen, sizes, likeness, compared, ledger, random)

    unasked = ~among(pair_keys(lists.requests.users, lists.friends), request.earlier.declined.edits.keys)
    firsts = lists.counts(unasked & (lists.positions <= chosen.lengths.repeat(lists.lengths)))
    lists, firsts = lists.keeping(unasked), firsts[lists.counts(unasked) > 0]
    return in_order(lists, firsts, oddness[unasked], graph.edited(removals), ledger.edits_left, limits, random)


def _carried_over(additions: Plans, request: Request, likeness: Likeness, ledger: Ledger) -> Lists:
    """Those that worked on a first try, and those of an earlier snapshot that have not been acted on."""
    unsent = request.earlier.unsent_lists(additions, request.graph.user_count)
    lists = Lists.joined(request.standing.lists, unsent)
    blanks = likeness.blanks[lists.friends]  # Some may have begun or ceased to show a value since.
    alike = blanks == blanks[lists.starts[:-1]].repeat(lists.lengths)
    return lists.keeping(alike & np.isfinite(ledger.prices(lists.requests.users, lists.friends)))


def _within_cap(plans: Plans, request: Request) -> Mask:
    """The additions that fit `max_requests`, for whoever sends them and whoever is sent them."""
    adds = np.flatnonzero(~request.graph.are_friends(plans.users, plans.friends))
    if (most := request.limits.max_requests) is not None:
        for ends in (plans.users, plans.friends):
            adds = adds[_ranks(ends[adds]) < most]
    return mask_of(adds, len(plans))


def _ranks(keys: Ints) -> Ints:
    """How many equal keys come before each."""
    order = np.argsort(keys, kind="stable")
    return (np.arange(len(keys)) - np.searchsorted(keys[order], keys[order]))[np.argsort(order)]
