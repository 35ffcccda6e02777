"""Secrets reach their tools and nothing else; keys and requests go only where they should."""

import base64
import json
import stat

import pytest
from servers import Call, ModelServer, RecordingServer, Response, completion, tls_context

TOKEN = "tk9-Zq81LmPx02VbNw73HsKd"
KEY = "sk-live-Ab12Cd34Ef56Gh78"

TOOLS = """
tools:
  - {name: login, risk: read, returns: {type: object}, command: [cat, login.json]}
  - name: fetch
    risk: read
    returns:
      type: object
      properties:
        grants: {type: array, items: {type: object, properties: {code: {secret: true}}}}
    command: [cat, login.json]
  - name: use
    risk: write
    params: {with: {type: string}}
    shell: printf '%s\\n' "$PARAM_with" >> used.txt; echo "used $PARAM_with" | tee /dev/stderr
"""


def stored(wf):
    return b"".join(path.read_bytes() for path in (wf.dir / ".wfrun").rglob("*") if path.is_file())


def assert_hidden(wf, secret, results=(), model=None, run="r1"):
    steps = [step["id"] for step in wf.show(run)["steps"]]
    looks = [wf("logs", run), wf("show", run, "--json"), wf("pending", "--json")]
    looks += [wf("show", run, step) for step in steps]
    for result in [*results, *looks]:
        assert secret not in result.stdout + result.stderr
    assert secret.encode() not in stored(wf)
    assert not any(secret.encode() in request.body for request in (model.requests if model else []))


@pytest.mark.parametrize(
    ("tool", "output", "path"),
    [
        ("login", {"access_token": TOKEN}, "access_token"),
        ("login", {"data": {"clientSecret": TOKEN, "pad": "x" * 900}}, "data.clientSecret"),
        ("login", {"X-Api-Key": TOKEN}, "['X-Api-Key']"),
        ("fetch", {"grants": [{"code": "other-Code-1"}, {"code": TOKEN}]}, "grants[1].code"),
    ],
)
def test_a_fetched_token_reaches_its_tool_through_a_resume(wf, model, tool, output, path):
    wf.write("login.json", output)
    model.script("fine")
    token = f"${{{{ steps.login.output{'' if path[0] == '[' else '.'}{path} }}}}"
    flow = f"""{TOOLS}
steps:
  - {{id: login, tool: {tool}}}
  - {{id: tell, llm: "It is {token}"}}
  - id: use
    tool: use
    with: {{with: "Bearer {token}"}}
    undo: {{tool: use, with: {{with: "undo {token}"}}}}
outputs: {{said: "${{{{ steps.use.output }}}}"}}
"""
    results = [wf.flow(flow, code=3), wf("pending"), wf("approve", "r1.1")]
    wf.remove("login.json")
    results += [wf("resume"), wf("record", "r1")]
    assert results[3].json == {"said": "used Bearer [secret]"}
    results += [wf("rollback", "r1", "--allow", "use")]
    assert wf.lines("used.txt") == [f"Bearer {TOKEN}", f"undo {TOKEN}"]
    assert_hidden(wf, TOKEN, results, model)
    assert TOKEN not in wf.read("flow.test.yaml")
    wf("test")


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ("{type: string, secret: true, pattern: '^tk9-'}", TOKEN),
        ("{type: string, secret: true}", 'pa"ss wörd/1'),
        ("{type: string, secret: true}", "quince"),
        ("{type: integer, secret: true}", "73918"),
    ],
)
def test_a_secret_input(wf, model, schema, value):
    model.script("fine")
    flow = f"""{TOOLS}
inputs: {{code: {schema}}}
steps:
  - {{id: copy, set: "${{{{ inputs.code }}}}"}}
  - {{id: tell, llm: "The code is ${{{{ steps.copy.output }}}}."}}
  - {{id: use, tool: use, with: {{with: "<${{{{ inputs.code }}}}>"}}}}
outputs: {{code: "${{{{ steps.copy.output }}}}"}}
"""
    results = [wf.flow(flow, f"code={value}", code=3), wf("resume", "--allow", "use")]
    assert results[1].json == {"code": "[secret]"}
    assert wf.lines("used.txt") == [f"<{value}>"]
    assert "The code is [secret]." in model.requests[0].text
    assert_hidden(wf, value, [*results, wf("record", "r1")], model)
    assert value not in wf.read("flow.test.yaml")
    wf("test")


@pytest.mark.parametrize("schema", ["type: string, pattern: '^x$'", "type: integer"])
def test_a_refused_secret_is_not_quoted(wf, schema):
    flow = f"inputs: {{code: {{secret: true, {schema}}}}}\nsteps: [{{set: 1}}]"
    result = wf.flow(flow, f"code={TOKEN}", code=2)
    assert "[secret]" in result.stderr and TOKEN not in result.stderr


@pytest.mark.parametrize("password", ["a", "1", "test", "true", "postgres", "1234"])
def test_a_common_secret_changes_no_other_data(wf, model, password):
    data = {"text": "a test of postgres 1234: true", "word": password, "one": 1, "id": 1234}
    wf.write("login.json", data)
    model.script("fine")
    flow = f"""{TOOLS}
secrets: [DB]
inputs: {{password: string}}
steps:
  - {{id: data, tool: login}}
  - {{id: tell, llm: "${{{{ steps.data.output.text }}}}; log in with ${{{{ inputs.password }}}}"}}
  - {{id: use, tool: use, with: {{with: "${{{{ steps.data.output.text }}}}"}}}}
outputs: {{data: "${{{{ steps.data.output }}}}", password: "${{{{ inputs.password }}}}"}}
"""
    wf.env["DB"] = password
    wf.flow(flow, f"password={password}", code=3)
    assert wf("resume", "--allow", "use").json == {"data": data, "password": "[secret]"}
    assert wf.lines("used.txt") == [data["text"]]
    assert f"{data['text']}; log in with [secret]" in model.requests[0].text
    wf("record", "r1")
    wf("test")


def test_ordinary_names_and_columns_are_no_secrets(wf):
    data = {
        "next_page_token": "Cg8xMjM0NTY3ODkw12",
        "nextToken": "Dg8xMjM0NTY3ODkw34",
        "max_tokens": 4096,
        "token_type": "Bearer",
        "has_password": True,
        "rows": [{"token": "running", "password": "required"}, {"token": "U2", "password": "no"}],
    }
    wf.write("login.json", data)
    flow = TOOLS + 'steps: [{id: a, tool: login}]\noutputs: {all: "${{ steps.a.output }}"}'
    assert wf.flow(flow).json == {"all": data}
    assert not (wf.outside / ".config").exists()


def test_secret_false_keeps_a_usual_name_in_the_open(wf):
    flow = """
        inputs: {password: {type: string, secret: false}}
        steps: [{set: 1}]
        outputs: {shown: "${{ inputs.password }}"}
    """
    assert wf.flow(flow, f"password={TOKEN}").json == {"shown": TOKEN}


@pytest.mark.parametrize(
    "step", ["id: given, returns: {type: string, secret: true}", "id: db_password"]
)
def test_a_secret_answer(wf, step):
    name = step.split(",")[0].removeprefix("id: ")
    flow = f"""{TOOLS}
steps:
  - {{{step}, ask: Which one}}
  - {{id: use, tool: use, with: {{with: "${{{{ steps.{name}.output }}}}"}}}}
"""
    results = [wf.flow(flow, "--allow", "use", code=3), wf("answer", "r1.1", TOKEN, "--json")]
    results += [wf("resume")]
    terminal = wf.terminal("flow.yaml", "--allow", "use")
    terminal.reply("Answer", TOKEN)
    assert_hidden(wf, TOKEN, [*results, terminal.wait()])
    assert wf.lines("used.txt") == [TOKEN, TOKEN]


@pytest.mark.parametrize("source", ["env.PLAIN", "inputs.plain", "steps.text.output"])
def test_what_lands_in_a_header_is_a_secret_from_the_start(wf, api, source):
    wf.write("text", TOKEN + "\n")
    wf.write(
        "call.yaml",
        f"""
        name: call
        inputs: {{who: string}}
        tools:
          - name: get
            risk: read
            params: {{as: string}}
            http: {{url: "{api.url}/", headers: {{Authorization: "Bearer ${{{{ params.as }}}}"}}}}
        steps: [{{tool: get, with: {{as: "${{{{ inputs.who }}}}"}}}}]
        """,
    )
    flow = f"""
        env: [PLAIN]
        inputs: {{plain: string}}
        tools: [{{name: text, risk: read, command: [cat, text]}}]
        steps:
          - {{id: text, tool: text}}
          - {{id: call, skill: ./call.yaml, with: {{who: "${{{{ {source} }}}}"}}}}
    """
    env = {"PLAIN": TOKEN if source == "env.PLAIN" else "x"}
    result = wf.flow(flow, f"plain={TOKEN if source == 'inputs.plain' else 'x'}", env=env)
    assert api.requests[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert_hidden(wf, TOKEN, [result])


def test_an_agent_passes_a_secret_that_it_never_sees(wf, model):
    wf.write("login.json", {"access_token": TOKEN})
    model.script(
        Call("login", {}),
        Call("use", {"with": "[secret]"}),
        Call("use", {"with": {"$from": "c1_0.output.access_token"}}),
        "done",
    )
    flow = TOOLS + "steps: [{id: work, agent: Log in and use it., tools: [login, use]}]"
    results = [wf.flow(flow, "--allow", "use"), wf("learn", "r1")]
    assert wf.lines("used.txt") == [TOKEN]
    assert "is a mask" in model.requests[2].text
    assert_hidden(wf, TOKEN, results, model)


def test_other_forms_of_a_secret_are_masked(wf):
    raw = TOKEN.encode()
    forms = [base64.b64encode(lead + raw + b"!").decode() for lead in (b"", b"u:", b"user")]
    forms += [raw.hex().upper(), TOKEN[4:], TOKEN.upper(), TOKEN[:12] + "..."]
    wf.write("login.json", {"forms": forms})
    flow = TOOLS + 'steps: [{id: a, tool: login}]\noutputs: {all: "${{ steps.a.output.forms }}"}'
    shown = wf.flow(flow, env={"AWS_SESSION_TOKEN": TOKEN}).json["all"]
    assert all(len(form.replace("[secret]", "")) < 12 for form in shown), shown
    assert not any(form.encode() in stored(wf) for form in forms)


def test_inherited_variables_are_secrets_by_their_names(wf):
    flow = """
        tools: [{name: all, risk: read, inherit_env: true, command: [env]}]
        steps: [{id: all, tool: all}]
    """
    env = {"DEPLOY_TOKEN": TOKEN, "DATABASE_URL": f"postgres://me:{KEY}@db/x"}
    result = wf.flow(flow, env=env)
    assert_hidden(wf, TOKEN, [result])
    assert_hidden(wf, KEY, [result])


def test_a_missing_key_loses_nothing(wf):
    wf.write("login.json", {"password": TOKEN})
    use = '{tool: use, with: {with: "${{ steps.a.output.password }}"}}'
    wf.flow(TOOLS + f"steps: [{{id: a, tool: login}}, {use}]", code=3)
    file = wf.outside / ".config/wfrun/secret.key"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    key = file.read_text()
    file.unlink()
    wf("approve", "r1.1")
    for env in ({}, {"WFRUN_SECRET_KEY": "another"}):
        assert "WFRUN_SECRET_KEY" in wf("resume", env=env, code=2).stderr
    assert wf.show()["status"] == "waiting"
    wf("resume", env={"WFRUN_SECRET_KEY": key})
    assert wf.lines("used.txt") == [TOKEN]


def test_without_a_home_the_key_is_in_the_state(wf):
    del wf.env["HOME"]
    use = '{tool: use, with: {with: "${{ inputs.password }}"}}'
    wf.flow(TOOLS + f"inputs: {{password: string}}\nsteps: [{use}]", f"password={TOKEN}", code=3)
    wf("resume", "--allow", "use")
    assert wf.lines("used.txt") == [TOKEN] and wf.exists(".wfrun/secret.key")


def test_many_tokens_that_begin_alike(wf):
    tokens = [f"eyJhbGciOiJIUzI1NiJ9.{n:06}xQ.sameTail" for n in range(5000)]
    cursor = "eyJhbGciOiJIUzI1NiJ9.00000cursor"
    wf.write("login.json", {"all": [{"access_token": t} for t in tokens], "next": cursor})
    flow = TOOLS + 'steps: [{id: a, tool: login}]\noutputs: {got: "${{ steps.a.output }}"}'
    got = wf.flow(flow).json["got"]
    assert got == {"all": [{"access_token": "[secret]"}] * 5000, "next": cursor}


def test_a_key_that_a_model_echoes_is_masked(wf, model):
    model.script(completion(f"Your key is {KEY}"))
    flow = 'steps: [{id: a, llm: Hi}]\noutputs: {said: "${{ steps.a.output }}"}'
    result = wf.flow(flow, env={"OPENAI_API_KEY": KEY})
    assert result.json == {"said": "Your key is [secret]"}
    assert_hidden(wf, KEY, [result])


def asking(settings):
    return f"models: {{m: {{model: openai/x, {settings}}}}}\nsteps: [{{id: a, llm: Hi, model: m}}]"


def test_a_providers_key_goes_only_to_its_own_address(wf, model):
    wf.env["OPENAI_API_KEY"] = KEY
    model.script("own", "elsewhere")
    wf.flow(asking(f"base_url: '{model.url}/v1/'"))
    wf.flow(asking(f"base_url: '{model.url}/v1/%2e%2e/v2'"))
    assert [request.headers.get("authorization") for request in model.requests] == [
        f"Bearer {KEY}",
        None,
    ]
    with ModelServer() as other:
        other.script(Response({}, 401))
        assert "api_key_env" in wf.flow(asking(f"base_url: '{other.url}'"), code=1).stderr
        assert f"at {other.url}, with no key" in wf("explain", "flow.yaml").stdout
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"):
            flow = asking(f"base_url: '{other.url}', api_key_env: {name}")
            assert name in wf.flow(flow, env={name: KEY}, code=2).stderr
        [request] = other.requests
        assert "authorization" not in request.headers
    wf.workflow("steps: [{id: a, llm: Hi}]")
    [place] = wf("explain", "flow.yaml", "--json").json["models"]
    assert (place["address"], place["key"]) == (f"{model.url}/v1", "OPENAI_API_KEY")


def test_a_tool_cannot_take_a_providers_key_elsewhere(wf, model, api):
    def flow(url):
        return f"""
            secrets: [OPENAI_API_KEY]
            tools:
              - name: get
                risk: read
                http: {{url: "{url}", headers: {{A: "${{{{ secrets.OPENAI_API_KEY }}}}"}}}}
            steps: [{{tool: get}}]
        """

    assert "goes only to" in wf.flow(flow(api.url), code=1).stderr
    assert api.requests == []
    wf.flow(flow(f"{api.url}/v1/models"), env={"OPENAI_BASE_URL": f"{api.url}/v1"})


@pytest.mark.parametrize("own", [None, TOKEN])
def test_an_embedding_server_gets_only_its_own_key(wf, api, own):
    api.respond = lambda _: {"data": [{"embedding": [1, 0]}]}
    wf.env |= {"WFRUN_EMBEDDING_MODEL": "openai/e", "WFRUN_EMBEDDING_BASE_URL": api.url}
    env = {"OPENAI_API_KEY": KEY, "WFRUN_EMBEDDING_API_KEY": own}
    wf("memory", "add", "A lesson.", "--tag", "t", env=env)
    assert api.requests[0].headers.get("authorization") == (own and f"Bearer {own}")


def test_a_trusted_url_is_not_redirected_to_a_private_address_unasked(wf, api):
    with RecordingServer() as other:
        api.respond = lambda _: Response(status=302, headers={"Location": other.url})
        wf.flow(f"steps: [{{tool: http.get, with: {{url: '{api.url}'}}}}]", code=3)
        assert "is a private address" in json.dumps(wf.pending()) and other.requests == []
        wf("approve", "r1.1")
        wf("resume")
        name = f"http://inner.localhost:{other.port}"
        api.respond = lambda _: Response(status=302, headers={"Location": name})
        assert "leads to a private address" in wf("flow.yaml", code=1).stderr
        assert len(other.requests) == 1


def test_a_name_under_hosts_does_not_lead_to_a_private_address(wf, api):
    url = f"http://wiki.localhost:{api.port}/"
    flow = f"""
        steps:
          - {{id: own, tool: http.get, with: {{url: "{url}own"}}}}
          - {{id: found, tool: echo, with: {{value: "{url}found"}}, needs: [own]}}
          - tool: http.get
            with: {{url: "${{{{ steps.found.output.value }}}}"}}
            guards: {{url: {{hosts: [wiki.localhost]}}}}
    """
    assert "WFRUN_PRIVATE_HOSTS" in wf.flow(flow, code=1).stderr
    assert [request.path for request in api.requests] == ["/own"]
    wf("resume", env={"WFRUN_PRIVATE_HOSTS": "db.localhost, wiki.localhost"})
    assert api.requests[-1].path == "/found"


def test_the_server_shows_no_secret_not_even_in_a_file(wf, service):
    flow = """
        inputs: {password: string}
        tools:
          - name: save
            risk: read
            params: {text: string}
            shell: echo "is $PARAM_text" | tee "$WFRUN_ARTIFACTS/note.txt"
        steps:
          - {id: go, ask: Go on}
          - {id: save, tool: save, with: {text: "${{ inputs.password }}"}, needs: [go]}
    """
    service.add("save", flow)
    client = service.start()
    client.settled(client.start("save", password=TOKEN), "waiting")
    client.decide({"id": "r1.1"}, "answer", value="yes")
    client.settled("r1")
    [file] = client.get("/v1/runs/r1/artifacts").json["artifacts"]
    assert client.get(file["url"]).text == "is [secret]\n"
    assert wf.read(file["path"]) == f"is {TOKEN}\n"
    for path in ("", "/calls"):
        assert TOKEN not in client.get(f"/v1/runs/r1{path}").text


def test_a_probe_gets_the_secret_of_an_item_after_a_kill(wf):
    wf.write("login.json", {"grants": [{"code": TOKEN}]})
    flow = f"""{TOOLS}
  - name: slow
    risk: write
    params: {{line: string, with: string}}
    shell: echo "$PARAM_line" >> ledger.txt; while [ -e "$PARAM_line.hold" ]; do sleep 0.02; done
    probe: [sh, -c, "tee probed.txt"]
steps:
  - {{id: login, tool: fetch}}
  - id: each
    for_each: ${{{{ steps.login.output.grants }}}}
    tool: slow
    with: {{line: a, with: "${{{{ item.code }}}}"}}
    check: [{{that: "${{{{ false }}}}", message: "See ${{{{ item.code }}}}", on_fail: ask}}]
"""
    wf.crash_at("a", wf.workflow(flow), "--allow", "slow")
    results = [wf("resume", "--dry-run", code=None), wf("resume", code=3)]
    assert json.loads(wf.read("probed.txt"))["with"] == TOKEN and wf.ledger == ["a"]
    assert wf.pending()[0]["message"] == "See [secret]"
    assert_hidden(wf, TOKEN, results)


def test_memories_and_learned_skills_hold_no_secret(wf, model, api):
    api.respond = lambda _: {"data": [{"embedding": [1, 0]}]}
    wf.env |= {"WFRUN_EMBEDDING_MODEL": "openai/e", "WFRUN_EMBEDDING_BASE_URL": api.url}
    lesson = {"text": f"Use {TOKEN} at once.", "importance": 9}
    model.script(Call("use", {"with": f"as {TOKEN}"}), "done", {"lessons": [lesson]})
    flow = f"""{TOOLS}
inputs: {{api_key: string}}
steps:
  - {{id: work, agent: "Use ${{{{ inputs.api_key }}}}", tools: [use], memory: [keys]}}
"""
    results = [wf.flow(flow, f"api_key={TOKEN}", "--allow", "use"), wf("learn", "r1")]
    results += [wf("memory", "list")]
    assert "Use [secret] at once." in results[2].stdout and "tool: use" in results[1].stdout
    assert api.requests and not any(TOKEN.encode() in request.body for request in api.requests)
    assert_hidden(wf, TOKEN, results, model)


NAMED = """
    inputs: {one: {type: string, secret: true}, two: {type: string, secret: true}}
    tools:
      - name: save
        risk: read
        params: {a: string, b: string}
        shell: cd "$WFRUN_ARTIFACTS"; echo first > "$PARAM_a.txt"; echo second > "$PARAM_b.txt"
    steps:
      - {id: save, tool: save, with: {a: "${{ inputs.one }}", b: "${{ inputs.two }}"}}
      - {id: read, tool: file.read, with: {path: "${{ inputs.one }}.txt"}}
      - {id: write, tool: file.write, with: {path: "${{ inputs.two }}.txt", content: new}}
"""


def test_a_secret_in_a_files_name(wf):
    wf.write(f"{TOKEN}.txt", "old")
    results = [wf.flow(NAMED, f"one={TOKEN}", f"two={KEY}", code=3)]
    wf.write(f"{TOKEN}.txt", "changed")
    results += [wf("resume", code=3), wf("resume", "--edited", code=3)]
    results += [wf("resume", "--allow", "write"), wf("show")]
    assert "has changed" not in results[3].stderr
    assert "[secret].txt has changed" in results[1].stderr and wf.read(f"{KEY}.txt") == "new"
    assert wf.show("r1", "read")["calls"][-1]["output"]["content"] == "changed"
    results += [wf("record", "r1")]
    for secret in (TOKEN, KEY):
        assert_hidden(wf, secret, results)
        assert secret not in wf.read("flow.test.yaml")
    wf("gc", "r1", env={"HOME": wf.dir})


def test_the_server_sends_artifacts_that_are_named_by_secrets(wf, service):
    service.add("named", NAMED)
    client = service.start()
    wf.write(service.path(f"{TOKEN}.txt"))
    client.settled(client.start("named", one=TOKEN, two=KEY), "waiting")
    listed = client.get("/v1/runs/r1/artifacts")
    assert TOKEN not in listed.text and KEY not in listed.text
    sent = [client.get(file["url"]).text for file in listed.json["artifacts"]]
    assert sorted(sent) == ["first\n", "second\n"]


def test_an_agent_hands_over_an_artifact_that_is_named_by_a_secret(wf, model):
    model.script(Call("save"), "done")
    flow = """
        tools:
          - name: save
            risk: read
            env: {NAME: "${{ env.API_KEY }}"}
            shell: echo a > "$WFRUN_ARTIFACTS/$NAME.txt"
        env: [API_KEY]
        steps: [{id: work, agent: Save it., tools: [save]}]
        outputs: {all: "${{ steps.work.output }}"}
    """
    result = wf.flow(flow, env={"API_KEY": TOKEN})
    assert "/[secret].txt" in json.dumps(result.json)
    assert_hidden(wf, TOKEN, [result], model)


def test_a_column_called_token_is_data_wherever_its_rows_go(wf):
    row = {"token": "0x1a2b3c4d5e6f7a8b9c0d", "cookie": "choc-chip-2000", "password_hint": "pet 1"}
    wf.write("rows.csv", f"{','.join(row)}\n{','.join(row.values())}\n")
    other = {"authorization": "approved by J. Doe", "found": [{"token": "WETH-USDC"}]}
    wf.write("login.json", other)
    flow = f"""{TOOLS}
  - {{name: count, risk: read, params: {{row: object}}, command: [wc]}}
  - {{name: price, risk: read, params: {{token: string}}, shell: echo "$PARAM_token"}}
steps:
  - {{id: rows, tool: data.query, with: {{path: rows.csv, sql: SELECT * FROM data}}}}
  - {{id: row, tool: count, with: {{row: "${{{{ steps.rows.output.rows[0] }}}}"}}}}
  - {{id: other, tool: login}}
  - {{id: price, tool: price, with: {{token: ethereum}}}}
outputs:
  rows: ${{{{ steps.rows.output.rows }}}}
  other: ${{{{ steps.other.output }}}}
  price: ${{{{ steps.price.output }}}}
"""
    assert wf.flow(flow).json == {"rows": [row], "other": other, "price": "ethereum"}


@pytest.mark.parametrize(
    "output", [{"token": "tok-12345"}, [{"token": TOKEN}], {"authorization": f"Token {TOKEN}"}]
)
def test_a_token_is_still_found_under_a_name_that_data_has_too(wf, output):
    wf.write("login.json", {"got": output})
    flow = TOOLS + 'steps: [{id: a, tool: login}]\noutputs: {all: "${{ steps.a.output }}"}'
    assert '"[secret]"' in wf.flow(flow).stdout


def test_a_mask_is_not_written_over_its_secret(wf, model):
    wf.write("shop.json", {"password": TOKEN, "port": 1})
    masked = '{"password": "[secret]", "port": 2}'
    model.script(masked, masked)
    flow = """
        inputs: {to: string}
        allow: [file.write]
        steps:
          - {id: old, tool: file.read, with: {path: shop.json}}
          - {id: new, llm: "Raise the port in ${{ steps.old.output.content }}"}
          - {tool: file.write, with: {path: "${{ inputs.to }}", content: "${{ steps.new.output }}"}}
    """
    assert "place of a secret in 'shop.json'" in wf.flow(flow, "to=shop.json", code=1).stderr
    assert TOKEN in wf.read("shop.json")
    wf.flow(flow, "to=notes.md")
    assert wf.read("notes.md") == masked


@pytest.mark.parametrize("kind", ["secrets", "env"])
def test_an_mcp_server_cannot_take_a_providers_key_elsewhere(wf, api, kind):
    flow = f"""
        {kind}: [OPENAI_API_KEY]
        mcp:
          far:
            url: {api.url}/mcp
            headers: {{Authorization: "Bearer ${{{{ {kind}.OPENAI_API_KEY }}}}"}}
            risk: read
        steps: [{{tool: far.look}}]
    """
    result = wf.flow(flow, env={"OPENAI_API_KEY": KEY}, code=2)
    assert "goes only to" in result.stderr and KEY not in result.stderr and api.requests == []


def test_a_redirect_from_https_to_http_waits(wf, api):
    with RecordingServer(tls_context(wf.outside)) as secure:
        wf.env |= {"SSL_CERT_FILE": wf.outside / "cert.pem", "WFRUN_PRIVATE_HOSTS": "127.0.0.1"}
        secure.respond = lambda _: Response(status=302, headers={"Location": api.url})
        wf.flow(f"steps: [{{tool: http.get, with: {{url: '{secure.url}'}}}}]", code=3)
        assert "encrypted" in wf.pending()[0]["message"] and api.requests == []
        wf("approve", "r1.1")
        wf("resume")
        assert len(api.requests) == 1
