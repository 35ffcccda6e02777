"""Each limit that SPEC.md, docs/expressions.md and docs/schemas.md state, just below and above."""

import json
import socket

import pytest
from caps import CAPS, MIB, assert_refused

LIMITS = {}


def limit(below, above, said, verb="check"):
    """Registers a function that gives the workflow of a size. `said` is part of the refusal."""

    def register(build):
        LIMITS[build.__name__] = (build, below, above, said, verb)
        return build

    return register


def flow(*steps, **keys):
    return {"name": "t", "steps": list(steps) or [{"set": 1}], **keys}


def compute(expression, **keys):
    return flow({"set": f"${{{{ {expression} }}}}"}, **keys)


def padded(text, size):
    return text + "#" * (size - len(text) - 1) + "\n"


def tool(name="t", **keys):
    return {"name": name, "risk": "read", "command": ["true"], **keys}


def chain(first, each, count):
    """Steps s0 to s`count`; in `each`, PREVIOUS is the output of the step before."""
    steps = [{"id": "s0", "set": first}]
    for i in range(count):
        expression = each.replace("PREVIOUS", f"steps.s{i}.output")
        steps.append({"id": f"s{i + 1}", "set": f"${{{{ {expression} }}}}"})
    return steps


def mebibyte():
    """Steps whose s4 is a text of 1 MiB."""
    return chain("x" * 16, "replace(PREVIOUS, 'x', 'xxxxxxxxxxxxxxxx')", 4)


def checked(schema, value):
    """A step that holds a value, which the compiler cannot see, to a schema."""
    text = {"type": "string", "default": json.dumps(value)}
    step = {"set": "${{ parse_json(inputs.text) }}", "returns": schema}
    return flow(step, inputs={"text": text})


@limit(16 * MIB, 16 * MIB + 1, "16 MiB")
def file_bytes(wf, n):
    return padded("name: t\nsteps: [{set: 1}]\n", n)


@limit(2_000_000, 2_000_001, "2000000")
def file_nodes(wf, n):
    return f"name: t\nsteps: [{{set: [{'1,' * (n - 8)}]}}]\n"


@limit(64, 65, "64 deep")
def file_nesting(wf, n):
    return f"name: t\nsteps: [{{set: {'[' * (n - 3)}{']' * (n - 3)}}}]\n"


@limit(1000, 1001, "aliases expand")
def thousands_of_alias_nodes(wf, n):
    return f"name: t\nsteps: [{{set: [&a [{'1,' * 999}], {'*a,' * n}]}}]\n"


@limit(16, 17, "aliases expand")
def mebibytes_of_aliases(wf, n):
    return f"name: t\nsteps: [{{set: [&a {'x' * MIB}, {'*a,' * n}]}}]\n"


@limit(1000, 1001, "1000 files")
def files(wf, n):
    for i in range(n - 1):
        wf.write(f"tools/t{i}.yaml", tool(f"t{i}"))
    return flow(**{"import": ["tools"]})


@limit(64 * MIB, 64 * MIB + 1, "64 MiB")
def bytes_of_all_files(wf, n):
    for i in range(4):
        text = padded(json.dumps(tool(f"t{i}")) + "\n", 15 * MIB)
        wf.write(f"tools/t{i}.yaml", text.encode())
    return padded("name: t\nimport: [tools]\nsteps: [{set: 1}]\n", n - 60 * MIB)


@limit(100_000, 100_001, "100000 steps", "run")
def steps(wf, n):
    return flow(*[{"set": 1}] * n)


@limit(16, 17, "16 deep", "run")
def skill_depth(wf, n):
    for i in range(1, n + 1):
        step = {"skill": f"./s{i + 1}.yaml"} if i < n else {"set": 1}
        wf.write(f"s{i}.yaml", flow(step, name=f"s{i}"))
    return flow({"skill": "./s1.yaml"})


@limit(1000, 1001, "1000 names")
def parameters(wf, n):
    return flow(tools=[tool(params={f"p{i}": "string" for i in range(n)})])


@limit(1000, 1001, "1000 words", "run")
def command_words(wf, n):
    return flow({"tool": "t"}, tools=[tool(command=["true"] * n)])


@limit(1000, 1001, "1000")
def triggers(wf, n):
    return flow(on=[{"event": f"e{i}"} for i in range(n)])


@limit(15, 16, "16 MiB", "run")
def mebibytes_saved(wf, n):
    save = {"texts": ["${{ steps.s4.output }}"] * n}
    return flow(*mebibyte(), state={"texts": {"type": "array"}}, save=save)


@limit(128, 129, "128")
def id_bytes(wf, n):
    return flow({"id": "a" * n, "set": 1})


@limit(128, 129, "128")
def tool_name_bytes(wf, n):
    return flow(tools=[tool("a" * n)])


@limit(255, 257, "256 MiB", "run")
def mebibytes_of_output(wf, n):
    return flow(*mebibyte(), {"set": ["${{ steps.s4.output }}"] * n})


@limit(44, 45, "(--max-memory) of 1 GiB", "run")
def millions_of_integers_held(wf, n):
    return flow(*[{"set": "${{ range(1000000) }}"}] * n)


@limit(128, 129, "128", "run")
def output_nesting(wf, n):
    return flow(*chain(1, "[PREVIOUS]", n - 1), {"set": [f"${{{{ steps.s{n - 1}.output }}}}"]})


@limit(64, 65, "64 deep", "run")
def expression_nesting(wf, n):
    return compute("(" * n + "1" + ")" * n)


@limit(64, 65, "64 MiB", "run")
def mebibytes_of_text(wf, n):
    return flow(*mebibyte(), {"set": f"${{{{ len(replace(steps.s4.output, 'x', '{'x' * n}')) }}}}"})


@limit(10_000_000, 10_000_001, "10 million", "run")
def list_items(wf, n):
    return compute(f"len(range({n}))")


@limit(128, 129, "128 deep", "run")
def value_nesting(wf, n):
    return flow(*chain(1, "[PREVIOUS]", n))


@limit(20, 21, "20", "run")
def digits_of_round(wf, n):
    return compute(f"round(1.5, {n})")


@limit(20, 21, "20", "run")
def digits_of_fixed(wf, n):
    return compute(f"fixed(1.5, {n})")


@limit(4096, 4097, "4096")
def pattern_bytes(wf, n):
    return flow(inputs={"a": {"type": "string", "pattern": f"^{'a' * (n - 2)}$"}})


# These three count work, which grows in jumps: the sizes lie on either side, not at the edge.
@limit(16, 30, "too much work", "run")
def steps_of_a_search(wf, n):
    return checked({"not": {"pattern": "^(a+)+$"}}, "a" * n + "!")


@limit(10_000, 4_000_000, "too much work", "run")
def memory_of_a_search(wf, n):
    return checked({"type": "string", "pattern": "^(a|b)*$"}, "a" * n)


@limit(18, 30, "too much work", "run")
def steps_of_a_check(wf, n):
    defs = {f"d{i}": {"allOf": [{"$ref": f"#/$defs/d{i + 1}"}] * 2} for i in range(n)}
    return checked({"$ref": "#/$defs/d0", "$defs": {**defs, f"d{n}": {"type": "integer"}}}, 1)


def references(n, last):
    defs = {f"d{i}": {"$ref": f"#/$defs/d{i + 1}"} for i in range(1, n)}
    return {"$ref": "#/$defs/d1", "$defs": {**defs, f"d{n}": last}}


@limit(128, 129, "128 levels", "run")
def references_on_one_value(wf, n):
    return checked(references(n - 1, {"type": "integer"}), 1)


@limit(63, 64, "too much work", "run")
def tens_of_subschemas_entered(wf, n):
    value = 1
    for _ in range(n):
        value = [value]
    return checked(
        references(9, {"type": ["array", "integer"], "items": {"$ref": "#/$defs/d1"}}), value
    )


def attempt(wf, verb, workflow):
    wf.write("flow.yaml", workflow.encode() if isinstance(workflow, str) else workflow)
    return wf(
        verb, "flow.yaml", *["--quiet"] * (verb == "run"), prefix=CAPS, code=None, timeout=300
    )


@pytest.mark.parametrize("name", LIMITS)
def test_below(wf, name):
    build, below, _, _, verb = LIMITS[name]
    result = attempt(wf, verb, build(wf, below))
    assert result.code == 0, result.stderr[:600]


@pytest.mark.parametrize("name", LIMITS)
def test_above(wf, name):
    build, _, above, said, verb = LIMITS[name]
    assert_refused(attempt(wf, verb, build(wf, above)), said)


def reading_each(count, expression, schema):
    steps = [{"set": f"${{{{ {expression.format(i)} }}}}"} for i in range(count)]
    return flow(*steps, inputs={"x": schema})


NAMES = [f"p{i}" for i in range(20_000)]
# Each would exceed the caps if its cost grew with the square of its size.
WIDE = {
    "fields": lambda: reading_each(
        len(NAMES), "inputs.x.p{}", {"type": "object", "properties": {name: {} for name in NAMES}}
    ),
    "choices": lambda: reading_each(len(NAMES), "inputs.x == 'p{}'", {"enum": NAMES}),
    "holes": lambda: flow(*[{"llm": "Go on."}] * len(NAMES)),
}


@pytest.mark.parametrize("name", WIDE)
def test_a_wide_workflow_is_explained(wf, name):
    result = attempt(wf, "explain", WIDE[name]())
    assert result.code == 0, result.stderr[:600]


def test_many_errors_in_one_long_expression(wf):
    workflow = compute(f"[\t{'inputs.x.y, ' * 100_000}]", inputs={"x": "string"})
    assert "and 99900 more" in attempt(wf, "check", workflow).stderr


@pytest.mark.parametrize("count", [100, 101])
@pytest.mark.parametrize("kind", ["error", "warning"])
def test_one_pass_shows_a_hundred(wf, kind, count):
    schema = {"type": "strang"} if kind == "error" else {"type": "string", "pattern": "a"}
    inputs = "".join(f"  i{i}: {json.dumps(schema)}\n" for i in range(count))
    result = attempt(
        wf, "check", f"name: t\nsteps: [{{set: '${{{{ inputs }}}}'}}]\ninputs:\n{inputs}"
    )
    assert result.stderr.count(f": {kind}: ") == 100, result.stderr[-600:]


def test_calls_that_wait_for_one_stalled_handshake_share_its_ten_seconds(wf):
    wf.write("flow.yaml", flow({"for_each": list(range(8)), "llm": "Is ${{ item }} even?"}))
    with socket.create_server(("127.0.0.1", 0)) as mute:
        env = {"OPENAI_BASE_URL": f"https://127.0.0.1:{mute.getsockname()[1]}/v1"}
        result = wf("flow.yaml", "--model", "openai/m", env=env, code=1, timeout=40)
    assert "cannot connect" in result.stderr
