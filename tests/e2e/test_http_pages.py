"""`paginate`: all the items or an error, and no page twice."""

import pytest
from http_apis import failure, output, refusal, request, stored_bytes
from servers import Call, RecordingServer, Response

LINK = 'url: "API/list", paginate: {next: link}'
CURSOR = (
    'url: "API/list", query: {size: 2}, paginate: '
    '{next: "${{ response.body.meta.next }}", param: after, items: "${{ response.body.rows }}"}'
)


@pytest.fixture(autouse=True)
def address(wf, api):
    wf.env["API"] = api.url


def linked(items, link):
    return Response(items, headers={"Link": link})


def numbered(last):
    """An API whose page N holds [N]."""

    def respond(sent):
        page = int(sent.query.get("page", 1))
        return linked([page], f'<?page={page + 1}>; rel="next"' if page < last else "")

    return respond


def test_links_are_followed_however_they_are_spelt(wf, api):
    api.script(
        linked([1], f'</x>; rel="prev"; title="a, <b>; rel=next", <{api.url}/p?ids=1,2>;rel=next'),
        linked([], '<sub/q r>; title=x; REL="last Next"'),
        linked([2, 3], '<?n=4>; rel="next"'),
        linked([4], '</list>; rel="first", </z>; rel="next-archive"'),
    )
    assert output(wf, LINK + ", query: {size: 1}") == [1, 2, 3, 4]
    targets = ["/list?size=1", "/p?ids=1,2", "/sub/q%20r", "/sub/q%20r?n=4"]
    assert [sent.target for sent in api.requests] == targets


@pytest.mark.parametrize("end", [{}, {"meta": None}, {"meta": {}}, {"meta": {"next": ""}}])
def test_a_cursor_is_sent_until_there_is_none(wf, api, end):
    pages = [{"rows": [1], "meta": {"next": "a&b"}}, {"rows": None, "meta": {"next": 0}}]
    api.script(*pages, {"rows": [2], **end})
    assert output(wf, CURSOR, tool="returns: {type: array, items: {type: integer}}") == [1, 2]
    assert [sent.target[12:] for sent in api.requests] == ["", "&after=a%26b", "&after=0"]


def test_pages_can_be_counted_or_named_by_a_url_or_asked_for_in_a_body(wf, api):
    api.script([1], [2], [])
    following = "${{ if(len(response.body) > 0, page + 1, null) }}"
    counted = f'url: "API/l?page=1", paginate: {{next: "{following}", param: page}}'
    assert output(wf, counted) == [1, 2]
    assert [sent.target for sent in api.requests] == ["/l?page=1", "/l?page=2", "/l?page=3"]
    api.script([1], [1])
    assert "same as the one before" in failure(wf, counted)["message"]

    reading = 'next: "${{ response.body.next }}", items: "${{ response.body.rows }}"'
    api.script({"rows": [1], "next": "/more"}, {"rows": [2], "next": None})
    assert output(wf, f'url: "API/l", paginate: {{{reading}}}') == [1, 2]
    assert api.requests[-1].target == "/more"

    api.script({"rows": [1], "next": "c"}, {"rows": [2]})
    search = (
        f'url: "API/l", json: {{v: {{q: x}}}}, paginate: {{{reading}, param: v.after, in: body}}'
    )
    assert output(wf, search) == [1, 2]
    assert api.requests[-1].json == {"v": {"q": "x", "after": "c"}}


@pytest.mark.parametrize(
    ("http", "pages", "said"),
    [
        (
            LINK,
            [linked([1], "</a>; rel=next"), linked([2], "</a>; rel=next")],
            "leads back to page 2",
        ),
        (CURSOR, [{"rows": [], "meta": {"next": n}} for n in "aba"], "3 leads back to page 2"),
        (LINK, [{"total": 1, "data": [1]}], "items: ${{ response.body.data }}"),
        (LINK, [linked([1], "</a>; rel=next"), Response('[{"a": ')], "is not JSON"),
        (LINK, [linked([1], "</a>; rel=next"), Response(status=500)], "HTTP 500"),
        (CURSOR, [{"rows": [1], "meta": {"nexts": "a"}}], "did you mean 'nexts'"),
        (CURSOR, [{"error": "no", "meta": {}}], "rows"),
        (CURSOR.replace("param: after,", ""), [{"rows": [], "meta": {"next": "a"}}], "not a URL"),
    ],
)
def test_pages_that_go_wrong_fail_and_say_how(wf, api, http, pages, said):
    api.script(*pages)
    error = failure(wf, http)
    assert said in f"{error['message']} {error['hint']}"
    assert len(api.requests) == len(pages)


def test_the_last_id_can_be_the_cursor_and_no_status_excuses_a_promised_page(wf, api):
    api.script({"has_more": True, "data": [{"id": "a"}]}, Response("The cursor expired", 404))
    following = "${{ if(response.body.has_more, last(response.body.data).id, null) }}"
    paging = f'next: "{following}", param: after, items: "${{{{ response.body.data }}}}"'
    assert failure(wf, f'url: "API/l", ok_status: 404, paginate: {{{paging}}}')["status"] == 404
    assert api.requests[1].target == "/l?after=a"


def test_a_status_can_end_numbered_pages_or_stand_for_an_empty_list(wf, api):
    api.script([1], Response("No such page", 404), Response("No such list", 404))
    paging = 'next: "${{ if(len(response.body) > 0, page + 1, null) }}", param: page'
    assert output(wf, f'url: "API/l", ok_status: 404, paginate: {{{paging}}}') == [1]
    assert output(wf, 'url: "API/l", ok_status: 404, paginate: {next: link}') == []


def test_max_pages_fails_and_never_cuts(wf, api):
    api.respond = numbered(3)
    assert output(wf, LINK.replace("link", "link, max_pages: 3")) == [1, 2, 3]
    assert failure(wf, LINK.replace("link", "link, max_pages: 2"))["kind"] == "limit"
    assert len(api.requests) == 5


def test_returns_is_held_to_each_item_and_then_to_all(wf, api):
    api.respond = numbered(3)
    schema = "returns: {type: array, items: {type: integer, maximum: 1}}"
    assert failure(wf, LINK, tool=schema)["kind"] == "output"
    assert len(api.requests) == 2
    assert output(wf, LINK, tool="returns: {type: array, minItems: 3}") == [1, 2, 3]
    assert failure(wf, LINK, tool="returns: {type: array, minItems: 4}")["kind"] == "output"


def test_a_link_to_another_origin_is_not_followed(wf, api):
    with RecordingServer() as other:
        api.script(linked([1], f"<{other.url}/a>; rel=next"))
        error = failure(wf, LINK + ", auth: {bearer: x}")
        assert error["kind"] == "denied" and "another origin" in error["message"]
        assert not other.requests


@pytest.mark.parametrize("echo", ["", "&key=k3y%2B0192837465"])
def test_a_key_in_the_query_goes_to_each_page_and_is_not_stored(wf, api, echo):
    wf.env["KEY"] = "k3y+0192837465"
    api.script(linked([1], f"</list?page=2{echo}>; rel=next"), [2])
    http = LINK + ', query: {key: "${{ secrets.KEY }}"}'
    assert output(wf, http, top="secrets: [KEY]") == [1, 2]
    assert api.requests[1].target == "/list?page=2&key=k3y%2B0192837465"
    assert b"0192837465" not in stored_bytes(wf)


@pytest.mark.parametrize("trouble", ["kill", "failure", "retry"])
def test_no_page_that_came_is_fetched_again(wf, api, trouble):
    api.respond = respond = numbered(4)
    api.script(respond, respond, Response(status=500, delay=30 * (trouble == "kill")))
    retry = ", retry: {backoff: 0}" * (trouble == "retry")
    flow = wf.workflow(f"""
        steps: [{{id: s, http: {{url: "{api.url}", paginate: {{next: link}}}}{retry}}}]
        outputs: {{all: "${{{{ steps.s.output }}}}"}}
    """)
    process = wf.start(flow)
    wf.wait_until(lambda: len(api.requests) >= 3)
    if trouble == "kill":
        process.kill()
    result = process.wait(None)
    assert (result if retry else wf("resume")).json == {"all": [1, 2, 3, 4]}
    assert [sent.query.get("page") for sent in api.requests] == [None, "2", "3", "3", "4"]
    wf("record", "r1")
    wf("test", "flow.test.yaml")
    assert wf("explain", flow, "--json").json["tool_calls"]["max"] == 1000 * (3 if retry else 1)


def test_each_page_has_its_own_tries_at_a_busy_server(wf, api):
    respond, busy = numbered(3), Response(status=429, headers={"Retry-After": 0})
    api.script(*[busy, busy, busy, respond] * 3)
    assert output(wf, LINK) == [1, 2, 3]


def test_an_agent_gets_all_the_pages_for_one_approval(wf, api, model):
    api.respond = numbered(3)
    model.script(Call("list", {"url": api.url}), "Done.")
    wf.flow(
        """
        tools:
          - name: list
            risk: read
            params: {url: {type: string, format: uri}}
            summary: ${{ len(output) }} rows, the last of them ${{ last(output) }}
            http: {url: "${{ params.url }}", paginate: {next: link}}
        steps: [{agent: List them., tools: [list]}]
        """,
        code=3,
    )
    wf("approve", "r1.1")
    wf("resume")
    assert "3 rows, the last of them 3" in model.requests[-1].text


@pytest.mark.parametrize(
    ("http", "risk", "said"),
    [
        (LINK, "write", "only a 'read' can have 'paginate'"),
        (LINK + ", output: 1", "read", "cannot have 'output'"),
        (LINK + ", save_as: a", "read", "cannot have 'save_as'"),
        (LINK.replace("link", "cursor"), "read", "an expression that reads 'response'"),
        (LINK.replace("link", "link, param: a"), "read", "does nothing with 'next: link'"),
        (CURSOR.replace("param:", "in: body, param:"), "read", "needs a body"),
        (LINK.replace("link", "link, items: data"), "read", "must be a list"),
    ],
)
def test_wrong_paging_does_not_start(wf, http, risk, said):
    assert said in refusal(wf, http, risk=risk)


def test_a_secret_that_returns_marks_is_not_stored_with_its_page(wf, api):
    api.script(linked([{"pin": "pin-0192837465"}], "</b>; rel=next"), [])
    items = "{type: object, properties: {pin: {type: string, secret: true}}}"
    request(wf, LINK, tool=f"returns: {{type: array, items: {items}}}")
    assert b"0192837465" not in stored_bytes(wf)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ({"data": None, "errors": [{"message": "Timed out"}]}, "Timed out"),
        ({"data": None, "error": "ratelimited"}, "ratelimited"),
        (Response(""), "sent no body"),
        ({"data": None, "errors": []}, None),
        (Response("", 204), None),
    ],
)
def test_a_page_that_failed_with_a_200_is_not_the_last(wf, api, second, said):
    api.script({"data": {"rows": [1], "next": "b"}}, second)
    http = (
        'url: "API/l", paginate: {next: "${{ response.body.data.next }}", param: after, '
        'items: "${{ response.body.data.rows }}"}'
    )
    if not said:
        assert output(wf, http) == [1]
        return
    error = failure(wf, http)
    assert said in f"{error['message']} {error['hint']}"
    api.script({"data": {"rows": [2]}})
    assert wf("resume").json == {"it": [1, 2]} and len(api.requests) == 3
