"""The jobs that test_crashes.py kills, each with the model that plays its part."""

import re
from dataclasses import dataclass

from plans import call, plan, ref
from servers import Call

# Each effect appends a line to ledger.txt and leaves a process behind for the keeper to end.
TOOLS = """
- name: send
  risk: write
  params: &params {line: {type: string}}
  shell: &effect |
    setsid sleep 600 &
    echo "$PARAM_line" >> ledger.txt
    echo "sent $PARAM_line"
- name: send.probed
  risk: write
  params: *params
  shell: *effect
  probe:
    - sh
    - -c
    - grep -qxF -e "$0" ledger.txt || exit 10; echo "sent $0"
    - ${{ params.line }}
- name: pay
  risk: destructive
  params: *params
  shell: *effect
- name: look
  risk: read
  params: {what: {type: string}}
  shell: echo "saw $PARAM_what"
- name: draw
  risk: read
  shell: cd "$WFRUN_ARTIFACTS" && echo picture > picture.txt && echo "$PWD/picture.txt"
- name: broken
  risk: read
  shell: exit 1
"""

SKILL = """
name: notify
import: [tools.yaml]
inputs: {who: {type: string}}
steps:
  - id: tone
    llm: "tone for ${{ inputs.who }}"
    returns: {enum: [warm, dry]}
  - id: mail
    tool: send.probed
    with: {line: "${{ steps.tone.output }} mail to ${{ inputs.who }}"}
    undo: {tool: send, with: {line: "recall ${{ output }}"}}
finally:
  - {tool: send, with: {line: "hang up on ${{ inputs.who }}"}}
outputs: {mail: "${{ steps.mail.output }}"}
"""

STEPS = """
name: job
import: [tools.yaml, notify.yaml]
allow: [send, send.probed]
steps:
  - {id: seen, tool: look, with: {what: orders}}
  - {id: picture, tool: draw}
  - {id: shown, tool: file.read, with: {path: "${{ steps.picture.output }}"}}
  - id: open
    tool: send
    fill: {line: {pattern: '^open [a-z]+$'}}
    prompt: "open for ${{ steps.seen.output }}"
    undo: {tool: send.probed, with: {line: "undo ${{ args.line }}"}}
  - id: each
    for_each: [ann, bob, cy]
    skill: notify
    with: {who: "${{ item }}"}
  - id: pages
    repeat: {until: "${{ output == 'sent page 2' }}", max: 5}
    tool: send
    with: {line: "page ${{ round }}"}
  - id: flaky
    tool: broken
    retry: {max_attempts: 2, backoff: 1ms}
    on_error: continue
  - {id: amount, ask: "how much?", returns: {type: integer}}
  - id: paid
    tool: pay
    with: {line: "pay ${{ steps.amount.output }}"}
    undo: {tool: send, with: {line: refund}}
finally:
  - {tool: send, with: {line: "close ${{ run.status }}"}}
outputs:
  all:
    - ${{ steps.shown.output.content }}
    - ${{ steps.open.output }}
    - ${{ steps.each.output }}
    - ${{ steps.pages.rounds }}
    - ${{ steps.flaky.status }}
    - ${{ steps.paid.output }}
"""


def play_steps(request):
    """The first choice of `open` is outside its guard, so that a repair is journaled too."""
    if who := re.search(r"tone for (\w+)", request.text):
        return "warm" if who[1] == "bob" else "dry"
    return {"line": "open shop" if "not accepted" in request.text else "OPEN!"}


AGENT = """
name: job
import: [tools.yaml, notify.yaml]
allow: [send, send.probed]
steps:
  - {id: pick, route: greet the shop, tools: [look, send]}
  - id: work
    agent: close the shop
    tools: [look, draw, broken, file.read, send, pay, notify]
    must_call: [pay]
outputs:
  all:
    - ${{ steps.pick.output }}
    - ${{ steps.work.output.answer }}
    - ${{ len(steps.work.output.files) }}
"""


def play_agent(request):
    """A route; then an agent that meets failures, a refusal, an empty reply and an approval."""
    text = request.text
    if "tone for" in text:
        return "warm"
    if "greet the shop" in text:
        return {"tool": "send"} if "tool" in request.schema["properties"] else {"line": "hello"}
    if "sent pay 5" in text:
        return "closed"
    if "had not yet seen" in text:
        return Call("pay", {"line": "pay 5"})
    if "must succeed first" in text:
        return [Call("notify", {"who": "ann"}), Call("pay", {"line": "pay 5"})]
    if "reply was empty" in text:
        return "closed too soon"
    if "sent saw till" in text:
        return ""
    for message in request.messages:
        if (message.get("content") or "").startswith("saw till"):
            return Call("send", {"line": {"$from": f"{message['tool_call_id']}.output"}})
    outside = Call("file.read", {"path": "../outside/x"})
    return [Call("look", {"what": "till"}), Call("broken"), outside, Call("draw")]


PLAN = """
name: job
import: [tools.yaml, notify.yaml]
allow: [send, send.probed]
steps:
  - id: work
    plan: close the shop
    tools: [look, draw, broken, send, pay, notify]
    max_steps: 6
    review: true
    memory: true
outputs:
  all: ["${{ steps.work.output.answer }}", "${{ len(steps.work.output.files) }}"]
"""


def play_plan(request):
    """A wrong plan, one that fails, one that would repeat an effect, a stage, and a lesson."""
    text = request.text
    start = [call("till", "look", what="till"), call("picture", "draw")]
    if "tone for" in text:
        return "warm"
    if "What happened" in text:
        return {"lessons": [{"text": "To close the shop, avoid broken.", "importance": 9}]}
    if "Give the answer" in text:
        return "closed"
    if "this stage" in text:
        return plan(call("tell", "notify", who="ann"), call("paid", "pay", line="pay 5"))
    if "last plan failed" in text:
        return plan(*start, call("again", "send", line="saw till"), {"id": "end", "stage": "pay"})
    sent = call("sent", "send", line=ref("till" if "not accepted" in text else "nothing"))
    return plan(*start, sent, call("oops", "broken"), call("never", "send", line="never"))


@dataclass
class Job:
    workflow: str
    play: object
    status: str
    effects: int


JOBS = {
    "agent": Job(AGENT, play_agent, "succeeded", 5),
    "plan": Job(PLAN, play_plan, "succeeded", 4),
    "steps": Job(STEPS, play_steps, "partial", 11),
}
