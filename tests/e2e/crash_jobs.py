"""The jobs that test_crashes.py kills, each with the model that plays its part."""

import re
from dataclasses import dataclass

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


@dataclass
class Job:
    workflow: str
    play: object
    status: str
    effects: int


JOBS = {"steps": Job(STEPS, play_steps, "partial", 11)}
