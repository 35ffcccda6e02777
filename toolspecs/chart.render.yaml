name: chart.render
description: Draw rows as a line or bar chart in an SVG file.
use_when: You plot, graph or visualize figures, such as the rows of data.aggregate or the trend of log.analyze.
avoid_when: >-
  The data is still a raw file: aggregate it first. For a page with text and tables, pass this
  chart's path to report.generate.
examples:
  - rows: [{week: 2026-W01, revenue: 1200}, {week: 2026-W02, revenue: 1350.5}]
    x: week
    y: revenue
    kind: line
    title: Weekly revenue
risk: read
timeout: 30s
params:
  rows:
    description: The data, one object for each point or bar.
    type: array
    items: {type: object}
  x:
    description: The field with each row's name, date or number.
    type: string
    choices:
      values: ${{ filter(keys(params.rows[0]), k => matches(json(params.rows[0][k]), if(any(values(params.rows[0]), v => string(v) == v), '^"', '^[0-9-]'))) }}
  y:
    description: The field with the values, or a list of fields for several series. Null leaves a gap.
    type: [string, array]
    items: {type: string}
    minItems: 1
    maxItems: 10
    choices:
      values: ${{ filter(keys(params.rows[0]), k => any(params.rows, r => matches(json(r[k]), '^[0-9-]'))) }}
  kind:
    description: A line for a trend, bars to compare categories.
    enum: [line, bar]
    default: line
  title:
    description: The heading above the chart.
    type: string
    optional: true
  by:
    description: A field whose values split the rows into series, such as `group`.
    type: string
    optional: true
  labels:
    description: The legend's name for a series, by its field.
    type: object
    additionalProperties: {type: string}
    optional: true
    advanced: true
  x_label:
    description: What the x axis shows.
    type: string
    optional: true
  y_label:
    description: What the values measure.
    type: string
    optional: true
  prefix:
    description: Text before each value, such as a currency sign.
    type: string
    maxLength: 8
    optional: true
    advanced: true
  suffix:
    description: Text after each value, such as a percent sign.
    type: string
    maxLength: 8
    optional: true
    advanced: true
  highlight:
    description: Values of `x` whose points or bars are marked in red.
    type: array
    items: {type: [string, number]}
    optional: true
  highlight_label:
    description: What the legend calls the marked points.
    type: string
    optional: true
    advanced: true
  colors:
    description: A color for each series, or for each bar of a single series.
    type: array
    items: {enum: [blue, orange, teal, purple, pink, green, yellow, gray, brown, red]}
    optional: true
    advanced: true
  stacked:
    description: Put the bars of several series on top of each other.
    type: boolean
    default: false
  horizontal:
    description: Lay the bars on their side. By default they are when their names need the room.
    type: boolean
    optional: true
    advanced: true
  name:
    description: The file's name, without a folder.
    type: string
    pattern: '^[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,59}$'
    default: chart
    advanced: true
returns:
  type: object
  required: [path, points, series]
  properties:
    path: {type: string, format: path, description: The SVG file.}
    points: {type: integer, description: Places along the x axis.}
    series: {type: integer}
summary: "Drew a ${{ params.kind }} chart of ${{ output.points }} points: ${{ output.path }}"
command: [wfkernel, chart.render]
