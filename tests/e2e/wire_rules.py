"""What real model servers answer with a 400. Each function yields the faults of a request's JSON.
Many servers stand behind OpenAI's format, so a request in it is held to the rules of them all."""

import base64
import json
import re

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")
NOT_STRICT = {"allOf", "oneOf", "not", "if", "uniqueItems", "contains", "prefixItems"}
NOT_ANTHROPIC = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}
MARKS = {
    "image/png": b"\x89PNG",
    "image/jpeg": b"\xff\xd8",
    "image/gif": b"GIF8",
    "image/webp": b"RIFF",
    "application/pdf": b"%PDF",
}


def files_in(value):
    """The (type, bytes) of each file in a request of any format. Ollama's have no type."""
    if isinstance(value, str) and (url := re.match(r"data:(.*?);base64,", value)):
        yield url[1], base64.b64decode(value[url.end() :], validate=True)
    elif isinstance(value, dict) and value.get("type") == "base64":
        yield value["media_type"], base64.b64decode(value["data"], validate=True)
    elif isinstance(value, dict):
        images = value.get("images", []) if "role" in value else []
        yield from ((None, base64.b64decode(image)) for image in images)
        yield from files_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from files_in(item)


def file_faults(messages, largest_image):
    for kind, data in files_in(messages):
        if kind and MARKS.get(kind, b"?") not in data[:16]:
            yield f"the file does not match its type, {kind}"
        if kind != "application/pdf" and len(data) > largest_image:
            yield "the image is too large"


def nodes(schema):
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for child in [*inner, schema.get("items"), schema.get("additionalProperties")]:
        yield from nodes(child)


def schema_faults(schema):
    if schema.get("type") != "object" or {"anyOf", "oneOf", "allOf", "enum", "not"} & set(schema):
        yield "Invalid schema: the top level must be a plain object"
    for node in nodes(schema):
        if "array" in node.get("type", "") and "items" not in node:
            yield "Invalid schema: array schema missing items"
        if "anyOf" in node and len(node) > 1:
            yield "Invalid schema: other fields stand beside anyOf"
        if node.get("enum") == []:
            yield "Invalid schema: an enum is empty"


def strict_faults(schema, refused, all_required):
    for node in nodes(schema):
        if refused & set(node):
            yield f"Invalid schema: {refused & set(node)} is not permitted"
        if node.get("type") != "object":
            continue
        if node.get("additionalProperties") is not False:
            yield "Invalid schema: additionalProperties must be false"
        if all_required and set(node.get("required", [])) != set(node.get("properties", {})):
            yield "Invalid schema: every property must be required"


def tool_faults(tools, schema_key):
    if len(tools) > 128:
        yield "tools: array too long"
    if len({tool["name"] for tool in tools}) < len(tools):
        yield "tools: names must be unique"
    for tool in tools:
        if not NAME.fullmatch(tool["name"]):
            yield f"tools: bad name {tool['name']}"
        yield from schema_faults(tool[schema_key])
        for name in tool[schema_key].get("properties", {}):
            if not PARAMETER.fullmatch(name):
                yield f"tools: bad property key {name}"


def chat_history_faults(messages):
    unanswered = []
    ids = [call["id"] for message in messages for call in message.get("tool_calls") or []]
    if len(set(ids)) < len(ids):
        yield "messages: the ids of calls must be unique"
    for message in messages:
        calls = message.get("tool_calls")
        if message["role"] != "user" and isinstance(message.get("content"), list):
            yield "messages: only a user's may hold images and files"
        if calls == [] or not (calls or isinstance(message.get("content"), str | list)):
            yield "messages: one has neither content nor tool_calls"
        if message["role"] == "tool":
            if message.get("tool_call_id") in unanswered:
                unanswered.remove(message["tool_call_id"])
            else:
                yield "messages: a tool message answers no call"
            continue
        if unanswered:
            break
        unanswered = [call["id"] for call in calls or []]
        for function in (call["function"] for call in calls or []):
            if not NAME.fullmatch(function["name"]) or not isinstance(function["arguments"], str):
                yield f"messages: bad call of {function['name']}"
    if unanswered:
        yield "messages: each of tool_calls must be followed by its tool message"


def chat_faults(body):
    if body.get("tools") == [] or not body["messages"]:
        yield "an array is empty"
    yield from tool_faults([tool["function"] for tool in body.get("tools", [])], "parameters")
    yield from chat_history_faults(body["messages"])
    yield from file_faults(body["messages"], 20 << 20)
    if "stream_options" in body and not body.get("stream"):
        yield "stream_options is only allowed when stream is enabled"
    form = body.get("response_format", {})
    if form.get("type") == "json_object" and "json" not in json.dumps(body["messages"]).lower():
        yield "messages must contain the word 'json'"
    if wanted := form.get("json_schema"):
        yield from schema_faults(wanted["schema"])
        if wanted.get("strict"):
            yield from strict_faults(wanted["schema"], NOT_STRICT, all_required=True)


def responses_input_faults(items):
    unanswered, thought = [], False
    for item, after in zip(items, [*items[1:], {}], strict=True):
        kind = item.get("type", "message")
        if kind == "reasoning" and not item.get("encrypted_content"):
            yield f"Item with id '{item['id']}' not found. Items are not persisted"
        if kind == "reasoning" and "id" not in after:
            yield "Item of type 'reasoning' was provided without its required following item"
        thought = kind == "reasoning" or (thought and "id" in item)
        if kind == "function_call":
            unanswered.append(item["call_id"])
            if "id" in item and not thought:
                yield "Item of type 'function_call' was provided without its 'reasoning' item"
            if not NAME.fullmatch(item["name"]) or not isinstance(item["arguments"], str):
                yield f"input: bad call of {item['name']}"
        elif kind == "function_call_output" and item["call_id"] in unanswered:
            unanswered.remove(item["call_id"])
        elif kind == "function_call_output":
            yield "No tool call found for function call output"
    if unanswered:
        yield "No tool output found for function call"


def responses_faults(body):
    for key in {"messages", "max_tokens", "response_format", "reasoning_effort"} & set(body):
        yield f"Unsupported parameter: '{key}'"
    if "include_usage" in body.get("stream_options", {}) or body["max_output_tokens"] < 16:
        yield "Unknown parameter: 'stream_options.include_usage', or too few max_output_tokens"
    yield from tool_faults(body.get("tools", []), "parameters")
    for tool in body.get("tools", []):
        if tool.get("strict", True):
            yield from strict_faults(tool["parameters"], NOT_STRICT, all_required=True)
    yield from responses_input_faults(body["input"])
    yield from file_faults(body["input"], 20 << 20)
    form = body.get("text", {}).get("format", {})
    if form.get("type") == "json_object" and "json" not in json.dumps(body["input"]).lower():
        yield "Response input messages must contain the word 'json'"
    if "schema" in form:
        yield from schema_faults(form["schema"])
        if form.get("strict"):
            yield from strict_faults(form["schema"], NOT_STRICT, all_required=True)


def anthropic_faults(body):
    if "max_tokens" not in body or body["messages"][-1]["role"] != "user":
        yield "max_tokens is required, and the last message must be the user's"
    yield from tool_faults(body.get("tools", []), "input_schema")
    if schema := body.get("output_config", {}).get("format", {}).get("schema"):
        yield from schema_faults(schema)
        yield from strict_faults(schema, NOT_STRICT | NOT_ANTHROPIC, all_required=False)
    yield from file_faults(body["messages"], 5 << 20)
    called = []
    for content in (message["content"] for message in body["messages"]):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            yield "messages: text blocks must not be blank"
        if [block["tool_use_id"] for block in blocks if "tool_use_id" in block] != called:
            yield "messages: each tool_use needs its tool_result in the next message"
        called = [block["id"] for block in blocks if block["type"] == "tool_use"]


def for_path(path):
    if path.endswith("/chat/completions"):
        return chat_faults
    if path == "/v1/responses":
        return responses_faults
    return anthropic_faults if path == "/v1/messages" else None
