"""sales_polars.py FILE: the sum, count and mean of each ISO week, in one streaming scan.

It adds up each day first, so that only the distinct dates are parsed.
"""

import sys

import polars as pl

total, orders = pl.col("total"), pl.col("orders")
days = pl.scan_csv(sys.argv[1]).group_by("date").agg(total=pl.col("amount").sum(), orders=pl.len())
weeks = (
    days.with_columns(week=pl.col("date").str.to_date("%F").dt.to_string("%G-W%V"))
    .group_by("week")
    .agg(total.sum(), orders.sum())
    .with_columns(mean=total / orders)
    .sort("week")
)
print(weeks.collect(engine="streaming").write_csv(include_header=False, float_precision=2), end="")
