"""Each limit that is stated for a command, HTTP, MCP, events, memory or the server: both sides."""

import json
import sys

import pytest
from caps import CAPS, MIB, assert_refused
from servers import Response
from service import Service

BOTH_SIDES = pytest.mark.parametrize("over", [0, 1], ids=["below", "above"])

# Its arguments: the bytes of its banner, its pages, and the bytes of its one tool's description.
LISTING_SERVER = """
import json, sys
banner, pages, size = map(int, sys.argv[1:])
sys.stdout.write("starting...   \\n#"[:banner] + "#" * (banner - 17) + "\\n" * (banner > 0))
for message in map(json.loads, sys.stdin):
    page = int(message.get("params", {}).get("cursor", 1))
    tool = {"name": "t", "description": "x" * size, "inputSchema": {"type": "object"}}
    listed = {"tools": [tool]} if page == pages else {"tools": [], "nextCursor": f"{page + 1}"}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
        "tools/list": listed,
    }.get(message["method"])
    if result:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def judge(wf, over, said, *args, **options):
    result = wf(*args, prefix=CAPS, code=None if over else 0, timeout=300, **options)
    if over:
        assert_refused(result, said)
    return result


def calling(wf, args=None, **keys):
    tool = {"name": "t", "risk": "read", **keys}
    step = {"tool": "t", "with": args or {}}
    return wf.write("flow.yaml", {"name": "t", "tools": [tool], "steps": [step]})


@BOTH_SIDES
def test_output_of_a_command(wf, over):
    flow = calling(wf, shell=f"head -c {16 * MIB + over} /dev/zero | tr '\\0' x")
    judge(wf, over, "max_output", flow)


@BOTH_SIDES
def test_word_of_a_command(wf, over):
    args = {"text": "x" * (128 * 1024 - 256 + over)}
    flow = calling(wf, args, params={"text": "string"}, command=["true", "${{ params.text }}"])
    judge(wf, over, "128 KiB", flow)


@BOTH_SIDES
def test_body_of_a_reply(wf, api, over):
    api.script("x" * (16 * MIB + over))
    judge(wf, over, "max_output", calling(wf, http={"url": api.url}))


@BOTH_SIDES
def test_redirects(wf, api, over):
    api.script(*[Response(status=302, headers={"Location": "/next"})] * (10 + over))
    judge(wf, over, "redirect", calling(wf, http={"url": api.url}))


@BOTH_SIDES
def test_jobs(wf, over):
    step = {"for_each": "${{ range(4096) }}", "set": 1}
    flow = wf.write("flow.yaml", {"name": "t", "steps": [step]})
    judge(wf, over, "4096", flow, "--jobs", 4096 + over, "--quiet")


@BOTH_SIDES
@pytest.mark.parametrize(
    ("below", "above", "said"),
    [
        ((64 * 1024, 1, 1), (64 * 1024 + 64, 1, 1), "MCP"),
        ((0, 1000, 1), (0, 1001, 1), "1,000 pages"),
        ((0, 1, 16 * MIB - 200), (0, 1, 16 * MIB), "16 MiB"),
    ],
    ids=["banner", "pages", "list"],
)
def test_mcp_client(wf, below, above, said, over):
    command = [sys.executable, "-c", LISTING_SERVER, *map(str, above if over else below)]
    servers = {"box": {"command": command, "protocol": "legacy"}}
    flow = wf.write("flow.yaml", {"name": "t", "mcp": servers, "steps": [{"tool": "box.t"}]})
    judge(wf, over, said, "check", flow, "--start-servers")


@BOTH_SIDES
def test_message_to_the_mcp_server(wf, over):
    wf.write("flows/a.yaml", {"name": "a", "steps": [{"set": 1}]})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t"}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    padded = message[:-1].ljust(16 * MIB - 1 + over) + "}\n"
    reply = wf("mcp", "flows", prefix=CAPS, stdin=padded).json
    assert "16 MiB" in reply["error"]["message"] if over else reply["result"]["capabilities"]


@BOTH_SIDES
@pytest.mark.parametrize(
    ("text", "tag", "tags", "said"),
    [(1, 0, 0, "2000"), (0, 1, 0, "200"), (0, 0, 1, "32")],
    ids=["text", "tag", "tags"],
)
def test_memory(wf, text, tag, tags, said, over):
    flags = [f"--tag={i:0{200 + tag * over}}" for i in range(32 + tags * over)]
    judge(wf, over, said, "memory", "add", "x" * (2000 + text * over), *flags)


@BOTH_SIDES
@pytest.mark.parametrize(
    ("name", "key", "said"), [(1, 0, "128"), (0, 1, "256")], ids=["name", "key"]
)
def test_event(wf, name, key, said, over):
    wf(wf.write("flow.yaml", {"name": "t", "steps": [{"set": 1}]}))
    judge(wf, over, said, "signal", "n" * (128 + name * over), "k" * (256 + key * over))


@BOTH_SIDES
def test_pages_of_a_list(wf, api, over):
    api.script(
        *[Response([1], headers={"Link": f'<?page={i}>; rel="next"'}) for i in range(999 + over)],
        [1],
    )
    judge(
        wf,
        over,
        "max_pages",
        calling(wf, http={"url": api.url, "paginate": {"next": "link"}}),
        "--quiet",
    )


@BOTH_SIDES
def test_the_server(wf, over):
    service = Service(wf)
    client = service.start(prefix=CAPS)
    body = json.dumps({"workflow": "look", "inputs": {"line": "a"}}).encode()
    client.post("/v1/runs", body.ljust(MIB + over), 413 if over else 202)
    expect = {"Expect": "100-continue", "Content-Length": str(256 * MIB + over)}
    upload = b"" if over else bytes(256 * MIB)
    client.post("/v1/files?name=a", upload, 413 if over else 201, headers=expect)
    client.get(f"/v1/runs?limit={1000 + over}", 400 if over else 200)
    service.stop()
