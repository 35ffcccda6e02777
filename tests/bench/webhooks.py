"""Times signed webhooks to their finished runs, beside DBOS and a Temporal dev server.
--only takes a job or a program, as in --only wfrun."""

import asyncio
import hmac
import itertools
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import timing
from timing import PEERS, Command, Options

SECRET, SENDERS, SECONDS, WARM_UP_SECONDS, TARGET = "of the benchmark", 32, 2.0, 0.3, 10
JOBS = {"sum": "A step in the process", "process": "A step that starts `/bin/true`"}
STEPS: dict[str, dict[str, object]] = {
    "sum": {"set": "${{ inputs.number + 1 }}"},
    "process": {"command": ["/bin/true"], "risk": "read"},
}
numbers = itertools.count()


@dataclass
class Figures:
    rates: list[float] = field(default_factory=list)
    cpu_ms: list[float] = field(default_factory=list)
    to_reply_ms: list[float] = field(default_factory=list)
    to_result_ms: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)


@dataclass
class Server:
    port: int
    token: str
    group: int

    def cpu_seconds(self) -> float:
        """Of its processes that live, with the children that they have waited for."""
        ticks = 0
        for path in Path("/proc").glob("[0-9]*/stat"):
            try:
                fields = path.read_text().rpartition(")")[2].split()
            except OSError:
                continue
            if self.group in (int(fields[1]), int(fields[3])):
                ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")


class Sender:
    """One kept connection. It is bare, since it shares the cores with what it measures."""

    def __init__(self, server: Server) -> None:
        self.server = server

    async def __aenter__(self) -> "Sender":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.server.port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.writer.close()

    async def ask(self, line: str, headers: str, body: bytes = b"") -> tuple[int, bytes]:
        head = f"{line} HTTP/1.1\r\nHost: bench\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
        self.writer.write(head.encode() + body)
        reply = await self.reader.readuntil(b"\r\n\r\n")
        length = int(reply.partition(b"Content-Length: ")[2].partition(b"\r")[0])
        return int(reply[9:12]), await self.reader.readexactly(length)

    async def get(self, path: str) -> bytes:
        return (await self.ask(f"GET {path}", f"Authorization: Bearer {self.server.token}\r\n"))[1]

    async def deliver(self, job: str) -> tuple[int, bytes]:
        number = next(numbers)
        body = b'{"action": "opened", "number": %d, "text": "%s"}' % (number, b"word " * 200)
        signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
        headers = (
            f"Content-Type: application/json\r\nX-GitHub-Delivery: d{number}\r\n"
            f"X-Hub-Signature-256: sha256={signature}\r\n"
        )
        status, reply = await self.ask(f"POST /hooks/{job}", headers, body)
        while status == 429:
            await asyncio.sleep(0.05)
            status, reply = await self.ask(f"POST /hooks/{job}", headers, body)
        if status != 202:
            sys.exit(f"a delivery got {status}: {reply!r}")
        return number, reply

    async def check_result(self, number: int, reply: bytes) -> None:
        report = json.loads(await self.get(f"/v1/runs/{json.loads(reply)['run']}?wait=30"))
        if report["outputs"] != {"next": number + 1}:
            sys.exit(f"the run of delivery {number} went wrong: {report}")

    async def finished(self) -> int:
        found = re.search(rb'wfrun_runs\{.*status="succeeded"\} (\d+)', await self.get("/metrics"))
        return int(found[1]) if found else 0


async def flood(server: Server, job: str, seconds: float, figures: Figures) -> None:
    """Each sender delivers as fast as it is answered. The clock stops at the last run's end."""

    async def send() -> list[tuple[int, bytes]]:
        async with Sender(server) as sender:
            sent = [await sender.deliver(job)]
            while time.perf_counter() < began + seconds:
                sent.append(await sender.deliver(job))
            return sent

    async with Sender(server) as watcher:
        before, cpu_before = await watcher.finished(), server.cpu_seconds()
        began = time.perf_counter()
        sent = await asyncio.gather(*(send() for _ in range(SENDERS)))
        count = sum(map(len, sent))
        async with asyncio.timeout(120):
            while await watcher.finished() < before + count:
                await asyncio.sleep(0.02)
        figures.rates.append(count / (time.perf_counter() - began))
        figures.cpu_ms.append((server.cpu_seconds() - cpu_before) * 1000 / count)
        for deliveries in sent:
            await watcher.check_result(*deliveries[-1])


async def trickle(server: Server, job: str, figures: Figures) -> None:
    """One at a time, each once the last has its result."""
    async with Sender(server) as sender:
        end = time.perf_counter() + SECONDS / 2
        while (began := time.perf_counter()) < end:
            delivery = await sender.deliver(job)
            figures.to_reply_ms.append((time.perf_counter() - began) * 1000)
            await sender.check_result(*delivery)
            figures.to_result_ms.append((time.perf_counter() - began) * 1000)


def write_workflows(folder: Path) -> None:
    for job, step in STEPS.items():
        verify = {"scheme": "github", "secret": "${{ secrets.HOOK }}"}
        inputs = {"number": "${{ trigger.body.number }}"}
        result = "steps.one.output" if "set" in step else "inputs.number + 1"
        flow = {
            "name": job,
            "secrets": ["HOOK"],
            "on": [{"webhook": job, "verify": verify, "inputs": inputs}],
            "inputs": {"number": "integer"},
            "steps": [{"id": "one", **step}],
            "outputs": {"next": f"${{{{ {result} }}}}"},
        }
        (folder / f"{job}.yaml").write_text(json.dumps(flow, indent=1))


@contextmanager
def serving(command: Command, folder: Path) -> Iterator[Server]:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "flows").mkdir(parents=True)
    write_workflows(folder / "flows")
    env = {k: v for k, v in os.environ.items() if not k.startswith(("WFRUN_", "OTEL_"))}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=env | {"HOOK": SECRET},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            said = ""
            for line in process.stdout:
                said += line
                if line.rstrip().endswith("}"):
                    break
            port, token = (
                re.search(r'url": ?"http://[\d.]+:(\d+)', said),
                re.search(r"#token=(\w+)", said),
            )
            if not port:
                sys.exit(f"{command[0]} did not start")
            yield Server(int(port[1]), token[1] if token else "", process.pid)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def programs(options: Options) -> dict[str, Command]:
    found: dict[str, Command] = {
        "wfrun": [options.build / "wfrun", "serve", "flows", "--listen=127.0.0.1:0", "--json"],
        f"DBOS {version('dbos')}": [sys.executable, PEERS / "dbos_hooks.py"],
    }
    temporal = shutil.which("temporal")
    if temporal:
        name = f"Temporal's dev server, SDK {version('temporalio')}"
        found[name] = [sys.executable, PEERS / "temporal_hooks.py", temporal]
    else:
        timing.progress("Temporal is left out: there is no `temporal` on the PATH")
    return found


def report(results: dict[str, dict[str, Figures]], options: Options) -> None:
    print("## Webhooks\n")
    print(
        "| Work | Program | Runs a second | Range | CPU time a run | To the 202 | To the result |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for job, programs in results.items():
        for i, (name, one) in enumerate(programs.items()):
            print(
                f"| {'' if i else JOBS[job]} | {name} | {one.rate:,.0f} "
                f"| {min(one.rates):,.0f}-{max(one.rates):,.0f} "
                f"| {statistics.median(one.cpu_ms):.2f} ms "
                f"| {statistics.median(one.to_reply_ms):.1f} ms "
                f"| {statistics.median(one.to_result_ms):.1f} ms |"
            )
    print(f"\n{timing.conditions(options)}\n")
    print("| Work | Target | Measured | |\n|---|---|--:|---|")
    for job, programs in results.items():
        peers = {name: one.rate for name, one in programs.items() if name != "wfrun"}
        if peers and "wfrun" in programs:
            best = max(peers, key=peers.__getitem__)
            ratio = programs["wfrun"].rate / peers[best]
            verdict = "met" if ratio >= TARGET else "missed"
            print(f"| {JOBS[job]} | {TARGET}x the runs of {best} | {ratio:.1f}x | {verdict} |")
    print()


def main() -> None:
    options = timing.start(__doc__)
    results: dict[str, dict[str, Figures]] = {}
    for name, command in programs(options).items():
        jobs = [job for job in JOBS if options.only in f"Webhooks {name} {JOBS[job]}"]
        if not jobs:
            continue
        timing.progress(f"Webhooks: {name}")
        with serving(command, options.scratch) as server:
            for job in jobs:
                figures = results.setdefault(job, {})[name] = Figures()
                asyncio.run(flood(server, job, WARM_UP_SECONDS, Figures()))
                for _ in range(options.rounds):
                    asyncio.run(flood(server, job, SECONDS, figures))
                    asyncio.run(trickle(server, job, figures))
    if results:
        report(results, options)


if __name__ == "__main__":
    main()
