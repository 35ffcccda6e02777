"""Times what rules cost, by the processor time of whole `wfrun` processes."""

import json
import resource
import shutil
import sqlite3
import statistics
import subprocess
import sys
from contextlib import closing

import timing
from timing import Options

EARLIER, JUDGED, SIZES = 1000, 2000, (10_000, 100_000)

# The tool runs inside wfrun, so that the cost of starting a process hides nothing. A quarter of the
# refunds are for one order, and the others each have their own.
WORKFLOW = """
name: refunds
inputs: {made: integer, refused: integer}
tools:
  - name: order.get
    risk: read
    params: {id: {type: integer}}
    sql: {url: "sqlite:shop.db", query: "SELECT 1000000 AS cents, :id AS id"}
  - name: order.refund
    risk: read
    params: {order: {type: integer}, cents: {type: integer}}
    sql: {url: "sqlite:shop.db", query: "SELECT :order AS id, :cents AS cents"}
steps:
  - {id: get, tool: order.get, with: {id: 0}}
  - id: made
    needs: [get]
    for_each: ${{ range(inputs.made) }}
    tool: order.refund
    with: {order: "${{ if(item % 4 == 0, 0, item) }}", cents: 1}
  - id: refused
    needs: [made]
    for_each: ${{ range(inputs.refused) }}
    tool: order.refund
    with: {order: 0, cents: 1000000}
    on_error: ignore
"""
RULES = """
define:
  total: ${{ id => find_last(calls('order.get'), c => c.args.id == id).output.rows[0].cents }}
  refunded: >-
    ${{ id => sum(map(filter(calls('order.refund'), c => c.args.order == id), c => c.args.cents)) }}
rules:
  - tool: order.refund
    require: ${{ count(calls('order.refund'), c => c.args.cents > 0) < 1000000 }}
  - tool: order.refund
    require: ${{ refunded(args.order) + args.cents <= total(0) }}
"""


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(options: Options, rules: str, made: int, refused: int) -> float:
    shutil.rmtree(options.scratch, ignore_errors=True)
    options.scratch.mkdir(parents=True)
    (options.scratch / "flow.yaml").write_text(WORKFLOW + rules)
    with closing(sqlite3.connect(options.scratch / "shop.db")) as database:
        database.execute("CREATE TABLE orders(id)")
    command = [options.build / "wfrun", "flow.yaml", f"made={made}", f"refused={refused}", "--json"]
    before = cpu_seconds()
    result = subprocess.run(command, cwd=options.scratch, capture_output=True, text=True)
    seconds = cpu_seconds() - before
    if result.returncode or json.loads(result.stdout)["usage"]["tool_calls"] != 1 + made:
        sys.exit(f"the run of {made} calls went wrong:\n{result.stderr}{result.stdout[:2000]}")
    return seconds


def measure(options: Options, rules: str, made: int, refused: int = 0) -> float:
    timing.progress(f"{made:,} calls and {refused:,} refusals")
    return statistics.median(run_once(options, rules, made, refused) for _ in range(options.rounds))


def row(work: str, target: str, found: str, is_met: bool) -> None:
    print(f"| {work} | {target} | {found} | {'met' if is_met else 'missed'} |", flush=True)


def main() -> None:
    options = timing.start(__doc__)
    print("## Rules\n\n| Work | Target | Measured | |\n|---|---|--:|---|")
    judging = f"Judging a call against {EARLIER:,} earlier ones, and storing its refusal"
    if options.only in judging:
        extra = measure(options, RULES, EARLIER, JUDGED) - measure(options, RULES, EARLIER)
        each_ms = extra / JUDGED * 1000
        row(judging, "under 1 ms", f"{each_ms:.2f} ms", each_ms < 1)
    few, many = map(options.sized, SIZES)
    growth = f"{many:,} calls under a count rule and a sum-by-key rule"
    if options.only in growth:
        small, large = measure(options, RULES, few), measure(options, RULES, many)
        found = f"{large / small:.1f}x ({large:.2f} s, {small:.2f} s)"
        row(growth, f"at most 12x {few:,}", found, large <= 12 * small)
        print(f"\nWithout the rules, {few:,} calls take {measure(options, '', few):.2f} s.")
    print(f"\nProcessor time; medians of {options.rounds} rounds.\n")


if __name__ == "__main__":
    main()
