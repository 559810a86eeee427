"""Everyone's steps while they are being planned. A pair that both ends need is charged once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shieldgraph.arrays import NONE, Ints, Mask, offsets
from shieldgraph.compiled import compiled, inner, wide
from shieldgraph.defences.ledger import Ledger, spend
from shieldgraph.graph import in_row
from shieldgraph.plans import Plans


class Book(NamedTuple):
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
    def of(cls, plans: Plans, user_count: int, spare_rows: int) -> Book:
        users, friends, earlier = np.empty((3, len(plans) + spare_rows), np.int32)
        starts, latest = offsets(plans.lengths(user_count)), np.full(user_count, NONE, np.int32)
        book = cls(users, friends, np.zeros(len(users), bool), np.zeros(1, np.int64), starts, latest, earlier)
        _copy(book, plans.users, plans.friends)
        return book

    def written(self) -> Plans:
        """The plans made since the book was opened."""
        rows = slice(self.starts[-1], self.used[0])
        return Plans.from_steps(self.users[rows], self.friends[rows])


@inner
def asks(book: Book, other: int, user: int) -> bool:
    """Whether the plan of `other` has a step with `user`."""
    row = book.latest[user]
    while row != NONE and not (book.standing[row] and book.users[row] == other):
        row = book.earlier[row]
    return row != NONE


@inner
def withdraw(book: Book, ledger: Ledger, user: int) -> None:
    for row in range(book.starts[user], book.starts[user + 1]):
        book.standing[row] = False
        _charge(book, ledger, user, wide(book.friends[row]), wide(-1))


@inner
def enter(book: Book, ledger: Ledger, user: int, friend: int) -> None:
    _write(book, user, friend)
    _charge(book, ledger, user, friend, wide(1))


@inner
def _charge(book: Book, ledger: Ledger, user: int, friend: int, times: int) -> None:
    if not asks(book, friend, user):
        spend(ledger, user, friend, in_row(ledger.indptr, ledger.indices, user, friend), times)


@inner
def _write(book: Book, user: int, friend: int) -> None:
    row = book.used[0]
    book.users[row], book.friends[row], book.standing[row] = user, friend, True
    book.earlier[row], book.latest[friend] = book.latest[friend], row
    book.used[0] += 1


@compiled
def _copy(book: Book, users: Ints, friends: Ints) -> None:
    for row in range(len(users)):
        _write(book, wide(users[row]), wide(friends[row]))
