"""Everyone's steps while they are being planned. A pair that both ends need is charged once."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.ledger import Ledger, spend
from shieldgraph.model import NONE, Ints, Mask, Plans, in_row, offsets
from shieldgraph.runtime.compiled import compiled, inner, wide


class StepLog(NamedTuple):
    users: Ints
    friends: Ints
    standing: Mask
    used: Ints
    """One number: the rows written so far."""
    starts: Ints
    """Where each user's steps from before this round begin."""
    latest: Ints
    """For each user, the last row with them as the friend;"""
    earlier: Ints
    """and for each row, the one before it with the same friend."""

    @classmethod
    def from_plans(cls, plans: Plans, user_count: int, spare_rows: int) -> StepLog:
        users, friends, earlier = np.empty((3, len(plans) + spare_rows), np.int32)
        starts, latest = offsets(plans.lengths(user_count)), np.full(user_count, NONE, np.int32)
        log = cls(users, friends, np.zeros(len(users), bool), np.zeros(1, np.int64), starts, latest, earlier)
        _copy(log, plans.users, plans.friends)
        return log

    def written(self) -> Plans:
        """The plans made since the log was opened."""
        rows = slice(self.starts[-1], self.used[0])
        return Plans.from_steps(self.users[rows], self.friends[rows])


@inner
def asks(log: StepLog, other: int, user: int) -> bool:
    """Whether the plan of `other` has a step with `user`."""
    row = log.latest[user]
    while row != NONE and not (log.standing[row] and log.users[row] == other):
        row = log.earlier[row]
    return row != NONE


@inner
def withdraw(log: StepLog, ledger: Ledger, user: int) -> None:
    for row in range(log.starts[user], log.starts[user + 1]):
        log.standing[row] = False
        _charge(log, ledger, user, wide(log.friends[row]), wide(-1))


@inner
def enter(log: StepLog, ledger: Ledger, user: int, friend: int) -> None:
    _write(log, user, friend)
    _charge(log, ledger, user, friend, wide(1))


@inner
def _charge(log: StepLog, ledger: Ledger, user: int, friend: int, times: int) -> None:
    if not asks(log, friend, user):
        spend(ledger, user, friend, in_row(ledger.indptr, ledger.indices, user, friend), times)


@inner
def _write(log: StepLog, user: int, friend: int) -> None:
    row = log.used[0]
    log.users[row], log.friends[row], log.standing[row] = user, friend, True
    log.earlier[row], log.latest[friend] = log.latest[friend], row
    log.used[0] += 1


@compiled
def _copy(log: StepLog, users: Ints, friends: Ints) -> None:
    for row in range(len(users)):
        _write(log, wide(users[row]), wide(friends[row]))
