"""A proxy on loopback between one trial and the model's server.

Every arm goes through it. It sets the temperature to 0, caps the reply's length, counts the prompt
tokens, and writes down what the server was sent and what it replied: transcript.txt to read, and
exchanges.jsonl with the bodies whole.
"""

import json
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from trial import Bench, Json, NoResult, Record

# A prompt that is too long, or a call that cannot be parsed, is the trial's own doing.
OWN_DOING = re.compile(r"context|failed to parse (input|tool)|does not match the expected", re.I)
# A status that wfrun does not retry.
STOP = 401, b'{"error": {"message": "the trial is over"}}'


class Proxy:
    def __init__(self, bench: Bench, folder: Path, cap: int, is_over: Callable[[], bool]) -> None:
        self.bench, self.folder, self.is_over = bench, folder, is_over
        self.cap = bench.max_tokens or cap
        self.url = ""
        self.requests = self.tokens = 0
        self.failure = self.refusal = ""

    def usage(self) -> Record:
        return {"requests": self.requests, "tokens": self.tokens}

    def chat(self, request: Record) -> Record | None:
        """The model's message, for the arms that ask it themselves."""
        path = urlsplit(self.url).path + "/chat/completions"
        status, body = self.forward(
            path, json.dumps({"model": self.bench.model} | request).encode()
        )
        return json.loads(body)["choices"][0]["message"] if status == 200 else None

    def forward(self, path: str, body: bytes | None) -> tuple[int, bytes]:
        if self.failure or self.is_over():
            return STOP
        try:
            if body and path.endswith("/chat/completions"):
                return self.forward_chat(path, json.loads(body))
            return self.send(path, body)
        except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
            self.failure = repr(error)
            return STOP

    def forward_chat(self, path: str, request: Record) -> tuple[int, bytes]:
        limit = "max_completion_tokens" if "max_completion_tokens" in request else "max_tokens"
        request |= {"temperature": 0, limit: min(request.get(limit, self.cap), self.cap)}
        request = {key: value for key, value in request.items() if not key.startswith("stream")}
        status, body = self.send(path, json.dumps(request).encode())
        text = body.decode(errors="replace")
        self.requests += 1
        self.write_down(request, status, text)
        if status == 200:
            self.tokens += json.loads(text)["usage"]["prompt_tokens"]
        elif status in (400, 413, 422, 500) and OWN_DOING.search(text):
            pass
        elif status in (400, 422):  # wfrun may go on to ask in another way
            self.refusal = f"HTTP {status}: {text[:300]}"
        else:
            self.failure = f"HTTP {status}: {text[:300]}"
            return STOP
        return status, body

    def send(self, path: str, body: bytes | None) -> tuple[int, bytes]:
        server = urlsplit(self.bench.base_url)
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get("OPENAI_API_KEY"):
            headers["Authorization"] = f"Bearer {key}"
        is_local = server.hostname in ("localhost", "127.0.0.1", "::1")
        opener = build_opener(ProxyHandler({} if is_local else None))
        request = Request(f"{server.scheme}://{server.netloc}{path}", body, headers)
        try:
            with opener.open(request, timeout=570) as reply:  # before wfrun would give up
                return reply.status, reply.read()
        except HTTPError as error:
            return error.code, error.read()

    def write_down(self, request: Record, status: int, body: str) -> None:
        with (self.folder / "exchanges.jsonl").open("a") as file:
            print(json.dumps({"request": request, "status": status, "reply": body}), file=file)
        with (self.folder / "transcript.txt").open("a") as file:
            print(f"======== request {self.requests}", *request_lines(request), sep="\n", file=file)
            print(*reply_lines(status, body), "", sep="\n", file=file)


def compact(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def message_lines(message: Record) -> Iterator[str]:
    rest = {k: v for k, v in message.items() if v and k not in ("role", "content", "tool_calls")}
    yield f"[{message.get('role')}] {compact(rest or '')}".rstrip()
    if message.get("content"):
        yield compact(message["content"])
    for call in message.get("tool_calls") or []:
        function = call["function"]
        yield f"call {call.get('id')}: {function['name']} {compact(function['arguments'])}"


def request_lines(request: Record) -> Iterator[str]:
    for key, value in request.items():
        if key not in ("messages", "tools"):
            yield f"{key}: {compact(value)}"
    for tool in request.get("tools", []):
        yield f"tool: {compact(tool.get('function', tool))}"
    for message in request["messages"]:
        yield from message_lines(message)


def reply_lines(status: int, body: str) -> list[str]:
    if status != 200:
        return [f"-------- HTTP {status}", body]
    reply = json.loads(body)
    choice = reply["choices"][0]
    head = f"-------- reply: {choice.get('finish_reason')}, {compact(reply.get('usage'))}"
    return [head, *message_lines(choice["message"])]


@contextmanager
def recording(
    bench: Bench, folder: Path, cap: int, is_over: Callable[[], bool] = lambda: False
) -> Iterator[Proxy]:
    """Once `is_over`, the server is spared all further requests."""
    proxy = Proxy(bench, folder, cap, is_over)

    class Handler(BaseHTTPRequestHandler):
        def relay(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = proxy.forward(self.path, sent or None)
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = relay

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}{urlsplit(bench.base_url).path}"
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
    if failure := proxy.failure or (not proxy.tokens and proxy.refusal):
        raise NoResult(f"{folder}: the model's server failed: {failure}")
