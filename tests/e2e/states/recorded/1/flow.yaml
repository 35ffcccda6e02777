allow: [ledger]
steps:
  - {id: mood, llm: "Mood?", returns: {enum: [calm, wild]}, check: [{judge: It is kind.}]}
  - {id: pick, route: Note the weather., tools: [ledger, echo]}
  - {id: work, agent: Refund the order., tools: [ledger, echo], memory: [shop]}
  - {id: job, plan: Keep the books., tools: [ledger, echo]}
  - {id: last, ask: "Is that all?"}
outputs:
  all: ${{ [steps.pick.output.output, steps.work.output.answer, steps.job.output.answer] }}
name: flow
import: [test-tools.yaml]
