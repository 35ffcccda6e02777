name: text.keywords
description: Count the most frequent words in a file of texts.
use_when: You want the keywords, topics or themes that reviews, comments or tickets mention, or what people complain about or praise.
avoid_when: >-
  The file is a log (use log.analyze), or the column holds categories to count (use data.aggregate).
examples:
  - {path: reviews.csv, column: comment, top: 10}
  - {path: reviews.csv, sentiment: negative}
risk: read
timeout: 10m
params:
  path:
    description: A table (CSV, TSV, JSON, JSON Lines, .xlsx), or a .txt file with one text a line.
    type: string
    format: path
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](csv|tsv|jsonl?|ndjson|xlsx|txt)$'))) }}
  column:
    description: The column with the texts. Leave it out where only one column holds text.
    type: string
    optional: true
    choices:
      tool: data.inspect
      with: {path: "${{ params.path }}"}
      values: ${{ pluck(filter(output.columns, c => c.type == 'text' && any(c.samples, s => len(s) > 24 || matches(s, ' .* |[^ -ɏ]{5}'))), 'name') }}
  top:
    description: How many words to return.
    type: integer
    minimum: 1
    maximum: 10000
    default: 20
  sentiment:
    description: Count only the texts with this label; negative for complaints, positive for praise.
    enum: [negative, positive, neutral]
    optional: true
  where:
    description: Only the rows in which each of these columns has this value, or one of a list.
    type: object
    additionalProperties:
      type: [string, number, boolean, array]
      items: {type: [string, number, boolean]}
      minItems: 1
    optional: true
  topics_only:
    description: Also leave out words of plain praise or blame, such as great and awful.
    type: boolean
    default: false
  ignore:
    description: More words to leave out, such as the product's name.
    type: array
    items: {type: string}
    optional: true
  skip_other_languages:
    description: Go on when many texts are neither English nor Chinese, and leave those out.
    type: boolean
    optional: true
    advanced: true
  skip_unreadable: {type: boolean, default: false, advanced: true, description: "Leave out rows that cannot be read, rather than fail."}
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
    description: How to read dates such as 01/02/2024 in a column of `where`.
    enum: [ymd, dmy, mdy]
    optional: true
    advanced: true
returns:
  type: object
  required: [keywords, rows, column, complete, unreadable, problems, notes, summary]
  properties:
    keywords:
      description: The most frequent first.
      type: array
      items:
        type: object
        required: [word, count, texts]
        properties:
          word: {type: string}
          count: {type: integer, description: Times that it is used.}
          texts: {type: integer, description: Texts that use it.}
    rows: {type: integer, description: Texts that were counted.}
    column: {type: string}
    complete:
      description: False past 90,000 different words, when a rare word may be missing from the list.
      type: boolean
    unreadable: {type: integer, description: Rows that could not be read.}
    problems:
      description: The first few of those rows.
      type: array
      items:
        type: object
        required: [line, reason]
        properties:
          line: {type: integer}
          reason: {type: string}
    notes: {type: array, items: {type: string}}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, text.keywords]
