name: data.reconcile
description: Reconcile the revenue in an export with its total as written, or give the question that must be answered first.
use_when: An export may hold subtotals, duplicates, cancellations or several currencies.
avoid_when: You want the sum of a column (use data.aggregate) or a whole report (use sales-report).
examples:
  - {path: orders_export.csv}
  - {path: payments.csv, cancelled: drop, only_currency: EUR}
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
  date: {type: string, optional: true, advanced: true, description: "The column with the date of the sale, or 'Year + Month + Day'."}
  amount: {type: string, optional: true, advanced: true, description: "The column with the amount, or 'Quantity * Price'."}
  order: {type: string, optional: true, advanced: true, description: "The column with the order's number, 'Receipt + Date', or none."}
  subtotals: {enum: [keep, drop], optional: true, advanced: true, description: Rows that look like subtotals.}
  cancelled: {enum: [keep, drop, subtract], optional: true, advanced: true, description: "Cancelled, failed and refunded sales."}
  not_sales: {type: string, optional: true, advanced: true, description: "The statuses or kinds of row that are no sale, as in pending,payout; or none."}
  outgoing: {enum: [keep, drop, subtract], optional: true, advanced: true, description: Rows whose money goes out.}
  dedupe: {type: boolean, optional: true, advanced: true, description: Whether identical rows count once.}
  undated: {enum: [keep, drop, above], optional: true, advanced: true, description: Rows without a date.}
  order_totals: {enum: [each, once], optional: true, advanced: true, description: An amount that the rows of an order repeat.}
  missing: {enum: [zero, product, median, mean, drop], optional: true, advanced: true, description: Rows without an amount.}
  discounts: {enum: [included, fraction, percent, amount], optional: true, advanced: true, description: A discount beside a quantity and a price.}
  only_currency: {type: string, optional: true, advanced: true, description: "The currency to add up, of several."}
  skip_unreadable: {type: boolean, optional: true, advanced: true, description: Whether to leave out rows that cannot be read.}
  answers:
    description: Answers to earlier questions. Each stands for the parameter that it names.
    optional: true
    advanced: true
    <<: &answers
      type: array
      items:
        type: object
        required: [input, value]
        additionalProperties: false
        properties:
          input: &input
            enum: [date, amount, order, subtotals, cancelled, outgoing, dedupe, undated, order_totals,
              missing, not_sales, discounts, only_currency, skip_unreadable, date_order, decimal]
          value: {type: string}
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, advanced: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
returns:
  type: object
  required: [question, answers, books, currencies, columns, candidates, evidence, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    question:
      description: What must be answered next, with the figures under each answer.
      type: [object, "null"]
      required: [input, text, answers]
      properties:
        input: *input
        text: {type: string}
        answers: &texts {type: array, items: {type: string}}
    answers: {<<: *answers, description: As they were given.}
    books:
      description: Null while there is a question.
      type: [object, "null"]
      required: [revenue, orders, average, currency, lines, undated, rows_in, rows_out, changed_pct, path, dropped_path]
      properties:
        revenue: {type: number}
        orders: {type: integer}
        average: {type: number}
        currency: {type: string, description: Its code or sign; empty where the file has none.}
        lines:
          description: The total as written, each change, and last the revenue, which is their sum.
          type: array
          items:
            type: object
            required: [what, rows, amount]
            properties: {what: {type: string}, rows: {type: integer}, amount: {type: [number, "null"]}}
        undated: {type: number, description: The part of the revenue that has no date.}
        rows_in: {type: integer}
        rows_out: {type: integer}
        changed_pct: {type: number, description: "Rows that were left out or filled, out of 100."}
        path: {type: string, format: path, description: A CSV of the rows as they count.}
        dropped_path: {type: [string, "null"], format: path, description: A CSV of the other rows and why.}
        dated_path: {type: [string, "null"], format: path, description: "The rows of `path` that have a date, where some have none."}
    currencies:
      type: array
      items:
        type: object
        required: [currency, written, revenue, orders]
        properties: {currency: {type: string}, written: {type: number}, revenue: {type: number}, orders: {type: integer}}
    columns:
      type: object
      required: [date, amount, factors, order, category]
      properties:
        date: {type: string}
        amount: {type: string}
        factors: {<<: *texts, description: The one or two columns of `amount`.}
        order: {type: [string, "null"]}
        order_count: {type: [string, "null"], description: "In place of `order`, how many orders each row stands for."}
        category: {type: [string, "null"], description: One to break revenue down by.}
    candidates:
      description: The columns that the evidence leaves, the chosen one first.
      type: object
      required: [date, amount, order]
      properties: {date: *texts, amount: *texts, order: *texts}
    evidence: {<<: *texts, description: What the values showed about the columns.}
    summary: {type: string}
    unreadable: {type: integer, description: Rows that could not be split into cells.}
    problems:
      description: The first few of those.
      type: array
      items:
        type: object
        required: [line, reason]
        properties: {line: {type: integer}, reason: {type: string}}
    notes: {<<: *texts, description: "What else to know, such as a doubt too small to ask about."}
summary: ${{ output.summary }}
command: [wfkernel, data.reconcile]
