"""log.py ROWS OUT: a seeded log of one week, in order of time. A line looks like

2026-03-02 14:07:31,250 WARN [queue] E1003 upstream gave no answer in 812ms

Only warnings and errors have a code, and the lower of the 50 codes are the commoner.
"""

import sys
from datetime import datetime

import numpy as np
import polars as pl

LEVELS = {"DEBUG": 0.15, "INFO": 0.70, "WARN": 0.10, "ERROR": 0.05}
SERVICES = ["web", "sql", "mail", "queue", "store", "search"]
ROUTINE = [
    "served the page in",
    "rebuilt the index in",
    "signed a customer in within",
    "sent mail in",
]
TROUBLE = [
    "gave up after",
    "upstream gave no answer in",
    "lost the connection after",
    "disk stalled",
]
FIRST_CODE, CODES = 1000, 50
START, WEEK_MS = datetime(2026, 3, 1), 7 * 24 * 3600 * 1000


def main() -> None:
    rows, rng = int(sys.argv[1]), np.random.default_rng(42)

    def drawn(words: list[str], shares: list[float] | None = None) -> pl.Series:
        return pl.Series(words, dtype=pl.Enum(words)).gather(rng.choice(len(words), rows, p=shares))

    draws = pl.LazyFrame(
        {
            "ms": np.arange(rows) * WEEK_MS // rows,
            "level": drawn(list(LEVELS), list(LEVELS.values())),
            "service": drawn(SERVICES),
            "routine": drawn(ROUTINE),
            "trouble": drawn(TROUBLE),
            "code": FIRST_CODE + (rng.beta(0.5, 1, rows) * CODES).astype(np.int16),
            "took": rng.integers(2000, size=rows, dtype=np.int16),
        }
    )
    stamp = (START + pl.duration(milliseconds="ms")).dt.strftime("%F %T,%3f")
    message = (
        pl.when(pl.col("level").is_in(["WARN", "ERROR"]))
        .then(pl.format("E{} {}", "code", "trouble"))
        .otherwise(pl.col("routine").cast(pl.String))
    )
    lines = draws.select(
        pl.format("{} {} [{}] {} {}ms", stamp, "level", "service", message, "took")
    )
    lines.sink_csv(sys.argv[2], include_header=False, quote_style="never")


if __name__ == "__main__":
    main()
