"""The web page, in Chromium."""

import json
import threading

import pytest
from browser import Browser
from driver import wait_until
from places import ROOT, SANITIZED
from servers import Stream, streamed
from stored_states import STATES, restore
from streams import Turn
from test_streaming import SAY

pytestmark = pytest.mark.skipif(SANITIZED, reason="the browser adds nothing to the sanitizers")

MARKUP = "<img src=x onerror=\"document.title='taken'\">"

TRIAGE = """
    description: Report on a log, and tell its team.
    inputs:
      log: {type: string, format: path}
      remark: {type: string}
    steps:
      - {id: report, skill: log-report, with: {log: "${{ inputs.log }}"}}
      - {id: team, llm: Whose is it?, returns: {enum: [db, web]}}
      - {id: tell, tool: ledger, with: {line: "${{ steps.team.output }} ${{ inputs.remark }}"}}
"""
SURVEY = """
    tools:
      - name: page
        risk: read
        shell: |
          echo '<p>inert</p><script>document.body.textContent = "script " + "ran"</script>' \\
            > "$WFRUN_ARTIFACTS/page.html"
    steps:
      - id: order
        ask: Which order?
        returns:
          type: object
          required: [number, urgent]
          properties:
            number: {type: integer, minimum: 1}
            urgent: {type: boolean}
            tags: {type: array}
      - {id: page, tool: page}
      - {id: pay, tool: ledger, with: {line: "pay \\u202e${{ steps.order.output }}"}}
"""


@pytest.fixture
def browser(tmp_path):
    chromium = Browser(tmp_path / "profile")
    try:
        chromium.open_tab()
        yield chromium
    finally:
        chromium.close()


def test_an_answer_shows_while_it_is_written(service, model, browser):
    service.add("say", SAY)
    cut, rest = threading.Event(), threading.Event()
    model.script(
        Stream(streamed("chat", Turn(("Half",)), cut, after="Half").body[:3], cut=True),
        streamed("chat", Turn((MARKUP, " and more")), rest, after=MARKUP),
    )
    run = service.start().start("say")
    browser.visit(service.link)
    browser.click("a", "say")
    assert browser.see(".answer p", "Half") == "Half" and run in browser.evaluate("location.href")
    cut.set()
    assert browser.see(".answer p", "img") == MARKUP
    rest.set()
    browser.see(".card", "and more")
    wait_until(lambda: not browser.texts(".answer"))


def test_a_person_starts_a_run_approves_it_and_reads_its_report(wf, service, model, browser):
    service.add("triage", TRIAGE)
    model.respond = lambda _: "db"  # too short for the report's summary, which falls back
    service.start()
    browser.visit(service.link)
    browser.click("a", "New run")
    assert "token" not in browser.evaluate("location.href")
    browser.click(".offer", "triage")
    browser.upload(ROOT / "examples/data/shop.log")
    browser.see(".help", "Uploaded shop.log")
    browser.type("[name=remark]", MARKUP)
    browser.click("button", "Start run")
    browser.see(".node[data-status=waiting]", "tell")

    browser.click(".node", "team")
    assert browser.see(".option.chosen") == "db"
    browser.see(".option:not(.chosen)", "web")
    browser.see(".step .facts", "10 in, 5 out")

    browser.click("nav a", "Inbox")
    browser.see("h1", "Inbox")
    browser.see(".request dd", f"db {MARKUP}")
    assert service.ledger() == []
    browser.click("button", "Approve")
    browser.see(".outcome", "Approved")
    browser.click(".request a", "r1")
    browser.see(".heading .pill", "Succeeded")
    assert service.ledger() == [f"db {MARKUP}"]
    wf.wait_until(lambda: any("Log report</h1>" in frame for frame in browser.frames()))

    assert browser.evaluate("document.querySelector('img[src=x]')") is None
    assert browser.problems == []
    assert all(url.startswith((service.url, "data:")) for url in browser.requested)


def test_a_phone_signs_in_answers_and_rejects_and_an_artifact_runs_no_script(wf, service, browser):
    service.add("survey", SURVEY)
    client = service.start()
    client.waiting("survey")
    browser.resize(375, 700)
    browser.visit(f"{service.url}/#/runs/r1")
    browser.type("#token", "wfrun_wrong")
    browser.click("button", "Sign in")
    browser.see(".fault", "not known")
    browser.type("#token", client.token)
    browser.click("button", "Sign in")

    browser.type("[name=number]", "0")
    browser.choose("[name=urgent]", "Yes")
    browser.click("button", "Answer")
    browser.see(".request .fault", "number")
    browser.type("[name=number]", "3544790567247868102")
    browser.click("button", "Answer")
    browser.see(".request dd", 'pay U+202E{"number":3544790567247868102,"urgent":true}')
    browser.click(".node", "order")
    browser.see(".step dd", "3544790567247868102")
    assert browser.evaluate("document.documentElement.scrollWidth") <= 375
    browser.type("[aria-label=Reason]", "wrong order")
    browser.click("button", "Reject")
    browser.see(".fault", "wrong order")

    wf.wait_until(lambda: any("<p>inert</p>" in frame for frame in browser.frames()))
    browser.visit(service.url + client.get("/v1/runs/r1/artifacts").json["artifacts"][0]["link"])
    browser.see("p", "inert")
    assert browser.evaluate("origin") == "null"


DEFAULTS = """
    inputs:
      title: {type: string, default: Weekly}
      remark: {type: string, default: None so far}
      count: {type: integer, default: 3}
      urgent: {type: boolean, default: false}
      team: {enum: [db, web], default: web}
      tags: {type: array, default: [a]}
    tools: [{name: flaky, risk: read, shell: test -e tried || ! touch tried}]
    steps:
      - {id: flaky, tool: flaky, retry: {backoff: 1ms}}
      - {id: odd, set: 1, check: [{that: "${{ output == 2 }}", message: Odd., on_fail: warn}]}
      - id: order
        ask: Which order?
        returns: {type: object, required: [size], properties: {size: {type: integer, default: 7}}}
    outputs: {order: "${{ steps.order.output }}"}
"""


def test_defaults_are_values_and_warnings_and_retries_show(service, browser):
    service.add("defaults", DEFAULTS)
    client = service.start()
    browser.visit(service.link)
    browser.click("a", "New run")
    browser.click("a.offer", "defaults")
    browser.see("[name=tags]")
    values = browser.evaluate(
        "[...document.querySelectorAll('[name]:not(meta)')].map((e) => e.value)"
    )
    assert values == ["Weekly", "None so far", "3", "false", '"web"', '["a"]']
    browser.evaluate("document.querySelector('[name=remark]').value = ''")
    browser.click("button", "Start run")
    assert browser.see(".warning") == "odd: Odd."
    browser.see("[name=size]")
    browser.click("form button.primary")
    browser.see(".title .pill", "Succeeded")
    report = client.report("r1")
    assert (report["inputs"], report["outputs"]) == ({"remark": ""}, {"order": {"size": 7}})
    browser.click("[data-step=flaky][data-status=succeeded]")
    browser.see(".call", "tried again")
    assert not browser.evaluate("Boolean(document.querySelector('[data-status=failed], .fault'))")
    assert browser.problems == []


def test_a_run_whose_workflow_is_now_refused_shows_its_steps(wf, service, browser):
    restore(wf, STATES / "refused/1.sql")
    service.start()
    browser.visit(service.link)
    browser.click("a", "prompted")
    browser.see(".node[data-status=waiting]", "last")
    browser.click(".node", "mood")
    assert browser.see(".option.chosen") == "calm"


SECRETS = """
    inputs:
      pin: {type: integer, secret: true}
      api_key: string
      signer: {type: object, secret: true, properties: {pem: {type: string}}}
      password_hint: string
    tools:
      - {name: keep, risk: read, params: {all: array}, shell: cat > kept.json}
    steps:
      - {id: db_password, ask: Which one}
      - tool: keep
        with:
          all: ${{ [inputs.pin, inputs.api_key, inputs.signer.pem, steps.db_password.output] }}
"""
PASTE = """{
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", "line-1\\nline-2\\n");
  document.querySelector("[name=pem]").dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
}"""


def test_secrets_are_typed_unseen(wf, service, browser):
    service.add("secrets", SECRETS)
    service.start()
    browser.visit(service.link)
    browser.click("a", "New run")
    browser.click("a.offer", "secrets")
    for name, text in (("pin", "73918"), ("api_key", "Zq81LmPx02"), ("password_hint", "pet")):
        browser.type(f"[name={name}]", text)
    browser.evaluate(PASTE)
    hidden = "[...document.querySelectorAll('[type=password]')].map((e) => e.name)"
    assert browser.evaluate(hidden) == ["pin", "api_key", "pem"]
    browser.click("button", "Start run")
    browser.type("[name=answer][type=password]", "Nw73HsKd")
    browser.click("form button.primary")
    browser.see(".title .pill", "Succeeded")
    kept = json.loads(wf.read(service.path("kept.json")))
    assert kept == {"all": [73918, "Zq81LmPx02", "line-1\nline-2\n", "Nw73HsKd"]}


def test_a_lookup_that_failed_is_no_failure_of_its_step(service, model, browser):
    service.add(
        "greet",
        """
        tools:
          - {name: names, risk: read, shell: exit 1, returns: {type: array}}
          - name: hello
            risk: read
            params: {who: {type: string, choices: {tool: names, values: "${{ output }}"}}}
            command: [echo, hello]
        steps: [{id: hi, tool: hello, fill: [who], prompt: Greet Ana.}]
        """,
    )
    model.script({"who": "Ana"})
    service.start()
    browser.visit(service.link)
    browser.click("a", "New run")
    browser.click("a.offer", "greet")
    browser.click("button", "Start run")
    browser.see(".title .pill", "Succeeded")
    browser.click("[data-step=hi][data-status=succeeded]")
    browser.see(".call", "found no choices")
    assert not browser.evaluate("Boolean(document.querySelector('[data-status=failed], .fault'))")
    assert browser.problems == []


REFUNDS = """
    inputs: {customer: string}
    tools:
      - name: refund
        risk: write
        params: {order: string, cents: {type: integer, maximum: 5000}}
        shell: echo "$PARAM_order $PARAM_cents" >> ledger.txt; echo "bank says fine" >&2
    steps:
      - {id: look, tool: ledger.read, with: {line: look}}
      - id: pay
        for_each: [A, B, C, D, E]
        max_parallel: 1
        on_error: continue
        tool: refund
        with: {order: "${{ item }}", cents: 900}
        approval:
          about: Refund order ${{ item }}
          edit: cents
          to: ${{ if(item == 'E', 'cfo', 'owner') }}
"""
HOOK = """
    on:
      - {schedule: "0 7 1 1 *", timezone: Europe/Berlin}
      - {webhook: in, verify: {scheme: none}, when: "${{ trigger.body.go }}"}
    steps: [{set: 1}]
"""


def test_an_operator_edits_approves_many_searches_and_tends_triggers(wf, service, browser):
    service.add("refunds", REFUNDS)
    service.add("hook", HOOK)
    client = service.start()
    client.waiting("refunds", customer="Miller")
    browser.visit(service.link)
    browser.click("nav a", "Inbox")
    browser.see("[data-request='r1.5'] footer", "Only cfo may decide")
    browser.click("[data-request='r1.1'] button", "Edit")
    for cents, place, text in (("9999", ".fault", "maximum"), ("250", ".outcome", "with changes")):
        browser.type("[name=cents]", cents)
        browser.click("button", "Approve with changes")
        browser.see(f"[data-request='r1.1'] {place}", text)
    browser.click("[data-request='r1.2'] button", "Reject")
    browser.click(".bulk label", "Select 2 approvals")
    browser.type("[name=search]", "REFUNDS pay[3]")
    browser.see(".bulk", "1 of 1 selected")
    browser.type("[name=search]", " ")
    browser.click(".bulk label", "1 of 2 selected")
    browser.click(".bulk button", "Approve 2")
    wf.wait_until(lambda: len(service.ledger()) == 4)
    assert service.ledger() == ["look", "A 250", "C 900", "D 900"]

    client.settled("r1", "waiting")
    browser.click(".request a", "r1")
    browser.see(".item", "rejected")
    browser.click(".item", "A")
    browser.see(".step .call dd", "250")
    browser.click(".step button", "Log")
    browser.see(".log pre", "bank says fine")
    browser.see(".log", "with cents: 250")
    browser.click(".node", "look")
    browser.see(".step h3", "look")
    browser.evaluate("window.confirm = () => true")
    browser.click("button", "Resume from this step")
    wf.wait_until(lambda: service.ledger().count("look") == 2)

    client.post("/hooks/in", {"go": True})
    client.post("/hooks/in", {"go": False}, 200)
    browser.click("nav a", "Runs")
    browser.see("a.run", "hook")
    browser.type("[name=search]", "mILLer")
    wf.wait_until(lambda: browser.texts("a.run .id") == ["r1"])
    browser.choose("[name=workflow]", "hook")
    browser.see(".blank", "No runs match")
    assert browser.evaluate("location.hash") == "#/?workflow=hook&search=mILLer"

    browser.click("nav a", "Triggers")
    browser.see(".trigger .next", "1 Jan, 07:00")
    browser.see(".delivery", "Accepted")
    browser.click("button", "Filtered")
    wf.wait_until(lambda: browser.texts(".delivery .pill") == ["Filtered"])
    browser.click(".trigger button", "Pause")
    browser.see(".trigger[data-paused] button:focus", "Resume")
    assert sum(one["paused"] for one in client.get("/v1/triggers").json["triggers"]) == 1
    wf.edit("flows/hook.yaml", "0 7 1 1", "0 77 1 1")
    browser.see(".broken .fault", "hook.yaml is broken")
    browser.resize(375, 700)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 375
    browser.click("nav a", "Runs")
    browser.see(".siren", "hook.yaml is broken")
    assert browser.problems == []


LONG_LOOP = """
    inputs: {note: string, key: {type: string, secret: true, default: ""}}
    steps:
      - id: each
        for_each: ${{ range(300) }}
        on_error: continue
        steps:
          - {when: "${{ item == 1 }}", tool: echo, with: {value: 1}}
          - {set: "${{ 9 / (item % 125) }}"}
"""


def test_a_long_loop_shows_its_failures_first_and_a_run_is_run_again(service, browser):
    service.add("long", LONG_LOOP)
    client = service.start()
    client.settled(client.start("long", note="one\r\ntwo", key="hunter-4711"), "partial")
    browser.visit(service.link)
    browser.click("button", "Partial")
    browser.see("[aria-pressed=true]:focus", "Partial")
    browser.click("a.run", "long")
    browser.see(".step [aria-pressed=true]", "Failed 3")
    assert browser.texts(".item .muted") == ["0", "125", "250"] and not browser.texts(".unseen")
    assert browser.evaluate("document.querySelector('a.back').hash") == "#/?status=partial"
    browser.visit(f"{service.url}/#/runs/r1?step=each[253]")
    assert browser.see(".step .part", "Output of the item").endswith("3")
    browser.click("a", "Run again")
    browser.see("[name=key]")
    assert browser.evaluate("document.querySelector('[name=key]').value") == ""
    browser.click("button", "Start run")
    browser.see(".title", "r2")
    assert client.report("r2")["inputs"]["note"] == "one\r\ntwo"
    assert browser.problems == []


def test_a_timer_that_the_command_line_left_is_handed_to_the_server(wf, service, browser):
    wf.flow("steps: [{wait: 3d}]", code=3)
    client = service.start()
    browser.visit(service.link)
    browser.click("a.run", "flow")
    browser.see(".wait", "Sleeps until")
    browser.see(".warning", "The command line left this run")
    browser.click(".heading button", "Resume")
    wait_until(lambda: not browser.texts(".warning"))
    assert client.settled("r1", "waiting")["served"] and browser.problems == []
