"""Holds wfrun's requests to the types of the official SDKs, and has them read the test servers."""

import functools
import types
import typing
from collections import abc

import pytest
from documents import pdf, png
from places import SANITIZED
from servers import ModelServer, completion, streamed
from streams import Turn, settings
from test_attach import CAMERA, SHOOT
from typing_extensions import get_type_hints, is_typeddict

pytestmark = pytest.mark.skipif(SANITIZED, reason="they load slowly, and once is enough")
FLOW = """
steps:
  - {id: look, agent: What is this?, tools: [camera], attach: [a.pdf, shot.png]}
  - {llm: How many?, system: Be exact., returns: {type: integer}, needs: look}
"""
TURN = Turn(("On ", "it."), [("c1", "camera", '{"zoom": 2}')], "ponder")
ASKED = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


@functools.cache
def fields_of(kind):
    return get_type_hints(kind, include_extras=True)


def misfit(value, kind, place="body"):
    """Where `value` first departs from the type; None if it does not. No unknown key passes."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return misfit(value, parts[0], place)
    if origin in (typing.Union, types.UnionType):
        found = [misfit(value, part, place) for part in parts]
        return max(found, key=len) if all(found) else None
    if is_typeddict(kind) and isinstance(value, dict):
        fields = fields_of(kind)
        required = {k for k, v in fields.items() if typing.get_origin(v) is typing.Required}
        if odd := (required - set(value)) | (set(value) - set(fields)):
            return f"{place}: {odd}"
        found = (misfit(item, fields[key], f"{place}.{key}") for key, item in value.items())
        return next(filter(None, found), None)
    if isinstance(value, list) and origin not in (None, dict, typing.Literal):
        assert origin in (list, abc.Iterable, abc.Sequence) or "Sequence" in str(origin), origin
        found = (misfit(item, parts[0], f"{place}[{i}]") for i, item in enumerate(value))
        return next(filter(None, found), None)
    if origin is typing.Literal:
        return None if value in parts else place
    allowed = {float: (int, float), dict: dict, object: object}.get(origin or kind)
    return None if type(value) is kind or (allowed and isinstance(value, allowed)) else place


def request_type(form):
    if form == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as kind
    elif form == "chat":
        from openai.types.chat.completion_create_params import (
            CompletionCreateParamsStreaming as kind,
        )
    else:
        from openai.types.responses.response_create_params import (
            ResponseCreateParamsStreaming as kind,
        )
    return kind


def check_requests(wf, api, form):
    wf.write("a.pdf", pdf("x"))
    wf.write("shot.png", png())
    # Only other servers put reasoning into a chat completion, and want it back.
    first = Turn(("On it.",), SHOOT.calls, "" if form == "chat" else SHOOT.thought)
    api.script(
        *(streamed(form, turn) for turn in (first, Turn(("A dot.",)), Turn(('{"value":1}',))))
    )
    wf.flow(settings(form, api.url) + CAMERA + FLOW)
    bodies = [request.json for request in api.requests[-3:]]
    assert [misfit(body, request_type(form)) for body in bodies] == [None] * 3
    assert misfit({**bodies[0], "tools": [{"nam": "a"}]}, request_type(form))


def check_openai_reads(api):
    from openai import OpenAI

    with OpenAI(base_url=f"{api.url}/v1", api_key="k", _strict_response_validation=True) as client:
        api.script(streamed("chat", TURN), completion("On it."), streamed("responses", TURN))
        for calls in (['{"zoom": 2}'], []):
            usage = {"include_usage": True}
            with client.chat.completions.stream(**ASKED, stream_options=usage) as stream:
                whole = stream.get_final_completion()
            message = whole.choices[0].message
            assert (message.content, whole.usage.prompt_tokens) == ("On it.", 10)
            assert [call.function.arguments for call in message.tool_calls or []] == calls
        asked = {"model": "m", "input": ASKED["messages"], "max_output_tokens": 16}
        with client.responses.stream(**asked) as stream:
            thought, words, call = stream.get_final_response().output
        assert (thought.encrypted_content, words.content[0].text) == ("sealed:ponder", "On it.")
        assert (call.call_id, call.arguments) == ("c1", '{"zoom": 2}')


def check_anthropic_reads(api):
    from anthropic import Anthropic

    with Anthropic(base_url=api.url, api_key="k", _strict_response_validation=True) as client:
        api.script(streamed("anthropic", TURN))
        with client.messages.stream(**ASKED, max_tokens=16) as stream:
            whole = stream.get_final_message()
    thought, words, call = whole.content
    assert (thought.signature, words.text, call.input) == ("signed:ponder", "On it.", {"zoom": 2})
    assert (whole.usage.input_tokens, whole.usage.output_tokens) == (10, 5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_wfrun_and_the_test_servers_agree_with_the_sdks(wf, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ModelServer() as api:
        for form in ("chat", "responses", "anthropic"):
            check_requests(wf, api, form)
        check_openai_reads(api)
        check_anthropic_reads(api)
