"""Images and PDFs for a model: `attach`, and the images that tools make."""

import base64
import json

import pytest
from documents import locked_pdf, pdf, png
from servers import Call, error, streamed
from streams import FORMATS, Turn, settings
from test_mcp_client import scripted, write
from wire_rules import files_in

LOOK = """
steps: [{id: look, llm: What is this?, attach: [scan]}]
outputs: {said: "${{ steps.look.output }}"}
"""
CAMERA = """
tools:
  - name: camera
    description: Takes a picture.
    risk: read
    shell: cp shot.png "$WFRUN_ARTIFACTS/" && echo taken
"""
AGENT = "steps: [{id: look, agent: What is this?, tools: [camera], attach: FILES}]"
SHOOT = Turn(calls=[("c1", "camera", "{}")], thought="ponder")


def shown(request):
    return [data for _, data in files_in(request.json)]


@pytest.mark.parametrize("form", FORMATS)
def test_an_agent_is_shown_its_files_and_the_images_of_its_tools(wf, api, form):
    large = png(1) + bytes(range(256)) * 400
    files = {"photo.pdf": large} | ({} if form == "ollama" else {"scan": pdf("Total 7")})
    for name, content in {**files, "shot.png": png(2)}.items():
        wf.write(name, content)
    api.script(streamed(form, SHOOT), streamed(form, Turn(("A cat.",))))
    flow = settings(form, api.url) + CAMERA + AGENT.replace("FILES", json.dumps(list(files)))
    report = wf.flow(flow, "--json").json
    assert [shown(request) for request in api.requests] == [
        [*files.values()],
        [*files.values(), png(2)],
    ]
    stored = sorted(artifact["path"].rpartition("/")[2] for artifact in report["artifacts"])
    assert stored == sorted(["photo.pdf.png", "shot.png", "scan.pdf"][: len(files) + 1])
    state = b"".join(file.read_bytes() for file in (wf.dir / ".wfrun").glob("state.db*"))
    assert base64.b64encode(large)[300:400] not in state


def test_fill_and_route_show_them_too_and_nulls_are_skipped(wf, model):
    wf.write("a.png", png())
    model.script({"line": "x"}, {"line": "y"}, "Hi")
    wf.flow("""
        inputs: {photo: {type: string, optional: true}}
        steps:
          - {id: a, tool: ledger.read, fill: [line], attach: a.png}
          - {id: b, route: Note it., tools: [ledger.read], attach: [a.png, null], needs: a}
          - {llm: Hello, attach: ["${{ inputs.photo }}"], needs: b}
    """)
    assert [shown(request) for request in model.requests] == [[png()], [png()], []]
    assert len(list(wf.dir.glob(".wfrun/runs/*/artifacts/**/*.png"))) == 1


def test_an_answer_is_known_by_the_content(wf, model):
    flow = wf.workflow(LOOK.replace("}]", "}, {ask: Fine?, needs: look}]", 1))
    wf.write("scan", png(1))
    model.script("One.", "Two.")
    wf(flow, code=3)
    wf.write("scan", png(2))
    assert "has changed" in wf("resume", "r1", code=3).stderr
    assert len(model.requests) == 1
    wf("resume", "r1", "--edited", code=3)
    assert shown(model.requests[1]) == [png(2)]
    wf.remove("scan")
    wf("answer", wf.pending()[0]["id"], "yes", code=None)
    assert wf("resume", "r1").json == {"said": "Two."} and len(model.requests) == 2
    wf("record", "r1")
    wf("test", flow)


def test_a_killed_agent_goes_on_with_the_copy(wf, model):
    wf.write("scan", png())
    model.script(Call("ledger.read", {"line": "a"}), "Done.")
    flow = wf.workflow("steps: [{agent: Note it., tools: [ledger.read], attach: [scan]}]")
    wf.crash_at("a", flow)
    wf.remove("scan")
    wf("resume", "r1")
    assert [shown(request) for request in model.requests] == [[png()], [png()]]


REFUSED = {
    "not a PNG, JPEG, GIF, WebP or PDF": ("chat", lambda: b"<svg/>"),
    "it is empty": ("chat", bytes),
    "its end is missing": ("chat", lambda: pdf("x")[:-200]),
    "needs a password": ("chat", locked_pdf),
    "too large": ("chat", lambda: png() + bytes(20 << 20)),
    "5 MiB that anthropic takes": ("anthropic", lambda: png() + bytes(5 << 20)),
    "ollama takes no application/pdf": ("ollama", lambda: pdf("x")),
}


@pytest.mark.parametrize("said", REFUSED)
def test_what_cannot_be_sent_is_refused_before_any_call(wf, api, said):
    form, content = REFUSED[said]
    wf.write("scan", content())
    result = wf.flow(settings(form, api.url) + LOOK, "--json", code=1)
    assert said in result.stderr and result.json["usage"]["model_calls"] == 0 and not api.requests
    wf.write("scan", png())
    api.script(streamed(form, Turn(("A dot.",))))
    assert wf("resume", "r1").json == {"said": "A dot."}


def test_an_untrusted_path_is_held_to_the_guards(wf, model):
    outside = wf.outside / "a.png"
    outside.write_bytes(png())
    wf.write(".private/a.png", png())
    (wf.dir / "link.png").symlink_to(outside)
    flow = wf.workflow("""
        inputs: {path: {type: string}}
        steps:
          - {id: found, tool: echo, with: {value: "${{ inputs.path }}"}}
          - {llm: Look., attach: ["${{ steps.found.output.value }}"]}
    """)
    for path, said in {
        outside: "outside the working folder",
        "link.png": "outside the working folder",
        ".private/a.png": "hidden",
        "none.png": "No such file",
        ".": "not an ordinary file",
    }.items():
        assert said in wf(flow, f"path={path}", code=1).stderr
    model.script("A dot.")
    wf.flow(f"steps: [{{llm: Look., attach: ['{outside}']}}]")
    assert len(model.requests) == 1


def test_check_holds_attach_to_paths(wf):
    assert "attach" in wf("check", wf.workflow(LOOK.replace("[scan]", "[7]")), code=2).stderr


def test_a_model_that_cannot_see_fails_only_what_the_author_attached(wf, model):
    blind = error(500, "image input is not supported - hint: you may need to provide the mmproj")
    wf.write("scan", png())
    model.script(blind)
    assert "file.text" in wf.flow(LOOK, code=1).stderr
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png(3)).decode()}
    call = Call("box.act", {"deed": "reply", "with": {"result": {"content": [image]}}})
    model.script(call, blind, "Nothing.")
    wf(write(wf, scripted(risk="read"), {"agent": "Look.", "tools": ["box.act"]}))
    assert [shown(request) for request in model.requests[1:]] == [[], [png(3)], []]
