"""`approval` and `to`: who decides, on what terms, and what they may change."""

import getpass
import json
import time

import pytest
from servers import Call

ME = getpass.getuser()

REFUND = """
    tools:
      - name: refund
        description: Pays money back.
        risk: write
        params:
          order: {type: string}
          cents: {type: integer, minimum: 1}
        shell: |
          echo "refund $PARAM_order $PARAM_cents" >> ledger.txt
          [ ! -e fail ] && echo "paid $PARAM_cents"
"""


def refund(approval, more="", top=""):
    return f"""{REFUND}
    steps:
      - id: pay
        tool: refund
        with: {{order: A1, cents: 900}}
        guards: {{cents: {{maximum: 5000}}}}
        approval: {approval}
        {more}
    {top}
    """


def test_approval_asks_even_where_the_call_is_allowed(wf):
    flow = refund('{about: "Refund ${{ args.cents }} of ${{ args.order }}"}', top="allow: [refund]")
    shown = wf.flow(flow, "--allow", "write", code=3).stderr
    assert "Refund 900 of A1" in shown and wf.ledger == []
    assert wf.pending()[0]["about"] == "Refund 900 of A1"
    tool = wf("explain", "flow.yaml", "--json").json["tools"][0]
    assert (tool["approval"], tool["unattended_calls"]["max"]) == ("person", 0)
    wf("approve", "r1.1")
    wf("resume")
    assert wf.ledger == ["refund A1 900"]


def test_when_leaves_the_rest_to_allow_and_never_allows_by_itself(wf):
    terms = '{when: "${{ args.cents > 1000 }}", to: boss}'
    wf.flow(refund(terms, top="allow: [refund]"))
    assert wf.ledger == ["refund A1 900"]
    wf.flow(refund(terms), code=3)
    assert wf.pending()[0]["to"] == ["boss"]


def test_an_edit_is_checked_then_used_everywhere_and_never_repeated(wf):
    undo = 'undo: {tool: ledger, with: {line: "undo ${{ args.cents }}"}}'
    after = "  - {id: next, tool: ledger.read, with: {line: next}, needs: [pay]}"
    wf.flow(refund("{edit: [cents]}", undo, after), code=3)
    for words, why in [
        (["cents=6000"], "maximum, 5000"),
        (["cents=0"], "minimum, 1"),
        (["cents=lots"], "cents: "),
        (["order=B2"], "these can: cents"),
        (["cents=1", "cents=2"], "twice"),
    ]:
        assert why in wf("approve", "r1.1", *words, code=2).stderr
    assert "only the approval" in wf("reject", "r1.1", "cents=5", code=2).stderr
    decided = wf("approve", "r1.1", "cents=250", "--json").json["decided"][0]
    assert (decided["args"], decided["edited"]) == ({"order": "A1", "cents": 250}, {"cents": 250})

    wf.write("next.fail")
    assert wf("resume", "--json", code=1).steps["pay"]["decided_by"] == "person"
    wf.remove("next.fail")
    wf("resume")
    assert wf.ledger == ["refund A1 250", "next", "next"]
    assert '"cents":250' in wf("show", "r1", "pay", "--json").stdout.replace(" ", "")
    assert [e["edited"] for e in wf.events() if e["type"] == "decision"] == [{"cents": 250}]

    wf("record", "r1", "--to", "flow.test.yaml")
    assert "edit:" in wf.read("flow.test.yaml")
    wf("test", "flow.test.yaml")
    wf("rollback", "r1", "--allow", "ledger")
    assert wf.ledger[3:] == ["undo 250"]


def test_a_failed_edited_call_is_tried_again_as_edited(wf):
    wf.flow(refund("{edit: cents}"), code=3)
    wf("approve", "r1.1", "cents=7")
    wf.write("fail")
    wf("resume", code=1)
    wf.remove("fail")
    wf("resume")
    assert wf.ledger == ["refund A1 7"] * 2


def test_without_edit_nothing_can_be_changed(wf):
    wf.flow("steps: [{tool: ledger, with: {line: a}}]", code=3)
    assert "cannot be changed" in wf("approve", "r1.1", "line=b", code=2).stderr
    assert len(wf.pending()) == 1


def test_an_edit_cannot_lift_a_call_past_its_editors_authority(wf):
    to = f"${{{{ if(args.cents > 1000, 'cfo', '{ME}') }}}}"
    wf.flow(refund(f'{{edit: cents, to: "{to}"}}'), code=3)
    wf("approve", "r1.1", "cents=4000")
    wf("resume", code=3)
    [request] = wf.pending()
    assert (request["to"], request["args"]["cents"], wf.ledger) == (["cfo"], 4000, [])


def test_an_edited_path_is_untrusted_and_its_file_is_pinned(wf):
    wf.write("a.txt", "a")
    wf.write("b.txt", "b")
    wf.write(".env", "secret")
    flow = """
        steps: [{id: read, tool: file.read, with: {path: a.txt}, approval: {edit: path}}]
        outputs: {text: "${{ steps.read.output.content }}"}
    """
    wf.flow(flow, code=3)
    for path in (wf.outside / "x", ".env", ".wfrun/state.db"):
        assert "untrusted path" in wf("approve", "r1.1", f"path={path}", code=2).stderr
    wf("approve", "r1.1", "path=b.txt")
    wf.write("b.txt", "swapped")
    wf("resume", code=3)
    wf("approve", "r1.2")
    assert wf("resume").json == {"text": "swapped"}


def test_inline_steps_take_approval(wf, api):
    api.script({"ok": True})
    flow = f"""
        inputs: {{zip: {{type: string}}}}
        steps:
          - id: post
            http: {{method: POST, url: "{api.url}/x", json: {{zip: "${{{{ inputs.zip }}}}"}}}}
            approval: {{edit: [zip]}}
    """
    wf.flow(flow, "zip=99999", code=3)
    wf("approve", "r1.1", "zip=10115")
    wf("resume")
    assert [request.json for request in api.requests] == [{"zip": "10115"}]


def test_an_agent_is_told_what_was_really_done(wf, model):
    model.script(Call("refund", {"order": "A1", "cents": 900}), "I refunded 300.")
    flow = f"""{REFUND}
    steps:
      - agent: Refund order A1.
        tools: [{{tool: refund, approval: {{edit: cents}}}}]
    """
    wf.flow(flow, code=3)
    wf("approve", "r1.1", "cents=300")
    wf("resume")
    assert wf.ledger == ["refund A1 300"]
    assert "approval:" in wf("learn", "r1").stdout
    told = model.requests[-1].json["messages"][-1]["content"]
    assert 'changed the call before approving it. It was made with {"cents":300}' in told


def test_to_holds_on_the_command_line_and_in_the_api(wf, service):
    service.add("pay", refund("{to: [ann, bob], edit: cents}"))
    owner = service.start()
    ann = service.client("default", "approve", "--name", "ann")
    request = owner.waiting("pay")
    assert (
        f"only ann or bob may decide r1.1, and you are {ME}" in wf("reject", "r1.1", code=2).stderr
    )
    for client in (owner, service.client()):
        assert "only ann or bob" in client.decide(request, "approve", 403).message
    assert "maximum, 5000" in ann.decide(request, "approve", 400, args={"cents": 9999}).message
    assert "cannot be changed" in ann.decide(request, "approve", 400, args={"order": "Z"}).message
    ann.decide(request, "approve", args={"order": "A1", "cents": 12})
    owner.settled("r1")
    assert service.ledger() == ["refund A1 12"]


def test_editing_at_the_terminal(wf):
    terminal = wf.terminal(wf.workflow(refund("{edit: cents}")))
    for cents in ("99999", "40"):
        terminal.reply("[e]dit", "e")
        terminal.reply("cents (Enter keeps 900)", cents)
        terminal.reply("Approve it so?", "y")
    assert "maximum, 5000" in terminal.wait().stderr
    assert wf.ledger == ["refund A1 40"]
    assert "Approve?" not in wf.terminal(wf.workflow(refund("{to: ann}"))).wait(3).stderr


def test_a_timeout_fails_the_call_and_a_resume_asks_again(wf):
    first = wf.flow(refund("{timeout: 200ms}"), "--json", code=None)
    time.sleep(0.25)
    report = (first if first.code == 1 else wf("resume", "--json", code=1)).json
    assert report["error"]["kind"] == "timeout"
    assert "too late" in wf("approve", "r1.1", code=2).stderr
    wf("resume", code=None)
    assert [e["id"] for e in wf.events() if e["type"] == "request"] == ["r1.1", "r1.2"]
    assert wf.ledger == []


def test_an_approved_item_does_not_wait_for_a_slow_one(wf, service):
    service.add(
        "pay",
        """
        steps:
          - for_each: [slow, quick, never]
            steps:
              - {tool: ledger.read, with: {line: "look ${{ item }}"}}
              - {tool: ledger, with: {line: "${{ item }}"}, approval: {}}
        """,
    )
    client = service.start()
    pending = client.settled(client.start("pay"), "waiting")["pending"]
    asked = {request["args"]["line"]: request for request in pending}
    wf.write(service.path("slow.hold"))
    client.decide(asked["slow"], "approve")
    wf.wait_until(lambda: "slow" in service.ledger())
    client.decide(asked["never"], "reject")
    client.decide(asked["quick"], "approve")

    def items():
        return [
            item["status"]
            for item in client.get("/v1/runs/r1?detail=true").json["steps"][0]["each"]
        ]

    wf.wait_until(lambda: items() == ["running", "succeeded", "failed"])
    service.release("slow")
    assert client.settled("r1", "failed")["error"]["kind"] == "rejected"
    assert sorted(service.ledger()) == ["look never", "look quick", "look slow", "quick", "slow"]


def test_an_approved_step_gets_a_place_beside_a_long_loop(wf):
    wf.workflow("""
        tools: [{name: poll, risk: read, shell: "[ -s ledger.txt ] || sleep 0.2"}]
        steps:
          - {tool: ledger, with: {line: paid}}
          - {needs: [], for_each: "${{ range(1000) }}", tool: poll}
    """)
    process = wf.start("flow.yaml", "--jobs=2")
    wf.wait_until(lambda: wf.exists(".wfrun/runs/1") and wf.pending())
    wf("approve", "r1.1")
    wf.wait_until(lambda: wf.ledger == ["paid"])
    process.kill()


def test_a_rejected_item_strands_no_other(wf):
    flow = """
        steps:
          - {for_each: [a, b, c], max_parallel: 1, tool: ledger, with: {line: "${{ item }}"}}
    """
    wf.flow(flow, code=3)
    wf("reject", "r1.1", "--reason", "no")
    wf("approve", "r1.2")
    wf("resume", code=3)
    assert (wf.ledger, [request["id"] for request in wf.pending()]) == (["b"], ["r1.3"])
    wf("approve", "r1.3")
    assert wf("resume", "--json", code=1).json["error"]["kind"] == "rejected"
    assert wf.ledger == ["b", "c"]


@pytest.mark.parametrize(
    "approval, message",
    [
        ("{edit: cent}", "did you mean 'cents'"),
        ("{to: []}", "nobody could decide"),
        ("{to: 5}", "to"),
        ('{about: "${{ args.sum }}"}', "sum"),
    ],
)
def test_check_refuses_terms_that_cannot_hold(wf, approval, message):
    errors = wf("check", wf.workflow(refund(approval)), code=2).stderr
    assert message in errors and "flow.yaml:" in errors


def test_a_secret_in_an_edit_stays_out_of_the_state(wf):
    flow = """
        tools:
          - name: login
            description: Signs in.
            risk: write
            params: {password: {type: string, secret: true}}
            shell: echo "$PARAM_password" >> ledger.txt
        steps: [{tool: login, with: {password: first-4711-pw}, approval: {edit: password}}]
    """
    wf.flow(flow, code=3)
    shown = wf("approve", "r1.1", "password=second-0815-pw")
    wf("resume")
    assert wf.ledger == ["second-0815-pw"]
    stored = b"".join(p.read_bytes() for p in (wf.dir / ".wfrun").glob("state.db*"))
    assert b"second-0815" not in stored + (shown.stderr + json.dumps(wf.events())).encode()


def test_a_question_is_for_those_under_to(wf):
    wf.flow("steps: [{ask: 'Which?', to: [ann]}]", code=3)
    assert "only ann may decide" in wf("answer", "r1.1", "x", code=2).stderr
    wf.edit("flow.yaml", "[ann]", f"[ann, {ME}]")
    wf("resume", "--edited", code=3)
    wf("answer", "r1.2", "x")
    wf("resume")


def small(otherwise):
    require = "${{ args.cents < inputs.most && len(calls('ledger.read')) == 1 }}"
    return f"""
    inputs: {{most: {{type: integer, default: 1000}}}}
    rules: [{{name: small, tool: refund, require: "{require}", else: {otherwise}}}]
    """ + refund("{edit: cents}").replace(
        "    steps:\n", "    steps:\n      - {tool: ledger.read, with: {line: looked}}\n"
    )


@pytest.mark.parametrize("as_skill", [False, True])
def test_an_edit_that_a_rule_refuses_leaves_the_request_open(wf, as_skill):
    wf.workflow(small("deny"), "inner.yaml")
    wf.workflow("import: [inner.yaml]\nsteps: [{skill: inner}]")
    wf("flow.yaml" if as_skill else "inner.yaml", code=3)
    said = wf("approve", "r1.1", "cents=2000", code=2).stderr
    assert "still waits" in said and "rule small" in said
    wf("approve", "r1.1", "cents=999")
    wf("resume")
    assert wf.ledger == ["looked", "refund A1 999"]


def test_an_edit_that_a_rule_asks_about_waits_again(wf):
    wf.flow(small("ask"), code=3)
    wf("approve", "r1.1", "cents=2000")
    assert "rule small" in wf("resume", code=3).stderr
    wf("approve", "r1.2", "cents=1500")
    wf("resume")
    assert wf.ledger == ["looked", "refund A1 1500"]


@pytest.mark.parametrize(
    "more, paid",
    [
        ("once: A1", "steps.pay.args.cents"),
        ("for_each: [1]", "sum(map(steps.pay.args, a => a.cents))"),
    ],
)
def test_a_later_step_reads_the_arguments_that_were_used(wf, more, paid):
    top = f'  - wait: 1ms\n    outputs: {{paid: "${{{{ {paid} }}}}"}}'
    wf.flow(refund("{edit: cents}", more, top), code=3)
    wf("approve", "r1.1", "cents=250")
    assert wf("resume").json == {"paid": 250}
    wf.edit("flow.yaml", ".cents", ".cent")
    assert "did you mean 'cents'" in wf("check", "flow.yaml", code=2).stderr


def test_a_run_that_ends_leaves_no_request_of_a_step_that_it_passed(wf):
    wf.workflow("""
        steps:
          - id: both
            on_error: continue
            steps: [{tool: ledger, with: {line: a}}, {tool: ledger, with: {line: b}, needs: []}]
          - {tool: ledger.read, with: {line: after}, needs: [both]}
          - {tool: ledger.read, with: {line: slow}, needs: []}
    """)
    process = wf.start_held("slow", "flow.yaml")
    wf.wait_until(lambda: len(wf.pending()) == 2)
    wf("reject", "r1.1")
    wf.wait_until(lambda: "after" in wf.ledger)
    wf.remove("slow.hold")
    process.wait(None)
    assert (wf.show()["status"], wf.pending()) == ("partial", [])
