"""The rules of paths, hosts and secrets hold on the side roads too."""

import json
from urllib.parse import quote, quote_plus

import pytest

ALLOW = ("--allow", "write")


def call(wf, tool, args, guards=None, **options):
    """Calls an inline tool with arguments that came from another tool, and so are untrusted."""
    pinned = {name: f"${{{{ steps.given.output.value.{name} }}}}" for name in args}
    steps = [
        {"id": "given", "tool": "echo", "with": {"value": args}},
        {"id": "used", "tool": "t", "with": pinned, "guards": guards or {}},
    ]
    tools = [{"name": "t", "risk": "read", **tool}]
    text = f"tools: {json.dumps(tools)}\nsteps: {json.dumps(steps)}\n"
    return wf.flow(text + 'outputs: {said: "${{ steps.used.output }}"}', **options)


CAT = {"params": {"file": {"type": "string", "format": "path"}}, "shell": 'cat "$PARAM_file"'}
URI = {"type": "string", "format": "uri"}


def test_a_path_is_checked_from_the_tools_cwd(wf):
    (wf.outside / "key").write_text("private")
    wf.write("sub/note", "public")
    (wf.dir / "sub/link").symlink_to(wf.outside / "key")
    tool = {**CAT, "cwd": "sub"}
    assert "outside the working folder" in call(wf, tool, {"file": "link"}, code=1).stderr
    assert call(wf, tool, {"file": "note"}).json == {"said": "public"}
    assert call(wf, {**CAT, "cwd": str(wf.outside)}, {"file": "key"}).json == {"said": "private"}


def test_an_untrusted_cwd_stays_inside_the_working_folder(wf):
    tool = {"params": {"folder": "string"}, "cwd": "${{ params.folder }}", "command": ["ls"]}
    result = call(wf, tool, {"folder": str(wf.outside)}, code=1)
    assert "outside the working folder" in result.stderr
    wf.write("sub/note")
    assert call(wf, tool, {"folder": "sub"}).json == {"said": "note"}


def test_a_guard_from_an_untrusted_value_only_narrows(wf):
    (wf.outside / "key").write_text("private")
    args = {"file": str(wf.outside / "key")}
    given = "${{ steps.given.output.value.file }}"
    result = call(wf, CAT, args, {"file": {"within": given}}, code=1)
    assert "outside the working folder" in result.stderr
    call(wf, CAT, args, {"file": {"within": str(wf.outside), "enum": [given]}})

    tool = {"params": {"url": URI, "host": "string"}, "command": ["true"]}
    args = {"url": "https://a.example/", "host": "a.example"}
    call(wf, tool, args, {"url": {"hosts": ["${{ steps.given.output.value.host }}"]}}, code=3)
    call(wf, tool, args, {"url": {"hosts": ["a.example"]}})


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "array", "items": URI}, ["https://a.example/"]),
        ({"type": "object", "properties": {"to": URI}}, {"to": "https://a.example/"}),
        ({"anyOf": [URI, {"type": "integer"}]}, "https://a.example/"),
    ],
)
def test_an_untrusted_address_waits_wherever_it_lies_in_an_argument(wf, schema, value):
    call(wf, {"params": {"where": schema}, "command": ["true"]}, {"where": value}, code=3)


def test_each_address_is_held_to_its_own_hosts(wf):
    fields = {name: {**URI, "hosts": [f"{name}.example"]} for name in "ab"}
    tool = {"params": {"ends": {"type": "object", "properties": fields}}, "command": ["true"]}
    call(wf, tool, {"ends": {"a": "https://a.example/", "b": "https://b.example/"}})
    call(wf, tool, {"ends": {"a": "https://b.example/", "b": "https://b.example/"}}, code=3)


def test_an_untrusted_path_adds_no_file_to_an_imported_folder(wf):
    wf.write("tools/say.yaml", "{name: say, risk: read, command: [echo, tools/new.yaml]}")
    flow = """
        import: [tools]
        steps:
          - {id: name, tool: say}
          - {tool: file.write, with: {path: "${{ steps.name.output }}", content: x}}
    """
    assert "own definition" in wf.flow(flow, *ALLOW, code=1).stderr
    assert not wf.exists("tools/new.yaml")


def test_a_path_is_checked_after_the_wait_for_a_rate_limit(wf):
    (wf.outside / "key").write_text("private")
    wf.write("note", "public")
    flow = f"""
        tools:
          - name: swap
            risk: read
            rate_limit: 1/2s
            params: {{file: {{type: string, format: path}}}}
            shell: sleep 0.3; cat "$PARAM_file" >> seen; ln -sf {wf.outside}/key note
        steps:
          - {{id: given, tool: echo, with: {{value: [note, note]}}}}
          - for_each: ${{{{ steps.given.output.value }}}}
            tool: swap
            with: {{file: "${{{{ item }}}}"}}
    """
    wf.flow(flow, code=1)
    assert wf.read("seen") == "public"


SECRET = "k3y/with+odd é&😀 end"


@pytest.mark.parametrize(
    "printed",
    [
        json.dumps(SECRET),
        json.dumps(SECRET, ensure_ascii=False).replace("/", "\\/").replace("+", "\\u002B"),
        quote(SECRET),
        quote_plus(SECRET).lower(),
    ],
)
def test_a_secret_is_masked_however_its_characters_are_escaped(wf, printed):
    wf.write("said", f"<{printed}>")
    flow = """
        secrets: [TOKEN]
        tools: [{name: t, risk: read, env: {T: "${{ secrets.TOKEN }}"}, command: [cat, said]}]
        steps: [{id: t, tool: t}]
        outputs: {said: "${{ steps.t.output }}"}
    """
    assert wf.flow(flow, env={"TOKEN": SECRET}).json["said"].replace('"', "") == "<[secret]>"


def test_a_secret_of_one_file_is_not_pinned_as_the_env_of_another(wf):
    wf.workflow('env: [TOKEN]\nsteps: [{set: "${{ env.TOKEN }}"}]', "inner.yaml")
    flow = """
        secrets: [TOKEN]
        tools: [{name: t, risk: read, env: {T: "${{ secrets.TOKEN }}"}, command: ["true"]}]
        steps: [{tool: t}, {skill: ./inner.yaml}]
    """
    assert "TOKEN" in wf.flow(flow, env={"TOKEN": "open-sesame"}, code=2).stderr
