"""Times `data.query` and `data.inspect` beside DuckDB, from the CSV file to the printed answer."""

import json
from collections import Counter
from functools import partial

import timing
from programs import DUCKDB, call, duckdb
from timing import Contender, Options, Race, Target

ROWS, MEMORY_MB = 2_000_000, 64

# Both programs are given these very words. Each has a full order, so rows are compared in order.
QUERIES = {
    "a filter": """
        SELECT order_id, date, amount FROM data
        WHERE region = 'north' AND quantity >= 15 AND amount > 1900 ORDER BY order_id""",
    "many groups": """
        SELECT date, region, product, count(*) AS orders, round(sum(amount), 2) AS total
        FROM data GROUP BY date, region, product ORDER BY date, region, product""",
    "a window": """
        SELECT order_id, round(so_far, 2) AS so_far FROM (
            SELECT order_id,
                sum(amount) OVER (PARTITION BY region ORDER BY date, order_id) AS so_far
            FROM data)
        WHERE order_id % 2000 = 0 ORDER BY order_id""",
    "the top 1,000": "SELECT * FROM data ORDER BY amount DESC, order_id LIMIT 1000",
    "a join": """
        SELECT reason, region, count(*) AS orders, round(sum(amount), 2) AS total
        FROM data JOIN returns USING (order_id) GROUP BY reason, region ORDER BY reason, region""",
}
DUCKDB_TYPES = {"BIGINT": "number", "DOUBLE": "number", "DATE": "date", "VARCHAR": "text"}

Columns = dict[str, tuple[str, int, list[str] | None]]  # type, missing, texts from the commonest


def query_race(name: str, work: str, options: Options) -> Race:
    sql, rows = QUERIES[name], options.sized(ROWS)
    path = options.generated("sales", rows, ".csv")
    args: dict[str, object] = {"path": path, "sql": sql}
    views, env = ["sales_view.sql"], {"INPUT": str(path)}
    if "JOIN returns" in sql:
        env["RETURNS"] = str(options.generated("returns", rows, ".csv"))
        args["tables"] = {"returns": env["RETURNS"]}
        views.append("returns_view.sql")
    command = call(options, "data.query", **args)
    ours = Contender("wfrun", [command], lambda out: json.loads(out)["rows"])
    peer = Contender(DUCKDB, [duckdb("json", *views, query=sql)], json.loads, env)
    share = 1.5 if name == "a window" else 1
    return Race(work, ours, [peer], [Target(peer, "DuckDB", share, MEMORY_MB)])


def our_columns(stdout: str) -> tuple[int, Columns]:
    output = json.loads(stdout)
    found = {c["name"]: (c["type"], c["missing"], c.get("values")) for c in output["columns"]}
    return output["rows"], found


def duckdb_columns(stdout: str) -> tuple[int, Columns]:
    """Adds up the 50 groups of inspect.sql."""
    groups = json.loads(stdout)
    rows, columns = sum(group["rows"] for group in groups), {}
    for key in (key for key in groups[0] if key.startswith("column ")):
        name, kind, texts = key.removeprefix("column "), DUCKDB_TYPES[groups[0][key]["type"]], None
        if kind == "text":
            counts: Counter[str] = Counter()
            for group in groups:
                counts[group[name]] += group["rows"]
            texts = sorted(counts, key=lambda text: (-counts[text], text))
        columns[name] = (kind, rows - sum(group[key]["filled"] for group in groups), texts)
    return rows, columns


def inspect_race(work: str, options: Options) -> Race:
    path = options.generated("sales", options.sized(ROWS), ".csv")
    ours = Contender("wfrun", [call(options, "data.inspect", path=path)], our_columns)
    peer = Contender(DUCKDB, [duckdb("json", "inspect.sql")], duckdb_columns, {"INPUT": str(path)})
    return Race(work, ours, [peer], [Target(peer, "DuckDB", 1, MEMORY_MB)])


def main() -> None:
    options = timing.start(__doc__)
    size = f"{timing.short(options.sized(ROWS))} rows"
    work = {f"{size}: {name}": partial(query_race, name) for name in QUERIES}
    work[f"{size}: `data.inspect`"] = inspect_race
    timing.report("SQL on a file", timing.run_races(work, options), options)


if __name__ == "__main__":
    main()
