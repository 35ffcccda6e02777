"""What values cost, and the limit on a run's memory."""

import json

import pytest
from places import SANITIZED
from servers import Call

MIB = 1 << 20
measures = pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory hides the program's")


def peak(wf, *args, **options):
    """Runs wfrun. Returns its result, and its peak resident memory in bytes."""
    result = wf(*args, prefix=["time", "-qf%M", "-o", wf.outside / "peak"], **options)
    return result, int((wf.outside / "peak").read_text()) * 1024


def assert_over_the_limit(report, limit):
    assert report["status"] == "failed" and report["error"]["kind"] == "limit"
    assert f"(--max-memory) of {limit}" in report["error"]["message"]


def compact(value):
    return json.dumps(value, separators=(",", ":"))


SHAPES = {
    "orders": lambda i: {"id": i, "name": f"user{i}", "total": i * 37 % 99991 / 100, "paid": True},
    "wide": lambda i: {f"column_{c}": i * c for c in range(30)},
    "zeros": lambda i: 0,
    "integers": lambda i: i,
    "pairs": lambda i: [i % 9, i % 7],
}

PRINTS = """
    tools:
      - name: rows
        description: Prints the rows.
        risk: RISK
        returns: {type: array}
        shell: echo rows >> ledger.txt; cat rows.json
    steps:
      - {id: all, steps: [{tool: rows}]}
      - {id: same, set: "${{ steps.all.output }}"}
      - {id: note, tool: ledger.read, with: {line: "${{ string(len(steps.same.output)) }}"}}
"""


def write_rows(wf, shape, size):
    first = range(100_000, 100_000 + size // 400)
    block = compact([*map(SHAPES[shape], first)])[1:-1]
    blocks = [block] * (size // len(block) + 1)
    return len(first) * len(blocks), wf.write("rows.json", f"[{','.join(blocks)}]").stat().st_size


@measures
@pytest.mark.parametrize("shape", SHAPES)
def test_json_costs_under_eight_times_its_text(wf, shape):
    count, size = write_rows(wf, shape, 8 * MIB)
    wf.env["OPENAI_API_KEY"] = "sk-to-be-masked"
    wf.write(f"{count}.fail")
    assert peak(wf, wf.workflow(PRINTS.replace("RISK", "read")), code=1)[1] < 8 * size
    wf.remove(f"{count}.fail")
    assert peak(wf, "resume")[1] < 8 * size
    assert wf.ledger == ["rows", str(count), str(count)]


GATHERS = """
    steps:
      - id: pages
        repeat: {max: 1000}
        steps:
          - {id: page, set: "${{ range(round * 100, round * 100 + 100) }}"}
          - {id: all, set: "${{ (previous ?? []) + steps.page.output }}"}
    outputs: {count: "${{ len(steps.pages.output) }}", sum: "${{ sum(steps.pages.output) }}"}
"""


def test_gathering_pages_keeps_only_the_last_round(wf):
    result, used = peak(wf, wf.workflow(GATHERS), "--max-memory", "40MiB")
    assert result.json == {"count": 100_000, "sum": sum(range(100, 100_100))}
    assert SANITIZED or used < 50 * MIB
    assert sum(file.stat().st_size for file in (wf.dir / ".wfrun").glob("state.db*")) < 20 * MIB


def test_rounds_are_kept_for_a_template_that_reads_them(wf):
    text = GATHERS.replace("1000", "200").replace("sum(steps.pages.output)", "SUM")
    result = wf.flow(text.replace("SUM", "sum(steps.pages.rounds[149])"))
    assert result.json["sum"] == sum(range(100, 15_100))


GREEDY = {
    "range": '{set: "${{ len(range(9000000)) }}"}',
    "items": '{for_each: "${{ range(2000) }}", set: "${{ range(2000) }}", on_error: continue}',
    "errors": '{for_each: "${{ range(200000) }}", set: "${{ 1 % (item*0) }}", on_error: continue}',
    "rounds": '{repeat: {max: 40}, set: "${{ (previous ?? [1]) + (previous ?? []) }}"}',
    "nesting": '{repeat: {max: 40}, set: ["${{ previous }}", "${{ previous }}"]}',
    "text": '{repeat: {max: 40}, set: "x${{ previous }}${{ previous }}"}',
}


@pytest.mark.parametrize("name", GREEDY)
def test_a_value_is_stopped_while_it_grows(wf, name):
    flow = wf.workflow(f"steps: [{GREEDY[name]}]")
    result, used = peak(wf, flow, "--max-memory", "16MiB", "--json", code=1)
    assert_over_the_limit(result.json, "16 MiB")
    assert SANITIZED or used < 48 * MIB


@pytest.mark.parametrize("risk, calls", [("write", 1), ("read", 3)])
def test_a_higher_limit_lets_the_run_go_on(wf, risk, calls):
    count, _ = write_rows(wf, "orders", 2 * MIB)
    flow = wf.workflow(PRINTS.replace("RISK", risk))
    failed = wf(flow, "--allow", "write", "--max-memory", "4MiB", code=1)
    assert "wfrun resume r1 --max-memory SIZE" in failed.stderr
    assert_over_the_limit(wf("resume", "--json", code=1).json, "4 MiB")
    wf("resume", "--max-memory", "64MiB")
    assert wf.ledger == ["rows"] * calls + [str(count)]


def test_an_effect_whose_output_passes_the_limit_can_be_undone(wf):
    count, _ = write_rows(wf, "orders", 2 * MIB)
    undo = 'undo: {tool: ledger, with: {line: "undo ${{ len(output) }}"}}'
    text = PRINTS.replace("RISK", "write").replace("{tool: rows}", f"{{tool: rows, {undo}}}")
    wf.flow(text, "--allow", "write", "--max-memory", "4MiB", code=1)
    wf("rollback", "r1")
    assert wf.ledger == ["rows", f"undo {count}"]


def test_nothing_goes_on_past_the_limit_but_finally(wf):
    text = """
        steps:
          - retry: {max_attempts: 3, backoff: 1h}
            on_error: continue
            steps:
              - {id: first, tool: ledger, with: {line: first}}
              - {needs: [first], set: "${{ len(range(9000000)) }}"}
          - {tool: ledger, with: {line: later}}
        finally:
          - {tool: ledger, with: {line: "${{ run.status }}"}}
    """
    result = wf.flow(text, "--allow", "ledger", "--max-memory", "8MiB", "--json", code=1)
    assert_over_the_limit(result.json, "8 MiB")
    assert wf.ledger == ["first", "failed"]


def test_an_agent_is_not_asked_to_work_around_the_limit(wf, model):
    write_rows(wf, "orders", 2 * MIB)
    tools = PRINTS.replace("RISK", "read").partition("    steps:")[0]
    model.script(Call("rows"), "Many.")
    text = tools + "    steps: [{agent: Count the rows., tools: [rows]}]"
    assert_over_the_limit(wf.flow(text, "--max-memory", "4MiB", "--json", code=1).json, "4 MiB")
    assert len(model.requests) == 1
    wf("resume", "--max-memory", "64MiB")
    assert len(model.requests) == 2


def test_a_server_and_its_other_runs_outlive_a_greedy_run(wf, service):
    service.add("greedy", f"steps: [{GREEDY['items']}]")
    client = service.start("--max-memory", "16MiB", "--allow", "ledger")
    held = service.start_held(client, "note", "held")
    greedy = client.start("greedy")
    assert_over_the_limit(client.settled(greedy, "failed"), "16 MiB")
    service.release("held")
    client.settled(held)
    service.stop()
    client = service.start("--max-memory", "256MiB")
    client.post(f"/v1/runs/{greedy}/resume")
    client.settled(greedy)


def test_the_limit_is_a_size(wf):
    refused = wf.flow("steps: [{set: 1}]", "--max-memory", "lots", code=2)
    assert "--max-memory takes a size such as 10MiB, not 'lots'" in refused.stderr
