"""Command, shell and HTTP tools: what goes in, what comes out, and what is kept secret."""

import json
import time

import pytest
from driver import is_alive
from places import SANITIZED
from servers import Response

AWKWARD = 'a; touch marker $(touch marker) "q" \\ \n${{ run.id }} é'


def call(wf, tool, *args, top="", **options):
    """Calls the tool whose keys, beside its name, are the YAML flow mapping `tool`."""
    risk = "" if "risk:" in tool else "risk: read, "
    wf.write("tool.yaml", f"{top}\ntools: [{{name: it, {risk}{tool}}}]\n".encode())
    return wf("call", "it", "--import", "tool.yaml", *args, **options)


def error_of(wf, tool, *args, **options):
    return call(wf, tool, *args, "--json", code=1, **options).json["error"]


@pytest.mark.parametrize(
    "backend",
    [
        'command: [printf, "%s", "${{ params.text }}"]',
        """shell: 'printf %s "$PARAM_text"'""",
        'command: [cat], stdin: "${{ params.text }}"',
        'command: [printenv, TEXT], env: {TEXT: "${{ params.text }}"}',
    ],
)
def test_an_argument_stays_one_literal_value(wf, backend):
    result = call(wf, "params: {text: {type: string}}, " + backend, f"text={AWKWARD}")
    assert result.json == AWKWARD
    assert not wf.exists("marker")


def test_a_big_integer_stays_exact_all_the_way(wf):
    big = 3544790567247868102
    flow = wf.workflow("""
        inputs: {id: {type: integer}}
        tools:
          - name: argv
            risk: write
            params: {id: {type: integer}}
            command: [expr, "${{ params.id }}"]
        steps:
          - {id: through, tool: echo, with: {value: "${{ inputs.id }}"}}
          - {id: argv, tool: argv, with: {id: "${{ steps.through.output.value }}"}}
        outputs: {number: "${{ steps.through.output.value }}", text: "${{ steps.argv.output }}"}
    """)
    assert wf(flow, f"id={big}", "--json", code=3).json["pending"][0]["args"] == {"id": big}
    wf("approve", "r1.1")
    assert wf("resume").json == {"number": big, "text": str(big)}


def test_yes_no_and_on_are_strings(wf):
    tool = "params: {a: {enum: [Yes, No, on]}}, returns: {type: object}, command: [cat]"
    for word in ["Yes", "No", "on"]:
        assert call(wf, tool, f"a={word}").json == {"a": word}
    call(wf, tool, "a=true", code=2)


def test_a_nul_in_text_is_kept(wf):
    assert call(wf, r"""shell: 'printf "a\000b\n"'""").json == "a\0b"
    assert wf.show()["outputs"] == {"output": "a\0b"}


@pytest.mark.parametrize("printed", [b"caf\xe9\n", b"caf\xed\xa0\x80", b"caf\xc3"])
def test_text_that_is_not_utf8_fails_only_where_it_is_read(wf, printed):
    wf.write("printed", printed)
    assert "not UTF-8 text, at byte 4" in error_of(wf, "command: [cat, printed]")["message"]
    tools = "tools: [{name: it, risk: write, command: [cat, printed]}]\nallow: [it]\n"
    wf.flow(tools + "steps: [{tool: it}]")
    wf.flow(tools + "steps: [{id: a, steps: [{tool: it}]}, {set: '${{ steps.a.output }}'}]", code=1)


@pytest.mark.parametrize("printed", [rb'"\ud800"', b'"\xff"', b"{} more", b'{"a":1,"a":2}', b""])
def test_bad_json_fails_the_step(wf, printed):
    wf.write("printed", printed)
    assert error_of(wf, "returns: {}, command: [cat, printed]")["kind"] == "output"


def test_output_outside_returns_fails_the_step(wf):
    assert error_of(wf, "returns: {type: object}, command: [echo, '1']")["kind"] == "output"


def test_endless_output_fails_at_max_output(wf):
    limit = [] if SANITIZED else ["prlimit", "--data=400000000"]
    error = error_of(wf, "command: [yes]", prefix=limit)
    assert error["kind"] == "output" and "max_output" in error["message"] + error["hint"]


def test_a_huge_argument_suggests_stdin(wf):
    wf.write("in.json", {"text": "x" * 200 * 1024})
    tool = 'params: {text: {type: string}}, command: [echo, "${{ params.text }}"]'
    error = error_of(wf, tool, "--inputs", "in.json")
    assert "stdin" in error["message"] + error["hint"]


def test_a_timeout_ends_the_whole_process_tree(wf):
    tool = "timeout: 1s, shell: 'sleep 600 & echo $! $$ > pids; wait'"
    assert error_of(wf, tool)["kind"] == "timeout"
    pids = wf.read("pids").split()
    assert len(pids) == 2 and not any(is_alive(pid) for pid in pids)


def test_a_missing_program_is_named(wf):
    result = call(wf, "command: [./not-there]", code=None)
    assert result.code in (1, 2) and "not-there" in result.stderr


def test_ok_exit_and_cwd(wf):
    wf.write("sub/here.txt", "here")
    assert call(wf, "shell: 'cat here.txt; exit 4', cwd: sub, ok_exit: [0, 4]").json == "here"
    assert "4" in error_of(wf, "shell: 'exit 4'")["message"]


def test_a_program_is_found_beside_its_file_and_runs_in_the_working_folder(wf):
    wf.write("lib/where", "#!/bin/sh\npwd\n", 0o755)
    wf.write("lib/tools.yaml", "- {name: where, risk: read, command: [./where]}\n")
    assert wf("call", "where", "--import", "lib").json == str(wf.dir.resolve())


@pytest.mark.parametrize(
    ("inherit", "seen"), [("false", set()), ("[ONE]", {"ONE"}), ("true", {"ONE", "TWO"})]
)
def test_a_tool_sees_only_the_environment_that_it_declares(wf, inherit, seen):
    output = call(wf, f"command: [env], inherit_env: {inherit}", env={"ONE": 1, "TWO": 2}).json
    names = {line.partition("=")[0] for line in output.splitlines()}
    assert names & {"ONE", "TWO"} == seen
    assert {"PATH", "WFRUN_IDEMPOTENCY_KEY", "WFRUN_ARTIFACTS"} <= names


def test_hints_say_what_to_try(wf):
    tool = "shell: 'echo quota exceeded >&2; exit 1', hints: {'quota': Wait for an hour.}"
    assert "hint: Wait for an hour." in call(wf, tool, code=1).stderr
    tool = """shell: 'printf "broken\\nhint: mend it\\n" >&2; exit 1'"""
    assert error_of(wf, tool)["hint"] == "mend it"


def test_summary_is_the_tools_own(wf):
    tool = "command: [echo, '[1,2]'], returns: {type: array}, summary: '${{ len(output) }} rows'"
    assert call(wf, tool, "--json").steps["call"]["summary"] == "2 rows"


def test_rate_limit_spaces_calls_out(wf):
    started = time.monotonic()
    wf.flow("""
        tools: [{name: tick, risk: read, rate_limit: 5/s, command: ["true"]}]
        steps: [{for_each: "${{ range(6) }}", tool: tick}]
    """)
    assert time.monotonic() - started >= 0.19


def test_http_values_are_encoded_for_where_they_land(wf, api):
    api.script({"id": 7})
    tool = (
        "params: {text: {type: string}, part: {type: string}}, returns: {type: object}, http: {"
        f'url: "{api.url}'
        '/notes/${{ params.part }}/add", query: {q: "${{ params.text }}"},'
        'headers: {X-Part: "${{ params.part }}"}, json: {text: "${{ params.text }}"}}'
    )
    assert call(wf, tool, f"text={AWKWARD}", "part=../a?b#c").json == {"id": 7}
    [request] = api.requests
    assert (request.method, request.path) == ("POST", "/notes/..%2Fa%3Fb%23c/add")
    assert request.query == {"q": AWKWARD} and request.json == {"text": AWKWARD}
    assert request.headers["idempotency-key"]
    call(wf, tool, "text=a", "part=a\r\nX-Admin: 1", code=1)
    call(wf, tool, "text=a", "part=..", code=1)
    assert len(api.requests) == 1


def test_a_refused_http_write_fails_the_run_and_names_the_step(wf, model, api):
    model.script("A title")
    api.script(Response({"error": "title is taken"}, 422))
    flow = wf.workflow("""
        env: [API]
        tools:
          - name: post
            risk: write
            params: {title: {type: string}}
            http: {url: "${{ env.API }}/posts", json: {title: "${{ params.title }}"}}
        steps:
          - {id: title, llm: Write a title.}
          - {id: publish, tool: post, with: {title: "${{ steps.title.output }}"}}
    """)
    wf.env["API"] = api.url
    error = wf(flow, "--allow", "post", "--json", code=1).json["error"]
    assert (error["kind"], error["step"]) == ("http", "publish")
    assert "422" in error["message"] and "title is taken" in error["message"]
    wf("resume")
    assert (len(model.requests), len(api.requests)) == (1, 2)


@pytest.mark.parametrize(
    "trouble", [Response(status=503), Response(drop=True)], ids=["5xx", "lost"]
)
@pytest.mark.parametrize("idempotent", [True, False])
def test_an_unanswered_http_write_is_sent_again_only_if_idempotent(wf, api, trouble, idempotent):
    api.script(trouble)
    tool = {"name": "post", "risk": "write", "idempotent": idempotent}
    tool["http"] = {"method": "POST", "url": api.url}
    steps = "steps: [{tool: post, retry: {backoff: 1ms}, on_error: continue}]"
    wf.flow(f"tools: [{json.dumps(tool)}]\n{steps}", "--allow=post", code=0 if idempotent else 3)
    keys = [request.headers["idempotency-key"] for request in api.requests]
    assert keys == keys[:1] * (2 if idempotent else 1)
    assert [request["kind"] for request in wf.pending()] == ([] if idempotent else ["in_doubt"])


def test_a_secret_reaches_its_tool_and_nothing_else(wf, model, api):
    secret = "s3cr3t-Tok3n-value"
    wf.env |= {"TOKEN": secret, "EMPTY": "", "API": api.url}
    model.script("fine")
    api.respond = lambda request: Response("bad " + request.headers["authorization"], 401)
    flow = wf.workflow("""
        env: [API]
        secrets: [TOKEN, EMPTY]
        tools:
          - name: leak
            risk: read
            env: {T: "${{ secrets.TOKEN }}", E: "${{ secrets.EMPTY ?? '' }}"}
            inherit_env: [OPENAI_API_KEY]
            shell: echo "a $T b$E $OPENAI_API_KEY"; echo "$T" >&2
          - name: post
            risk: write
            http:
              method: POST
              url: ${{ env.API }}/in
              headers: {Authorization: "Bearer ${{ secrets.TOKEN }}"}
        steps:
          - {id: leak, tool: leak}
          - {id: tell, llm: "It said ${{ steps.leak.output }}"}
          - {id: post, tool: post}
    """)
    results = [wf(flow, code=3), wf("pending"), wf("approve", "r1.1"), wf("resume", code=1)]
    results += [
        wf("logs"),
        wf("show", "--json"),
        wf("show", "r1", "leak"),
        wf("show", "r1", "post"),
    ]
    assert api.requests[0].headers["authorization"] == f"Bearer {secret}"
    assert "It said a [secret] b [secret]" in model.requests[0].text
    seen = [(result.stdout + result.stderr).encode() for result in results]
    seen += [path.read_bytes() for path in (wf.dir / ".wfrun").rglob("*") if path.is_file()]
    for hidden in [secret, wf.env["OPENAI_API_KEY"]]:
        assert not any(hidden.encode() in text for text in [*seen, model.requests[0].body])


def test_a_secret_is_masked_where_json_escapes_it(wf):
    wf.write("printed", json.dumps({"token": 'pa"ss/wörd-123'}))
    tool = "command: [cat, printed], returns: {}, env: {T: '${{ secrets.TOKEN }}'}"
    result = call(wf, tool, top="secrets: [TOKEN]", env={"TOKEN": 'pa"ss/wörd-123'})
    assert result.json == {"token": "[secret]"}


def test_a_missing_secret_is_refused_by_name(wf):
    tool = "command: [env], env: {T: '${{ secrets.TOKEN }}'}"
    assert "TOKEN" in call(wf, tool, top="secrets: [TOKEN]", code=2).stderr
