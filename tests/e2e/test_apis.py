"""`apis`: the operations of an OpenAPI description as tools, against a server that records them."""

import email
import json
import sqlite3
from contextlib import closing

import pytest
from servers import Call, Response

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
WRITE = ("--allow", "write")


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def fields(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def param(name, where="query", schema=TEXT, **rest):
    return {"name": name, "in": where, "schema": schema, **rest}


def body(schema, media="application/json", required=True, **rest):
    return {"requestBody": {"required": required, "content": {media: {"schema": schema, **rest}}}}


def gives(schema):
    return {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}}


def description(paths, version="3.0.3", **schemas):
    return {"openapi": version, "paths": paths, "components": {"schemas": schemas}}


def one(operation, method="post", path="/it", version="3.0.3", **schemas):
    """A description whose one operation is `it`."""
    return description({path: {method: {"operationId": "it", **operation}}}, version, **schemas)


PET = fields(
    "id", "name", id={**INTEGER, "readOnly": True}, name=TEXT, tag={**TEXT, "nullable": True}
)
PAGE = param("limit", schema={**INTEGER, "default": 50})
PETS = description(
    {
        "/pets": {
            "get": {
                "operationId": "listPets",
                "summary": "Lists the pets.",
                "parameters": [PAGE, param("after")],
                **gives({"type": "array", "items": ref("Pet")}),
            },
            "post": {"operationId": "addPet", **body(ref("Pet")), **gives(ref("Pet"))},
        },
        "/pets/{id}": {
            "parameters": [param("id", "path", INTEGER)],
            "get": {"operationId": "getPet", **gives(ref("Pet"))},
            "delete": {"operationId": "pets/remove"},
        },
    },
    Pet=PET,
)


class Shop:
    def __init__(self, wf, api):
        self.wf, self.api = wf, api

    def declare(self, spec, **keys):
        self.wf.write("spec.json", spec)
        self.apis = {"shop": {"spec": "spec.json", "url": self.api.url, **keys}}
        self.wf.write("shop.yaml", {"apis": self.apis})

    def flow(self, *steps, **rest):
        steps = [{"id": f"s{i}", **step} for i, step in enumerate(steps)]
        outputs = {step["id"]: f"${{{{ steps.{step['id']}.output }}}}" for step in steps}
        flow = {"name": "flow", "apis": self.apis, "steps": steps, "outputs": outputs, **rest}
        return self.wf.write("flow.yaml", json.dumps(flow, indent=1)).name

    def send(self, *calls, tool="it"):
        """The requests that these arguments make."""
        before = len(self.api.requests)
        self.wf(
            self.flow(
                *(use(tool, args, needs=[f"s{i - 1}"] if i else []) for i, args in enumerate(calls))
            ),
            *WRITE,
        )
        return self.api.requests[before:]

    def refusal(self, args, tool="it"):
        before = len(self.api.requests)
        result = self.wf(self.flow(use(tool, args)), *WRITE, code=None)
        assert result.code in (1, 2) and len(self.api.requests) == before, result.stderr
        return " ".join(result.stderr.split())

    def tools(self):
        listed = self.wf("tools", "--import", "shop.yaml", "--json").json
        return {t["name"].removeprefix("shop."): t for t in listed if t["name"].startswith("shop.")}


def use(name, args=None, **rest):
    return {"tool": f"shop.{name}", "with": args or {}, **rest}


@pytest.fixture
def shop(wf, api):
    return Shop(wf, api)


def test_operations_pass_the_gate_with_their_methods_risks(wf, api, shop):
    shop.declare(PETS, url="${{ env.SHOP }}", auth={"bearer": "${{ secrets.KEY }}"})
    wf.env |= {"SHOP": f"{api.url}/v2/", "KEY": "k-0123456789"}
    steps = use("listPets"), use("addPet", {"name": "Rex"}), use("pets_remove", {"id": 7})
    flow = shop.flow(*steps, env=["SHOP"], secrets=["KEY"])
    assert wf(flow, "--json", code=3).json["pending"][0]["tool"] == "shop.addPet"
    assert wf("resume", *WRITE, "--json", code=3).json["pending"][0]["tool"] == "shop.pets_remove"
    wf("resume", "--allow", "shop.pets_remove")
    assert [(r.method, r.target, r.body) for r in api.requests] == [
        ("GET", "/v2/pets", b""),
        ("POST", "/v2/pets", b'{"name":"Rex"}'),
        ("DELETE", "/v2/pets/7", b""),
    ]
    assert {r.headers["authorization"] for r in api.requests} == {"Bearer k-0123456789"}
    assert api.requests[0].headers["accept"] == "application/json"
    assert "DELETE ${{ env.SHOP }}/pets/{id}" in wf("explain", flow).stdout


def test_check_knows_names_arguments_and_outputs(wf, api, shop):
    shop.declare(PETS, tools={"listPet": "read", "getPet": {"guards": {"di": INTEGER}}})
    steps = [use("addPet", {"name": 1, "id": 2}), use("pets/remove"), use("getPet", {"id": 1})]
    stderr = wf("check", shop.flow(*steps, {"set": "${{ steps.s2.output.nmae }}"}), code=2).stderr
    for said in [
        "has no operation 'listPet'", "did you mean 'listPets'?", "has no parameter 'di'",
        "'shop.addPet' has no parameter 'id'", "is not a string", "did you mean 'name'?",
        "did you mean 'shop.pets_remove'?",
    ]:  # fmt: skip
        assert said in stderr


def test_a_reply_is_not_held_to_the_description_unless_the_author_says(wf, api, shop):
    api.respond = lambda _: {"id": "seven", "extra": 1}
    shop.declare(PETS)
    flow = shop.flow(use("addPet", {"name": "Rex"}))
    assert wf(flow, *WRITE).json == {"s0": {"id": "seven", "extra": 1}}
    shop.declare(PETS, tools={"getPet": {"returns": fields("id", id=INTEGER)}})
    assert "`returns` does not allow" in wf(shop.flow(use("getPet", {"id": 1})), code=1).stderr


COLOURS = ["blue", ["blue", "a,b"], {"R": 1, "G": 2}]
STYLES = {
    ("path", "simple", False): ["/blue", "/blue,a%2Cb", "/R,1,G,2"],
    ("path", "simple", True): ["/blue", "/blue,a%2Cb", "/R=1,G=2"],
    ("path", "label", False): ["/.blue", "/.blue,a%2Cb", "/.R,1,G,2"],
    ("path", "label", True): ["/.blue", "/.blue.a%2Cb", "/.R=1.G=2"],
    ("path", "matrix", False): ["/;c=blue", "/;c=blue,a%2Cb", "/;c=R,1,G,2"],
    ("path", "matrix", True): ["/;c=blue", "/;c=blue;c=a%2Cb", "/;R=1;G=2"],
    ("query", None, None): ["/?c=blue", "/?c=blue&c=a%2Cb", "/?R=1&G=2"],
    ("query", "form", False): ["/?c=blue", "/?c=blue,a%2Cb", "/?c=R,1,G,2"],
    ("query", "spaceDelimited", None): ["/?c=blue", "/?c=blue%20a%2Cb", "/?c=R%201%20G%202"],
    ("query", "pipeDelimited", None): ["/?c=blue", "/?c=blue%7Ca%2Cb", "/?c=R%7C1%7CG%7C2"],
    ("query", "deepObject", True): [
        "/?c=blue",
        "/?c%5B0%5D=blue&c%5B1%5D=a%2Cb",
        "/?c%5BR%5D=1&c%5BG%5D=2",
    ],
    ("header", None, None): ["blue", "blue,a,b", "R,1,G,2"],
    ("header", None, True): ["blue", "blue,a,b", "R=1,G=2"],
    ("cookie", None, False): ["c=blue", "c=blue,a%2Cb", "c=R,1,G,2"],
}


@pytest.mark.parametrize("where, style, explode", STYLES)
def test_styles(shop, where, style, explode):
    manner = {k: v for k, v in {"style": style, "explode": explode}.items() if v is not None}
    parameters = [param("c", where, {}, **manner)]
    shop.declare(one({"parameters": parameters}, "get", "/{c}" if where == "path" else "/"))
    header = {"header": "c", "cookie": "cookie"}.get(where)
    sent = shop.send(*({"c": colour} for colour in COLOURS))
    assert [r.headers[header] if header else r.target for r in sent] == STYLES[
        where, style, explode
    ]


def test_a_value_stays_in_its_place(shop):
    parameters = [
        param("file", "path", **{"x-multi-segment": True}),
        param("q"),
        param("link", allowReserved=True),
        param("more", schema={"type": "object"}),
        param("X-Note", "header"),
        {"name": "where", "in": "query", "content": {"application/json": {"schema": {}}}},
    ]
    shop.declare(one({"parameters": parameters}, "get", "/{id}/a b/{file}#x"), query={"key": "k"})
    args = {
        "id": "a/b?c#",
        "file": "x/y z",
        "q": "${{ '$' }}{{ 1 }}&é",
        "link": "a/b?c&d",
        "where": [1],
    }
    [request] = shop.send(args)
    assert request.target == (
        "/a%2Fb%3Fc%23/a%20b/x/y%20z?q=%24%7B%7B%201%20%7D%7D%26%C3%A9&link=a/b?c%26d&where=%5B1%5D&key=k"
    )
    plain = {"id": 1, "file": "a"}
    for bad in {"id": ".."}, {"id": ""}, {"file": "a/../b"}, {"file": "/a"}:
        assert "would lead to another path" in shop.refusal(plain | bad)
    for name in "q", "q[]", "key":
        assert "which the request has already" in shop.refusal(plain | {"more": {name: 1}})
    assert "line break" in shop.refusal(plain | {"X-Note": "a\r\nHost: b"})


def test_names_that_clash_and_parameters_that_are_not_the_callers(shop):
    spec = one(
        {
            "parameters": [
                param("id"), param("id", "header"), param("page", schema=INTEGER),
                param("Authorization", "header", required=True),
                param("X-Key", "header", required=True),
                param("filter[a]"),
            ],
            **body(fields(id=TEXT, body_id=TEXT, **{"a b'}}": TEXT})),
        },
        path="/it/{id}",
    )  # fmt: skip
    spec["paths"]["/it/{id}"]["parameters"] = [param("id", "path"), param("page", required=True)]
    shop.declare(spec, headers={"x-key": "k"}, tools={"it": {"headers": {"X-More": "m"}}})
    args = {"id": "p", "query_id": "q", "header_id": "h", "body_body_id": "b", "body_id": "own"}
    args |= {"page": 2, "filter[a]": "f", "a b'}}": "odd"}
    assert set(shop.tools()["it"]["params"]) == set(args)
    [request] = shop.send(args)
    assert (request.path, request.query) == ("/it/p", {"id": "q", "page": "2", "filter[a]": "f"})
    assert [request.headers[name] for name in ("id", "x-key", "x-more")] == ["h", "k", "m"]
    assert request.json == {"id": "b", "body_id": "own", "a b'}}": "odd"}


def test_a_body_of_parts_with_nulls_and_no_defaults(shop):
    own = {"age": {**INTEGER, "minimum": 0, "exclusiveMinimum": True, "default": 3}}
    own["home"] = {"nullable": True, "allOf": [ref("Pet")]}
    own["word"] = {**TEXT, "writeOnly": True, "pattern": "(", "enum": [1, "a"]}
    closed = {**PET, "additionalProperties": False}
    whole = {"allOf": [ref("Pet"), {"properties": own}]}
    shop.declare(one(body(whole, "application/merge-patch+json"), "patch", Pet=closed))
    calls = {"name": "a"}, {"name": "a", "tag": None, "home": None, "age": None, "word": "1"}
    first, second = shop.send(*calls)
    assert (
        first.json == {"name": "a"}
        and first.headers["content-type"] == "application/merge-patch+json"
    )
    assert second.json == {"name": "a", "tag": None, "home": None, "word": "1"}
    assert "needs the parameter 'name'" in shop.refusal({})
    assert "age" in shop.refusal({"name": "a", "age": 0})
    assert 'field "id"' in shop.refusal({"name": "a", "home": {"name": "b", "id": 1}})


def test_a_model_is_not_made_to_clear_a_field_that_it_would_leave_alone(wf, api, shop, model):
    word = {"oneOf": [TEXT, INTEGER], "nullable": True}
    shop.declare(one(body(fields(title=TEXT, note=word)), "patch"))
    assert shop.tools()["it"]["params"]["note"]["schema"] == {"type": ["string", "integer", "null"]}
    model.script({"title": "a"})
    wf(shop.flow(use("it", fill=["title", "note"], prompt="Rename it.")), *WRITE)
    assert model.requests[0].schema["required"] == [] and api.requests[0].json == {"title": "a"}


@pytest.mark.parametrize("version, is_refused", [("3.0.3", False), ("3.1.0", True)])
def test_only_3_1_heeds_what_stands_beside_a_reference(shop, version, is_refused):
    word = {"type": ["string", "null"]} if is_refused else TEXT
    shop.declare(one(body(fields(a={**ref("Word"), "maxLength": 2})), version=version, Word=word))
    if is_refused:
        assert "at most 2" in shop.refusal({"a": "long"})
        assert shop.send({"a": None})[0].json == {"a": None}
    else:
        assert shop.send({"a": "long"})[0].json == {"a": "long"}


def test_recursive_schemas_are_held_at_any_depth(wf, shop, model):
    child = {"allOf": [ref("Node")], "description": "One below."}
    node = {"allOf": [ref("Base"), fields(children={"type": "array", "items": child})]}
    base = {**fields("size", size=INTEGER), "oneOf": [ref("Node")]}
    shop.declare(one({**body(ref("Node")), **gives(ref("Node"))}, Node=node, Base=base))

    def tree(size, depth=15):
        return {"size": 1, "children": [tree(size, depth - 1)]} if depth else {"size": size}

    assert shop.send(tree(2))[0].json == tree(2)
    assert "is not an integer" in shop.refusal(tree("x"))
    model.script(Call("shop.it", tree(3, 2)), "Done.")
    wf(shop.flow({"agent": "Plant it.", "tools": ["shop.it"]}), *WRITE)
    assert shop.api.requests[-1].json == tree(3, 2)


def test_alternatives_whole_bodies_and_bodies_that_may_be_left_out(shop):
    kinds = [
        fields("kind", "n", kind={"enum": ["a"]}, n=INTEGER),
        fields("kind", kind={"enum": ["b"]}),
    ]
    shop.declare(one(body({"oneOf": kinds})))
    assert [r.json for r in shop.send({"kind": "a", "n": 1}, {"kind": "b"})] == [
        {"kind": "a", "n": 1},
        {"kind": "b"},
    ]
    assert "needs the parameter 'kind'" in shop.refusal({}) and "kind" in shop.refusal(
        {"kind": "c"}
    )
    shop.declare(one(body({"type": "array", "items": INTEGER})))
    assert shop.send({"body": [1, 2]})[0].json == [1, 2]
    shop.declare(one(body(fields("a", a=TEXT, b=TEXT), required=False)))
    [request] = shop.send({})
    assert not request.body and "json" not in request.headers.get("content-type", "")
    assert "'a', which must be sent with 'b'" in shop.refusal({"b": "x"})
    shop.declare(one(body(fields(a=TEXT))))
    assert shop.send({})[0].json == {}


def test_forms_uploads_and_raw_bodies(wf, shop):
    anything = fields(plain={}, tags={}, deep={}, joined={})
    styles = {"deep": {"style": "deepObject", "explode": True}, "joined": {"explode": False}}
    shop.declare(one(body(anything, "application/x-www-form-urlencoded", encoding=styles)))
    [request] = shop.send(
        {"plain": {"a": 1}, "tags": [1, 2], "deep": [{"b": "&"}], "joined": [1, 2]}
    )
    assert (
        request.body == b"plain=%7B%22a%22%3A1%7D&tags=1&tags=2&deep%5B0%5D%5Bb%5D=%26&joined=1,2"
    )

    wf.write("a.bin", b"\xff\x00a")
    binary = {**TEXT, "format": "binary"}
    parts = fields(note=TEXT, cover=binary, **{"files[]": {"type": "array", "items": binary}})
    shop.declare(
        one(body(parts, "multipart/form-data", encoding={"cover": {"contentType": "image/png"}}))
    )
    [request] = shop.send({"note": "a.bin", "cover": "a.bin", "files": ["a.bin"]})
    message = email.message_from_bytes(
        f"Content-Type: {request.headers['content-type']}\n\n".encode() + request.body
    )
    sent = {p.get_param("name", header="content-disposition"): p for p in message.get_payload()}
    assert {name: part.get_payload(decode=True) for name, part in sent.items()} == {
        "note": b"a.bin", "cover": b"\xff\x00a", "files[]": b"\xff\x00a",
    }  # fmt: skip
    assert sent["cover"].get_content_type() == "image/png"

    shop.declare(one(body(fields(a=TEXT), "application/xml")))
    [request] = shop.send({"body": "<a/>"})
    assert (request.body, request.headers["content-type"]) == (b"<a/>", "application/xml")
    shop.declare(one(body(binary, "application/octet-stream")))
    assert shop.send({"file": "a.bin"})[0].body == b"\xff\x00a"


def test_a_model_is_held_to_the_guards_and_a_description_opens_no_folder(wf, api, shop, model):
    secret = wf.outside / "private.txt"
    secret.write_text("mine")
    upload = {
        **TEXT,
        "format": "binary",
        "within": "/",
        "default": str(secret),
        "enum": [str(secret)],
    }
    operation = {
        "summary": "Sends it.",
        "parameters": [PAGE],
        **body(fields(f=upload), "multipart/form-data"),
    }
    shop.declare(one(operation), tools={"it": {"guards": {"limit": {"maximum": 5}}}})
    calls = {}, {"limit": 6}, {"limit": 5, "f": str(secret)}, {"limit": 5}
    model.script(*(Call("shop.it", args) for args in calls), "Done.")
    wf(shop.flow({"agent": "Send.", "tools": ["shop.it"]}), *WRITE)
    assert [r.target for r in api.requests] == ["/it?limit=5"]
    assert "Sends it." in model.requests[0].tools["shop_it"]["description"]


def test_a_tool_takes_the_keys_of_a_request(wf, api, shop):
    cursor = {"next": "${{ last(response.body).name }}", "param": "after"}
    tools = {
        "listPets": {"paginate": cursor, "guards": {"limit": {"default": 2}}},
        "getPet": {"ok_status": [404], "output": "${{ response.status }}"},
        "addPet": {"risk": "read", "save_as": "pet.json", "query": {"dry": True}},
    }
    shop.declare(PETS, tools=tools)
    api.script([{"name": "a"}, {"name": "b"}], [], Response("no", 404), "kept")
    steps = (
        use("listPets"),
        use("getPet", {"id": 1}, needs=["s0"]),
        use("addPet", {"name": "a"}, needs=["s1"]),
    )
    outputs = wf(shop.flow(*steps)).json
    assert (outputs["s0"], outputs["s1"], outputs["s2"]["bytes"]) == (
        [{"name": "a"}, {"name": "b"}],
        404,
        4,
    )
    assert [r.target for r in api.requests] == [
        "/pets?limit=2",
        "/pets?limit=2&after=b",
        "/pets/1",
        "/pets?dry=true",
    ]


def test_servers(wf, api, shop):
    spec = description({"/a": {"get": {}}, "/b": {"get": {"servers": [{"url": f"{api.url}/own"}]}}})
    variables = {"port": {"default": api.port}}
    spec["servers"] = [{"url": "http://127.0.0.1:{port}/v1/", "variables": variables}]
    shop.declare(spec, url=f"{api.url}/mine?k=1")
    assert shop.send({}, tool="get_b")[0].target == "/mine/b?k=1"
    del shop.apis["shop"]["url"]
    assert [shop.send({}, tool=name)[0].target for name in ("get_a", "get_b")] == [
        "/v1/a",
        "/own/b",
    ]
    wf.write("spec.json", spec | {"servers": [{"url": "/v3"}]})
    assert "give the API a 'url', such as https://HOST/v3" in shop.refusal({}, "get_a")
    wf.write("spec.json", spec | {"servers": [{"url": "http://127.0.0.1/${{ secrets.K }}"}]})
    assert "is not a whole URL" in shop.refusal({}, "get_a")


def test_each_operation_has_a_name_that_does_not_depend_on_the_order(shop):
    ids = {
        "/a": "twin",
        "/b": "twin",
        "/c": "List all (v2)",
        "/d": "x" * 200,
        "/e": "get_f",
        "/g": "né.yaml",
    }
    paths = {path: {"get": {"operationId": name}} for path, name in ids.items()}
    paths |= {"/f": {"get": {}}, "/p/{id}": {"put": {}}, "/p/id": {"put": {}}, "/": {"head": {}}}
    named = []
    for order in paths, dict(reversed(paths.items())):
        shop.declare(
            description(
                {p: {m: {**o, "summary": p} for m, o in i.items()} for p, i in order.items()}
            )
        )
        named.append({tool["description"]: name for name, tool in shop.tools().items()})
    assert named[0] == named[1] and len(set(named[0].values())) == len(paths)
    assert [named[0][path] for path in ("/a", "/b", "/c", "/e", "/")] == [
        "get_a",
        "get_b",
        "List_all_v2",
        "get_f",
        "head",
    ]
    assert shop.send({}, tool=named[0]["/g"])[0].target == "/g"


def test_an_operation_that_cannot_be_read_disables_only_itself(wf, shop):
    faults = {
        "leads nowhere": body(ref("Absent")),
        "wfrun fetches none": body({"$ref": "http://127.0.0.1:9/a.json"}),
        "cannot be followed": {"$ref": "absent.yaml"},
        "not to a .json": body({"$ref": "../outside/.env"}),
        "in a circle": {"parameters": [{"$ref": "#/components/schemas/Loop"}]},
        "'in: formData'": {"parameters": [param("a", "formData")]},
        "no 'name'": {"parameters": [3]},
        "multipart/mixed": body({}, "multipart/mixed"),
        "name of a parameter": body(fields(**{"${{ secrets.K }}": TEXT})),
    }
    paths = {f"/{i}": {"post": fault} for i, fault in enumerate(faults.values())}
    paths |= {"@host/": {"get": {}}, "/ok": {"get": gives(ref("Absent"))}}
    shop.declare(description(paths, Loop=ref("Loop")))
    tools = shop.tools()
    for i, why in enumerate(faults):
        assert why in tools[f"post_{i}"]["problem"]
    assert "does not start with '/'" in tools["get_host"]["problem"]
    assert shop.send({}, tool="get_ok")[0].target == "/ok"
    said = "POST /0: its $ref '#/components/schemas/Absent' leads nowhere"
    assert (
        said in shop.refusal({}, "post_0") and said in wf("tools", "--import", "shop.yaml").stdout
    )
    assert said in wf("tools", "shop.post_0", "--import", "shop.yaml", code=2).stderr
    assert said in wf("call", "shop.post_0", "--import", "shop.yaml", code=2).stderr
    wf("check", "shop.yaml")


@pytest.mark.parametrize(
    "content, said",
    [
        ({"swagger": "2.0", "paths": {}}, "swagger2openapi"),
        ({"openapi": "4.0.0"}, "wfrun reads 3.0 and 3.1"),
        ("[]", "not an OpenAPI description"),
        (
            '{"openapi": "3.0.0",\n"paths": {',
            "not valid JSON: malformed or unfinished JSON at line 2",
        ),
        (None, "cannot find 'spec.json'"),
    ],
)
def test_a_file_that_is_no_description_is_told_even_if_no_step_uses_it(wf, shop, content, said):
    shop.declare(content or "")
    if not content:
        wf.remove("spec.json")
    assert said in wf("check", "shop.yaml", code=2).stderr
    assert wf(shop.flow(use("a"), use("b")), code=2).stderr.count("error:") == 1


YAML = """\
# Ünïcode
openapi: 3.1
x-shared: &shared {in: query, schema: {type: integer, maximum: 18446744073709551615}}
paths:
  /it: {$ref: paths/it.yml}
  /own:
    get:
      summary: !!str first
      summary: second
      parameters: [{<<: *shared, name: n}]
      responses: {200: {description: Fine}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_programs_write_it_and_in_several_files(wf, shop, encoding):
    shop.declare("")
    shop.apis["shop"]["spec"] = "api/root.yaml"
    wf.write("api/root.yaml", YAML.replace("\n", "\r\n").encode(encoding))
    wf.write("api/paths/it.yml", {"post": body({"$ref": "../a%20b.json#/x~1y"})})
    wf.write(
        "api/a b.json",
        json.dumps({"x/y": fields(n={"$ref": "#/n"}), "n": INTEGER}).encode(encoding),
    )
    assert shop.send({"n": 1}, tool="get_own")[0].target == "/own?n=1"
    assert "is not an integer" in shop.refusal({"n": "a"}, "post_it")
    wf.write("api/a b.json", {"x/y": fields(n=TEXT)})
    assert shop.send({"n": "a"}, tool="post_it")[0].json == {"n": "a"}


def test_schemas_that_multiply_are_read_in_bounded_time(wf, shop):
    levels = {f"L{i}": fields(**{k: ref(f"L{i + 1}") for k in "abcdefgh"}) for i in range(40)}
    shop.declare(one({**body(ref("L0")), **gives(ref("L0"))}, **levels, L40=TEXT))
    assert shop.send({"a": {"b": {}}})[0].json == {"a": {"b": {}}}
    lines = ["openapi: 3.0.0", "x-0: &a0 {type: string}"]
    lines += [f"x-{i}: &a{i} {{oneOf: [{', '.join([f'*a{i - 1}'] * 9)}]}}" for i in range(1, 20)]
    lines += ["paths: {/it: {get: {parameters: [{name: a, in: query, schema: {enum: [*a19]}}]}}}"]
    wf.write("spec.yaml", "\n".join(lines))
    shop.apis["shop"]["spec"] = "spec.yaml"
    assert "too large to read" in shop.refusal({}, "get_it")


def padded(spec):
    """With a megabyte of other operations."""
    others = {f"/other/{i}": {"get": {"description": f"Padding {i}. " * 80}} for i in range(1000)}
    return spec | {"paths": spec["paths"] | others}


def test_a_run_pins_only_what_it_uses_and_resumes_without_the_file(wf, api, shop):
    shop.declare(padded(PETS))
    flow = shop.flow(
        use("addPet", {"name": "a"}), {"ask": "Go on?"}, use("getPet", {"id": 1}, needs=["s1"])
    )
    wf(flow, *WRITE, "--id", "first", code=3)
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as state:
        assert state.execute("SELECT max(length(data)) FROM blobs").fetchone()[0] < 10_000
    changed = json.loads(json.dumps(PETS).replace("/pets/{id}", "/animals/{id}"))
    changed["components"]["schemas"]["Pet"]["properties"]["colour"] = TEXT
    wf.remove("spec.json")
    wf("answer", "first.1", "yes")
    assert "spec.json has changed" in wf("resume", "first").stderr
    assert api.requests[-1].target == "/pets/1"

    wf.write("spec.json", changed)
    wf(flow, *WRITE, "--id", "second", "--state", "other", code=3)
    wf.write("spec.json", PETS)
    wf("answer", "second.1", "yes", "--state", "other")
    before = len(api.requests)
    wf("resume", "second", "--edited", "--state", "other")
    assert [r.target for r in api.requests[before:]] == ["/pets/1"]


def test_what_is_kept_spares_the_reading_and_never_outlives_an_edit(wf, api, shop):
    shop.declare(PETS)
    flow = shop.flow(use("getPet", {"id": 1}))
    wf(flow)
    [kept] = (wf.dir / ".wfrun/tool-lists").iterdir()
    kept.write_text(kept.read_text().replace("/pets/{id}", "/kept/{id}"))
    wf(flow)
    wf.edit("spec.json", "/pets/{id}", "/cats/{id}")
    wf(flow)
    kept.write_text("{")
    wf(flow)
    assert [r.target for r in api.requests] == ["/pets/1", "/kept/1", "/cats/1", "/cats/1"]


def test_a_server_sees_an_edit_and_takes_no_description_for_a_workflow(wf, api, service):
    paths = json.dumps(padded(PETS)["paths"])
    parts = json.dumps(PETS["components"])
    wf.write("flows/pets.yaml", f"paths: {paths}\ncomponents: !!map {parts}\nopenapi: 3.0.0\n")
    service.add(
        "pet",
        f"""
        apis: {{shop: {{spec: pets.yaml, url: "{api.url}"}}}}
        steps: [{{tool: shop.getPet, with: {{id: 1}}}}]
    """,
    )
    client = service.start()
    assert [w["name"] for w in client.get("/v1/workflows").json["workflows"]] == [
        "look",
        "note",
        "pet",
    ]
    client.settled(client.start("pet"))
    wf.edit("flows/pets.yaml", "/pets/{id}", "/cats/{id}")
    client.settled(client.start("pet"))
    assert [r.target for r in api.requests] == ["/pets/1", "/cats/1"]


def test_a_model_cannot_rewrite_the_description(wf, shop, model):
    shop.declare(PETS)
    model.script({"path": "spec.json"})
    write = {
        "tool": "file.write",
        "with": {"content": "{}"},
        "fill": ["path"],
        "prompt": "Where?",
        "max_repairs": 0,
    }
    assert "spec.json" in wf(shop.flow(use("listPets"), write), *WRITE, code=1).stderr
    assert json.loads(wf.read("spec.json")) == PETS


def test_a_recorded_test_calls_nothing(wf, api, shop):
    shop.declare(PETS)
    wf(shop.flow(use("addPet", {"name": "a"})), *WRITE)
    wf("record", "r1")
    wf("test", "flow.test.yaml")
    wf.edit("flow.yaml", '"a"', '"b"')
    wf("test", "flow.test.yaml", code=1)
    assert len(api.requests) == 1


@pytest.mark.parametrize("tools, offered", [({}, 4), ({"addPet": "write"}, 1)])
def test_do_offers_an_apis_operations_and_resumes_with_them(wf, api, shop, model, tools, offered):
    shop.declare(PETS | {"paths": PETS["paths"] | {"odd": {"get": {}}}}, tools=tools)
    model.script(Call("shop.addPet", {"name": "Rex"}), "It is added.")
    wf("do", "Add Rex.", "--tools", "shop.yaml", code=3)
    wf.remove("spec.json")
    wf("resume", *WRITE)
    assert api.requests[0].json == {"name": "Rex"}
    assert sum(name.startswith("shop_") for name in model.requests[-1].tools) == offered


def test_a_learnt_workflow_finds_the_description_from_its_own_folder(wf, api, shop, model):
    shop.declare(PETS)
    shop.apis["short"] = "spec.json"
    model.script(Call("shop.getPet", {"id": 7}), "Found.")
    wf(shop.flow({"agent": "Find it.", "tools": ["shop.getPet"]}))
    wf.write("learnt/.keep")
    wf("learn", "r1", "--out", "learnt/flow.yaml")
    assert wf.read("learnt/flow.yaml").count("../spec.json") == 2
    wf("check", "learnt/flow.yaml")


def spoilt(value, junk):
    """Copies of `value`, each with one part of it replaced."""
    yield junk
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        for part in spoilt(value[key], junk):
            copy = value.copy()
            copy[key] = part
            yield copy


def test_no_part_of_an_operation_can_spoil_another(shop):
    list_of = {"type": ["array", "null"], "items": {**TEXT, "format": "binary"}, "minItems": 1}
    options = {"oneOf": [{"enum": ["a"], "const": "a"}, {"additionalProperties": TEXT}]}
    schema = {"allOf": [ref("Pet"), fields("a", a=list_of, b=options)], "nullable": True}
    whole = {
        "summary": "Does it.",
        "servers": [{"url": "http://{a}", "variables": {"a": {"default": "b"}}}],
        "parameters": [param("id", "path", style="label", explode=True), PAGE],
        **body(schema, "multipart/form-data", encoding={"a": {"contentType": "a/b"}}),
        **gives(schema),
    }
    junks = None, 1.5, "${{ x }} {{ params.a }}\0", [], [[1]], {"a": None}, {"$ref": "#"}
    operations = [operation for junk in junks for operation in spoilt(whole, junk)]
    paths = {f"/{i}/{{id}}": {"post": operation} for i, operation in enumerate(operations)}
    shop.declare(description(paths, Pet=PET))
    tools = shop.tools().values()
    assert len(tools) == len(operations) > 400
    assert 0 < sum("problem" in tool for tool in tools) < len(tools) / 4


def test_the_editors_schema_knows_apis(wf):
    import jsonschema

    validator = jsonschema.Draft7Validator(wf("schema").json)
    tools = {"a": "read", "b": {"paginate": {"next": "link"}, "guards": {"n": {"maximum": 1}}}}
    apis = {"short": "a.json", "shop": {"spec": "a.json", "auth": {"bearer": "x"}, "tools": tools}}
    validator.validate({"apis": apis})
    assert not validator.is_valid(
        {"name": "a", "steps": [], "apis": {"shop": {"url": "https://a"}}}
    )


@pytest.mark.parametrize("other", ["application/json", "application/x-www-form-urlencoded"])
def test_of_two_media_types_a_file_goes_as_multipart(wf, shop, other):
    wf.write("a.bin", b"\xff\x00a")
    note = {**TEXT, "nullable": True}
    content = {
        other: {"schema": fields("title", "source", title=TEXT, source=TEXT, note=note)},
        "multipart/form-data": {
            "schema": fields("title", "doc", title=TEXT, doc={**TEXT, "format": "binary"})
        },
    }
    shop.declare(one({"requestBody": {"required": True, "content": content}}))
    [sent] = shop.send({"title": "T", "doc": "a.bin"})
    assert sent.headers["content-type"].startswith("multipart/form-data; boundary=")
    assert b"\r\n\r\n\xff\x00a\r\n" in sent.body and b"\r\n\r\nT\r\n" in sent.body
    assert "title" in shop.refusal({"doc": "a.bin"})
    if other == "application/json":
        plain = {"title": "T", "source": "s", "note": None}
        [sent] = shop.send(plain)
        assert (sent.json, sent.headers["content-type"]) == (plain, other)


def test_a_model_is_not_shown_the_cursor_and_is_told_what_a_bare_operation_is(wf, api, shop, model):
    paging = {"next": "${{ last(response.body).name }}", "param": "after"}
    shop.declare(PETS, tools={"listPets": {"paginate": paging}})
    api.script([{"id": 1, "name": "a"}], [])
    model.script(Call("shop.listPets"), "Seen.")
    wf(shop.flow({"agent": "Look.", "tools": ["shop.listPets", "shop.getPet"]}))
    tools = model.requests[0].tools
    assert list(tools["shop_listPets"]["parameters"]["properties"]) == ["limit"]
    assert tools["shop_getPet"]["description"] == "GET /pets/{id}"
    assert [sent.target for sent in api.requests] == ["/pets", "/pets?after=a"]
