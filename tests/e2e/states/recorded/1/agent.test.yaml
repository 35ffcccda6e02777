# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: agent.yaml
model: openai/scripted
run: {id: a, started: "2026-12-30T03:57:40.474Z"}

calls:
  - step: a
    tool_calls:
      - {tool: ledger, args: {line: refund}, id: c16_0}
  - {step: a, tool: ledger, args: {line: refund}, output: refund}
  - step: a
    tool_calls:
      - {tool: ledger.put, args: {line: tell}, id: c17_0}
  - {step: a, decision: approve}
  - {step: a, tool: ledger.put, args: {line: tell}, output: tell}
  - {step: a, reply: Done.}

expect: {status: succeeded}
