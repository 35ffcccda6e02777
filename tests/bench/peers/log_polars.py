"""log_polars.py FILE: the lines of a log by level, code and hour, in one streaming scan.

Read as a CSV with spaces between the fields, the log needs no regular expression for each line.
"""

import sys

import polars as pl

FIELDS = {name: pl.String for name in ("date", "clock", "level", "service", "opening")}

lines = pl.scan_csv(
    sys.argv[1],
    schema=FIELDS,
    has_header=False,
    separator=" ",
    quote_char=None,
    truncate_ragged_lines=True,
)
tally = (
    lines.group_by("date", "level", "opening", pl.col("clock").str.slice(0, 2))
    .agg(lines=pl.len())
    .collect(engine="streaming")
    .with_columns(hour=pl.concat_str("date", "clock", separator=" "), code="opening")
)
coded = tally.filter(pl.col("code").str.contains("^E[0-9]+$"))
for key, table in {"level": tally, "code": coded, "hour": tally}.items():
    for value, count in table.group_by(key).agg(pl.col("lines").sum()).iter_rows():
        print(key, value, count, sep=",")
