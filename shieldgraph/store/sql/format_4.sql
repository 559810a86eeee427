-- Only for a follow graph. friendship_rows still has each linked pair.
CREATE TABLE follow_rows (
    follower INTEGER NOT NULL REFERENCES user_rows,
    followee INTEGER NOT NULL REFERENCES user_rows,
    PRIMARY KEY (follower, followee)
) STRICT, WITHOUT ROWID;

CREATE TABLE follow_change_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    follower INTEGER NOT NULL REFERENCES user_rows,
    followee INTEGER NOT NULL REFERENCES user_rows,
    PRIMARY KEY (snapshot, follower, followee)
) STRICT, WITHOUT ROWID;

CREATE TABLE group_rows (
    key INTEGER PRIMARY KEY,
    name TEXT NOT NULL
) STRICT;

CREATE TABLE membership_rows (
    user INTEGER NOT NULL REFERENCES user_rows,
    group_key INTEGER NOT NULL REFERENCES group_rows,
    PRIMARY KEY (user, group_key)
) STRICT, WITHOUT ROWID;

CREATE TABLE membership_change_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    group_key INTEGER NOT NULL REFERENCES group_rows,
    PRIMARY KEY (snapshot, user, group_key)
) STRICT, WITHOUT ROWID;
