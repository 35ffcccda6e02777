# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: sales-report.yaml
inputs: {file: sales.csv}
run: {id: sales-report, started: "2026-12-30T07:17:53.133Z"}

calls:
  - step: read
    tool: data.reconcile
    args: {path: sales.csv}
    output:
      summary: |-
        Rows identical to an earlier one: 1 (line 23). Are they duplicates?
          false: each is a sale (revenue 4,129.00 from 22 orders)
          true: leave them out (revenue 3,874.50 from 21 orders)
        The input `dedupe` answers this ahead of time.
      question:
        input: dedupe
        text: |-
          Rows identical to an earlier one: 1 (line 23). Are they duplicates?
            false: each is a sale (revenue 4,129.00 from 22 orders)
            true: leave them out (revenue 3,874.50 from 21 orders)
          The input `dedupe` answers this ahead of time.
        answers: ["false", "true"]
      answers: []
      books: null
      currencies: [{currency: none, written: 4129, revenue: 4129, orders: 22}]
      columns: {date: date, amount: revenue, factors: [revenue], order: null, category: channel}
      candidates: {date: [date], amount: [revenue], order: [none]}
      evidence: []
      unreadable: 0
      problems: []
      notes: []
  - {step: answered#1/answer, answer: "true"}
  - step: answered#1/again
    tool: data.reconcile
    args:
      path: sales.csv
      answers: [{input: dedupe, value: "true"}]
    files: ["${{ artifacts }}/1/sales-clean.csv", "${{ artifacts }}/1/sales-dropped.csv"]
    output:
      summary: Revenue is 3,874.50 from 21 orders; the total of revenue as written is 4,129.00.
      question: null
      answers: [{input: dedupe, value: "true"}]
      books:
        revenue: 3874.5
        orders: 21
        average: 184.5
        currency: ""
        lines:
          - {what: Total as written, rows: 22, amount: 4129}
          - {what: "Duplicates, left out", rows: 1, amount: -254.5}
          - {what: Revenue, rows: 21, amount: 3874.5}
        undated: 0
        rows_in: 22
        rows_out: 21
        changed_pct: 4.55
        path: ${{ artifacts }}/1/sales-clean.csv
        dropped_path: ${{ artifacts }}/1/sales-dropped.csv
      currencies: [{currency: none, written: 4129, revenue: 3874.5, orders: 21}]
      columns: {date: date, amount: revenue, factors: [revenue], order: null, category: channel}
      candidates: {date: [date], amount: [revenue], order: [none]}
      evidence: []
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
      decimal: point
      header_row: 1
    output:
      summary: "21 rows from 2026-03-02 to 2026-03-22: the sum of revenue is 3874.5, the mean 184.5, the smallest 114.5 and the largest 254.5. Of 3 weeks, 2026-W12 has the highest sum (1634.5), and 2026-W10 has the lowest sum (948.5). 2026-W12: 7 rows, sum 1634.5, mean 233.5; 2026-W11: 7 rows, sum 1291.5, mean 184.5; 2026-W10: 7 rows, sum 948.5, mean 135.5."
      rows:
        - period: 2026-W10
          start: "2026-03-02"
          group: null
          count: 7
          distinct: null
          sum: 948.5
          mean: 135.5
          min: 114.5
          max: 156.5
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
          min: 163.5
          max: 205.5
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
          min: 212.5
          max: 254.5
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
        min: 114.5
        max: 254.5
        per_distinct: null
        sum_text: "3874.5"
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
      decimal: point
      header_row: 1
    output:
      summary: "21 rows: the sum of revenue is 3874.5, the mean 184.5, the smallest 114.5 and the largest 254.5. Of 2 groups by channel, shop has the highest sum (2029.5), and web has the lowest sum (1845.0). shop: 11 rows, sum 2029.5, mean 184.5; web: 10 rows, sum 1845.0, mean 184.5."
      rows:
        - period: null
          start: null
          group: shop
          count: 11
          distinct: null
          sum: 2029.5
          mean: 184.5
          min: 114.5
          max: 254.5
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
          min: 121.5
          max: 247.5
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
        min: 114.5
        max: 254.5
        per_distinct: null
        sum_text: "3874.5"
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
          min: 114.5
          max: 156.5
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
          min: 163.5
          max: 205.5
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
          min: 212.5
          max: 254.5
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
          min: 114.5
          max: 156.5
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
          min: 163.5
          max: 205.5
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
          min: 212.5
          max: 254.5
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
    files: ["${{ artifacts }}/2/weekly-orders.svg"]
    output: {path: "${{ artifacts }}/2/weekly-orders.svg", points: 3, series: 1}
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
          min: 114.5
          max: 156.5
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
          min: 163.5
          max: 205.5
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
          min: 212.5
          max: 254.5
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
    files: ["${{ artifacts }}/3/weekly-revenue.svg"]
    output: {path: "${{ artifacts }}/3/weekly-revenue.svg", points: 3, series: 1}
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
            - {path: "${{ artifacts }}/3/weekly-revenue.svg", caption: null}
            - ${{ artifacts }}/2/weekly-orders.svg
        - title: From the file to the revenue
          tables:
            - rows:
                - {what: Total as written, rows: 22, amount: 4129}
                - {what: "Duplicates, left out", rows: 1, amount: -254.5}
                - {what: Revenue, rows: 21, amount: 3874.5}
              columns:
                - {field: what, label: Step}
                - {field: rows, label: Rows}
                - {field: amount, label: Amount, decimals: 2, prefix: ""}
              note: "The amount is revenue, dated by date. An order is one row.  "
            - title: Each currency on its own
              rows: []
              empty: ""
              columns:
                - {field: currency, label: Currency}
                - {field: written, label: As written, decimals: 2}
                - {field: revenue, label: Revenue, decimals: 2}
                - {field: orders, label: Orders}
            - title: Rows that could not be read
              rows: []
              empty: ""
              columns: [{field: line, label: Line, plain: true}, {field: reason, label: Reason}]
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
                  min: 114.5
                  max: 254.5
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
                  min: 121.5
                  max: 247.5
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
                  min: 212.5
                  max: 254.5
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
                  min: 163.5
                  max: 205.5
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
                  min: 114.5
                  max: 156.5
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
    dropped: ${{ artifacts }}/1/sales-dropped.csv
    revenue: 3874.5
    orders: 21
    average_order_value: 184.5
    reconciliation:
      - {what: Total as written, rows: 22, amount: 4129}
      - {what: "Duplicates, left out", rows: 1, amount: -254.5}
      - {what: Revenue, rows: 21, amount: 3874.5}
    currencies: [{currency: none, written: 4129, revenue: 3874.5, orders: 21}]
    weeks: 3
    unusual_weeks: []
    rows_in: 22
    rows_out: 21
    columns: {date: date, amount: revenue, order: none}
    summary: From 2026-03-02 to 2026-03-22, revenue was 3,874.50 from 21 orders, an average of 184.50 per order. The best week was 2026-W12, with 1,634.50. Revenue in the last full week, 2026-W12, was 26.6% above the week before. shop brought in the most, 52.4% of revenue.
