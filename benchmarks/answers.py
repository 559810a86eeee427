"""People's answers to a run's friend requests, drawn with none of shieldgraph's code, from its SQL views."""

import json
import random
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path


def query(database, sql, *parameters):
    with closing(sqlite3.connect(f"{Path(database).resolve().as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


@dataclass(frozen=True)
class Outcome:
    ties: list  # Those that show.
    sent: Counter  # Requests, by sender.
    made: list  # Each new friendship, as its asker and the one who accepted.
    ran_out: set  # Who has a list on which too few accepted.


def answered(database, run, seed=0, followers=None):
    """The graph once the `followers`, or all, have taken their steps. Nobody declines because they have reached K."""
    ((summary,),) = query(database, "SELECT summary FROM runs WHERE run = ?", run)
    chances, lot = json.loads(summary)["settings"]["acceptance"], random.Random(seed)
    friends, unlisted = defaultdict(set), set()
    for one, other in query(database, "SELECT source, target FROM friendships"):
        friends[one].add(other)
        friends[other].add(one)
    for user, action, friend in query(database, "SELECT user, action, friend FROM edits WHERE run = ?", run):
        if action == "remove" and (followers is None or user in followers):
            friends[user].discard(friend)
            friends[friend].discard(user)
        elif action == "unlist" and (followers is None or user in followers):
            unlisted.add(user)

    sent, made, ran_out = Counter(), [], set()
    sql = "SELECT user, list, needed, friend FROM requests WHERE run = ? ORDER BY user, list, position"
    for (user, _, missing), entries in groupby(query(database, sql, run), key=lambda entry: entry[:3]):
        if followers is not None and user not in followers:
            continue
        for *_, other in entries:
            sent[user] += 1
            if lot.random() < chances["stranger" if friends[user].isdisjoint(friends[other]) else "mutual"]:
                friends[user].add(other)
                friends[other].add(user)
                made.append((user, other))
                if not (missing := missing - 1):
                    break
        if missing:
            ran_out.add(user)
    ties = sorted((one, other) for one in friends.keys() - unlisted for other in friends[one] - unlisted if one < other)
    return Outcome(ties, sent, made, ran_out)
