-- For each value, how many of those who hide it are exposed.
SELECT attribute, value, count(*) AS private_users, sum(exposed) AS exposed, round(avg(exposed), 3) AS share
FROM user_values
JOIN exposure USING (user, attribute)
WHERE NOT public
GROUP BY attribute, value
ORDER BY attribute, share DESC;
