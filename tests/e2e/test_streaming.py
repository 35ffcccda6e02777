"""Replies that are streamed: what is acted on, and what watchers see."""

import json
import threading

import pytest
from servers import Call, Response, Stream, completion, error, streamed
from streams import FORMATS, OVERLOADED, Turn, chat, chunk, settings, sse

SAY = """
steps: [{id: say, llm: Greet.}]
outputs: {said: "${{ steps.say.output }}"}
"""
WORK = """
allow: [ledger]
steps: [{id: say, agent: Write the line., tools: [ledger]}]
outputs: {said: "${{ steps.say.output.answer }}"}
"""
WRITE = ("c1", "ledger", '{"line": "once"}')
KEY = "sk-scripted-key-0123456789"


class Watcher:
    """Follows a run's events, and keeps each step's text as a client should."""

    def __init__(self, client, run, headers=()):
        self.response = client.open("GET", f"/v1/runs/{run}/events", headers=headers)
        self.events, self.texts = [], {}

    def until(self, condition):
        while not condition():
            line = self.response.readline()
            assert line, self.events
            if line.startswith(b"data: "):
                self.take(json.loads(line[6:]))
        return self

    def take(self, event):
        self.events.append(event)
        if event["type"] == "delta":
            self.texts[event["step"]] = self.texts.get(event["step"], "") + event["text"]
        elif event["type"] == "discard":
            self.texts = {k: v for k, v in self.texts.items() if k != event.get("step", k)}

    def to_the_end(self):
        self.until(lambda: self.events and self.events[-1]["type"] == "end")
        self.response.close()
        return self

    @property
    def sent(self):
        """All the text that ever came, with a bar for each discard."""
        return "".join(e.get("text", "|") for e in self.events if e["type"] in ("delta", "discard"))


def watch(client, api, workflow, *replies):
    """A whole run, whose model waits until the watcher is there."""
    is_watched = threading.Event()
    api.script(lambda _: is_watched.wait(30) and replies[0], *replies[1:])
    run = client.start(workflow)
    watcher = Watcher(client, run)
    is_watched.set()
    watcher.report = watcher.to_the_end() and client.report(run)
    return watcher


def test_each_format_shows_its_text_before_the_reply_ends(wf, service, api):
    for form in FORMATS:
        service.add(form, settings(form, api.url, price={"input": 1e6, "output": 2e6}) + WORK)
    client = service.start()
    for form in FORMATS:
        hold = threading.Event()
        last = Turn(("Hello", ", wörld\n"), thought="ponder more")
        first = Turn(("On it.",), [WRITE], "ponder")
        api.script(streamed(form, first), streamed(form, last, hold, after="Hello"))
        run = client.start(form)
        early = Watcher(client, run)
        early.until(lambda watcher=early: watcher.texts == {"say": "Hello"})
        back = Watcher(client, run, {"Last-Event-ID": "1"})
        hold.set()
        assert early.to_the_end().texts == {"say": "Hello, wörld\n"}
        assert back.to_the_end().sent == "|Hello, wörld\n"
        assert "ponder" not in early.sent
        report = client.report(run)
        assert report["outputs"] == {"said": "Hello, wörld\n"}
        assert (report["usage"]["input_tokens"], report["usage"]["cost"]) == (20, 40)
        assert api.requests[-1].json["stream"] and "ponder" in api.requests[-1].body.decode()
        assert Watcher(client, run).to_the_end().sent == ""
        assert Watcher(client, run, {"Last-Event-ID": "1"}).to_the_end().sent == "|"
    assert service.ledger() == ["once"] * len(FORMATS)
    assert len(api.connections) == 1


@pytest.mark.parametrize("form", FORMATS)
def test_no_call_is_made_from_a_stream_that_does_not_end_well(wf, api, form):
    whole = streamed(form, Turn(("Sure",), [WRITE])).body
    lines = form == "ollama"
    for reply, said in [
        (Stream(whole[:-1], as_lines=lines), "ended before the reply was whole"),
        (Stream(whole[:-1], as_lines=lines, cut=True), "no whole answer"),
        (Stream([*whole[:-1], OVERLOADED[form], whole[-1]], as_lines=lines), "Overloaded"),
        (Stream([*whole[:-1], b'data: {"a\n\n', whole[-1]], as_lines=lines), "not JSON"),
    ]:
        api.script(reply)
        assert said in wf.flow(settings(form, api.url, max_retries=0) + WORK, code=1).stderr
    if not lines:
        api.script(Stream([*whole[:-1], b"event: error\ndata: It died.\n\n", whole[-1]]))
        assert "died" in wf.flow(settings(form, api.url, max_retries=0) + WORK, code=1).stderr
    assert wf.ledger == []


def test_a_stream_that_stalls_fails_at_the_timeout(wf, api):
    api.script(streamed("chat", Turn(("Sure",), [WRITE]), threading.Event(), after="Sure"))
    result = wf.flow(settings("chat", api.url, timeout="300ms") + WORK, code=1)
    assert "in time" in result.stderr and wf.ledger == []


def test_watchers_keep_only_the_accepted_answer(wf, service, api):
    wf.env["OPENAI_API_KEY"] = KEY
    models = settings("chat", api.url)
    check = "check: {that: \"${{ !contains(output, 'Rude') }}\"}"
    service.add("say", models + SAY)
    service.add("work", models + WORK)
    service.add("checked", models + SAY.replace("Greet.", f"Greet., {check}"))
    service.add("agent", models + WORK.replace("[ledger]}", "[ledger], must_call: [ledger]}"))
    service.add("text", models + SAY.replace("Greet.", "Greet., returns: {type: string}"))
    service.add(
        "pin", models + SAY.replace("Greet.", "Greet., returns: {type: string, secret: true}")
    )
    service.add("prompted", settings("chat", api.url, tool_calls="prompt") + WORK)
    service.add("thinker", settings("chat", api.url, model="openai/QwQ-32B") + SAY)
    wf.env["PASS"] = "q7zebra9"
    service.add("secret", f"{models}secrets: [PASS]{SAY}")
    client = service.start()

    def say(*pieces):
        return streamed("chat", Turn(pieces))

    def sent(workflow, *replies):
        watcher = watch(client, api, workflow, *replies)
        assert watcher.report["status"] == "succeeded", watcher.report
        assert watcher.texts in ({}, {"say": watcher.report["outputs"]["said"]})
        return watcher.sent

    soon = {"retry-after-ms": 1}
    cut = Stream(say("Half").body[:2], headers=soon)
    failed = Stream([*cut.body, OVERLOADED["chat"]], headers=soon)
    call = streamed("chat", Turn(("On it.",), [WRITE]))
    assert sent("say", cut, failed, say("Whole")) == "Half|Half|Whole"
    assert sent("checked", say("Rude"), say("Kind")) == "Rude|Kind"
    assert sent("agent", say("Too soon"), call, say("Done")) == "Too soon|Done"
    assert sent("say", Stream(list(chat(Turn(("Long",)), "length"))), say("Brief")) == "Long|Brief"
    assert sent("say", Response(completion("At once").body)) == "At once"
    assert sent("say", say(*f"Use {KEY} now")) == "Use [secret] now"
    assert sent("say", say(*f"Use {KEY.replace('-', '%2D')}.")) == "Use [secret]."
    assert sent("say", say(*"<think>ponder</think>\n\nA < b ")) == "A < b"
    assert sent("text", say(*json.dumps({"value": 'é "😀"\n'}))) == 'é "😀"\n'
    assert sent("pin", say('{"value": "', 'open sesame 77"}')) == ""
    written = say(*'<tool_call>{"name": "ledger", "arguments": {"line": "x"}}</tool_call>')
    assert sent("work", written, say("Done")) == "Done"
    action = say(*json.dumps({"action": {"tool": "ledger", "arguments": {"line": "x"}}}))
    watcher = watch(client, api, "prompted", action, say('{"action": {"answer": "A', "ll", '"}}'))
    assert [event["text"] for event in watcher.events if "text" in event] == ["A", "ll"]
    assert sent("say", say("ponder", "</think>", "Yes")) == "ponder|Yes"
    assert sent("say", say("ponder", "</think>", "Yes")) == "Yes"
    assert sent("say", say("Plain")) == "Plain"
    assert sent("thinker", say("ponder", "</think>", "Yes")) == "Yes"
    assert sent("thinker", say("At ", "once")) == "At once"
    watcher = watch(client, api, "thinker", say("In ", "two"))
    assert [event["text"] for event in watcher.events if "text" in event] == ["In ", "two"]
    assert sent("secret", say(*"It isq7zebra9.")) == "It is[secret]."
    assert sent("say", say(*f"Use {KEY[:12]}... now")) == "Use [secret]... now"


def test_reasoning_without_an_opening_tag_is_not_shown(service, api):
    thought = ("ponder", " more", "</think>", "Yes")
    openings = ["Okay, let's see. The user is", "\nThe user's", "Thinking Process:", "嗯，用户问"]
    for number in range(len(openings)):
        service.add(f"new{number}", settings("chat", api.url, model=f"openai/m{number}") + SAY)
    for form in FORMATS:
        named = settings(form, api.url).replace('/m"', '/deepseek-r1"')
        service.add(form, named + SAY)
    service.add("desk", settings("chat", api.url, model="openai/fast-non-reasoning") + SAY)
    service.add("alias", settings("chat", api.url) + SAY)
    client = service.start()

    def pieces(workflow, reply):
        return [e["text"] for e in watch(client, api, workflow, reply).events if "text" in e]

    plain = ["Okay,", " the username", " is free."]
    assert pieces("desk", streamed("chat", Turn(plain))) == plain
    for number, opening in enumerate(openings):
        assert pieces(f"new{number}", streamed("chat", Turn((opening, *thought)))) == ["Yes"]
    for form in FORMATS:
        # Reasoning that one reply has apart says nothing of the next.
        assert pieces(form, streamed(form, Turn(("A", "ll"), thought="ponder"))) == ["A", "ll"]
        assert pieces(form, streamed(form, Turn(thought))) == ["Yes"]
    true_name = [chunk({"content": piece}, model="Qwen/QwQ-32B") for piece in thought]
    assert pieces("alias", Stream([*true_name, chunk({}, "stop"), "[DONE]"])) == ["Yes"]
    # A model that thinks only at times stays under suspicion.
    assert pieces("alias", streamed("chat", Turn(("A", "ll")))) == ["All"]
    assert pieces("alias", streamed("chat", Turn(("A", "ll")))) == ["A", "ll"]
    assert pieces("alias", streamed("chat", Turn(("Okay, the user is", *thought)))) == ["Yes"]


def test_a_server_stops_asking_for_streams_that_never_end_well(service, api):
    service.add("say", settings("chat", api.url) + SAY)
    client = service.start()
    endless = Stream(list(chat(Turn(("a",))))[:-1], headers={"retry-after-ms": 1})
    api.respond = lambda request: endless if "stream" in request.json else completion("a")
    for _ in range(3):
        assert Watcher(client, client.start("say")).to_the_end().events[-1]["status"] == "succeeded"
    assert ["stream" in request.json for request in api.requests] == [True, False] * 2 + [False]


def test_a_terminal_shows_the_text_safely_and_the_output_stays_clean(wf, api):
    wf.env |= {"TERM": "xterm", "NO_COLOR": "1"}
    hold = threading.Event()
    turn = Turn(("Hello \x1b[2J there", " and more"))
    api.script(streamed("chat", turn, hold, after=turn.pieces[0]), streamed("chat", turn))
    flow = wf.workflow(settings("chat", api.url) + SAY)
    terminal = wf.terminal(flow)
    terminal.expect("Hello \\u001b[2J there")
    hold.set()
    result = terminal.wait()
    assert result.json == {"said": turn.text} and "\x1b[2J" not in result.stderr
    piped = wf(flow, "--json")
    assert piped.json["outputs"] == {"said": turn.text} and piped.stderr.count("Hello") == 1
    assert not {"delta", "discard"} & {event["type"] for event in wf.events()}


@pytest.mark.parametrize(
    ("first", "kept"),
    [
        (error(422, "body.stream_options: Extra inputs are not permitted"), ["stream"]),
        (error(400, "Your organization must be verified to stream this model."), []),
        (Stream(list(chat(Turn(("a",))))[:-1], headers={"retry-after-ms": 1}), []),
    ],
)
def test_a_server_that_lacks_a_part_of_streaming_is_asked_without_it(wf, model, first, kept):
    model.script(first, "a", "b")
    flow = "steps: [{id: a, llm: A.}, {id: b, llm: '${{ steps.a.output }}'}]"
    assert wf.flow(flow, "--json").json["usage"]["input_tokens"] > 0
    asked = [[key for key in request.json if "stream" in key] for request in model.requests]
    assert asked == [["stream", "stream_options"], kept, kept]


def test_extra_body_turns_streaming_off(wf, api):
    api.script(completion("Hi"))
    wf.flow(settings("chat", api.url, extra_body={"stream": False}) + SAY)
    assert not api.requests[0].json["stream"] and "stream_options" not in api.requests[0].json


WHOLE = "".join(map(sse, chat(Turn(("H", "é")))))
ODD_ANSWERS = {
    "json as a stream": Response(
        completion("Hé").body, headers={"Content-Type": "text/event-stream"}
    ),
    "a stream as text": Response(WHOLE.rstrip()),
    "a byte at a time": Stream(
        [bytes([b]) for b in f": hi\n\n{WHOLE}".replace("\n", "\r\n").encode()]
    ),
    "the message again at the end": Stream(
        [
            chunk({"content": "Hé"}, "null"),
            chunk(choices=[{"message": {"content": "Hé"}, "finish_reason": "stop"}]),
            "[DONE]",
        ]
    ),
    "left open": Stream([WHOLE.encode(), threading.Event()]),
}


@pytest.mark.parametrize("name", ODD_ANSWERS)
def test_answers_are_read_however_they_are_framed(wf, model, name):
    model.script(ODD_ANSWERS[name])
    assert wf.flow(SAY).json == {"said": "Hé"}


@pytest.mark.parametrize("head", [{"id": "?"}, {"index": 0, "id": "?"}, {"index": 0, "id": ""}])
def test_calls_are_told_apart_without_their_index(wf, model, head):
    def piece(line):
        function = {"name": "ledger", "arguments": json.dumps({"line": line})}
        call = {**head, "id": head["id"] and line, "extra_content": {"signature": line}}
        return chunk({"role": "assistant", "tool_calls": [{**call, "function": function}]})

    model.script(Stream([piece("a"), piece("b"), chunk({}, "stop"), "[DONE]"]), "Done.")
    wf.flow(WORK)
    assert wf.ledger == ["a", "b"]
    calls = next(m["tool_calls"] for m in model.requests[1].messages if "tool_calls" in m)
    assert [call["extra_content"]["signature"] for call in calls] == ["a", "b"]


def part(arguments, name=None, **marks):
    return chunk({"tool_calls": [{**marks, "function": {"name": name, "arguments": arguments}}]})


def calling(*events):
    return Stream([*events, chunk({}, "tool_calls"), "[DONE]"], headers={"retry-after-ms": 1})


@pytest.mark.parametrize(("marks", "name"), [({}, None), ({"index": 0}, "ledger")])
def test_interleaved_calls_are_told_apart_by_their_ids(wf, model, marks, name):
    heads = [part("", "ledger", id=line, **marks) for line in "ab"]
    rests = [part(json.dumps({"line": line}), name, id=line, **marks) for line in "ab"]
    model.script(calling(*heads, *rests), "Done.")
    wf.flow(WORK)
    assert wf.ledger == ["a", "b"] and len(model.requests) == 2


A, B = '{"line": "a"}', '{"line": "b"}'
GARBLED = {
    "no marks": [part("", "ledger"), part(A), part("", "ledger"), part(B)],
    "a new index": [part("", "ledger", index=0, id="a"), part(A, index=1)],
    "a placeholder": [part("{}", "ledger", index=0, id="a"), part(A, index=0)],
    "half a character": [chunk({"content": "\ud83d"}), chunk({"content": "\ude00"})],
    "no empty lines": [b"data: {}\ndata: {}\n\n"],
}


@pytest.mark.parametrize("name", GARBLED)
def test_a_stream_that_cannot_be_put_together_is_asked_for_at_once(wf, model, name):
    model.script(calling(*GARBLED[name]), Call("ledger", {"line": "whole"}), "Done.")
    wf.flow(WORK)
    assert wf.ledger == ["whole"]
    assert ["stream" in request.json for request in model.requests] == [True, False, False]


def test_blocks_go_back_to_anthropic_as_it_takes_them(wf, api):
    api.script(
        streamed("anthropic", Turn(("",), [WRITE], "ponder")), streamed("anthropic", Turn(("Ok",)))
    )
    wf.flow(settings("anthropic", api.url) + WORK)
    blocks = api.requests[1].json["messages"][1]["content"]
    assert [block["type"] for block in blocks] == ["thinking", "tool_use"]
