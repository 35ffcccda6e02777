-- The lines of the log $INPUT by level, code and hour, in one scan.
CREATE TEMP TABLE tally AS
FROM read_csv(getenv('INPUT'), auto_detect = false, header = false, strict_mode = false,
    sep = ' ', quote = '', escape = '',
    columns = {date: 'VARCHAR', clock: 'VARCHAR', level: 'VARCHAR',
        service: 'VARCHAR', opening: 'VARCHAR'})
SELECT date, left(clock, 2) AS hour, level, opening, count() AS lines
GROUP BY ALL;

SELECT 'level', level, sum(lines) FROM tally GROUP BY level;
SELECT 'code', opening, sum(lines) FROM tally WHERE opening SIMILAR TO 'E[0-9]+' GROUP BY opening;
SELECT 'hour', concat_ws(' ', date, hour), sum(lines) FROM tally GROUP BY date, hour;
