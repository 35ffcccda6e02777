name: file.edit
description: Replace an exact piece of text in a file, and keep the rest as it is.
use_when: You want to change a part of a text file that you have read.
avoid_when: The file is new, or all of it changes; use file.write.
examples:
  - {path: settings.ini, old: "retries = 3", new: "retries = 5"}
risk: write
timeout: 1m
params:
  path: {type: string, format: path, description: The file to change.}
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
