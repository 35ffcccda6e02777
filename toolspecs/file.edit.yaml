name: file.edit
description: Replace an exact piece of text in a file.
use_when: You change, fix, update, correct or rename a part of an existing file.
avoid_when: The file is new, or all of it changes; use file.write.
examples:
  - {path: settings.ini, old: "retries = 3", new: "retries = 5"}
risk: write
timeout: 1m
params:
  path:
    type: string
    format: path
    description: The file to change.
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, pluck(filter(output.files, f => f.type == 'file' && !matches(f.name, '(?i)[.](xlsx|db|sqlite3?|png|jpe?g|gif|pdf|zip|gz)$')), 'path')) }}
  old: {type: string, minLength: 1, description: The exact text to replace. It must occur once unless all is set.}
  new: {type: string, description: The text to put in its place.}
  all: {type: boolean, default: false, description: Replace every occurrence.}
returns:
  type: object
  required: [path, replacements, line, summary]
  additionalProperties: false
  properties:
    path: {type: string}
    replacements: {type: integer}
    line: {type: integer, description: The line of the first replacement.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, file.edit]
doubt_exit: [75]
