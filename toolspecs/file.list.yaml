name: file.list
description: List the files in a folder.
use_when: You want to know which files exist in a directory, or their sizes and times.
avoid_when: You know the path already. It does not search inside files.
examples:
  - {path: .}
  - {path: logs, pattern: "*.{log,gz}", recursive: true}
risk: read
timeout: 1m
max_output: 256MiB
params:
  path:
    type: string
    format: path
    default: .
    description: The folder to list.
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, ['.'] + pluck(where(output.files, 'type', 'folder'), 'path')) }}
  pattern:
    type: string
    minLength: 1
    maxLength: 256
    default: "*"
    description: A wildcard for the names, such as *.csv or 2026/**/*.log.
  recursive: {type: boolean, default: false, description: Look in every folder below too.}
  depth: {type: integer, minimum: 1, optional: true, advanced: true, description: The most levels to list. 1 is the folder itself.}
  hidden: {type: boolean, default: false, advanced: true, description: Let wildcards match names that start with a dot.}
  limit: {type: integer, minimum: 1, maximum: 100000, optional: true, description: The most entries to return. All by default.}
  skip_unreadable: {type: boolean, optional: true, advanced: true, description: Go on past folders that cannot be opened.}
returns:
  type: object
  required: [files, paths, count, truncated, unreadable, summary]
  additionalProperties: false
  properties:
    files:
      type: array
      items:
        type: object
        required: [path, name, size, type, modified]
        additionalProperties: false
        properties:
          path: {type: string}
          name: {type: string}
          size: {type: integer, description: In bytes; 0 for anything but a file.}
          type: {type: string, enum: [file, folder, link, other]}
          modified: {type: string, description: In UTC.}
    paths: {type: array, items: {type: string}}
    count: {type: integer}
    truncated: {type: boolean, description: Whether more entries match than limit.}
    unreadable: {type: array, items: {type: string}, description: Folders that could not be opened.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, file.list]
