name: data.query
description: Run one SQLite SELECT on a table file. The table is called `data`.
use_when: You need rows themselves, a join, or a comparison such as above, below or between. Dates are ISO text.
avoid_when: Sums by period or group are enough (data.aggregate is far faster), or the file is a SQLite database (use db.query).
examples:
  - {path: sales.csv, sql: "SELECT * FROM data WHERE amount > ? ORDER BY amount DESC", params: [1000], limit: 10}
  - path: orders.csv
    tables: {customers: customers.xlsx}
    sql: SELECT country, sum(amount) AS total FROM data JOIN customers USING (customer_id) GROUP BY 1
  - path: exports
    sql: SELECT date_trunc('month', date) AS month, median(amount) AS typical FROM data GROUP BY 1
    save_as: months.xlsx
risk: read
timeout: 30m
max_output: 256MiB
params:
  path:
    type: string
    format: path
    description: "A CSV, TSV, JSON, JSON Lines or .xlsx file, or a folder of them."
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](csv|tsv|jsonl?|ndjson|xlsx)$'))) }}
  sql: {type: string, minLength: 1, maxLength: 100000, description: "One SELECT, with ? or :name where a value goes. For a ratio write 1.0 * a / b."}
  params: {type: [array, object], optional: true, description: "The values: a list for ?, or an object for :name."}
  tables:
    description: More tables by name, each a path, or a path with its own reading options.
    type: object
    maxProperties: 16
    optional: true
    additionalProperties:
      type: [string, object]
      format: path
      required: [path]
      additionalProperties: false
      properties:
        path: {type: string, format: path}
        pattern: {type: string}
        types: {type: object, additionalProperties: {enum: [text, number, date]}}
        delimiter: {type: string}
        encoding: {type: string}
        date_order: {enum: [ymd, dmy, mdy]}
        decimal: {enum: [point, comma]}
        sheet: {type: [string, integer]}
        header_row: {type: integer, minimum: 0}
  save_as:
    description: "Write the whole result to a file of this name, ending in .csv, .jsonl or .xlsx."
    type: string
    pattern: '^[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,59}$'
    optional: true
  limit: {type: integer, minimum: 1, maximum: 1000000, optional: true, description: "The most rows to return. All by default, or 10 with `save_as`."}
  types:
    description: "A type by column, where the one that was found is wrong."
    type: object
    additionalProperties: {enum: [text, number, date]}
    optional: true
    advanced: true
  pattern: {type: string, optional: true, advanced: true, description: "Which files of a folder to read, such as sales-*.csv."}
  max_seconds: {type: number, exclusiveMinimum: 0, maximum: 600, default: 60, advanced: true, description: "How long the query may run, once loaded."}
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
  skip_unreadable: {type: boolean, default: false, advanced: true, description: "Leave out rows that cannot be read, rather than fail."}
returns:
  type: object
  required: [columns, rows, count, truncated, path, strays, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    columns: {type: array, items: {type: string}}
    rows: {type: array, items: {type: object}, description: An object for each row.}
    count: {type: integer, description: "Of `rows`, or with `save_as` of the file's rows."}
    truncated: {type: boolean, description: Whether `limit` left rows out.}
    path: {type: [string, "null"], format: path, description: The file of `save_as`.}
    strays:
      description: "By column, the values that are not of its type, and so are null."
      type: object
      additionalProperties: {type: integer}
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
command: [wfkernel, data.query]
