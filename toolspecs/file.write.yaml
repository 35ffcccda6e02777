name: file.write
description: Write text to a file, or append it to the end.
use_when: You create or save a file, or add a line to one.
avoid_when: Only a part of an existing file changes; use file.edit.
examples:
  - {path: out/summary.md, content: "All 12 checks passed.\n"}
  - {path: done.txt, content: "order 1042\n", append: true}
risk: write
timeout: 1m
params:
  path: {type: string, format: path, description: The file to write.}
  content: {type: string, description: The text. No line end is added.}
  append: {type: boolean, default: false, description: Add to the end instead of replacing the file.}
  encoding:
    type: string
    pattern: '^[A-Za-z0-9_.:-]{1,40}$'
    optional: true
    description: Only for a file that must not be UTF-8, such as windows-1252.
    advanced: true
  like: {type: string, format: path, optional: true, advanced: true, description: Only for a copy. The file whose byte order mark and gzip it takes.}
returns:
  type: object
  required: [path, bytes, summary]
  additionalProperties: false
  properties:
    path: {type: string}
    bytes: {type: integer, description: The bytes written.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, file.write]
doubt_exit: [75]
probe: [wfkernel, file.write.probe]
