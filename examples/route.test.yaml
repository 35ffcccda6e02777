# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: route.yaml
inputs: {question: "How many warnings are in the log?"}
model: openai/scripted
run: {id: route, started: "2026-12-25T21:17:45.088Z"}

calls:
  - {step: pick, reply: {tool: log.count}}
  - {step: pick, reply: {level: WARN}}
  - {step: pick, tool: log.count, args: {path: examples/data/shop.log, level: WARN}, output: 17}

expect: {status: succeeded, outputs: {tool: log.count, count: 17}}
