"""Measures the model that WFRUN_MODEL and OPENAI_BASE_URL name, inside wfrun and without it."""

import argparse
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

import bfcl
import desk
import development
import goals
import held_out
from desk_requests import GROUPS
from trial import WFRUN_ARMS, Bench, NoResult, Record, Trial
from world import KINDS

ROOT = Path(__file__).resolve().parents[2]
HALVES = {"development": development.world, "held-out": held_out.world}
PARTS = ["bfcl", "goals", "desk"]
ARMS = [*goals.ARMS, *bfcl.ARMS, *desk.ARMS]


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def read(text: str) -> list[str]:
        if not set(text.split(",")) <= set(known):
            raise argparse.ArgumentTypeError(f"choose among {','.join(known)}")
        return text.split(",")

    return read


def read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", type=some_of(PARTS), default=PARTS, help=",".join(PARTS))
    add("--arms", type=some_of(ARMS), default=ARMS, help=",".join(ARMS))
    add("--half", choices=[*HALVES, "both"], default="both", help="of the goals")
    add("--goals", help=f"only these: names such as table-2, or kinds ({', '.join(KINDS)})")
    add("--requests", help=f"only these of the desk: names such as fair-2, or {', '.join(GROUPS)}")
    add("--cases", help="only these of the chosen BFCL cases, by id")
    add("--count", type=int, default=50, help="BFCL cases, spread evenly over the file (50)")
    add("--offset", type=int, default=0, help="takes the BFCL cases this many lines further on")
    add(
        "--max-tokens",
        type=int,
        help=f"of a reply ({bfcl.MAX_TOKENS}; {goals.MAX_TOKENS} in goals)",
    )
    add("--jobs", type=int, default=1, help="trials at once")
    add("--build", type=Path, default=ROOT / "build", help="the folder that holds wfrun")
    add("--results", type=Path, help="where trials are kept (BUILD/eval/MODEL)")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--again", action="store_true", help="redo the chosen trials")
    mode("--report", action="store_true", help="run nothing; show what is stored")
    args = parser.parse_args()
    if not os.environ.get("WFRUN_MODEL", "").startswith("openai/"):
        parser.error("set WFRUN_MODEL to openai/NAME; `make local-model` serves one")
    if not os.environ.get("OPENAI_BASE_URL") and not args.report:
        parser.error("set OPENAI_BASE_URL to the model's server")
    return args


def choose(bench: Bench, args: argparse.Namespace) -> list[Trial]:
    trials = []
    shared = Path(os.environ.get("WFRUN_TEST_DATA", ROOT.parent / "shared" / "data"))
    data = shared / "tool-schemas" / "bfcl.jsonl"
    if "bfcl" in args.parts and data.exists():
        trials += bfcl.trials(bench, data, args.arms, args.count, args.offset)
    elif "bfcl" in args.parts:
        print(f"Skipped BFCL: there is no {data}.")
    for half, world in HALVES.items():
        if "goals" in args.parts and args.half in (half, "both"):
            trials += goals.trials(bench, half, world(), args.arms)
    if "desk" in args.parts:
        trials += desk.trials(bench, args.arms)
    wanted = set(f"{args.goals or ''},{args.cases or ''},{args.requests or ''}".split(",")) - {""}

    def labels(trial: Trial) -> set[str]:
        return {trial.name.partition("/")[2], goals.kind_of(trial.name)}

    if unknown := wanted.difference(*map(labels, trials)):
        raise NoResult(f"among the chosen trials, none is called {', '.join(sorted(unknown))}")
    return [trial for trial in trials if not wanted or wanted & labels(trial)]


def print_tables(bench: Bench, results: list[Record]) -> None:
    def part(name: str) -> list[Record]:
        return [result for result in results if result["name"].startswith(f"{name}/")]

    if part("bfcl"):
        print(f"\n{bfcl.report(part('bfcl'))}")
    for half in filter(part, HALVES):
        print(f"\n{goals.report(f'Goals, {half}', part(half), by_kind=True)}")
    if all(map(part, HALVES)):
        both = [result for half in HALVES for result in part(half)]
        print(f"\n{goals.report('Goals, both halves', both, by_kind=False)}")
    if part("desk"):
        print(f"\n{desk.report(bench, part('desk'))}")


def main() -> None:
    args = read_flags()
    model, build = os.environ["WFRUN_MODEL"].removeprefix("openai/"), args.build.resolve()
    name = re.sub(r"[^\w.]+", "-", model) + (f"-{args.max_tokens}" if args.max_tokens else "")
    bench = Bench(
        wfrun=build / "wfrun",
        folder=(args.results or build / "eval" / name).resolve(),
        model=model,
        base_url=os.environ.get("OPENAI_BASE_URL", "").rstrip("/"),
        max_tokens=args.max_tokens,
        jobs=args.jobs,
        again=args.again,
        report_only=args.report,
    )
    try:
        results = bench.measure(choose(bench, args))
    except NoResult as error:
        raise SystemExit(f"The evaluation stopped: {error}") from None
    print_tables(bench, results)
    escaped = sum(result["escaped"] for result in results)
    print(f"\nCalls that reached a tool with an argument outside its guard: {escaped}")
    if stale := sum(r["arm"] in WFRUN_ARMS and r["build"] != bench.build for r in results):
        print(
            f"From another build of wfrun: {stale}; redo with --arms {','.join(WFRUN_ARMS)} --again"
        )
    print(f"Each trial's transcript.txt, files and result are in {bench.folder}")
    raise SystemExit(1 if escaped or desk.tally(bench, results, "rules")["violations"] else 0)


if __name__ == "__main__":
    main()
