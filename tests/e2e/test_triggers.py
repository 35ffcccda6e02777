"""Triggers under `wfrun serve`: once for each firing, through kills, edits and a second server."""

import copy
import hashlib
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from driver import wait_until
from places import CAN_REST

SAY = """
inputs: {line: string}
allow: [ledger]
steps: [{tool: ledger, with: {line: "${{ inputs.line }}"}}]
"""
QUIET = "\ninputs: {line: string}\nsteps: [set: 1]\n"


def on(says, **keys):
    return {**keys, "inputs": {"line": f"${{{{ trigger.{says} }}}}"}}


def add(service, name, *triggers, rest=QUIET):
    service.add(name, f"on: {json.dumps(triggers)}{rest}")


def query(wf, sql):
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db", timeout=30)) as db, db:
        return db.execute(sql).fetchall()


def lines(wf, workflow):
    """The input of each of its runs, oldest first."""
    rows = query(wf, f"SELECT inputs FROM runs WHERE workflow = '{workflow}' ORDER BY id")
    return [json.loads(inputs)["line"] for (inputs,) in rows]


def times(wf, workflow):
    return [round(datetime.fromisoformat(line).timestamp() * 1000) for line in lines(wf, workflow)]


def trigger_of(client, workflow):
    (found,) = [t for t in client.get("/v1/triggers").json["triggers"] if t["workflow"] == workflow]
    return found


def deliveries(client, which):
    return client.get(f"/v1/deliveries?{which}").json["deliveries"]


def test_two_servers_and_kills_make_one_run_for_each_time_and_event(wf, service):
    add(
        service,
        "tick",
        on("time", every="100ms", missed="all"),
        rest=QUIET + "concurrency: {limit: 9}",
    )
    add(service, "paid", on("key", event="paid"))
    began = time.time() * 1000
    client, other = service.start(), copy.copy(service)
    for round in range(3):
        other.start()
        count = len(lines(wf, "tick"))
        for key in range(5):
            client.post("/v1/events", {"name": "paid", "key": f"{round}.{key}"}, status=None)
        wait_until(lambda count=count: len(lines(wf, "tick")) > count + 1)
        service.process.kill()
        other.process.kill()
        wf("signal", "paid", f"{round}.5")
        wf("signal", "other", "x")
        service.start()
    wait_until(lambda: len(lines(wf, "paid")) >= 18)
    service.stop()
    assert lines(wf, "paid") == [f"{round}.{key}" for round in range(3) for key in range(6)]
    fired = times(wf, "tick")
    assert fired[0] > began and {b - a for a, b in pairwise(fired)} == {100}


def test_a_run_that_an_event_starts_late_gets_the_events_that_followed_it(wf, service):
    flow = """
        on: {event: asked}
        steps: [{id: back, wait: {event: returned}}]
        outputs: {parcel: "${{ steps.back.output }}"}
    """
    service.add("refund", flow)
    client = service.start()
    service.stop()
    wf("signal", "returned", "k", '"too early"')
    wf("signal", "asked")
    wf("signal", "returned", "k", '"in time"')
    service.start()
    wait_until(lambda: client.pages("runs"))
    assert client.settled("r1")["outputs"] == {"parcel": "in time"}


def test_missed_times_follow_their_policy_and_a_new_trigger_has_none(wf, service):
    hour = (time.gmtime().tm_hour - 2) % 24
    daily = {"schedule": f"0 {hour} * * *"}
    for missed in ("latest", "all", "skip"):
        add(service, missed, on("time", **daily, missed=missed))
    add(service, "moved", on("time", **daily))
    client = service.start()
    before = trigger_of(client, "all")
    service.stop()
    query(wf, "UPDATE triggers SET position = position - 3 * 86400000")
    # Another spelling, another place in the list, and another `inputs`, leave it the same trigger.
    respelt = on("time + ''", schedule=f"00 {hour} * * sun-sat", missed="all")
    add(service, "all", on("key", event="e"), respelt)
    add(service, "moved", on("time", schedule=f"1 {hour} * * *"))
    add(service, "new", on("time", **daily, missed="all"))
    service.start()
    wait_until(lambda: len(lines(wf, "all")) == 3 and deliveries(client, "workflow=skip"))
    last = datetime.fromisoformat(before["next"][0]).timestamp() * 1000 - 86400000
    assert times(wf, "all") == [last - 2 * 86400000, last - 86400000, last]
    assert times(wf, "latest") == [last]
    assert lines(wf, "skip") == lines(wf, "moved") == lines(wf, "new") == []
    assert "could not fire on time" in deliveries(client, "workflow=skip")[0]["reason"]
    assert "were missed" in trigger_of(client, "latest")["last"]["reason"]
    fired = deliveries(client, "workflow=all")[0]
    assert client.report(fired["run"])["trigger"] == {
        "id": before["id"],
        "kind": "schedule",
        "name": respelt["schedule"],
        "delivery": lines(wf, "all")[-1],
    }


def test_a_schedule_does_not_overlap_itself_and_can_be_paused(wf, service):
    asks = "\ninputs: {line: string}\nsteps: [ask: Go on?]\n"
    add(service, "slow", on("time", every="100ms"), rest=asks)
    add(service, "skips", on("time", every="100ms", missed="skip"), rest=asks)
    add(service, "wide", on("time", every="100ms"), rest=asks + "concurrency: {limit: 9}")
    client = service.start()
    wait_until(lambda: len(lines(wf, "wide")) > 3 and deliveries(client, "outcome=filtered"))
    assert len(lines(wf, "slow")) == len(lines(wf, "skips")) == 1
    assert "had not ended" in deliveries(client, "outcome=filtered")[0]["reason"]
    first = client.settled(trigger_of(client, "slow")["held_by"], "waiting")
    latest = times(wf, "wide")[-1]
    client.decide(first["pending"][0], "answer", value="yes")
    wait_until(lambda: len(lines(wf, "slow")) == 2)
    assert times(wf, "slow")[1] >= latest

    wide = trigger_of(client, "wide")["id"]
    service.client("acme").post(f"/v1/triggers/{wide}/pause", status=404)
    service.client(scope="read").post(f"/v1/triggers/{wide}/pause", status=403)
    assert client.post(f"/v1/triggers/{wide}/pause", status=200).json["paused"]
    count = len(lines(wf, "wide"))
    add(
        service,
        "wide",
        on("time", every="110ms", missed="all"),
        rest=asks + "concurrency: {limit: 9}",
    )
    assert trigger_of(client, "wide")["paused"]
    assert client.metric('wfrun_triggers_paused{tenant="default"}') == 1
    time.sleep(0.3)
    resumed = time.time() * 1000
    assert not wf("triggers", "flows", "--resume", wide, "--json").json[0]["paused"]
    wait_until(lambda: len(lines(wf, "wide")) > count)
    assert times(wf, "wide")[count] > resumed - 1


def test_a_file_fires_once_for_each_content_when_it_is_whole(wf, service):
    def says(pattern):
        return {"files": pattern, "inputs": {"line": "${{ trigger.path }} ${{ trigger.bytes }}"}}

    add(service, "scan", says("in/**/*.csv"))
    add(service, "large", on("sha256", files="large/*.tmp"))
    large = bytes(range(251)) * 40000
    wf.write(service.path("large/a.tmp")).write_bytes(large)
    inbox = wf.write(service.path("in/before.csv"), "1").parent
    client = service.start()
    with open(inbox / "open.csv", "w") as writer:
        writer.write("half")
        writer.flush()
        for name in ("deep/er/LOUD.CSV", ".hidden.csv", "~$lock.csv", "other.txt", "grows.csv"):
            wf.write(service.path(f"in/{name}"), "12")
        (inbox / "link.csv").symlink_to(inbox / "other.txt")
        (inbox / "grows.csv").write_text("123")
        wait_until(lambda: len(lines(wf, "scan")) >= 3)
        fired = ["in/before.csv 1", "in/deep/er/LOUD.CSV 2", "in/grows.csv 3"]
        assert sorted(lines(wf, "scan")) == fired
        writer.write("half")
    wait_until(lambda: lines(wf, "large") == [hashlib.sha256(large).hexdigest()])
    done = client.settled(trigger_of(client, "scan")["last"]["run"])["run"]
    service.process.kill()
    wf("gc", done)
    kept = lines(wf, "scan")
    (inbox / "before.csv").write_text("1")
    (inbox / "grows.csv").write_text("1234")
    add(service, "scan", says("in/**/*.[c]sv"))
    service.start()
    wait_until(lambda: "in/grows.csv 4" in lines(wf, "scan"))
    assert lines(wf, "scan") == [*kept, "in/open.csv 8", "in/grows.csv 4"]


def test_a_renamed_file_and_the_place_of_a_download_do_not_fire(wf, service):
    add(service, "scan", on("path", files="in/**/*.csv"))
    inbox = wf.write(service.path("in/a.csv"), "1").parent
    for name in ("empty.csv", "loading.csv", "loading.x7Qz.csv.part"):
        (inbox / name).touch()
    client = service.start()
    wait_until(lambda: len(lines(wf, "scan")) >= 2)
    (inbox / "done").mkdir()
    (inbox / "a.csv").rename(inbox / "done/b.csv")
    (inbox / "copy.csv").write_text("1")
    wait_until(lambda: deliveries(client, "outcome=repeated") and len(lines(wf, "scan")) >= 3)
    assert lines(wf, "scan") == ["in/a.csv", "in/empty.csv", "in/copy.csv"]


def release(says):
    return (
        "\ufeffname: hook\r\non: {webhook: in, verify: none}\r\nsteps: [{id: a, set: 1}]\r\n"
        f"outputs: {{said: {says}}}\r\n"
    )


def test_each_way_to_deploy_a_workflow_counts_and_half_of_one_does_not(wf, service):
    def said():
        return client.settled(client.post("/hooks/in", {}).json["run"])["outputs"]["said"]

    def point(link, target):
        (wf.dir / "new").symlink_to(target)
        (wf.dir / "new").replace(wf.dir / link)

    for name in ("one", "two", "three", "..four"):
        (wf.dir / name).mkdir()
        (wf.dir / name / "hook.yaml").write_text(release(name.strip(".")))
    flows = wf.dir / "flows"
    flows.rename(wf.dir / "unused")
    point("flows", "one")
    client = service.start()
    assert said() == "one"
    point("flows", "two")
    assert said() == "two"

    with open(flows / "hook.yaml", "w") as slow:
        for part in release("whole").partition("outputs"):
            (flows / "other.yaml").touch()
            assert said() == "two"
            slow.write(part)
            slow.flush()
    wait_until(lambda: not client.get("/v1/triggers").json["broken"])
    assert said() == "whole" and "still being written" in service.process.stderr

    flows.unlink()
    wait_until(lambda: "stay as they were" in service.process.stderr)
    assert said() == "whole"
    (wf.dir / "three").rename(flows)
    wait_until(lambda: said() == "three")

    # As Kubernetes updates a mounted ConfigMap.
    point("flows/..data", "../one")
    point("flows/hook.yaml", "..data/hook.yaml")
    assert said() == "one"
    point("flows/..data", "../..four")
    assert said() == "four"
    assert query(wf, "SELECT count(*) FROM triggers") == [(1,)]


def test_edits_count_at_once_and_a_broken_workflow_stops_no_other(wf, service):
    client = service.start()
    hook = on("body.a", webhook="hook", verify="none")
    client.post("/hooks/hook", {"a": "0"}, 404)
    add(service, "both", hook, on("key", event="e"), rest=SAY)
    add(service, "sound", on("key", event="e"))
    client.settled(client.post("/hooks/hook", {"a": "1"}).json["run"])

    wf.edit("flows/both.yaml", "steps", "stepz")
    wait_until(lambda: "both.yaml is broken" in service.process.stderr)
    for _ in range(2):
        client.post("/hooks/hook", {"a": "2"}, 503)
        listing = client.get("/v1/triggers").json
        assert [broken["file"] for broken in listing["broken"]] == ["both.yaml"]
        assert ["error" in trigger for trigger in listing["triggers"]] == [False, True, True]
        assert client.metric('wfrun_workflows_broken{tenant="default"}') == 1
        service.stop()
        service.start()
    wf("signal", "e", "3")
    wait_until(lambda: lines(wf, "sound") == ["3"])
    client.settled("r2")
    query(wf, "UPDATE signals SET time = 1")
    wf("gc", "--older-than=1ms")
    wf.edit("flows/both.yaml", "stepz", "steps")
    wait_until(lambda: service.ledger() == ["1", "3"])

    add(service, "a-rival", hook)
    wf.write("flows/a-copy.yaml", wf.read("flows/sound.yaml"))
    broken = client.get("/v1/triggers").json["broken"]
    assert sorted(entry["file"] for entry in broken) == ["a-copy.yaml", "a-rival.yaml"]
    assert client.settled(client.post("/hooks/hook", {"a": "4"}).json["run"])["workflow"] == "both"
    for name in ("both", "a-rival", "a-copy"):
        wf.remove(f"flows/{name}.yaml")
    client.post("/hooks/hook", {"a": "5"}, 404)


def test_an_event_is_filtered_refused_or_put_off_and_stays_with_its_tenant(wf, service):
    wanted = on("value.n", event="e", when="${{ trigger.key != 'no' }}", tenant="acme")
    needs_secret = """secrets: [KEY]
tools: [{name: t, risk: read, command: ["true"], env: {K: "${{ secrets.KEY }}"}}]
inputs: {line: string}
steps: [tool: t]
"""
    add(service, "picky", wanted, rest="\n" + needs_secret)
    owner, acme = service.start(), service.client("acme")
    wf("signal", "e", "of-default", '{"n": "0"}')
    for key, value in [("no", {}), ("lacks", {}), ("number", {"n": 1}), ("good", {"n": "1"})]:
        acme.post("/v1/events", {"name": "e", "key": key, "value": value}, status=None)
    wait_until(lambda: len(deliveries(acme, "")) >= 4)
    assert "needs the secret KEY" in trigger_of(acme, "picky")["last_refusal"]["reason"]
    wf("secret", "set", "KEY", "--tenant=acme", stdin="abcdefgh")
    wait_until(lambda: lines(wf, "picky") == ["1"])
    reasons = {d["delivery"]: d["reason"] for d in deliveries(acme, "outcome=filtered,refused")}
    assert "'when' is false" in reasons["no"] and "input 'line'" in reasons["lacks"]
    assert "invalid input" in reasons["number"] and "made no run" in service.process.stderr
    assert deliveries(owner, "") == owner.get("/v1/triggers").json["triggers"] == []
    acme.get("/v1/deliveries?outcome=lost", 400)

    for _ in range(210):
        acme.post("/v1/events", {"name": "e", "key": "no"}, status=None)
    acme.post("/v1/events", {"name": "e", "key": "last", "value": {"n": "2"}}, status=None)
    wait_until(lambda: lines(wf, "picky") == ["1", "2"])
    assert len(deliveries(acme, "outcome=filtered&limit=1000")) == 200
    assert "lacks" in [entry["delivery"] for entry in deliveries(acme, "outcome=refused")]


def test_a_firing_that_can_never_make_a_run_holds_up_no_other(wf, service):
    keyed = QUIET + "concurrency: {key: '${{ inputs.line }}'}"
    add(
        service,
        "keyed",
        on("value", event="e"),
        on("body.a", webhook="h", verify="none"),
        rest=keyed,
    )
    service.add("broken", "on: {every: 1h}\nsteps: [tool: file.raed]")
    add(service, "blind", on("path", files="real"), on("path", files="link/*.csv"))
    real = wf.write(service.path("real/a.csv")).parent
    real.with_name("link").symlink_to(real)
    client = service.start()
    assert "is a folder" in service.process.stderr and "is a link" in service.process.stderr
    assert "is empty" in client.post("/hooks/h", {"a": ""}, 400).message
    for value in ('""', '"good"'):
        wf("signal", "e", "k", value)
    wait_until(lambda: lines(wf, "keyed") == ["good"])
    assert "event: e" in wf("runs").stdout
    assert "file.read" in client.get("/v1/triggers").json["broken"][0]["error"]["hint"]


@pytest.mark.skipif(not CAN_REST, reason="ThreadSanitizer keeps a process awake")
def test_a_server_with_nothing_due_does_not_wake(wf, service):
    kinds = [on("time", schedule="0 0 29 2 *"), on("path", files="in/*"), on("key", event="e")]
    add(service, "idle", *kinds)
    service.start()
    wait_until(lambda: wf.exists(service.path("in")))

    def is_still():
        def switches():
            threads = Path(f"/proc/{service.process.pid}/task").glob("*/status")
            return sorted(thread.read_text().splitlines()[-2] for thread in threads)

        before = switches()
        time.sleep(0.6)
        return switches() == before

    wait_until(is_still)


def test_a_key_that_becomes_a_secret_input_labels_no_firing(service):
    service.add(
        "card",
        """
        on: {event: paid, inputs: {card: "${{ trigger.key }}"}}
        inputs: {card: {type: string, secret: true}}
        steps: [{set: 1}]
        """,
    )
    client = service.start()
    client.post("/v1/events", {"name": "paid", "key": "4111222233334444"})
    wait_until(lambda: client.get("/v1/deliveries").json["deliveries"])
    assert client.get("/v1/deliveries").json["deliveries"][0]["delivery"] == "[secret]"
    assert client.settled("r1")["trigger"]["delivery"] == "[secret]"
