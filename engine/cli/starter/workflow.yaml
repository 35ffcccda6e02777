# yaml-language-server: $schema=wfrun.schema.json
name: @NAME@
description: Sort a customer's message, and note it for the right team.

inputs:
  message:
    type: string
    default: I was charged twice for my order.

tools:
  - name: note.add
    description: Add a line to a team's notes.
    risk: write # waits for a person, unless `allow` names it
    params:
      team: {enum: [billing, support]}
      text: {type: string, maxLength: 2000}
    shell: |
      printf '%s\n' "$PARAM_text" >> "$PARAM_team.txt"
      echo "$PARAM_team.txt"

allow: [note.add]

steps:
  - id: team
    llm: "Which team should answer this message? ${{ inputs.message }}"
    returns: {enum: [billing, support]} # the model can give nothing else
    fallback: support # stands in when there is no model

  - id: note
    tool: note.add
    with:
      team: ${{ steps.team.output }}
      text: ${{ inputs.message }}

outputs:
  team: ${{ steps.team.output }}
  notes: ${{ steps.note.output }}
