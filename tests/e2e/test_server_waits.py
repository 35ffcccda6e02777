"""Waits under a server. `make test-load` runs these at full size, and prints what they measure."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from driver import wait_until
from places import CAN_REST, SANITIZED

FULL_SIZE = "WFRUN_FULL_LOAD" in os.environ
NAP = """
    inputs: {time: {type: string}}
    steps: [{id: nap, wait: "${{ inputs.time }}"}]
"""
ORDER = """
    inputs: {order: {type: integer}}
    steps: [{id: paid, wait: {event: order.paid, key: "${{ inputs.order }}"}, returns: integer}]
    outputs: {cents: "${{ steps.paid.output }}"}
"""


def finished(client, run):
    wait_until(lambda: client.report(run)["status"] not in ("waiting", "running"))
    return client.settled(run)


def test_events_come_through_the_api_once_and_within_their_tenant(service):
    service.add("order", ORDER)
    client = service.start()
    request = client.waiting("order", order=7)
    assert (request["kind"], request["events"]) == ("event", [{"name": "order.paid", "key": "7"}])
    assert (
        client.pages("requests") == []
        and client.metric('wfrun_requests_pending{tenant="default"}') == 0
    )
    for decision in "approve", "answer", "event", "timeout":
        client.decide(request, decision, 400)
    event = {"name": "order.paid", "key": 7.0, "value": 1250}
    for wrong in {"name": "a b"}, {"name": None}, {"key": [7]}, {"key": ""}, {"data": 1}:
        client.post("/v1/events", event | wrong, 400)
    service.client(scope="read").post("/v1/events", event, 403)
    once = {"Idempotency-Key": "delivery-1"}
    assert service.client("acme").post("/v1/events", event, headers=once).json["woke"] == []
    first = client.post("/v1/events", event, headers=once).json
    assert (first["woke"], first["repeated"]) == ([request["run"]], False)
    assert finished(client, request["run"])["outputs"] == {"cents": 1250}

    later = client.waiting("order", order=7)["run"]
    again = client.post("/v1/events", event, headers=once).json
    assert (again["id"], again["woke"], again["repeated"]) == (first["id"], [], True)
    client.post("/v1/events", event | {"value": 1}, 409, headers=once)
    service.wf("signal", "order.paid", "7", "5")
    assert finished(client, later)["outputs"] == {"cents": 5}


def test_no_event_is_lost_to_a_run_that_is_about_to_wait(service):
    service.add("order", ORDER)
    client = service.start()

    def race(order):
        run = client.start("order", order=order)
        time.sleep(order % 8 / 2000)
        client.post("/v1/events", {"name": "order.paid", "key": order, "value": order})
        return run

    orders = range(2000 if FULL_SIZE else 32)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(race, orders))
    assert [finished(client, run)["outputs"]["cents"] for run in runs] == list(orders)


def test_a_deadline_survives_a_kill(service):
    service.add("nap", NAP)
    client = service.start()
    long, short = client.waiting("nap", time="3d"), client.start("nap", time="300ms")
    wait_until(lambda: client.report(short)["status"] != "running")
    service.process.kill()
    service.start()
    finished(client, short)
    assert client.settled(long["run"], "waiting")["pending"] == [long]


def wakings(service):
    """How often the server's threads have been given a processor."""
    tasks = Path(f"/proc/{service.process.pid}/task")
    try:
        text = "".join((task / "status").read_text() for task in tasks.iterdir())
    except (FileNotFoundError, ProcessLookupError):
        return None
    return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", text)))


def is_still(service, seconds):
    before = wakings(service)
    time.sleep(seconds)
    return before is not None and wakings(service) == before


def lateness_ms(service, run):
    """From its timer's deadline to the end of the run."""
    events = service.wf("logs", run, "--json").stdout
    due = re.search(r'"due":"([^"]+)"', events)[1]
    ended = re.findall(r'"time":"([^"]+)"', events)[-1]
    return (datetime.fromisoformat(ended) - datetime.fromisoformat(due)).total_seconds() * 1000


def test_the_server_fires_a_timer_that_another_process_set(service, wf):
    wait = "1s" if FULL_SIZE else "300ms"
    service.add("late", f"steps: [{{tool: ledger.read, with: {{line: a}}}}, {{wait: {wait}}}]")
    client = service.start()
    wf.write(service.path("a.fail"))
    run = client.start("late")
    client.settled(run, "failed")
    wf.remove(service.path("a.fail"))
    process = wf.start("resume", run)
    wait_until(lambda: "Sleeping" in process.stderr or process.popen.poll() is not None)
    process.kill()
    finished(client, run)
    late = lateness_ms(service, run)
    print(f"\nanother process's timer: due to finished in {late} ms")
    assert late >= 0 and (not FULL_SIZE or late < 100)


@pytest.mark.skipif(not CAN_REST, reason="ThreadSanitizer keeps a process awake")
def test_runs_that_wait_on_timers_cost_nothing(service):
    count, batch = (100_000, 100) if FULL_SIZE else (40, 10)
    service.add("nap", NAP)
    client = service.start()

    def start_naps(first):
        headers = {"Authorization": f"Bearer {client.token}"}
        with closing(client.connect()) as connection:
            for n in range(first, first + batch):
                body = json.dumps({"workflow": "nap", "inputs": {"time": f"{3600 + n}s"}})
                connection.request("POST", "/v1/runs", body, headers)
                run = json.load(connection.getresponse())["run"]
        client.settled(run, "waiting")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start_naps, range(0, count, batch)))
    waiting = 'wfrun_runs{tenant="default",status="waiting"}'
    wait_until(lambda: client.metric(waiting) == count)
    wait_until(lambda: is_still(service, 10 if FULL_SIZE else 0.3), "the server to come to rest")
    usage = service.usage()
    assert SANITIZED or usage["peak_mb"] < 50

    late = []
    for _ in range(10 if FULL_SIZE else 1):
        run = client.start("nap", time="1s" if FULL_SIZE else "100ms")
        time.sleep(1.2 * FULL_SIZE)
        finished(client, run)
        late.append(lateness_ms(service, run))
    print(f"\n{count} timers: {usage}; due to finished in {sorted(late)} ms")
    assert min(late) >= 0
    assert not FULL_SIZE or max(late) < 100
