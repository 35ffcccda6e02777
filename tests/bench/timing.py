"""What every benchmark shares: options, timing whole processes in turns, and the tables."""

import argparse
import hashlib
import os
import platform
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from operator import ne
from pathlib import Path

CORES = 2
HERE = Path(__file__).resolve().parent
PEERS = HERE / "peers"

Command = Sequence[str | Path]


@dataclass
class Options:
    build: Path
    rounds: int
    only: str
    shrink: int

    @property
    def scratch(self) -> Path:
        """Emptied before each timed run, and the folder in which it runs."""
        return self.build / "bench" / "scratch"

    def sized(self, count: int) -> int:
        return max(count // self.shrink, 1)

    def generated(self, name: str, rows: int, suffix: str) -> Path:
        """The output of generators/NAME.py, made again only when that file's text changes."""
        generator = HERE / "generators" / f"{name}.py"
        digest = hashlib.sha256(generator.read_bytes()).hexdigest()[:8]
        path = self.build / "bench" / "data" / f"{name}_{rows}_{digest}{suffix}"
        if not path.exists():
            progress(f"generating {path.name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            for outdated in path.parent.glob(f"{name}_{rows}_*"):
                outdated.unlink()
            partial = path.with_suffix(".partial")
            subprocess.run([sys.executable, generator, str(rows), partial], check=True)
            partial.rename(path)
        return path


@dataclass
class Contender:
    name: str
    commands: Sequence[Command]  # run one after another, and timed together
    answer: Callable[..., object]  # from each command's stdout to a value that all must agree on
    env: dict[str, str] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    peak_kib: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Target:
    """wfrun is to take at most `share` of the median time of `peer`."""

    peer: Contender
    name: str
    share: float
    memory_mb: int | None = None

    def cells(self, ours: Contender) -> str:
        ratio, megabytes = ours.median / self.peer.median, ours.peak_kib * 1024 / 1e6
        met = ratio <= self.share
        if self.share > 1:
            wanted, found = f"at most {self.share:g}x {self.name}", f"{ratio:.2f}x"
        else:
            times = f"{1 / self.share:g}x " if self.share < 1 else ""
            wanted, found = f"{times}as fast as {self.name}", f"{1 / ratio:.2f}x"
        if self.memory_mb:
            wanted += f", within {self.memory_mb} MB"
            found += f", {megabytes:.0f} MB"
            met = met and megabytes <= self.memory_mb
        return f"{wanted} | {found} | {'met' if met else 'missed'}"


@dataclass
class Race:
    work: str
    ours: Contender
    peers: Sequence[Contender]
    targets: Sequence[Target] = ()


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def short(count: int) -> str:
    return f"{count // 1_000_000}M" if count % 1_000_000 == 0 else f"{count:,}"


def start(description: str | None) -> Options:
    """Reads the command line, and confines this process and its children to CORES cores."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="only the work whose name holds this text")
    parser.add_argument(
        "--shrink", type=int, default=1, help="divides the large sizes, for a trial"
    )
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    return Options(args.build.resolve(), args.rounds, args.only, args.shrink)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)


def _run(contender: Contender, command: Command, folder: Path) -> str:
    # The user's settings, and the flags of the make that started us, must reach no contender.
    unwanted = ("WFRUN_", "MAKE", "MFLAGS", "LANGSMITH_", "LANGCHAIN_")
    env = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
    result = subprocess.run(
        command,
        cwd=folder,
        env=env | contender.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        sys.exit(f"{contender.name} failed: {' '.join(map(str, command))}\n{result.stderr}")
    return result.stdout


def _first_run(contender: Contender, folder: Path) -> object:
    """Warms the caches, and takes the answer and the memory. GNU time starts the command, because
    a child of this process would inherit Python's own peak."""
    _empty(folder)
    outputs = []
    for command in contender.commands:
        outputs.append(_run(contender, ["time", "-f%M", "-opeak", *command], folder))
        contender.peak_kib = max(contender.peak_kib, int((folder / "peak").read_text()))
    return contender.answer(*outputs)


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_race(race: Race, options: Options) -> None:
    """Stops unless the answers agree; then times everyone in turn, round after round."""
    progress(race.work)
    ours = _first_run(race.ours, options.scratch)
    if not ours:
        sys.exit(f"{race.work}: {race.ours.name} gave an empty answer")
    for peer in race.peers:
        if (theirs := _first_run(peer, options.scratch)) != ours:
            if isinstance(ours, set) and isinstance(theirs, set):
                ours, theirs = sorted(ours - theirs), sorted(theirs - ours)
            elif isinstance(ours, list) and isinstance(theirs, list):
                ours, theirs = next(pair for pair in zip_longest(ours, theirs) if ne(*pair))
            sys.exit(
                f"{race.work}: the answers differ\n"
                f"{race.ours.name}: {ours!s:.500}\n{peer.name}: {theirs!s:.500}"
            )
    for _ in range(options.rounds):
        for contender in (race.ours, *race.peers):
            _empty(options.scratch)
            began, cpu_before = time.perf_counter(), _cpu_seconds()
            for command in contender.commands:
                _run(contender, command, options.scratch)
            contender.seconds.append(time.perf_counter() - began)
            contender.cpu_seconds.append(_cpu_seconds() - cpu_before)


def run_races(work: Mapping[str, Callable[[str, Options], Race]], options: Options) -> list[Race]:
    races = [make(name, options) for name, make in work.items() if options.only in name]
    for race in races:
        run_race(race, options)
    return races


def report(title: str, races: Sequence[Race], options: Options) -> None:
    """Prints one section of docs/performance.md, down to its method."""
    if not races:
        return
    print(f"## {title}\n")
    _print_times(races, options)
    if any(race.targets for race in races):
        print("| Work | Target | Measured | |\n|---|---|--:|---|")
        for race in races:
            for target in race.targets:
                print(f"| {race.work} | {target.cells(race.ours)} |")
        print()


def _print_times(races: Sequence[Race], options: Options) -> None:
    print("| Work | Program | Median | Range | CPU time | Peak memory | wfrun is faster by |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for race in races:
        for one in (race.ours, *sorted(race.peers, key=lambda peer: peer.median)):
            work = race.work if one is race.ours else ""
            ratio = "" if one is race.ours else f"{one.median / race.ours.median:.1f}x"
            print(
                f"| {work} | {one.name} | {one.median:.3f} s "
                f"| {min(one.seconds):.3f}-{max(one.seconds):.3f} s "
                f"| {statistics.median(one.cpu_seconds):.3f} s "
                f"| {one.peak_kib / 1024:.0f} MiB | {ratio} |"
            )
    print(f"\n{conditions(options)}\n")


def conditions(options: Options) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return (
        f"Medians of {options.rounds} rounds on {len(os.sched_getaffinity(0))} cores of "
        f"{next(models, platform.machine())}; load average {os.getloadavg()[0]:.1f}."
    )
