-- One user's plan in the latest run. Bind :user to their id.
SELECT step, action, friend, cost
FROM edits
WHERE run = (SELECT max(run) FROM runs) AND user = :user
ORDER BY step;
