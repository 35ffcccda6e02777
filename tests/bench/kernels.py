"""Times whole `wfrun call` processes beside Polars, DuckDB, mawk and pandas."""

import json
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import timing
from programs import DUCKDB, call, duckdb
from timing import PEERS, Contender, Options, Race, Target

LARGE, SMALL, TEXTS, KEYWORDS = 5_000_000, 100_000, 100_000, 50


def lines_of(stdout: str) -> set[str]:
    return set(stdout.splitlines())


def log_answer(stdout: str) -> set[str]:
    output = json.loads(stdout)
    hours = {row["time"][:13].replace("T", " "): row["lines"] for row in output["trend"]}
    counts = {"level": output["levels"], "code": output["codes"], "hour": hours}
    return {f"{kind},{key},{n}" for kind, each in counts.items() for key, n in each.items()}


def sales_answer(stdout: str) -> set[str]:
    """The mean is held to its sum and count, since programs round half a cent differently."""
    weeks = set()
    for week, total, count, mean in (line.split(",") for line in stdout.splitlines()):
        right = abs(float(mean) - float(total) / int(count)) < 0.00501
        weeks.add(f"{week},{total},{count},{'its mean' if right else mean}")
    return weeks


def our_sales_answer(stdout: str) -> set[str]:
    rows = json.loads(stdout)["rows"]
    return sales_answer("\n".join("{period},{sum:.2f},{count},{mean}".format(**r) for r in rows))


def peers_for(
    task: str, path: Path, answer: Callable[[str], object], *views: str
) -> list[Contender]:
    """Polars is the first."""
    polars = [sys.executable, PEERS / f"{task}_polars.py", path]
    threads = {"POLARS_MAX_THREADS": str(timing.CORES)}
    return [
        Contender(f"Polars {version('polars')}", [polars], answer, threads),
        Contender(DUCKDB, [duckdb("csv", *views, f"{task}.sql")], answer, {"INPUT": str(path)}),
        Contender("mawk", [["mawk", "-f", PEERS / f"{task}.awk", path]], answer, {"TZ": "UTC"}),
    ]


def log_race(rows: int, work: str, options: Options) -> Race:
    path = options.generated("log", options.sized(rows), ".log")
    command = call(options, "log.analyze", path=path, bucket="hour")
    peers = peers_for("log", path, lines_of)
    targets = [Target(peers[0], "Polars", 1 / 8)] if rows == LARGE else []
    return Race(work, Contender("wfrun", [command], log_answer), peers, targets)


def sales_race(rows: int, work: str, options: Options) -> Race:
    path = options.generated("sales", options.sized(rows), ".csv")
    command = call(options, "data.aggregate", path=path, value="amount", date="date", period="week")
    peers = peers_for("sales", path, sales_answer, "sales_view.sql")
    targets = [Target(peers[0], "Polars", 1 / 7)] if rows == LARGE else []
    return Race(work, Contender("wfrun", [command], our_sales_answer), peers, targets)


def text_answer(sentiment: str, keywords: str) -> set[str]:
    moods, words = json.loads(sentiment), json.loads(keywords)["keywords"]
    return {f"{mood},{moods[mood]}" for mood in ("positive", "negative", "neutral")} | {
        f"word,{row['word']},{row['count']}" for row in words
    }


def text_race(work: str, options: Options) -> Race:
    path = options.generated("texts", options.sized(TEXTS), ".csv")
    commands = [
        call(options, "text.sentiment", path=path, column="text"),
        call(options, "text.keywords", path=path, column="text", top=KEYWORDS),
    ]
    peer = [sys.executable, PEERS / "text_pandas.py", path, str(KEYWORDS)]
    return Race(
        work,
        Contender("wfrun", commands, text_answer),
        [Contender(f"pandas {version('pandas')}", [peer], lines_of)],
    )


def main() -> None:
    options = timing.start(__doc__)
    large, small, texts = (timing.short(options.sized(n)) for n in (LARGE, SMALL, TEXTS))
    work = {
        f"{large}-line log: levels, codes, hourly trend": partial(log_race, LARGE),
        f"{large}-row CSV: weekly sum, count, mean": partial(sales_race, LARGE),
        f"{small}-line log": partial(log_race, SMALL),
        f"{small}-row CSV": partial(sales_race, SMALL),
        f"{texts} texts: sentiment and keywords": text_race,
    }
    timing.report("Kernels", timing.run_races(work, options), options)


if __name__ == "__main__":
    main()
