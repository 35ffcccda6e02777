name: email.send
description: Send an e-mail, as plain text or formatted, with attachments, through the server that SMTP_URL names.
use_when: A person has to get a result or a report by e-mail.
avoid_when: The text is still a draft. A sent message cannot be taken back.
examples:
  - {to: ana@example.com, subject: Weekly report, body: The report is attached., attachments: [report.html]}
risk: write
timeout: 5m
params:
  to:
    type: [string, array]
    items: {type: string, maxLength: 500}
    maxLength: 500
    minItems: 1
    maxItems: 100
    description: One address, or a list of them.
  cc:
    type: [string, array]
    items: {type: string, maxLength: 500}
    maxLength: 500
    maxItems: 100
    optional: true
    description: One address to copy, or a list of them.
  subject: {type: string, minLength: 1, maxLength: 900, description: One line.}
  body: {type: string, description: Plain text.}
  markdown:
    type: string
    contentMediaType: text/markdown
    optional: true
    advanced: true
    description: The message in Markdown, which is sent as HTML. The body may then be empty.
  html:
    type: string
    contentMediaType: text/html
    optional: true
    advanced: true
    description: The message in HTML, which only a workflow's author can write.
  attachments:
    type: array
    items: {type: string, format: path}
    maxItems: 100
    optional: true
    description: Files to attach; 25 MiB in all.
  from: {type: string, maxLength: 500, optional: true, description: The sender; SMTP_FROM by default.}
returns:
  type: object
  required: [message_id, recipients, summary]
  additionalProperties: false
  properties:
    message_id: {type: string}
    recipients: {type: array, items: {type: string}}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, email.send]
inherit_env: [SMTP_URL, SMTP_USER, SMTP_PASSWORD, SMTP_FROM, SMTP_TLS, SMTP_CA_FILE]
doubt_exit: [75]
