allow: [ledger]
steps: [{id: a, agent: Refund and say so., tools: [ledger, ledger.put]}]
name: agent
import: [test-tools.yaml]
