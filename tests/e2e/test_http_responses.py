"""What an `http` tool gives: text, files, statuses, and tries at a server that is busy."""

import os
import socket
import threading
import time
from pathlib import Path

import pytest
from http_apis import failure, output, refusal, request, stored_bytes
from servers import Response

GET = 'url: "API/a"'
PDF = b"%PDF-1.7\r\n\x00\xff\xfe binary \n"


@pytest.fixture(autouse=True)
def address(wf, api):
    wf.env["API"] = api.url


def typed(body, content_type, status=200):
    return Response(body, status, {"Content-Type": content_type})


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b"caf\xe9 \x80", "text/html; charset=ISO-8859-1", "café €"),
        ("café".encode(), "text/plain; charset=iso-8859-1", "café"),
        ('["東京①"]'.encode("cp932"), 'application/json; charset="Shift_JIS"', ["東京①"]),
        ("東京".encode("iso2022_jp"), "text/plain; charset=iso-2022-jp", "東京"),
        ("plain".encode("utf-16-le"), "text/csv; charset=UTF-16LE", "plain"),
        ("a,é".encode("utf-16"), "text/csv", "a,é"),
        ("a,é".encode("utf-8-sig"), "text/csv", "a,é"),
        ("<meta charset='koi8-r'>да".encode("koi8-r"), "text/html", "<meta charset='koi8-r'>да"),
        (b"plain", "text/plain; charset=none", "plain"),
        (b"just text", "application/octet-stream", "just text"),
        (b'{"a":1}\n{"a":2}\n', "application/x-ndjson", '{"a":1}\n{"a":2}'),
        (b'{"a":1}', "application/vnd.api+json", {"a": 1}),
    ],
)
def test_text_is_read_in_the_charset_that_is_declared(wf, api, body, content_type, text):
    api.script(typed(body, content_type))
    report = request(wf, GET).json
    assert (report["outputs"]["it"], report["artifacts"]) == (text, [])


@pytest.mark.parametrize(
    ("body", "content_type", "said"),
    [
        (b"caf\xe9", "text/plain; charset=utf-8", "not UTF-8 text, at byte 4"),
        (b"caf\xe9", "text/plain; charset=none", "charset 'none' is unknown"),
        (b"ab\x81", "text/plain; charset=Shift_JIS", "not in its charset 'Shift_JIS', at byte 3"),
        (b'{"a": [1, 2', "application/json", "is not JSON"),
        (b"<h1>Log in</h1>", "application/json", "is not JSON"),
    ],
)
def test_a_body_that_is_not_what_it_says_is_an_error(wf, api, body, content_type, said):
    api.script(typed(body, content_type))
    error = failure(wf, GET)
    assert error["kind"] == "output" and said in error["message"]


def test_a_write_whose_broken_reply_nobody_reads_has_succeeded(wf, api):
    api.script(typed("OK", "application/json"))
    wf.flow(f"steps: [{{http: {{url: '{api.url}', json: 1}}}}]", "--allow=write")


@pytest.mark.parametrize(
    ("path", "content_type", "body", "name"),
    [
        ("/files/Q3%20report.pdf?v=2", "application/pdf", PDF, "Q3 report.pdf"),
        ("/get.php", "application/PDF; charset=utf-8", b"%PDF ascii\n", "download.pdf"),
        ("/..%2F.profile", "application/octet-stream", PDF, "download"),
    ],
)
def test_a_body_that_is_not_text_is_an_artifact(wf, api, path, content_type, body, name):
    api.script(typed(body, content_type))
    report = wf("call", "http.get", f"url={api.url}{path}", "--json").json
    saved = report["outputs"]["output"]
    assert (Path(saved["path"]).name, Path(saved["path"]).read_bytes()) == (name, body)
    assert (saved["bytes"], saved["type"]) == (len(body), content_type.split(";")[0].lower())
    assert [artifact["path"] for artifact in report["artifacts"]] == [saved["path"]]


@pytest.mark.parametrize("body", [b"caf\xe9\r\n", b""])
def test_save_as_keeps_the_bytes_of_any_body(wf, api, body):
    api.script(Response("moved", 302, {"Location": "/b"}), typed(body, "text/csv; charset=latin1"))
    saved = output(wf, GET + ', save_as: "${{ params.n }}.csv"', {"n": "x"}, tool="params: {n: {}}")
    assert (Path(saved["path"]).name, Path(saved["path"]).read_bytes()) == ("x.csv", body)


def test_save_as_is_only_a_name_and_keeps_nothing_of_a_failure(wf, api):
    http = GET + ', save_as: "${{ params.n }}"'
    for name in ["../x", ".env", ""]:
        assert failure(wf, http, {"n": name}, tool="params: {n: string}")["kind"] == "guard"
    api.script(Response("gone", 404), Response(b"x" * 100_000))
    assert "gone" in failure(wf, GET + ", save_as: kept")["message"]
    assert (
        "larger than" in failure(wf, GET + ", save_as: kept", tool="max_output: 70000")["message"]
    )
    assert not list(wf.dir.rglob("kept"))


@pytest.fixture
def raw(wf):
    """`raw(serve)` answers one request: `serve(stream)` reads its body and writes the response."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer(serve):
            with listener.accept()[0] as connection, connection.makefile("rwb") as stream:
                while stream.readline().strip():
                    pass
                serve(stream)

        wf.env["API"] = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield lambda serve: threading.Thread(target=answer, args=(serve,), daemon=True).start()


def head(length):
    return (
        f"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: {length}\r\n\r\n".encode()
    )


@pytest.mark.parametrize("stalls", [True, False], ids=["stalls", "closes"])
def test_half_a_body_is_an_error_and_no_file(wf, raw, stalls):
    raw(
        lambda stream: (stream.write(head(99) + b"12345"), stream.flush(), stalls and stream.read())
    )
    error = failure(wf, GET, tool="timeout: 500ms" if stalls else "")
    assert ("had sent 5 bytes" if stalls else "no whole answer") in error["message"]
    assert error["kind"] == ("timeout" if stalls else "http")
    assert not list(wf.dir.rglob("download*"))


@pytest.mark.skipif("WFRUN_SANITIZED" in os.environ, reason="sanitizers hold memory of their own")
@pytest.mark.parametrize(
    "body", ["", ", file: big", ", multipart: {a: {file: big}}"], ids=["down", "up", "multipart"]
)
def test_a_file_passes_without_being_held_in_memory(wf, raw, body):
    megabytes = int(os.environ.get("WFRUN_TRANSFER_MB", 100))
    with wf.write("big").open("wb") as big:
        big.truncate(megabytes << 20)

    def serve(stream):
        for _ in range(megabytes if body else 0):
            assert len(stream.read(1 << 20)) == 1 << 20
        stream.write(head(1 if body else megabytes << 20))
        for piece in [b"x"] if body else [bytes(1 << 20)] * megabytes:
            stream.write(piece)
        stream.flush()
        stream.read()

    raw(serve)
    saved = output(wf, GET + body, prefix=["/usr/bin/time", "-f%M", "-opeak"])
    assert Path(saved["path"]).stat().st_size == (1 if body else megabytes << 20)
    Path(saved["path"]).unlink()
    print("peak KiB:", wf.read("peak"))
    assert int(wf.read("peak")) < 50_000


def test_no_content_is_null(wf, api):
    api.respond = lambda sent: Response(status=204)
    assert output(wf, GET, tool='returns: {type: [object, "null"]}') is None
    assert "does not allow" in failure(wf, GET, tool="returns: object")["message"]


def test_output_sees_the_status_the_headers_and_the_body(wf, api):
    http = GET + (
        ', ok_status: [404, 301], output: {status: "${{ response.status }}", '
        'tag: "${{ response.headers.etag ?? null }}", body: "${{ response.body }}"}'
    )
    api.script(
        Response({"a": 1}, headers={"ETag": "v1"}),
        typed("<p>No</p>", "application/json", 404),
        Response(status=301, headers={"Location": "/b"}),
        Response(status=410),
    )
    assert output(wf, http) == {"status": 200, "tag": "v1", "body": {"a": 1}}
    assert output(wf, http) == {"status": 404, "tag": None, "body": "<p>No</p>"}
    assert output(wf, http) == {"status": 301, "tag": None, "body": None}
    assert failure(wf, http)["status"] == 410


def test_returns_is_of_the_output_and_a_reply_that_does_not_fit_is_named(wf, api):
    api.script({"data": {"id": 7}}, {"errors": ["no"]})
    http = GET + ', output: "${{ response.body.data.id }}"'
    assert output(wf, http, tool="returns: integer") == 7
    error = failure(wf, http, tool="returns: integer")
    assert error["kind"] == "output" and "does not fit its `output`" in error["message"]


@pytest.mark.parametrize(
    ("http", "step", "said"),
    [
        ('output: "${{ response.stauts }}"', "", "did you mean 'status'"),
        ('output: "${{ response.headers.ETag }}"', "", "did you mean 'etag'"),
        ('output: "${{ response.status }}"', 'check: {that: "${{ output.a }}"}', "an integer"),
        ("save_as: a", 'check: {that: "${{ output.byts > 0 }}"}', "did you mean 'bytes'"),
        ("save_as: out/a.pdf", "", "with no folder"),
        ("ok_status: [4040]", "", "statuses from 200 to 599"),
        ("", "retry: {on: [timeot]}", "did you mean 'timeout'"),
        ("", "retry: {on: [denied]}", "that can be retried"),
        ("", "retry: {on: []}", "nothing would be retried"),
    ],
)
def test_a_wrong_reading_does_not_start(wf, http, step, said):
    assert said in refusal(wf, f"{GET}, {http}", step=step)


def busy(status, after=0):
    return Response("slow down", status, {"Retry-After": after})


@pytest.mark.parametrize(
    ("status", "risk", "step", "requests"),
    [
        (429, "read", "", 5),
        (429, "write", "", 5),
        (503, "read", "", 5),
        (500, "read", "", 1),
        (404, "read", "", 1),
        (429, "read", "retry: {max_attempts: 1}", 1),
        (429, "write", "retry: {backoff: 0}", 3),
        (500, "read", "retry: {backoff: 0}", 3),
        (404, "read", "retry: {backoff: 0}", 1),
        (404, "read", "retry: {backoff: 0, on: 404}", 3),
        (409, "write", "retry: {backoff: 0, on: [timeout, http]}", 3),
        (500, "read", "retry: {backoff: 0, on: [404, timeout]}", 1),
    ],
)
def test_a_status_decides_what_is_tried_again(wf, api, status, risk, step, requests):
    api.respond = lambda sent: busy(status)
    assert failure(wf, GET, risk=risk, step=step)["status"] == status
    assert len(api.requests) == requests
    assert len({sent.headers["idempotency-key"] for sent in api.requests}) == 1


def test_a_503_to_a_write_is_in_doubt_unless_it_is_idempotent(wf, api):
    api.script(busy(503))
    assert request(wf, GET, risk="write", code=3).json["pending"][0]["kind"] == "in_doubt"
    api.script(busy(503))
    request(wf, GET + ", json: 1", risk="write", tool="idempotent: true")
    assert len(api.requests) == 3


def test_retry_after_is_honoured_or_else_the_call_fails(wf, api):
    api.script(busy(429, 0.7), {}, busy(429, 3600), busy(429, 3600), busy(503, 30))
    started = time.monotonic()
    request(wf, GET)
    assert time.monotonic() - started >= 0.7
    assert [event["wait_ms"] for event in wf.events() if event["type"] == "retry"] == [700]
    for step in ["", "retry: {}"]:
        assert "a wait of 1h" in failure(wf, GET, step=step)["hint"]
    assert failure(wf, GET, step="timeout: 10s")["status"] == 503
    assert len(api.requests) == 5


def test_a_kill_during_the_wait_leaves_an_approved_write_to_be_made(wf, api):
    api.script(busy(429, 60))
    flow = f"steps: [{{id: pay, http: {{url: '{api.url}', json: 1}}}}]"
    wf.flow(flow, code=3)
    wf("approve", "r1.1")
    process = wf.start("resume")
    wf.wait_until(lambda: "429" in process.stderr)
    process.kill()
    wf("resume")
    assert len(api.requests) == 2


def test_a_step_reads_the_status_of_a_failure_that_is_ignored_and_a_test_replays_it(wf, api):
    api.script(busy(429), Response(status=404), {}, Response(status=500))
    report = wf.flow(
        """
        env: [API]
        steps:
          - {id: one, http: {url: "${{ env.API }}/a"}, on_error: ignore}
          - id: all
            needs: [one]
            for_each: [1, 2]
            max_parallel: 1
            http: {url: "${{ env.API }}/${{ item }}"}
            on_error: ignore
        outputs:
          statuses: ${{ [steps.one.error.status, steps.all.errors[0].error.status] }}
        """,
        "--json",
    ).json
    assert (report["status"], report["error"]) == ("succeeded", None)
    assert report["outputs"] == {"statuses": [404, 500]}
    wf("record", "r1")
    wf("test", "flow.test.yaml")
    assert len(api.requests) == 4


SESSION, TOKEN = "Zq8f7d6s5a4AAbbCC99", "tk-99887766aabbccdd"
LOGIN = Response(
    {"access_token": f"body-{TOKEN[::-1]}", "day": "30 Dec 2026 07:22:30", "lang": "en-GB"},
    headers={
        "Set-Cookie": f"lang=en-GB; Expires=Wed, 30 Dec 2026 07:22:30 GMT, sid={SESSION}; Path=/",
        "X-Auth-Token": TOKEN,
    },
)


@pytest.mark.parametrize(
    ("expression", "secret"),
    [
        ("response.headers['x-auth-token']", TOKEN),
        ("find_all(response.headers['set-cookie'], 'sid=([^;]*)')[0]", SESSION),
        ("'Key ' + response.body.access_token", TOKEN[::-1]),
    ],
)
def test_a_secret_that_output_renames_stays_one_and_reaches_the_next_step(
    wf, api, expression, secret
):
    api.script(LOGIN)
    result = wf.flow(f"""
        steps:
          - id: login
            http: {{url: "{api.url}/login", output: {{it: "${{{{ {expression} }}}}"}}}}
          - http: {{url: "{api.url}/a", headers: {{X-It: "${{{{ steps.login.output.it }}}}"}}}}
        outputs: {{it: "${{{{ steps.login.output.it }}}}"}}
    """)
    assert secret in api.requests[1].headers["x-it"] and "[secret]" in result.json["it"]
    assert secret not in result.stderr and secret.encode() not in stored_bytes(wf)


def test_the_rest_of_a_response_with_secrets_stays_open_and_needs_no_key(wf, api):
    api.script(LOGIN, LOGIN)
    plain = output(wf, GET + ', output: "${{ [response.body.day, response.body.lang] }}"')
    assert plain == ["30 Dec 2026 07:22:30", "en-GB"] and not list(wf.outside.rglob("secret.key"))
    opened = "returns: {type: string, secret: false}"
    reads = ", output: \"${{ response.headers['x-auth-token'] }}\""
    assert output(wf, GET + reads, tool=opened) == TOKEN
