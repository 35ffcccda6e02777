"""`wfrun mcp`, as the official SDK's client sees it, and line by line."""

import json
import os
import shlex
import signal
import subprocess

import anyio
import pytest
from driver import Process, wait_until
from places import BUILD

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.fixture(autouse=True)
def flows(wf):
    wf.workflow(
        """
        description: Adds two numbers.
        inputs: {a: integer, b: {type: integer, default: 1}, note: {type: string, optional: true}}
        steps: [{id: sum, set: "${{ inputs.a + inputs.b }}"}]
        outputs: {sum: "${{ steps.sum.output }}"}
        """,
        "flows/add.yaml",
    )
    wf.workflow(
        """
        inputs: {line: string}
        steps: [{id: paid, tool: ledger, with: {line: "${{ inputs.line }}"}}]
        outputs: {paid: "${{ steps.paid.output }}"}
        """,
        "flows/pay.yaml",
    )
    wf.workflow(
        """
        inputs: {line: string}
        steps: [{tool: ledger.read, with: {line: "${{ inputs.line }}"}}]
        finally: [{tool: ledger.read, with: {line: "${{ run.status }}"}}]
        """,
        "flows/look.yaml",
    )
    wf.workflow(
        """
        inputs: {path: {type: string, format: path}}
        steps: [{id: text, tool: file.read, with: {path: "${{ inputs.path }}"}}]
        outputs: {text: "${{ steps.text.output.content }}"}
        """,
        "flows/read.yaml",
    )


class Client(Process):
    """A `wfrun mcp` whose stdin is a pipe."""

    def __init__(self, argv, **options):
        self.fifo = options["cwd"] / f"stdin{id(self)}"
        os.mkfifo(self.fifo)
        self.input = open(os.open(self.fifo, os.O_RDWR), "wb", buffering=0)  # noqa: SIM115
        super().__init__(["sh", "-c", 'exec "$@" <"$0"', self.fifo, *argv], **options)
        self.last_id = 0

    def tell(self, **message):
        self.input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, name, **arguments):
        self.last_id += 1
        params = {"name": name, "arguments": arguments, "_meta": META}
        self.tell(id=self.last_id, method="tools/call", params=params)
        return self.last_id

    @property
    def answers(self):
        return {m["id"]: m for m in map(json.loads, self.stdout.split("\n")[:-1])}

    def call(self, name, **arguments):
        number = self.begin(name, **arguments)
        return wait_until(lambda: self.answers.get(number))["result"]

    def hang_up(self):
        self.input.close()
        return self.wait()


def serve(wf, *flags):
    return wf.start("mcp", "flows", *flags, kind=Client)


def text_of(result):
    return result["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_calls_waits_and_goes_on(wf, mode):
    import mcp  # slow, so only where it is needed

    async def assist():
        server = mcp.StdioServerParameters(
            command=str(BUILD / "wfrun"), args=["mcp", "flows"], cwd=wf.dir, env=wf.env
        )
        steps = []

        async def on_progress(progress, total, message):
            steps.append(message)

        async with mcp.Client(server, mode=mode) as client:
            assert client.protocol_version == ("2026-07-28" if mode == "auto" else "2025-11-25")
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools) == ["add", "look", "pay", "read", "wfrun_continue"]
            assert tools["add"].description == "Adds two numbers."
            assert tools["add"].input_schema["required"] == ["a"]
            assert tools["add"].annotations.read_only_hint
            assert not tools["pay"].annotations.read_only_hint
            assert tools["add"].output_schema["properties"] == {"sum": {"type": "integer"}}
            added = await client.call_tool("add", {"a": 2})
            assert added.structured_content == json.loads(added.content[0].text) == {"sum": 3}
            assert not added.is_error

            waiting = await client.call_tool("pay", {"line": "x"})
            run = {"run": waiting.structured_content["run"]}
            assert waiting.is_error and waiting.structured_content["status"] == "waiting"
            again = await client.call_tool("wfrun_continue", run)
            assert again.structured_content == waiting.structured_content and wf.ledger == []
            command = waiting.content[0].text.split("The person runs: ")[1].split("\n")[0]
            subprocess.run(shlex.split(command), cwd=wf.outside, check=True)
            for _ in range(2):
                done = await client.call_tool("wfrun_continue", run, progress_callback=on_progress)
                assert done.structured_content == {"paid": "x"}
            assert wf.ledger == ["x"] and steps == [f"run {run['run']}", "paid: succeeded"]

    anyio.run(assist)


def test_a_caller_sets_no_policy_and_reaches_no_other_run(wf):
    wf("flows/pay.yaml", "line=theirs", code=3)
    wf("approve", "r1.1")
    client = serve(wf)
    assert "unknown input 'allow'" in text_of(client.call("pay", line="x", allow=["ledger"]))
    assert "no call of these tools" in text_of(client.call("wfrun_continue", run="r1"))
    run = client.call("pay", line="x")["structuredContent"]["run"]
    assert "nothing else" in text_of(client.call("wfrun_continue", run=run, decision="approve"))
    wf("reject", f"{run}.1", "--reason", "not today")
    for _ in range(2):
        assert "not today" in text_of(client.call("wfrun_continue", run=run))
    assert wf.ledger == []


def test_policy_is_the_operators(wf):
    client = serve(wf, "--allow", "ledger", "--deny", "ledger.read")
    assert client.call("pay", line="x")["structuredContent"] == {"paid": "x"}
    assert "denied" in text_of(client.call("look", line="y")) and wf.ledger == ["x"]
    assert "did you mean 'ledger'?" in wf("mcp", "flows", "--allow", "leger", code=2).stderr


def test_inputs_are_untrusted_and_the_workflows_are_pinned(wf):
    wf.write("data/a.txt", "mine")
    client = serve(wf, "--workdir", "data")
    assert client.call("read", path="a.txt")["structuredContent"] == {"text": "mine"}
    outside = client.call("read", path="../flows/add.yaml")
    assert outside["isError"] and "outside the working folder" in text_of(outside)
    assert "is not an integer" in text_of(client.call("add", a="${{ 1 }}"))
    wf.edit("flows/add.yaml", "+", "-")
    assert client.call("add", a=5)["structuredContent"] == {"sum": 6}
    assert "--workdir" in wf("mcp", wf.dir / "flows", cwd="/", code=2).stderr


def test_calls_run_at_once_and_one_is_cancelled(wf):
    wf.write("slow.hold")
    client = serve(wf)
    first = client.begin("look", line="slow")
    wf.wait_until(lambda: wf.ledger == ["slow"])
    second = client.begin("look", line="slow")
    wf.wait_until(lambda: wf.ledger == ["slow"] * 2)
    assert client.call("add", a=1)["structuredContent"] == {"sum": 2}
    client.tell(method="notifications/cancelled", params={"requestId": first})
    wf.wait_until(lambda: "cancelled" in wf.ledger)
    wf.remove("slow.hold")
    wf.wait_until(lambda: second in client.answers)
    client.hang_up()
    assert first not in client.answers
    statuses = sorted(run["status"] for run in wf("runs", "--json").json)
    assert statuses == ["cancelled", "succeeded", "succeeded"]


def test_a_slow_call_is_told_its_run_which_goes_on(wf):
    wf.write("slow.hold")
    client = serve(wf, "--answer-within", "300ms", "--allow", "ledger")
    told = client.call("pay", line="slow")
    run = told["structuredContent"]["run"]
    assert told["isError"] and f'wfrun_continue with {{"run": "{run}"}}' in text_of(told)
    client.tell(method="notifications/cancelled", params={"requestId": client.last_id})
    assert client.call("wfrun_continue", run=run)["structuredContent"]["status"] == "running"
    wf.remove("slow.hold")
    wait_until(lambda: not client.call("wfrun_continue", run=run)["isError"])
    assert client.call("wfrun_continue", run=run)["structuredContent"] == {"paid": "slow"}
    assert wf.ledger == ["slow"] and len(client.stdout.splitlines()) == client.last_id


def test_a_client_that_times_out_cancels_nothing_and_its_next_try_gets_that_run(wf):
    wf.write("slow.hold")
    client = serve(wf, "--allow", "ledger")
    first = client.begin("pay", line="slow")
    wait_until(lambda: wf.ledger)
    reason = "McpError: MCP error -32001: Request timed out"
    client.tell(method="notifications/cancelled", params={"requestId": first, "reason": reason})
    second = client.begin("pay", line="slow")
    assert not client.call("add", a=1)["isError"]
    wf.remove("slow.hold")
    answer = wait_until(lambda: client.answers.get(second))
    assert answer["result"]["structuredContent"] == {"paid": "slow"}
    assert wf.ledger == ["slow"] and first not in client.answers


def test_each_result_keeps_to_the_output_schema(wf):
    import jsonschema

    wf.workflow(
        """
        inputs: {n: integer, pin: {type: integer, secret: true, optional: true}}
        steps:
          - {id: big, when: "${{ inputs.n > 5 }}", set: [{half: "${{ inputs.n / 2 }}"}]}
          - {id: sane, set: 1, check: {that: "${{ inputs.n >= 0 }}"}}
        outputs: {big: "${{ steps.big.output }}", status: 200, pin: "${{ inputs.pin }}"}
        """,
        "flows/odd.yaml",
    )
    client = serve(wf)
    client.tell(id="list", method="tools/list")
    tools = wait_until(lambda: client.answers.get("list"))["result"]["tools"]
    [schema] = [tool["outputSchema"] for tool in tools if tool["name"] == "odd"]
    assert schema["properties"]["big"]["items"]["properties"] == {"half": {"type": "number"}}
    assert not jsonschema.Draft202012Validator(schema).is_valid({"big": None})
    calls = [{"n": 7}, {"n": 1}, {"n": -1}, {"n": "x"}, {"n": 1, "pin": 48151623}]
    results = [client.call("odd", **arguments) for arguments in calls]
    for result in results:
        jsonschema.validate(result["structuredContent"], schema)
    assert [result["isError"] for result in results] == [False, False, True, True, False]
    fitting = results[4]["structuredContent"]
    assert "succeeded" in fitting.pop("error")["message"] and fitting == {
        "big": None,
        "status": 200,
    }
    assert json.loads(text_of(results[4]))["pin"] == "[secret]" and "48151623" not in client.stdout


@pytest.mark.parametrize("signalled", [False, True])
def test_a_run_outlives_its_server(wf, signalled):
    wf.write("slow.hold")
    client = serve(wf)
    number = client.begin("look", line="slow")
    wf.wait_until(lambda: wf.ledger)
    if signalled:
        client.signal(signal.SIGTERM)
        client.wait(130)
    else:
        client.hang_up()
    stopped = client.answers[number]["result"]["structuredContent"]
    assert stopped["status"] == "interrupted"
    wf.remove("slow.hold")
    assert not serve(wf).call("wfrun_continue", run=stopped["run"])["isError"]


def test_bad_messages_are_answered_and_the_server_goes_on(wf):
    def request(number, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})

    version = next(iter(META))
    lines = [
        "{oops",
        "[]",
        "x" * (17 << 20),
        "",
        json.dumps({"jsonrpc": "2.0", "method": "notifications/unknown"}),
        request(1, "resources/list"),
        request(2, "tools/call", name="nothing"),
        request(3, "tools/list", _meta={**META, version: "2099-01-01"}),
        request(4, "tools/list", _meta={version: META[version]}),
        request("five", "ping") + "\r",
        request(6, "initialize", protocolVersion="2024-11-05"),
        request(7, "tools/call", name="add", arguments=[1]),
    ]
    wf.write("flows/broken.yaml", "name: broken\nsteps: [{tool: nothing}]")
    result = wf("mcp", "flows", stdin="\n".join(lines))
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    codes = [answer["error"]["code"] for answer in answers[:-3]]
    assert codes == [-32700, -32600, -32700, -32601, -32602, -32022, -32602]
    assert answers[-3] == {"jsonrpc": "2.0", "id": "five", "result": {}}
    assert answers[-2]["result"]["protocolVersion"] == "2024-11-05"
    assert answers[-1]["result"]["isError"] and "broken is not offered" in result.stderr
    assert "holds no workflow" in wf("mcp", wf.outside, code=2).stderr


def test_wfrun_as_its_own_client_comes_back_to_the_same_run(wf):
    flow = wf.workflow(f"""
        mcp: {{inner: {{command: [{BUILD / "wfrun"}, mcp, flows, --state, inner]}}}}
        allow: [inner.pay]
        steps: [{{id: paid, tool: inner.pay, with: {{line: x}}}}]
        outputs: {{paid: "${{{{ steps.paid.output }}}}"}}
    """)
    assert "is waiting for a person" in wf(flow, code=1).stderr
    [request] = wf.pending("--state", "inner")
    wf("approve", request["id"], "--state", "inner")
    assert wf("resume").json == {"paid": {"paid": "x"}} and wf.ledger == ["x"]


@pytest.mark.parametrize("otherwise", ["deny", "ask"])
def test_the_caller_is_told_a_rules_message_and_not_what_it_saw(wf, otherwise):
    flow = """
        inputs: {line: string}
        rules:
          - tool: ledger
            require: ${{ args.line == last(calls('ledger.read')).output }}
            message: Guess again.
            else: OTHERWISE
        steps:
          - {id: look, tool: ledger.read, with: {line: the-answer}}
          - {needs: [look], tool: ledger, with: {line: "${{ inputs.line }}"}}
    """
    wf.workflow(flow.replace("OTHERWISE", otherwise), "flows/pay.yaml")
    client = serve(wf)
    result = client.call("pay", line="x")
    client.hang_up()
    assert "Guess again." in text_of(result) and "the-answer" not in json.dumps(result)
    report = wf.show(result["structuredContent"]["run"])
    assert "the-answer" in json.dumps([report.get("error"), report["pending"]])


def test_a_short_wait_is_slept_through_and_a_long_one_is_handed_back(wf):
    steps = "steps: [{wait: 20ms}, {id: paid, wait: {event: paid}}]"
    wf.workflow(steps + '\noutputs: {got: "${{ steps.paid.output }}"}', "flows/later.yaml")
    client = serve(wf)
    waiting = client.call("later")
    said, run = text_of(waiting), waiting["structuredContent"]["run"]
    assert "the event paid" in said and "person" not in said
    wf("signal", "paid", "A1", "7")
    assert client.call("wfrun_continue", run=run)["structuredContent"] == {"got": 7}
