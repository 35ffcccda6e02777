name: result.read
description: Read a part of an earlier result that was not shown.
risk: read
params:
  from: {description: The result or a field of it.}
  offset:
    description: How many items, fields or characters to skip.
    type: integer
    minimum: 0
    maximum: 1000000000
    default: 0
  limit: {type: integer, minimum: 1, maximum: 1000000000, optional: true, description: How many to read.}
  max_bytes: {type: integer, minimum: 16, maximum: 3500, default: 3500, description: The size of the slice.}
returns:
  type: object
  required: [value, total, next_offset, summary]
  additionalProperties: false
  properties:
    value: {description: "The slice: a list, an object or text."}
    total: {type: integer, description: "The items, fields or characters of the whole."}
    next_offset: {type: [integer, "null"], description: The offset that reads on.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, result.read]
