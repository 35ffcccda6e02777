"""`http` and `command` as steps: each is judged as a toolspec and a call of it would be."""

import base64

import pytest
from http_apis import stored_bytes
from servers import Response


@pytest.fixture(autouse=True)
def address(wf, api):
    wf.env["API"] = api.url


def told(value):
    """A step `told` whose output.value is that, and is not trusted."""
    return f'{{id: told, tool: echo, with: {{value: "{value}"}}}}'


def test_a_request_reads_inputs_steps_items_and_definitions(wf, api):
    api.respond = lambda sent: {"rows": [{"n": 1}, {"n": 2}, {"n": 3}]}
    result = wf.flow(
        """
        env: [API]
        inputs: {repo: string, least: integer, note: {type: string, optional: true}}
        define: {base: "${{ env.API + '/v1' }}", floor: "${{ inputs.least }}"}
        steps:
          - {id: tag, set: "a&b"}
          - {id: never, when: false, set: 1}
          - id: get
            for_each: [x/y]
            http:
              url: ${{ base }}/${{ split(inputs.repo, '/') }}/${{ item }}?l=${{ steps.tag.output }}
              query: {note: "${{ inputs.note }}", day: "${{ len(run.date) }}"}
              output: ${{ filter(response.body.rows, r => r.n >= (steps.never.output ?? floor)) }}
          - id: post
            http:
              url: ${{ base }}/in
              json: {rows: "${{ steps.get.output[0] }}", note: "${{ inputs.note }}", none: null}
          - {id: skipped, http: {url: "${{ base }}/${{ steps.never.output }}"}}
          - id: skipped-too
            http: {url: "${{ base }}/a", output: "${{ [response.status, steps.never.output] }}"}
        allow: [post]
        """,
        "repo=a/b",
        "least=2",
        "--json",
    )
    assert [sent.target for sent in api.requests] == ["/v1/a/b/x%2Fy?l=a%26b&day=10", "/v1/in"]
    assert api.requests[1].json == {"rows": [{"n": 2}, {"n": 3}], "none": None}
    assert result.statuses["skipped"] == result.statuses["skipped-too"] == "skipped"
    assert result.steps["get"]["kind"] == "http"


@pytest.mark.parametrize(
    ("step", "risk"),
    [
        ("http: {url: URL}", "read"),
        ("http: {url: URL, method: head}", "read"),
        ("http: {url: URL, form: {}}", "write"),
        ("http: {url: URL, method: DELETE}", "write"),
        ("http: {url: URL, json: {}}, risk: read", "read"),
        ("command: [date]", "write"),
        ("command: [date], risk: destructive", "destructive"),
    ],
)
def test_its_risk(wf, step, risk):
    flow = wf.workflow(f"steps: [{{id: s, {step.replace('URL', 'https://example.com')}}}]")
    [tool] = wf("explain", flow, "--json").json["tools"]
    assert (tool["name"], tool["risk"]) == ("s", risk)


def test_an_effect_waits_unless_it_is_allowed_by_its_id(wf, api):
    flow = wf.workflow("""
        env: [API]
        inputs: {cents: integer}
        steps:
          - id: pay
            http: {url: "${{ env.API }}/pay", json: {amount: "${{ inputs.cents }}"}}
            guards: {amount: {type: integer, maximum: 1000}}
            undo: {tool: ledger, with: {line: "back ${{ args.amount }}"}}
        allow: [{tool: pay, when: "${{ params.amount <= 100 }}"}, ledger]
    """)
    wf(flow, "cents=100")
    [request] = wf(flow, "cents=101", "--json", code=3).json["pending"]
    assert (request["tool"], request["args"]) == ("pay", {"amount": 101})
    assert request["action"] == f'POST {api.url}/pay\n{{"amount":101}}'
    wf(flow, "cents=102", "--allow=pay")
    assert wf(flow, "cents=1", "--deny=pay", "--json", code=1).json["error"]["kind"] == "denied"
    assert wf(flow, "cents=1001", "--allow=pay", "--json", code=1).json["error"]["kind"] == "guard"
    wf("approve", request["id"])
    wf("resume", "r2")
    assert [sent.json["amount"] for sent in api.requests] == [100, 102, 101]
    wf("rollback", "r1")
    assert wf.ledger == ["back 100"]


@pytest.mark.parametrize("rest", ["", "/orders"])
def test_a_url_that_is_not_trusted_is_held_to_hosts(wf, api, rest):
    def run(source, guards="{}", **options):
        step = f'{{http: {{url: "${{{{ {source} }}}}{rest}"}}, guards: {guards}}}'
        flow = f"inputs: {{url: string}}\nsteps: [{told(api.url)}, {step}]"
        return wf.flow(flow, f"url={api.url}/", **options)

    assert "no `hosts` guard names" in run("steps.told.output.value", code=3).stderr
    run("steps.told.output.value", "{url: {hosts: [example.com]}}", code=3)
    assert not api.requests
    run("steps.told.output.value", "{url: {hosts: [127.0.0.1]}}")
    run("inputs.url")
    assert [sent.target for sent in api.requests] == [rest or "/"] * 2


def test_secrets_stay_out_of_the_journal(wf, api):
    wf.env["KEY"] = "k3y-0192837465"
    api.respond = lambda sent: Response(sent.headers["x-mixed"], 400)
    wf.flow(
        """
        env: [API]
        secrets: [KEY]
        inputs: {user: string, word: string}
        steps:
          - id: shown
            command: [printenv, K]
            env: {K: "${{ secrets.KEY }}"}
            risk: read
          - http:
              url: ${{ env.API }}/${{ steps.shown.output }}
              headers: {X-Mixed: "${{ base64(inputs.user + ':' + secrets.KEY) }}"}
              auth: {bearer: "${{ inputs.word }}"}
        """,
        "user=me",
        "word=w0rd-5647382910",
        code=1,
    )
    [sent] = api.requests
    mixed = base64.b64encode(b"me:k3y-0192837465")
    assert (sent.target, sent.headers["x-mixed"]) == ("/%5Bsecret%5D", mixed.decode())
    assert sent.headers["authorization"] == "Bearer w0rd-5647382910"
    assert not any(text in stored_bytes(wf) for text in [mixed, b"0192837465", b"5647382910"])


def test_a_command_takes_words_and_gives_text_or_json(wf):
    result = wf.flow("""
        steps:
          - {id: words, set: ["a b", "c; touch marker"]}
          - {id: text, command: [printf, "%s|", "${{ steps.words.output }}", 1.10]}
          - {id: silent, command: [cat]}
          - id: value
            command: [cat]
            stdin: {n: "${{ len(steps.text.output) }}"}
            returns: object
        allow: [text, silent, value]
        outputs: {all: "${{ [steps.text.output, steps.silent.output, steps.value.output.n] }}"}
    """)
    assert result.json == {"all": ["a b|c; touch marker|1.10|", "", 25]}


@pytest.mark.parametrize(
    ("value", "step", "said"),
    [
        ("-n", 'command: [echo, "VALUE"]', "starts with"),
        ("../outside/key", 'command: [cat, "VALUE"]', "outside the working folder"),
        (
            "../outside/key",
            'http: {url: "${{ env.API }}/a", file: "./VALUE"}',
            "outside the working",
        ),
        (".env", 'http: {url: "${{ env.API }}/a", multipart: {a: {file: "VALUE"}}}', "hidden"),
        ("..", 'http: {url: "${{ env.API }}/a/VALUE"}', "another path"),
    ],
)
def test_what_is_not_trusted_stays_data(wf, api, value, step, said):
    (wf.outside / "key").write_text("x")
    step = step.replace("VALUE", "${{ steps.told.output.value }}")
    flow = f"env: [API]\nsteps: [{told(value)}, {{{step}}}]"
    assert said in wf.flow(flow, "--allow=write", code=1).stderr
    assert not api.requests


def test_a_download_can_be_uploaded_and_the_run_replayed(wf, api):
    api.script(Response(b"\x00\x01", headers={"Content-Type": "image/png"}))
    wf.flow("""
        env: [API]
        steps:
          - {id: get, http: {url: "${{ env.API }}/a.png"}}
          - id: put
            http: {method: PUT, url: "${{ env.API }}/b", file: "${{ steps.get.output.path }}"}
        allow: [put]
    """)
    assert (api.requests[1].headers["content-type"], api.requests[1].body) == ("image/png", b"\0\1")
    wf("record", "r1")
    wf("test", "flow.test.yaml")
    assert len(api.requests) == 2


def test_the_files_of_a_part_can_be_written_as_a_list(wf, api):
    wf.write("a.txt", "first")
    wf.write("2.txt", "second")
    step = '{http: {url: "${{ env.API }}/a", multipart: {f: {file: [a.txt, "${{ 1 + 1 }}.txt"]}}}}'
    wf.flow(f"env: [API]\nsteps: [{step}]", code=3)
    assert [file["bytes"] for file in wf.pending()[0]["files"]] == [5, 6]
    wf("approve", "r1.1")
    wf("resume")
    assert api.requests[0].body.count(b'name="f"') == 2 and b"second" in api.requests[0].body


def test_explain_follows_a_models_text_into_a_step(wf):
    flow = wf.workflow("""
        steps:
          - {id: say, llm: Say hello.}
          - id: post
            http: {url: "https://example.com/in", json: {text: "${{ steps.say.output }}"}}
    """)
    [warning] = wf("explain", flow, "--json", code=None).json["warnings"]
    assert (warning["tool"], warning["param"], warning["trail"]) == ("post", "text", ["say"])
    assert "http" in wf("graph", flow).stdout


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ('command: ["${{ inputs.a }}"]', "cannot choose the program"),
        ('command: [sh, -c, "echo ${{ inputs.a }}"]', "would be run as code"),
        ('command: [echo, "${{ secrets.KEY }}"]', "a secret cannot be used here"),
        ('command: [echo, "${{ inputs.a + secrets.KEY }}"]', "a secret cannot be used here"),
        ('http: {url: "https://${{ inputs.a }}/x"}', "could change the scheme, host or port"),
        ('http: {url: "${{ inputs.a }}.example.com/x"}', "could change the scheme, host or port"),
        ('http: {url: "https://a.example/${{ inputs.b }}"}', "unknown input 'b'"),
        ('http: {url: "https://a.example/${{ params.a }}"}', "a workflow reads 'inputs'"),
        ('http: {url: "https://a.example/${{ inputs.a.b }}"}', "has no field"),
        ('http: {url: "https://a.example/", query: "${{ inputs.a }}"}', "must be an object"),
        ('http: {url: "https://a.example/", output: "${{ [response, steps.no.output] }}"}', "'no'"),
        ('http: {url: "https://a.example/"}, guards: {url: {}}', "has no parameter 'url'"),
        ("http: https://a.example/", "write http: {url: ...}"),
        ("id: echo, command: [echo]", "the name of a tool"),
        ("id: write, command: [rm], risk: destructive", "the name of a risk"),
    ],
)
def test_a_wrong_step_does_not_start(wf, step, said):
    flow = wf.workflow(f"secrets: [KEY]\ninputs: {{a: string}}\nsteps: [{{{step}}}]")
    stderr = wf("check", flow, code=2).stderr
    assert said in stderr and stderr.count(": error: ") == 1
