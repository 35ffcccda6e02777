"""returns.py ORDERS OUT: a seeded CSV of a tenth of the orders of sales.py, in no order."""

import sys

import numpy as np
import polars as pl

REASONS = pl.Series(["broken", "late", "wrong item", "too small", "too large", "unwanted"])


def main() -> None:
    orders, rng = int(sys.argv[1]), np.random.default_rng(43)
    returned = 1 + rng.choice(orders, orders // 10, replace=False)
    reasons = REASONS.gather(rng.integers(len(REASONS), size=len(returned)))
    pl.DataFrame({"order_id": returned, "reason": reasons}).write_csv(sys.argv[2])


if __name__ == "__main__":
    main()
