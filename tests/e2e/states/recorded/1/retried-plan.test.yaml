# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: retried-plan.yaml
allow: [write]
model: openai/scripted
run: {id: p, started: "2026-12-30T03:57:40.222Z"}

calls:
  - step: group/work
    reply:
      steps:
        - {id: a, tool: ledger, args: {line: refund 5}}
  - {step: group/work/a, tool: ledger, args: {line: refund 5}, output: refund 5}
  - {step: group/work, reply: Done.}
  - {step: group/tries, tool: count, args: {}, output: 1}
  - {step: group/work, reply: Done again.}
  - {step: group/tries, tool: count, args: {}, output: 2}

expect: {status: succeeded}
