"""Times whole `wfrun call` processes beside Polars, DuckDB, mawk and pandas."""

import json
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import timing
from timing import Command, Contender, Options, Race

HERE = Path(__file__).resolve().parent
LARGE, SMALL, TEXTS, KEYWORDS = 5_000_000, 100_000, 100_000, 50


def call(options: Options, tool: str, **args: object) -> Command:
    return [options.build / "wfrun", "call", tool, *(f"{k}={v}" for k, v in args.items())]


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
    options: Options, task: str, path: Path, answer: Callable[[str], object]
) -> list[Contender]:
    duckdb = Path(sys.executable).with_name("duckdb")
    # The package's `duckdb` command is a Python wrapper; time the program that it starts.
    programs = Path(sys.prefix).glob("lib/*/site-packages/duckdb_cli/duckdb")
    return [
        Contender(
            f"Polars {version('polars')}",
            [[sys.executable, options.peer("data_polars.py"), task, path]],
            answer,
            {"POLARS_MAX_THREADS": str(timing.CORES)},
        ),
        Contender(
            f"DuckDB {version('duckdb-cli')}",
            [[next(programs, duckdb), "-csv", "-noheader", "-f", options.peer(f"{task}.sql")]],
            answer,
            {"IN": str(path)},
        ),
        Contender(
            "mawk", [["mawk", "-f", options.peer(f"{task}.awk"), path]], answer, {"TZ": "UTC"}
        ),
    ]


def log_race(rows: int, work: str, options: Options) -> Race:
    path = options.generated(options.peer("gen_log.py"), rows, ".log")
    command = call(options, "log.analyze", path=path, bucket="hour")
    ours = Contender("wfrun", [command], log_answer)
    return Race(work, ours, peers_for(options, "log", path, lines_of))


def sales_race(rows: int, work: str, options: Options) -> Race:
    path = options.generated(options.peer("gen_sales.py"), rows, ".csv")
    command = call(options, "data.aggregate", path=path, value="amount", date="date", period="week")
    ours = Contender("wfrun", [command], our_sales_answer)
    return Race(work, ours, peers_for(options, "sales", path, sales_answer))


def text_answer(sentiment: str, keywords: str) -> set[str]:
    moods, words = json.loads(sentiment), json.loads(keywords)["keywords"]
    return {f"{mood},{moods[mood]}" for mood in ("positive", "negative", "neutral")} | {
        f"word,{row['word']},{row['count']}" for row in words
    }


def text_race(work: str, options: Options) -> Race:
    path = options.generated(HERE / "gen_texts.py", TEXTS, ".csv")
    commands = [
        call(options, "text.sentiment", path=path, column="text"),
        call(options, "text.keywords", path=path, column="text", top=KEYWORDS),
    ]
    peer = [sys.executable, HERE / "text_pandas.py", path, str(KEYWORDS)]
    return Race(
        work,
        Contender("wfrun", commands, text_answer),
        [Contender(f"pandas {version('pandas')}", [peer], lines_of)],
    )


WORK: dict[str, Callable[[str, Options], Race]] = {
    "5M-line log: levels, codes, hourly trend": partial(log_race, LARGE),
    "5M-row CSV: weekly sum, count, mean": partial(sales_race, LARGE),
    "100,000-line log": partial(log_race, SMALL),
    "100,000-row CSV": partial(sales_race, SMALL),
    "100,000 texts: sentiment and keywords": text_race,
}


def main() -> None:
    options = timing.start(__doc__)
    races = [make(work, options) for work, make in WORK.items() if options.only in work]
    for race in races:
        timing.run_race(race, options)
    timing.print_table(races, options)


if __name__ == "__main__":
    main()
