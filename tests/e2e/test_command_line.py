"""Verbs, flags, help, exit codes and the two output streams."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest
from driver import Terminal

GREET = """
    description: Greets someone.
    inputs:
      who: {type: string, description: The name to greet.}
      times: {type: integer, minimum: 1, default: 1}
      tone: {enum: [warm, cold], optional: true}
    steps:
      - {id: text, set: "hello ${{ inputs.who }}"}
    outputs:
      text: ${{ steps.text.output }}
      times: ${{ inputs.times }}
"""
ONE_WRITE = "steps: [{id: note, tool: ledger, with: {line: a}}]"


def printed_command(wf, stderr, verb):
    """Runs, through a shell, the command of `verb` that wfrun printed."""
    command = re.search(rf"\S*wfrun {verb} .*", stderr)[0]
    return subprocess.run(command, shell=True, cwd=wf.dir, env=wf.env, capture_output=True)


def test_stdout_holds_the_outputs_alone(wf):
    result = wf.flow(GREET, "who=Ada", "times=3")
    assert result.json == {"text": "hello Ada", "times": 3}
    assert "Succeeded run r1" in result.stderr
    assert "\x1b" not in result.stderr


def test_a_duration_that_lacks_a_unit_is_refused(wf):
    flow = "steps: [{llm: a, timeout: 1 30m}, {llm: b, timeout: 1h 30m}, {llm: c, timeout: '5 '}]"
    said = wf.flow(flow, code=2).stderr
    assert "1:27: error: 'timeout' must be a duration" in said
    assert said.count("error:") == 1


def test_the_progress_of_a_set_shows_a_plain_value_and_no_json(wf):
    flow = "steps: [{id: a, set: {hid: 1}}, {id: b, set: [hid]}, {id: c, set: shown}]"
    result = wf.flow(flow, "--json")
    assert "shown" in result.stderr and "hid" not in result.stderr
    assert result.steps["a"]["summary"] == '{"hid":1}'


def test_quiet_shows_no_progress(wf):
    assert wf.flow(GREET, "who=Ada", "--quiet").stderr == ""


def test_json_report_has_the_documented_fields(wf):
    report = wf.flow(ONE_WRITE, "--json", "--allow", "ledger").json
    assert (report["run"], report["status"]) == ("r1", "succeeded")
    assert (report["outputs"], report["error"], report["pending"]) == ({}, None, [])
    step = {"id": "note", "status": "succeeded", "attempts": 1, "decided_by": "author"}
    assert step.items() <= report["steps"][0].items()
    assert {"model_calls": 0, "input_tokens": 0}.items() <= report["usage"].items()
    assert wf.show()["steps"] == report["steps"]


@pytest.mark.parametrize(
    "args",
    [
        "run flow.yaml --allow write --state s",
        "--state s --allow=write flow.yaml",
        "--allow ledger.put,ledger run --state=s flow.yaml -j2",
        "flow.yaml --allow ledger.put --allow ledger --state s -q",
        "--state s --allow write -- flow.yaml",
    ],
)
def test_flags_stand_anywhere(wf, args):
    wf.workflow("steps: [{tool: ledger, with: {line: a}}, {tool: ledger.put, with: {line: b}}]")
    wf(*args.split())
    assert wf.ledger == ["a", "b"]
    assert wf.exists("s/state.db") and not wf.exists(".wfrun")


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("resmue", "did you mean 'resume'?"),
        ("flow", "did you mean 'flow.yaml'?"),
        ("flow.yaml --alow x", "did you mean '--allow'?"),
        ("runs -json", "did you mean '--json'?"),
        ("flow.yaml --who Ada", "name=value"),
        ("flow.yaml --model", "--model needs a value"),
        ("flow.yaml --id a --id b", "--id is given twice"),
        ("flow.yaml --quiet=yes", "takes no value"),
        ("flow.yaml who=a --jobs 0", "--jobs takes a whole number"),
        ("flow.yaml Ada", "expected name=value"),
        ("flow.yaml who=a who=b", "'who' is given twice"),
        ("flow.yaml", "who"),
        ("flow.yaml who=a time=2", "times"),
        ("flow.yaml who=a times=many", "times"),
        ("flow.yaml who=a times=0", "times"),
        ("flow.yaml who=a tone=hot", "warm"),
        ("flow.yaml who=a --inputs none.json", "none.json"),
        ("missing.yaml", "missing.yaml"),
        ("answer", "usage: wfrun answer ID [VALUE]"),
        ("cancel r1 r2", "unexpected argument 'r2'"),
        ("approve", "--run"),
        ("resolve r1.1 maybe", "done, retry or fail"),
        ("gc --older-than 30", "30d"),
        ("runs --status done", "succeeded"),
        ("show r9", "r9"),
        ("resume", "run"),
    ],
)
def test_a_wrong_command_is_refused_before_anything_runs(wf, args, said):
    wf.workflow(GREET)
    result = wf("--json", *args.split(), code=2)
    assert said in result.stderr
    assert result.json["error"]["message"]
    assert not wf.exists(".wfrun")


def test_an_argument_that_is_not_utf8_is_refused(wf):
    assert "UTF-8" in wf.flow(GREET, b"who=Jos\xe9", code=2).stderr


def test_every_verb_has_help_with_an_example(wf):
    overview = wf("--help").stdout
    assert wf().stdout == wf("help").stdout == overview
    verbs = re.findall(r"^  ([a-z]+)  +[A-Z]", overview, re.M)
    assert {"run", "resume", "check", "call", "approve", "gc", "conversations"} <= set(verbs)
    for verb in verbs:
        text = wf(verb, "--help").stdout
        assert f"Usage: wfrun {verb}" in text
        assert "wfrun" in text.partition("Examples:")[2]
    assert wf("help", "gc").stdout == wf("gc", "-h").stdout
    assert re.fullmatch(r"wfrun \d+\.\d+\.\d+\n", wf("--version").stdout)


def test_help_of_a_workflow_lists_its_inputs(wf):
    text = wf.flow(GREET, "--help").stdout
    for part in ["Greets someone.", "who=VALUE", "The name to greet.", "default: 1", "warm | cold"]:
        assert part in text
    assert wf("flow.yaml", "--help", "--json").json["inputs"]["who"]["required"]
    assert "line=VALUE" in wf("call", "ledger", "--import", "test-tools.yaml", "--help").stdout
    assert not wf.exists(".wfrun")


def test_inputs_come_from_a_file_or_stdin_and_words_win(wf):
    wf.write("in.yaml", "who: Ada\ntimes: 2\n")
    assert wf.flow(GREET, "--inputs", "in.yaml", "times=5").json["times"] == 5
    assert wf("flow.yaml", "--inputs", "-", stdin='{"who": "Bo"}').json["text"] == "hello Bo"
    assert "object" in wf("flow.yaml", "--inputs", "-", stdin="[1]", code=2).stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-be"],
)
def test_files_as_editors_save_them_give_the_clean_result(wf, save):
    flow = wf.workflow(
        """
        inputs: {who: {type: string}}
        steps:
          - id: note
            tool: ledger.read
            with:
              line: |-
                héllo
                ${{ inputs.who }}
        outputs: {text: "${{ steps.note.output }}"}
        """,
        "données d'été/flux é.yaml",
    )
    for name in [flow, "données d'été/test-tools.yaml"]:
        wf.write(name, save(wf.read(name)))
    for name, text in [("entrées.json", '{\n"who": "Zoë"\n}\n'), ("entrées.yaml", "who: Zoë\n")]:
        wf.write(name, save(text))
        assert wf(flow, "--inputs", name).json == {"text": "héllo\nZoë"}


def test_check_gives_every_error_with_its_place(wf):
    wf.workflow(GREET, "good.yaml")
    wf.workflow("""
        steps:
          - {id: first, tool: ledgr}
          - {id: second, set: "${{ steps.frist.output }}"}
    """)
    assert wf("check", "good.yaml", "test-tools.yaml").stdout == ""
    result = wf("check", "flow.yaml", "good.yaml", "gone.yaml", "--json", code=2)
    assert re.search(r"flow.yaml:2:\d+: error: .*ledgr", result.stderr)
    assert "did you mean 'first'?" in result.stderr and "gone.yaml" in result.stderr
    assert [found.get("line") for found in result.json["diagnostics"]][:2] == [2, 3]
    refusal = wf("flow.yaml", "--json", code=2).json
    assert (refusal["error"]["kind"], len(refusal["diagnostics"])) == ("compile", 2)
    assert not wf.exists(".wfrun")


def test_call_prints_the_tools_output_and_nothing_else(wf):
    wf.workflow(ONE_WRITE)
    tools = ["--import", "test-tools.yaml"]
    result = wf("call", "ledger.read", "line=hi", *tools)
    assert (result.json, result.stderr) == ("hi", "")
    assert "ledger.read" in wf("call", "ledger.raed", *tools, code=2).stderr
    assert wf("call", "ledger", "line=b", *tools, code=3).stdout == ""
    wf("approve", "r2.1")
    assert wf("resume", "r2").json == "b"


def test_printed_commands_work_as_they_stand(wf):
    place = ["--state", "my state's", "--tenant", "acme"]
    waiting = wf.flow(ONE_WRITE, *place, code=3)
    assert shlex.split(re.search(r"resume .*", waiting.stderr)[0]) == ["resume", "r1", *place]
    assert printed_command(wf, waiting.stderr, "approve").returncode == 0
    assert printed_command(wf, waiting.stderr, "resume").returncode == 0
    assert wf.ledger == ["a"]


def test_tenants_do_not_see_each_other(wf):
    wf.flow(ONE_WRITE, "--tenant", "acme", code=3)
    assert wf("runs", "--json").json == wf.pending() == []
    for command in ["show r1", "logs r1", "resume r1", "approve r1.1", "cancel r1"]:
        wf(*command.split(), code=2)
    assert len(wf.pending("--tenant", "acme")) == 1


def test_runs_show_and_logs_tell_what_happened(wf):
    wf.env["WFRUN_STATE"] = "kept"
    wf.write("a.fail")
    wf.flow(GREET, "who=Ada")
    wf.flow(ONE_WRITE, "--allow", "ledger", code=1)
    runs = wf("runs", "--json").json
    assert [(run["run"], run["status"]) for run in runs] == [("r2", "failed"), ("r1", "succeeded")]
    assert re.search(r"r2 +flow +failed", wf("runs").stdout)
    assert [run["run"] for run in wf("runs", "--status", "succeeded", "--json").json] == ["r1"]
    assert "told to fail" in wf("show").stdout
    assert "hello Ada" in wf("show", "r1").stdout
    assert '"line":"a"' in wf("show", "r2", "note").stdout
    assert "did you mean 'note'?" in wf("show", "r2", "ntoe", code=2).stderr
    assert "told to fail" in wf("logs", "r2").stdout
    events = wf.events("r2")
    assert (events[0]["type"], events[-1]["status"]) == ("run_started", "failed")


def test_logs_follow_a_run_to_its_end(wf):
    run = wf.start_held("a", wf.workflow(ONE_WRITE), "--allow", "ledger")
    follower = wf.start("logs", "r1", "--follow", "--json")
    wf.wait_until(lambda: follower.stdout)
    assert wf.show()["status"] == "running"
    wf.remove("a.hold")
    run.wait()
    assert json.loads(follower.wait().stdout.splitlines()[-1])["status"] == "succeeded"


def test_a_failed_write_to_stdout_is_no_success(wf):
    with open("/dev/full", "w") as full:
        assert "stdout" in wf.flow(GREET, "who=a", stdout=full, code=1).stderr
    reader, writer = os.pipe()
    os.close(reader)
    wf("flow.yaml", "who=a", stdout=writer, code=1)
    os.close(writer)
    wf("flow.yaml", "who=a", prefix=["sh", "-c", '"$@" >&-', "sh"], code=1)


def test_closed_stdin_and_stderr_do_no_harm(wf):
    wf.flow(ONE_WRITE, "--allow", "ledger", prefix=["sh", "-c", '"$@" <&- 2>&-', "sh"])
    assert wf.show()["status"] == "succeeded"


def test_a_state_folder_that_cannot_be_made_is_named(wf):
    wf.write("taken", "a file")
    result = wf.flow(ONE_WRITE, "--allow", "ledger", "--state", "taken/state", code=2)
    assert "taken" in result.stderr and "hint:" in result.stderr
    assert wf.ledger == []


def test_a_state_that_fills_up_leaves_a_resumable_run(wf):
    flow = wf.workflow("""
        tools: [{name: big, risk: read, shell: "head -c 1500000 /dev/urandom | base64"}]
        steps:
          - {tool: ledger, with: {line: before}}
          - {tool: big}
          - {tool: ledger, with: {line: after}}
    """)
    result = wf(flow, "--allow", "ledger", prefix=["prlimit", "--fsize=1000000"], code=1)
    assert "wfrun resume r1" in result.stderr
    assert wf.ledger == ["before"]
    wf("resume", "r1")
    assert wf.ledger == ["before", "after"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_a_resumable_run(wf, number):
    flow = wf.workflow("""
        steps:
          - {tool: ledger, with: {line: a}}
          - {tool: ledger.read, with: {line: b}}
          - {tool: ledger, with: {line: c}}
    """)
    run = wf.start_held("b", flow, "--allow", "ledger", prefix=["env", "--default-signal"])
    run.signal(number)
    result = run.wait(130)
    assert result.stdout == "" and "wfrun resume r1" in result.stderr
    assert wf.show()["status"] == "interrupted"
    wf.remove("b.hold")
    assert "Kept" in wf("resume").stderr
    assert wf.ledger == ["a", "b", "b", "c"]


def test_an_effect_in_flight_may_finish_after_ctrl_c(wf):
    flow = wf.workflow("steps: [{tool: ledger, with: {line: a}}, {tool: ledger, with: {line: b}}]")
    run = wf.start_held("a", flow, "--allow", "ledger", kind=Terminal)
    run.type("\x03")
    run.expect("Stopping")
    wf.remove("a.hold")
    run.wait(130)
    assert wf.ledger == ["a"]
    wf("resume")
    assert wf.ledger == ["a", "b"]


def test_an_effect_of_a_cancel_may_finish_after_ctrl_c(wf):
    wf.flow(
        """
        allow: [ledger]
        steps: [{ask: Well?}]
        finally: [{tool: ledger, with: {line: a}}, {tool: ledger, with: {line: b}}]
        """,
        code=3,
    )
    cancel = wf.start_held("a", "cancel", "r1", kind=Terminal)
    cancel.type("\x03")
    cancel.expect("Stopping")
    wf.remove("a.hold")
    assert "wfrun resume r1" in cancel.wait(130).stderr
    assert wf.ledger == ["a"]
    assert wf("resume", "r1", "--json", code=1).json["status"] == "cancelled"
    assert wf.ledger == ["a", "b"]


def test_what_a_tool_prints_cannot_drive_the_terminal(wf):
    result = wf.flow(
        r"""
        tools:
          - {name: fine, risk: read, shell: 'printf "\033[2Jwiped"'}
          - {name: broken, risk: read, shell: 'printf "\033]0;title\007" >&2; exit 1'}
        steps: [{id: a, tool: fine}, {id: b, tool: broken, needs: [a]}]
        """,
        code=1,
    )
    views = [wf(*args.split()).stdout for args in ["show", "show r1 a", "show r1 b", "logs"]]
    for text in [result.stderr, *views]:
        assert "\x1b" not in text and r"\u001b" in text


def test_a_loop_does_not_flood_the_progress(wf):
    result = wf.flow("steps: [{id: ask, for_each: '${{ range(500) }}', llm: Hi, fallback: hello}]")
    assert len(result.stderr.splitlines()) < 15
    assert "495 more" in result.stderr and "500/500 items" in result.stderr


def test_files_among_the_outputs_are_copied_out(wf):
    result = wf.flow(
        """
        tools:
          - name: make
            risk: read
            shell: echo made > "$WFRUN_ARTIFACTS/a.txt"; echo "$WFRUN_ARTIFACTS/a.txt"
        steps: [{id: make, tool: make}]
        outputs: {file: "${{ steps.make.output }}"}
        """,
        "--out",
        "results/today",
    )
    assert wf.read("results/today/a.txt") == wf.read(result.json["file"]) == "made\n"
    assert wf.show()["artifacts"][0]["bytes"] == 5
