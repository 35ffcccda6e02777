name: text.columns
description: Find the columns of a file that hold free text, and their language.
use_when: You do not know which column to give to text.sentiment or text.keywords.
avoid_when: You need every column's type and figures; use data.inspect.
examples:
  - {path: survey.csv}
risk: read
timeout: 5m
params:
  path:
    description: A table (CSV, TSV, JSON, JSON Lines, .xlsx), or a .txt file with one text a line.
    type: string
    format: path
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](csv|tsv|jsonl?|ndjson|xlsx)$'))) }}
  column:
    description: Look at this column only.
    type: string
    optional: true
  delimiter:
    description: The character between cells, where the file does not tell.
    type: string
    optional: true
    advanced: true
  encoding:
    description: The file's encoding, such as gb18030 or cp1252, when it is not UTF-8.
    type: string
    pattern: '^[A-Za-z0-9_.:-]{1,40}$'
    optional: true
    advanced: true
  sheet:
    description: A workbook's sheet, by name or from 1.
    type: [string, integer]
    optional: true
  header_row:
    description: The line with the columns' names, where the file does not tell; 0 for none.
    type: integer
    minimum: 0
    optional: true
    advanced: true
  date_order:
    description: Accepted as by every tool that reads a table; this one reads no dates.
    enum: [ymd, dmy, mdy]
    optional: true
    advanced: true
returns:
  type: object
  required: [names, columns, language, file, summary]
  properties:
    names:
      description: The likeliest first; just one where the choice is evident.
      type: array
      minItems: 1
      items: {type: string}
    columns:
      type: array
      items:
        type: object
        required: [name, example]
        properties:
          name: {type: string}
          example: {type: string}
    language: {enum: [en, zh], description: zh when the first of them is mostly Chinese.}
    file: {type: string, description: The file's name without its folder.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, text.columns]
