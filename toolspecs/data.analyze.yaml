name: data.analyze
description: Statistics of a table's columns, such as the median, quartiles, deviation and range.
use_when: You want to know how a column's values are spread.
avoid_when: You want figures by period or group (use data.aggregate), or only the column names (use data.inspect).
examples:
  - {path: sales.csv}
  - {path: sales.csv, columns: [amount, region], top: 3}
risk: read
timeout: 30m
max_output: 256MiB
params:
  path:
    type: string
    format: path
    description: "A CSV, TSV, JSON, JSON Lines or .xlsx file."
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](csv|tsv|jsonl?|ndjson|xlsx)$'))) }}
  columns:
    type: array
    items: {type: string}
    minItems: 1
    optional: true
    description: All by default.
    choices:
      tool: data.inspect
      with: {path: "${{ params.path }}"}
      values: ${{ output.names }}
  top: {type: integer, minimum: 0, maximum: 100, default: 5, description: How many common values to list for a text column.}
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
  skip_unreadable: {type: boolean, default: false, advanced: true, description: "Leave out rows that cannot be read, rather than fail."}
returns:
  type: object
  required: [rows, columns, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    rows: {type: integer}
    columns:
      type: array
      items:
        type: object
        required: [name, type, count, missing, invalid]
        properties:
          name: {type: string}
          type: {enum: [number, date, text, empty]}
          count: {type: integer, description: Values of the column's type.}
          missing: {type: integer}
          invalid: {type: integer}
          distinct: {type: integer, description: "For dates, of days."}
          sum: {type: number}
          mean: {type: number}
          stddev: {type: number, description: Of a sample.}
          min: {type: number}
          q1: {type: number}
          median: {type: number}
          q3: {type: number}
          max: {type: number}
          first: {type: string, description: The earliest date.}
          last: {type: string}
          top:
            description: Left out when the column has too many different values to count each.
            type: array
            items:
              type: object
              required: [value, count]
              properties: {value: {type: string}, count: {type: integer}}
    summary: {type: string}
    unreadable: {type: integer, description: Rows that could not be read and were left out.}
    problems:
      description: The first few of those.
      type: array
      items:
        type: object
        required: [line, reason]
        properties: {line: {type: integer}, reason: {type: string}}
    notes: {type: array, items: {type: string}, description: What else to know about the reading.}
summary: ${{ output.summary }}
command: [wfkernel, data.analyze]
