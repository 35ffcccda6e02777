name: text.sentiment
description: Count how many English or Chinese texts in a file are positive, negative or neutral.
use_when: You want the mood or tone of reviews, comments or feedback, or what the unhappy ones complain about.
avoid_when: >-
  One text must be judged with care, or the texts are in another language and you have no lexicon
  for it: this scores words, and misses irony. For what the texts are about, use text.keywords.
examples:
  - {path: reviews.csv, column: comment}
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
  lexicon:
    description: A file of words and scores, one a line ("superb,3"), to use instead of our own.
    type: string
    format: path
    optional: true
    advanced: true
  extend:
    description: Add the words of `lexicon` to the built-in ones rather than replace them.
    type: boolean
    default: false
    advanced: true
  examples:
    description: How many of the most positive and of the most negative texts to return.
    type: integer
    minimum: 0
    maximum: 20
    default: 3
  skip_other_languages:
    description: Go on when many texts are neither English nor Chinese, and leave those out.
    type: boolean
    optional: true
    advanced: true
  hand_over:
    description: Where their language would fail the call, return up to this many texts in `unlabelled`, for a model.
    type: integer
    minimum: 1
    maximum: 10000
    optional: true
    advanced: true
  labels:
    description: A label for each text of `unlabelled`, in order, to count instead of the lexicon's.
    type: array
    items: {enum: [very negative, negative, neutral, positive, very positive, unsure]}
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
    description: Accepted as by every tool that reads a table; this one reads no dates.
    enum: [ymd, dmy, mdy]
    optional: true
    advanced: true
returns:
  type: object
  required: [rows, positive, negative, neutral, positive_pct, negative_pct, neutral_pct, blank,
             column, most_positive, most_negative, path, unreadable, problems, notes, summary]
  properties:
    rows: {type: integer, description: Rows that were labelled.}
    positive: {type: integer}
    negative: {type: integer}
    neutral: {type: integer}
    positive_pct: {type: number}
    negative_pct: {type: number}
    neutral_pct: {type: number}
    blank: {type: integer, description: Rows with no text. They get no label.}
    other_language: {type: integer, description: Texts in a language with no lexicon. They get no label.}
    unlabelled: {type: array, items: {type: string}, description: Only where `hand_over` took effect.}
    column: {type: string, description: "The column that was read, as the CSV names it."}
    most_positive: &examples
      type: array
      items:
        type: object
        required: [text, score]
        properties:
          text: {type: string}
          score: {type: number}
    most_negative: *examples
    path:
      description: A CSV of the rows, with the columns `sentiment` and `sentiment_score` added.
      type: string
      format: path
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
command: [wfkernel, text.sentiment]
