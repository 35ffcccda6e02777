name: file.text
description: Get the text of a PDF or an HTML page.
use_when: A fact is written in a PDF, such as an invoice or a contract, or in a saved web page.
avoid_when: The file is plain text, which file.read takes; or a scan or a photo, which has no text.
examples:
  - {path: invoice.pdf}
  - {path: manual.pdf, first_page: 10, last_page: 12}
risk: read
timeout: 2m
max_output: 256MiB
params:
  path:
    type: string
    format: path
    description: The PDF or HTML file.
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, pluck(filter(output.files, f => f.type == 'file' && matches(f.name, '(?i)[.](pdf|x?html?)$')), 'path')) }}
  first_page: {type: integer, minimum: 1, maximum: 1000000, optional: true, description: "The first page of a PDF to read, from 1.", advanced: true}
  last_page: {type: integer, minimum: 1, maximum: 1000000, optional: true, description: The last page of a PDF to read., advanced: true}
  layout:
    type: boolean
    default: true
    description: Keep a PDF's text where it stands, so that rows of tables stay whole. False reads columns one after the other.
    advanced: true
  skip_scans: {type: boolean, default: false, description: Go on past the pages of a PDF that are only pictures., advanced: true}
  encoding:
    type: string
    pattern: '^[A-Za-z0-9_.:-]{1,40}$'
    optional: true
    description: The encoding of a page that is not UTF-8 and does not say so, such as windows-1252.
    advanced: true
returns:
  type: object
  required: [path, kind, content, title, pages, skipped_pages, summary]
  additionalProperties: false
  properties:
    path: {type: string}
    kind: {type: string, enum: [pdf, html, text]}
    content: {type: string, description: The text. A form feed stands between the pages of a PDF.}
    title: {type: [string, "null"], description: Of an HTML page.}
    pages: {type: [integer, "null"], description: How many pages of a PDF were read.}
    skipped_pages: {type: array, items: {type: integer}, description: Those that are only pictures.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, file.text]
