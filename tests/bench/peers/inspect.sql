-- What data.inspect reports of the sales CSV $INPUT, in one scan: each column's type and missing
-- values, and how often each text occurs. SUMMARIZE and histogram() would take longer.
SELECT region, product, count() AS rows,
    {type: typeof(any_value(COLUMNS(*))), filled: count(COLUMNS(*))} AS 'column \0'
FROM read_csv(getenv('INPUT'))
GROUP BY region, product;
