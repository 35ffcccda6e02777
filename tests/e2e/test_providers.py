"""Each provider's wire format, and what a user is told when a model's server fails."""

import socket
import threading

import pytest
from driver import TIMEOUT
from servers import ModelServer, Response, error, tls_context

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
