"""What every benchmark shares: options, timing whole processes in turns, and the table."""

import argparse
import os
import platform
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

CORES = 2  # the peers' programs are written for two

Command = Sequence[str | Path]


@dataclass
class Options:
    build: Path
    peers: Path
    rounds: int
    only: str

    @property
    def scratch(self) -> Path:
        """Emptied before each timed run, and the folder in which it runs."""
        return self.build / "bench" / "scratch"

    def peer(self, name: str) -> Path:
        if not (self.peers / name).is_file():
            sys.exit(f"{self.peers} has no {name}; name the peers' folder with PEERS=DIR")
        return self.peers / name

    def generated(self, generator: Path, rows: int, suffix: str) -> Path:
        """The output of `generator ROWS FILE`, made again only when the generator changes."""
        path = self.build / "bench" / "data" / f"{generator.stem}_{rows}{suffix}"
        if not path.exists() or path.stat().st_mtime < generator.stat().st_mtime:
            progress(f"generating {path.name}")
            path.parent.mkdir(parents=True, exist_ok=True)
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
class Race:
    work: str
    ours: Contender
    peers: Sequence[Contender]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def start(description: str | None) -> Options:
    """Reads the command line, and confines this process and its children to CORES cores."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="only the work whose name holds this text")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    return Options(args.build.resolve(), args.peers.resolve(), args.rounds, args.only)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)


def _run(contender: Contender, command: Command, folder: Path) -> str:
    # The flags of the make that started us would reach the make that is a peer.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("WFRUN_", "MAKE", "MFLAGS"))}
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


def print_table(races: Sequence[Race], options: Options) -> None:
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
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    print(
        f"\nMedians of {options.rounds} rounds on {len(os.sched_getaffinity(0))} cores of "
        f"{next(models, platform.machine())}; load average {os.getloadavg()[0]:.1f}."
    )
