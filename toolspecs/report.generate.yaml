name: report.generate
description: Write a report as one self-contained HTML file, and as Markdown.
use_when: The figures are known and a person should read them, with text, charts and tables.
avoid_when: >-
  Nothing has been computed yet: this tool only lays out what it is given. For a file of another
  kind, or at a path of your choice, use file.write.
examples:
  - title: Sales by region
    markdown: The **north** led again.
    tables:
      - title: Revenue
        rows: [{region: north, revenue: 1200}, {region: south, revenue: 950}]
risk: read
timeout: 30s
params:
  title:
    description: The report's heading.
    type: string
    minLength: 1
  subtitle:
    description: A line under the heading, such as the period and the source.
    type: string
    optional: true
  figures:
    description: A row of headline figures.
    optional: true
    <<: &figures
      type: array
      items:
        type: [object, "null"]
        required: [label, value]
        additionalProperties: false
        properties:
          <<: &number_style
            decimals: {type: integer, minimum: 0, maximum: 12}
            prefix: {type: [string, "null"]}
            suffix: {type: [string, "null"]}
            signed: {type: boolean, description: Show the sign of a change.}
            plain: {type: boolean, description: No thousands separators.}
          label: {type: string}
          value: {type: [number, string, "null"]}
          note: {type: [string, "null"]}
          tone: {enum: [good, bad, neutral]}
  markdown:
    description: The opening text, in Markdown. HTML in it is shown as text.
    type: string
    optional: true
  note:
    description: Small print under that text, such as who wrote it.
    type: string
    optional: true
    advanced: true
  images:
    description: Charts and pictures, each a path or {path, caption}.
    optional: true
    <<: &images
      type: array
      items:
        type: [string, object, "null"]
        format: path
        required: [path]
        additionalProperties: false
        properties:
          path: {type: [string, "null"], format: path}
          caption: {type: [string, "null"]}
  tables:
    description: Tables, each {title, rows}, with `columns` to choose and format the fields.
    optional: true
    <<: &tables
      type: array
      items:
        type: [object, "null"]
        required: [rows]
        additionalProperties: false
        properties:
          title: {type: string}
          rows: {type: array, items: {type: object}}
          columns:
            type: array
            items:
              type: [string, object]
              required: [field]
              additionalProperties: false
              properties:
                <<: *number_style
                field: {type: string}
                label: {type: string}
                bar: {type: boolean, description: Draw a bar beside each number.}
                code: {type: boolean, description: Use a fixed-width font.}
          max_rows: {type: integer, minimum: 1, maximum: 100000, description: All by default.}
          empty: {type: string, description: Shown when there are no rows; "" hides the table.}
          note: {type: [string, "null"]}
  sections:
    description: Further parts, in order, each with its own title, text, images and tables.
    optional: true
    type: array
    items:
      type: [object, "null"]
      additionalProperties: false
      properties:
        title: {type: string}
        show: {type: boolean, description: False leaves the section out.}
        figures: *figures
        markdown: {type: [string, "null"]}
        note: {type: [string, "null"]}
        images: *images
        tables: *tables
  footnote:
    description: Small print at the end, in Markdown, such as the method.
    type: string
    optional: true
    advanced: true
  language:
    description: The language of the text, such as en or zh.
    type: string
    pattern: '^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$'
    default: en
    advanced: true
  name:
    description: The files' name, without a folder.
    type: string
    pattern: '^[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,59}$'
    default: report
    advanced: true
returns:
  type: object
  required: [path, markdown_path, image_paths]
  properties:
    path: {type: string, format: path, description: "The HTML file, which needs no other."}
    markdown_path: {type: string, format: path}
    image_paths:
      description: The images that the Markdown file refers to, beside it.
      type: array
      items: {type: string, format: path}
summary: "Wrote the report: ${{ output.path }}"
command: [wfkernel, report.generate]
