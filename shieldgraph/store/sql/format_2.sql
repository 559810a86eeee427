-- A user keeps their key in every snapshot.
ALTER TABLE users RENAME TO user_rows;

-- friendship_rows and label_rows hold the latest snapshot, and an earlier one is kept as its difference from the next.
CREATE TABLE snapshot_rows (
    key INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    summary TEXT NOT NULL,  -- JSON
    kept_method TEXT,  -- of the advice in kept_step_rows, which outlives the snapshots that it was given on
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
    model TEXT,  -- JSON: what it fitted
    summary TEXT NOT NULL,  -- JSON, with the settings
    outdated INTEGER NOT NULL DEFAULT 0
) STRICT;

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

CREATE TABLE kept_step_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshot_rows,
    user INTEGER NOT NULL REFERENCES user_rows,
    step INTEGER NOT NULL,
    action TEXT NOT NULL,
    friend INTEGER REFERENCES user_rows,
    attribute INTEGER REFERENCES attributes,
    taken INTEGER NOT NULL,
    PRIMARY KEY (snapshot, user, step)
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

ALTER TABLE runs ADD COLUMN snapshot INTEGER REFERENCES snapshot_rows;
ALTER TABLE residual_rows ADD COLUMN advised INTEGER NOT NULL DEFAULT 1;
ALTER TABLE attribute_values ADD COLUMN is_range INTEGER NOT NULL DEFAULT 0;
ALTER TABLE imports ADD COLUMN secret BLOB;

INSERT INTO snapshot_rows (key, name, summary) SELECT 1, 'initial', summary FROM imports;
UPDATE runs SET snapshot = 1;
UPDATE residual_rows SET advised = 0 WHERE status = 'newly_exposed';
INSERT INTO audit_rows
SELECT attribute + 1, 1, attribute, NULL, json_set(summary, '$.settings', json(settings)), outdated FROM audits;
INSERT INTO finding_rows
SELECT attribute + 1, user, visibility, inferred, confidence, risk, exposed, named_by, linlbp_score, NULL FROM exposure_rows;

-- Format 1 kept only the latest audit, so a run gets it only if they agree on the risks, and on who needed advice.
INSERT INTO run_audit_rows
SELECT run, audits.attribute + 1 FROM runs, audits, attributes, json_each(runs.summary, '$.residual') AS covered
WHERE attributes.key = audits.attribute AND covered.key = name AND runs.outdated = audits.outdated AND NOT EXISTS (
    SELECT 1 FROM exposure_rows AS found
    LEFT JOIN residual_rows AS later ON (later.run, later.attribute, later.user) = (runs.run, found.attribute, found.user)
    WHERE found.attribute = audits.attribute AND visibility = 'private' AND iif(
        later.user IS NULL,
        exposed AND json_extract(runs.summary, '$.settings.audience') = 'exposed',
        abs(risk_before - risk) > 0.05
    )
);

ALTER TABLE imports DROP COLUMN summary;
DROP TABLE exposure_rows;
DROP TABLE audits;
