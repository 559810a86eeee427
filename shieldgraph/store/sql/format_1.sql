CREATE TABLE imports (
    key INTEGER PRIMARY KEY CHECK (key = 1),
    summary TEXT NOT NULL,  -- JSON
    sources TEXT NOT NULL  -- JSON: checksums of the input files' paths, which no export may overwrite
) STRICT;

-- Keys put friends near each other, and mean nothing outside this file.
CREATE TABLE users (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX users_by_id ON users (id);

CREATE TABLE friendship_rows (
    low INTEGER NOT NULL REFERENCES users,
    high INTEGER NOT NULL REFERENCES users,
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
) STRICT;

CREATE TABLE label_rows (
    user INTEGER NOT NULL REFERENCES users,
    value INTEGER NOT NULL REFERENCES attribute_values,
    public INTEGER NOT NULL,
    PRIMARY KEY (user, value)
) STRICT, WITHOUT ROWID;

CREATE TABLE audits (
    attribute INTEGER PRIMARY KEY REFERENCES attributes,
    settings TEXT NOT NULL,  -- JSON
    calibration TEXT NOT NULL,  -- JSON
    summary TEXT NOT NULL,  -- JSON
    outdated INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE exposure_rows (
    attribute INTEGER NOT NULL REFERENCES audits,
    user INTEGER NOT NULL REFERENCES users,
    visibility TEXT NOT NULL,
    inferred INTEGER REFERENCES attribute_values,
    confidence REAL,
    risk REAL,
    exposed INTEGER NOT NULL,
    named_by TEXT,
    linlbp_score REAL,
    PRIMARY KEY (attribute, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    run INTEGER PRIMARY KEY,
    method TEXT NOT NULL,
    summary TEXT NOT NULL,  -- JSON, with the settings
    outdated INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE cost_rows (
    run INTEGER NOT NULL REFERENCES runs,
    user INTEGER NOT NULL REFERENCES users,
    friend INTEGER NOT NULL REFERENCES users,
    cost REAL NOT NULL,  -- infinite for never
    PRIMARY KEY (run, user, friend)
) STRICT, WITHOUT ROWID;

CREATE TABLE barred_rows (
    run INTEGER NOT NULL REFERENCES runs,
    bar TEXT NOT NULL,
    user INTEGER NOT NULL REFERENCES users,
    PRIMARY KEY (run, bar, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE edit_rows (
    run INTEGER NOT NULL REFERENCES runs,
    user INTEGER NOT NULL REFERENCES users,
    step INTEGER NOT NULL,
    action TEXT NOT NULL,
    friend INTEGER REFERENCES users,  -- for add and remove
    cost REAL,
    attribute INTEGER REFERENCES attributes,  -- for hide
    PRIMARY KEY (run, user, step)
) STRICT, WITHOUT ROWID;

CREATE TABLE residual_rows (
    run INTEGER NOT NULL REFERENCES runs,
    attribute INTEGER NOT NULL REFERENCES attributes,
    user INTEGER NOT NULL REFERENCES users,
    status TEXT NOT NULL,
    edits INTEGER NOT NULL,
    guess_before INTEGER REFERENCES attribute_values,
    guess_after INTEGER REFERENCES attribute_values,
    risk_before REAL,
    risk_after REAL,
    named_by TEXT,
    PRIMARY KEY (run, attribute, user)
) STRICT, WITHOUT ROWID;
