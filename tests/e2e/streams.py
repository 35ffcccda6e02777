"""One reply of a model, as each wire format streams it. The official SDKs read these in
test_sdk_types.py."""

import json
from dataclasses import dataclass


@dataclass
class Turn:
    pieces: tuple = ()  # of its text
    calls: tuple = ()  # (id, name, the text of the arguments)
    thought: str = ""
    tokens: tuple = (10, 5)

    @property
    def text(self):
        return "".join(self.pieces)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def sse(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def chunk(delta=None, finish=None, **fields):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return {**head, "choices": choices, **fields}


def chat(turn, finish=None):
    yield chunk({"role": "assistant", "content": ""})
    for piece in halves(turn.thought) if turn.thought else ():
        yield chunk({"reasoning_content": piece})
    for piece in turn.pieces:
        yield chunk({"content": piece})
    for index, (call, name, arguments) in enumerate(turn.calls):
        head = {"index": index, "id": call, "type": "function"}
        yield chunk({"tool_calls": [{**head, "function": {"name": name, "arguments": ""}}]})
        for piece in halves(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, finish or ("tool_calls" if turn.calls else "stop"))
    names = ("prompt_tokens", "completion_tokens", "total_tokens")
    yield chunk(usage=dict(zip(names, (*turn.tokens, sum(turn.tokens)), strict=True)))
    yield "[DONE]"


def anthropic_blocks(turn):
    if turn.thought:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in halves(turn.thought)]
        signature = {"type": "signature_delta", "signature": f"signed:{turn.thought}"}
        yield {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]
    if turn.pieces:
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in turn.pieces]
    for call, name, arguments in turn.calls:
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in halves(arguments)]
        yield {"type": "tool_use", "id": call, "name": name, "input": {}}, deltas


def anthropic(turn):
    usage = {"input_tokens": turn.tokens[0], "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}}
    yield {"type": "ping"}
    for index, (block, deltas) in enumerate(anthropic_blocks(turn)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": "tool_use" if turn.calls else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": turn.tokens[1]}}
    yield {"type": "message_stop"}


def ollama(turn):
    def line(**fields):
        return {"model": "m", "message": {"role": "assistant", "content": "", **fields}}

    for piece in halves(turn.thought) if turn.thought else ():
        yield {**line(thinking=piece), "done": False}
    for piece in turn.pieces:
        yield {**line(content=piece), "done": False}
    for call, name, arguments in turn.calls:
        function = {"name": name, "arguments": json.loads(arguments)}
        yield {**line(tool_calls=[{"id": call, "function": function}]), "done": False}
    counts = {"prompt_eval_count": turn.tokens[0], "eval_count": turn.tokens[1]}
    yield {**line(), "done": True, "done_reason": "stop", **counts}


def output_items(turn):
    if turn.thought:
        sealed = f"sealed:{turn.thought}"
        summary = [{"type": "summary_text", "text": turn.thought}]
        yield {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": sealed}
    if turn.pieces:
        head = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        phase = {"phase": "commentary" if turn.calls else "final_answer"} if turn.thought else {}
        parts = [{"type": "output_text", "text": turn.text, "annotations": []}]
        yield {**head, **phase, "content": parts}
    for call, name, arguments in turn.calls:
        head = {"type": "function_call", "id": f"fc_{call}", "status": "completed"}
        yield {**head, "call_id": call, "name": name, "arguments": arguments}


def response(turn, status="completed", **fields):
    usage = {
        "input_tokens": turn.tokens[0],
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": turn.tokens[1],
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": sum(turn.tokens),
    }
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": status}
    tools = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return {**head, **tools, "output": list(output_items(turn)), "usage": usage, **fields}


def response_events(turn, status, fields):
    yield "created", {"response": response(Turn(), "in_progress", usage=None)}
    for index, item in enumerate(output_items(turn)):
        place = {"output_index": index, "item_id": item["id"]}
        blank = {"content": [], "arguments": "", "encrypted_content": "partial"}
        begun = {key: blank.get(key, value) for key, value in item.items()}
        yield "output_item.added", {"output_index": index, "item": begun}
        if item["type"] == "message":
            place["content_index"] = 0
            yield "content_part.added", {**place, "part": {**item["content"][0], "text": ""}}
            for piece in turn.pieces:
                yield "output_text.delta", {**place, "delta": piece, "logprobs": []}
        elif item["type"] == "function_call":
            for piece in halves(item["arguments"]):
                yield "function_call_arguments.delta", {**place, "delta": piece}
        else:
            summary = {**place, "summary_index": 0, "delta": turn.thought}
            yield "reasoning_summary_text.delta", summary
        yield "output_item.done", {"output_index": index, "item": item}
    yield status, {"response": response(turn, status, **fields)}


def responses(turn, status="completed", **fields):
    for number, (name, event) in enumerate(response_events(turn, status, fields)):
        yield {"type": f"response.{name}", "sequence_number": number, **event}


FORMATS = {"chat": chat, "responses": responses, "anthropic": anthropic, "ollama": ollama}

OVERLOADED = {
    "chat": {"error": {"message": "Overloaded", "type": "server_error"}},
    "responses": {"type": "error", "code": "server_error", "message": "Overloaded"},
    "anthropic": {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    "ollama": {"error": "Overloaded"},
}


def settings(form, url, **more):
    """The `models` of a workflow that speaks this format to `url`."""
    is_openai = form in ("chat", "responses")
    own = {"base_url": f"{url}/v1", "api": form} if is_openai else {"base_url": url}
    model = {"model": f"{'openai' if is_openai else form}/m", "context_tokens": 64000}
    return f"models: {json.dumps({'default': {**model, **own, **more}})}\n"
