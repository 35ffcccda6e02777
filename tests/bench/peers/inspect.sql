-- What data.inspect reports of the sales CSV $INPUT, in one scan: the rows, each column's type and
-- missing values, and how often each text occurs. SUMMARIZE would do more, and take longer.
SELECT count() AS rows,
    {type: typeof(any_value(COLUMNS(*))), missing: count() - count(COLUMNS(*))} AS 'column \0',
    histogram(COLUMNS('region|product')) AS 'values \0'
FROM read_csv(getenv('INPUT'));
