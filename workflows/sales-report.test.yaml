# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: sales-report.yaml
inputs: {file: sales.csv}
run: {id: sales-report, started: "2026-12-25T21:17:30.424Z"}

calls:
  - step: inspect
    tool: data.inspect
    args: {path: sales.csv}
    output:
      summary: "21 rows and 3 columns: date (date), channel (text), revenue (number)."
      rows: 21
      names: [date, channel, revenue]
      columns:
        - name: date
          type: date
          missing: 0
          invalid: 0
          samples: ["2026-03-02", "2026-03-03", "2026-03-04"]
          date_order: null
          currency: null
        - name: channel
          type: text
          missing: 0
          invalid: 0
          samples: [shop, web]
          date_order: null
          currency: null
        - name: revenue
          type: number
          missing: 0
          invalid: 0
          samples: ["114.50", "121.50", "128.50"]
          date_order: null
          currency: null
      date_columns: [date]
      number_columns: [revenue]
      text_columns: [channel]
      ambiguous_dates: []
      ambiguous_numbers: []
      amounts: [revenue]
      orders: []
      suggested:
        date: date
        amount: revenue
        quantity: null
        price: null
        order: null
        category: channel
      format: csv
      delimiter: ","
      sheet: null
      sheets: []
      unreadable: 0
      problems: []
      notes: []
  - step: clean
    tool: data.clean
    args:
      path: sales.csv
      dedupe: true
      dates: [date]
      numbers: [revenue]
      missing: zero
      skip_unreadable: true
      required: [date]
    files: ["${{ artifacts }}/1/sales-clean.csv"]
    output:
      summary: "Kept 21 of 21 rows: removed 0 duplicates and 0 incomplete rows, and filled 0 cells."
      path: ${{ artifacts }}/1/sales-clean.csv
      rows_in: 21
      rows_out: 21
      dropped_pct: 0.0
      dropped_path: null
      duplicates: 0
      incomplete: 0
      filled: 0
      fillings: {}
      unreadable: 0
      problems: []
      notes: []
  - step: weekly
    tool: data.aggregate
    args:
      path: ${{ artifacts }}/1/sales-clean.csv
      value: [revenue]
      date: date
      period: week
      fill_gaps: true
      delimiter: ","
      header_row: 1
    output:
      summary: "21 rows from 2026-03-02 to 2026-03-22, by week; the sum is 3,874.50. Highest: 2026-W12 with 1,634.50."
      rows:
        - period: 2026-W10
          start: "2026-03-02"
          group: null
          count: 7
          distinct: null
          sum: 948.5
          mean: 135.5
          per_distinct: null
          share_pct: 24.48
          change_pct: null
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: false
        - period: 2026-W11
          start: "2026-03-09"
          group: null
          count: 7
          distinct: null
          sum: 1291.5
          mean: 184.5
          per_distinct: null
          share_pct: 33.33
          change_pct: 36.16
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
        - period: 2026-W12
          start: "2026-03-16"
          group: null
          count: 7
          distinct: null
          sum: 1634.5
          mean: 233.5
          per_distinct: null
          share_pct: 42.19
          change_pct: 26.56
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
      totals:
        count: 21
        distinct: null
        sum: 3874.5
        mean: 184.5
        per_distinct: null
        sum_text: "3874.50"
        missing: 0
        groups: 0
        first: "2026-03-02"
        last: "2026-03-22"
      unreadable: 0
      problems: []
      notes: []
  - step: breakdown
    tool: data.aggregate
    args:
      path: ${{ artifacts }}/1/sales-clean.csv
      value: [revenue]
      by: channel
      top: 8
      delimiter: ","
      header_row: 1
    output:
      summary: "21 rows, in 2 groups; the sum is 3,874.50. Highest: 'shop' with 2,029.50."
      rows:
        - period: null
          start: null
          group: shop
          count: 11
          distinct: null
          sum: 2029.5
          mean: 184.5
          per_distinct: null
          share_pct: 52.38
          change_pct: null
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: false
        - period: null
          start: null
          group: web
          count: 10
          distinct: null
          sum: 1845
          mean: 184.5
          per_distinct: null
          share_pct: 47.62
          change_pct: null
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: false
      totals:
        count: 21
        distinct: null
        sum: 3874.5
        mean: 184.5
        per_distinct: null
        sum_text: "3874.50"
        missing: 0
        groups: 2
        first: null
        last: null
      unreadable: 0
      problems: []
      notes: []
  - step: swings
    tool: data.outliers
    args:
      rows:
        - period: 2026-W10
          start: "2026-03-02"
          group: null
          count: 7
          distinct: null
          sum: 948.5
          mean: 135.5
          per_distinct: null
          share_pct: 24.48
          change_pct: null
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: false
        - period: 2026-W11
          start: "2026-03-09"
          group: null
          count: 7
          distinct: null
          sum: 1291.5
          mean: 184.5
          per_distinct: null
          share_pct: 33.33
          change_pct: 36.16
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
        - period: 2026-W12
          start: "2026-03-16"
          group: null
          count: 7
          distinct: null
          sum: 1634.5
          mean: 233.5
          per_distinct: null
          share_pct: 42.19
          change_pct: 26.56
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
      column: swing
      label: period
      threshold: 2.5
      limit: 6
    output:
      summary: "Only 0 values: it takes 5 to tell what is unusual."
      count: 0
      outliers: []
      checked: 0
      median: null
      low: null
      high: null
      unreadable: 0
      problems: []
      notes: []
  - step: revenue_chart
    tool: chart.render
    args:
      rows:
        - period: 2026-W10
          start: "2026-03-02"
          group: null
          count: 7
          distinct: null
          sum: 948.5
          mean: 135.5
          per_distinct: null
          share_pct: 24.48
          change_pct: null
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: false
        - period: 2026-W11
          start: "2026-03-09"
          group: null
          count: 7
          distinct: null
          sum: 1291.5
          mean: 184.5
          per_distinct: null
          share_pct: 33.33
          change_pct: 36.16
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
        - period: 2026-W12
          start: "2026-03-16"
          group: null
          count: 7
          distinct: null
          sum: 1634.5
          mean: 233.5
          per_distinct: null
          share_pct: 42.19
          change_pct: 26.56
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
      x: period
      y: sum
      kind: bar
      title: Revenue by week
      labels: {sum: Revenue}
      prefix: ""
      highlight: []
      highlight_label: Unusual swing
      horizontal: false
      name: weekly-revenue
    files: ["${{ artifacts }}/2/weekly-revenue.svg"]
    output: {path: "${{ artifacts }}/2/weekly-revenue.svg", points: 3, series: 1}
  - step: orders_chart
    tool: chart.render
    args:
      rows:
        - period: 2026-W10
          start: "2026-03-02"
          group: null
          count: 7
          distinct: null
          sum: 948.5
          mean: 135.5
          per_distinct: null
          share_pct: 24.48
          change_pct: null
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: false
        - period: 2026-W11
          start: "2026-03-09"
          group: null
          count: 7
          distinct: null
          sum: 1291.5
          mean: 184.5
          per_distinct: null
          share_pct: 33.33
          change_pct: 36.16
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
        - period: 2026-W12
          start: "2026-03-16"
          group: null
          count: 7
          distinct: null
          sum: 1634.5
          mean: 233.5
          per_distinct: null
          share_pct: 42.19
          change_pct: 26.56
          typical: null
          swing: null
          swing_pct: null
          partial: false
          comparable: true
      x: period
      y: count
      title: Orders by full week
      colors: [teal]
      name: weekly-orders
    files: ["${{ artifacts }}/3/weekly-orders.svg"]
    output: {path: "${{ artifacts }}/3/weekly-orders.svg", points: 3, series: 1}
  - step: report
    tool: report.generate
    args:
      title: Weekly sales report
      subtitle: 2026-03-02 to 2026-03-22 · sales.csv
      figures:
        - {label: Revenue, value: 3874.5, decimals: 2, prefix: ""}
        - {label: Orders, value: 21}
        - {label: Average order value, value: 184.5, decimals: 2, prefix: ""}
        - label: Last full week
          value: 1634.5
          decimals: 2
          prefix: ""
          note: ▲ 26.6% week on week
          tone: good
      sections:
        - title: Overview
          markdown: From 2026-03-02 to 2026-03-22, revenue was 3,874.50 from 21 orders, an average of 184.50 per order. The best week was 2026-W12, with 1,634.50. Revenue in the last full week, 2026-W12, was 26.6% above the week before. shop brought in the most, 52.4% of revenue.
          note: Computed from the figures, without a language model.
          images:
            - {path: "${{ artifacts }}/2/weekly-revenue.svg", caption: null}
            - ${{ artifacts }}/3/weekly-orders.svg
        - title: Unusual swings
          markdown: |
            There are too few full weeks to tell what is unusual.
          tables:
            - rows: []
              empty: ""
              columns:
                - {field: period, label: Week}
                - {field: start, label: From}
                - {field: sum, label: Revenue, decimals: 2, prefix: ""}
                - {field: typical, label: Typical, decimals: 2, prefix: ""}
                - {field: swing_pct, label: Swing, decimals: 1, suffix: "%", signed: true}
                - {field: count, label: Orders}
                - {field: mean, label: Average order, decimals: 2, prefix: ""}
        - title: Revenue by channel
          show: true
          tables:
            - rows:
                - period: null
                  start: null
                  group: shop
                  count: 11
                  distinct: null
                  sum: 2029.5
                  mean: 184.5
                  per_distinct: null
                  share_pct: 52.38
                  change_pct: null
                  typical: null
                  swing: null
                  swing_pct: null
                  partial: false
                  comparable: false
                - period: null
                  start: null
                  group: web
                  count: 10
                  distinct: null
                  sum: 1845
                  mean: 184.5
                  per_distinct: null
                  share_pct: 47.62
                  change_pct: null
                  typical: null
                  swing: null
                  swing_pct: null
                  partial: false
                  comparable: false
              note: null
              columns:
                - {field: group, label: channel}
                - {field: sum, label: Revenue, decimals: 2, prefix: "", bar: true}
                - {field: share_pct, label: Share, decimals: 1, suffix: "%"}
                - {field: count, label: Orders}
                - {field: mean, label: Average order, decimals: 2, prefix: ""}
        - title: Week by week
          tables:
            - rows:
                - period: 2026-W12
                  start: "2026-03-16"
                  group: null
                  count: 7
                  distinct: null
                  sum: 1634.5
                  mean: 233.5
                  per_distinct: null
                  share_pct: 42.19
                  change_pct: 26.56
                  typical: null
                  swing: null
                  swing_pct: null
                  partial: false
                  comparable: true
                - period: 2026-W11
                  start: "2026-03-09"
                  group: null
                  count: 7
                  distinct: null
                  sum: 1291.5
                  mean: 184.5
                  per_distinct: null
                  share_pct: 33.33
                  change_pct: 36.16
                  typical: null
                  swing: null
                  swing_pct: null
                  partial: false
                  comparable: true
                - period: 2026-W10
                  start: "2026-03-02"
                  group: null
                  count: 7
                  distinct: null
                  sum: 948.5
                  mean: 135.5
                  per_distinct: null
                  share_pct: 24.48
                  change_pct: null
                  typical: null
                  swing: null
                  swing_pct: null
                  partial: false
                  comparable: false
              columns:
                - {field: period, label: Week}
                - {field: start, label: From}
                - {field: sum, label: Revenue, decimals: 2, prefix: "", bar: true}
                - {field: change_pct, label: Change, decimals: 1, suffix: "%", signed: true}
                - {field: count, label: Orders}
                - {field: mean, label: Average order, decimals: 2, prefix: ""}
              note: "Weeks run from Monday to Sunday. "
        - title: How the data was prepared
          tables:
            - rows:
                - {step: Rows in the file, rows: 21}
                - {step: Duplicates removed, rows: 0}
                - {step: Dropped for a missing value, rows: 0}
                - {step: Dropped as unreadable, rows: 0}
                - {step: Rows in this report, rows: 21}
              columns: [{field: step, label: Step}, {field: rows, label: Rows}]
              note: "Revenue is the sum of revenue, dated by date. An order is one row. "
            - title: Rows that could not be read
              rows: []
              empty: ""
              columns: [{field: line, label: Line, plain: true}, {field: reason, label: Reason}]
      name: sales-report
    files:
      - ${{ artifacts }}/4/sales-report-1.svg
      - ${{ artifacts }}/4/sales-report-2.svg
      - ${{ artifacts }}/4/sales-report.html
      - ${{ artifacts }}/4/sales-report.md
    output:
      path: ${{ artifacts }}/4/sales-report.html
      markdown_path: ${{ artifacts }}/4/sales-report.md
      image_paths:
        - ${{ artifacts }}/4/sales-report-1.svg
        - ${{ artifacts }}/4/sales-report-2.svg

expect:
  status: succeeded
  outputs:
    report: ${{ artifacts }}/4/sales-report.html
    cleaned: ${{ artifacts }}/1/sales-clean.csv
    dropped: null
    revenue: 3874.5
    orders: 21
    average_order_value: 184.5
    weeks: 3
    unusual_weeks: []
    rows_in: 21
    rows_out: 21
    columns: {date: date, amount: revenue, order: none}
    summary: From 2026-03-02 to 2026-03-22, revenue was 3,874.50 from 21 orders, an average of 184.50 per order. The best week was 2026-W12, with 1,634.50. Revenue in the last full week, 2026-W12, was 26.6% above the week before. shop brought in the most, 52.4% of revenue.
