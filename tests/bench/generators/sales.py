"""sales.py ROWS OUT: a seeded CSV of orders over two years, with the dates in no order.

A fifth of the rows have a quoted product: one name holds a comma, and one a quotation mark.
"""

import sys
from datetime import date

import numpy as np
import polars as pl

DAYS = pl.date_range(date(2025, 1, 1), date(2026, 12, 31), eager=True)
REGIONS = ["north", "east", "south", "west", "islands"]
PRODUCTS = ["lamp", "kettle", "stool", "blanket", "mirror", "teapot", "doormat", "candle"]
PRODUCTS += ["mug, enamel", 'skillet 12" deep']


def main() -> None:
    rows, rng = int(sys.argv[1]), np.random.default_rng(42)

    def drawn(values: pl.Series) -> pl.Series:
        return values.gather(rng.integers(len(values), size=rows))

    quantity = rng.integers(1, 21, rows)
    table = {
        "order_id": np.arange(1, rows + 1),
        "date": drawn(DAYS),
        "region": drawn(pl.Series(REGIONS)),
        "product": drawn(pl.Series(PRODUCTS)),
        "quantity": quantity,
        "amount": quantity * rng.integers(100, 10_000, rows) / 100,
    }
    pl.DataFrame(table).write_csv(sys.argv[2], float_precision=2)


if __name__ == "__main__":
    main()
