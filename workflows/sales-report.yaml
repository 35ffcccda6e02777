name: sales-report
description: >-
  Clean a sales export and write a weekly report: revenue, orders, average order value and unusual
  swings.

inputs:
  file:
    description: A CSV, TSV, JSON or .xlsx file with a row for each sale or order line.
    type: string
    format: path
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(p, '(?i)[.](csv|tsv|jsonl?|ndjson|xlsx)$'))) }}
  date: {type: string, optional: true, description: The column with the date of the sale.}
  amount: {type: string, optional: true, description: "The column with the amount, or 'Quantity * Price'."}
  order: {type: string, optional: true, description: "The column with the order's number, or none."}
  by: {type: string, optional: true, description: "A column to break revenue down by, such as the region."}
  currency: {type: string, maxLength: 8, optional: true, description: A sign to put before amounts.}
  dedupe: {type: boolean, default: true, advanced: true, description: Whether identical rows count once.}
  missing:
    description: What to do where an amount is missing.
    enum: [zero, median, mean, drop]
    default: zero
    advanced: true
  max_dropped_pct:
    description: Ask before going on when cleaning drops or fills a larger share of the rows.
    type: number
    minimum: 0
    maximum: 100
    default: 10
    advanced: true
  encoding:
    description: The file's encoding, such as windows-1252 or gb18030, when it is not UTF-8.
    type: string
    pattern: '^[A-Za-z0-9_.:-]{1,40}$'
    optional: true
    advanced: true
  date_order: {enum: [ymd, dmy, mdy], optional: true, advanced: true, description: How to read 01/02/2024.}
  decimal: {enum: [point, comma], optional: true, advanced: true, description: How to read 1.234.}
  delimiter: {type: string, optional: true, advanced: true, description: What separates the cells.}
  sheet: {type: string, optional: true, description: The sheet of a workbook.}
  header_row: {type: integer, minimum: 0, optional: true, advanced: true, description: The line of the header.}

steps:
  - id: inspect
    tool: data.inspect
    with: &file
      path: ${{ inputs.file }}
      encoding: ${{ inputs.encoding }}
      date_order: ${{ inputs.date_order }}
      decimal: ${{ inputs.decimal }}
      delimiter: ${{ inputs.delimiter }}
      sheet: ${{ inputs.sheet }}
      header_row: ${{ inputs.header_row }}
    check:
      - that: ${{ output.rows > 0 }}
        message: The file has no rows to report on. ${{ output.summary }}
      - that: ${{ inputs.date != null || output.date_columns != [] }}
        message: No column holds dates; name one with date=COLUMN. ${{ output.summary }} ${{ join(output.notes, '; ') }}
      - that: ${{ inputs.amount != null || output.amounts != [] }}
        message: No column holds amounts; name one with amount=COLUMN. ${{ output.summary }}

  # The likeliest of each comes first.
  - id: choices
    set:
      date: >-
        ${{ if(inputs.date != null, [inputs.date],
               unique([steps.inspect.output.suggested.date] + steps.inspect.output.date_columns)) }}
      amount: ${{ if(inputs.amount != null, [inputs.amount], steps.inspect.output.amounts) }}
      order: >-
        ${{ if(inputs.order != null, [inputs.order],
               unique([steps.inspect.output.suggested.order ?? 'none'] + steps.inspect.output.orders)) }}

  - id: pick
    when: >-
      ${{ len(steps.choices.output.date + steps.choices.output.amount + steps.choices.output.order) > 3 }}
    llm: |
      A sales table has these columns:
      ${{ table(steps.inspect.output.columns, ['name', 'samples']) }}

      Choose the column with the date of the sale, the amount of money that the row brought in, and the order's number.
      Going by the names alone, they are ${{ steps.choices.output.date[0] }}, ${{ steps.choices.output.amount[0] }} and ${{ steps.choices.output.order[0] }}.
    returns:
      type: object
      required: [date, amount, order]
      additionalProperties: false
      properties:
        date: {enum: "${{ steps.choices.output.date }}"}
        amount: {enum: "${{ steps.choices.output.amount }}"}
        order: {enum: "${{ steps.choices.output.order }}"}
    fallback:
      date: ${{ steps.choices.output.date[0] }}
      amount: ${{ steps.choices.output.amount[0] }}
      order: ${{ steps.choices.output.order[0] }}

  - id: chosen
    set:
      date: ${{ steps.pick.output.date ?? steps.choices.output.date[0] }}
      amount: ${{ steps.pick.output.amount ?? steps.choices.output.amount[0] }}
      order: ${{ steps.pick.output.order ?? steps.choices.output.order[0] }}
  - id: columns
    set:
      factors: >-
        ${{ if(steps.chosen.output.amount in steps.inspect.output.names, [steps.chosen.output.amount],
               find_all(steps.chosen.output.amount, '[^*\s](?:[^*]*[^*\s])?')) }}
      order: ${{ if(steps.chosen.output.order == 'none', null, steps.chosen.output.order) }}
      by: ${{ inputs.by ?? steps.inspect.output.suggested.category }}

  - id: date_order
    when: ${{ steps.chosen.output.date in steps.inspect.output.ambiguous_dates }}
    ask: >-
      Dates such as ${{ join(where(steps.inspect.output.columns, 'name', steps.chosen.output.date)[0].samples) }}
      in the column ${{ steps.chosen.output.date }} can be read in more than one way. Does the day (dmy),
      the month (mdy) or the year (ymd) come first?
    returns: {enum: [dmy, mdy, ymd]}
  - id: decimal
    when: >-
      ${{ steps.columns.output.factors[0] in steps.inspect.output.ambiguous_numbers ||
          steps.columns.output.factors[-1] in steps.inspect.output.ambiguous_numbers }}
    ask: >-
      The amounts in ${{ steps.chosen.output.amount }} can be read in two ways. Is their decimal mark a
      point (1,234.5) or a comma (1.234,5)?
    returns: {enum: [point, comma]}

  - id: clean
    tool: data.clean
    with:
      <<: *file
      date_order: ${{ steps.date_order.output ?? inputs.date_order }}
      decimal: ${{ steps.decimal.output ?? inputs.decimal }}
      dedupe: ${{ inputs.dedupe }}
      dates: ["${{ steps.chosen.output.date }}"]
      numbers: ${{ steps.columns.output.factors }}
      required: ["${{ steps.chosen.output.date }}"]
      missing: ${{ inputs.missing }}
      skip_unreadable: true
    check:
      - that: ${{ output.rows_out > 0 }}
        message: No row is left after cleaning. ${{ output.summary }}
      - that: ${{ output.dropped_pct + 100 * output.filled / output.rows_in <= inputs.max_dropped_pct }}
        message: >-
          Cleaning dropped or filled more than ${{ inputs.max_dropped_pct }}% of the rows.
          ${{ output.summary }}
        on_fail: ask

  - id: weekly
    tool: data.aggregate
    with:
      <<: &sales
        path: ${{ steps.clean.output.path }}
        header_row: 1
        delimiter: ","
        value: ${{ steps.columns.output.factors }}
        distinct: ${{ steps.columns.output.order }}
      date: ${{ steps.chosen.output.date }}
      period: week
      fill_gaps: true
  - id: breakdown
    when: ${{ steps.columns.output.by != null }}
    tool: data.aggregate
    with:
      <<: *sales
      by: ${{ steps.columns.output.by }}
      top: 8
  - id: swings # the few that the page tells of
    tool: data.outliers
    with:
      <<: &unusual
        rows: ${{ steps.weekly.output.rows }}
        column: swing
        label: period
        threshold: 2.5
      limit: 6
  - id: all_swings
    when: ${{ steps.swings.output.count > 6 }}
    tool: data.outliers
    with: *unusual

  - id: facts
    set:
      sign: >-
        ${{ inputs.currency ??
            where(steps.inspect.output.columns, 'name', steps.columns.output.factors[-1])[0].currency ??
            where(steps.inspect.output.columns, 'name', steps.columns.output.factors[0])[0].currency ?? '' }}
      revenue: ${{ steps.weekly.output.totals.sum }}
      orders: ${{ steps.weekly.output.totals.distinct ?? steps.weekly.output.totals.count }}
      average: ${{ round(steps.weekly.output.totals.per_distinct ?? steps.weekly.output.totals.mean ?? 0, 2) }}
      orders_field: ${{ if(steps.columns.output.order == null, 'count', 'distinct') }}
      average_field: ${{ if(steps.columns.output.order == null, 'mean', 'per_distinct') }}
      best: ${{ last(sort(steps.weekly.output.rows, 'sum')) }}
      latest: ${{ last(where(steps.weekly.output.rows, 'partial', false)) }}
      leader: ${{ if((steps.breakdown.output.totals.groups ?? 0) > 1, steps.breakdown.output.rows[0] ?? null, null) }}
      swings: ${{ sort(pluck(steps.swings.output.outliers, 'row'), 'period') }}
      partial: ${{ pluck(where(steps.weekly.output.rows, 'partial', true), 'period') }}
      empty: ${{ pluck(where(steps.weekly.output.rows, 'count', 0), 'period') }}

  - id: sentences
    set:
      - >-
        From ${{ steps.weekly.output.totals.first }} to ${{ steps.weekly.output.totals.last }}, revenue was
        ${{ steps.facts.output.sign }}${{ fixed(steps.facts.output.revenue, 2) }} from
        ${{ fixed(steps.facts.output.orders, 0) }} order${{ if(steps.facts.output.orders == 1, '', 's') }}, an average of
        ${{ steps.facts.output.sign }}${{ fixed(steps.facts.output.average, 2) }} per order.
      - >-
        The best week was ${{ steps.facts.output.best.period }}, with
        ${{ steps.facts.output.sign }}${{ fixed(steps.facts.output.best.sum, 2) }}.
      - >-
        ${{ if(steps.facts.output.latest.comparable,
               'Revenue in the last full week, ' + steps.facts.output.latest.period + ', was '
               + fixed(abs(steps.facts.output.latest.change_pct), 1) + '% '
               + if(steps.facts.output.latest.change_pct < 0, 'below', 'above') + ' the week before.', null) }}
      - >-
        ${{ if(steps.facts.output.leader.group == '', null, steps.facts.output.leader.group) + ' brought in the most, '
            + fixed(steps.facts.output.leader.share_pct, 1) + '% of revenue.' ?? null }}
      - >-
        ${{ 'The most unusual week was ' + steps.swings.output.outliers[0].label + ', '
            + fixed(abs(steps.swings.output.outliers[0].row.swing_pct), 1) + '% '
            + if((steps.swings.output.outliers[0].value ?? 0) < 0, 'below', 'above') + ' the weeks around it.' ?? null }}
  - id: computed
    set: ${{ join(compact(steps.sentences.output), ' ') }}
  # A name from the file must not become a link or emphasis: a backslash goes before each mark.
  - id: markdown
    for_each: ${{ compact(steps.sentences.output) }}
    set: ${{ trim(join(find_all(' ' + item, '(?s).[^\\\\\[*_`~<&#]*'), '\\')) }}

  - id: conclusions
    system: >-
      You write short, plain summaries for a manager. Use only the facts given, and copy each number
      exactly. Do not guess at causes.
    llm: |
      Facts: ${{ steps.computed.output }}

      In two or three full sentences, tell a manager the total revenue and what stands out. Begin with "Revenue was".
    returns: {type: string, minLength: 40, maxLength: 900}
    check:
      - that: ${{ uncited(output, steps.computed.output) == [] }}
        message: These numbers are not among the facts - ${{ join(uncited(output, steps.computed.output)) }}.
      - that: ${{ uncited(fixed(steps.facts.output.revenue, 2), numbers(output)) == [] }}
        message: Give the total revenue, ${{ fixed(steps.facts.output.revenue, 2) }}.
      - that: >-
          ${{ !matches(output, '\d\s*([Tt]housand|[MmBb]illion|[kKMB]\b)') &&
              (steps.facts.output.sign != '' || !matches(output, '[$€£¥]|\b(USD|EUR|GBP|dollars|euros|pounds)\b')) }}
        message: Add no unit or currency that the facts lack.
    fallback: ${{ steps.computed.output }}

  - id: revenue_chart
    tool: chart.render
    with:
      name: weekly-revenue
      title: Revenue by week
      rows: ${{ steps.weekly.output.rows }}
      x: period
      y: sum
      labels: {sum: Revenue}
      kind: ${{ if(len(steps.weekly.output.rows) > 60, 'line', 'bar') }}
      horizontal: false
      prefix: ${{ steps.facts.output.sign }}
      highlight: ${{ pluck(steps.facts.output.swings, 'period') }}
      highlight_label: Unusual swing
  - id: orders_chart
    when: ${{ len(where(steps.weekly.output.rows, 'partial', false)) > 1 }}
    tool: chart.render
    with:
      name: weekly-orders
      title: Orders by full week
      rows: ${{ where(steps.weekly.output.rows, 'partial', false) }}
      x: period
      y: ${{ steps.facts.output.orders_field }}
      colors: [teal]

  - id: report
    tool: report.generate
    with:
      name: sales-report
      title: Weekly sales report
      subtitle: >-
        ${{ steps.weekly.output.totals.first }} to ${{ steps.weekly.output.totals.last }} ·
        ${{ basename(inputs.file) }}
      figures:
        - {label: Revenue, value: "${{ steps.facts.output.revenue }}", decimals: 2, prefix: &sign "${{ steps.facts.output.sign }}"}
        - {label: Orders, value: "${{ steps.facts.output.orders }}"}
        - {label: Average order value, value: "${{ steps.facts.output.average }}", decimals: 2, prefix: *sign}
        - label: Last full week
          value: ${{ steps.facts.output.latest.sum }}
          decimals: 2
          prefix: *sign
          note: >-
            ${{ if(steps.facts.output.latest.comparable,
                   if(steps.facts.output.latest.change_pct < 0, '▼ ', '▲ ')
                   + fixed(abs(steps.facts.output.latest.change_pct), 1) + '% week on week',
                   steps.facts.output.latest.period) }}
          tone: >-
            ${{ if(!steps.facts.output.latest.comparable, 'neutral',
                   if(steps.facts.output.latest.change_pct < 0, 'bad', 'good')) }}
      sections:
        - title: Overview
          markdown: >-
            ${{ if(steps.conclusions.output == steps.computed.output, join(steps.markdown.output, ' '),
                   steps.conclusions.output + '\n\n- ' + join(steps.markdown.output, '\n- ')) }}
          note: >-
            ${{ if(steps.conclusions.output == steps.computed.output,
                   'Computed from the figures, without a language model.',
                   'A language model wrote the opening. Each number in it appears in the list, which is computed.') }}
          images:
            - path: ${{ steps.revenue_chart.output.path }}
              caption: >-
                ${{ if(steps.facts.output.partial == [], null,
                       'The data covers only part of ' + join(steps.facts.output.partial, ' and ') + '.') }}
            - ${{ steps.orders_chart.output.path ?? null }}
        - title: Unusual swings
          markdown: >-
            ${{ if(steps.swings.output.low == null, 'There are too few full weeks to tell what is unusual.',
                   'Each full week is compared with a typical one, the median of the four before and the four after it. '
                   + if(steps.swings.output.count == 0, 'None stands out from the usual ups and downs.',
                     if(steps.swings.output.count == 1, 'One week stands',
                        string(steps.swings.output.count) + ' weeks stand') + ' out from the usual ups and downs'
                     + if(steps.swings.output.count > 6, '; these are the six furthest out.', '.'))) }}
            ${{ if(steps.facts.output.empty == [], '',
                   'There were no sales in ' + join(slice(steps.facts.output.empty, 0, 8))
                   + if(len(steps.facts.output.empty) > 8, ' and ' + string(len(steps.facts.output.empty) - 8) + ' more.', '.')) }}
          tables:
            - rows: ${{ steps.facts.output.swings }}
              empty: ""
              columns:
                - {field: period, label: Week}
                - {field: start, label: From}
                - {field: sum, label: Revenue, decimals: 2, prefix: *sign}
                - {field: typical, label: Typical, decimals: 2, prefix: *sign}
                - {field: swing_pct, label: Swing, decimals: 1, suffix: "%", signed: true}
                - &orders {field: "${{ steps.facts.output.orders_field }}", label: Orders}
                - &average {field: "${{ steps.facts.output.average_field }}", label: Average order, decimals: 2, prefix: *sign}
        - title: Revenue by ${{ lower(replace(steps.columns.output.by ?? 'group', '_', ' ')) }}
          show: ${{ steps.facts.output.leader != null }}
          tables:
            - rows: ${{ steps.breakdown.output.rows ?? [] }}
              note: >-
                ${{ if((steps.breakdown.output.totals.groups ?? 0) > 8,
                       'The 8 largest of ' + fixed(steps.breakdown.output.totals.groups ?? 0, 0) + '.', null) }}
              columns:
                - {field: group, label: "${{ steps.columns.output.by ?? 'Group' }}"}
                - &revenue {field: sum, label: Revenue, decimals: 2, prefix: *sign, bar: true}
                - {field: share_pct, label: Share, decimals: 1, suffix: "%"}
                - *orders
                - *average
        - title: Week by week
          tables:
            - rows: ${{ reverse(steps.weekly.output.rows) }}
              columns:
                - {field: period, label: Week}
                - {field: start, label: From}
                - *revenue
                - {field: change_pct, label: Change, decimals: 1, suffix: "%", signed: true}
                - *orders
                - *average
              note: >-
                Weeks run from Monday to Sunday.
                ${{ if(steps.facts.output.partial == [], '',
                       'The data covers only part of ' + join(steps.facts.output.partial, ' and ')
                       + ', so a change to or from there is not like for like.') }}
        - title: How the data was prepared
          tables:
            - rows:
                - {step: Rows in the file, rows: "${{ steps.clean.output.rows_in }}"}
                - {step: Duplicates removed, rows: "${{ steps.clean.output.duplicates }}"}
                - {step: Dropped for a missing value, rows: "${{ steps.clean.output.incomplete }}"}
                - {step: Dropped as unreadable, rows: "${{ steps.clean.output.unreadable }}"}
                - {step: Rows in this report, rows: "${{ steps.clean.output.rows_out }}"}
              columns: [{field: step, label: Step}, {field: rows, label: Rows}]
              note: >-
                Revenue is the sum of ${{ join(steps.columns.output.factors, ' × ') }}, dated by
                ${{ steps.chosen.output.date }}. An order is
                ${{ 'one value of ' + steps.columns.output.order ?? 'one row' }}.
                ${{ if(steps.clean.output.filled == 0, '',
                       'Missing amounts filled with ' + if(inputs.missing == 'zero', '', 'the ') + inputs.missing
                       + ': ' + fixed(steps.clean.output.filled, 0) + '. ') }}${{
                if(steps.clean.output.notes + (steps.breakdown.output.notes ?? []) == [], '',
                   'Also: ' + join(steps.clean.output.notes + (steps.breakdown.output.notes ?? []), '; ') + '.') }}
            - title: Rows that could not be read
              rows: ${{ steps.clean.output.problems }}
              empty: ""
              columns: [{field: line, label: Line, plain: true}, {field: reason, label: Reason}]

outputs:
  report: ${{ steps.report.output.path }}
  cleaned: ${{ steps.clean.output.path }}
  dropped: ${{ steps.clean.output.dropped_path }}
  revenue: ${{ steps.facts.output.revenue }}
  orders: ${{ steps.facts.output.orders }}
  average_order_value: ${{ steps.facts.output.average }}
  weeks: ${{ len(steps.weekly.output.rows) }}
  unusual_weeks: ${{ sort(pluck(steps.all_swings.output.outliers ?? steps.swings.output.outliers, 'label')) }}
  rows_in: ${{ steps.clean.output.rows_in }}
  rows_out: ${{ steps.clean.output.rows_out }}
  columns: ${{ steps.chosen.output }}
  summary: ${{ steps.conclusions.output }}
