"""What an `http` tool sends: URLs, bodies, nulls and credentials."""

import base64
import email
import json
import time

import pytest
from http_apis import OAuthApi, failure, form_of, output, refusal, request, stored_bytes
from servers import RecordingServer, Response

AWKWARD = 'a&b=c +%20 "é"\\\n'
PATH = "params: {path: {type: string, format: path}}"


@pytest.fixture(autouse=True)
def address(wf, api):
    wf.env["API"] = api.url


def test_a_form_repeats_lists_and_brackets_objects(wf, api):
    fields = {"text": AWKWARD, "tags": ["a", "b"], "meta": {"k": 1}, "rows": [{"n": 2}], "no": None}
    request(wf, 'url: "API/in", form: "${{ params.f }}"', {"f": fields}, tool="params: {f: object}")
    assert api.requests[0].method == "POST"
    assert form_of(api.requests[0]) == [
        ("text", AWKWARD),
        ("tags", "a"),
        ("tags", "b"),
        ("meta[k]", "1"),
        ("rows[0][n]", "2"),
    ]


def test_numbers_are_sent_as_they_were_written(wf, api):
    written = "{version: 3.10, zip: 01234, ids: [1e3, 7]}"
    request(wf, f'url: "API/in", query: {written}, form: {written}, headers: {{X-V: 2.0}}')
    [sent] = api.requests
    assert sent.target == "/in?version=3.10&zip=01234&ids=1e3&ids=7"
    assert (sent.body.decode(), sent.headers["x-v"]) == (sent.target[4:], "2.0")
    wf.flow(f"steps: [{{tool: http.get, with: {{url: '{api.url}/in', query: {written}}}}}]")
    assert api.requests[1].target == sent.target


def test_text_is_sent_as_it_is(wf, api):
    http = 'url: "API/in", body: "${{ params.t }}"'
    request(wf, http, {"t": AWKWARD}, tool="params: {t: string}")
    request(wf, 'url: "API/in", method: PUT, body: "<a/>", headers: {content-type: text/xml}')
    assert [(sent.method, sent.body, sent.headers["content-type"]) for sent in api.requests] == [
        ("POST", AWKWARD.encode(), "text/plain; charset=utf-8"),
        ("PUT", b"<a/>", "text/xml"),
    ]


@pytest.mark.parametrize("content", [bytes(range(256)) * 999, b""], ids=["binary", "empty"])
def test_a_file_is_the_body(wf, api, content):
    wf.write("a.PDF", content)
    request(wf, 'url: "API/in", file: "${{ params.path }}"', {"path": "a.PDF"}, tool=PATH)
    request(wf, 'url: "API/in", file: a.PDF')
    assert [(sent.method, sent.headers["content-type"], sent.body) for sent in api.requests] == [
        ("POST", "application/pdf", content)
    ] * 2


def test_multipart_sends_fields_and_only_the_files_that_the_author_named(wf, api):
    wf.write("a.png", b"\x89\r\n--\x00")
    wf.write('b"é.csv', "x,y\n")
    request(
        wf,
        'url: "API/in", multipart: {note: "${{ params.note }}", data: "${{ params.data }}", '
        'doc: {file: "${{ params.paths }}"}, none: {file: "${{ params.path }}"}}',
        {"note": AWKWARD, "data": {"file": "a.png"}, "paths": ["a.png", 'b"é.csv']},
        tool="params: {note: string, data: object, path: {type: string, format: path, optional: "
        "true}, paths: {type: array, items: {type: string, format: path}}}",
    )
    [sent] = api.requests
    head = f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + sent.body).get_payload()
    assert [(part.get_content_type(), part.get_payload(decode=True)) for part in parts] == [
        ("text/plain", AWKWARD.encode()),
        ("application/json", b'{"file":"a.png"}'),
        ("image/png", b"\x89\r\n--\x00"),
        ("text/csv", b"x,y\n"),
    ]
    assert 'name="doc"; filename="b%22é.csv"'.encode() in sent.body


def test_an_upload_is_held_to_the_rules_of_paths(wf, api):
    wf.write(".env", "KEY=1")
    http = 'url: "API/in", file: "${{ params.path }}"'
    assert "cannot send" in failure(wf, http, {"path": "absent"}, tool=PATH)["message"]
    assert "ordinary file" in failure(wf, http, {"path": "."}, tool=PATH)["message"]
    params = "params: {path: string}"  # a path all the same
    flow = f"""
        tools: [{{name: up, risk: write, http: {{{http.replace("API", api.url)}}}, {params}}}]
        steps:
          - {{id: name, tool: echo, with: {{value: NAME}}}}
          - {{tool: up, with: {{path: "${{{{ steps.name.output.value }}}}"}}}}
    """
    assert "hidden" in wf.flow(flow.replace("NAME", ".env"), "--allow=up", code=1).stderr
    assert not api.requests
    wf.write("build.sh", "make")  # code waits for a person only where it could be written
    wf.flow(flow.replace("NAME", "build.sh"), "--allow=up")
    assert api.requests[0].body == b"make"


def test_a_null_is_sent_and_what_is_absent_is_not(wf, api):
    wf.workflow("""
        env: [API]
        inputs:
          note: {type: [string, "null"], optional: true}
          row: {type: object, properties: {due: {type: [string, "null"]}}, default: {}}
        tools:
          - name: patch
            risk: write
            params:
              note: {type: [string, "null"], optional: true}
              due: {type: [string, "null"], default: soon}
              size: {type: integer, optional: true}
            http:
              method: PATCH
              url: ${{ env.API }}/a
              json:
                note: ${{ params.note }}
                all: [{due: "${{ params.due }}", size: "${{ params.size }}"}]
        steps:
          - tool: patch
            with: {note: "${{ inputs.note }}", due: "${{ inputs.row.due }}", size: null}
    """)
    nulls = "{note: null, due: null}"
    wf("flow.yaml", "--allow=patch")
    wf("flow.yaml", "--allow=patch", "--inputs=-", stdin="{note: null, row: {due: null}}")
    wf("call", "patch", "--import=flow.yaml", "--allow=patch")
    wf("call", "patch", "--import=flow.yaml", "--allow=patch", "--inputs=-", stdin=nulls)
    absent, null = {"all": [{"due": "soon"}]}, {"note": None, "all": [{"due": None}]}
    assert [sent.json for sent in api.requests] == [absent, null] * 2


def test_a_model_is_never_forced_to_write_a_null(wf, api, model):
    model.script({"title": "New"}, {"title": "New", "due": None})
    tool = 'params: {title: string, due: {type: [string, "null"], optional: true}}'
    for _ in range(2):
        request(wf, 'url: "API/a", json: "${{ params }}"', tool=tool, step="fill: [title, due]")
    assert model.requests[0].schema["required"] == ["title"]
    assert [sent.json for sent in api.requests] == [{"title": "New"}, {"title": "New", "due": None}]


def test_a_body_that_is_an_absent_parameter_is_not_sent(wf, api):
    tool = "params: {b: {type: object, optional: true}}"
    request(wf, 'url: "API/in", json: "${{ params.b }}"', tool=tool)
    assert (api.requests[0].method, api.requests[0].body) == ("POST", b"")


def test_a_list_is_several_segments_of_the_path(wf, api):
    http = """url: "API/repos/${{ split(params.repo, '/') }}/issues" """
    tool = "params: {repo: string}"
    request(wf, http, {"repo": "a b/c?d"}, tool=tool)
    for repo in ["a/../b", "/a", "a//b", ""]:
        assert failure(wf, http, {"repo": repo}, tool=tool)["kind"] == "guard"
    assert [sent.target for sent in api.requests] == ["/repos/a%20b/c%3Fd/issues"]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("/my files/Köln 50%.txt?q=a b#top", "/my%20files/K%C3%B6ln%2050%25.txt?q=a%20b&n=1"),
        ("/a%20b?filter[id]=1&", "/a%20b?filter[id]=1&n=1"),
        ("/a? ", "/a?n=1"),
    ],
)
def test_a_url_is_taken_as_people_write_it(wf, api, written, sent):
    request(wf, f'url: "API{written}", query: {{n: 1}}')
    wf("call", "http.get", f"url={api.url}{written}", 'query={"n": 1}')
    wf.flow(
        """
        inputs: {u: {type: string, format: uri}}
        steps: [{http: {url: "${{ inputs.u }}", query: {n: 1}}}]
        """,
        f"u={api.url}{written}",
    )
    assert [each.target for each in api.requests] == [sent] * 3


def test_a_host_that_is_not_ascii_is_called_and_guarded_by_its_ascii_name(wf, api):
    url = f"http://Bücher.localhost:{api.port}/a"
    tool = "params: {u: {type: string, format: uri, hosts: [bücher.localhost]}}"
    request(wf, 'url: "${{ params.u }}"', {"u": url}, tool=tool, env={"LANG": "C"})
    assert api.requests[0].headers["host"] == f"xn--bcher-kva.localhost:{api.port}"


def test_bearer_and_basic_are_sent_and_never_kept(wf, api):
    wf.env["KEY"] = "pa:ss-0192837465\n"
    api.respond = lambda sent: {"saw": sent.headers["authorization"]}
    for auth in [
        'bearer: "${{ secrets.KEY }}"',
        'basic: {user: 007, password: "${{ secrets.KEY }}"}',
    ]:
        seen = output(wf, f'url: "API/a", auth: {{{auth}}}', top="secrets: [KEY]")["saw"]
        assert seen.split()[1] == "[secret]"
    basic = base64.b64encode(b"007:pa:ss-0192837465")
    assert api.requests[0].headers["authorization"] == "Bearer pa:ss-0192837465"
    assert api.requests[1].headers["authorization"] == f"Basic {basic.decode()}"
    assert basic not in stored_bytes(wf) and b"0192837465" not in stored_bytes(wf)


def test_a_password_from_env_is_a_secret_too(wf, api):
    flow = """
        env: [API, WORD]
        tools:
          - name: t
            risk: write
            http: {url: "${{ env.API }}/a", auth: {bearer: "${{ env.WORD }}"}}
        steps: [{tool: t}]
    """
    wf.flow(flow, env={"WORD": "w0rd-0192837465"}, code=3)
    assert wf.pending()[0]["action"].endswith("Authorization: Bearer [secret]")


OAUTH = (
    'auth: {oauth2: {token_url: "API/token", client_id: shop, '
    'client_secret: "${{ secrets.S }}", scope: [read, write], form: {audience: x}MORE}}'
)


@pytest.fixture
def oauth(wf, api):
    served = OAuthApi(api, lambda sent: {"saw": sent.headers["authorization"]})
    wf.env["S"] = served.client[1]
    return served


def authorized(wf, count=1, more="", path="a", parallel=1, **options):
    step = f"for_each: {list(range(count))}, max_parallel: {parallel}"
    http = f'url: "API/{path}", ' + OAUTH.replace("MORE", more)
    return request(wf, http, step=step, **{"top": "secrets: [S]", **options}).json


@pytest.mark.parametrize("wants", ["basic", "body"])
def test_calls_share_one_token_that_is_never_kept(wf, api, oauth, wants):
    oauth.wants = wants
    assert authorized(wf, 8, parallel=8)["outputs"]["it"] == [{"saw": "Bearer [secret]"}] * 8
    [token] = oauth.tokens
    assert {"scope": "read write", "audience": "x"}.items() <= dict(
        form_of(api.requests[0])
    ).items()
    assert token.encode() not in stored_bytes(wf)


def test_a_token_is_renewed_at_a_401_even_for_a_write(wf, api, oauth):
    oauth.uses, oauth.wants = 2, "body"
    authorized(wf, 5, risk="write")
    assert (len(oauth.tokens), oauth.refused) == (3, 2)
    assert sum(sent.path == "/token" for sent in api.requests) == 4  # Basic is tried once


def test_a_token_is_renewed_before_it_expires(wf, oauth):
    oauth.reply = {"expires_in": "0.3"}
    oauth.serve = lambda sent: time.sleep(0.3) or {}
    authorized(wf, 2)
    assert (len(oauth.tokens), oauth.refused) == (2, 0)


def test_a_second_401_is_the_answer(wf, oauth):
    oauth.uses = 0
    assert authorized(wf, code=1)["error"]["status"] == 401
    assert len(oauth.tokens) == 2


def test_a_new_refresh_token_lasts_from_run_to_run_and_is_sealed(wf, oauth):
    oauth.uses = 1
    oauth.refresh_token = wf.env["R"] = "rt-first-0192837465"
    options = {"more": ', refresh_token: "${{ secrets.R }}"', "top": "secrets: [S, R]"}
    authorized(wf, 3, **options)
    authorized(wf, **options)
    assert len(oauth.tokens) == 4 and oauth.refresh_token.encode() not in stored_bytes(wf)
    oauth.refresh_token = "rt-granted-anew-0192837465"
    assert "set a new one" in authorized(wf, code=1, **options)["error"]["hint"]
    wf.env["R"] = oauth.refresh_token
    authorized(wf, **options)


def test_runs_and_scopes_take_turns_with_a_refresh_token(wf, api, oauth):
    oauth.refresh_token = wf.env["R"] = "rt-first-0192837465"
    api.respond = lambda sent: (time.sleep(0.05), oauth.respond(sent))[1]
    client = {"token_url": f"{api.url}/token", "client_id": "shop"}
    client |= {"client_secret": "${{ secrets.S }}", "refresh_token": "${{ secrets.R }}"}
    steps = [
        {"http": {"url": f"{api.url}/a", "auth": {"oauth2": {**client, "scope": scope}}}}
        for scope in ("read", "write")
    ]
    flow = wf.workflow(f"secrets: [S, R]\nsteps: {json.dumps(steps)}")
    for process in [wf.start(flow) for _ in range(3)]:
        process.wait()
    assert len(oauth.tokens) == 6


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Response({"error": "invalid_client", "error_description": "who?"}, 401), "client: who?"),
        (Response({"error": "bad_code"}), "bad_code"),
        (Response({"token": "tok-0192837465"}), "has no `access_token`"),
        (Response("down", 500), "HTTP 500: down"),
        (Response(drop=True), "no whole answer"),
    ],
)
def test_a_write_that_gets_no_token_fails_and_is_not_in_doubt(wf, api, oauth, reply, said):
    api.respond = lambda sent: reply
    message = authorized(wf, risk="write", code=1)["error"]["message"]
    assert "got no token" in message and said in message and "0192837465" not in message
    assert {sent.path for sent in api.requests} == {"/token"}


def test_a_token_may_come_as_a_form_and_after_a_wait(wf, api, oauth):
    oauth.tokens["a+b/0192837465"] = 1
    busy = Response(status=429, headers={"Retry-After": 0})
    api.script(busy, "access_token=a%2Bb%2F0192837465&token_type=bearer")
    authorized(wf, risk="write")


def test_credentials_follow_no_redirect_to_another_origin(wf, api, oauth):
    with RecordingServer() as other:
        other.script(Response(status=401))
        oauth.serve = lambda sent: Response(status=302, headers={"Location": other.url})
        authorized(wf, env={"WFRUN_PRIVATE_HOSTS": "127.0.0.1"}, code=1)
        assert ["authorization" in sent.headers for sent in other.requests] == [False]


@pytest.mark.parametrize(
    ("http", "said"),
    [
        ("json: {}, form: {}", "cannot have 'form' too"),
        ("body: {a: 1}", "write 'json' in place of 'body'"),
        ('file: "out/${{ params.p }}"', "a path, or one parameter"),
        ('multipart: {a: {file: "${{ params.p }}", nme: x}}', "unknown key 'nme'"),
        ("auth: {bearer: a, basic: {user: b}}", "cannot have 'basic' too"),
        ("auth: {bearer: a}, headers: {authorization: b}", "'auth' sets this header"),
        ('auth: {oauth2: {token_url: "${{ params.p }}", client_id: a}}', "cannot choose where"),
        (
            'auth: {oauth2: {token_url: "https://${{ params.p }}/t", client_id: a}}',
            "the scheme, host",
        ),
        ("auth: {oauth2: {token_url: 'https://a.example/t'}}", "needs 'client_id'"),
    ],
)
def test_a_wrong_request_does_not_start(wf, http, said):
    tool = "params: {p: {type: string, format: path}}"
    assert said in refusal(wf, f'url: "API/a", {http}', {"p": "x"}, tool=tool)


def test_an_approver_sees_the_form_and_whose_credentials_are_used(wf, api, oauth):
    http = {"url": f"{api.url}/a", "form": {"to": "a b"}}
    http["auth"] = {"oauth2": {"token_url": f"{api.url}/token", "client_id": "shop"}}
    wf.flow(
        f"tools: [{{name: t, risk: write, http: {json.dumps(http)}}}]\nsteps: [tool: t]", code=3
    )
    assert wf.pending()[0]["action"].splitlines() == [
        f"POST {api.url}/a",
        f"Authorization: Bearer, with a token for shop from {api.url}/token",
        'form: {"to":"a b"}',
    ]
    assert not api.requests


def test_a_whole_decimal_is_sent_as_an_integer_where_the_schema_wants_one(wf, api):
    lines = "{type: array, items: {type: object, properties: {cents: {type: integer}}}}"
    request(
        wf,
        'url: "API/${{ params.cents }}", json: "${{ params }}"',
        {"cents": "${{ 19.99 * 100 }}", "rate": 2.0, "lines": [{"cents": 5.0, "other": 5.0}]},
        tool=f"params: {{cents: integer, rate: number, lines: {lines}}}",
    )
    [sent] = api.requests
    assert sent.path == "/1999"
    assert sent.body == b'{"cents":1999,"rate":2.0,"lines":[{"cents":5,"other":5.0}]}'


def test_a_secret_can_be_taken_apart_and_no_error_shows_a_part(wf, api):
    wf.env["S"] = '{"login": "ana:pw-7731", "key": "k-0192837465-0192837465"}'
    options = {"top": "secrets: [S]\ndefine: {creds: '${{ parse_json(secrets.S) }}'}"}
    request(wf, 'url: "API/a", auth: {bearer: "${{ creds.key }}"}', **options)
    assert api.requests[0].headers["authorization"] == "Bearer k-0192837465-0192837465"
    wrong = 'url: "API/a", query: {n: "${{ number(split(creds.login, \':\')[1]) }}"}'
    assert "reads secrets.S failed" in failure(wf, wrong, **options)["message"]
    assert len(api.requests) == 1
    api.script(lambda sent: sent.query)
    echoed = wrong.replace("number(", "string(")
    assert output(wf, echoed, **options) == {"n": "[secret]"}
    assert b"pw-7731" not in stored_bytes(wf) and b"0192837465" not in stored_bytes(wf)
