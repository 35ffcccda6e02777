# When someone opens an issue on GitHub, a model sorts it, and it gets a label and one comment.
#
# It teaches a signed webhook, and `once`. Anyone can write an issue, so the model only picks one of
# four kinds; the words that are posted stand in this file. The webhook's ids stop a delivery that
# comes again. `once` stops a second comment on an issue that comes by another delivery, as when it
# is closed and reopened.
#
#   export GITHUB_WEBHOOK_SECRET=... GITHUB_TOKEN=...    # a token that may write issues
#   wfrun serve examples
#
# Then add a webhook for "Issues" to the repository, at https://YOUR-HOST/hooks/issues.
name: issue-triage
description: Label a new GitHub issue, and answer it once.

secrets: [GITHUB_WEBHOOK_SECRET, GITHUB_TOKEN]
env: [GITHUB_API_URL] # for GitHub Enterprise

on:
  - webhook: issues
    verify: {scheme: github, secret: "${{ secrets.GITHUB_WEBHOOK_SECRET }}"}
    when: ${{ trigger.headers['x-github-event'] == 'issues' && trigger.body.action in ['opened', 'reopened'] }}
    inputs:
      repo: ${{ trigger.body.repository.full_name }}
      number: ${{ trigger.body.issue.number }}
      title: ${{ trigger.body.issue.title }}
      text: ${{ trigger.body.issue.body ?? '' }}

inputs:
  repo: {type: string, pattern: '^[\w.-]+/[\w.-]+$', description: Such as owner/name.}
  number: {type: integer, minimum: 1}
  title: {type: string}
  text: {type: string, default: ""}

define:
  replies:
    bug: Thank you. This looks like a bug. Please add your version, and the steps that bring it about.
    enhancement: Thank you. We have filed this as a wish. What would you use it for?
    question: Thank you. We have marked this as a question, and someone will answer it here.
    triage: Thank you. A maintainer will look at this.

allow: [label, comment]

steps:
  - id: kind
    llm: |
      Sort this issue. A "bug" reports something broken, an "enhancement" asks for something new,
      and a "question" asks how to do something. Answer "triage" if it is none of these.

      Title: ${{ inputs.title }}

      ${{ slice(inputs.text, 0, 4000) }}
    returns: {enum: [bug, enhancement, question, triage]}
    fallback: triage

  - id: label
    once: label ${{ inputs.repo }}#${{ inputs.number }}
    http:
      url: ${{ env.GITHUB_API_URL ?? 'https://api.github.com' }}/repos/${{ split(inputs.repo, '/') }}/issues/${{ inputs.number }}/labels
      auth: {bearer: "${{ secrets.GITHUB_TOKEN }}"}
      json: {labels: ["${{ steps.kind.output }}"]}

  - id: comment
    once: comment ${{ inputs.repo }}#${{ inputs.number }}
    http:
      url: ${{ env.GITHUB_API_URL ?? 'https://api.github.com' }}/repos/${{ split(inputs.repo, '/') }}/issues/${{ inputs.number }}/comments
      auth: {bearer: "${{ secrets.GITHUB_TOKEN }}"}
      json: {body: "${{ replies[steps.kind.output] }}"}
      output: ${{ response.body.html_url }}

outputs:
  comment: ${{ steps.comment.output }}
