"""What an operator asks of the API: runs by time and input, a step's log, and a loop's items."""

import sqlite3
from datetime import UTC, datetime
from urllib.parse import quote

NAME = 'Ann 100% "Zoë" a\\b\tc_d'
FLOW = """
    inputs: {who: {}, password: {type: string, secret: true, default: ""}}
    tools: [{name: try, risk: read, params: {n: {}}, shell: 'echo noise >&2; [ $PARAM_n != bad ]'}]
    steps:
      - id: each
        for_each: [ok, bad, "x ${{ inputs.password }}"]
        on_error: ignore
        tool: try
        with: {n: "${{ if(item == 'bad', 'bad', 'ok') }}"}
      - {id: each_too, tool: ledger.read, with: {line: last}}
"""


def test_runs_are_found_and_opened(wf, service):
    service.add("flow", FLOW)
    client = service.start()
    client.settled(client.start("flow", who={"name": NAME}, password="hunter-4711"))
    between = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    client.settled(client.start("flow", who=["x" * 99999, 3544790567247868102]))

    def found(query, asker=client):
        return [run["run"] for run in asker.get(f"/v1/runs?{query}").json["runs"]]

    for query, runs in {
        "search=aNN": ["r1"],
        "search=%25": ["r1"],
        f"search={quote(NAME[2:])}": ["r1"],
        f"search={quote('ZOË')}": ["r1"],
        f"search={quote('Z?Ë')}": [],
        "search=%22": ["r1"],
        "search=a_n": [],
        "search=7247868102": ["r2"],
        "search=r2": ["r2"],
        "search=hunter": [],
        "search=name": [],
        f"since={between}": ["r2"],
        f"until={between}": ["r1"],
        "until=1960-01-01": [],
    }.items():
        assert found(query) == runs, query
    with sqlite3.connect(wf.dir / ".wfrun/state.db") as state:  # more than one stretch of a search
        state.executemany(
            "INSERT INTO runs(tenant, name, uuid, workflow, status, request, inputs, created,"
            " updated) VALUES ('default', ?, '', 'old', 'succeeded', '', ?, 1, 1)",
            [(f"n{i}", f'{{"n": "{"ann" if i % 500 == 0 else i}"}}') for i in range(1200)],
        )
    state.close()
    assert found("search=ann") == ["n1000", "n500", "n0", "r1"]
    assert found("search=ann&limit=2&cursor=n1000") == ["n500", "n0"]
    assert found("search=ann", service.client("other")) == []
    assert "a date or a time" in client.get("/v1/runs?since=monday", 400).message
    large, small = client.get("/v1/runs?detail=true&workflow=flow").json["runs"]
    assert "inputs" not in large and small["inputs"]["who"] == {"name": NAME}

    detail = client.get("/v1/runs/r1?detail=true")
    [loop] = [step for step in detail.json["steps"] if step["id"] == "each"]
    assert loop["items"] == {"done": 2, "failed": 1, "waiting": 0, "total": 3}
    assert [item["status"] for item in loop["each"]] == ["succeeded", "failed", "succeeded"]
    assert loop["each"][1]["item"] == "bad" and "hunter" not in detail.text

    first = client.get("/v1/runs/r1/logs?step=each&limit=3").json
    rest = client.get(f"/v1/runs/r1/logs?step=each&cursor={first['next']}").json
    assert [event["stderr"].strip() for event in first["events"]] == ["noise"] * 3
    assert [event["type"] for event in rest["events"]] == ["step_finished"] and not rest["next"]

    assert "no 'nope'" in client.post("/v1/runs/r1/resume", {"from": "nope"}, 400).message
    client.post("/v1/runs/r1/resume", {"from": "each_too"})
    client.settled("r1")
    assert service.ledger() == ["last"] * 3
