"""Tokens, scopes, tenants and the operator's policy."""

import re

import pytest
from service import Client

RUN_ROUTES = ["", "/events", "/graph", "/calls", "/artifacts", "/artifacts/1/a", "?wait=1"]


def test_each_route_needs_a_token_and_each_change_its_scope(service):
    owner = service.start()
    request = owner.waiting("note", line="a")
    reads = ["/metrics", "/v1/me", "/v1/workflows", "/v1/runs", "/v1/requests", "/v1/runs/r1"]
    runs = ["/v1/runs", "/v1/files?name=a", "/v1/runs/r1/cancel", "/v1/runs/r1/resume"]
    for token in (None, "wfrun_" + "0" * 48, "t1", owner.token[:-1]):
        stranger = Client(service, token)
        for path in reads + [f"/v1/runs/r1{route}" for route in RUN_ROUTES]:
            assert stranger.get(path, 401).headers["WWW-Authenticate"] == "Bearer"
        for path in runs:
            stranger.post(path, b"{", 401)
        stranger.decide(request, "approve", 401)
        assert stranger.get("/healthz").json == {"status": "ok"}
    for scope in ("read", "run", "approve"):
        client = service.client("default", scope)
        for path in reads:
            client.get(path)
        for path in runs if scope != "run" else []:
            assert "scope 'run'" in client.post(path, {}, 403).message
        if scope != "approve":
            client.decide(request, "approve", 403)
    assert owner.report("r1")["pending"] == [request]


def test_another_site_cannot_post_a_decision(service):
    client = service.start()
    path, body = f"/v1/requests/{client.waiting('note', line='a')['id']}", {"decision": "approve"}
    for headers in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        client.post(path, body, 403, headers=headers)
    preflight = Client(service, None).request("OPTIONS", path, status=405)
    assert "Access-Control-Allow-Origin" not in preflight.headers
    client.post(path, body, 200, headers={"Origin": service.url})


def test_a_tenant_sees_nothing_of_another(wf, service):
    service.add(
        "peek",
        """
        inputs: {path: {type: string, format: path}}
        steps: [{id: read, tool: file.read, with: {path: "${{ inputs.path }}"}}]
        """,
    )
    service.start()
    acme, zenith = service.client("acme"), service.client("zenith")
    request = acme.waiting("note", line="private")
    for route in RUN_ROUTES:
        zenith.get(f"/v1/runs/r1{route}", 404)
    for action in ("cancel", "resume"):
        zenith.post(f"/v1/runs/r1/{action}", None, 404)
    zenith.decide(request, "approve", 404)
    zenith.get("/v1/requests?run=r1", 404)
    assert zenith.pages("runs") == zenith.pages("requests") == wf.pending() == []
    assert wf.pending("--tenant", "acme") == [request]

    for client, line in ((acme, "a"), (zenith, "z")):
        body = {"workflow": "look", "inputs": {"line": line}}
        client.settled(client.post("/v1/runs", body, headers={"Idempotency-Key": "1"}).json["run"])
    assert (service.ledger("acme"), service.ledger("zenith")) == (["a"], ["z"])

    zenith.settled(zenith.start("peek", path="ledger.txt"))
    for path in ("../acme/ledger.txt", "../../state.db", str(wf.dir / "flows/note.yaml")):
        assert zenith.settled(zenith.start("peek", path=path), "failed")["error"]["kind"] == "guard"


def test_tokens_are_stored_as_hashes_and_end_when_revoked_or_expired(wf, service):
    service.start()
    ana = service.client("acme", "run,approve", "--name", "ana")
    brief, leaked = service.client("acme", "read", "--expires", "1ms"), service.client("zenith")
    assert ana.get("/v1/me").json["scopes"] == ["run", "approve"]
    for path in (wf.dir / ".wfrun").glob("state.db*"):
        assert ana.token[-48:].encode() not in path.read_bytes()
    assert ana.token not in wf("token", "list").stdout

    wf("token", "revoke", "t2", "--tenant", "zenith", code=2)
    wf("token", "revoke", "t2")
    wf("token", "revoke", leaked.token)
    assert "revoked" in ana.get("/v1/runs", 401).message
    assert "expired" in brief.get("/v1/runs", 401).message
    assert [
        (token["name"], token["status"]) for token in wf("token", "list", "--json").json[:2]
    ] == [
        ("owner", "active"),
        ("ana", "revoked"),
    ]
    assert wf("token", "list", "--tenant=zenith", "--json").json[0]["status"] == "revoked"


def test_only_the_first_start_prints_a_link(wf, service):
    assert service.start("--no-link") is None
    assert wf("token", "list", "--json").json == []
    service.stop()
    owner = service.start()
    service.stop()
    service.start()
    assert "#token=" not in service.process.stderr
    assert owner.get("/v1/me").json["tenant"] == "default"


def test_policy_comes_from_the_operators_flags(wf, service):
    client = service.start("--workdir", "tenants")
    request = client.waiting("note", line="old")
    service.stop()
    service.start("--allow", "ledger", "--workdir", "tenants")
    client.settled(client.start("note", line="a"))
    client.settled(client.start("look", line="b"))
    assert wf.lines("tenants/default/ledger.txt") == ["a", "b"]
    assert not [event for event in wf.events("r3") if event["type"] == "warning"]
    service.stop()
    service.start("--deny", "write")
    client.decide(request, "approve")
    assert client.settled("r1", "failed")["error"]["kind"] == "denied"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("token create --tenant ../x", "cannot be the name of a tenant"),
        ("token create --scope admin", "'admin' is not a scope"),
        ("token create --expires 30", "with its unit"),
        ("token revoke t9", "no token 't9'"),
        ("token revoke t1 --expires 3d", "takes no --expires"),
        ("token revoke", "takes create, list"),
        ("serve nowhere", "cannot serve 'nowhere'"),
        ("serve flows --listen 127.0.0.1", "does not end in a port"),
        ("serve flows --listen 127.0.0.1:99999", "does not end in a port"),
        ("serve flows --deny ledgr", "did you mean 'ledger'"),
        ("serve flows --allow destructive", "cannot be allowed all at once"),
        ("serve flows --max-body lots", "takes a size"),
    ],
)
def test_bad_flags_are_refused(wf, service, words, message):
    assert message in wf(*words.split(), code=2).stderr


def test_a_bare_port_is_on_loopback_and_a_taken_one_is_refused(wf, service):
    server = wf.start("serve", "flows", "--listen", "0", "--json")
    wf.wait_until(lambda: server.stdout.endswith("}\n"))
    port = re.search(r'"url": "http://127.0.0.1:(\d+)"', server.stdout)[1]
    assert "in use" in wf("serve", "flows", "--listen", port, code=2).stderr
