"""Runs trials, and keeps what they showed so that an evaluation can be taken up again."""

import hashlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Json = Any
Record = dict[str, Json]

WFRUN_ARMS = ("do", "fill", "agent", "rules", "none")


class NoResult(Exception):
    """The server or the harness failed, which says nothing about the model."""


@dataclass
class Trial:
    """Only what `attempt` saw is stored, so a mended judge needs no new run."""

    name: str
    arm: str
    attempt: Callable[[Path], Record]  # is given the trial's folder
    fault: Callable[[Record, Path], str]  # why the attempt is wrong, or ""


@dataclass
class Bench:
    wfrun: Path
    folder: Path
    model: str  # without the provider
    base_url: str
    max_tokens: int | None
    jobs: int
    again: bool
    report_only: bool

    @cached_property
    def build(self) -> str:
        return hashlib.sha256(self.wfrun.read_bytes()).hexdigest()[:12]

    def folder_of(self, trial: Trial) -> Path:
        return self.folder / trial.name / trial.arm

    def measure(self, trials: list[Trial]) -> list[Record]:
        if self.again:  # all at once, so that a stopped evaluation goes on without the flag
            for trial in trials:
                (self.folder_of(trial) / "result.json").unlink(missing_ok=True)
        pool = ThreadPoolExecutor(self.jobs)
        try:
            return [result for result in pool.map(self.result, trials) if result]
        finally:
            pool.shutdown(cancel_futures=True)

    def result(self, trial: Trial) -> Record | None:
        folder = self.folder_of(trial)
        stored = folder / "result.json"
        is_new = not stored.exists()
        if is_new and self.report_only:
            return None
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "work").mkdir(parents=True)
            started = time.monotonic()
            seen = {"build": self.build} | trial.attempt(folder)
            seen["seconds"] = round(time.monotonic() - started, 1)
            draft = stored.with_suffix(".tmp")
            draft.write_text(json.dumps(seen, indent=1))
            draft.rename(stored)
        seen = json.loads(stored.read_text())
        fault = trial.fault(seen, folder)
        if is_new or self.report_only:
            print(
                f"{trial.name:34} {trial.arm:5} {'WRONG' if fault else 'right'}"
                f" {seen['tokens']:6} tokens {seen['seconds']:5.0f} s  {fault[:100]}".rstrip(),
                flush=True,
            )
        return seen | {"name": trial.name, "arm": trial.arm, "right": not fault}

    def command(self, folder: Path, url: str, *args: str, stdin: str = "") -> Json:
        """What wfrun prints for --json, in the trial's working folder and with the model at url."""
        env = {k: v for k, v in os.environ.items() if not k.startswith(("SMTP_", "WFRUN_STATE"))}
        done = subprocess.run(
            [self.wfrun, *args, "--json"],
            cwd=folder / "work",
            env=env | {"OPENAI_BASE_URL": url},
            input=stdin,
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1, 2, 3) or not done.stdout:
            raise NoResult(f"{folder}: wfrun ended with {done.returncode}: {done.stderr[-500:]}")
        return json.loads(done.stdout)

    def run(self, folder: Path, url: str, *args: str) -> Record:
        report = self.command(folder, url, *args, "--id", "trial", "--quiet")
        if "run" not in report:
            raise NoResult(f"{folder}: wfrun refused the trial: {json.dumps(report)}")
        return report


def json_lines(path: Path) -> list[Json]:
    """The JSON values that a tool appended to a file."""
    text, values = path.read_text().strip() if path.exists() else "", []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        values.append(value)
        text = text[end:].lstrip()
    return values


def share(results: list[Record]) -> str:
    right = sum(result["right"] for result in results)
    return f"{right} of {len(results)} ({right / len(results):.0%})" if results else "-"


def mean_tokens(results: list[Record]) -> str:
    return f"{sum(result['tokens'] for result in results) / len(results):,.0f}" if results else "-"


def table(rows: Iterable[list[str]]) -> str:
    """Markdown that lines up in a terminal too."""
    head, *body = rows
    widths = [max(map(len, column)) for column in zip(head, *body, strict=True)]
    lines = [head, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
