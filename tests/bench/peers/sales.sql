-- The sum, count and mean of each ISO week. Each day is added up first, so few dates are formatted.
SELECT strftime(date, '%G-W%V') AS week, sum(total)::DECIMAL(18, 2), sum(orders),
    round(sum(total) / sum(orders), 2)
FROM (SELECT date, sum(amount) AS total, count() AS orders FROM data GROUP BY date)
GROUP BY week
ORDER BY week;
