"""Recall among 100,000 memories, beside a plain read of their vectors."""

import itertools
import json
import math
import random
import shutil
import sqlite3
import subprocess
import threading
from array import array
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import timing
from timing import Contender, Race

MEMORIES, DIMENSIONS = 100_000, 384
VOCABULARY = [f"w{rank}" for rank in range(20_000)]
WANTED = "needle w3 w40 w500 w6000 haystack"


def vector_of(text: str) -> array:
    return array("b", random.Random(text).randbytes(DIMENSIONS))


class Embedder(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        [text] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        body = json.dumps({"data": [{"index": 0, "embedding": list(vector_of(text))}]}).encode()
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + body)


def other_texts() -> Iterator[str]:
    """Twelve words each, as common as words are in prose."""
    rng = random.Random(1)
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(VOCABULARY))))
    for _ in range(MEMORIES - 1):
        yield " ".join(rng.choices(VOCABULARY, cum_weights=weights, k=12))


def fill(state: Path, floats: Path) -> None:
    """Adds the others to the shelf of the one memory there, with random vectors."""
    with sqlite3.connect(state / "state.db") as db, floats.open("wb") as flat:
        array("f", vector_of(WANTED)).tofile(flat)
        for number, text in enumerate(other_texts(), 2):
            vector, place = vector_of(text), 1 << 32 | number
            array("f", vector).tofile(flat)
            db.execute(
                "INSERT INTO memories VALUES (?1, 1, ?1, ?2, ?2, 8, NULL, 0)", (number, text)
            )
            db.execute("INSERT INTO memory_words(rowid, words) VALUES (?, ?)", (place, text))
            db.execute(
                "INSERT INTO memory_vectors VALUES (?, ?, ?)",
                (place, math.hypot(*vector), vector.tobytes()),
            )
    db.close()


def main() -> None:
    options = timing.start(__doc__)
    work = f"Recall among {MEMORIES:,} memories"
    if options.only not in work:
        return
    server = HTTPServer(("127.0.0.1", 0), Embedder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = {
        "WFRUN_EMBEDDING_MODEL": "openai/random",
        "WFRUN_EMBEDDING_BASE_URL": f"http://127.0.0.1:{server.server_port}",
    }
    data = options.build / "bench" / "data" / "memories"
    shutil.rmtree(data, ignore_errors=True)
    wfrun, full, floats = options.build / "wfrun", data / "full", data / "vectors.f32"
    timing.progress(f"storing {MEMORIES:,} memories")
    for state in (full, data / "one"):
        add = [wfrun, "memory", "add", WANTED, "--tag", "bench", "--state", state]
        subprocess.run(add, env=env, check=True, stdout=subprocess.DEVNULL)
    fill(full, floats)

    def search(name: str, state: Path, env: dict[str, str]) -> Contender:
        command = [wfrun, "memory", "search", WANTED, "--json", "--state", state]
        return Contender(name, [command], lambda out: json.loads(out)[0]["text"] == WANTED, env)

    scan = f"SELECT count(*) FROM memory_vectors WHERE length(+vector) = {DIMENSIONS}"
    race = Race(
        work,
        search("wfrun, by vectors", full, env),
        [
            search("wfrun, by vectors, among one memory", data / "one", env),
            search("wfrun, by words", full, {}),
            Contender(
                "sqlite3, reading the stored vectors",
                [["sqlite3", full / "state.db", scan]],
                lambda out: int(out) == MEMORIES,
            ),
            Contender(
                "dd, reading them as 32-bit floats",
                [["dd", f"if={floats}", "of=/dev/null", "bs=128K"]],
                lambda _: floats.stat().st_size == MEMORIES * DIMENSIONS * 4,
            ),
        ],
    )
    timing.run_race(race, options)
    timing.report("Memory", [race], options)


if __name__ == "__main__":
    main()
