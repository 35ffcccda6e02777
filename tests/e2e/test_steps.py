"""The keys of a step, and the order in which steps run."""

import pytest

ALLOW = ("--allow", "write", "--json")


def test_values_keep_their_types_between_steps(wf):
    result = wf.flow("""
        steps:
          - {id: a, set: {n: 2, list: [x, y]}}
          - {id: b, tool: echo, with: {value: "${{ steps.a.output }}"}}
        outputs:
          sum: ${{ steps.b.output.value.n + 1 }}
          text: list is ${{ steps.b.output.value.list }}, $${{ kept }}
          facts: ["${{ run.id }}", "${{ steps.b.status }}", "${{ steps.b.error }}"]
    """)
    text = 'list is ["x","y"], ${{ kept }}'
    assert result.json == {"sum": 3, "text": text, "facts": ["r1", "succeeded", None]}


def test_independent_reads_run_at_once_unless_jobs_is_one(wf):
    flow = wf.workflow("""
        steps: [{tool: ledger.read, with: {line: a}}, {tool: ledger.read, with: {line: b}}]
    """)
    wf.write("b.hold")
    run = wf.start_held("a", flow)
    wf.wait_until(lambda: "b" in wf.ledger)
    run.kill()
    wf.flow(
        """
        tools: [{name: alone, risk: read, shell: "mkdir busy && sleep 0.03 && rmdir busy"}]
        steps: [{tool: alone}, {tool: alone}, {for_each: [1, 2], steps: [{tool: alone}]}]
        """,
        "--jobs=1",
    )


def test_effects_keep_their_written_order(wf):
    wf.flow(
        """
        tools: [{name: slow, risk: read, shell: "sleep 0.1; echo slow >> ledger.txt"}]
        steps:
          - {tool: slow}
          - {tool: ledger, with: {line: effect}}
          - {tool: ledger.read, with: {line: below}}
        """,
        *ALLOW,
    )
    assert wf.ledger == ["slow", "effect", "below"]


def test_needs_replaces_the_written_order(wf):
    result = wf.flow(
        """
        steps:
          - {id: gated, tool: ledger, with: {line: gated}}
          - {id: below, tool: ledger.read, with: {line: below}}
          - {id: free, tool: ledger.read, with: {line: free}, needs: []}
        """,
        "--json",
        code=3,
    )
    assert wf.ledger == ["free"]
    assert result.statuses["gated"] == "waiting"


def test_a_skipped_step_skips_its_users_but_not_behind_a_default(wf):
    result = wf.flow(
        """
        steps:
          - {id: a, when: "${{ 1 > 2 }}", tool: ledger.read, with: {line: a}}
          - {id: b, set: "${{ steps.a.output }}"}
          - {id: c, set: "${{ steps.a.output ?? 'none' }}"}
        outputs: {c: "${{ steps.c.output }}"}
        """,
        "--json",
    )
    assert result.statuses == {"a": "skipped", "b": "skipped", "c": "succeeded"}
    assert result.json["outputs"] == {"c": "none"} and wf.ledger == []


def test_a_failure_stops_new_steps_and_says_how_to_go_on(wf):
    wf.write("a.fail")
    result = wf.flow(
        "steps: [{id: pay, tool: ledger, with: {line: a}}, {tool: ledger, with: {line: b}}]",
        "--allow=ledger",
        code=1,
    )
    assert wf.ledger == ["a"] and result.stdout == ""
    for part in ["flow.yaml:1:", "'pay'", "told to fail", "wfrun resume r1"]:
        assert part in result.stderr


def test_a_failure_that_is_continued_past_ends_partial_and_is_tried_again(wf):
    wf.write("a.fail")
    flow = wf.workflow("""
        steps:
          - {id: a, tool: ledger.read, with: {line: a}, on_error: continue}
          - {id: b, tool: ledger, with: {line: b}}
        outputs:
          a: ${{ steps.a.output ?? steps.a.error.kind }}
    """)
    result = wf(flow, "--allow", "ledger", code=1)
    assert result.json == {"a": "tool"} and "told to fail" in result.stderr
    assert wf.show()["status"] == "partial"
    wf.remove("a.fail")
    assert wf("resume").json == {"a": "a"}
    assert wf.ledger == ["a", "b", "a"]


@pytest.mark.parametrize(("attempts", "code"), [(3, 0), (2, 1)])
def test_retry_makes_at_most_its_attempts(wf, attempts, code):
    result = wf.flow(
        f"""
        tools:
          - name: flaky
            risk: read
            shell: echo x >> ledger.txt; [ $(wc -l < ledger.txt) = 3 ]
        steps: [{{id: a, tool: flaky, retry: {{max_attempts: {attempts}, backoff: 1ms}}}}]
        """,
        "--json",
        code=code,
    )
    assert result.steps["a"]["attempts"] == len(wf.ledger) == attempts
    assert result.stderr.count("Retrying") == attempts - 1


@pytest.mark.parametrize("body", ["tool: nap", "steps: [{tool: nap}]"])
def test_a_step_timeout_ends_the_attempt(wf, body):
    result = wf.flow(
        f"""
        tools: [{{name: nap, risk: read, command: [sleep, "600"]}}]
        steps: [{{id: a, {body}, timeout: 100ms}}]
        """,
        "--json",
        code=1,
    )
    assert result.json["error"]["kind"] == "timeout"


def test_a_step_holds_its_output_to_returns(wf):
    result = wf.flow(
        "steps: [{tool: ledger.read, with: {line: c}, returns: {enum: [a, b]}}]", "--json", code=1
    )
    assert result.json["error"]["kind"] == "output"


def test_an_expression_that_fails_names_its_step(wf):
    result = wf.flow(
        """
        steps:
          - {id: a, tool: echo, with: {value: {}}}
          - {id: b, set: "${{ steps.a.output.value.missing }}"}
        """,
        "--json",
        code=1,
    )
    error = result.json["error"]
    assert (error["kind"], error["step"], error["line"]) == ("expression", "b", 3)


def test_for_each_gives_outputs_in_order_with_null_for_skipped_and_failed(wf):
    wf.write("c2.fail")
    result = wf.flow(
        """
        steps:
          - id: all
            for_each: [a, b, c, d]
            as: letter
            when: ${{ letter != 'b' }}
            tool: ledger.read
            with: {line: "${{ letter }}${{ index }}"}
            on_error: continue
          - {id: none, for_each: [], set: 1}
        outputs:
          all: ${{ steps.all.output }}
          errors: ${{ len(steps.all.errors) }}
          none: ${{ steps.none.output }}
        """,
        code=1,
    )
    assert result.json == {"all": ["a0", None, None, "d3"], "errors": 1, "none": []}
    wf.remove("c2.fail")
    assert wf("resume").json["all"] == ["a0", None, "c2", "d3"]
    assert sorted(wf.ledger) == ["a0", "c2", "c2", "d3"]


def test_equal_items_are_separate_calls_and_max_parallel_orders_them(wf):
    wf.flow(
        """
        steps:
          - {for_each: [a, a, b, a], max_parallel: 1, tool: ledger, with: {line: "${{ item }}"}}
        """,
        *ALLOW,
    )
    assert wf.ledger == ["a", "a", "b", "a"]
    assert len(set(wf.lines("keys.txt"))) == 4


def test_groups_nest_and_keep_their_ids_private(wf):
    result = wf.flow("""
        steps:
          - {id: base, set: 100}
          - id: rows
            for_each: [1, 2]
            as: row
            steps:
              - id: cells
                for_each: [10, 20]
                set: ${{ steps.base.output + row + item }}
          - id: named
            steps: [{id: cells, set: 1}, {set: 2}]
            output: ${{ steps.cells.output }}
        outputs: {rows: "${{ steps.rows.output }}", named: "${{ steps.named.output }}"}
    """)
    assert result.json == {"rows": [[111, 121], [112, 122]], "named": 1}


@pytest.mark.parametrize(
    ("limits", "rounds"),
    [("max: 9", [2, 4, 8]), ("max: 2, on_max: continue", [2, 4]), ("max: 2", None)],
)
def test_repeat_runs_until_its_condition_or_its_limit(wf, limits, rounds):
    report = wf.flow(
        """
        steps:
          - id: double
            set: ${{ (previous ?? 1) * 2 }}
            repeat: {until: "${{ output > 4 }}", LIMITS}
        outputs: {rounds: "${{ steps.double.rounds }}", last: "${{ steps.double.output }}"}
        """.replace("LIMITS", limits),
        "--json",
        code=0 if rounds else 1,
    ).json
    if rounds:
        assert report["outputs"] == {"rounds": rounds, "last": rounds[-1]}
    else:
        assert report["error"]["kind"] == "limit"


CHECKED = """
    steps:
      - id: a
        tool: ledger
        with: {line: a}
        retry: {max_attempts: 3, backoff: 1ms}
        check: [{that: "${{ output == 'b' }}", message: "got ${{ output }}", on_fail: ACTION}]
      - {tool: ledger, with: {line: after}}
"""


def test_a_failed_check_fails_the_step_and_never_repeats_its_effect(wf):
    error = wf.flow(CHECKED.replace("ACTION", "fail"), *ALLOW, code=1).json["error"]
    assert error["kind"] == "check" and "got a" in error["message"]
    wf("resume", code=1)
    assert wf.ledger == ["a"]


def test_a_check_may_only_warn(wf):
    assert "got a" in wf.flow(CHECKED.replace("ACTION", "warn"), *ALLOW).stderr
    assert wf.ledger == ["a", "after"]


@pytest.mark.parametrize(
    ("verb", "code", "ledger"), [("approve", 0, ["a", "after"]), ("reject", 1, ["a"])]
)
def test_a_check_may_ask_a_person(wf, verb, code, ledger):
    wf.flow(CHECKED.replace("ACTION", "ask"), *ALLOW, code=3)
    assert "got a" in wf.pending()[0]["message"]
    wf(verb, "r1.1")
    wf("resume", code=code)
    assert wf.ledger == ledger


def test_a_question_waits_for_an_answer_that_fits(wf):
    flow = wf.workflow("""
        steps: [{id: n, ask: "How many?", returns: {type: integer, maximum: 9}}]
        outputs: {n: "${{ steps.n.output }}"}
    """)
    assert "wfrun answer r1.1 VALUE" in wf(flow, code=3).stderr
    for wrong in [("answer", "r1.1", "12"), ("answer", "r1.1", "few"), ("approve", "r1.1")]:
        wf(*wrong, code=2)
    assert wf.pending()[0]["kind"] == "question"
    wf("answer", "r1.1", "-4")
    result = wf("resume", "--json")
    assert result.json["outputs"] == {"n": -4}
    assert result.steps["n"]["decided_by"] == "person"


TIDY = """
    steps: [{tool: ledger, with: {line: a}}]
    finally: [{tool: ledger.read, with: {line: "tidy ${{ run.status }}"}}]
"""


def test_finally_does_not_turn_a_failure_into_a_success(wf):
    wf.write("a.fail")
    assert wf.flow(TIDY, *ALLOW, code=1).json["status"] == "failed"
    assert wf.ledger == ["a", "tidy failed"]
    assert wf("resume", "--json", code=1).json["status"] == "failed"
    wf.remove("a.fail")
    wf("resume")
    assert wf.ledger[-2:] == ["a", "tidy succeeded"]


def test_finally_waits_while_the_run_does(wf):
    wf.flow(TIDY, code=3)
    assert wf.ledger == []


def test_a_failure_in_finally_fails_the_run(wf):
    wf.write("tidy succeeded.fail")
    assert wf.flow(TIDY, *ALLOW, code=1).json["error"]["step"].startswith("finally/")


def test_skills_nest_and_only_their_leaf_calls_are_gated(wf):
    wf.workflow(
        """
        inputs: {line: {type: string}}
        allow: [ledger]
        steps: [{id: write, tool: ledger, with: {line: "${{ inputs.line }}"}}]
        outputs: {wrote: "${{ steps.write.output }}"}
        """,
        "skills/note.yaml",
    )
    wf.workflow(
        """
        import: []
        inputs: {what: {type: string, default: x}}
        steps: [{id: inner, skill: note.yaml, with: {line: "${{ inputs.what }}!"}}]
        outputs: {wrote: "${{ steps.inner.output.wrote }}"}
        """,
        "skills/shout.yaml",
    )
    flow = wf.workflow("""
        import: [skills/shout.yaml]
        steps: [{id: outer, tool: shout}]
        outputs: {wrote: "${{ steps.outer.output.wrote }}"}
    """)
    [request] = wf(flow, "--json", code=3).json["pending"]
    assert (request["tool"], request["step"]) == ("ledger", "outer/inner/write")
    wf("approve", request["id"])
    assert wf("resume").json == {"wrote": "x!"}


def test_a_skill_that_calls_itself_does_not_start(wf):
    assert (
        "flow" in wf.flow("steps: [{skill: flow.yaml}]", "--json", code=2).json["error"]["message"]
    )


def test_env_is_read_only_where_it_is_declared_and_set(wf):
    flow = wf.workflow("""
        env: [REGION, ZONE]
        steps: [{id: a, set: "${{ env.REGION }}-${{ env.ZONE ?? 'any' }}"}]
        outputs: {a: "${{ steps.a.output }}"}
    """)
    assert "REGION" in wf(flow, code=2).stderr
    assert wf(flow, env={"REGION": "eu"}).json == {"a": "eu-any"}
