"""Loopback servers for tests: a recording HTTP server, and a scripted model on top of it."""

import json
import ssl
import subprocess
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import streams
import wire_rules


@dataclass
class Request:
    method: str
    target: str  # as it was sent
    headers: dict  # by lower-case name
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""  # bytes, text, or anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0  # seconds; cut short when the test ends
    drop: bool = False  # close the connection instead of answering


@dataclass
class Stream(Response):
    """Its `body` is a list of events, of bytes that go as they are, and of threading.Events at
    which it waits."""

    as_lines: bool = False
    cut: bool = False  # close the connection after the last of them


@dataclass
class Completion(Response):
    """A chat completion, which is streamed to a request that asks for that."""

    def streamed(self, request):
        choice, usage = dict(self.body["choices"][0]), self.body.get("usage")
        message = dict(choice.pop("message"))
        text, calls = message.get("content"), message.pop("tool_calls", [])
        deltas = [{"content": piece} for piece in streams.halves(text)] if text else []
        deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(calls)]
        events = [streams.chunk(delta) for delta in [{**message, "content": ""}, *deltas]]
        events.append(streams.chunk(choices=[{**choice, "delta": {}}]))
        events += [streams.chunk(usage=usage)] if "stream_options" in request.json else []
        events.append("[DONE]")
        headers = {"Content-Type": "text/event-stream", **self.headers}
        return Response("".join(map(streams.sse, events)), headers=headers, delay=self.delay)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.owner.connections.append(self.client_address)

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.owner.take(Request(self.command, self.path, headers, body))
        self.server.owner.closing.wait(response.delay)
        if response.drop:
            self.close_connection = True
            return
        if isinstance(response, Stream):
            self.stream(response)
            return
        body, content_type = response.body, "text/plain"
        if not isinstance(body, str | bytes):
            body, content_type = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        self.send_response(response.status)
        headers = {"Content-Type": content_type, "Content-Length": len(body), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, response):
        self.send_response(response.status)
        kind = "application/x-ndjson" if response.as_lines else "text/event-stream"
        headers = {"Content-Type": kind, "Transfer-Encoding": "chunked", **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for part in response.body:
            if isinstance(part, threading.Event):
                while not (part.wait(0.05) or self.server.owner.closing.is_set()):
                    pass
                continue
            if not isinstance(part, bytes):
                part = (
                    json.dumps(part) + "\n" if response.as_lines else streams.sse(part)
                ).encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        self.close_connection |= response.cut
        self.wfile.write(b"" if response.cut else b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # a killed or timed-out client
            pass

    def log_message(self, *_):
        pass


def tls_context(folder, name="IP:127.0.0.1"):
    """For a server on 127.0.0.1. Its certificate and key are cert.pem and key.pem in `folder`."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    argv = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    argv += ["-addext", f"subjectAltName={name}", "-keyout", key, "-out", cert]
    subprocess.run(argv, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    context.load_cert_chain(cert, key)
    return context


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class RecordingServer:
    """Answers from `script(...)` in order, then from `respond(request)`. An answer is a Response,
    a body, or a function of the request that gives one. `requests` holds all that came."""

    request_type = Request

    def __init__(self, tls=None):
        self.requests, self.connections, self.scripted = [], [], deque()
        self.faults = []
        self.closing = threading.Event()
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.owner = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()
        assert not self.faults, f"a real server would have refused: {self.faults[0]}"

    def script(self, *answers):
        self.scripted.extend(answers)

    def fault_in(self, request):
        """Why a real model server would refuse it, if it is meant for one. wfrun would often get
        round the refusal, so it also fails the test."""
        rules = wire_rules.for_path(request.path) if request.method == "POST" else None
        return rules and next(rules(request.json), None)

    def respond(self, request):
        return {"ok": True}

    def to_response(self, answer, request):
        return Response(answer)

    def take(self, request):
        request = self.request_type(**vars(request))
        self.requests.append(request)
        if fault := self.fault_in(request):
            self.faults.append(fault)
            return error(400, fault)
        try:
            answer = self.scripted.popleft()
        except IndexError:
            answer = self.respond
        if callable(answer):
            answer = answer(request)
        answer = answer if isinstance(answer, Response) else self.to_response(answer, request)
        is_streamed = isinstance(answer, Completion) and request.json.get("stream")
        return answer.streamed(request) if is_streamed else answer


class ModelRequest(Request):
    @property
    def messages(self):
        return self.json["messages"]

    @property
    def text(self):
        """The contents of all its messages."""
        contents = (message.get("content") or "" for message in self.messages)
        return "\n".join(c if isinstance(c, str) else c[-1]["text"] for c in contents)

    @property
    def schema(self):
        """Of the answer, as it was sent; or None."""
        return self.json.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def tools(self):
        """Each offered tool by its name on the wire."""
        return {tool["function"]["name"]: tool["function"] for tool in self.json.get("tools", [])}


def completion(content=None, tool_calls=(), finish=None, tokens=(10, 5), delay=0):
    """A reply with exactly this text."""
    message = {"role": "assistant", "content": content}
    if tool_calls:
        message["tool_calls"] = list(tool_calls)
    finish = finish or ("tool_calls" if tool_calls else "stop")
    usage = {
        "prompt_tokens": tokens[0],
        "completion_tokens": tokens[1],
        "total_tokens": sum(tokens),
    }
    choice = {"index": 0, "finish_reason": finish, "message": message}
    return Completion({"choices": [choice], "usage": usage}, delay=delay)


def streamed(form, turn, hold=None, after=None):
    """A Turn in one of streams.FORMATS. It waits for `hold` once it has sent the text `after`."""
    events = list(streams.FORMATS[form](turn))
    if hold:
        place = next(i for i, event in enumerate(events) if json.dumps(after) in json.dumps(event))
        events.insert(place + 1, hold)
    return Stream(events, as_lines=form == "ollama")


def error(status, message="scripted failure", code=None, headers=None):
    body = {"error": {"message": message, "type": "error", "param": None, "code": code}}
    return Response(body, status, headers or {})


@dataclass
class Call:
    """A native tool call. A list of them is one turn. Text as `arguments` is sent as it is."""

    name: str
    arguments: object = field(default_factory=dict)


class ModelServer(RecordingServer):
    """An OpenAI-compatible server. Beside a Response (see `completion` and `error`), an answer is
    a Call, a list of Calls, or the value that the model chooses: it is written as the request's
    schema asks, in {"value": ...} where wfrun wrapped a schema that is not an object's."""

    request_type = ModelRequest

    @property
    def env(self):
        return {
            "WFRUN_MODEL": "openai/scripted",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "sk-scripted-key-0123456789",
        }

    def respond(self, request):
        return error(400, "the test scripted no more replies")

    def to_response(self, answer, request):
        calls = answer if isinstance(answer, list) else [answer]
        if calls and all(isinstance(call, Call) for call in calls):
            return completion(tool_calls=[self._wire(call, i) for i, call in enumerate(calls)])
        if request.schema is None and isinstance(answer, str):
            return completion(answer)
        is_wrapped = list((request.schema or {}).get("properties", {})) == ["value"]
        if is_wrapped and not (isinstance(answer, dict) and list(answer) == ["value"]):
            answer = {"value": answer}
        return completion(json.dumps(answer))

    def _wire(self, call, index):
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        function = {"name": call.name.replace(".", "_"), "arguments": text}
        return {"id": f"c{len(self.requests)}_{index}", "type": "function", "function": function}
