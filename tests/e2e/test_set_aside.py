"""Runs that crash their process: a server sets them aside, and a cancel ends them."""

import signal
import sqlite3
from contextlib import closing, suppress

import pytest
from places import SANITIZED

STEPS = """
    steps:
      - {id: a, tool: ledger.read, with: {line: a}}
      - {id: b, tool: ledger.read, with: {line: b}, needs: [a]}
      - {id: c, tool: ledger.read, with: {line: c}, needs: [b]}
"""
FINALLY = "    finally: [{tool: ledger.read, with: {line: tidied}}]\n"
WAITS = """
    inputs: {size: {type: integer, maximum: 10, default: 1}}
    steps: [{tool: ledger, with: {line: a}}]
"""
# Its tool kills the server, whose id is in the file `pid`, once the file `go` exists.
POISON = """
    tools:
      - name: poison
        risk: read
        shell: |
          until [ -e go ]; do sleep 0.02; done
          pid=$(cat pid); rm go; kill -9 "$pid"; sleep 60
    steps: [{tool: poison}]
"""
# It holds some 500 MB by the time that it waits.
HUNGRY = """
    steps:
      - id: grow
        set: "${{ (previous ?? 'x') + (previous ?? 'x') }}"
        repeat: {max: 23}
      - id: copies
        for_each: ${{ range(60) }}
        set: "${{ steps.grow.output + string(item) }}"
      - {tool: ledger, with: {line: "${{ string(len(steps.copies.output)) }}"}}
"""
LOW_MEMORY = ("prlimit", f"--data={300 << 20}", "--core=0")
limits_memory = pytest.mark.skipif(SANITIZED, reason="the sanitizer cannot run under a data limit")


def kill_at(service, line, times=1):
    """Kills the server once a tool hangs at `line` for the n-th time, and starts it again."""
    service.wf.wait_until(lambda: service.ledger().count(line) == times)
    service.process.kill()
    service.start()


def set_aside(service, text):
    service.add("stuck", text)
    client = service.start()
    service.wf.write(service.path("b.hold"))
    client.start("stuck")
    for times in (1, 2, 3):
        kill_at(service, "b", times)
    return client, client.settled("r1", "interrupted")


def change_run(wf, column, old, new):
    """Stands for a later release that refuses what an earlier one stored."""
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db, db:
        db.execute(f"UPDATE runs SET {column} = replace({column}, ?, ?)", (old, new))
        db.execute("UPDATE blobs SET data = replace(data, ?, ?)", (old, new))


@pytest.mark.parametrize("way", ["api", "command line"])
def test_three_kills_without_progress_set_a_run_aside_until_it_is_resumed(wf, service, way):
    client, report = set_aside(service, STEPS)
    assert "3 times in a row" in report["error"]["message"]
    assert "wfrun resume r1" in report["error"]["hint"]
    assert "set aside" in wf("show", "r1").stdout
    wf.wait_until(lambda: "set aside" in service.process.stderr)
    service.stop()
    service.start()
    client.settled(client.start("look", line="turn"))
    assert client.report("r1")["error"] == report["error"]
    assert service.ledger() == ["a", "b", "b", "b", "turn"]
    service.release("b")
    if way == "api":
        client.post("/v1/runs/r1/resume")
    else:
        wf("resume", "r1")
    assert client.settled("r1")["error"] is None


def test_progress_between_kills_starts_the_count_again(wf, service):
    service.add("long", STEPS)
    client = service.start()
    for line in "abc":
        wf.write(service.path(f"{line}.hold"))
    client.start("long")
    for line in "abc":
        kill_at(service, line, 1)
        kill_at(service, line, 2)
        wf.wait_until(lambda line=line: service.ledger().count(line) == 3)
        service.release(line)
    client.settled("r1")


def test_a_clean_stop_starts_the_count_again(service):
    client = service.start()
    service.start_held(client, "look", "a")
    kill_at(service, "a", 1)
    kill_at(service, "a", 2)
    service.wf.wait_until(lambda: len(service.ledger()) == 3)
    service.stop()
    service.start()
    kill_at(service, "a", 4)
    kill_at(service, "a", 5)
    service.release("a")
    client.settled("r1")


@pytest.mark.parametrize("poison_first", [True, False])
def test_a_run_that_only_shared_the_server_is_not_set_aside(wf, service, poison_first):
    def crash():
        wf.write(service.path("pid"), str(service.process.pid))
        wf.write(service.path("go"))
        service.process.wait(-signal.SIGKILL)
        service.start()

    service.add("poison", POISON)
    client = service.start()
    poison = client.start("poison") if poison_first else None
    innocent = service.start_held(client, "look", "a")
    poison = poison or client.start("poison")
    for times in (1, 2):
        wf.wait_until(lambda times=times: len(service.ledger()) == times)
        wf.wait_until(lambda: not client.report(poison).get("queued"))
        crash()
    first, second = (poison, innocent) if poison_first else (innocent, poison)
    wf.wait_until(lambda: "owner" in client.report(first))
    assert client.report(second)["queued"]
    service.release("a")
    crash()
    assert "set aside" in client.settled(poison, "interrupted")["error"]["message"]
    client.settled(innocent)
    assert service.ledger() == ["a"] * 3


@pytest.mark.parametrize("way", ["api", "command line"])
def test_a_run_that_was_set_aside_is_cancelled_without_its_finally(wf, service, way):
    client, _ = set_aside(service, STEPS + FINALLY)
    if way == "api":
        client.post("/v1/runs/r1/cancel")
    else:
        assert "`finally` steps did not run" in wf("cancel", "r1").stderr
    assert "`finally` steps did not run" in client.settled("r1", "cancelled")["error"]["message"]
    assert "tidied" not in service.ledger()


@pytest.mark.parametrize("way", ["api", "command line"])
@pytest.mark.parametrize(
    ("column", "old", "new", "said"),
    [
        ("definition", "tool: ledger,", "tool: gone,", "no longer compiles"),
        ("inputs", '"size":7', '"size":77', "inputs are no longer valid"),
    ],
)
def test_a_run_whose_pins_are_refused_can_be_cancelled(wf, service, way, column, old, new, said):
    service.add("waits", WAITS + FINALLY)
    client = service.start()
    client.waiting("waits", size=7)
    change_run(wf, column, old, new)
    if way == "api":
        client.post("/v1/runs/r1/cancel")
    else:
        assert said in wf("cancel", "r1", "--json").json["error"]["message"]
    report = client.settled("r1", "cancelled")
    assert said in report["error"]["message"] and "`finally`" in report["error"]["message"]
    assert (report["pending"], service.ledger()) == ([], [])


@limits_memory
def test_a_cancel_outlives_a_replay_that_crashes(wf):
    wf.flow(HUNGRY + FINALLY, code=3)
    result = wf("cancel", "r1", "--json", prefix=LOW_MEMORY)
    assert "out of memory" in result.stderr
    assert result.json["status"] == "cancelled"
    assert "crashed" in result.json["error"]["message"]
    assert (wf.pending(), wf.ledger) == ([], [])


def test_a_cancel_says_so_when_its_replay_passes_the_memory_limit(wf):
    wf.flow(HUNGRY.replace("23", "19") + FINALLY, "--max-memory=100MiB", code=3)
    change_run(wf, "settings", str(100 << 20), str(10 << 20))
    result = wf("cancel", "r1", "--json")
    assert result.json["status"] == "cancelled"
    assert "--max-memory" in result.json["error"]["message"] and "did not run" in result.stderr
    assert (wf.pending(), wf.ledger) == ([], ["tidied"])


@limits_memory
def test_a_run_that_exhausts_the_servers_memory_takes_it_down_three_times(wf, service):
    service.add("hungry", HUNGRY)
    client = service.start(prefix=LOW_MEMORY)
    with suppress(ConnectionError):
        client.start("hungry")
    service.process.wait(-signal.SIGABRT)
    for _ in range(2):
        wf("serve", "flows", "--listen=127.0.0.1:0", prefix=LOW_MEMORY, code=-signal.SIGABRT)
    service.start(prefix=LOW_MEMORY)
    assert "set aside" in client.settled("r1", "interrupted")["error"]["message"]
    client.post("/v1/runs/r1/cancel")
    assert client.settled("r1", "cancelled")["error"] is None
    client.settled(client.start("look", line="a"))


@limits_memory
def test_a_workflow_without_finally_is_not_replayed(wf):
    wf.flow(HUNGRY, code=3)
    result = wf("cancel", "r1", "--json", prefix=LOW_MEMORY)
    assert result.json == {"run": "r1", "status": "cancelled"}
    assert "memory" not in result.stderr and "finally" not in result.stderr
    assert (wf.show()["error"], wf.pending()) == (None, [])


def test_a_cancel_without_a_replay_keeps_the_runs_failure(wf):
    wf.write("b.fail")
    error = wf.flow(STEPS, "--json", code=1).json["error"]
    assert wf("cancel", "r1", "--json").json == {"run": "r1", "status": "cancelled"}
    assert wf.show()["error"] == error


def test_no_finally_leaves_it_out_and_still_names_the_effects_in_doubt(wf):
    wf.workflow(WAITS + FINALLY)
    owner = wf.start_held("a", "flow.yaml", "--allow=ledger")
    assert "still running" in wf("cancel", "r1", "--no-finally", code=2).stderr
    owner.kill()
    stderr = wf("cancel", "r1", "--no-finally").stderr
    assert "cancelled with --no-finally" in stderr and "may or may not" in stderr
    assert (wf.show()["status"], wf.ledger) == ("cancelled", ["a"])
