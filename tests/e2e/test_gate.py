"""Policy, approvals, and the trust in paths and addresses."""

import getpass

import pytest
from servers import RecordingServer, Response

RISKS = """
    tools:
      - {name: change, risk: write, shell: echo change >> ledger.txt}
      - {name: destroy, risk: destructive, shell: echo destroy >> ledger.txt}
    steps: [{tool: change}, {tool: destroy}]
"""


@pytest.mark.parametrize(
    ("allow", "flags", "code", "ran"),
    [
        ("", "", 3, []),
        ("allow: [change]", "", 3, ["change"]),
        ("", "--allow write", 3, ["change"]),
        ("", "--allow write,destroy", 0, ["change", "destroy"]),
        ("allow: [change]", "--allow change --deny change", 1, []),
        ("", "--allow change,destroy --deny destructive", 1, ["change"]),
        ("", "--allow destructive", 2, []),
        ("", "--deny chnage", 2, []),
        ("allow: [destroy]", "", 2, []),
        ("alow: [change]", "", 2, []),
        ("allow: [{tool: change, max_call: 1}]", "", 2, []),
    ],
)
def test_risk_decides_what_runs_unasked(wf, allow, flags, code, ran):
    wf.flow(f"{RISKS}    {allow}\n", *flags.split(), code=code)
    assert wf.ledger == ran


def test_without_a_terminal_a_write_waits_whatever_stdin_says(wf):
    result = wf.flow("steps: [{id: a, tool: ledger, with: {line: a}}]", stdin="y\n" * 3, code=3)
    assert result.stdout == "" and "wfrun approve r1.1" in result.stderr
    wf("resume", code=3)
    [request] = wf.pending()
    wanted = {"id": "r1.1", "kind": "approval", "step": "a", "tool": "ledger"}
    assert (wanted | {"args": {"line": "a"}}).items() <= request.items()
    wf("approve", "r1.1")
    assert wf.ledger == []
    wf("resume")
    assert wf.ledger == ["a"]


def test_deny_beats_an_approval(wf):
    wf.flow(RISKS, code=3)
    wf("approve", "r1.1")
    assert wf("resume", "--deny=change", "--json", code=1).json["error"]["kind"] == "denied"
    wf("resume", "--allow=change", code=1)
    assert wf.ledger == []


def test_allow_on_resume_settles_what_waited(wf):
    wf.flow(RISKS, code=3)
    wf("resume", "--allow", "change,destroy")
    assert wf.pending() == []


def test_the_first_decision_wins(wf):
    wf.flow(RISKS, code=3)
    wf("reject", "r1.1", "--reason", "wrong day")
    assert getpass.getuser() in wf("approve", "r1.1", code=2).stderr
    error = wf("resume", "--json", code=1).json["error"]
    assert error["kind"] == "rejected" and "wrong day" in error["message"]
    assert wf.ledger == []


def test_allow_holds_only_under_its_condition_and_count(wf):
    flow = wf.workflow("""
        allow: [{tool: ledger, when: "${{ len(params.line) == 1 }}", max_calls: 2}]
        steps:
          - {for_each: [a, long, b, c], max_parallel: 1, tool: ledger, with: {line: "${{ item }}"}}
    """)
    wf(flow, code=3)
    wf("resume", code=3)
    assert wf.ledger == ["a", "b"]
    assert [request["args"]["line"] for request in wf.pending()] == ["long", "c"]


def test_many_requests_wait_at_once_and_are_decided_apart_or_together(wf):
    flow = wf.workflow("""
        steps:
          - for_each: [a, b, c, d, e]
            tool: ledger
            with: {line: "${{ item }}"}
            on_error: continue
          - {tool: ledger.put, with: {line: other}, needs: []}
    """)
    assert "wfrun approve --run r1" in wf(flow, code=3).stderr
    ids = {request["args"]["line"]: request["id"] for request in wf.pending()}
    wf("approve", ids["b"])
    wf("reject", ids["a"])
    wf("resume", code=3)
    assert wf.ledger == ["b"]
    assert len(wf("approve", "--run", "r1", "--tool", "ledger", "--json").json["decided"]) == 3
    wf("approve", "--run", "r1", "--tool", "ledger", code=2)
    wf("resume", code=3)
    assert sorted(wf.ledger) == ["b", "c", "d", "e"]
    assert [request["id"] for request in wf.pending("r1")] == [ids["other"]]


def test_an_approval_holds_for_its_arguments_and_for_one_call(wf):
    wf.flow("steps: [{id: pay, tool: ledger, with: {line: '10'}}]", code=3)
    wf("approve", "r1.1")
    wf.edit("flow.yaml", "'10'", "'1000'")
    [request] = wf("resume", "--edited", "--json", code=3).json["pending"]
    assert request["args"] == {"line": "1000"} and wf.ledger == []
    wf("approve", request["id"])
    wf("resume")
    wf("resume", "r1", "--from", "pay", code=3)
    wf("approve", request["id"], code=2)
    assert wf.ledger == ["1000"]


def test_an_approval_holds_for_the_contents_of_its_files(wf):
    wf.write("letter.txt", "pay 10\n")
    flow = wf.workflow("""
        tools:
          - name: send
            risk: write
            params: {file: {type: string, format: path}}
            shell: cat "$PARAM_file" >> ledger.txt
        steps: [{tool: send, with: {file: letter.txt}}]
    """)
    wf(flow, code=3)
    assert wf.pending()[0]["files"][0]["bytes"] == 7
    wf("approve", "r1.1")
    wf.write("letter.txt", "pay 99\n")
    wf("resume", code=3)
    assert wf.ledger == []
    wf("approve", "r1.2")
    wf("resume")
    assert wf.ledger == ["pay 99"]


def test_a_computed_argument_outside_its_guard_never_reaches_the_tool(wf):
    result = wf.flow(
        """
        steps:
          - {id: a, tool: echo, with: {value: "ok\\n"}}
          - tool: ledger
            with: {line: "${{ steps.a.output.value }}"}
            guards: {line: {pattern: '^[a-z]+$'}}
        """,
        "--json",
        code=1,
    )
    assert result.json["error"]["kind"] == "guard"
    assert result.json["pending"] == wf.ledger == []


# `untrusted` is the input after it has been through a tool.
PLACES = """
    inputs:
      place: {type: string}
      also: {type: string, format: path, optional: true}
    tools:
      - name: get
        risk: read
        params: {path: {type: string, format: path}}
        command: [cat, --, "${{ params.path }}"]
      - name: put
        risk: write
        params: {path: {type: string, format: path}}
        shell: echo changed > "$PARAM_path"
      - name: list
        risk: read
        params: {name: {type: string}}
        command: [ls, "${{ params.name }}"]
    steps:
      - {id: untrusted, tool: echo, with: {value: "${{ inputs.place }}"}}
      - {id: use, USE}
    outputs: {got: "${{ steps.use.output }}"}
"""
TRUSTED, UNTRUSTED = '"${{ inputs.place }}"', '"${{ steps.untrusted.output.value }}"'


def use(wf, step, place, *args, **options):
    return wf.flow(PLACES.replace("USE", step), f"place={place}", "--json", *args, **options).json


@pytest.fixture
def files(wf):
    wf.write("in/a.txt", "inside")
    (wf.outside / "b.txt").write_text("outside")
    (wf.dir / "in/link.txt").symlink_to(wf.outside / "b.txt")
    (wf.dir / "in/dangling.txt").symlink_to(wf.outside / "new.txt")
    (wf.dir / "door").symlink_to(wf.outside)


@pytest.mark.parametrize(
    "path", ["../outside/b.txt", "ABSOLUTE", "in/link.txt", "door/b.txt", ".wfrun/state.db"]
)
def test_an_untrusted_path_stays_inside_the_working_folder(wf, files, path):
    path = path.replace("ABSOLUTE", str(wf.outside / "b.txt"))
    report = use(wf, f"tool: get, with: {{path: {UNTRUSTED}}}", path, code=1)
    assert report["error"]["kind"] == "guard"


def test_a_path_inside_or_named_by_the_user_is_read(wf, files):
    untrusted, trusted = (f"tool: get, with: {{path: {p}}}" for p in (UNTRUSTED, TRUSTED))
    assert use(wf, untrusted, "in/../in/a.txt")["outputs"] == {"got": "inside"}
    assert use(wf, trusted, "../outside/b.txt")["outputs"] == {"got": "outside"}
    assert use(wf, untrusted, "door/b.txt", "also=../outside")["outputs"] == {"got": "outside"}


@pytest.mark.parametrize("path", ["flow.yaml", "test-tools.yaml", "in/dangling.txt"])
def test_an_untrusted_path_writes_neither_the_workflow_nor_through_a_link(wf, files, path):
    report = use(wf, f"tool: put, with: {{path: {UNTRUSTED}}}", path, "--allow=put", code=1)
    assert report["error"]["kind"] == "guard"
    assert not wf.exists(path) or wf.read(path) != "changed\n"


def test_a_path_is_checked_again_when_it_is_used(wf):
    (wf.dir / "out").mkdir()
    use(wf, f"tool: put, with: {{path: {UNTRUSTED}}}", "out/new.txt", code=3)
    wf("approve", "r1.1")
    (wf.dir / "out").rmdir()
    (wf.dir / "out").symlink_to(wf.outside)
    wf("resume", code=1)
    assert list(wf.outside.iterdir()) == []


def test_within_confines_even_a_trusted_path(wf, files):
    step = f"tool: get, with: {{path: {TRUSTED}}}, guards: {{path: {{within: in}}}}"
    assert use(wf, step, "in/a.txt")["outputs"] == {"got": "inside"}
    wf.write("inner.txt")
    for path in ["inner.txt", "in/link.txt"]:
        assert use(wf, step, path, code=1)["error"]["kind"] == "guard"


def test_a_path_that_a_model_chose_badly_goes_back_to_it(wf, files, model):
    model.script({"path": "../outside/b.txt"}, {"path": "in/a.txt"})
    assert use(wf, "tool: get, fill: [path], prompt: Read.", "")["outputs"] == {"got": "inside"}


def test_an_untrusted_argument_cannot_become_an_option(wf):
    report = use(wf, f"tool: list, with: {{name: {UNTRUSTED}}}", "-d", code=1)
    assert report["error"]["kind"] == "guard"
    assert use(wf, f"tool: list, with: {{name: {TRUSTED}}}", "-d")["outputs"] == {"got": "."}


def fetch(url, hosts=None):
    guards = f", guards: {{url: {{hosts: ['{hosts}']}}}}" if hosts else ""
    return f"tool: http.get, with: {{url: {url}}}{guards}"


def test_an_untrusted_address_needs_its_host_listed_or_an_approval(wf, api):
    assert use(wf, fetch(UNTRUSTED), api.url, code=3)["pending"][0]["tool"] == "http.get"
    use(wf, fetch(UNTRUSTED, "shop.invalid"), api.url, code=3)
    assert api.requests == []
    wf("approve", "r1.1")
    assert wf("resume", "r1").json == {"got": {"ok": True}}
    use(wf, fetch(UNTRUSTED, "127.0.0.1"), api.url)
    use(wf, fetch(TRUSTED), api.url)
    assert len(api.requests) == 3


def test_a_redirect_is_held_to_the_hosts_too(wf, api):
    step = fetch(UNTRUSTED, f"127.0.0.1:{api.port}")
    api.script(Response(status=302, headers={"Location": "/moved"}))
    assert use(wf, step, api.url)["outputs"] == {"got": {"ok": True}}
    assert api.requests[1].path == "/moved"
    with RecordingServer() as other:
        api.script(Response(status=302, headers={"Location": other.url}))
        assert use(wf, step, api.url, code=None)["status"] in ("waiting", "failed")
        assert other.requests == []


def test_only_http_addresses_are_fetched(wf, files):
    assert use(wf, fetch(TRUSTED), f"file://{wf.outside}/b.txt", code=1)["status"] == "failed"
