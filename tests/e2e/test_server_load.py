"""The server under load. `make test-load` runs these at full size, and prints what they measure."""

import http.client
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from driver import TIMEOUT
from places import SANITIZED
from senders import SECRET, deliver, github

FULL_SIZE = "WFRUN_FULL_LOAD" in os.environ
CLIENTS = 50 if FULL_SIZE else 10

# Not idempotent, so a call that is made twice leaves two lines.
PAY = """
    inputs: {line: {type: string}}
    allow: [pay]
    tools:
      - name: pay
        risk: write
        params: {line: {type: string}}
        shell: echo "$PARAM_line $WFRUN_IDEMPOTENCY_KEY" >> ledger.txt
        probe: [sh, -c, 'grep -qsF "$WFRUN_IDEMPOTENCY_KEY" ledger.txt || exit 10']
    steps:
      - {id: check, tool: echo, with: {value: "${{ inputs.line }}"}}
      - {id: pay, tool: pay, with: {line: "${{ steps.check.output.value }}"}}
    outputs: {line: "${{ steps.check.output.value }}"}
"""

ORDER = """
    secrets: [HOOK]
    on:
      - webhook: orders
        verify: {scheme: github, secret: "${{ secrets.HOOK }}"}
        inputs: {number: "${{ trigger.body.number }}"}
    inputs: {number: integer}
    steps: [{id: next, set: "${{ inputs.number + 1 }}"}]
    outputs: {next: "${{ steps.next.output }}"}
"""


def from_many_clients(work, items):
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(work, items))


def test_no_run_is_lost_or_doubled_when_the_server_is_killed_twice(service):
    count = 1000 if FULL_SIZE else 60
    service.add("pay", PAY)
    client, is_up, retries = service.start(), threading.Event(), []
    is_up.set()

    def persist(request):
        deadline = time.monotonic() + TIMEOUT
        while is_up.wait(TIMEOUT) and time.monotonic() < deadline:
            try:
                return request()
            except (ConnectionError, http.client.HTTPException) as fault:
                retries.append(fault)
        raise TimeoutError(retries[-1:])

    def submit(line):
        body, key = {"workflow": "pay", "inputs": {"line": line}}, {"Idempotency-Key": line}
        run = persist(lambda: client.post("/v1/runs", body, headers=key)).json["run"]
        return persist(lambda: client.settled(run))["outputs"]["line"]

    lines, started = [f"n{n}" for n in range(count)], time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(submit, lines)
        for share in (0.25, 0.5):
            service.wf.wait_until(lambda least=share * count: len(service.ledger()) >= least)
            is_up.clear()
            service.process.kill()
            service.start()
            is_up.set()
        assert list(results) == lines
    print(f"\n{count} runs in {time.monotonic() - started:.1f} s; {len(retries)} requests retried")
    assert retries
    assert sorted(line.split()[0] for line in service.ledger()) == sorted(lines)
    assert [run["status"] for run in client.pages("runs", "limit=1000")] == ["succeeded"] * count


def test_each_webhook_that_is_sent_until_acknowledged_makes_one_run_through_kills(wf, service):
    count, kills = (10000, 20) if FULL_SIZE else (150, 2)
    wf.env["HOOK"] = SECRET
    service.add("order", ORDER)
    client, is_up, statuses, retries = service.start(), threading.Event(), [], []
    is_up.set()
    # Let out share by share, so that each kill has deliveries after it on any machine.
    allowed = threading.Semaphore(0)

    def send(number):
        body, deadline = {"number": number}, time.monotonic() + TIMEOUT
        headers = github(body) | {"X-GitHub-Delivery": f"delivery-{number}"}
        assert allowed.acquire(timeout=TIMEOUT)
        while is_up.wait(TIMEOUT) and time.monotonic() < deadline:
            try:
                reply = deliver(client, "orders", body, headers, None)
            except (ConnectionError, http.client.HTTPException) as fault:
                retries.append(fault)
                continue
            statuses.append(reply.status)
            return reply.json["run"]
        raise TimeoutError(retries[-1:])

    share, started = count // (kills + 1), time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(send, range(count))
        for kill in range(kills):
            allowed.release(share)
            deadline = time.monotonic() + TIMEOUT
            while len(statuses) < (kill + 0.5) * share and time.monotonic() < deadline:
                time.sleep(0.001)
            is_up.clear()
            service.process.kill()
            service.start()
            is_up.set()
        allowed.release(count)
        runs = list(results)
    for number in range(0, count, count // 10):
        assert client.settled(runs[number])["outputs"] == {"next": number + 1}
        assert send(number) == runs[number] and statuses.pop() == 200
    while running := client.get("/v1/runs?status=running&limit=1").json["runs"]:
        client.settled(running[0]["run"])
    print(
        f"\n{count} webhooks in {time.monotonic() - started:.1f} s; {len(retries)} sent again, of"
        f" which {statuses.count(200)} had been stored"
    )
    assert set(statuses) <= {200, 202} and len(set(runs)) == count
    stored = {run["run"]: run["status"] for run in client.pages("runs", "limit=1000")}
    assert stored == dict.fromkeys(runs, "succeeded")


@pytest.mark.skipif(SANITIZED, reason="the sanitizers keep freed memory")
def test_runs_that_wait_or_have_ended_cost_no_memory_thread_or_file(service):
    count = 10000 if FULL_SIZE else 200
    client = service.start()
    idle = service.usage()

    def at_rest(status, runs):
        name = f'wfrun_runs{{tenant="default",status="{status}"}}'
        while client.metric(name) < runs:
            assert client.metric(name.replace(status, "running")) or client.metric(name) == runs
            time.sleep(0.1)
        service.wf.wait_until(lambda: service.usage()["threads"] <= idle["threads"])
        time.sleep(0.3)  # an idle server gives its free memory back
        usage = service.usage()
        print(f"\n{runs} {status}, after {time.monotonic() - started:.1f} s: {usage}", end="")
        return usage

    started = time.monotonic()
    from_many_clients(lambda n: client.start("note", line=f"n{n}"), range(count))
    waiting = at_rest("waiting", count)
    requests = client.pages("requests", "limit=1000")
    from_many_clients(lambda request: client.decide(request, "approve"), requests[: count // 10])
    warm = at_rest("succeeded", count // 10)
    from_many_clients(lambda request: client.decide(request, "approve"), requests[count // 10 :])
    ended = at_rest("succeeded", count)

    assert len(set(service.ledger())) == len(service.ledger()) == count
    assert waiting["peak_mb"] < 100 and waiting["files"] < idle["files"] + 8
    assert ended["mb"] < warm["mb"] + 3
    assert ended["files"] <= waiting["files"] + 16  # an idle keeper for each run that was active
