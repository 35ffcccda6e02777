name: data.inspect
description: List a table's columns with their types, missing values and samples.
use_when: First, for any table whose column names you do not know yet.
avoid_when: You want statistics (use data.analyze) or the rows themselves (use data.query).
examples:
  - {path: sales.csv}
  - {path: sales.xlsx, sheet: Orders}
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
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
returns:
  type: object
  required: [rows, names, columns, date_columns, number_columns, text_columns, ambiguous_dates,
    ambiguous_numbers, amounts, orders, suggested, format, delimiter, sheet, sheets, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    rows: {type: integer}
    names: &names {type: array, items: {type: string}}
    columns:
      type: array
      items:
        type: object
        required: [name, type, missing, invalid, samples, date_order, currency]
        properties:
          name: {type: string}
          type: {enum: [number, date, text, empty]}
          missing: {type: integer}
          invalid: {type: integer, description: Values that are not of the column's type.}
          samples: *names
          values:
            description: Of a text column with at most 30 short ones, all of them, the commonest first.
            type: [array, "null"]
            items: {type: string}
          date_order: {enum: [ymd, dmy, mdy, null], description: Null where none is needed or known.}
          currency: {type: [string, "null"], description: The one sign or code that its values carry.}
    date_columns: *names
    number_columns: *names
    text_columns: *names
    ambiguous_dates: {<<: *names, description: Columns that cannot be read without `date_order`.}
    ambiguous_numbers: {<<: *names, description: Columns that cannot be read without `decimal`.}
    amounts: {<<: *names, description: "Columns, and products of two, that could be a sale's amount."}
    orders: {<<: *names, description: Columns that could be an order's number.}
    suggested:
      description: A guess, from names and types, at the columns of a sales export.
      type: object
      required: [date, amount, quantity, price, order, category]
      properties:
        date: &name {type: [string, "null"]}
        amount: {<<: *name, description: "A column, or 'Quantity * Price'."}
        quantity: *name
        price: *name
        order: *name
        category: *name
    format: {enum: [csv, json, jsonl, xlsx]}
    delimiter: *name
    sheet: *name
    sheets: *names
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
command: [wfkernel, data.inspect]
