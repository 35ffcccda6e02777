"""Each provider's wire format, and what a user is told when a model's server fails."""

import json
import socket
import threading
import time

import pytest
import wire_rules
from driver import TIMEOUT
from servers import Call, ModelServer, Response, completion, error, tls_context

CHOOSE = """
    steps:
      - {id: team, llm: Which team?, returns: {enum: [db, web]}}
    outputs: {team: "${{ steps.team.output }}"}
"""
KEY = "sk-provider-key-0123456789"


def test_anthropic(wf, api):
    text = {"type": "text", "text": '{"value": "db"}'}
    usage = {"input_tokens": 3, "cache_read_input_tokens": 4, "output_tokens": 2}
    api.script({"content": [text], "stop_reason": "end_turn", "usage": usage})
    env = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": KEY}
    report = wf.flow(CHOOSE, "--model", "anthropic/m", "--json", env=env).json
    assert report["outputs"] == {"team": "db"}
    assert (report["usage"]["input_tokens"], report["usage"]["output_tokens"]) == (7, 2)
    [request] = api.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", KEY)
    schema = request.json["output_config"]["format"]["schema"]
    assert schema["properties"]["value"]["enum"] == ["db", "web"]


def test_ollama(wf, api):
    api.script({"message": {"role": "assistant", "content": '{"value": "web"}'}, "done": True})
    result = wf.flow(CHOOSE, "--model", "ollama/m:1b", env={"OLLAMA_HOST": f":{api.port}"})
    assert result.json == {"team": "web"}
    [request] = api.requests
    assert (request.path, request.json["options"]["num_ctx"]) == ("/api/chat", 8192)


def test_settings_reach_the_server(wf, model):
    model.script("hello")
    flow = f"""
        models:
          own:
            model: openai/own
            base_url: {model.url}/v2
            api_key_env: OWN_KEY
            temperature: 0
            max_tokens: 9
            extra_body: {{seed: 1}}
        steps:
          - {{id: greet, llm: Greet me., model: own}}
    """
    wf.flow(flow, env={"OWN_KEY": KEY})
    [request] = model.requests
    assert request.path == "/v2/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert {"model": "own", "temperature": 0, "max_tokens": 9, "seed": 1}.items() <= (
        request.json.items()
    )


def test_a_busy_server_that_lacks_schemas_still_answers(wf, model):
    model.script(
        error(429, headers={"Retry-After": "0"}),
        error(400, "This response_format type is unavailable now"),
        {"value": "db"},
    )
    assert wf.flow(CHOOSE).json == {"team": "db"}
    formats = [request.json["response_format"]["type"] for request in model.requests]
    assert formats == ["json_schema", "json_schema", "json_object"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "OPENAI_API_KEY"),
        (error(400, "too much", code="context_length_exceeded"), "context_tokens"),
        (Response("<html>Sign in</html>"), "OPENAI_BASE_URL"),
    ],
)
def test_a_refusal_names_the_next_step_and_never_the_key(wf, model, reply, words):
    model.script(reply)
    result = wf.flow(CHOOSE, env={"OPENAI_API_KEY": KEY}, code=1)
    assert words in result.stderr
    assert len(model.requests) == 1
    stored = b"".join(path.read_bytes() for path in wf.dir.rglob("*") if path.is_file())
    assert KEY not in result.stderr and KEY.encode() not in stored


def test_an_unreachable_server_is_named(wf):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        env = {"OPENAI_BASE_URL": f"http://{host}/v1"}
        result = wf.flow(CHOOSE, "--model", "openai/m", env=env, code=1)
    assert f"cannot connect to {host}" in result.stderr
    assert "OPENAI_BASE_URL" in result.stderr


def test_a_hosted_model_without_a_key_does_not_start(wf):
    result = wf.flow(CHOOSE, "--model", "anthropic/m", code=2)
    assert "ANTHROPIC_API_KEY is not set" in result.stderr


@pytest.mark.parametrize(("slow", "over_tls"), [(150, False), (10, True)])
def test_beside_slow_calls_the_quick_ones_share_a_connection(wf, slow, over_tls):
    count, all_came = slow + 20, threading.Event()

    def answer_late(_):
        all_came.wait(TIMEOUT)
        return "yes"

    with ModelServer(tls_context(wf.outside) if over_tls else None) as model:
        model.script(*[answer_late] * slow, *["yes"] * 19, lambda _: all_came.set() or "yes")
        flow = f"steps: [{{for_each: {list(range(count))}, llm: 'Is ${{{{ item }}}} even?'}}]"
        env = model.env | {"SSL_CERT_FILE": wf.outside / "cert.pem"}
        wf.flow(flow, "--jobs", slow + 1, env=env)
    assert (len(model.requests), len(model.connections)) == (count, slow + 1)


AGENT = """
    steps:
      - {id: work, agent: Write a line., tools: [ledger, ledger.read]}
    outputs: {answer: "${{ steps.work.output.answer }}"}
"""
SAY = """
    steps:
      - {id: say, llm: Say it.}
    outputs: {said: "${{ steps.say.output }}"}
"""
WRITE = Call("ledger", {"line": "x"})


def changed(reply, body=None, choice=None, message=None):
    reply.body["choices"][0]["message"] |= message or {}
    reply.body["choices"][0] |= choice or {}
    reply.body |= body or {}
    return reply


def native_write(call_id="c1"):
    function = {"name": "ledger", "arguments": '{"line": "x"}'}
    return completion(tool_calls=[{"id": call_id, "type": "function", "function": function}])


def claude(*blocks, **usage):
    return {"content": list(blocks), "stop_reason": "end_turn", "usage": usage}


def test_do_sends_only_what_servers_accept(wf, model):
    model.script("Nothing to do.")
    wf("do", "say hello")
    [request] = model.requests
    assert len(request.tools) > 1
    bad = {"name": "t", "parameters": {"type": "object", "properties": {"a": {"type": "array"}}}}
    assert list(wire_rules.chat_faults(request.json | {"tools": [{"function": bad}]}))


def test_a_parameter_travels_under_a_name_that_servers_accept(wf, model):
    model.script(Call("find", {"filter_id_": "7"}), "done")
    flow = """
        tools:
          - name: find
            risk: read
            params: {"filter[id]": integer}
            command: [cat]
            stdin: ${{ params }}
        steps:
          - {agent: Find it., tools: [find]}
    """
    wf.flow(flow)
    assert model.requests[0].tools["find"]["parameters"]["required"] == ["filter_id_"]
    call, result = model.requests[1].messages[-2:]
    assert call["tool_calls"][0]["function"]["arguments"] == '{"filter_id_":7}'
    assert "filter[id]" in result["content"] and not result["content"].startswith("Error")


def test_a_reference_that_arrives_as_text_is_followed(wf, model):
    model.script(Call("word"), Call("ledger", {"line": '{"$from": "c1_0.output"}'}), "done")
    tools = "    tools: [{name: word, risk: read, command: [printf, hello]}]"
    wf.flow(AGENT.replace("ledger.read", "word") + tools, "--allow", "ledger")
    assert wf.ledger == ["hello"]


@pytest.mark.parametrize(
    "reply",
    [
        completion("<function=ledger><parameter=line>y</parameter></function>"),
        completion("Writing it now.", finish="tool_calls"),
        completion(None, finish="function_call_filter: MALFORMED_FUNCTION_CALL"),
        error(500, "error parsing tool call: raw='{', err=unexpected end"),
        Response(
            {"error": {"code": "tool_use_failed", "failed_generation": "context length"}}, 400
        ),
    ],
)
def test_a_call_that_the_server_could_not_parse_goes_back(wf, model, reply):
    written = '<tool_call>{"name": "ledger", "arguments": {"line": "x"}}</tool_call>'
    model.script(reply, completion(written), "done")
    assert wf.flow(AGENT, "--allow", "ledger").json == {"answer": "done"}
    assert wf.ledger == ["x"]
    assert "call the tool again" in model.requests[1].text


@pytest.mark.parametrize(
    "reply",
    [
        completion("The total is", finish="model_length"),
        completion("The total is", tokens=(10, 2048)),
        changed(completion("The total is"), choice={"native_finish_reason": "MAX_TOKENS"}),
        changed(completion("I will look."), message={"function_call": {"name": "look"}}),
        completion("<thinking>The total is"),
    ],
)
def test_what_is_not_whole_is_no_answer(wf, model, reply):
    model.script(reply, "5 or 6?</think>The total is 5.")
    assert wf.flow(SAY).json == {"said": "The total is 5."}


def test_a_server_that_refuses_its_own_thoughts_is_sent_none(wf, model):
    thinking = changed(native_write(), message={"reasoning_content": "hm"})
    refusal = error(400, "'messages.2' : property 'reasoning_content' is unsupported")
    model.script(thinking, refusal, Call("ledger.read"), "done")
    wf.flow(AGENT, "--allow", "ledger")
    assert [b"reasoning_content" in request.body for request in model.requests[1:]] == [1, 0, 0]
    assert model.requests[-1].tools


@pytest.mark.parametrize(
    "words",
    [
        "Function call is missing a thought_signature in functionCall parts.",
        "Tool call id was c1 but must be a-z, A-Z, 0-9, with a length of 9.",
        "Invalid schema for function 'ledger': 'pattern' is not permitted.",
    ],
)
def test_a_provider_that_refuses_the_calls_so_far_is_retold_them(wf, model, words):
    model.script(native_write(), error(401))
    wf.flow(AGENT, "--allow", "ledger", "--id", "r1", code=1)
    model.respond = lambda sent: error(400, words) if sent.tools else {"action": {"answer": "ok"}}
    assert wf("resume", "r1", "--model", "openai/other").json == {"answer": "ok"}
    assert wf.ledger == ["x"]
    assert "Result of ledger" in model.requests[-1].text


def test_a_429_is_read_for_its_delay_and_for_a_request_that_is_too_large(wf, model):
    times = []
    busy = Response([{"error": {"code": 429, "details": [{"retryDelay": "1s"}]}}], 429)
    large = error(429, "Request too large for m on tokens per min: Limit 300, Requested 900.")
    timed = [lambda _, reply=reply: times.append(time.time()) or reply for reply in (busy, WRITE)]
    model.script(*timed, large, "done")
    wf.flow(AGENT, "--allow", "ledger")
    assert times[1] - times[0] >= 1
    assert [message["role"] for message in model.requests[-1].messages] == ["system", "user"]


POLL = """
    tools:
      - {name: status, risk: read, shell: "echo >> polls; head -n 4 polls | wc -l"}
    steps:
      - {agent: Wait for it., tools: [status]}
"""


def test_polling_is_no_loop_while_the_result_changes(wf, model):
    model.script(*[Call("status")] * 4, "done")
    wf.flow(POLL, "--id", "r1")
    assert "same call" not in model.requests[-1].text
    wf("record", "r1")
    assert "1 passed" in wf("test").stdout
    model.respond = lambda _: Call("status")
    assert "kept repeating" in wf.flow(POLL, code=1).stderr


def usage_of(wf, price="input: 1", name="openai/m", env=None):
    models = f"    models: {{default: {{model: {name}, price: {{{price}}}}}}}"
    return wf.flow(SAY + models, "--model", "default", "--json", env=env).json["usage"]


def test_tokens_count_however_they_are_reported(wf, model):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 915}
    model.script(*(changed(completion("a " * 200), {"usage": given}) for given in (usage, None)))
    counted, estimated = usage_of(wf), usage_of(wf)
    assert (counted["input_tokens"], counted["output_tokens"]) == (10, 905)
    assert estimated["input_tokens"] > 0 and 90 < estimated["output_tokens"] < 200


def test_cached_tokens_have_their_own_price(wf, model, api):
    usage = {"prompt_tokens": 200_000, "prompt_tokens_details": {"cached_tokens": 100_000}}
    model.respond = lambda _: changed(completion("hi"), {"usage": usage})
    assert usage_of(wf, "input: 10, cached_input: 1")["cost"] == pytest.approx(1.1)
    assert usage_of(wf, "input: 10")["cost"] == pytest.approx(1.5)
    text = {"type": "text", "text": "hi"}
    api.script(claude(text, cache_read_input_tokens=100_000, cache_creation_input_tokens=100_000))
    cost = usage_of(wf, "input: 10", "anthropic/m", {"ANTHROPIC_BASE_URL": api.url})["cost"]
    assert cost == pytest.approx(0.1 + 1.25)
    assert b"cache_control" not in api.requests[0].body


def test_anthropic_is_asked_to_cache_a_conversation_unless_it_objects(wf, api):
    thought = {"type": "thinking", "thinking": "hm", "signature": "s"}
    written = {"type": "text", "text": json.dumps({"name": "ledger", "arguments": {"line": "x"}})}
    refusal = error(400, "cache_control: Extra inputs are not permitted")
    api.script(claude(thought, written), refusal, claude({"type": "text", "text": "done"}))
    env = {"ANTHROPIC_BASE_URL": api.url}
    wf.flow(AGENT, "--model", "anthropic/m", "--allow", "ledger", env=env)
    marks = [request.json.get("cache_control") for request in api.requests]
    assert (marks, wf.ledger) == ([{"type": "ephemeral"}] * 2 + [None], ["x"])


def with_headers(url, headers, secrets="GATE_KEY"):
    models = f"{{default: {{model: openai/m, base_url: '{url}', headers: {headers}}}}}"
    return f"{SAY}    secrets: [{secrets}]\n    models: {models}"


def test_headers_are_sent_and_their_secrets_kept(wf, model):
    model.script(error(401, f"bad key {KEY}"))
    headers = "{X-Version: 1.10, authorization: 'Key ${{ secrets.GATE_KEY }}'}"
    flow = with_headers(f"{model.url}/v1", headers)
    assert "GATE_KEY, which is not set" in wf.flow(flow, "--model", "default", code=2).stderr
    result = wf.flow(flow, "--model", "default", env={"GATE_KEY": KEY}, code=1)
    [request] = model.requests
    assert (request.headers["x-version"], request.headers["authorization"]) == (
        "1.10",
        f"Key {KEY}",
    )
    stored = b"".join(path.read_bytes() for path in wf.dir.rglob("*") if path.is_file())
    assert KEY not in result.stderr and KEY.encode() not in stored
    explained = wf("explain", "flow.yaml", env={"WFRUN_MODEL": "default"})
    assert "and GATE_KEY in its headers" in explained.stdout


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ("{X-Key: '${{ secrets.OPENAI_API_KEY }}'}", "OPENAI_API_KEY goes only to"),
        ("{X-Key: '${{ secrets.SMTP_PASSWORD }}'}", "for another service"),
        ("{X-Key: '${{ secrets.HOME }}'}", "'HOME' is not declared"),
        ("{X-Key: '${{ inputs.key }}'}", "no other expression"),
        ("{X-Key: [{secret: HOME}]}", "must be text"),
        ("{Host: other}", "cannot be set"),
    ],
)
def test_a_header_takes_no_key_elsewhere(wf, model, api, headers, words):
    flow = with_headers(api.url, headers, "OPENAI_API_KEY, SMTP_PASSWORD")
    assert words in wf.flow(flow, "--model", "default", code=2).stderr
    assert not api.requests


def test_the_variable_wins_over_the_default_and_says_so(wf, model):
    model.respond = lambda _: "hi"
    flow = "models: {default: openai/own}\nsteps: [{for_each: [1, 2], llm: Hi.}]"
    assert wf.flow(flow).stderr.count("`models.default` (openai/own)") == 1
    assert "models.default" not in wf.flow(flow, "--model", "default").stderr
    assert [request.json["model"] for request in model.requests] == ["scripted"] * 2 + ["own"] * 2


def test_half_a_character_in_a_reply_spoils_only_itself(wf, model):
    model.script(completion("a\ud83d b"), completion('{"said": "c\\ud83d"}'))
    outputs = wf.flow("""
        steps:
          - {id: a, llm: Say a.}
          - id: b
            needs: [a]
            llm: Say c.
            returns: {type: object, properties: {said: {type: string}}}
        outputs: {a: "${{ steps.a.output }}", b: "${{ steps.b.output.said }}"}
    """).json
    assert outputs == {"a": "a\ufffd b", "b": "c\ufffd"}
