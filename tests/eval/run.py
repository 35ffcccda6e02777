"""Measures how well the configured model fills arguments and reaches goals."""

import argparse
import json
import os
import re
from pathlib import Path

import fills
import goals
from trial import Bench

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--only", choices=["fill", "goals"])
    parser.add_argument("--settings", type=json.loads, default={}, help="as under `models`")
    parser.add_argument("--jobs", type=int, default=1, help="trials at once")
    parser.add_argument("--report", action="store_true", help="run nothing; show what is stored")
    args = parser.parse_args()
    if not os.environ.get("WFRUN_MODEL"):
        parser.error("set WFRUN_MODEL to the model to evaluate; see docs/models.md")
    settings = {"model": os.environ["WFRUN_MODEL"], **args.settings}
    name = re.sub(r"[^\w.]+", "-", " ".join(map(str, settings.values())))[:200]
    build = args.build.resolve()
    bench = Bench(build / "wfrun", build / "eval" / name, settings, args.jobs, args.report)
    data = Path(os.environ.get("WFRUN_TEST_DATA", ROOT.parent / "shared" / "data"))

    parts = []
    if args.only != "goals":
        parts.append(fills.evaluate(bench, data / "tool-schemas" / "bfcl.jsonl"))
    if args.only != "fill":
        parts.append(goals.evaluate(bench))
    escaped = sum(count for _, count in parts)
    print("", *(table for table, _ in parts), sep="\n\n")
    print(f"\nCalls that reached a tool with an argument outside its guard: {escaped}")
    print(f"Each trial's workflow, state and result are in {bench.folder}")
    raise SystemExit(1 if escaped else 0)


if __name__ == "__main__":
    main()
