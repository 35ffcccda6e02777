name: file.write
description: Write text to a file, replacing it or adding to its end. Missing folders are made.
use_when: You want to save a result as a file.
avoid_when: Only a part of an existing file changes; use file.edit.
examples:
  - {path: out/summary.md, content: "All 12 checks passed.\n"}
  - {path: done.txt, content: "order 1042\n", append: true}
risk: write
timeout: 1m
params:
  path: {type: string, format: path, description: The file to write.}
  content: {type: string, description: The text. It is written as UTF-8 with nothing added.}
  append: {type: boolean, default: false, description: Add to the end instead of replacing the file.}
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
