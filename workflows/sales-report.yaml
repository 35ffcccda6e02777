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
  date: {type: string, optional: true, description: "The column with the date of the sale, or 'Year + Month + Day'."}
  amount: {type: string, optional: true, description: "The column with the amount, or 'Quantity * Price'."}
  order: {type: string, optional: true, description: "The column with the order's number, 'Receipt + Date', or none."}
  by: {type: string, optional: true, description: "A column to break revenue down by, such as the region."}
  currency: {type: string, maxLength: 8, optional: true, description: A sign to put before amounts.}

  # Each of these answers a question ahead of time.
  dedupe: {type: boolean, optional: true, advanced: true, description: Whether identical rows count once.}
  cancelled: {enum: [keep, drop, subtract], optional: true, advanced: true, description: "Cancelled, failed and refunded sales."}
  not_sales: {type: string, optional: true, advanced: true, description: "The statuses or kinds of row that are no sale, as in pending,payout; or none."}
  order_totals: {enum: [each, once], optional: true, advanced: true, description: An amount that the rows of an order repeat.}
  missing: {enum: [zero, product, median, mean, drop], optional: true, advanced: true, description: Rows without an amount.}
  undated: {enum: [keep, drop, above], optional: true, advanced: true, description: Rows without a date.}
  subtotals: {enum: [keep, drop], optional: true, advanced: true, description: Rows that look like subtotals.}
  outgoing: {enum: [keep, drop, subtract], optional: true, advanced: true, description: Rows whose money goes out.}
  discounts: {enum: [included, fraction, percent, amount], optional: true, advanced: true, description: A discount beside a quantity and a price.}
  only_currency: {type: string, optional: true, advanced: true, description: "The currency to report on, of several."}
  skip_unreadable: {type: boolean, optional: true, advanced: true, description: Whether to leave out rows that cannot be read.}

  max_dropped_pct:
    description: Ask before going on when a larger share of the rows is left out or filled.
    type: number
    minimum: 0
    maximum: 100
    optional: true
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

define:
  # What the steps found.
  sales: ${{ steps.answered.output ?? steps.read.output }}
  books: ${{ sales.books }}
  by: ${{ inputs.by ?? sales.columns.category }}
  groups: ${{ steps.breakdown.output.totals.groups ?? 0 }}
  weeks: ${{ steps.weekly.output.rows }}
  full_weeks: ${{ where(weeks, 'partial', false) }}
  partial_weeks: ${{ pluck(where(weeks, 'partial', true), 'period') }}
  empty_weeks: ${{ pluck(where(weeks, 'count', 0), 'period') }}
  best: ${{ last(sort(weeks, 'sum')) }}
  latest: ${{ last(full_weeks) }}
  leader: ${{ if(groups > 1, steps.breakdown.output.rows[0] ?? null, null) }}
  swings: ${{ steps.swings.output.outliers }}
  widest_swings: ${{ sort(pluck(slice(swings, 0, 6), 'row'), 'period') }}
  period: ${{ steps.weekly.output.totals.first }} to ${{ steps.weekly.output.totals.last }}
  facts: ${{ join(steps.facts.output, ' ') }}
  model_wrote: ${{ steps.conclusions.output != facts }}

  # How things are worded.
  sign: ${{ inputs.currency ?? if(matches(books.currency, '^\w'), books.currency + ' ', books.currency) }}
  money: ${{ amount => sign + fixed(amount, 2) }}
  percent: ${{ pct => fixed(abs(pct), 1) + '%' }}
  compared: ${{ pct => percent(pct) + if(pct < 0, ' below', ' above') }}
  counted: ${{ (n, noun) => fixed(n, 0) + ' ' + noun + if(n == 1, '', 's') }}
  listed: ${{ names => join(slice(names, 0, 8)) + if(len(names) > 8, ' and more', '') }}
  sentence: ${{ note => upper(slice(note, 0, 1)) + slice(note, 1) + '.' }}
  # A name from the file must not become a link or emphasis: a backslash goes before each mark.
  plain: ${{ text => trim(join(find_all(' ' + text, '(?s).[^\\\\\[*_`~<&#]*'), '\\')) }}

  # The sentences of the overview. Each is computed only where it is used.
  revenue_fact: >-
    From ${{ period }}, revenue was ${{ money(books.revenue) }} from ${{ counted(books.orders, 'order') }},
    an average of ${{ money(books.average) }} per order.
  best_week_fact: The best week was ${{ best.period }}, with ${{ money(best.sum ?? 0) }}.
  last_week_fact: Revenue in the last full week, ${{ latest.period }}, was ${{ compared(latest.change_pct) }} the week before.
  leader_fact: ${{ leader.group }} brought in the most, ${{ percent(leader.share_pct) }} of revenue.
  swing_fact: The most unusual week was ${{ swings[0].label }}, ${{ compared(swings[0].row.swing_pct) }} the weeks around it.
  order_fact: An order is ${{ 'one value of ' + sales.columns.order ?? 'one row' }}

  # The columns that the report's tables share.
  in_money: "${{ (field, label) => {field: field, label: label, decimals: 2, prefix: sign} }}"
  in_percent: "${{ (field, label) => {field: field, label: label, decimals: 1, suffix: '%', signed: true} }}"
  week_columns: [{field: period, label: Week}, {field: start, label: From}]
  revenue_column: {field: sum, label: Revenue, decimals: 2, prefix: "${{ sign }}", bar: true}
  order_columns: ${{ if(sales.columns.order_count == null, [orders_column, average_column], []) }}
  orders_column: {field: "${{ if(sales.columns.order == null, 'count', 'distinct') }}", label: Orders}
  average_column: ${{ in_money(if(sales.columns.order == null, 'mean', 'per_distinct'), 'Average order') }}

steps:
  # 1. Add up the file. A person settles one doubt a round, since each answer changes the next figures.
  - id: read
    tool: data.reconcile
    with: &file
      path: ${{ inputs.file }}
      date: ${{ inputs.date }}
      amount: ${{ inputs.amount }}
      order: ${{ inputs.order }}
      dedupe: ${{ inputs.dedupe }}
      cancelled: ${{ inputs.cancelled }}
      not_sales: ${{ inputs.not_sales }}
      order_totals: ${{ inputs.order_totals }}
      missing: ${{ inputs.missing }}
      undated: ${{ inputs.undated }}
      subtotals: ${{ inputs.subtotals }}
      outgoing: ${{ inputs.outgoing }}
      discounts: ${{ inputs.discounts }}
      only_currency: ${{ inputs.only_currency }}
      skip_unreadable: ${{ inputs.skip_unreadable }}
      encoding: ${{ inputs.encoding }}
      date_order: ${{ inputs.date_order }}
      decimal: ${{ inputs.decimal }}
      delimiter: ${{ inputs.delimiter }}
      sheet: ${{ inputs.sheet }}
      header_row: ${{ inputs.header_row }}
  - id: answered
    when: ${{ steps.read.output.question != null }}
    repeat: {until: "${{ output.question == null }}", max: 16}
    steps:
      - {id: so_far, set: "${{ previous ?? steps.read.output }}"}
      - id: answer
        ask: ${{ steps.so_far.output.question.text }}
        returns: {enum: "${{ steps.so_far.output.question.answers }}"}
      - id: again
        tool: data.reconcile
        with:
          <<: *file
          answers: "${{ steps.so_far.output.answers + [{input: steps.so_far.output.question.input, value: steps.answer.output}] }}"

  # 2. Sum the cleaned rows by week and by group, and find the weeks that stand out.
  - id: weekly
    tool: data.aggregate
    with:
      <<: &cleaned
        header_row: 1
        delimiter: ","
        decimal: point
        value: ${{ sales.columns.factors }}
        distinct: ${{ sales.columns.order }}
      path: ${{ books.dated_path ?? books.path }}
      date: ${{ sales.columns.date }}
      period: week
      fill_gaps: true
    check:
      - that: ${{ abs(output.totals.sum + books.undated - books.revenue) < 0.005 }}
        message: The weeks do not add up to the revenue. ${{ output.summary }} ${{ join(output.notes, '; ') }}
      - that: ${{ books.changed_pct <= (inputs.max_dropped_pct ?? 100) }}
        message: ${{ books.changed_pct }}% of the rows were left out or filled. ${{ sales.summary }}
        on_fail: ask
  - id: breakdown
    when: ${{ by != null }}
    tool: data.aggregate
    with: {<<: *cleaned, path: "${{ books.path }}", by: "${{ by }}", top: 8}
  - id: swings
    tool: data.outliers
    with: {rows: "${{ weeks }}", column: swing, label: period, threshold: 2.5}

  # 3. A model words the overview from computed facts. With none, or if it strays, the facts stand alone.
  - id: facts
    set: >-
      ${{ compact([revenue_fact,
                   if(len(sales.currencies) > 1, 'Sales in other currencies are not included.', null),
                   best_week_fact,
                   if(latest.comparable, last_week_fact, null),
                   if((leader.group ?? '') != '', leader_fact, null),
                   if(swings != [], swing_fact, null)]) }}
  - id: conclusions
    system: >-
      You write short, plain summaries for a manager. Use only the facts given, and copy each number
      exactly. Do not guess at causes.
    llm: |
      Facts: ${{ facts }}

      In two or three full sentences, tell a manager the total revenue and what stands out. Begin with "Revenue was".
    returns: {type: string, minLength: 40, maxLength: 900}
    check:
      - that: ${{ uncited(output, facts) == [] }}
        message: These numbers are not among the facts - ${{ join(uncited(output, facts)) }}.
      - that: ${{ uncited(fixed(books.revenue, 2), numbers(output)) == [] }}
        message: Give the total revenue, ${{ fixed(books.revenue, 2) }}.
      - that: >-
          ${{ !matches(output, '\d\s*([Tt]housand|[MmBb]illion|[kKMB]\b)') &&
              (sign != '' || !matches(output, '[$€£¥]|\b(USD|EUR|GBP|dollars|euros|pounds)\b')) }}
        message: Add no unit or currency that the facts lack.
    fallback: ${{ facts }}

  # 4. Draw the charts and lay out the page.
  - id: revenue_chart
    tool: chart.render
    with:
      name: weekly-revenue
      title: Revenue by week
      rows: ${{ weeks }}
      x: period
      y: sum
      labels: {sum: Revenue}
      kind: ${{ if(len(weeks) > 60, 'line', 'bar') }}
      horizontal: false
      prefix: ${{ sign }}
      highlight: ${{ pluck(widest_swings, 'period') }}
      highlight_label: Unusual swing
  - id: orders_chart
    when: ${{ len(full_weeks) > 1 && order_columns != [] }}
    tool: chart.render
    with:
      name: weekly-orders
      title: Orders by full week
      rows: ${{ full_weeks }}
      x: period
      y: ${{ orders_column.field }}
      colors: [teal]

  - id: report
    tool: report.generate
    with:
      name: sales-report
      title: Weekly sales report
      subtitle: ${{ period }} · ${{ basename(inputs.file) }}
      figures:
        - {label: Revenue, value: "${{ books.revenue }}", decimals: 2, prefix: "${{ sign }}"}
        - {label: Orders, value: "${{ books.orders }}"}
        - {label: Average order value, value: "${{ books.average }}", decimals: 2, prefix: "${{ sign }}"}
        - label: Last full week
          value: ${{ latest.sum }}
          decimals: 2
          prefix: ${{ sign }}
          note: >-
            ${{ if(!latest.comparable, latest.period,
                   if(latest.change_pct < 0, '▼ ', '▲ ') + percent(latest.change_pct) + ' week on week') }}
          tone: ${{ if(!latest.comparable, 'neutral', if(latest.change_pct < 0, 'bad', 'good')) }}
      sections:
        - title: Overview
          markdown: ${{ if(model_wrote, join([steps.conclusions.output + '\n'] + map(steps.facts.output, plain), '\n- '), plain(facts)) }}
          note: >-
            ${{ if(model_wrote, 'A language model wrote the opening. Each number in it appears in the list, which is computed.',
                   'Computed from the figures, without a language model.') }}
          images:
            - path: ${{ steps.revenue_chart.output.path }}
              caption: ${{ if(partial_weeks == [], null, 'The data covers only part of ' + join(partial_weeks, ' and ') + '.') }}
            - ${{ steps.orders_chart.output.path ?? null }}
        - title: From the file to the revenue
          tables:
            - rows: ${{ books.lines }}
              columns: [{field: what, label: Step}, {field: rows, label: Rows}, "${{ in_money('amount', 'Amount') }}"]
              note: >-
                The amount is ${{ join(sales.columns.factors, ' × ') }}, dated by ${{ sales.columns.date }}.
                ${{ 'Orders are counted in the column ' + sales.columns.order_count ?? order_fact }}.
                ${{ if(books.undated == 0, '', money(books.undated) + ' of the revenue has no date, and is in no week.') }}
                ${{ join(sales.evidence + map(sales.notes + (steps.breakdown.output.notes ?? []), sentence), ' ') }}
            - title: Each currency on its own
              rows: ${{ if(len(sales.currencies) > 1, sales.currencies, []) }}
              empty: ""
              columns:
                - {field: currency, label: Currency}
                - {field: written, label: As written, decimals: 2}
                - {field: revenue, label: Revenue, decimals: 2}
                - {field: orders, label: Orders}
            - title: Rows that could not be read
              rows: ${{ sales.problems }}
              empty: ""
              columns: [{field: line, label: Line, plain: true}, {field: reason, label: Reason}]
        - title: Unusual swings
          markdown: >-
            ${{ if(steps.swings.output.low == null, 'There are too few full weeks to tell what is unusual.',
                   'Each full week is compared with a typical one, the median of the four before and the four after it. '
                   + if(swings == [], 'None stands', counted(len(swings), 'week') + if(len(swings) == 1, ' stands', ' stand'))
                   + ' out from the usual ups and downs' + if(len(swings) > 6, '; these are the six furthest out.', '.')) }}
            ${{ if(empty_weeks == [], '', 'There were no sales in ' + listed(empty_weeks) + '.') }}
          tables:
            - rows: ${{ widest_swings }}
              empty: ""
              columns: >-
                ${{ week_columns + [in_money('sum', 'Revenue'), in_money('typical', 'Typical'), in_percent('swing_pct', 'Swing')]
                    + order_columns }}
        - title: Revenue by ${{ lower(replace(by ?? 'group', '_', ' ')) }}
          show: ${{ leader != null }}
          tables:
            - rows: ${{ steps.breakdown.output.rows ?? [] }}
              note: ${{ if(groups > 8, 'The 8 largest of ' + fixed(groups, 0) + '.', null) }}
              columns: >-
                ${{ [{field: 'group', label: by ?? 'Group'}, revenue_column,
                     {field: 'share_pct', label: 'Share', decimals: 1, suffix: '%'}] + order_columns }}
        - title: Week by week
          tables:
            - rows: ${{ reverse(weeks) }}
              columns: ${{ week_columns + [revenue_column, in_percent('change_pct', 'Change')] + order_columns }}
              note: >-
                Weeks run from Monday to Sunday.
                ${{ if(partial_weeks == [], '', 'A change to or from ' + join(partial_weeks, ' or ')
                       + ' is not like for like, since the data covers only part of it.') }}

outputs:
  report: ${{ steps.report.output.path }}
  cleaned: ${{ books.path }}
  dropped: ${{ books.dropped_path }}
  revenue: ${{ books.revenue }}
  orders: ${{ books.orders }}
  average_order_value: ${{ books.average }}
  reconciliation: ${{ books.lines }}
  currencies: ${{ sales.currencies }}
  weeks: ${{ len(weeks) }}
  unusual_weeks: ${{ sort(pluck(swings, 'label')) }}
  rows_in: ${{ books.rows_in }}
  rows_out: ${{ books.rows_out }}
  columns:
    date: ${{ sales.columns.date }}
    amount: ${{ sales.columns.amount }}
    order: ${{ sales.columns.order ?? 'none' }}
  summary: ${{ steps.conclusions.output }}
