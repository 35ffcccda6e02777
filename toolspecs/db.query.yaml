name: db.query
description: Run one read-only SQL statement on a SQLite database file.
use_when: The data is in a SQLite file. To see its tables, select name and sql from sqlite_master.
avoid_when: The data is CSV, JSON or .xlsx (use data.query), or you want to change it.
examples:
  - {path: shop.db, sql: "SELECT id, total FROM orders WHERE status = ?", params: [open]}
  - {path: shop.db, sql: "SELECT count(*) AS n FROM orders WHERE total > :least", params: {least: 100}}
risk: read
timeout: 11m
max_output: 256MiB
params:
  path:
    type: string
    format: path
    description: The SQLite file.
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](db|sqlite3?)$'))) }}
  sql: {type: string, minLength: 1, maxLength: 100000, description: "One SELECT, with ? or :name where a value goes."}
  params:
    type: [array, object]
    optional: true
    description: "The values: a list for ?, or an object for :name."
  limit: {type: integer, minimum: 1, maximum: 1000000, optional: true, description: The most rows to return. All by default.}
  max_seconds: {type: number, exclusiveMinimum: 0, maximum: 600, default: 30, advanced: true, description: How long the query may run.}
returns:
  type: object
  required: [columns, rows, count, truncated, summary]
  additionalProperties: false
  properties:
    columns: {type: array, items: {type: string}}
    rows: {type: array, items: {type: object}, description: An object for each row.}
    count: {type: integer}
    truncated: {type: boolean, description: Whether `limit` left rows out.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, db.query]
