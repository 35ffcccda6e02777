"""`wfrun chat` and the page's chat, with examples/desk.yaml."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from documents import png
from places import SANITIZED
from servers import error, streamed
from streams import Turn
from test_desk import DESK, changed, get, refund
from test_server_page import MARKUP, browser  # noqa: F401
from test_streaming import Watcher

UP, CTRL_C, CTRL_D = "\033[A", "\x03", "\x04"
XTERM = {"TERM": "xterm"}
VIEWER = """
inputs: {message: string, conversation: string, photo: {type: string, format: path, optional: true}}
steps:
  - llm: ${{ inputs.message }}
    attach: ${{ inputs.photo }}
    conversation: ${{ inputs.conversation }}
"""


def held(first, rest):
    hold = threading.Event()
    return hold, streamed("chat", Turn((first, rest)), hold, first)


def refunds(wf, service):
    with closing(sqlite3.connect(wf.dir / service.path("shop.db"))) as shop:
        return shop.execute("SELECT id, refunded FROM orders WHERE refunded").fetchall()


def test_piped_lines_are_one_conversation(wf, model):
    model.script("Hello.", error(401), get("A-1001"), "It came.", refund("A-1001", 40), "Done.")
    lines = "\ufeffI am ana@example.com.\r\n\r\nHello?\nWhere is A-1001?\nRefund it."
    result = wf("chat", DESK, stdin=lines, code=1)
    assert result.stdout == "Hello.\nIt came.\nDone.\n"
    assert model.requests[0].messages[-1]["content"] == "I am ana@example.com."
    assert changed(wf) == [("A-1001", "refunded", 40, "4 Mill Lane")]
    model.script("Who are you?")
    wf("chat", DESK, stdin="Hi.\n")
    assert "ana@" not in model.requests[-1].text
    assert "no input 'message'" in wf("chat", wf.workflow("steps: [{set: 1}]"), code=2).stderr


def test_a_reply_is_found_in_a_first_attempt_at_a_workflow(wf, model):
    model.respond = lambda _: "Hello."
    inputs = "inputs: {message: string, conversation: string}\n"
    agent = 'steps: [{id: a, agent: "${{ inputs.message }}", tools: [file.list]}]\n'
    for flow in (agent, agent + 'outputs: {result: "${{ steps.a.output }}"}', "steps: [llm: Hi]"):
        result = wf("chat", wf.workflow(inputs + flow), stdin="Hi.\n")
        assert result.stdout == "Hello.\n" and "each message stands alone" in result.stderr


def test_the_command_to_go_on_keeps_the_inputs_and_the_policy(wf, model):
    model.script("Hello.")
    flow = """
        inputs:
          {message: string, conversation: string, user: string, pin: {type: string, secret: true}}
        steps: [{llm: Hi, conversation: "${{ inputs.conversation }}"}]
    """
    given = ["user=Ana B", "pin=83hd92kfj47s", "conversation=k", "--deny=write"]
    told = wf("chat", wf.workflow(flow), *given, stdin="Hi.\n").stderr
    assert "flow.yaml user='Ana B' pin=... conversation=k --deny write\n" in told


def test_a_terminal_streams_edits_asks_and_stops(wf, model):
    def send(keys, shown):
        chat.expect("\n> ")
        chat.type(keys)
        chat.expect(shown)

    hold, slow = held("Good day, ", "Ben.")
    model.script(slow)
    chat = wf.terminal("chat", DESK, "conversation=t", env=XTERM)
    send("am ben@example.com, größe.\x01I \n", "Good day,")
    hold.set()
    model.script(held("Let me ", "think.")[1])
    send(UP + "\n", "Let me")
    assert model.requests[-1].messages[-1]["content"] == "I am ben@example.com, größe."
    chat.type(CTRL_C)
    chat.expect("Cancelled")
    hold, slow = held("Sorry", ".")
    model.script(slow)
    send("\033[200~Dear\tsir,\r\n\r\nit bröke.\r\033[201~Ben\n", "Sorry")
    assert model.requests[-1].messages[-1]["content"] == "Dear\tsir,\n\nit bröke.\nBen"
    hold.set()
    send("never sent", "never sent")
    chat.type(CTRL_C)
    model.script(get("A-1004", "ben"), refund("A-1004", 320), "Refunded.")
    send("Refund A-1004.\n", "large-refunds")
    chat.reply("pprove", "y")
    send(CTRL_D, "conversation=t")
    assert chat.wait().stdout == "Good day, Ben.\nSorry.\nRefunded.\n"
    assert "never" not in model.requests[-1].text
    assert changed(wf) == [("A-1004", "refunded", 320, "17 Park Row")]

    # A message whose chat was killed is answered first.
    model.script(held("One ", "moment.")[1], "Welcome.", "Bye.")
    chat = wf.terminal("chat", DESK, "conversation=t", env=XTERM)
    chat.expect("Refunded.")
    send("Thanks.\n", "One")
    chat.kill()
    assert wf("chat", DESK, "conversation=t", stdin="Bye.\n").stdout == "Welcome.\nBye.\n"


def test_the_served_desk_remembers_its_customer_through_a_kill(wf, service, model):
    def say(text, key="ana"):
        return client.start("desk", message=text, conversation=key)

    shutil.copy(DESK, wf.dir / "flows")
    client = service.start()
    model.script("Hello, Ana.", get("A-1002"), "It is paid.", held("We open ", "at nine.")[1])
    first = [say("I am ana@example.com."), say("Where is A-1002?"), say("When do you open?")]
    watcher = Watcher(client, first[2])
    watcher.until(lambda: watcher.texts.get("desk", "").startswith("We open"))
    body = {"workflow": "desk", "inputs": {"message": "Refund A-1001.", "conversation": "ana"}}
    fourth = client.post("/v1/runs", body).json
    assert fourth["queued"] and fourth["behind"][0]["run"] == first[2]
    service.process.kill()

    model.script("At nine.", get("A-1001"), refund("A-1001", 40), "Refunded.")
    client = service.start()
    assert client.settled(fourth["run"])["outputs"] == {"reply": "Refunded."}
    said = [m["content"] for m in model.requests[-1].messages if m["role"] == "user"]
    assert said == ["I am ana@example.com.", "Where is A-1002?", "When do you open?", said[3]]
    assert refunds(wf, service) == [("A-1001", 40)]

    model.script(get("A-1003"), refund("A-1003", 90), "Who are you?")
    stranger = client.settled(say("Refund A-1003.", "eve"))
    assert stranger["refusals"][0]["rule"] == "own-email"
    assert refunds(wf, service) == [("A-1001", 40)]
    assert wf("audit", DESK, *first, fourth["run"], "--json").json["refused"] == []


@pytest.mark.skipif(SANITIZED, reason="the browser adds nothing to the sanitizers")
def test_the_page_chats(wf, service, model, browser):  # noqa: F811
    def send(text):
        browser.type("[name=message]", text)
        browser.click("button", "Send")
        browser.see(".bubble.own", text)

    def picture(name):
        if folder := os.environ.get("WFRUN_SCREENSHOTS"):
            browser.screenshot(Path(folder, f"chat-{name}.png"))

    shutil.copy(DESK, wf.dir / "flows")
    service.add("viewer", VIEWER)
    service.start()
    browser.visit(service.link)
    browser.click("a", "New run")
    browser.click(".offer", "desk")
    hold, slow = held("Good day, ", f"Ben. {MARKUP}")
    model.script(slow, get("A-1004", "ben"), refund("A-1004", 320))
    send("I am ben@example.com.")
    browser.see(".bubble.draft", "Good day,")
    browser.send("Page.reload")
    browser.see(".bubble.draft", "Good day,")
    hold.set()
    browser.see(".bubble:not(.draft)", MARKUP)
    send("Please refund A-1004.")
    browser.see(".request", "large-refunds")
    send("Is it done?")
    browser.see(".exchange .help", "Queued")
    picture("queued")
    model.script("I have refunded 320.", "Yes.")
    browser.click(".request button", "Approve")
    browser.see(".bubble:not(.draft)", "Yes.")
    assert refunds(wf, service) == [("A-1004", 320)]
    browser.resize(390, 800)
    picture("phone")
    browser.click("a", "New chat")
    browser.see(".blank", "No messages yet")
    wf.wait_until(lambda: not browser.texts(".bubble"))

    browser.resize(1000, 700)
    browser.click("nav a", "Start")
    browser.click(".offer", "viewer")
    browser.see("[name=photo]")
    wf.write("cat.png", png(7))
    browser.upload(wf.dir / "cat.png")
    browser.see(".help", "Uploaded")
    model.script("A cat.", "Black.")
    send("What is it?")
    browser.see(".bubble:not(.draft)", "A cat.")
    browser.see(".bubble.own", "[cat.png]")
    send("Its colour?")
    browser.see(".bubble:not(.draft)", "Black.")
    picture("upload")
    assert model.requests[-1].messages[-1]["content"] == "Its colour?" and not browser.problems
