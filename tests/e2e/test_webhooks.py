"""POST /hooks/NAME, from the services' own signers. The tests share one server."""

import base64
import json
import sqlite3
import uuid
from contextlib import closing
from urllib.parse import urlencode

import pytest
import senders
from driver import Wfrun
from senders import SECRET, deliver, github, slack, standard, stripe
from service import Client, Service

FORM = "application/x-www-form-urlencoded"
OTHER = "whsec_" + base64.b64encode(b"an old or a wrong secret").decode()
SCHEMES = ("github", "stripe", "slack", "standard", "token")
# The secret, body and signature of GitHub's "Validating webhook deliveries".
GITHUBS_SECRET, GITHUBS_BODY = "It's a Secret to Everybody", "Hello, World!"
GITHUBS_SIGNATURE = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


def hook(name, scheme, secret="secrets.HOOK", **keys):
    verify = {"scheme": scheme} | ({} if scheme == "none" else {"secret": f"${{{{ {secret} }}}}"})
    return {"webhook": name, "verify": verify, "inputs": {"got": "${{ trigger }}"}, **keys}


def workflow(name, hooks, inputs=None):
    return {
        "name": name,
        "secrets": ["HOOK", "VECTOR", "UNSET", "EMPTY", "BLANK", "ODD"],
        "on": hooks,
        "inputs": inputs or {"got": {}},
        "steps": [{"set": 1}],
    }


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    wf = Wfrun(tmp_path_factory.mktemp("hooks"))
    wf.env |= {"HOOK": SECRET, "VECTOR": GITHUBS_SECRET, "EMPTY": "", "BLANK": " ", "ODD": "whsec_"}
    hooks = [hook(scheme, scheme) for scheme in (*SCHEMES, "none")]
    hooks += [hook(name.lower(), "github", f"secrets.{name}") for name in ("VECTOR", "UNSET")]
    hooks += [hook(name.lower(), "github", f"secrets.{name}") for name in ("EMPTY", "BLANK")]
    hooks += [hook("odd", "standard", "secrets.ODD"), hook("flood", "github")]
    hooks += [hook("github", "github", tenant="acme")]
    hooks += [hook("picky", "github", when="${{ trigger.headers['x-github-event'] == 'issues' }}")]
    wf.write("flows/echo.yaml", workflow("echo", hooks))
    counted = [hook("counted", "none", inputs={"count": "${{ trigger.body.count }}"})]
    wf.write("flows/counted.yaml", workflow("counted", counted, {"count": {"type": "integer"}}))
    service = Service(wf)
    service.start("--max-body=64KiB")
    service.sender = Client(service, None)
    yield service
    service.stop()
    wf.close()


def event():
    name = str(uuid.uuid4())
    return {"id": name, "event_id": name, "sender": {}, "text": "Grüße, 世界"}


def got(served, reply):
    return served.owner.settled(reply.json["run"])["inputs"]["got"]


def stored(served, sql):
    with closing(sqlite3.connect(served.wf.dir / ".wfrun/state.db")) as state:
        return state.execute(sql).fetchall()


def runs(served):
    return stored(served, "SELECT count(*) FROM runs")[0][0]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_only_the_holder_of_the_secret_starts_a_run_and_only_once(served, scheme):
    body, sign, before = event(), getattr(senders, scheme), runs(served)
    headers = sign(body)
    deliver(served.sender, scheme, body, sign(body, OTHER), 401)
    deliver(served.sender, scheme, body, {}, 401)
    for name, value in headers.items():
        if "signature" in name.lower() or name == "Authorization":
            for wrong in ("", value[:-1], value + "0", value.rstrip("=").rpartition("=")[0] + "="):
                deliver(served.sender, scheme, body, headers | {name: wrong}, 401)
    if scheme != "token":
        deliver(served.sender, scheme, senders.text_of(body) + " ", headers, 401)

    first = deliver(served.sender, f"{scheme}?shop=7", body, headers)
    again = deliver(served.sender, scheme, body, sign(body), 200)
    assert again.json == {"outcome": "repeated", "run": first.json["run"]}
    assert runs(served) == before + 1
    trigger = got(served, first)
    assert (trigger["body"], trigger["query"]) == (body, {"shop": "7"})
    assert trigger["id"].endswith(headers.get("X-GitHub-Delivery", body["id"]))
    assert trigger["headers"]["content-type"] == "application/json"
    assert not any("signature" in name or name == "authorization" for name in trigger["headers"])


@pytest.mark.parametrize("sign", [stripe, slack, standard])
def test_a_signed_time_must_be_near_and_a_retry_is_known_by_its_id(served, sign):
    body, scheme = event(), sign.__name__
    assert "past" in deliver(served.sender, scheme, body, sign(body, age=310), 401).message
    assert "future" in deliver(served.sender, scheme, body, sign(body, age=-400), 401).message
    old, new = sign(body, age=1000), sign(body)
    if sign is not stripe:
        moved = new | {name: value for name, value in old.items() if "signature" in name.lower()}
        deliver(served.sender, scheme, body, moved, 401)
    deliver(served.sender, scheme, body, sign(body, age=240))
    retried = body | {"attempt": 2}
    deliver(served.sender, scheme, retried, sign(retried), 200)


def test_any_of_several_signatures_will_do_while_a_secret_is_rotated(served):
    body = event()
    moment, right = stripe(body)["Stripe-Signature"].split(",")
    others = f"{moment},v1={'0' * 64},{right.replace('v1', 'v0')}"
    deliver(served.sender, "stripe", body, {"Stripe-Signature": others}, 401)
    deliver(served.sender, "stripe", body, {"Stripe-Signature": f"{others},{right},v1=1"})
    headers, name = standard(body), "webhook-signature"
    others = f"{standard(body, OTHER)[name]} {headers[name].replace('v1,', 'v1a,')}"
    deliver(served.sender, "standard", body, headers | {name: others}, 401)
    deliver(served.sender, "standard", body, headers | {"webhook-id": "another"}, 401)
    deliver(served.sender, "standard", body, headers | {name: f"{others} {headers[name]}"})


def test_githubs_own_example_verifies(served):
    headers = {"X-Hub-Signature-256": GITHUBS_SIGNATURE}
    assert headers.items() <= github(GITHUBS_BODY, GITHUBS_SECRET).items()
    reply = deliver(served.sender, "vector", GITHUBS_BODY, headers, type="text/plain")
    assert got(served, reply)["body"] == GITHUBS_BODY


def test_what_octokit_signed_verifies(served):
    """The signature is from `sign` of @octokit/webhooks-methods 6.0.0, which needs Node."""
    body = '{"sender": {}, "text": "Grüße, 世界 😀"}\r\n'
    signature = "sha256=8d8fc4f51c724dabb9c667d5dd7062b4eb4bb39646cd2df1be257d983988cf49"
    reply = deliver(served.sender, "vector", body, {"X-Hub-Signature-256": signature})
    assert got(served, reply)["body"]["text"] == "Grüße, 世界 😀"


def test_a_body_that_can_be_meant_twice_goes_by_its_id(served):
    for body in ({"job": "nightly"}, {"sender": {}, "action": "deploy", "client_payload": None}):
        for headers in (github(body), github(body)):
            deliver(served.sender, "github", body, headers)
            deliver(served.sender, "github", body, headers, 200)


def test_half_an_emoji_does_not_void_a_delivery(served):
    reply = deliver(served.sender, "none", rb'{"text": "cut \ud83d"}', {})
    assert got(served, reply)["body"] == {"text": "cut \ufffd"}


def test_a_filtered_body_does_not_pass_under_other_headers(served):
    body, before = event(), runs(served)
    for name in ("issue_comment", "issues"):
        reply = deliver(served.sender, "picky", body, github(body, event=name), 200)
        assert reply.json == {"outcome": "filtered"}
    assert runs(served) == before
    deliver(served.sender, "picky", body := event(), github(body))


def test_a_secret_that_is_unset_or_empty_verifies_nothing(served):
    body, before = event(), runs(served)
    assert "(webhook: unset) cannot fire" in served.process.stderr
    triggers = served.owner.get("/v1/triggers").json["triggers"]
    assert {t["name"] for t in triggers if "warning" in t} >= {"unset", "empty"}
    assert "warning" not in triggers[0]
    for name, secret in {"unset": "", "empty": "", "blank": " ", "odd": ""}.items():
        reply = deliver(served.sender, name, body, github(body, secret), 503)
        assert name not in reply.text.lower()
        assert f"/hooks/{name} takes no deliveries" in served.process.stderr
    assert runs(served) == before


def test_greetings_are_answered_and_start_nothing(served):
    before, ping = runs(served), {"zen": "Keep it simple.", "hook_id": 1}
    deliver(served.sender, "github", ping, github(ping, event="ping"), 200)
    deliver(served.sender, "github", ping, github(ping, OTHER, "ping"), 401)
    check = {"type": "url_verification", "challenge": "3eZb"}
    assert deliver(served.sender, "slack", check, slack(check), 200).json == {"challenge": "3eZb"}
    assert "3eZb" not in deliver(served.sender, "slack", check, slack(check, OTHER), 401).text
    assert runs(served) == before


def test_forms_are_read_as_their_senders_mean_them(served):
    body, command = event(), {"command": "/refund", "text": " A-1 & 5% ü ", "tag": ["a", "b"]}
    for sign, form, meant in [
        (github, urlencode({"payload": json.dumps(body)}), body),
        (slack, urlencode({"payload": json.dumps(body)}), body),
        (slack, urlencode(command, doseq=True), command),
        (github, "\ufeff" + json.dumps(body), body),
    ]:
        reply = deliver(served.sender, sign.__name__, form, sign(form), type=f"{FORM}; charset=x")
        assert got(served, reply)["body"] == meant
        deliver(served.sender, sign.__name__, form, sign(form), 200, type=FORM)


def test_slack_gets_the_empty_reply_that_it_needs_for_what_a_person_did(served):
    before = runs(served)
    command = urlencode({"command": "/refund", "trigger_id": uuid.uuid4()})
    dialog = urlencode({"payload": json.dumps({"type": "view_submission", "view": event()})})
    for form in (command, dialog, command):
        headers = slack(form) | {"User-Agent": "Slackbot 1.0 (+https://api.slack.com/robots)"}
        assert deliver(served.sender, "slack", form, headers, 200, FORM).body == b""
    relayed = urlencode({"command": "/refund", "trigger_id": uuid.uuid4()})
    deliver(served.sender, "slack", relayed, slack(relayed), 202, FORM)
    deliver(served.sender, "slack", command, slack(command, OTHER), 401, FORM)
    for check in ("ssl_check=1&token=old", "token=old&ssl_check=1"):
        deliver(served.sender, "slack", check, {}, 200, FORM)
    assert runs(served) == before + 3


def test_svix_is_a_standard_sender(served):
    body = event()
    headers = {name.replace("webhook", "svix"): text for name, text in standard(body).items()}
    deliver(served.sender, "standard", body, headers | {"svix-id": "another"}, 401)
    deliver(served.sender, "standard", body, headers | {"webhook-id": "unsigned"})
    deliver(served.sender, "standard", body, standard(body), 200)


@pytest.mark.parametrize(
    ("body", "kind", "meant"),
    [
        (
            '{"a": "Grüße"}'.encode("latin-1"),
            "application/json; charset=ISO-8859-1",
            {"a": "Grüße"},
        ),
        ('{"a": "Grüße"}'.encode(), "application/json; charset=ISO-8859-1", {"a": "Grüße"}),
        ('{"a": "世界"}'.encode("utf-16"), "application/json", {"a": "世界"}),
        (b"a=5+%80", f"{FORM}; charset=windows-1252", {"a": "5 €"}),
        ("\ufeffa=1".encode(), FORM, {"a": "1"}),
        ("世界".encode("shift_jis"), "text/plain; charset=Shift_JIS", "世界"),
        ("\ufeffhello".encode(), "text/plain", "hello"),
    ],
    ids=range(7),
)
def test_a_body_is_read_in_its_charset_and_in_chunks(served, body, kind, meant):
    chunks = iter([body[:3], body[3:]])
    headers = {"Content-Type": kind, "X-From": b"M\xfcller"}
    trigger = got(served, served.sender.post("/hooks/none?q=%FC", chunks, headers=headers))
    assert (trigger["body"], trigger["query"]) == (meant, {"q": "\ufffd"})


@pytest.mark.parametrize(
    ("body", "kind", "status", "cause"),
    [
        (b'{"count": 1', "application/json", 400, "not JSON"),
        (b'{"count": 1, "count": 2}', "application/vnd.api+json", 400, "not JSON"),
        (b'{"count": "\xff"}', "application/json", 400, "not UTF-8"),
        (b"[" * 9999, "application/json", 400, "not JSON"),
        (b"count=%ff", FORM, 400, "not UTF-8"),
        (b"payload=%7B", FORM, 400, "payload is not JSON"),
        (b"\xff", "text/plain", 400, "not UTF-8"),
        (b"1", "image/png", 415, "image/png"),
        (b" " * 70000, "application/json", 413, "64 KiB"),
        (b'{"count": "many"}', "application/json", 400, "count"),
        (b"{}", "application/json", 400, "count"),
        (b"", "application/json", 400, "count"),
        (b"[1]", "application/json", 400, "count"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_is_refused_with_its_cause_and_makes_no_run(served, body, kind, status, cause):
    before = runs(served)
    assert cause in deliver(served.sender, "counted", body, {}, status, kind).message
    assert runs(served) == before
    [(reason,)] = stored(
        served, "SELECT reason FROM deliveries ORDER BY time DESC, number DESC LIMIT 1"
    )
    assert cause in reason


def test_an_open_webhook_takes_each_post_but_none_from_another_site(served):
    assert len({deliver(served.sender, "none", {}, {}).json["run"] for _ in "ab"}) == 2
    deliver(served.sender, "none", {}, {"Idempotency-Key": "k"})
    deliver(served.sender, "none", {}, {"Idempotency-Key": "k"}, 200)
    deliver(served.sender, "none", {}, {"Origin": "https://example.com"}, 403)
    deliver(served.sender, "none", {}, {"Content-Encoding": "gzip"}, 415)
    for name in ("X-Webhook-Token", "X-Gitlab-Token"):
        assert SECRET not in str(got(served, deliver(served.sender, "token", {}, {name: SECRET})))


def test_a_tenants_webhook_has_its_own_address_secret_and_runs(served):
    body = event()
    served.wf("secret", "set", "HOOK", "--tenant=acme", stdin=OTHER)
    deliver(served.sender, "acme/github", body, github(body), 401)
    run = deliver(served.sender, "acme/github", body, github(body, OTHER)).json["run"]
    served.client("acme").settled(run)
    served.owner.get(f"/v1/runs/{run}", 404)
    deliver(served.sender, "github", body, github(body))
    for path in ("acme/stripe", "zenith/github", "acme", "absent", "acme/github/more"):
        deliver(served.sender, path, body, github(body), 404)
    served.sender.get("/hooks/github", 405)


def test_a_flood_of_strangers_stops_writing_and_keeps_no_sender_out(served):
    def flood():
        for _ in range(100):
            deliver(served.sender, "flood", {}, github({}, OTHER), 401)
        return stored(served, "SELECT count(*) FROM deliveries")[0][0]

    before = stored(served, "SELECT count(*) FROM deliveries")[0][0]
    assert before < flood() <= flood() < before + 40
    deliver(served.sender, "flood", body := event(), github(body))


def test_a_broken_workflow_puts_its_senders_off_until_it_is_mended(served):
    body, sound = event(), workflow("mended", [hook("mended", "github")])
    served.wf.write("flows/mended.yaml", sound)
    deliver(served.sender, "mended", {}, {}, 401)
    served.wf.write("flows/mended.yaml", sound | {"steps": [{"sett": 1}]})
    assert "mended" not in deliver(served.sender, "mended", body, github(body), 503).text
    served.wf.write("flows/mended.yaml", sound)
    deliver(served.sender, "mended", body, github(body))
