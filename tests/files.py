"""Reading results as a user would, with nothing of ours."""

import csv
import sqlite3
from contextlib import closing

import numpy as np

from tests import oracles


def rows(file):
    with open(file, newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def query(database, sql, *parameters):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        return [line for line in connection.iterdump() if "_sqlite_migrations" not in line]


class Dense:
    """A database's graph and one attribute as dense matrices."""

    def __init__(self, database, attribute):
        self.row = {user: at for at, (user,) in enumerate(query(database, "SELECT id FROM users"))}
        held = query(database, "SELECT user, value, public FROM user_values WHERE attribute = ?", attribute)
        self.values = sorted({value for _, value, _ in held})
        self.adjacency = self.flipped(query(database, "SELECT * FROM friendships"), np.zeros((len(self.row),) * 2))
        self.public, self.truth = np.zeros((2, len(self.row), len(self.values)))
        for user, value, public in held:
            self.truth[self.row[user], self.values.index(value)] = 1
            self.public[self.row[user], self.values.index(value)] = public

    def flipped(self, pairs, adjacency=None):
        ends = np.array([[self.row[end] for end in pair] for pair in pairs], int).reshape(-1, 2).T
        return oracles.flipped(self.adjacency if adjacency is None else adjacency, *ends)

    def concealed(self, pairs):
        verdicts = oracles.concealed(self.flipped(pairs), self.public, self.truth)
        return {user for user, at in self.row.items() if verdicts[at]}
