"""Each key and flag, in each place where it could stand, either works or is refused with a hint.

The tables are held against `wfrun schema` and `--help`, so a new key or flag needs its row.
"""

import re
import time

import pytest
from places import SANITIZED
from plans import call, plan
from servers import Call, Response, completion
from test_mcp_client import scripted


def keys_of(wf, name, kind="workflow"):
    return set(wf("schema", kind).json["definitions"][name]["properties"])


def errors_of(wf, *files):
    """By file. Each must have its hint."""
    found = {name: [] for name in files}
    for diagnostic in wf("check", "--json", *files, code=None).json["diagnostics"]:
        if diagnostic["severity"] == "error":
            assert diagnostic["hint"], diagnostic
            found[diagnostic["file"]].append(diagnostic["message"])
    return found


def audit(wf, cases, ending=".yaml"):
    """`cases` has (key, where, a file's content, whether it is taken)."""
    files = [wf.write(f"case{i}{ending}", case[2]).name for i, case in enumerate(cases)]
    found = errors_of(wf, *files).values()
    for (key, where, _, is_taken), errors in zip(cases, found, strict=True):
        assert not errors if is_taken else f"'{key}'" in str(errors), (key, where, errors)


# Steps

READ = {"tool": "ledger.read", "with": {"line": "x"}}
KINDS = {
    "tool": READ,
    "fill": {"tool": "ledger.read", "fill": ["line"]},
    "skill": {"skill": "inner.yaml"},
    "http": {"http": {"url": "https://example.com/"}},
    "command": {"command": ["sh", "-c", "while [ -e x.hold ]; do sleep 0.02; done; echo 1"]},
    "set": {"set": "x"},
    "steps": {"steps": [READ]},
    "llm": {"llm": "Say x."},
    "ask": {"ask": "Say x."},
    "wait": {"wait": {"event": "said"}},
    "route": {"route": "Note x.", "tools": ["ledger.read"]},
    "agent": {"agent": "Say x.", "tools": ["ledger.read"]},
    "plan": {"plan": "Say x.", "tools": ["ledger.read"]},
}
ALL = " ".join(KINDS)
MODELS = "fill llm route agent plan"
CALLS = f"tool skill http command steps {MODELS}"
FALLBACKS = {"fill": {"line": "x"}, "route": {"tool": "ledger.read", "args": {"line": "x"}}}
FALSE = {"that": "${{ 1 > 2 }}"}

# A value for each key, and the kinds that take it.
STEP_KEYS = {
    "id": ("other", ALL),
    "needs": ([], ALL),
    "when": (False, ALL),
    "for_each": ([1, 2], ALL),
    "repeat": ({"max": 2}, ALL),
    "on_error": ("continue", ALL),
    "returns": ({}, ALL),
    "check": (FALSE, ALL),
    "as": ("it", ""),
    "once": ("key", "command"),
    "max_parallel": (1, ""),
    "timeout": ("1h", f"{CALLS} ask wait"),
    "on_timeout": ("x", ""),
    "default": ("x", "ask"),
    "to": ("ann", "ask"),
    "retry": ({}, CALLS),
    "queue": ("batch", CALLS),
    "model": ("openai/other", MODELS),
    "max_repairs": (0, MODELS),
    "fallback": ("x", MODELS),
    "with": ({}, "fill skill"),
    "guards": ({}, "tool fill skill http command"),
    "fill": (["line"], "fill"),
    "prompt": ("Choose.", "fill"),
    "undo": (READ, "tool fill skill http command"),
    "approval": ({}, "tool fill http command"),
    "risk": ("read", "http command"),
    "idempotent": (True, "http command"),
    "rate_limit": ("1/s", "http command"),
    "max_output": (10, "http command"),
    "stdin": ("a", "command"),
    "env": ({}, "command"),
    "inherit_env": (True, "command"),
    "cwd": (".", "command"),
    "ok_exit": ([1], "command"),
    "output": (1, "steps"),
    "attach": (["a.png"], "fill llm route agent"),
    "system": ("Be brief.", "llm agent"),
    "conversation": ("ana", "llm agent"),
    "tools": (["echo"], "route agent plan"),
    "max_steps": (2, "agent plan"),
    "memory": (True, "agent plan"),
    "must_call": (["ledger.read"], "agent"),
    "max_replans": (0, "plan"),
    "review": (True, "plan"),
}


def workflow(*steps, **rest):
    return {"name": "flow", "import": ["test-tools.yaml"], "steps": list(steps), **rest}


@pytest.fixture
def inner(wf):
    wf.workflow("steps: [{tool: ledger.read, with: {line: x}}]", "inner.yaml")


def test_each_key_of_a_step_is_taken_by_just_these_kinds(wf, inner):
    assert keys_of(wf, "step") == {*STEP_KEYS, *KINDS}
    cases = []
    for key, (value, kinds) in STEP_KEYS.items():
        for kind, step in KINDS.items():
            given = FALLBACKS.get(kind, value) if key in ("fallback", "default") else value
            if key not in step and not (key == "fill" and kind in ("tool", "skill")):
                cases.append((key, kind, workflow({**step, key: given}), kind in kinds.split()))
    audit(wf, cases)


def test_keys_that_depend_on_another(wf):
    judged = {"set": "x", "check": {"judge": "It is kind."}}
    priced = {"cheap": {"model": "openai/a", "price": {"input": 1}}}
    local = {"tool": "box.note", "with": {"text": "a"}, "queue": "batch"}
    steps = [
        ("as", {**READ, "for_each": [1], "as": "it", "max_parallel": 1}, True),
        ("retry", {"ask": "Well?", "check": FALSE, "retry": {}}, True),
        ("model", {**judged, "model": "openai/a", "max_repairs": 0}, True),
        ("timeout", {**judged, "timeout": 1, "retry": {}, "queue": "batch"}, True),
        ("on_timeout", {"ask": "Well?", "timeout": 1, "on_timeout": "x", "retry": {}}, True),
        ("on_timeout", {"wait": "3d", "timeout": 1, "on_timeout": "x", "retry": {}}, True),
        ("fallback", {**judged, "fallback": "y"}, False),
        ("on_max", {**READ, "repeat": {"max": 2, "on_max": "continue"}}, False),
        ("acme/a", {"llm": "Hi", "model": "acme/a"}, False),
        ("maximum", {"ask": "Well?", "returns": {"maximum": 100}}, False),
    ]
    rests = [
        ("price", {"budget": {"cost": 1}}, False),
        ("price", {"budget": {"cost": 1}, "models": priced}, True),
        ("echo", {"allow": [{"tool": "echo", "max_calls": 1}]}, False),
        ("echo", {"allow": [{"tool": "echo", "when": False}]}, False),
        ("queue", {"mcp": {"box": scripted()}, "steps": [local]}, False),
    ]
    wf.workflow("steps: [{set: 1}]")
    cases = [(key, step, workflow(step), is_taken) for key, step, is_taken in steps]
    audit(wf, cases + [(key, r, {**workflow(READ), **r}, is_taken) for key, r, is_taken in rests])


def answer(request):
    fields = (request.schema or {}).get("properties", {})
    if "steps" in fields:
        return plan(call("a", "ledger.read", line="x"))
    return {"line": "x"} if "line" in fields else "x"


@pytest.mark.parametrize("kind", KINDS)
def test_the_common_keys_work_for_each_kind_that_takes_them(wf, inner, model, api, kind):
    def run(step, *flags, **options):
        wf.write("flow.yaml", workflow({"id": "s", **KINDS[kind], **own, **step}, outputs=outputs))
        report = wf("flow.yaml", "--json", *flags, code=None, **options).json
        while report["status"] == "waiting":
            for request in report["pending"]:
                wf(
                    *(
                        ["signal", "said", "a", '"x"']
                        if kind == "wait"
                        else ["answer", request["id"], "x"]
                    )
                )
            report = wf("resume", report["run"], "--json", code=None).json
        return {**report, "step": next(step for step in report["steps"] if step["id"] == "s")}

    own = {"http": {"http": {"url": api.url}}, "command": {"risk": "read"}}.get(kind, {})
    api.respond = lambda request: Response({}, delay=30 * wf.exists("x.hold"))
    model.respond = answer
    outputs = {"out": "${{ steps.s.output }}"}
    assert run({})["status"] == "succeeded"
    assert run({"when": False})["step"]["status"] == "skipped"
    assert len(run({"for_each": [1, 2]})["outputs"]["out"]) == 2
    assert run({"repeat": {"max": 2, "until": False}})["error"]["kind"] == "limit"
    assert run({"check": FALSE})["error"]["kind"] == "check"
    assert run({"check": FALSE, "on_error": "continue"})["status"] == "partial"
    assert run({"check": FALSE, "on_error": "ignore"})["status"] == "succeeded"
    if kind not in ("ask", "wait"):  # whose answer is refused as it is given
        assert run({"returns": "${{ {'not': {}} }}"})["status"] == "failed"
    if kind != "set":
        retry = {"max_attempts": 2, "backoff": 0}
        assert run({"check": FALSE, "retry": retry})["step"]["attempts"] == 2
    if kind in MODELS.split():
        run({"model": "openai/other"})
        assert model.requests[-1].json["model"] == "other"
        fallback = {"fallback": FALLBACKS.get(kind, "x")}
        assert run(fallback, env={"WFRUN_MODEL": None})["step"]["decided_by"] == "fallback"
        model.respond = lambda request: completion("not JSON")
        typed = {"returns": "integer"} if kind in ("llm", "agent") else {}
        asked = [len(model.requests)]
        for repairs in (0, 1):
            run({"max_repairs": repairs, **typed})
            asked.append(len(model.requests))
        assert asked[2] - asked[1] == asked[1] - asked[0] + 1
    if kind in CALLS.split():
        wf.write("flow.yaml", workflow({"id": "s", **KINDS[kind], "queue": "batch"}))
        assert wf("explain", "flow.yaml", "--json").json["queues"][0]["queue"] == "batch"
        wf.write("x.hold")
        model.respond = lambda request: completion("x", delay=30)
        assert run({"timeout": "100ms"})["error"]["kind"] == "timeout"


def test_a_cost_cannot_count_a_model_without_a_price(wf, model):
    models = {"paid": {"model": "openai/a", "price": {"input": 1}}}
    wf.workflow("steps: [{llm: Hi}]\nbudget: {model_calls: 1}", "inner.yaml")
    wf.write("flow.yaml", workflow({"llm": "Hi"}, budget={"cost": 1}, models=models))
    assert "has no price" in wf("flow.yaml", code=2).stderr
    model.script("Hello.")
    wf("flow.yaml", "--model", "paid")
    wf.write("flow.yaml", workflow({"skill": "inner.yaml"}))
    assert "a skill's 'budget' does not limit" in wf("check", "flow.yaml").stderr


# Tools

BACKENDS = {"command": ["cat"], "shell": "cat", "http": {"url": "https://example.com/"}}
BACKENDS["sql"] = {"url": "sqlite:shop.db", "query": "SELECT 1"}
ANY_TOOL = "command shell http sql mcp"
TOOL_KEYS = {
    "risk": ("destructive", ANY_TOOL),
    "description": ("Does it.", ANY_TOOL),
    "use_when": ("Always.", ANY_TOOL),
    "avoid_when": ("Never.", ANY_TOOL),
    "examples": ([{}], ANY_TOOL),
    "idempotent": (True, ANY_TOOL),
    "timeout": ("1s", ANY_TOOL),
    "rate_limit": ("1/s", ANY_TOOL),
    "max_output": (10, ANY_TOOL),
    "returns": ("object", ANY_TOOL),
    "summary": ("Done.", ANY_TOOL),
    "hints": ({"a": "b"}, ANY_TOOL),
    "probe": (["true"], ANY_TOOL.replace(" sql", "")),
    "params": ({}, "command shell http sql"),
    "guards": ({}, "mcp"),
    "env": ({}, "command shell"),
    "inherit_env": (True, "command shell"),
    "cwd": (".", "command shell"),
    "stdin": ("a", "command shell"),
    "ok_exit": ([1], "command shell"),
    "doubt_exit": ([1], "command shell"),
    "sandbox": ({}, "command shell"),
}
SERVER_KEYS = {
    "env": ({}, "command"),
    "inherit_env": (True, "command"),
    "cwd": (".", "command"),
    "sandbox": ({}, "command"),
    "headers": ({}, "url"),
    "protocol": ("modern", "command url"),
    "start_timeout": ("1s", "command url"),
    "tools": ({}, "command url"),
    "risk": ("read", "command url"),
    "guards": ({}, "command url"),
    "timeout": ("1s", "command url"),
    "max_output": (10, "command url"),
}


def toolspec(backend, **keys):
    if backend == "mcp":
        return {"mcp": {"box": {"command": ["absent"], "tools": {"act": keys}}}}
    return {"tools": [{"name": "box.act", "risk": "write", backend: BACKENDS[backend], **keys}]}


def using(tools):
    return {"name": "flow", "steps": [{"tool": "box.act"}], **tools}


def test_each_key_of_a_tool_is_taken_by_just_these_backends(wf):
    keys = keys_of(wf, "toolspec") | keys_of(wf, "tool-of-an-MCP-server")
    assert keys == {*TOOL_KEYS, *BACKENDS, "name"}
    cases = [
        (key, backend, using(toolspec(backend, **{key: value})), backend in backends.split())
        for key, (value, backends) in TOOL_KEYS.items()
        for backend in ANY_TOOL.split()
    ]
    for backend in ANY_TOOL.split():
        for safe in ({"idempotent": True}, {"risk": "read"}):
            cases.append(("probe", backend, using(toolspec(backend, probe=["a"], **safe)), False))
    audit(wf, cases)
    head = {"http": {**BACKENDS["http"], "method": "HEAD", "json": 1}}
    wf.write("head.yaml", {"name": "a", "risk": "read", **head})
    assert errors_of(wf, "head.yaml") == {"head.yaml": ["a HEAD request has no body"]}


def test_each_key_of_an_api_is_taken_by_it_or_by_its_tools(wf):
    wf.write("spec.json", {"openapi": "3.1.0", "paths": {"/": {"get": {"operationId": "act"}}}})
    shared = {"url": "https://example.com/", "auth": {"bearer": "a"}, "headers": {}, "query": {}}
    shared |= {"risk": "read", "guards": {}, "timeout": "1s", "max_output": 10}
    of_tool = {key: value for key, (value, takers) in TOOL_KEYS.items() if "mcp" in takers}
    of_tool |= {"ok_status": [404], "output": 1, "save_as": "a", "paginate": {"next": "link"}}
    assert keys_of(wf, "API") == {*shared, "spec", "tools"}
    assert keys_of(wf, "tool-of-an-API") == {*shared, *of_tool, "name"}
    cases = []
    for key, value in (of_tool | shared).items():
        own = {key: value, **({"risk": "write"} if key == "probe" else {})}
        for where, keys in ("API", {key: value}), ("tool", {"tools": {"act": own}}):
            box = {"spec": "spec.json", "url": shared["url"], **keys}
            cases.append(
                (key, where, using({"apis": {"box": box}}), where == "tool" or key in shared)
            )
    audit(wf, cases)


def test_each_key_of_an_mcp_server_is_taken_by_just_these_transports(wf):
    transports = {"command": ["absent"], "url": "https://example.com/"}
    assert keys_of(wf, "MCP-server") == {*SERVER_KEYS, *transports}
    cases = [
        (key, name, using({"mcp": {"box": {name: where, key: value}}}), name in names.split())
        for key, (value, names) in SERVER_KEYS.items()
        for name, where in transports.items()
    ]
    audit(wf, cases)


@pytest.mark.parametrize("backend", ANY_TOOL.split())
def test_the_common_keys_work_for_each_backend(wf, api, model, backend):
    scripts = {"chat": "echo chat", "hang": "sleep 30", "fail": "echo broken >&2; exit 1"}
    answers = {"chat": "chat", "hang": Response(delay=30), "fail": Response("broken", 400)}
    endless = "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n FROM up) SELECT max(n) FROM up"
    queries = {"chat": "SELECT 'chat' AS said", "hang": endless, "fail": "SELECT * FROM broken"}
    wf.write("empty.db")
    failure = {"result": {"isError": True, "content": [{"type": "text", "text": "broken"}]}}

    def run(deed, step=(), **keys):
        keys = {"risk": "read", **keys}
        use = {"tool": "box.act"}
        if backend == "mcp":
            use["with"] = {"deed": "reply", "with": failure} if deed == "fail" else {"deed": deed}
            rest = {"mcp": {"box": scripted(tools={"act": keys})}}
        else:
            api.respond = lambda request: answers[deed]
            ways = {"command": ["sh", "-c", scripts[deed]], "shell": scripts[deed]}
            ways["sql"] = {"url": "sqlite:empty.db", "query": queries[deed]}
            way = ways.get(backend, {"url": api.url})
            rest = {"tools": [{"name": "box.act", backend: way, **keys}]}
        own = {"agent": "Go.", "tools": [use]} if step == "agent" else {**use, **dict(step)}
        wf.write("flow.yaml", {"name": "flow", "steps": [own], **rest})
        return wf("flow.yaml", "--json", "--allow", "write", code=None).json

    assert run("chat", risk="destructive")["status"] == "waiting"
    said = "It said ${{ output.rows[0].said }}" if backend == "sql" else "It said ${{ output }}"
    assert run("chat", summary=said)["steps"][0]["summary"] == "It said chat"
    assert run("chat", max_output=2)["error"]["kind"] == "output"
    wrong = {"type": "array", "maxItems": 0} if backend == "sql" else "integer"
    assert run("chat", returns=wrong)["error"]["kind"] == "output"
    assert run("fail", hints={"broken": "Mend it."})["error"]["hint"] == "Mend it."
    # A request is in doubt only once it is sent, which takes a while on a busy machine.
    slow = {"timeout": "2s" if backend == "http" else "100ms", "risk": "write"}
    assert run("hang", **slow, idempotent=True)["error"]["kind"] == "timeout"
    if backend == "sql":  # its transaction is rolled back, so there is no doubt to probe
        assert run("hang", **slow)["error"]["kind"] == "timeout"
    else:
        assert run("hang", **slow)["pending"][0]["kind"] == "in_doubt"
        assert run("hang", **slow, probe=["echo", "found"])["steps"][0]["summary"] == "found"
    started = time.monotonic()
    run("chat", {"for_each": [1, 2]}, rate_limit="1/300ms")
    assert time.monotonic() - started >= 0.3
    model.script(Call("box.act"), "Done.")
    words = {"description": "Alpha.", "use_when": "Beta.", "avoid_when": "Gamma."}
    run("chat", "agent", **words)
    assert all(word in str(model.requests[0].tools) for word in words.values())


# Models

ANY_MODEL = "openai anthropic ollama"
MODEL_KEYS = {
    "base_url": ("http://127.0.0.1:9", f"{ANY_MODEL} embedding"),
    "api_key_env": ("KEY", f"{ANY_MODEL} embedding"),
    "timeout": ("1s", f"{ANY_MODEL} embedding"),
    "max_retries": (0, f"{ANY_MODEL} embedding"),
    "extra_body": ({}, f"{ANY_MODEL} embedding"),
    "headers": ({"X-Team": "a"}, f"{ANY_MODEL} embedding"),
    "context_tokens": (1000, ANY_MODEL),
    "max_tokens": (10, ANY_MODEL),
    "temperature": (0, ANY_MODEL),
    "structured_output": ("prompt", ANY_MODEL),
    "tool_calls": ("prompt", ANY_MODEL),
    "price": ({"input": 1}, ANY_MODEL),
    "max_tokens_field": ("n", "openai"),
    "api": ("chat", "openai"),
}


def test_each_setting_of_a_model_is_taken_by_just_these_providers(wf):
    assert keys_of(wf, "model") == {*MODEL_KEYS, "model"}
    cases = []
    for key, (value, users) in MODEL_KEYS.items():
        for user in (*ANY_MODEL.split(), "embedding"):
            entry = {"model": f"{user.replace('embedding', 'openai')}/a", key: value}
            flow = {"name": "flow", "steps": [{"set": 1}], "models": {user: entry}}
            cases.append((key, user, flow, user in users.split()))
    audit(wf, cases)


# Test files

ENTRIES = {
    "tool": {"tool": "a"},
    "failed": {"tool": "a", "error": "No."},
    "doubt": {"tool": "a", "in_doubt": True},
    "reply": {"reply": "a"},
    "tool_calls": {"tool_calls": []},
    "model_error": {"model_error": "No."},
    "approve": {"decision": "approve"},
    "reject": {"decision": "reject"},
    "done": {"decision": "done"},
    "answer": {"answer": 1},
    "event": {"event": 1},
    "timeout": {"timeout": True},
    "recall": {"recall": []},
}
ENTRY_KEYS = {
    "times": (2, " ".join(ENTRIES)),
    "args": ({}, "tool failed doubt approve reject done answer event timeout"),
    "output": (1, "tool done"),
    "error": ("No.", "tool doubt"),
    "in_doubt": (True, "tool failed"),
    "files": ([], "tool failed doubt"),
    "prompt": ("a", "reply tool_calls model_error"),
    "tokens": ({}, "reply tool_calls model_error"),
    "finish": ("cut_off", "reply tool_calls"),
    "unreadable": ("a", "reply tool_calls"),
    "reason": ("a", "reject"),
    "edit": ({"a": 1}, "approve"),
    "by": ("a", "approve reject done answer event timeout"),
    "name": ("a", "event"),
}


def test_each_key_of_a_test_is_taken_in_just_these_places(wf):
    selectors = {key for entry in ENTRIES.values() for key in entry}
    assert keys_of(wf, "entry-of-calls", "test") == {*ENTRY_KEYS, *selectors, "step"}
    cases = [
        (key, name, {"calls": [{"step": "s", **entry, key: value}]}, name in names.split())
        for key, (value, names) in ENTRY_KEYS.items()
        for name, entry in ENTRIES.items()
        if key not in entry
    ]
    cases += [
        ("import", "call", {"call": "a", "import": ["a.yaml"]}, True),
        ("import", "workflow", {"import": ["a.yaml"]}, False),
        ("workflow", "call", {"workflow": "a.yaml", "call": "a"}, False),
        ("workflow", "do", {"workflow": "a.yaml", "do": {}}, False),
        ("call", "do", {"call": "a", "do": {}}, False),
    ]
    audit(wf, cases, ".test.yaml")


# Flags

TRIGGERS = {
    "schedule": {"schedule": "@daily"},
    "every": {"every": "1h"},
    "webhook": {"webhook": "hook", "verify": "none"},
    "files": {"files": "in/*"},
    "event": {"event": "paid"},
}
TRIGGER_KEYS = {
    "timezone": ("UTC", "schedule"),
    "missed": ("all", "schedule every"),
    "verify": ("none", "webhook"),
    "when": (True, " ".join(TRIGGERS)),
    "inputs": ({}, " ".join(TRIGGERS)),
    "tenant": ("acme", " ".join(TRIGGERS)),
}


def test_each_key_of_a_trigger_is_taken_by_just_these_kinds(wf):
    assert keys_of(wf, "trigger") == {*TRIGGERS, *TRIGGER_KEYS}
    flow = {"name": "a", "steps": [{"set": 1}]}
    cases = [
        (key, kind, {**flow, "on": {**trigger, key: value}}, kind in kinds.split())
        for key, (value, kinds) in TRIGGER_KEYS.items()
        for kind, trigger in TRIGGERS.items()
    ]
    audit(wf, cases)


RUNNING = "allow deny max-memory model out jobs quiet"
FLAGS = {
    "run": f"inputs id {RUNNING}",
    "call": f"import inputs id {RUNNING}",
    "do": f"tools plan max-steps id {RUNNING}",
    "trigger": f"body header key path time {RUNNING}",
    "triggers": "from next pause resume workdir",
    "resume": f"edited from dry-run start-servers {RUNNING}",
    "rollback": "edited allow deny max-memory quiet",
    "cancel": "no-finally",
    "check": "start-servers",
    "explain": "allow deny strict start-servers",
    "graph": "format start-servers",
    "tools": "import start-servers",
    "test": "junit start-servers",
    "record": "to",
    "learn": "out name keep-all force",
    "approve": "run tool",
    "reject": "reason run tool",
    "resolve": "output",
    "pending": "tool",
    "logs": "follow",
    "init": "",
    "schema": "",
    "answer": "",
    "signal": "id",
}


def flags_of(wf, verb):
    own = wf(verb, "--help").stdout.partition("Global flags")[0].partition("\nFlags")[2]
    return set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", own, re.M))


def test_a_verb_refuses_each_flag_that_is_not_its_own(wf):
    verbs = re.findall(r"^  ([a-z]+)  +[A-Z]", wf("--help").stdout, re.M)
    flags = {verb: flags_of(wf, verb) for verb in verbs}
    assert {verb: flags[verb] for verb in FLAGS} == {v: set(f.split()) for v, f in FLAGS.items()}
    for verb in verbs:
        foreign = sorted(set().union(*flags.values()) - flags[verb])
        # Each takes the same way through the code, and a sanitized start is slow.
        for flag in foreign[:2] if SANITIZED else foreign:
            said = wf(verb, f"--{flag}", code=2).stderr
            assert f"unknown flag '--{flag}'" in said and "hint:" in said, (verb, said)


@pytest.mark.parametrize(
    "command",
    [
        "learn r1 --force",
        "gc --workdir .",
        "graph log-report --json --format dot",
        "resume --dry-run --out .",
        "resolve r1.1 retry --output 1",
        "help --json",
        "help run --man",
        "worker --queue q --tenant t",
        "token list --scope run",
        "memory list --force",
    ],
)
def test_a_flag_that_would_do_nothing_there_is_refused(wf, command):
    flag = [word for word in command.split() if word.startswith("--")][-1]
    assert flag in wf(*command.split(), code=2).stderr
