# `wfrun test` plays these deliveries. Nothing is sent to GitHub, and no model is asked.
workflow: issue-triage.yaml
model: openai/scripted
cases:
  - name: a new issue gets its label and a comment
    trigger:
      headers: {x-github-event: issues}
      body:
        action: opened
        repository: {full_name: acme/shop}
        issue: {number: 7, title: The cart crashes, body: null}
    calls:
      - {step: kind, reply: bug}
      - {step: label, tool: label, output: [{name: bug}]}
      - {step: comment, tool: comment, output: "https://github.com/acme/shop/issues/7#issuecomment-1"}
    expect:
      outputs: {comment: "https://github.com/acme/shop/issues/7#issuecomment-1"}

  - name: an edit starts nothing
    trigger:
      headers: {x-github-event: issues}
      body: {action: edited}
    expect: {status: filtered}
