tools:
  - {name: count, risk: read, returns: integer, shell: echo x >> tries; wc -l < tries}
steps:
  - id: group
    retry: {max_attempts: 2, backoff: 1ms}
    steps: [{id: work, plan: Refund the order., tools: [ledger, ledger.put]}, {id: tries, tool: count}]
    check: [{that: "${{ output > 1 }}"}]
name: retried-plan
import: [test-tools.yaml]
