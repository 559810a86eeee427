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
