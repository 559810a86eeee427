CREATE VIEW users AS
SELECT key, id FROM user_rows
WHERE key NOT IN (SELECT user FROM absent_rows WHERE snapshot = (SELECT max(key) FROM snapshot_rows));

CREATE VIEW latest_audit_rows AS
SELECT attribute, max(key) AS audit FROM audit_rows
WHERE snapshot = (SELECT max(key) FROM snapshot_rows) GROUP BY attribute;

CREATE VIEW friendships AS
SELECT min(one.id, other.id) AS source, max(one.id, other.id) AS target
FROM friendship_rows
JOIN user_rows AS one ON one.key = low
JOIN user_rows AS other ON other.key = high;

CREATE VIEW user_values AS
SELECT users.id AS user, name AS attribute, held.value, public
FROM label_rows
JOIN user_rows AS users ON users.key = label_rows.user
JOIN attribute_values AS held ON held.key = label_rows.value
JOIN attributes ON attributes.key = held.attribute;

CREATE VIEW exposure AS
SELECT users.id AS user, name AS attribute, visibility, guess.value AS inferred, confidence, risk, exposed,
    named_by, linlbp_score, outdated, cause
FROM audit_rows
JOIN attributes ON attributes.key = audit_rows.attribute
JOIN finding_rows ON finding_rows.audit = audit_rows.key
JOIN user_rows AS users ON users.key = finding_rows.user
LEFT JOIN attribute_values AS guess ON guess.key = inferred
WHERE audit_rows.key IN (SELECT audit FROM latest_audit_rows);

CREATE VIEW edits AS
SELECT run, users.id AS user, step, action, friends.id AS friend, cost, name AS attribute
FROM edit_rows
JOIN user_rows AS users ON users.key = edit_rows.user
LEFT JOIN user_rows AS friends ON friends.key = edit_rows.friend
LEFT JOIN attributes ON attributes.key = edit_rows.attribute;

CREATE VIEW residual AS
SELECT run, users.id AS user, name AS attribute, status, edits, earlier.value AS guess_before,
    later.value AS guess_after, risk_before, risk_after, named_by, outdated, advised
FROM residual_rows
JOIN runs USING (run)
JOIN user_rows AS users ON users.key = residual_rows.user
JOIN attributes ON attributes.key = residual_rows.attribute
LEFT JOIN attribute_values AS earlier ON earlier.key = guess_before
LEFT JOIN attribute_values AS later ON later.key = guess_after;
