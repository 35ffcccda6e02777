name: data.clean
description: Write a cleaned copy of a table, without duplicates, with ISO dates and plain numbers, and with missing values filled or dropped.
use_when: A table has repeated rows, gaps or mixed spellings, and you want a tidy file.
avoid_when: You only want figures; the other data tools read untidy dates and numbers themselves.
examples:
  - {path: sales.csv, dedupe: true, dates: [date], numbers: [amount], missing: drop}
  - {path: customers.xlsx, dedupe: [email], missing: {age: median, city: unknown}}
risk: read
timeout: 30m
params:
  path:
    type: string
    format: path
    description: "A CSV, TSV, JSON, JSON Lines or .xlsx file."
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](csv|tsv|jsonl?|ndjson|xlsx)$'))) }}
  dedupe:
    description: True removes repeated rows; a list of columns removes rows that repeat those. The first stays.
    type: [boolean, array]
    items: {type: string}
    default: false
  dates: {type: array, items: {type: string}, optional: true, description: Columns to write as YYYY-MM-DD.}
  numbers: {type: array, items: {type: string}, optional: true, description: Columns to write as plain numbers.}
  missing:
    description: >-
      keep, drop, zero, mean, median or a constant. One rule is for the columns in `dates` and
      `numbers`, or for all if there are none; a map gives a rule by column.
    type: [string, number, object]
    additionalProperties: {type: [string, number]}
    default: keep
  required: {type: array, items: {type: string}, optional: true, description: Columns without which a row is dropped.}
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
  skip_unreadable: {type: boolean, default: false, advanced: true, description: "Leave out rows that cannot be read, rather than fail."}
returns:
  type: object
  required: [path, rows_in, rows_out, dropped_pct, dropped_path, duplicates, incomplete, filled,
    fillings, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    path: {type: string, format: path, description: The cleaned CSV.}
    rows_in: {type: integer}
    rows_out: {type: integer}
    dropped_pct: {type: number, description: "Duplicate, incomplete and unreadable rows, out of 100."}
    dropped_path: {type: [string, "null"], format: path, description: A CSV of the dropped rows and why.}
    duplicates: {type: integer}
    incomplete: {type: integer, description: Rows dropped for a missing value.}
    filled: {type: integer, description: Cells that were filled.}
    fillings:
      description: By column.
      type: object
      additionalProperties:
        type: object
        required: [count, value]
        properties: {count: {type: integer}, value: {type: string}}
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
command: [wfkernel, data.clean]
