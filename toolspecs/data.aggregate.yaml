name: data.aggregate
description: Count a table's rows, or get a column's total, average, largest and smallest, or the group with the most or least.
use_when: You ask how many, how much, or what is highest, lowest, biggest, best or cheapest, overall, per group or per month.
avoid_when: You need a range, a join or the rows themselves (use data.query), or medians (use data.analyze).
examples:
  - {path: sales.csv, value: amount, date: date, period: week}
  - {path: orders.xlsx, value: Quantity * UnitPrice, by: Country, distinct: InvoiceNo, top: 10}
  - {path: sales.csv, value: amount, where: {region: North, date: 2026-03}}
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
  value:
    description: The column to sum, or 'Quantity * Price'. Without it, rows are only counted.
    type: [string, array]
    items: {type: string}
    minItems: 1
    maxItems: 2
    optional: true
    choices:
      tool: data.inspect
      with: {path: "${{ params.path }}"}
      values: ${{ filter(unique(compact([output.suggested.amount]) + output.number_columns), n => !matches(n, '(?i)(^|[ _])(id|no)$')) }}
  where:
    description: Only the rows in which each of these columns has this value, or one of a list. A date may be a day, a month or a year.
    type: object
    additionalProperties:
      type: [string, number, boolean, array]
      items: {type: [string, number, boolean]}
      minItems: 1
    optional: true
    choices:
      tool: data.analyze
      with: {path: "${{ params.path }}", top: 40}
      values: >-
        ${{ flatten(map(output.columns, c => map(
          if(c.type == 'date',
            filter(map(range(36), n => slice(date_add(slice(c.last, 0, 10), string(-n) + 'mo'), 0, 7)),
              month => month >= slice(c.first, 0, 7)),
            if((c.distinct ?? 41) > 40, [], filter(pluck(c.top ?? [], 'value'), v => len(v) <= 40))),
          v => from_entries([[c.name, v]])))) }}
  date:
    type: string
    optional: true
    description: The column that puts a row in a period.
    choices:
      tool: data.inspect
      with: {path: "${{ params.path }}"}
      values: ${{ output.date_columns }}
  period: {enum: [day, week, month, quarter, year], optional: true, description: Needs `date`. Month by default.}
  by:
    type: [string, array]
    items: {type: string}
    optional: true
    description: The column or columns to group by.
    choices:
      tool: data.inspect
      with: {path: "${{ params.path }}"}
      values: ${{ pluck(filter(output.columns, c => c.type == 'text' && !any(c.samples, s => len(s) > 24)), 'name') }}
  above: {type: number, optional: true, advanced: true, description: "Only rows whose value is above this. Needs `value`."}
  below: {type: number, optional: true, advanced: true, description: "Only rows whose value is below this. Needs `value`."}
  at_least: {type: number, optional: true, advanced: true, description: "Only rows whose value is at least this. Needs `value`."}
  at_most: {type: number, optional: true, advanced: true, description: "Only rows whose value is at most this. Needs `value`."}
  distinct: {type: string, optional: true, description: "A column whose different values are counted, such as an order number."}
  top: {type: integer, minimum: 1, optional: true, description: Keep only this many of the largest groups.}
  fill_gaps: {type: boolean, default: false, advanced: true, description: Add a row of zeros for each period with no data.}
  pattern: {type: string, optional: true, advanced: true, description: "Which files of a folder to read, such as sales-*.csv."}
  delimiter: {type: string, optional: true, advanced: true, description: "One character, or tab. Found from the file by default."}
  encoding: {type: string, optional: true, advanced: true, description: "For a file that is not UTF-8, such as windows-1252 or gb18030."}
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: Only where the column does not show how to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: Only where the column does not show how to read 1.234.}
  sheet: {type: [string, integer], optional: true, description: "A workbook's sheet, by name or from 1. The first by default."}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: "The header's line, or 0 for none. Found by default."}
  skip_unreadable: {type: boolean, default: false, advanced: true, description: "Leave out rows that cannot be read, rather than fail."}
returns:
  type: object
  required: [rows, totals, summary, unreadable, problems, notes]
  additionalProperties: false
  properties:
    rows:
      description: In time order; without `date`, the largest first. A field that was not asked for is null.
      type: array
      items:
        type: object
        required: [period, start, group, count, distinct, sum, mean, per_distinct, share_pct,
          change_pct, typical, swing, swing_pct, partial, comparable]
        properties:
          period: {type: [string, "null"], description: "2026-03-01, 2026-W09, 2026-03, 2026-Q1 or 2026."}
          start: {type: [string, "null"], description: The period's first day.}
          group: {type: [string, "null"]}
          <<: &figures
            count: {type: integer}
            distinct: {type: [integer, "null"]}
            sum: {type: [number, "null"]}
            mean: {type: [number, "null"]}
            min: {type: [number, "null"], description: The smallest value of one row.}
            max: {type: [number, "null"]}
            per_distinct: {type: [number, "null"], description: "sum / distinct, such as the average order value."}
          share_pct: {type: [number, "null"], description: "Of the total sum, or count."}
          change_pct: {type: [number, "null"], description: Against the group's previous calendar period.}
          typical: {type: [number, "null"], description: The median of up to four whole periods on each side.}
          swing: {type: [number, "null"], description: "The sum, or count, minus `typical`. Give this to data.outliers."}
          swing_pct: {type: [number, "null"]}
          partial: {type: boolean, description: The data starts late or ends early in this period.}
          comparable: {type: boolean, description: "`change_pct` compares two whole periods."}
    totals:
      type: object
      required: [count, distinct, sum, mean, per_distinct, sum_text, missing, groups, first, last]
      properties:
        <<: *figures
        sum_text: {type: [string, "null"], description: The sum with every digit.}
        missing: {type: integer, description: Rows with no value.}
        groups: {type: integer}
        first: {type: [string, "null"], description: The earliest date.}
        last: {type: [string, "null"]}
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
command: [wfkernel, data.aggregate]
