"""An MCP server on stdio that misbehaves to order. Its arguments are its era and its quirks.

It appends its process id to starts.txt, and each message that it gets to heard.jsonl."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

ERA, *QUIRKS = sys.argv[1:]
MODERN = "2026-07-28"
TOOLS = [
    {
        "name": "act",
        "description": f"Does as it is told.{os.environ.get('TOKEN', '')}",
        "inputSchema": {
            "type": "object",
            "properties": {"deed": {"type": "string"}, "with": {}},
            "required": ["deed"],
        },
        "annotations": {"readOnlyHint": True, "idempotentHint": True},
    },
    {
        "name": "note",
        "description": "Keeps a note.",
        "inputSchema": {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "type": "object",
            "definitions": {"colour": {"enum": ["red", "green", "blue"], "x-widget": "wheel"}},
            "properties": {
                "text": {"type": "string", "format": "markdown", "x-order": 1},
                "colour": {"$ref": "#/definitions/colour"},
                "copies": {"type": "integer", "default": 10},
                "folder": {"type": "string", "within": "/"},
                "link": {"type": "string", "format": "uri"},
            },
            "required": ["text"],
        },
        "outputSchema": {"type": "object", "x-shape": "note"},
    },
]
if "sloppy" in QUIRKS:
    TOOLS[1]["inputSchema"]["required"] = None
    TOOLS[1]["inputSchema"]["properties"] = {
        "text": {"type": "string", "required": True, "maxLength": 5},
        "colour": {"type": "string", "required": False, "pattern": "(", "minLength": "1"},
        "copies": {"type": ["integer", "any"], "$ref": "https://example.com/count.json"},
        "tags": {"type": "array", "items": {"anyOf": ["string"], "unevaluatedItems": False}},
        "odd": "string",
    }
writing = threading.Lock()
pong = threading.Event()


def append(name, text):
    with open(name, "a") as file:
        file.write(f"{text}\n")


def say(text):
    with writing:
        sys.stdout.buffer.write(text.encode(errors="surrogateescape") + b"\n")
        sys.stdout.flush()


def send(**message):
    say(json.dumps({"jsonrpc": "2.0", **message}))


def text(value, **rest):
    return {"result": {"content": [{"type": "text", "text": value}], **rest}}


def act(deed, detail, params):
    append("ledger.txt", deed)
    while os.path.exists(f"{deed}.hold"):
        time.sleep(0.01)
    if deed == "die":
        print(f"out of luck{os.environ.get('TOKEN', '')}", file=sys.stderr, flush=True)
        os._exit(7)
    if deed == "hang":
        append("starts.txt", subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
        return None
    if deed == "print":
        return say(detail if isinstance(detail, str) else "x" * detail)
    if deed == "log":
        for line in detail:
            say(line.replace("$TOKEN", os.environ.get("TOKEN", "")))
    if deed == "half":
        return text("a\ud83d b\udc00 \U0001f600")
    if deed == "reply":
        return detail
    if deed == "chat":
        send(method="notifications/message", params={"level": "info", "data": "busy"})
        send(id="p", method="ping")
        send(id=999, result={})
        pong.wait()
    if deed == "later" and "requestState" not in params:
        return {"result": {"resultType": "input_required", "requestState": "half"}}
    return text(os.environ.get(detail, "unset") if deed == "env" else deed)


def call(message):
    params = message["params"]
    args = params["arguments"]
    if params["name"] == "note":
        answer = text("kept", structuredContent=args)
    else:
        answer = act(args["deed"], args.get("with"), params)
    if answer:
        send(id=message["id"], **answer)


def take(message):
    method, params = message.get("method"), message.get("params", {})
    is_modern = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") == MODERN
    if not method:
        pong.set()
    elif "id" not in message or "mute" in QUIRKS:
        pass
    elif is_modern != (ERA == "modern"):
        if "exits" in QUIRKS:
            os._exit(1)
        if "silent" not in QUIRKS:
            send(id=message["id"], error={"code": -32601, "message": "no such method"})
    elif method == "server/discover":
        send(id=message["id"], result={"supportedVersions": [MODERN], "capabilities": {}})
    elif method == "initialize":
        send(id=message["id"], result={"protocolVersion": ERA, "capabilities": {}})
    elif method == "tools/list":
        first = "cursor" not in params or "endless" in QUIRKS
        page = {"tools": TOOLS[:1], "nextCursor": ""} if first else {"tools": TOOLS[1:]}
        send(id=message["id"], result=page)
    else:
        threading.Thread(target=call, args=(message,), daemon=True).start()


append("starts.txt", os.getpid())
if "banner" in QUIRKS:
    say("Starting the server...")
if "slow" in QUIRKS:
    time.sleep(3.2)
for line in sys.stdin:
    append("heard.jsonl", line.strip())
    take(json.loads(line))
if "stubborn" in QUIRKS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)
