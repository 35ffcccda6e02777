# `wfrun test` runs these with no model and no effects. `wfrun record RUN` writes one from a run.
inputs: {message: Please refund me.}

cases:
  - name: the model's choice decides whose notes get it
    calls:
      - {step: team, reply: billing}
      - step: note
        tool: note.add
        args: {team: billing, text: Please refund me.}
        output: billing.txt
    expect:
      outputs: {team: billing, notes: billing.txt}

  - name: with no model it goes to support
    stubs: {note: support.txt}
    expect:
      outputs: {team: support}
