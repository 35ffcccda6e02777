"""What a message costs as its conversation grows.

Each message is a `wfrun run` of examples/desk.yaml, in which a scripted model looks up one order.
"""

import argparse
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import mean, median

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/e2e"))
from servers import Call, ModelRequest, ModelServer  # noqa: E402

LENGTHS, AROUND = (20, 500), 12


def respond(request: ModelRequest) -> object:
    if request.schema:
        return {"story": "Ana, ana@example.com, keeps asking about the order A-1001. " * 8}
    if request.messages[-1]["role"] == "tool":
        return "Your kettle was delivered five days ago."
    return Call("order.get", {"order": "A-1001", "email": "ana@example.com"})


def processor_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


def state_kib(folder: str) -> int:
    with closing(sqlite3.connect(f"{folder}/.wfrun/state.db")) as db:
        [(size,)] = db.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
    return int(size) // 1024


def send(program: Path, folder: str, model: ModelServer, key: str) -> tuple[int, float]:
    """The bytes that the model was sent, and the processor time."""
    text = "message=I am ana@example.com. Where is A-1001?"
    argv = [str(program), str(ROOT / "examples/desk.yaml"), text, f"conversation={key}", "-q"]
    model.requests.clear()
    before = processor_ms()
    subprocess.run(argv, cwd=folder, env=os.environ | model.env, check=True, capture_output=True)
    return sum(len(request.body) for request in model.requests), processor_ms() - before


def main(program: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        model.respond = respond
        for length in LENGTHS:
            for _ in range(length - AROUND):
                send(program, folder, model, f"k{length}")
        # In alternation, so that the machine's other work weighs on both alike.
        rounds = [
            [send(program, folder, model, f"k{n}") for n in LENGTHS] for _ in range(2 * AROUND)
        ]
        for length, costs in zip(LENGTHS, zip(*rounds, strict=True), strict=True):
            sent, times = zip(*costs, strict=True)
            print(f"message {length}: {mean(sent):.0f} bytes sent, {median(times):.1f} ms")
        count = sum(LENGTHS) + 2 * AROUND
        print(f"state: {state_kib(folder) / count:.1f} KiB for each of {count} messages")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    main(parser.parse_known_args()[0].build.resolve() / "wfrun")
