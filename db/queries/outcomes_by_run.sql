-- What each run achieved, and at what length of plan.
SELECT run, method, attribute, status, count(*) AS users, round(avg(edits), 1) AS steps_each
FROM residual
JOIN runs USING (run)
GROUP BY run, attribute, status;
