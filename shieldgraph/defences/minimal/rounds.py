"""One round of planning: users in shards that are planned independently, then checked against each other."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.cover import Cover
from shieldgraph.defences.minimal.messages import Holdings, PanelState
from shieldgraph.defences.minimal.planner import plan_users
from shieldgraph.defences.minimal.scratch import ALONE, MAX_NEARBY, TOGETHER, Planner, Scratch, Task
from shieldgraph.defences.minimal.senders import Senders
from shieldgraph.defences.minimal.step_log import StepLog
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Floats, Ints, Labels, Mask, Plans, holders, mask_of, with_more
from shieldgraph.runtime.progress import track

SHARD_SIZE = 8192
_MAX_SHARDS = 32
_THIN_MARGIN, _WIDE_MARGIN, _SPARE_FRIENDS = 0.003, 0.03, 0.15


@dataclass(frozen=True)
class _Common:
    """What all shards read. It holds no private value."""

    states: tuple[PanelState, ...]
    ledger: Ledger
    plans: Plans
    bystanders: Mask
    discreet: bool


@dataclass(frozen=True)
class _Shard:
    users: Ints
    secrets: list[Labels]
    guarded: Mask
    """By user and attribute: it need not be hidden, but the plan must not give it away any more than now."""
    margins: Floats
    senders: Senders


def replan(
    request: Request,
    states: tuple[PanelState, ...],
    ledger: Ledger,
    plans: Plans,
    waiting: Mask,
    failures: Ints,
    discreet: bool,
) -> Plans:
    """New plans for the `waiting` users beside everyone else's, with more margin for those that have failed."""
    bystanders = holders(request.secrets, request.private) & ~holders(request.secrets)
    public = [request.panel.view.public[name] for name in request.secrets]
    most = _MAX_SHARDS
    while waiting.any():
        users = np.flatnonzero(waiting).astype(np.int32)
        users = users[np.argsort(-request.graph.degrees[users], kind="stable")]  # The hardest choose first.
        # The number of shards depends on the job alone, so the result does not depend on the number of workers.
        count = min(-(-len(users) // SHARD_SIZE), most)
        others = plans.for_users(~waiting)
        senders = Senders.for_shards(
            public, states[ALONE], ledger.after(others.edits), count, 1024 + len(users) // count
        )
        shards = (_shard(request, users[index::count].copy(), failures, senders[index]) for index in range(count))
        parts = request.panel.workers.map(
            _plan_shard, _Common(states, ledger.after(plans.edits), plans, bystanders, discreet), shards
        )
        fresh = Plans.joined(track(parts, "Planning", count))
        waiting = np.zeros_like(waiting)
        if count > 1:
            steps = np.concatenate([[others.users, others.friends], [fresh.users, fresh.friends]], axis=1)
            waiting[steps[0][~ledger.admits(*steps)]] = True
        plans, most = Plans.joined([others, fresh.for_users(~waiting)]), max(count // 2, 1)
    return plans


def margins(degrees: Ints, failures: Ints) -> Floats:
    """By user, attempt and state: the share by which the decoy must lead, as the messages are estimates.

    Their error is a small part of one friend's message. If no plan fits, a second attempt asks for the least.
    """
    shares = np.full((len(degrees), 2, 2), _THIN_MARGIN)
    shares[:, 0, ALONE] += _SPARE_FRIENDS / np.maximum(degrees, 1)
    shares[:, 0, TOGETHER] = _WIDE_MARGIN
    shares[:, :, TOGETHER] *= 1 + 2 * failures[:, None]
    return shares


def _shard(request: Request, users: Ints, failures: Ints, senders: Senders) -> _Shard:
    chosen = mask_of(users, len(failures))
    own = [each.for_users(chosen) for each in with_more(request.secrets, request.private).values()]
    guarded = np.stack([~told.labelled[users] for told in request.secrets.values()], axis=1)
    return _Shard(users, own, guarded, margins(request.graph.degrees[users], failures[users]), senders)


def _plan_shard(common: _Common, shard: _Shard) -> Plans:
    alone, together, ledger = common.states[0], common.states[-1], common.ledger.after(Plans.none().edits)
    user_count, users = len(ledger.edits_left), shard.users
    friends = np.maximum(*(state.indptr[users + 1] - state.indptr[users] for state in (alone, together)))
    budget = ledger.edits_left[users] + common.plans.lengths(user_count)[users]
    longest = np.minimum(budget, 64 + 4 * friends)  # So that a huge budget does not reserve huge arrays.
    items = int(2 * friends.max() + 2 * MAX_NEARBY)
    truths = int(sum(np.diff(labels.indptr).max() for labels in shard.secrets))
    log = StepLog.from_plans(common.plans, user_count, int((longest + friends).sum() + len(common.plans)))
    task = Task(
        (alone, together), len(common.states), Holdings.from_labels(shard.secrets), common.bystanders, common.discreet
    )
    scratch = Scratch.sized(alone, shard.senders.starts.shape[2], int(friends.max()), items)
    planner = Planner(task, scratch, Cover.sized(2 * truths * len(alone.rules), items), ledger, log, shard.senders)
    plan_users(planner, users, longest, shard.guarded, shard.margins)
    return log.written()
