name: file.read
description: Read a text file.
use_when: A fact is written in a document, such as notes, a policy or settings.
avoid_when: You want counts or totals from a log or a table; log.analyze and the data tools read files of any size.
examples:
  - {path: notes.md}
  - {path: app.log, offset: 200, limit: 50}
risk: read
timeout: 2m
max_output: 256MiB
params:
  path:
    type: string
    format: path
    description: The file to read. A gzip file is unpacked.
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, pluck(filter(output.files, f => f.type == 'file' && !matches(f.name, '(?i)[.](csv|tsv|xlsx|log|db|sqlite3?|png|jpe?g|gif|pdf|zip)$')), 'path')) }}
  offset: {type: integer, minimum: 0, maximum: 1000000000000, default: 0, description: How many lines to skip.}
  limit: {type: integer, minimum: 1, optional: true, description: The most lines to return.}
  max_bytes:
    type: integer
    minimum: 1
    maximum: 67108864
    optional: true
    description: The most text to return, in bytes. All of it by default.
    advanced: true
  encoding:
    type: string
    pattern: '^[A-Za-z0-9_.:-]{1,40}$'
    optional: true
    description: The file's encoding when it is not UTF-8, such as windows-1252 or gb18030.
    advanced: true
returns:
  type: object
  required: [path, content, bytes, lines, truncated, next_offset, summary]
  additionalProperties: false
  properties:
    path: {type: string}
    content: {type: string}
    bytes: {type: integer, description: The size of the whole file.}
    lines: {type: integer, description: The lines in content.}
    truncated: {type: boolean, description: Whether more text follows content.}
    next_offset: {type: [integer, "null"], description: The offset that reads on.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, file.read]
