-- The private users at the highest risk.
SELECT user, attribute, inferred, confidence, risk, named_by
FROM exposure
WHERE exposed AND visibility = 'private'
ORDER BY risk DESC, user
LIMIT 20;
