name: file.delete
description: Delete one file or one empty folder, for good.
use_when: A file is no longer needed, such as a temporary one at the end of a job.
avoid_when: You mean to replace the file; file.write does that in one step.
examples:
  - {path: tmp/export.csv, missing_ok: true}
risk: destructive
timeout: 1m
params:
  path: {type: string, format: path, description: The file to delete. Wildcards are not expanded.}
  missing_ok: {type: boolean, default: false, description: Succeed when it is not there.}
returns:
  type: object
  required: [path, deleted, summary]
  additionalProperties: false
  properties:
    path: {type: string}
    deleted: {type: boolean, description: False when it was not there.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, file.delete]
doubt_exit: [75]
