"""`wfrun record` and `wfrun test`."""

import shutil
import signal
from xml.etree import ElementTree

import pytest
from servers import Call, completion

TICKET = """
    inputs:
      topic: {type: string, default: disks}
    steps:
      - {id: look, tool: ledger.read, with: {line: "${{ inputs.topic }}"}}
      - id: pick
        llm: "Who owns ${{ steps.look.output }}?"
        returns: {enum: [db, infra]}
      - {id: file, tool: ledger, with: {line: "for ${{ steps.pick.output }}"}}
      - {id: close, tool: ledger.put, with: {line: closed}}
    allow: [ledger.put]
    outputs: {team: "${{ steps.pick.output }}", day: "${{ run.id }} ${{ run.started }}"}
"""


@pytest.fixture
def recorded(wf, model):
    model.script("nobody", "infra")
    wf.flow(TICKET, code=3)
    wf("approve", "r1.1")
    wf("resume")
    wf("record", "r1")
    return wf


def difference(wf, *args):
    (result,) = wf("test", "--json", *args, code=1).json["tests"]
    return result["difference"]


def test_a_replay_needs_no_model_and_has_no_effect(recorded, model):
    wf = recorded
    ledger, asked = wf.ledger, len(model.requests)
    elsewhere = wf.outside / "checkout"
    shutil.copytree(wf.dir, elsewhere, ignore=shutil.ignore_patterns(".wfrun", "*.txt"))
    before = sorted(elsewhere.iterdir())
    assert "1 passed, 0 failed" in wf("test", cwd=elsewhere, env={"TMPDIR": elsewhere}).stdout
    assert sorted(elsewhere.iterdir()) == before
    assert (wf.ledger, len(model.requests)) == (ledger, asked)


@pytest.mark.parametrize(
    ("old", "new", "step", "words"),
    [
        ("for ${{", "to ${{", "file", "args.line"),
        ("Who owns", "Who runs", "pick", "prompt"),
        ("[db, infra]", "[db, web]", "pick", "no reply left"),
        ("allow: [ledger.put]", "allow: [ledger.put, ledger]", "file", "expects it to wait"),
        ("allow: [ledger.put]", "allow: []", "close", "waits for a person"),
        ("id: close,", "id: close, when: false,", "close", "expects it to call ledger.put"),
        ("id: close,", "id: close, needs: [],", "file", "comes after that of close"),
        ("id: close, tool: ledger.put", "id: close, tool: ledger.read", "close", "ledger.read"),
        ('team: "${{', 'team: "x${{', None, "outputs.team"),
    ],
)
def test_a_change_shows_as_the_first_difference(recorded, old, new, step, words):
    recorded.edit("flow.yaml", old, new)
    found = difference(recorded)
    assert found.get("step") == step
    assert words in str(found)
    assert found["file"] == "flow.test.yaml"


def test_junit_and_a_broken_file(recorded):
    recorded.edit("flow.yaml", "for ${{", "<&> ${{")
    recorded.write("bad.test.yaml", "workflow: flow.yaml\nexpcet: {}\n")
    shown = recorded("test", "--junit", "out.xml", code=1).stdout
    assert "did you mean 'expect'?" in shown
    suites = ElementTree.fromstring(recorded.read("out.xml"))
    assert [suites.get(name) for name in ("tests", "failures", "errors")] == ["2", "1", "1"]
    assert "<&> infra" in suites.find(".//failure").text
    recorded("test", "bad.test.yaml", code=2)


def test_record_replaces_only_a_test_that_it_is_told_to(recorded):
    recorded("record", "r1", code=2)
    recorded("record", "r1", "--to", "flow.yaml", code=2)
    recorded("record", "r1", "--to", "flow.test.yaml")
    recorded("record", "r1", "--to", "deep/er/a.test.yaml")
    assert "workflow: ../../flow.yaml" in recorded.read("deep/er/a.test.yaml")
    assert "2 passed" in recorded("test").stdout


def test_any_text_survives_and_no_secret_does(wf, model):
    text = "a: 'b' #c\n  ${{ workdir }} $${{ x }}\t\u2028\x1b[0m \n\n"
    model.script(completion(text))
    env = {"KEY": "s3cr3t-value", "DB": "pg://u:hunter22@db/x"}
    wf.flow(
        """
        secrets: [KEY]
        env: [DB]
        inputs: {api_token: {type: string}}
        tools:
          - {name: leak, risk: read, env: {K: "${{ secrets.KEY }}"}, shell: echo $K}
        steps:
          - {id: leak, tool: leak}
          - {id: say, llm: "${{ env.DB }} ${{ inputs.api_token }}"}
          - {id: echo, tool: echo, with: {value: ["${{ steps.say.output }}", {$any: 1}]}}
        outputs: {echo: "${{ steps.echo.output }}", leak: "${{ steps.leak.output }}"}
        """,
        "api_token=tok-123456",
        env=env,
    )
    wf("record", "r1", env=env)
    for secret in ("s3cr3t", "hunter22", "tok-123456", model.env["OPENAI_API_KEY"]):
        assert secret not in wf.read("flow.test.yaml")
    wf("test")
    wf.edit("flow.yaml", "{$any: 1}", "7")
    assert difference(wf)["step"] == "echo"


def test_a_run_that_failed_crashed_and_was_resumed(wf):
    wf.workflow("""
        allow: [ledger]
        steps:
          - {id: one, tool: ledger.read, with: {line: a}, retry: {max_attempts: 2, backoff: 1ms}}
          - {id: two, tool: ledger, with: {line: b}}
        finally:
          - {id: end, tool: ledger, with: {line: "${{ run.status }}"}}
    """)
    wf.write("a.fail")
    wf("flow.yaml", code=1)
    wf("record", "r1", "--to", "failed.test.yaml")
    assert wf.read("failed.test.yaml").count("told to fail") == 2
    wf.remove("a.fail")
    wf.crash_at("b", "resume")
    wf("record", "r1", "--to", "killed.test.yaml")
    wf("resume", code=3)
    wf("resolve", "r1.1", "retry")
    wf("resume")
    wf("record", "r1", "--to", "resumed.test.yaml")
    assert "told to fail" not in wf.read("resumed.test.yaml")
    assert "decision: retry" in wf.read("resumed.test.yaml")
    assert "3 passed" in wf("test").stdout


def test_paths_are_recorded_as_placeholders(wf):
    wf.write("app.log", "2026-03-01 10:00:00 ERROR disk full\n")
    wf("log-report", f"log={wf.dir}/app.log", "--out", "out")
    wf("call", "file.read", "path=app.log")
    for run in ("r1", "r2"):
        assert str(wf.dir) not in wf.read(wf("record", run, "--json").json["file"])
    wf.remove("app.log")
    assert "2 passed" in wf("test").stdout


def test_a_run_of_do_is_recorded_with_its_flags(wf, model):
    wf.workflow("steps: [{set: 1}]", "tools/flow.yaml")
    model.script(Call("ledger.read", {"line": "a"}), "It is a.")
    wf("do", "Look.", "--tools", "tools/test-tools.yaml,file.list", "--max-steps", "3")
    wf("record", "r1", "--to", "tests/look.test.yaml")
    assert "1 passed" in wf("test").stdout
    wf.edit("tests/look.test.yaml", "max_steps: 3", "max_steps: 1")
    wf("test", code=1)


def test_ctrl_c_ends_a_replay_and_leaves_no_folder(wf):
    wf.workflow("""
        steps: [{for_each: "${{ range(9999) }}", steps: [{for_each: "${{ range(9999) }}", set: 1}]}]
    """)
    wf.write("flow.test.yaml", "cases: [{name: a}, {name: b}]")
    process = wf.start("test", env={"TMPDIR": wf.outside})
    wf.wait_until(lambda: list(wf.outside.iterdir()))
    process.signal(signal.SIGINT)
    assert process.wait(130).stdout == ""
    assert list(wf.outside.iterdir()) == []


def test_an_error_needs_no_message_and_a_date_must_exist(wf):
    wf.workflow("steps: [{id: a, tool: ledger.read, with: {line: a}}]")
    wf.write(
        "flow.test.yaml",
        """
        run: {started: 2026-02-28}
        calls: [{step: a, tool: ledger.read, error: {kind: timeout, hint: wait}}]
        expect: {status: failed, error: {kind: timeout, hint: wait}}
        """,
    )
    assert wf("test").stderr == ""
    wf.edit("flow.test.yaml", "02-28", "02-31")
    assert "must be a date" in wf("test", code=2).stdout


def test_written_by_hand(wf):
    wf.workflow("""
        inputs: {n: {type: integer}}
        steps:
          - {id: list, tool: log.analyze, with: {path: missing.log}}
          - {id: sure, ask: Go on?, returns: {type: boolean}}
          - id: each
            when: ${{ steps.sure.output }}
            for_each: ${{ range(inputs.n) }}
            tool: ledger
            with: {line: "item ${{ item }} of ${{ steps.list.output.lines }}"}
            retry: {max_attempts: 2, backoff: 1h}
        outputs: {all: "${{ steps.each.output }}", day: "${{ run.date }}"}
    """)
    wf.write(
        "flow.test.yaml",
        """
        inputs: {n: 2}
        allow: write
        stubs: {list: {lines: 9}}
        cases:
          - name: goes on
            run: {started: 2026-03-31}
            calls:
              - {step: sure, answer: true}
              - {step: each, tool: ledger, error: busy}
              - {step: each, tool: ledger, args: {line: {$matches: 'of 9$'}}, output: ok, times: 2}
            expect:
              outputs: {all: {$contains: ok}, day: 2026-03-31}
              steps: {sure: {decided_by: person}, each: succeeded}
          - name: waits
            expect: {status: waiting}
        """,
    )
    assert "2 passed" in wf("test", "flow.yaml").stdout
    assert wf.ledger == []
    for old, new, words in [
        ("of 9$", "of 8$", "args.line"),
        ("answer: true", "answer: maybe", "the decision is refused"),
        ("each: succeeded", "each: skipped", "it ends in another way"),
        ("{list: {lines: 9}}", "{list: {lines: 9}, lost: 1}", "no such step runs"),
    ]:
        wf.edit("flow.test.yaml", old, new)
        assert words in wf("test", code=1).stdout
        wf.edit("flow.test.yaml", new, old)


def test_the_guards_are_real(wf):
    wf.workflow("""
        allow: [file.write]
        steps:
          - {id: save, tool: file.write, with: {content: x}, fill: [path], max_repairs: 0}
    """)
    wf.write(
        "flow.test.yaml",
        """
        calls: [{step: save, reply: {path: ../elsewhere}}]
        expect:
          status: failed
          error: {message: {$contains: outside the working folder}}
        """,
    )
    wf("test")


def test_a_replay_exports_no_trace(recorded, api):
    recorded("test", env={"OTEL_EXPORTER_OTLP_ENDPOINT": api.url})
    assert api.requests == []


def test_finding_no_test_is_no_pass(wf):
    assert "no NAME.test.yaml" in wf("test", code=2).stderr
