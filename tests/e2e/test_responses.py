"""OpenAI's Responses API."""

import json

import pytest
from servers import Stream, error, streamed
from streams import Turn, output_items, response, responses, settings

WORK = """
steps: [{id: work, agent: Write the line., tools: [ledger]}]
outputs: {said: "${{ steps.work.output.answer }}"}
"""
COUNT = """
steps: [{id: n, llm: How many?, system: Be exact., returns: {type: integer}, max_repairs: 0}]
outputs: {n: "${{ steps.n.output }}"}
"""
CALLING = Turn(("On it.",), [("call_a", "ledger", '{"line":"once"}')], "ponder")
DONE = Turn(("Done.",), thought="ponder more")
THREE = Turn(('{"value": 3}',))


def test_reasoning_is_carried_between_turns_and_through_a_resume(wf, api):
    api.script(streamed("responses", CALLING), response(DONE))
    wf.flow(settings("responses", api.url) + WORK, code=3)
    wf("approve", "r1.1")
    assert wf("resume", "r1").json == {"said": "Done."} and wf.ledger == ["once"]
    first, second = (request.json for request in api.requests)
    assert first["store"] is False and first["include"] == ["reasoning.encrypted_content"]
    *_, thought, comment, call, result = second["input"]
    assert [thought, comment, call] == list(output_items(CALLING))
    assert (result["type"], result["call_id"]) == ("function_call_output", "call_a")


def test_items_keep_their_order_however_they_end(wf, api):
    events = list(responses(CALLING))
    ends = [event for event in events if event["type"] == "response.output_item.done"]
    others = [event for event in events[:-1] if event not in ends]
    api.script(Stream([*others, *reversed(ends), events[-1]]), response(DONE))
    wf.flow(settings("responses", api.url) + WORK, "--allow", "ledger")
    assert api.requests[1].json["input"][-4:-1] == list(output_items(CALLING))


@pytest.mark.parametrize(("before", "after"), [("chat", "responses"), ("responses", "chat")])
def test_a_run_goes_on_under_the_other_api(wf, api, before, after):
    api.script(streamed(before, CALLING), streamed(after, DONE))
    wf.flow(settings(before, api.url) + WORK, code=3)
    wf.workflow(settings(after, api.url) + WORK)
    assert wf("resume", "r1", "--edited", "--allow", "ledger").json == {"said": "Done."}
    assert wf.ledger == ["once"] and len(api.requests) == 2
    assert b"call_a" in api.requests[1].body and b"ponder" not in api.requests[1].body


def test_a_model_without_encrypted_reasoning_is_sent_none_back(wf, api):
    hollow = response(CALLING)
    del hollow["output"][0]["encrypted_content"]
    refusal = error(400, "Encrypted content is not supported with this model.")
    api.script(refusal, hollow, response(DONE))
    wf.flow(settings("responses", api.url) + WORK, "--allow", "ledger")
    assert ["include" in request.json for request in api.requests] == [True, False, False]
    assert b"rs_1" not in api.requests[2].body


def test_a_schema_is_sent_in_the_strongest_form_that_is_taken(wf, api):
    api.script(error(400, "Invalid parameter: 'text.format' is not supported"), response(THREE))
    assert wf.flow(settings("responses", api.url) + COUNT).json == {"n": 3}
    first, second = (request.json for request in api.requests)
    assert first["text"]["format"]["strict"] and first["instructions"].startswith("Be exact.")
    assert second["text"]["format"] == {"type": "json_object"}


REFUSING = response(THREE)
REFUSING["output"][0]["content"] = [{"type": "refusal", "refusal": "No."}]


@pytest.mark.parametrize(
    ("status", "fields", "said"),
    [
        ("incomplete", {"incomplete_details": {"reason": "max_output_tokens"}}, "cut off"),
        ("incomplete", {"incomplete_details": {"reason": "content_filter"}}, "refusal"),
        ("incomplete", {}, "cut off"),
        ("completed", {"output": [{"type": "message", "status": "incomplete"}] * 2}, "cut off"),
        ("failed", {"error": {"code": "invalid_prompt", "message": "Not this."}}, "Not this."),
        (None, {}, "refusal"),
    ],
)
def test_only_a_completed_response_is_an_answer(wf, api, status, fields, said):
    api.script(Stream(list(responses(THREE, status, **fields))) if status else REFUSING)
    assert said in wf.flow(settings("responses", api.url) + COUNT, code=1).stderr
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ({"model": "anthropic/m", "api": "chat"}, "'api' is only for an openai/ model"),
        (
            {"model": "openai/m", "api": "responses", "max_tokens_field": "x"},
            "only for `api: chat`",
        ),
        ({"model": "openai/m", "api": "response"}, "responses"),
    ],
)
def test_check_refuses_an_api_that_cannot_work(wf, model, said):
    flow = wf.workflow(f"models: {json.dumps({'default': model})}{COUNT}")
    assert said in wf("check", flow, code=2).stderr
