"""`conversation`: what a model and the rules know of earlier runs, and looking after that."""

import json
import os
import signal
from itertools import count

import pytest
from documents import png
from places import BUILD
from servers import Call, error, streamed
from streams import Turn
from wire_rules import files_in

TALK = """
    inputs:
      message: {type: string}
      conversation: {type: string, default: ''}
    allow: [ledger]
    steps:
      - id: talk
        agent: ${{ inputs.message }}
        system: You are a clerk.
        conversation: ${{ inputs.conversation }}
        tools: [ledger, ledger.read]
    outputs: {reply: "${{ steps.talk.output.answer }}"}
"""
RULES = """
    rules:
      - {name: named, tool: ledger, require: "${{ said(args.line) }}"}
      - {name: twice, tool: ledger, require: "${{ len(calls('ledger')) < 2 }}"}
"""
PLAIN = """
    inputs: {message: {type: string}, conversation: {type: string}}
    steps: [{id: talk, llm: "${{ inputs.message }}", conversation: "${{ inputs.conversation }}"}]
    outputs: {reply: "${{ steps.talk.output }}"}
"""
STRIDE = 1 if "WFRUN_CRASH_EVERYWHERE" in os.environ else 23


def note(line):
    return Call("ledger", {"line": line})


def say(wf, text, key="ana", *flags, file="flow.yaml", **options):
    return wf(file, f"message={text}", f"conversation={key}", "--json", *flags, **options).json


def spoken(request):
    return [m["content"] for m in request.messages if m["role"] != "system" and m["content"]]


def refused(report):
    return [refusal["rule"] for refusal in report.get("refusals", [])]


def state_bytes(wf):
    return b"".join(p.read_bytes() for p in (wf.dir / ".wfrun").rglob("*") if p.is_file())


def test_it_goes_on_only_for_the_same_key_workflow_and_tenant(wf, model):
    wf.workflow(TALK)
    wf.workflow(PLAIN, "other.yaml")
    model.script(note("tea"), "Noted.")
    model.respond = lambda _: "Yes."
    say(wf, "Note tea.")
    say(wf, "Sure?")
    last = model.requests[-1]
    assert last.messages[0]["content"].startswith("You are a clerk.")
    assert [m["role"] for m in last.messages[1:]] == "user assistant tool assistant user".split()
    assert json.loads(last.messages[2]["tool_calls"][0]["function"]["arguments"]) == {"line": "tea"}
    assert spoken(last)[-2:] == ["Noted.", "Sure?"]
    for key, *flags in [["ben"], ["ana", "--tenant=acme"], [""], [""]]:
        say(wf, "Who?", key, *flags)
        assert spoken(model.requests[-1]) == ["Who?"]
    say(wf, "One.", file="other.yaml")
    say(wf, "Two.", file="other.yaml")
    assert spoken(model.requests[-1]) == ["One.", "Yes.", "Two."]

    listed = wf("conversations", "list", "--json").json
    assert [(c["workflow"], c["key"], c["messages"]) for c in listed] == [
        ("other", "ana", 2),
        ("flow", "ben", 1),
        ("flow", "ana", 2),
    ]
    assert "gone.yaml" in wf("conversations", "forget", "gone.yaml", "ana", code=2).stderr
    assert "both" in wf("conversations", "show", "ana", code=2).stderr
    assert 'Called ledger {"line":"tea"}' in wf("conversations", "show", "flow.yaml", "ana").stdout


@pytest.mark.parametrize("form", ["anthropic", "ollama"])
def test_another_provider_takes_over(wf, model, form):
    wf.workflow(TALK)
    model.script(note("tea"), "Noted.", streamed(form, Turn(("Tea.",))))
    say(wf, "Note tea.")
    env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "k" * 20, "OLLAMA_HOST": model.url}
    assert say(wf, "What?", "ana", f"--model={form}/m", env=env)["outputs"] == {"reply": "Tea."}
    assert all(word in model.requests[-1].body for word in (b"Note tea.", b"Noted.", b'"line"'))


def test_rules_and_audits_see_all_of_it_after_compaction_and_gc(wf, model):
    wf.workflow(TALK + RULES)
    model.script(note("milk"), "Noted.")
    model.respond = lambda request: {"story": "She is Ana."} if request.schema else "Well."
    lines = ["Note milk, and later tea.", *(f"Small talk {n}." for n in range(40))]
    wf("chat", "flow.yaml", "conversation=ana", stdin="\n".join(lines))
    summing = [request for request in model.requests if request.schema]
    assert "Note milk" in summing[0].text and "She is Ana." in summing[1].text
    assert "She is Ana." in model.requests[-1].text and "milk" not in model.requests[-1].text
    assert max(len(request.messages) for request in model.requests) <= 2 * 25 + 2
    wf("gc", *(f"r{n}" for n in range(1, 42)))

    model.script(note("rum"), note("tea"), note("milk"), "Done.")
    assert refused(say(wf, "Go on.")) == ["named", "twice"]
    assert wf.ledger == ["milk", "tea"]
    say(wf, "And rum.")
    assert wf("audit", "flow.yaml", "r42", "--json").json == {"calls": 1, "refused": []}
    wf.workflow(TALK + RULES.replace("< 2", "< 1 && !said('rum')"), "strict.yaml")
    [found] = wf("audit", "strict.yaml", "r42", "--json", code=1).json["refused"]
    assert found["rule"] == "twice"
    wf.workflow(TALK + RULES.replace("< 2", "< 2 && !said('rum')"), "later.yaml")
    wf("audit", "later.yaml", "r42")

    wf("record", "r42")
    assert "later tea" in wf.read("flow.test.yaml") and "And rum" not in wf.read("flow.test.yaml")
    wf("test", "flow.test.yaml")


def test_a_new_message_may_ask_for_the_same_effect(wf, model):
    wf.workflow(TALK)
    for _ in range(2):
        model.script(note("tea"), "Noted.")
        say(wf, "Note tea.")
    assert wf.ledger == ["tea", "tea"]


def test_the_effect_of_a_failed_run_is_told_and_not_repeated_unasked(wf, model):
    wf.workflow(TALK)
    model.script(note("tea"), error(401), note("some tea"))
    say(wf, "Note tea.", code=1)
    [request] = say(wf, "Hello? Note tea!", code=3)["pending"]
    assert "its effect stands" in model.requests[-1].text
    assert "already had its effect" in request["message"]
    model.script("It was noted.", note("milk"), "Noted.")
    wf("reject", request["id"])
    wf("resume", request["run"])
    say(wf, "Now milk.")
    assert wf.ledger == ["tea", "milk"]

    # The old run knows what came after it, and may not do that again either.
    model.script(note("more milk"))
    [request] = wf("resume", "r1", "--json", code=3).json["pending"]
    assert "Now milk." in model.requests[-1].text and "milk" in request["message"]
    model.script("All there.", "Bye.")
    wf("reject", request["id"])
    wf("resume", request["run"])
    say(wf, "Thanks.")
    assert wf.ledger == ["tea", "milk"]
    assert spoken(model.requests[-1])[-2:] == ["All there.", "Thanks."]
    assert spoken(model.requests[-1]).count("Note tea.") == 1


def test_an_effect_in_doubt_counts_after_its_run_is_removed(wf, model):
    wf.workflow(TALK + RULES)
    model.script(note("tea"))
    wf.crash_at("tea", "flow.yaml", "message=Note tea.", "conversation=ana")
    queued = say(wf, "Note rum and gin.", code=3)
    assert [(other["run"], other["status"]) for other in queued["behind"]] == [
        ("r1", "interrupted")
    ]
    wf("gc", "r1")
    model.script(note("tea"))
    [request] = wf("resume", "r2", "--json", code=3).json["pending"]
    assert "may or may not" in model.requests[-1].text and "may have" in request["message"]
    model.script(note("gin"), "Done.")
    wf("approve", request["id"])
    assert refused(wf("resume", "r2", "--json").json) == ["twice"]


def test_a_queued_message_is_not_heard_before_its_turn(wf, model):
    wf.workflow(TALK.replace("allow: [ledger]", "") + RULES)
    model.script(note("tea"))
    [request] = say(wf, "Note tea.", code=3)["pending"]
    told = wf("chat", "flow.yaml", "conversation=ana", stdin="And rum.\n", code=3).stderr
    assert "Queued behind run r1 (waiting)" in told
    model.script(note("rum"), "Only tea.", "Rum too?")
    wf("approve", request["id"])
    assert refused(wf("resume", "r1", "--json").json) == ["named"]
    wf("resume", "r2")
    assert spoken(model.requests[-1])[-2:] == ["Only tea.", "And rum."]


def test_forget_leaves_no_byte_of_it(wf, model):
    wf.workflow(TALK)
    model.script(note("walrus " * 200), "A walrus.", "Walrus again.", "A newt.", "Hello.")
    say(wf, "Note a walrus.", "key-of-ana")
    say(wf, "The walrus?", "key-of-ana")
    say(wf, "A newt?", "ben")
    wf("gc", "r1")
    assert b"walrus walrus" in state_bytes(wf)
    assert wf("conversations", "forget", "key-of-ana", "--json").json["runs"] == ["r2"]
    left = state_bytes(wf)
    assert b"alrus" not in left and b"key-of-ana" not in left and b"newt" in left
    say(wf, "Hi.", "key-of-ana")
    assert spoken(model.requests[-1]) == ["Hi."]


@pytest.mark.parametrize("workdir", [".wfrun/tenants", "elsewhere"])
def test_forget_takes_its_uploads_memories_and_events(wf, service, model, workdir):
    def respond(request):
        animal = "walrus" if "walrus" in request.text else "newt"
        return (
            {"lessons": [{"text": f"A {animal} bites.", "importance": 9}]}
            if request.schema
            else "Ok."
        )

    def upload(text):
        return client.post("/v1/files?name=a.txt", text.encode(), status=201).json["path"]

    def send(key, text, run):
        event = {"name": "said", "key": key, "value": text}
        client.post("/v1/events", event, headers={"Idempotency-Key": run})
        wf.wait_until(lambda: client.get(f"/v1/runs/{run}", status=None).json.get("outputs"))

    trigger = """on: {event: said, inputs: {message: "${{ trigger.value }}",
                                            conversation: "${{ trigger.key }}"}}"""
    memory = """memory: {tags: ["${{ inputs.conversation }}"]}\n        system:"""
    wf.workflow(f"\n    {trigger}" + TALK.replace("system:", memory), "flows/talk.yaml")
    wf.write("elsewhere/.keep", "")
    model.respond = respond
    client = service.start(*["--workdir", workdir] * (workdir == "elsewhere"))
    own, shared = upload("walrus"), upload("terms")
    send("key-of-ana", f"A walrus: {own} {shared}", "r1")
    send("ben", f"A newt: {shared}", "r2")
    send("key-of-ana", "The walrus?", "r3")
    wf.wait_until(lambda: wf("gc", "r1", "r3", code=None).code == 0)

    told = wf("conversations", "forget", "key-of-ana").stderr
    assert "1 upload, 2 events, 1 memory" in told and "backups" in told
    left = state_bytes(wf)
    assert b"alru" not in left and b"key-of-ana" not in left
    assert not wf.exists(f"{workdir}/default/{own}") and wf.exists(f"{workdir}/default/{shared}")
    assert [m["text"] for m in wf("memory", "search", "newt", "--json").json] == ["A newt bites."]
    again = {"name": "said", "key": "key-of-ana", "value": "The walrus?"}
    assert client.post("/v1/events", again, headers={"Idempotency-Key": "r3"}).json["repeated"]


def test_forget_takes_the_event_that_a_wait_took(wf, model):
    wait = "steps: [{wait: {event: paid, key: o-1}}, {id: talk"
    wf.workflow(PLAIN.replace("steps: [{id: talk", wait))
    model.respond = lambda _: "Well."
    say(wf, "Hello.", code=3)
    wf("signal", "paid", "o-1", '"walrus"')
    wf("resume", "r1")
    wf("gc", "r1")
    assert wf("conversations", "forget", "ana", "--json").json["events"] == 1
    assert b"walrus" not in state_bytes(wf)


def test_an_attached_file_outlasts_its_run_until_it_is_forgotten(wf, model):
    attach = """attach: "${{ if(inputs.message == 'Look.', 'a.png', null) }}", llm:"""
    wf.workflow(PLAIN.replace("llm:", attach))
    wf.write("a.png", png(7))
    model.respond = lambda _: "A cat."
    say(wf, "Look.")
    wf.remove("a.png")
    wf("gc", "r1")
    say(wf, "Its colour?")
    assert [data for _, data in files_in(model.requests[-1].json)] == [png(7)]
    wf("conversations", "forget", "ana")
    assert png(7) not in state_bytes(wf)


def test_a_file_that_each_message_attaches_is_sent_once(wf, model):
    wf.workflow(PLAIN.replace("llm:", "attach: a.png, llm:"))
    wf.write("a.png", png(7))
    model.respond = lambda _: "A cat."
    wf("chat", "flow.yaml", stdin="What?\nSure?\nIts colour?\n")
    assert [data for _, data in files_in(model.requests[-1].json)] == [png(7)]
    assert "shown with a later message" in model.requests[-1].text


def test_an_old_run_knows_later_effects_that_have_been_summed_up(wf, model):
    wf.workflow(TALK)
    model.script(error(401), note("tea"))
    model.respond = lambda _: "Well."
    say(wf, "Note tea.", code=1)
    wf("chat", "flow.yaml", "conversation=ana", stdin="Note it!\n" + "Hm.\n" * 25)
    model.script(note("the tea"))
    wf("resume", "r1", code=3)
    assert "Notes on our conversation" in model.requests[-1].text and wf.ledger == ["tea"]


def test_a_secret_of_one_message_stays_one_in_the_next(wf, model):
    secret = "tok-83hd92kfj47s"
    flow = TALK.replace("inputs:", "inputs:\n      pass: {type: string, secret: true, default: ''}")
    wf.workflow(flow.replace("agent: ", "agent: ${{ inputs.pass }} ") + RULES)
    model.respond = lambda _: "Well."
    say(wf, "Hello.", "ana", f"pass={secret}")
    model.script(note("rum"))
    say(wf, "Again.")
    assert "[secret] Hello." in model.requests[-1].text
    wf("record", "r2")
    shown = wf("conversations", "show", "ana").stdout + wf.read("flow.test.yaml")
    sent = b"".join(request.body for request in model.requests)
    assert secret.encode() not in state_bytes(wf) + sent + shown.encode()


def test_a_kill_at_any_write_loses_and_doubles_no_message(wf, model):
    wf.workflow(
        TALK.replace("[ledger, ledger.read]", "[ledger.read]").replace("allow: [ledger]", "")
    )
    look = Call("ledger.read", {"line": "x"})
    model.respond = lambda r: look if r.messages[-1]["content"] == "Two." else "Well."
    for at in count(3, STRIDE):
        key, mark = f"k{at}", wf.outside / f"mark{at}"
        env = {
            "LD_PRELOAD": BUILD / "tests/write_faults.so",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "WRITE_FAULT": "kill",
            "WRITE_FAULT_AT": at,
            "WRITE_FAULT_MARK": mark,
        }
        say(wf, "One.", key)
        second = ["flow.yaml", "message=Two.", f"conversation={key}", f"--id={key}"]
        code = wf(*second, env=env, code=None).code
        if not mark.exists():
            break
        assert code == -signal.SIGKILL
        wf(*second)
        say(wf, "Three.", key)
        roles = [message["role"][0] for message in model.requests[-1].messages]
        assert "".join(roles) == "suauatau", at
    assert at > 50


LOOKED_UP = TALK.replace("inputs.conversation", "steps.who.output").replace(
    "steps:",
    'steps:\n      - {id: who, tool: ledger.read, with: {line: "${{ inputs.conversation }}"}}',
)


def test_a_key_may_come_from_a_step(wf, model):
    wf.workflow(LOOKED_UP.replace("allow: [ledger]", "") + RULES.replace("< 2", "< 1"))
    model.script("Hello.", note("tea"))
    say(wf, "I like tea.")
    assert wf("logs", "r1").stdout.count("run_finished") == 1
    [request] = say(wf, "Note it.", code=3)["pending"]
    assert say(wf, "And rum.", code=3)["behind"][0]["run"] == "r2"
    wf("resume", "r3", code=3)
    model.script(note("tea"), "Who?")
    assert refused(say(wf, "Note it.", "ben")) == ["named"]
    wf("approve", request["id"])
    model.script(note("rum"), "Noted.", note("rum"), "No more.")
    assert refused(wf("resume", "r2", "--edited", "--json").json) == ["named"]
    assert refused(wf("resume", "r3", "--json").json) == ["twice"]
    said = [m["content"] for m in model.requests[-1].messages if m["role"] == "user"]
    assert said == ["I like tea.", "Note it.", "And rum."]
    assert wf.ledger == ["ana", "ana", "ana", "ben", "tea"]
    wf("record", "r3")
    wf("test", "flow.test.yaml")

    model.script(error(401))
    say(wf, "Hm.", code=1)
    wf.workflow(LOOKED_UP.replace("steps.who.output", "upper(steps.who.output)"))
    assert "another conversation" in wf("resume", "r5", "--edited", code=1).stderr


def test_served_messages_take_turns_by_a_key_from_a_step(wf, service, model):
    wf.workflow(LOOKED_UP + RULES, "flows/talk.yaml")
    model.respond = lambda _: "Well."
    client = service.start()
    runs = [client.start("talk", message=f"Say {n}.", conversation="ana") for n in range(6)]
    assert {client.settled(run)["status"] for run in runs} == {"succeeded"}
    assert [len(spoken(request)) for request in model.requests] == [1, 3, 5, 7, 9, 11]


@pytest.mark.parametrize("part", ["inputs.who", "steps.found.output"])
def test_a_key_with_a_missing_part_is_nobodys(wf, model, part):
    wf.workflow(f"""
    inputs: {{who: {{type: string, optional: true}}}}
    steps:
      - {{id: found, set: "${{{{ inputs.who }}}}"}}
      - {{llm: Hi., conversation: "user-${{{{ {part} }}}}"}}
    """)
    model.respond = lambda _: "Well."
    for given in ([], ["who="], ["who=0"]):
        wf("run", "flow.yaml", *given)
        wf("run", "flow.yaml", *given)
    assert [len(spoken(request)) for request in model.requests] == [1, 1, 1, 1, 1, 3]


def test_two_steps_share_a_key_however_it_is_spaced(wf, model):
    first = '{id: kind, llm: "Kind?", conversation: "${{inputs.conversation}}"}'
    flow = TALK.replace("steps:", f"steps:\n      - {first}")
    wf.workflow(flow.replace("system:", "needs: [kind]\n        system:"))
    model.script("A.", "B.", "C.", "D.")
    say(wf, "One.")
    say(wf, "Two.")
    assert spoken(model.requests[-1]) == "Kind? A. One. B. Kind? C. Two.".split()


def test_an_answer_that_was_never_sent_is_no_answer(wf, model):
    send = "  - {command: [test, '${{ inputs.message }}', =, Again.], risk: read, needs: [talk]}"
    wf.workflow(TALK.replace("outputs:", f"{send}\n    outputs:"))
    model.script(note("tea"), "Noted.", note("some tea"))
    say(wf, "Note tea.", code=1)
    wf("gc", "r1")
    say(wf, "Again.", code=3)
    assert "may not have got it" in model.requests[-1].text and wf.ledger == ["tea"]


@pytest.mark.parametrize("flow", [TALK, PLAIN], ids=["agent", "llm"])
def test_what_a_server_refuses_blocks_no_later_message(wf, model, flow):
    def respond(request):
        if "curse" in request.text or request.schema:
            return error(400, "against the content policy")
        if sum(len(text) for text in spoken(request)) > 3000:
            return error(400, "maximum context length", "context_length_exceeded")
        return "Well."

    wf.workflow(flow)
    model.respond = respond
    say(wf, "I am Ana.")
    say(wf, "A curse!", code=1)
    wf("chat", "flow.yaml", "conversation=ana", stdin="Sorry.\n" * 25)
    assert "Notes on our" in model.requests[-1].text and "I am Ana." in model.requests[-1].text
    wf("chat", "flow.yaml", "conversation=ana", stdin=("long " * 250 + "\n") * 4)


def test_a_run_stores_no_copy_of_the_earlier_messages(wf, model):
    wf.workflow(TALK)
    model.respond = lambda _: "Well."
    say(wf, "A walrus.")
    say(wf, "Go on.")
    shown = wf("show", "r2", "talk", "--json").stdout
    assert "walrus" not in shown and '"earlier_messages": 2' in shown


def test_keys_that_could_not_work_are_refused(wf):
    def problem(text):
        return wf("check", wf.workflow(text), code=2).stderr

    assert "cannot read a loop" in problem(
        'steps: [{for_each: [a, b], llm: Hi, conversation: "${{ item }}"}]'
    )
    assert "takes a key" in problem("steps: [{llm: Hi, conversation: true}]")
    assert "one conversation" in problem(
        "steps: [{llm: Hi, conversation: a}, {llm: Ho, conversation: b}]"
    )
    for key in ("inputs.who", "who", "${inputs.who}", "$WHO"):
        flow = f"inputs: {{who: string}}\nsteps: [{{llm: Hi, conversation: '{key}'}}]"
        assert "every run would share" in problem(flow)
    wf.workflow("steps: [{llm: Hi, conversation: a}]", "inner.yaml")
    assert "cannot be called as a skill" in problem("steps: [{skill: ./inner.yaml}]")
    shared = wf.workflow(TALK.replace("default: ''", "default: main"))
    assert "share one conversation" in wf("check", shared).stderr
