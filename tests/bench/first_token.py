"""Times a model's first words on their way through `wfrun serve` to a client of a run's events,
beside a client that reads the model's stream itself."""

import json
import os
import re
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import timing

REPLIES_PER_ROUND = 40
TARGET_MS = 5
WORKFLOW = "name: greet\nsteps: [{id: say, llm: Greet me.}]\n"


def event(text: str, finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


class Model(BaseHTTPRequestHandler):
    """Sends a word once its reader is there, and the rest once that has been read."""

    disable_nagle_algorithm = True
    may_go_on = threading.Semaphore(0)
    sent_at = 0.0

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        Model.may_go_on.acquire()
        time.sleep(0.02)  # so that all who wait for it are asleep, as they are for a real model
        first = event("Hello")
        Model.sent_at = time.perf_counter()
        self.wfile.write(first)
        Model.may_go_on.acquire()
        self.wfile.write(event(" there.", "stop") + b"data: [DONE]\n\n")


def ask(port: int, path: str, body: str | None = None, token: str = "") -> HTTPResponse:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
    connection.request("POST" if body else "GET", path, body, headers)
    return connection.getresponse()


def delay_ms(stream: HTTPResponse) -> float:
    with stream:
        Model.may_go_on.release()
        next(line for line in stream if b"Hello" in line)
        delay = time.perf_counter() - Model.sent_at
        Model.may_go_on.release()
        assert b"there." in stream.read()
    return delay * 1000


@contextmanager
def serving(options: timing.Options, model_port: int) -> Iterator[tuple[int, str]]:
    """Gives its port and a token. The key is there to be looked for in each delta."""
    folder = options.scratch
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "flows").mkdir(parents=True)
    (folder / "flows" / "greet.yaml").write_text(WORKFLOW)
    env = {
        "WFRUN_MODEL": "openai/m",
        "OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1",
        "OPENAI_API_KEY": f"sk-{os.urandom(80).hex()}",
    }
    argv = [options.build / "wfrun", "serve", "flows", "--listen=127.0.0.1:0"]
    with subprocess.Popen(argv, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            links = (re.search(r":(\d+)/#token=(\w+)", line) for line in server.stderr or ())
            link = next(filter(None, links))
            yield int(link[1]), link[2]
        finally:
            server.terminate()


def main() -> None:
    options = timing.start(__doc__)
    direct, ours = [], []
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        with serving(options, model.server_port) as (port, token):
            for _ in range(options.rounds * REPLIES_PER_ROUND):
                direct.append(delay_ms(ask(model.server_port, "/", "{}")))
                with ask(port, "/v1/runs", '{"workflow": "greet"}', token) as started:
                    run = json.load(started)["run"]
                ours.append(delay_ms(ask(port, f"/v1/runs/{run}/events", token=token)))
        model.shutdown()
    added = statistics.median(ours) - statistics.median(direct)
    print(f"## The first token\n\n{timing.conditions(options)}\n")
    print("| From the model's socket to a client | Median | 95th percentile |\n|---|--:|--:|")
    for name, delays in (("Through `wfrun serve`", ours), ("Directly", direct)):
        high = statistics.quantiles(delays, n=20)[-1]
        print(f"| {name} | {statistics.median(delays):.2f} ms | {high:.2f} ms |")
    verdict = "met" if added < TARGET_MS else "missed"
    print(f"\nwfrun adds {added:.2f} ms; the target of under {TARGET_MS} ms is {verdict}.")


if __name__ == "__main__":
    main()
