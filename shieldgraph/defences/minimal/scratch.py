"""What the compiled planner reads, and the scratch space in which it plans one user at a time."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.cover import Cover
from shieldgraph.defences.minimal.messages import Holdings, PanelState
from shieldgraph.defences.minimal.senders import Senders
from shieldgraph.defences.minimal.step_log import StepLog
from shieldgraph.model import NONE, Floats, Ints, Mask

ALONE, TOGETHER = range(2)
MAX_DECOYS = 24
MAX_NEARBY = 8192


class Task(NamedTuple):
    states: tuple[PanelState, PanelState]
    """A plan must work `ALONE`, on the unedited graph, and `TOGETHER` with everyone's plans."""
    state_count: int
    """1 until the attackers have been run on an edited graph."""
    secrets: Holdings
    bystanders: Mask
    """Users who have something to hide and get no advice."""
    discreet: bool


class Scratch(NamedTuple):
    items: Ints
    """The user at the other end of each candidate edit."""
    item_of: Ints
    """For each user, their place in `items` if they are there; else anything."""
    seats: Ints
    """By state and item: its place among the user's friends in that state, or `NONE`."""
    nearby: Ints
    """Strangers who come into question whatever their strength: friends of friends, or listed as cheap."""
    nearby_of: Ints
    mutual: Ints
    echo: Floats
    """By state, attribute, attacker and friend."""
    grip: Floats
    echo_totals: Floats
    tally: Floats
    """For each value, its promise as a decoy."""
    decoys: Ints
    chosen: Ints
    """For each attribute, its decoy."""
    plan: Ints

    @classmethod
    def sized(cls, state: PanelState, values: int, friends: int, items: int) -> Scratch:
        attributes, users, attackers = state.returns.shape
        return cls(
            items=np.zeros(items, np.int64),
            item_of=np.zeros(users, np.int32),
            seats=np.zeros((2, items), np.int64),
            nearby=np.zeros(MAX_NEARBY, np.int64),
            nearby_of=np.zeros(users, np.int32),
            mutual=np.zeros(friends, np.int64),
            echo=np.zeros((2, attributes, attackers, friends)),
            grip=np.zeros((2, attributes, attackers, friends)),
            echo_totals=np.zeros((2, attributes, attackers)),
            tally=np.zeros(values),
            decoys=np.zeros(MAX_DECOYS, np.int64),
            chosen=np.full(attributes, NONE),
            plan=np.zeros(items, np.int64),
        )


class Planner(NamedTuple):
    task: Task
    scratch: Scratch
    cover: Cover
    ledger: Ledger
    log: StepLog
    senders: Senders
