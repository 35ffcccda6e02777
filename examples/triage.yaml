# Find what is failing in a log, and file a ticket with the right team.
#
# It teaches the main idea: tools do the counting, the model makes only the choices that are left
# open (an urgency, a title, a team), and a write waits for approval. With no model configured,
# the `fallback` values stand in, and the run says so.
#
#   wfrun examples/triage.yaml                      # the sample log; asks before it files
#   wfrun examples/triage.yaml log=/var/log/app.log --model ollama/qwen2.5
#   wfrun show r1 ticket                            # what the model was offered, and chose
name: triage
description: Find what is failing in a log and file a ticket with the right team.

inputs:
  log:
    type: string
    format: path
    default: examples/data/shop.log
    description: A log file, or a folder of them.

tools:
  - name: ticket.create
    description: File a ticket with one team.
    risk: write
    timeout: 10s
    params:
      title: {type: string, pattern: '^[\w .:-]{5,80}$'}
      team: {enum: [db, web, infra]}
      errors: {type: integer}
    command: [./file-ticket, "--team=${{ params.team }}", "--errors=${{ params.errors }}",
              "--", "${{ params.title }}"]
    inherit_env: [TICKETS_FILE]
    # After a crash, this tells whether the ticket was filed, so that it is never filed twice.
    probe: [./file-ticket, --probe]

steps:
  - id: stats
    tool: log.analyze
    with:
      path: ${{ inputs.log }}
    check: # a log with no levels has null errors, not 0
      that: ${{ output.errors != null }}
      message: Errors cannot be counted. Give log.analyze a `pattern` or `level_names`.

  - id: severity
    llm: |
      Here is a summary of a log: ${{ steps.stats.summary }}
      Answer "ticket" if it shows errors that someone should look into, else "ignore".
    returns: {enum: [ignore, ticket]}
    fallback: ${{ if(steps.stats.output.errors > 0, 'ticket', 'ignore') }}

  - id: ticket
    when: ${{ steps.severity.output == 'ticket' }}
    tool: ticket.create
    with:
      errors: ${{ steps.stats.output.errors }}
    fill: [title, team] # the model sets these two, and nothing else
    prompt: |
      Write a ticket for this log: ${{ steps.stats.summary }}
      Give it a short title that names the main problem. The db team owns databases, web owns
      the site and its API, and infra owns hosts, disks and networks.
    fallback:
      title: ${{ steps.stats.output.errors }} errors in the log need triage
      team: infra

outputs:
  levels: ${{ steps.stats.output.levels }}
  severity: ${{ steps.severity.output }}
  ticket: ${{ steps.ticket.output ?? null }}
