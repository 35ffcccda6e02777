name: data.outliers
description: Find the unusual values of a number column, by their distance from the median.
use_when: You look for spikes, slumps or typing mistakes, in a file or in the rows of data.aggregate.
avoid_when: You know the limit already (use data.query), or there are fewer than five values.
examples:
  - {path: sales.csv, column: amount, label: order_id}
  - rows: [{day: Mon, n: 10}, {day: Tue, n: 12}, {day: Wed, n: 11}, {day: Thu, n: 90}, {day: Fri, n: 9}]
    column: n
    label: day
risk: read
timeout: 30m
max_output: 256MiB
params:
  path: {type: string, format: path, optional: true, description: "A CSV, TSV, JSON, JSON Lines or .xlsx file."}
  rows: {type: array, items: {type: object}, optional: true, description: "The table itself, in place of `path`."}
  column: {type: string, description: The numbers to look at.}
  label: {type: string, optional: true, description: A column that names each row.}
  where:
    description: Look only at rows with these values, by column.
    type: object
    additionalProperties: {type: [string, number, boolean]}
    optional: true
  threshold: {type: number, exclusiveMinimum: 0, default: 3.5, description: The robust z-score past which a value is unusual.}
  limit: {type: integer, minimum: 1, maximum: 100000, optional: true, description: The most outliers to list. All by default.}
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
  skip_unreadable: {type: boolean, default: false, advanced: true, description: "Leave out rows that cannot be read, rather than fail."}
returns:
  type: object
  required: [count, outliers, checked, median, low, high, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    count: {type: integer, description: "All outliers, listed or not."}
    outliers:
      description: The furthest out first.
      type: array
      items:
        type: object
        required: [line, label, value, score, direction, row]
        properties:
          line: {type: integer}
          label: {type: [string, "null"]}
          value: {type: number}
          score: {type: number}
          direction: {enum: [high, low]}
          row: {type: object, additionalProperties: true}
    checked: {type: integer, description: Values that were looked at.}
    median: {type: [number, "null"]}
    low: {type: [number, "null"], description: The usual range starts here.}
    high: {type: [number, "null"]}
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
command: [wfkernel, data.outliers]
