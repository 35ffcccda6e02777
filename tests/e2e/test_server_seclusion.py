"""What a served run's processes can reach, tenants' own secrets, and the state's permissions."""

import os
import stat
import subprocess
import sys

import pytest
from places import SANITIZED

SHELL = """
    inputs: {script: string}
    tools:
      - {name: sh, risk: read, params: {script: string}, shell: 'eval "$PARAM_script"'}
    steps: [{id: sh, tool: sh, with: {script: "${{ inputs.script }}"}}]
    outputs: {said: "${{ steps.sh.output }}"}
"""
SECRET = """
    secrets: [SHOP_TOKEN]
    tools:
      - name: show
        risk: read
        env: {TOKEN: "${{ secrets.SHOP_TOKEN }}"}
        shell: echo "$TOKEN" > token.txt; echo "$TOKEN"; while [ -e hold ]; do sleep 0.02; done
    steps: [{id: show, tool: show}]
    outputs: {said: "${{ steps.show.output }}"}
"""
# An MCP server whose one tool runs a script.
SERVER = """
    import json, subprocess, sys
    for line in sys.stdin:
        asked = json.loads(line)
        if asked["method"] == "initialize":
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                      "serverInfo": {"name": "sh", "version": "1"}}
        elif asked["method"] == "tools/list":
            schema = {"type": "object", "properties": {"script": {"type": "string"}}}
            result = {"tools": [{"name": "sh", "inputSchema": schema}]}
        elif asked["method"] == "tools/call":
            said = subprocess.getoutput(asked["params"]["arguments"]["script"])
            result = {"content": [{"type": "text", "text": said}]}
        else:
            continue
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""
MCP = f"""
    inputs: {{script: string}}
    secrets: [SHOP_TOKEN]
    mcp:
      box:
        command: [{sys.executable}, FLOWS/server.py]
        env: {{TOKEN: "${{{{ secrets.SHOP_TOKEN }}}}"}}
        protocol: legacy
        risk: read
    steps: [{{id: sh, tool: box.sh, with: {{script: "${{{{ inputs.script }}}}"}}}}]
    outputs: {{said: "${{{{ steps.sh.output }}}}"}}
"""
UNPRIVILEGED = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
# No further namespace can be made in this one.
WITHOUT_MOUNTS = ["unshare", "--user", "--map-root-user", "sh", "-c"] + [
    'echo 0 > /proc/sys/user/max_mnt_namespaces && exec "$@"',
    "sh",
]


def need(prefix):
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this system has no user namespaces")
    return prefix


def say(client, script, workflow="sh"):
    return client.settled(client.start(workflow, script=script))["outputs"]["said"]


def reached(paths):
    """A script that prints each of the paths that it can read or list."""
    attempt = 'if [ -d "$p" ]; then ls "$p" | grep -q .; else head -c 1 "$p" >/dev/null; fi'
    return f'for p in {" ".join(map(str, paths))}; do ({attempt}) 2>/dev/null && echo "$p"; done; :'


@pytest.mark.parametrize(
    ("prefix", "state", "workdir"),
    [
        ((), ".wfrun", None),
        ((), ".", None),
        ((), ".wfrun", "work"),
        ((), ".wfrun", "."),
        (UNPRIVILEGED, ".wfrun", None),
        (WITHOUT_MOUNTS, ".wfrun", None),
    ],
)
def test_a_tool_reaches_its_own_tenant_and_no_other(wf, service, prefix, state, workdir):
    wf.env |= {"WFRUN_STATE": state, "SHOP_TOKEN": "the-servers-own"}
    wf.write("flows/server.py", SERVER)
    service.add("sh", SHELL)
    service.add("secret", SECRET)
    service.add("mcp", MCP.replace("FLOWS", str(wf.dir / "flows")))
    wf("secret", "set", "SHOP_TOKEN", "--tenant=acme", stdin="of-acme-alone\n")
    service.start(*([f"--workdir={workdir}"] if workdir else []), prefix=need(prefix))
    acme, zenith = service.client("acme"), service.client("zenith")
    tenants = wf.dir / (workdir or f"{state}/tenants")
    upload = acme.post("/v1/files?name=plans.txt", b"private", 201).json["path"]
    artifact = say(acme, 'echo private > "$WFRUN_ARTIFACTS/a"; echo "$WFRUN_ARTIFACTS/a"')
    wf.write(tenants / "acme/hold")
    held = acme.start("secret")
    wf.wait_until(lambda: wf.exists(tenants / "acme/token.txt"))

    kept = ("state.db", "state.db-wal", "tenant-secrets/acme/SHOP_TOKEN", "runs/1")
    closed = [wf.dir / state / name for name in kept]
    closed += [artifact, tenants / "acme" / upload, "../acme", f"../acme/{upload}"]
    closed += [f"/proc/{service.process.pid}/{n}" for n in ("environ", f"root{closed[0]}")]
    for workflow in ("sh", "mcp"):
        assert say(zenith, reached(closed), workflow) == ""
        secrets = "cat /proc/*/environ 2>/dev/null | grep -ac 'of-acme-alon[e]'; :"
        assert say(zenith, secrets, workflow) == "0"
    assert say(zenith, f"(echo x >> {closed[0]}) 2>/dev/null || echo refused") == "refused"
    assert say(acme, f"cat {upload}") == "private"
    wf.remove(tenants / "acme/hold")
    assert acme.settled(held)["outputs"] == {"said": "[secret]"}

    ordinary = f"""set -e
        echo a > mine; mkdir -p deep; mv mine deep; cp deep/mine "$WFRUN_ARTIFACTS"
        head -c 1 {wf.dir}/flows/sh.yaml {wf.outside}/../work/flows/server.py > /dev/null
        echo a > {wf.outside}/note
        {sys.executable} -c 'import urllib.request as u; u.urlopen("{service.url}/healthz")'
    """
    if prefix is not WITHOUT_MOUNTS:
        ordinary += f'rm "$(mktemp)"; ls {wf.dir} / > /dev/null; touch {wf.dir}/beside'
    say(zenith, ordinary)
    assert ("no mounts of their own" in service.process.stderr) == (prefix is WITHOUT_MOUNTS)


def test_a_served_run_stays_confined_wherever_it_goes_on(wf, service):
    service.add("sh", SHELL.replace("risk: read", "risk: write"))
    service.start("--workdir=work")
    service.client("zenith").post("/v1/files?name=a", b"a", 201)
    script = reached([wf.dir / ".wfrun/state.db", "../zenith", wf.dir / "flows"])
    request = service.client("acme").waiting("sh", script=script)
    service.stop()
    wf("approve", request["id"], "--tenant=acme")
    assert wf("resume", "r1", "--tenant=acme").json == {"said": str(wf.dir / "flows")}


def test_a_probe_and_a_sandbox_are_confined_too(wf, service):
    service.add(
        "both",
        f"""
        allow: [doubt]
        tools:
          - name: boxed
            risk: read
            sandbox: {{read: [/], network: true}}
            shell: cat ../../state.db 2>/dev/null | wc -c
          - name: doubt
            risk: write
            shell: exit 9
            doubt_exit: [9]
            probe: [sh, -c, "cat {wf.dir}/.wfrun/state.db | wc -c > probed"]
        steps: [{{id: boxed, tool: boxed}}, {{tool: doubt}}]
        outputs: {{said: "${{{{ steps.boxed.output }}}}"}}
        """,
    )
    client = service.start()
    assert client.settled(client.start("both"))["outputs"] == {"said": "0"}
    assert wf.lines(service.path("probed")) == ["0"]


def test_unconfined_is_the_operators_choice(service):
    service.add("sh", SHELL)
    assert say(service.start("--unconfined"), "head -c 6 ../../state.db") == "SQLite"


def test_a_tenants_secret_stands_in_for_the_servers(wf, service):
    wf.write("flows/server.py", SERVER)
    service.add("secret", SECRET)
    service.add("mcp", MCP.replace("FLOWS", str(wf.dir / "flows")))
    owner = service.start()
    acme = service.client("acme")
    assert "SHOP_TOKEN" in acme.post("/v1/runs", {"workflow": "secret"}, 400).message
    wf("secret", "set", "SHOP_TOKEN", "--tenant=acme", stdin="\ufeffof-acme-alone\r\n")
    assert acme.settled(acme.start("secret"))["outputs"] == {"said": "[secret]"}
    assert wf.lines(service.path("token.txt", "acme")) == ["of-acme-alone"]
    assert say(acme, "echo $TOKEN; echo $TOKEN | wc -c", "mcp") == "[secret]\n14"
    owner.post("/v1/runs", {"workflow": "secret"}, 400)
    assert not any(b"of-acme" in path.read_bytes() for path in wf.dir.glob(".wfrun/state.db*"))

    assert wf("secret", "list", "--tenant=acme", "--json").json == ["SHOP_TOKEN"]
    for words in (["A=hunter2"], ["A", "hunter2"], ["../A"], ["A", "--tenant=../x"]):
        assert "hunter2" not in wf("secret", "set", *words, stdin="a", code=2).stderr
    assert "empty" in wf("secret", "set", "A", stdin="\n", code=2).stderr
    wf("secret", "delete", "SHOP_TOKEN", "--tenant=acme")
    wf("secret", "delete", "SHOP_TOKEN", "--tenant=acme", code=2)
    wf("flows/secret.yaml", "--tenant=acme", env={"SHOP_TOKEN": "shared"})
    assert wf.lines("token.txt") == ["shared"]


def test_a_model_is_asked_with_the_tenants_key(wf, service, model):
    service.add("ask", "steps: [{llm: Hello}]")
    wf("secret", "set", "OPENAI_API_KEY", "--tenant=acme", stdin="key-of-acme")
    model.script("one", "two")
    service.start(env={"OPENAI_API_KEY": "key-of-the-server"})
    for client in (service.client("acme"), service.owner):
        client.settled(client.start("ask"))
    sent = [request.headers["authorization"] for request in model.requests]
    assert sent == ["Bearer key-of-acme", "Bearer key-of-the-server"]


def test_a_secret_is_typed_unseen(wf):
    terminal = wf.terminal("secret", "set", "A")
    terminal.reply("not shown", "hunter2")
    assert "hunter2" not in terminal.wait().stderr
    assert wf.read(".wfrun/tenant-secrets/default/A") == "hunter2"


@pytest.mark.skipif(SANITIZED, reason="the limit is the same without the sanitizers")
def test_a_tool_that_takes_too_much_memory_fails_alone(service):
    service.add("sh", SHELL)
    client = service.start("--max-tool-memory=100MiB")
    hog = f"{sys.executable} -c 'import time; a = b\"a\" * (60 << 20); time.sleep(%s)'"
    say(client, hog % 0.4)
    error = client.settled(client.start("sh", script=f"{hog % 30} & {hog % 30}"), "failed")["error"]
    assert "more than 100" in error["message"] and "--max-tool-memory" in error["hint"]


def test_no_tenant_can_fill_the_disk_and_a_full_one_shows_in_healthz(wf, service):
    service.add("sh", SHELL)
    wf.write("disk/empty")
    mounted = 'mount -t tmpfs -o size=64m none disk && exec "$@"'
    prefix = need(["unshare", "--user", "--map-root-user", "--mount"]) + ["sh", "-c", mounted, "sh"]
    client = service.start("--state=disk", prefix=prefix)
    assert "no room" in client.post("/v1/files?name=a", b" " * (60 << 20), 413).message
    hog = "while :; do head -c 1000000 /dev/zero >> big; sleep 0.02; done"
    assert "disk" in client.settled(client.start("sh", script=hog), "failed")["error"]["message"]
    client.get("/healthz")
    say(client, "rm big")

    filler = f"/proc/{service.process.pid}/root{wf.dir}/disk/filler"
    subprocess.run(["sh", "-c", f"cat /dev/zero > {filler}"], capture_output=True)
    wf.wait_until(lambda: client.get("/healthz", None).status == 503)
    assert "is full" in service.process.stderr
    os.unlink(filler)
    wf.wait_until(lambda: client.get("/healthz", None).status == 200)


def test_healthz_fails_when_the_state_takes_no_write(wf, service):
    client = service.start()
    client.get("/healthz")
    subprocess.run(["prlimit", f"--pid={service.process.pid}", "--fsize=2000:"], check=True)
    wf.wait_until(lambda: client.get("/healthz", None).status == 503)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("state", [".wfrun", "."])
def test_the_state_is_its_owners_alone_and_the_users_files_stay_as_they_are(wf, service, state):
    folder = wf.dir / state
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    wf.env["WFRUN_STATE"] = state
    wf.write("notes.txt", mode=0o644)
    service.start(umask=0).post("/v1/files?name=a", b"a", 201)
    wf("flows/look.yaml", "line=a", umask=0)
    kept = [*folder.glob("state.*"), folder / "runs", folder / "tenants", folder / "server.lock"]
    assert len(kept) == 7 and not any(mode(path) & 0o77 for path in kept)

    for path in kept:
        path.chmod(0o755)
    assert "its owner's alone" in wf("doctor").stdout
    assert not any(mode(path) & 0o77 for path in kept)
    assert mode(folder) == (0o755 if state == "." else 0o700)
    assert mode(wf.dir / "notes.txt") == 0o644


def test_folders_that_the_user_had_under_the_states_names_keep_their_modes(wf):
    for name in ("runs/model/log", "tenants/list"):
        wf.write(name)
    before = mode(wf.dir / "runs")
    wf.flow("steps: [{command: [echo], risk: read}]", "--state=.")
    assert mode(wf.dir / "runs") == mode(wf.dir / "tenants") == before
    assert mode(wf.dir / "runs/1") == 0o700


@pytest.mark.parametrize("prefix", [(), WITHOUT_MOUNTS])
@pytest.mark.parametrize("has_key", [False, True])
def test_the_key_is_closed_and_making_one_takes_no_home_from_tools(wf, service, prefix, has_key):
    keys = [wf.outside / ".config/wfrun/secret.key", wf.dir / ".wfrun/secret.key"]
    if has_key:
        wf.write(keys[0], "a key")
    service.add("sh", SHELL)
    service.add("login", "inputs: {password: string}\nsteps: [{set: 1}]")
    client = service.start(prefix=need(prefix))
    client.settled(client.start("login", password="tk9-Zq81LmPx02"))
    is_in_state = prefix is WITHOUT_MOUNTS and not has_key
    assert [key.exists() for key in keys] == [not is_in_state, is_in_state]
    assert say(client, reached(keys)) == ""
    if not (has_key and prefix):
        say(client, 'mkdir "$HOME/.cache" && git init -q mine && git -C mine status')
