-- Which attacker made a result. It is null for the results of earlier formats.
ALTER TABLE audit_rows ADD COLUMN model_version TEXT;
ALTER TABLE runs ADD COLUMN model_version TEXT;

-- The attacker learns from private values, so it is trained again when it is needed, and never stored.
ALTER TABLE audit_rows DROP COLUMN model;

-- A snapshot that has been dropped showed this step as taken. It came next after the snapshot with this key.
ALTER TABLE edit_rows ADD COLUMN shown_after INTEGER;

-- Whom to ask, in order, until so many on the list have accepted.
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

-- For letters alone.
CREATE TABLE name_rows (
    user INTEGER PRIMARY KEY REFERENCES user_rows,
    name TEXT NOT NULL
) STRICT;

-- Those who are, or may be, under 18, by a column that was not kept as an attribute.
CREATE TABLE minor_rows (
    user INTEGER PRIMARY KEY REFERENCES user_rows
) STRICT;

ALTER TABLE kept_step_rows RENAME TO old_step_rows;

-- The advice of a run whose snapshot has been dropped or replaced.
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

INSERT INTO kept_run_rows
SELECT key, kept_method, (SELECT coalesce(max(key), 0) FROM snapshot_rows WHERE key < own.key), 1, key
FROM snapshot_rows AS own WHERE kept_method IS NOT NULL;

INSERT INTO kept_step_rows
SELECT snapshot, user, step, action, friend, attribute, iif(taken, given_after, NULL)
FROM old_step_rows JOIN kept_run_rows ON key = snapshot WHERE action != 'gone';

INSERT INTO kept_wear_rows (run, user, departed)
SELECT snapshot, user, count(*) FROM old_step_rows JOIN kept_run_rows ON key = snapshot
WHERE action = 'gone' GROUP BY snapshot, user;

DROP TABLE old_step_rows;
ALTER TABLE snapshot_rows DROP COLUMN kept_method;

-- Format 2 stored a run's summary before the run had a number.
UPDATE runs SET summary = json_set(summary, '$.run', run) WHERE json_extract(summary, '$.run') = 0;
