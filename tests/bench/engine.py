"""Times whole `wfrun` processes beside LangGraph, DBOS and GNU make."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import timing
from timing import HERE, PEERS, Contender, Options, Race, Target

CHAIN, IN_PROCESS, MODEL_CALLS, RESUMED_CALLS = 500, 1000, 1000, (10_000, 100_000)
RECOMPUTED = "synced at the end; a resume recomputes"

Json = dict[str, object]


def write(options: Options, name: str, text: str) -> Path:
    path = options.build / "bench" / "data" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def workflow(
    options: Options, name: str, steps: list[Json], count: str, risk: str = "read"
) -> Path:
    """`count` is an expression for how much work was done, which the peers must agree with."""
    tool = {"name": "true", "risk": risk, "params": {"n": {"default": 0}}, "command": ["/bin/true"]}
    flow = {"name": name, "tools": [tool], "steps": steps, "outputs": {"n": f"${{{{ {count} }}}}"}}
    return write(options, f"{name}.yaml", json.dumps(flow, indent=1))


def ours(options: Options, durable: str, path: Path, *flags: str | Path) -> Contender:
    command = [options.build / "wfrun", path, "--allow", "write", *flags]
    return Contender(f"wfrun ({durable})", [command], lambda out: json.loads(out)["n"])


def langgraph(shape: str, count: int) -> Contender:
    command = [sys.executable, PEERS / "langgraph_steps.py", shape, str(count)]
    return Contender(
        f"LangGraph {version('langgraph')} (a synced checkpoint a step)", [command], int
    )


def dbos(shape: str, count: int) -> Contender:
    command = [sys.executable, PEERS / "dbos_steps.py", shape, str(count)]
    return Contender(f"DBOS {version('dbos')} (a synced commit a step)", [command], int)


def make(options: Options) -> timing.Command:
    rules = [f"s{i}: {f's{i - 1}' if i else ''}\n\t/bin/true\n" for i in range(CHAIN)]
    return [
        "make",
        "--no-print-directory",
        "-rf",
        write(options, "chain.mk", "".join(rules)),
        f"s{CHAIN - 1}",
    ]


def commands_run(stdout: str, *_: str) -> int:
    return stdout.count("/bin/true")


def start_race(work: str, options: Options) -> Race:
    path = workflow(options, "one", [{"id": "one", "set": 1}], "steps.one.output")
    state = options.build / "bench" / "state"
    shutil.rmtree(state, ignore_errors=True)
    floor, graph = Contender("/bin/true", [["/bin/true"]], lambda _: 1), langgraph("noop", 1)
    return Race(
        work,
        ours(options, "the run, synced at its end", path, "--state", state),
        [ours(options, "creating its state", path), floor, graph, dbos("noop", 1)],
        [Target(graph, "LangGraph", 1 / 100), Target(floor, "`/bin/true`", 10, memory_mb=10)],
    )


def chain(options: Options, risk: str) -> Path:
    steps: list[Json] = [
        {"id": f"s{i}", "tool": "true", "needs": [f"s{i - 1}"] if i else []} for i in range(CHAIN)
    ]
    count = f"if(steps.s{CHAIN - 1}.status == 'succeeded', {CHAIN}, 0)"
    return workflow(options, f"{risk}s", steps, count, risk)


def read_race(work: str, options: Options) -> Race:
    floor = Contender("GNU make (nothing)", [make(options)], commands_run)
    return Race(
        work,
        ours(options, "two commits a step, unsynced", chain(options, "read")),
        [floor, langgraph("spawn", CHAIN), dbos("spawn", CHAIN)],
        [Target(floor, "make", 1.3)],
    )


def write_race(work: str, options: Options) -> Race:
    setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t(x);\n"
    script = write(options, "commits.sql", setup + "INSERT INTO t VALUES (1);\n" * 2 * CHAIN)
    floor = Contender(
        "GNU make, then two synced SQLite commits a step",
        [make(options), ["sqlite3", "commits.db", f".read {script}"]],
        commands_run,
    )
    wfrun = ours(options, "two synced commits a step", chain(options, "write"))
    return Race(work, wfrun, [floor], [Target(floor, "make and its synced commits", 1.3)])


def in_process_race(work: str, options: Options) -> Race:
    steps: list[Json] = [{"id": "s1", "set": 1}]
    steps += [
        {"id": f"s{i + 1}", "set": f"${{{{ steps.s{i}.output + 1 }}}}"}
        for i in range(1, IN_PROCESS)
    ]
    path = workflow(options, "sets", steps, f"steps.s{IN_PROCESS}.output")
    peers = [langgraph("noop", IN_PROCESS), dbos("noop", IN_PROCESS)]
    return Race(
        work, ours(options, RECOMPUTED, path), peers, [Target(peers[0], "LangGraph", 1 / 100)]
    )


def fan_out(options: Options, name: str, count: int, step: Json, *after: Json) -> Path:
    each = {"id": "each", "for_each": f"${{{{ range({count}) }}}}", **step}
    return workflow(options, f"{name}{count}", [each, *after], "len(steps.each.output)")


def in_process_items(options: Options, count: int) -> Contender:
    path = fan_out(options, "fan", count, {"steps": [{"set": "${{ item + 1 }}"}]})
    return ours(options, RECOMPUTED, path)


def fan_out_race(work: str, options: Options) -> Race:
    return Race(work, in_process_items(options, 1000), [langgraph("fanout", 1000)])


def growth_race(work: str, options: Options) -> Race:
    tenth = in_process_items(options, 10_000)
    tenth.name, tenth.answer = "wfrun, with 10,000", lambda out: 10 * json.loads(out)["n"]
    target = Target(tenth, "that of 10,000", 12)
    return Race(work, in_process_items(options, 100_000), [tenth], [target])


@contextmanager
def slow_model() -> Iterator[str]:
    command = [sys.executable, HERE / "slow_model.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def model_race(work: str, options: Options, port: str) -> Race:
    path = fan_out(options, "asks", MODEL_CALLS, {"llm": "Is ${{ item }} a number?"})
    wfrun = ours(options, "each reply synced", path, "--jobs", str(MODEL_CALLS))
    wfrun.env = {"WFRUN_MODEL": "openai/slow", "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1"}
    bare = [sys.executable, HERE / "slow_model.py", port, str(MODEL_CALLS)]
    floor = Contender("a bare asyncio client (nothing)", [bare], int)
    return Race(work, wfrun, [floor], [Target(floor, "a bare client", 1.5, memory_mb=100)])


def print_resumes(options: Options) -> None:
    """Once each: the run stops at a question after its calls, and the resume replays them all."""
    print("| Finished calls of `/bin/true` | The run | Its peak memory | The resume | Share |")
    print("|--:|--:|--:|--:|--:|")
    for count in map(options.sized, RESUMED_CALLS):
        call: Json = {"tool": "true", "with": {"n": "${{ item }}"}}
        path = fan_out(options, "calls", count, call, {"ask": "Go on?", "needs": ["each"]})
        shutil.rmtree(options.scratch, ignore_errors=True)
        options.scratch.mkdir(parents=True)
        seconds = []
        for verb, args in (("run", [path]), ("resume", [])):
            command = ["time", "-qf%M", f"-o{verb}", options.build / "wfrun", verb, *args, "--json"]
            began = time.perf_counter()
            result = subprocess.run(command, cwd=options.scratch, capture_output=True, text=True)
            seconds.append(time.perf_counter() - began)
            if result.returncode != 3 or json.loads(result.stdout)["usage"]["tool_calls"] != count:
                sys.exit(f"the {verb} of {count} calls went wrong:\n{result.stderr}")
        peak = int((options.scratch / "run").read_text()) / 1024
        run, resume = seconds
        print(f"| {count:,} | {run:.1f} s | {peak:.0f} MiB | {resume:.2f} s | {resume / run:.1%} |")
    print()


def main() -> None:
    options = timing.start(__doc__)
    with slow_model() as port:
        work: dict[str, Callable[[str, Options], Race]] = {
            "Start, one step, exit": start_race,
            "A chain of 500 `/bin/true` reads": read_race,
            "The same as non-idempotent writes": write_race,
            "1,000 in-process steps": in_process_race,
            "Fan-out of 1,000 in-process": fan_out_race,
            "Fan-out of 100,000 in-process": growth_race,
            "1,000 model calls at once, 1 s each": lambda name, _: model_race(name, options, port),
        }
        races = timing.run_races(work, options)
    timing.report("The engine", races, options)
    if options.only in "Resume":
        print_resumes(options)


if __name__ == "__main__":
    main()
