# Have an agent look into a log, chart it and file a ticket.
#
# It teaches `agent`: the model decides each call, and each passes the same guards and approvals as
# a step. The trend goes from one tool to the next by reference, never through the model. This one
# needs a model.
#
#   wfrun examples/agent.yaml --model ollama/qwen2.5 --out out
#   wfrun show r1 work                              # each turn, and each call
name: agent
description: Look into a log, chart its errors and file a ticket.

inputs:
  log: {type: string, format: path, default: examples/data/shop.log}

tools:
  - name: ticket.create
    description: File a ticket with one team.
    risk: write
    params:
      title: {type: string, pattern: '^[\w .:-]{5,80}$'}
      team: {enum: [db, web, infra]}
      errors: {type: integer, description: How many errors the log has.}
    command: [./file-ticket, "--team=${{ params.team }}", "--errors=${{ params.errors }}",
              "--", "${{ params.title }}"]
    probe: [./file-ticket, --probe]

steps:
  - id: work
    agent: Analyze the log, chart the errors of its trend, and file one ticket for the main problem.
    tools:
      - tool: log.analyze
        with: {path: "${{ inputs.log }}"}
      - tool: chart.render
        with: {x: time, y: errors, title: Errors}
      - ticket.create
    must_call: [log.analyze, chart.render, ticket.create]
    max_steps: 8

outputs:
  answer: ${{ steps.work.output.answer }}
  files: ${{ steps.work.output.files }}
