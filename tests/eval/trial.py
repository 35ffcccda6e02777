"""Runs wfrun for one trial, and keeps the results so that an evaluation can be taken up again."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any
Record = dict[str, Json]


@dataclass
class Bench:
    wfrun: Path
    folder: Path
    settings: Record  # of the model, as under `models`
    jobs: int
    report_only: bool

    def each(self, task: Callable[[Json], Json], cases: Iterable[Json]) -> list[Json]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            return list(pool.map(task, cases))
        finally:
            pool.shutdown(cancel_futures=True)

    def measure(self, name: str, trial: Callable[[Path], Record]) -> Record | None:
        """The stored result of this trial, or else a new one from an empty folder."""
        folder = self.folder / name
        stored = folder / "result.json"
        if not stored.exists():
            if self.report_only:
                return None
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "work").mkdir(parents=True)
            result = json.dumps(trial(folder / "work"))
            print(f"{name}: {result[:200]}", flush=True)
            draft = stored.with_suffix(".tmp")
            draft.write_text(result)
            draft.rename(stored)
        return json.loads(stored.read_text())

    def run(self, work: Path, workflow: Record, **settings: Json) -> Record:
        """The report of a run. A fault of the server ends the evaluation, and is no result."""
        whole = {"name": "trial", "models": {"default": settings | self.settings}, **workflow}
        (work.parent / "trial.yaml").write_text(json.dumps(whole, indent=1, ensure_ascii=False))
        report = self.command(work, "run", "../trial.yaml", "--id", "trial", "--quiet")
        if "run" not in report:
            raise SystemExit(f"{work.parent}: wfrun refused the trial: {report['error']}")
        events = self.events(work)
        for event in events:
            if "model" in event and event.get("error", {}).get("kind") in ("model", "timeout"):
                raise SystemExit(f"{work.parent}: {event['error']['message']}")
        return report | {"events": events}

    def events(self, work: Path) -> list[Record]:
        lines = self.output(work, "logs", "trial").splitlines()
        return [event | event.get("data", {}) for event in map(json.loads, lines)]

    def command(self, work: Path, *args: str) -> Json:
        return json.loads(self.output(work, *args))

    def output(self, work: Path, *args: str) -> str:
        env = {name: value for name, value in os.environ.items() if name != "WFRUN_MODEL"}
        argv = [self.wfrun, *args, "--json", "--state", "../state"]
        done = subprocess.run(
            argv, cwd=work, env=env, stdin=subprocess.DEVNULL, capture_output=True
        )
        return done.stdout.decode()


def json_lines(path: Path) -> list[Json]:
    """The JSON values that a tool appended to a file."""
    text, values = path.read_text().strip() if path.exists() else "", []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        values.append(value)
        text = text[end:].lstrip()
    return values


def share(records: list[Record], field: str) -> str:
    count = sum(bool(record[field]) for record in records)
    return f"{count} of {len(records)} ({count / max(len(records), 1):.0%})"
