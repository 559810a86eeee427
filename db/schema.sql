-- Format 4, as the migrations in shieldgraph/store/sql leave it. A test holds the two together.

CREATE TABLE imports (
    key INTEGER PRIMARY KEY CHECK (key = 1),
    sources TEXT NOT NULL  -- JSON: checksums of the input files' paths, which no export may overwrite
, secret BLOB) STRICT;

CREATE TABLE "user_rows" (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL
) STRICT;

CREATE TABLE friendship_rows (
    low INTEGER NOT NULL REFERENCES "user_rows",
    high INTEGER NOT NULL REFERENCES "user_rows",
    PRIMARY KEY (low, high)
) STRICT, WITHOUT ROWID;

CREATE TABLE attributes (
    key INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE attribute_values (
    key INTEGER PRIMARY KEY,
    attribute INTEGER NOT NULL REFERENCES attributes,
    value TEXT NOT NULL
, is_range INTEGER NOT NULL DEFAULT 0) STRICT;

CREATE TABLE label_rows (
    user INTEGER NOT NULL REFERENCES "user_rows",
    value INTEGER NOT NULL REFERENCES attribute_values,
    public INTEGER NOT NULL,
    PRIMARY KEY (user, value)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    run INTEGER PRIMARY KEY,
    method TEXT NOT NULL,
    summary TEXT NOT NULL,  -- JSON, with the settings
    outdated INTEGER NOT NULL DEFAULT 0
, snapshot INTEGER REFERENCES snapshot_rows, model_version TEXT) STRICT;

CREATE TABLE cost_rows (
    run INTEGER NOT NULL REFERENCES runs,
    user INTEGER NOT NULL REFERENCES "user_rows",
    friend INTEGER NOT NULL REFERENCES "user_rows",
    cost REAL NOT NULL,  -- infinite for never
    PRIMARY KEY (run, user, friend)
) STRICT, WITHOUT ROWID;

CREATE TABLE barred_rows (
    run INTEGER NOT NULL REFERENCES runs,
    bar TEXT NOT NULL,
    user INTEGER NOT NULL REFERENCES "user_rows",
    PRIMARY KEY (run, bar, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE edit_rows (
    run INTEGER NOT NULL REFERENCES runs,
    user INTEGER NOT NULL REFERENCES "user_rows",
    step INTEGER NOT NULL,
    action TEXT NOT NULL,
    friend INTEGER REFERENCES "user_rows",  -- for add and remove
    cost REAL,
    attribute INTEGER REFERENCES attributes, shown_after INTEGER,  -- for hide
    PRIMARY KEY (run, user, step)
) STRICT, WITHOUT ROWID;

CREATE TABLE residual_rows (
    run INTEGER NOT NULL REFERENCES runs,
    attribute INTEGER NOT NULL REFERENCES attributes,
    user INTEGER NOT NULL REFERENCES "user_rows",
    status TEXT NOT NULL,
    edits INTEGER NOT NULL,
    guess_before INTEGER REFERENCES attribute_values,
    guess_after INTEGER REFERENCES attribute_values,
    risk_before REAL,
    risk_after REAL,
    named_by TEXT, advised INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (run, attribute, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE snapshot_rows (
    key INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    summary TEXT NOT NULL,  -- JSON
    compared INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE absent_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    PRIMARY KEY (snapshot, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE friendship_change_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    low INTEGER NOT NULL REFERENCES user_rows,
    high INTEGER NOT NULL REFERENCES user_rows,
    PRIMARY KEY (snapshot, low, high)
) STRICT, WITHOUT ROWID;

CREATE TABLE label_change_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    value INTEGER NOT NULL REFERENCES attribute_values,
    public INTEGER NOT NULL,
    PRIMARY KEY (snapshot, user, value, public)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit_rows (
    key INTEGER PRIMARY KEY,
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    attribute INTEGER NOT NULL REFERENCES attributes,
    summary TEXT NOT NULL,  -- JSON, with the settings
    outdated INTEGER NOT NULL DEFAULT 0
, model_version TEXT) STRICT;

CREATE TABLE finding_rows (
    audit INTEGER NOT NULL REFERENCES audit_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    visibility TEXT NOT NULL,
    inferred INTEGER REFERENCES attribute_values,
    confidence REAL,
    risk REAL,
    exposed INTEGER NOT NULL,
    named_by TEXT,
    linlbp_score REAL,
    cause TEXT,
    PRIMARY KEY (audit, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE change_rows (
    new INTEGER NOT NULL REFERENCES snapshot_rows,
    old INTEGER NOT NULL REFERENCES snapshot_rows,
    attribute INTEGER NOT NULL REFERENCES attributes,
    user INTEGER NOT NULL REFERENCES user_rows,
    change TEXT,
    reason TEXT,
    advice TEXT,
    PRIMARY KEY (new, attribute, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_audit_rows (
    run INTEGER NOT NULL REFERENCES runs,
    audit INTEGER NOT NULL REFERENCES audit_rows,
    PRIMARY KEY (run, audit)
) STRICT, WITHOUT ROWID;

CREATE TABLE request_rows (
    run INTEGER NOT NULL REFERENCES runs,
    user INTEGER NOT NULL REFERENCES user_rows,
    list INTEGER NOT NULL,
    position INTEGER NOT NULL,
    needed INTEGER NOT NULL,
    friend INTEGER NOT NULL REFERENCES user_rows,
    shown_after INTEGER,
    PRIMARY KEY (run, user, list, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE name_rows (
    user INTEGER PRIMARY KEY REFERENCES user_rows,
    name TEXT NOT NULL
) STRICT;

CREATE TABLE minor_rows (
    user INTEGER PRIMARY KEY REFERENCES user_rows
) STRICT;

CREATE TABLE kept_run_rows (
    key INTEGER PRIMARY KEY,
    method TEXT NOT NULL,
    given_after INTEGER NOT NULL,  -- the key of the last snapshot before it, or 0
    round INTEGER NOT NULL,  -- from 1 after that snapshot, and equal for runs that were made on the same one
    worn_since INTEGER NOT NULL REFERENCES snapshot_rows  -- the snapshot up to which kept_wear_rows counts
) STRICT;

CREATE TABLE kept_step_rows (
    run INTEGER NOT NULL REFERENCES kept_run_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    step INTEGER NOT NULL,
    action TEXT NOT NULL,
    friend INTEGER REFERENCES user_rows,
    attribute INTEGER REFERENCES attributes,
    shown_after INTEGER,
    PRIMARY KEY (run, user, step)
) STRICT, WITHOUT ROWID;

CREATE TABLE kept_request_rows (
    run INTEGER NOT NULL REFERENCES kept_run_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    list INTEGER NOT NULL,
    position INTEGER NOT NULL,
    needed INTEGER NOT NULL,
    friend INTEGER NOT NULL REFERENCES user_rows,
    shown_after INTEGER,
    PRIMARY KEY (run, user, list, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE kept_wear_rows (
    run INTEGER NOT NULL REFERENCES kept_run_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    departed INTEGER NOT NULL DEFAULT 0,  -- friends to add, who have been erased
    faded INTEGER NOT NULL DEFAULT 0,  -- added friends who changed what they show
    newcomers INTEGER NOT NULL DEFAULT 0  -- other friends gained
) STRICT;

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

CREATE UNIQUE INDEX users_by_id ON "user_rows" (id);

CREATE VIEW users AS
SELECT key, id FROM user_rows
WHERE key NOT IN (SELECT user FROM absent_rows WHERE snapshot = (SELECT max(key) FROM snapshot_rows));

CREATE VIEW friendships AS
SELECT min(one.id, other.id) AS source, max(one.id, other.id) AS target
FROM friendship_rows
JOIN user_rows AS one ON one.key = low
JOIN user_rows AS other ON other.key = high;

CREATE VIEW follows AS
SELECT one.id AS source, other.id AS target
FROM follow_rows
JOIN user_rows AS one ON one.key = follower
JOIN user_rows AS other ON other.key = followee;

CREATE VIEW memberships AS
SELECT id AS user, name AS "group"
FROM membership_rows
JOIN user_rows ON user_rows.key = user
JOIN group_rows ON group_rows.key = group_key;

CREATE VIEW user_values AS
SELECT users.id AS user, name AS attribute, held.value, public
FROM label_rows
JOIN user_rows AS users ON users.key = label_rows.user
JOIN attribute_values AS held ON held.key = label_rows.value
JOIN attributes ON attributes.key = held.attribute;

CREATE VIEW snapshots AS
SELECT key, name FROM snapshot_rows;

CREATE VIEW exposure_by_snapshot AS
SELECT snapshots.name AS snapshot, users.id AS user, attributes.name AS attribute, visibility, guess.value AS inferred,
    confidence, risk, exposed, named_by, linlbp_score, outdated, cause
FROM audit_rows
JOIN snapshot_rows AS snapshots ON snapshots.key = audit_rows.snapshot
JOIN attributes ON attributes.key = audit_rows.attribute
JOIN finding_rows ON finding_rows.audit = audit_rows.key
JOIN user_rows AS users ON users.key = finding_rows.user
LEFT JOIN attribute_values AS guess ON guess.key = inferred
WHERE audit_rows.key IN (SELECT max(key) FROM audit_rows GROUP BY snapshot, attribute);

CREATE VIEW exposure AS
SELECT user, attribute, visibility, inferred, confidence, risk, exposed, named_by, linlbp_score, outdated, cause
FROM exposure_by_snapshot WHERE snapshot = (SELECT name FROM snapshot_rows ORDER BY key DESC LIMIT 1);

CREATE VIEW changes AS
SELECT earlier.name AS old, later.name AS new, users.id AS user, attributes.name AS attribute, change, reason, advice
FROM change_rows
JOIN snapshot_rows AS earlier ON earlier.key = change_rows.old
JOIN snapshot_rows AS later ON later.key = change_rows.new
JOIN user_rows AS users ON users.key = change_rows.user
JOIN attributes ON attributes.key = change_rows.attribute;

CREATE VIEW edits AS
SELECT run, users.id AS user, step, action, friends.id AS friend, cost,
    CAST(coalesce(name, CASE action WHEN 'hide' THEN 'groups' END) AS TEXT) AS attribute
FROM edit_rows
JOIN user_rows AS users ON users.key = edit_rows.user
LEFT JOIN user_rows AS friends ON friends.key = edit_rows.friend
LEFT JOIN attributes ON attributes.key = edit_rows.attribute;

CREATE VIEW requests AS
SELECT run, users.id AS user, list, needed, position, friends.id AS friend
FROM request_rows
JOIN user_rows AS users ON users.key = request_rows.user
JOIN user_rows AS friends ON friends.key = request_rows.friend
UNION ALL
SELECT run, users.id, CAST((
    SELECT count(*) FROM edit_rows WHERE run = own.run AND user = own.user AND step <= own.step AND action = 'add'
) AS INTEGER), CAST(1 AS INTEGER), CAST(1 AS INTEGER), friends.id
FROM edit_rows AS own
JOIN user_rows AS users ON users.key = own.user
JOIN user_rows AS friends ON friends.key = own.friend
WHERE action = 'add' AND NOT EXISTS (SELECT 1 FROM request_rows WHERE run = own.run);

CREATE VIEW residual AS
SELECT run, users.id AS user, name AS attribute, status, edits, earlier.value AS guess_before,
    later.value AS guess_after, risk_before, risk_after, named_by, outdated, advised
FROM residual_rows
JOIN runs USING (run)
JOIN user_rows AS users ON users.key = residual_rows.user
JOIN attributes ON attributes.key = residual_rows.attribute
LEFT JOIN attribute_values AS earlier ON earlier.key = guess_before
LEFT JOIN attribute_values AS later ON later.key = guess_after;
