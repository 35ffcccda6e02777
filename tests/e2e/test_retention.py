"""`serve --keep`, `wfrun backup` and `wfrun restore`."""

import fcntl
import os
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

PIN, TOKEN = "pin-of-the-door-7781", "token-of-acme-alone-4410"
REPORT = """
    inputs: {pin: {type: string, secret: true}}
    secrets: [SHOP_TOKEN]
    tools:
      - name: draft
        risk: read
        shell: cd "$WFRUN_ARTIFACTS"; seq 400000 > big.txt; ln -s /etc/hostname link; echo done
      - name: send
        risk: write
        params: {pin: string}
        env: {TOKEN: "${{ secrets.SHOP_TOKEN }}"}
        shell: echo "$PARAM_pin $TOKEN" >> ledger.txt
    steps:
      - {id: draft, tool: draft}
      - {id: send, tool: send, needs: [draft], with: {pin: "${{ inputs.pin }}"}}
"""


def test_old_runs_go_and_their_ids_still_stop_repeats(wf, service):
    service.add("fail", "steps: [{command: ['false'], risk: read}]")
    client, acme = service.start("--keep=200ms"), service.client("acme")
    waiting = client.waiting("note", line="waits")["run"]
    failed = client.start("fail")
    wf.wait_until(lambda: client.get(f"/v1/runs/{failed}", None).status == 404)
    body, key = {"workflow": "look", "inputs": {"line": "a"}}, {"Idempotency-Key": "monday"}
    keyed = client.post("/v1/runs", body, headers=key).json["run"]
    named = acme.post("/v1/runs", {**body, "id": "named"}).json["run"]
    wf.wait_until(lambda: client.get(f"/v1/runs/{keyed}", None).status == 404)
    wf.wait_until(lambda: acme.get(f"/v1/runs/{named}", None).status == 404)
    assert not wf.exists(".wfrun/runs/3") and not wf.exists(".wfrun/runs/4")

    assert client.post("/v1/runs", body, headers=key).json["run"] == keyed
    assert acme.post("/v1/runs", {**body, "id": "named"}).json["run"] == "named"
    client.post("/v1/runs", {**body, "inputs": {"line": "b"}}, 409, headers=key)
    again = wf("flows/look.yaml", "line=a", "--id=named", "--tenant=acme", code=2)
    assert "has been removed" in again.stderr
    assert [run["run"] for run in client.pages("runs")] == [waiting]
    assert acme.post("/v1/runs", body, headers=key).json["run"] == "r5"
    wf.wait_until(lambda: service.ledger("acme") == ["a", "a"])
    assert service.ledger() == ["a"]


def test_a_posts_ids_outlive_gc_and_the_command_lines_do_not(wf, service):
    client = service.start()
    body, key = {"workflow": "look", "inputs": {"line": "a"}}, {"Idempotency-Key": "monday"}
    for _ in range(2):
        assert client.post("/v1/runs", body, headers=key).json["run"] == "r1"
        assert client.post("/v1/runs", {**body, "id": "named"}).json["run"] == "named"
        wf("flows/look.yaml", "line=b", "--id=own")
        wf.wait_until(lambda: wf("gc", "--older-than=0") and not client.pages("runs"))
    assert (service.ledger(), wf.ledger) == (["a", "a"], ["b", "b"])


FAILING = """
    inputs: {line: string}
    allow: [ledger, ledger.put, hang]
    tools: [{name: hang, risk: write, timeout: 10ms, idempotent: true, shell: exec sleep 9}]
    steps:
      - id: note
        tool: ledger
        once: ${{ inputs.line }}
        with: {line: "${{ inputs.line }}"}
        undo: {tool: hang}
      - {tool: hang, when: "${{ inputs.line == 'doubt' }}"}
      - {command: ['false'], risk: read, needs: [note], on_error: ON_ERROR}
"""


@pytest.mark.parametrize("remover", ["gc", "serve"])
def test_failed_runs_go_unless_something_is_left_open(wf, service, remover):
    def stored():
        return sorted(run["run"] for run in wf("runs", "--json").json)

    for name, on_error in {"partial": "continue", "failed": "fail"}.items():
        wf.workflow(FAILING.replace("ON_ERROR", on_error))
        wf("flow.yaml", f"line={name}", f"--id={name}", code=None)
    for name in ("doubt", "undo"):
        wf("flow.yaml", f"line={name}", f"--id={name}", code=1)
    wf("rollback", "undo", code=1)
    if remover == "gc":
        assert "4 failed or partial runs of that age; --failed" in wf("gc", "--older-than=0").stdout
        assert wf("gc", "--older-than=0", "--failed", "--json").json["failed_kept"] == 2
    else:
        service.start("--keep=1ms")
    wf.wait_until(lambda: stored() == ["doubt", "undo"])
    wf("flow.yaml", "line=failed", code=1)
    assert wf.ledger == ["partial", "failed", "doubt", "undo"]


SYNC = """
    on: {event: tick}
    state: {cursor: {type: integer, default: 0}}
    allow: [ledger]
    steps:
      - {id: rows, tool: echo, with: {value: {after: "${{ state.cursor }}", rows: [good, bad]}}}
      - for_each: ${{ steps.rows.output.value.rows }}
        max_parallel: 1
        tool: ledger
        with: {line: "${{ item }}"}
    save: {cursor: "${{ state.cursor + 1 }}"}
"""


def test_a_run_whose_items_a_later_one_would_repeat_stays_until_the_state_is_saved(wf, service):
    def stored():
        return sorted(run["run"] for run in client.pages("runs"))

    service.add("sync", SYNC)
    service.add("unsaving", SYNC.replace("save:", "outputs:").replace("tick", "other"))
    wf.write(service.path("bad.fail"))
    client = service.start()
    client.settled(client.start("sync"), "failed")
    client.settled(client.start("unsaving"), "failed")
    assert wf("gc", "--older-than=0", "--failed", "--dry-run", "--json").json["runs"] == ["r2"]
    service.stop()
    client = service.start("--keep=1ms")
    wf.wait_until(lambda: stored() == ["r1"])
    service.stop()
    client = service.start()
    wf.remove(service.path("bad.fail"))
    client.post("/v1/events", {"name": "tick"})
    wf.wait_until(lambda: "r3" in stored())
    client.settled("r3")
    service.stop()
    for removed in ("r3", "r1"):
        assert wf("gc", "--older-than=0", "--failed", "--json").json["runs"] == [removed]
    assert service.ledger() == ["good", "bad", "good", "bad", "bad"]


def test_young_runs_stay_and_an_age_needs_its_unit(wf, service):
    for _ in range(2):
        wf.flow("steps: [{set: 1}]")
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as state, state:
        state.execute("UPDATE runs SET created = created - 7200000")
        state.execute("UPDATE runs SET updated = created WHERE name = 'r2'")
    assert "with its unit" in wf("serve", "flows", "--keep=30", code=2).stderr
    client = service.start("--keep=1h")
    wf.wait_until(lambda: [run["run"] for run in client.pages("runs")] == ["r1"])


def test_a_live_state_comes_back_on_another_machine(wf, service):
    state, key = wf.dir / ".wfrun", wf.outside / ".config/wfrun/secret.key"
    service.add("report", REPORT)
    wf("secret", "set", "SHOP_TOKEN", stdin=TOKEN)
    client = service.start()
    request = client.waiting("report", pin=PIN)
    upload = client.post("/v1/files?name=a.txt", b"uploaded", 201).json["path"]
    held = service.start_held(client, "look", "held")
    [big] = state.glob("runs/1/artifacts/*/big.txt")
    before = big.read_bytes(), big.stat().st_mtime_ns

    assert wf("backup", "sealed", "--json").json["needs_key"] == str(key)
    assert "Keep" not in wf("backup", "whole", "--with-key").stderr
    sealed, key_text = (wf.dir / "sealed").read_bytes(), key.read_text().strip()
    assert not any(secret.encode() in sealed for secret in (PIN, TOKEN, key_text))
    assert (wf.dir / "sealed").stat().st_mode & 0o77 == 0
    assert "not empty" in wf("restore", "sealed", code=2).stderr
    service.release("held")
    client.settled(held)
    service.stop()
    shutil.rmtree(state)
    key.unlink()

    assert "WFRUN_SECRET_KEY" in wf("restore", "sealed", code=2).stderr
    moved = wf("restore", "sealed", "--state=b", env={"WFRUN_SECRET_KEY": key_text})
    assert f"still name their files by {state}" in moved.stderr
    assert wf.read("b/tenant-secrets/default/SHOP_TOKEN") == TOKEN
    bare = wf("restore", "sealed", "--state=c", "--without-secrets", "--go-on", "--json").json
    assert bare["set_aside"] == 0 and wf("secret", "list", "--state=c", "--json").json == []

    assert wf("restore", "whole", "--json").json["set_aside"] == 1
    assert not any(path.stat().st_mode & 0o77 for path in [state, *state.glob("[a-z]*")])
    assert (big.read_bytes(), big.stat().st_mtime_ns) == before
    assert os.readlink(big.with_name("link")) == "/etc/hostname"
    assert wf.read(service.path(upload)) == "uploaded"
    service.start()
    client.decide(request, "approve")
    client.settled(request["run"])
    assert "from a backup" in client.settled(held, "interrupted")["error"]["message"]
    assert service.ledger() == ["held", f"{PIN} {TOKEN}"]
    [artifact] = client.get("/v1/runs/r1/artifacts").json["artifacts"]
    assert client.get(artifact["url"]).body == before[0]
    service.release("held")
    client.post(f"/v1/runs/{held}/resume")
    client.settled(held)


def test_a_restore_stops_what_would_repeat_the_time_since(wf, service):
    triggers = "[{every: 1d}, {files: in/*}, {event: go}, {event: sent}]"
    service.add("nap", f"on: {triggers}\nsteps: [{{wait: 1d}}]")
    client = service.start()
    due, later = (client.waiting("nap")["run"] for _ in "ab")
    service.stop()
    wf("signal", "sent")
    wf("backup", "copy")
    with closing(sqlite3.connect(wf.dir / "copy")) as backup, backup:
        backup.execute("UPDATE requests SET due = 1 WHERE name = ?", [f"{due}.1"])
    assert wf("restore", "copy", "--state=moved", "--go-on", "--json").json["paused"] == 0
    shutil.rmtree(wf.dir / ".wfrun")
    assert "3 triggers" in wf("restore", "copy").stderr
    service.start()
    triggers = client.get("/v1/triggers").json["triggers"]
    assert [trigger["paused"] for trigger in triggers] == [True, True, False, True]
    client.settled(due, "interrupted")
    client.settled(later, "waiting")
    client.post(f"/v1/runs/{due}/resume")
    client.settled(due)


def test_a_backup_replaces_only_a_backup_and_a_bad_one_restores_nothing(wf):
    assert "no runs" in wf("backup", "copy", code=2).stderr
    wf.flow("steps: [{command: [sh, -c, 'echo a > $WFRUN_ARTIFACTS/a'], risk: read}]")
    for name in ("flow.yaml", ".wfrun/state.db", ".wfrun", "absent/copy"):
        wf("backup", name, code=2)
    assert [wf("backup", ".wfrun/runs/1/copy", "--json").json["files"] for _ in "ab"] == [1, 1]
    whole = (wf.dir / ".wfrun/runs/1/copy").read_bytes()
    for name, content in {
        "cut": whole[:-4096],
        "empty": b"",
        "text": b"text",
        "out": whole,
    }.items():
        wf.write(name, content)
    with closing(sqlite3.connect(wf.dir / "out")) as backup, backup:
        backup.execute("UPDATE backup_files SET path = '../../escaped' WHERE path LIKE '%/a'")
    for name in ("cut", "empty", "text", "out", "absent", ".wfrun/state.db"):
        assert f"'{name}'" in wf("restore", name, "--state=new", code=2).stderr
    assert not list(wf.dir.glob("new/*")) and not wf.exists("escaped")


def test_no_run_is_removed_while_a_backup_is_taken(wf):
    wf.flow("steps: [{set: 1}]")
    with open(wf.dir / ".wfrun/state.lock", "w") as lock:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 1, 0))
        assert "a backup" in wf("gc", "r1", code=2).stderr
    assert wf("gc", "r1", "--json").json["runs"] == ["r1"]
