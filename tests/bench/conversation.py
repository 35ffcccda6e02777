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

MESSAGES, AROUND = 512, 12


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


def main(program: Path) -> None:
    times, sent, sizes = [], [], []
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        model.respond = respond
        for number in range(1, MESSAGES + 1):
            text = f"message=I am ana@example.com. Where is A-1001? ({number})"
            argv = [program, ROOT / "examples/desk.yaml", text, "conversation=ana", "-q"]
            before = processor_ms()
            subprocess.run(
                argv, cwd=folder, env=os.environ | model.env, check=True, capture_output=True
            )
            times.append(processor_ms() - before)
            sent.append(sum(len(request.body) for request in model.requests))
            sizes.append(state_kib(folder))
            model.requests.clear()
    print("message  bytes sent  processor ms  state KiB")
    for number in (20, 100, 250, 500):
        near = slice(number - AROUND, number + AROUND)
        size = sizes[number - 1]
        print(f"{number:7} {mean(sent[near]):11.0f} {median(times[near]):13.1f} {size:10}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    main(parser.parse_known_args()[0].build.resolve() / "wfrun")
