# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: log-report.yaml
inputs: {log: examples/data/mailer.log}
run: {id: log-report, started: "2026-12-25T21:17:29.440Z"}

calls:
  - step: analysis
    tool: log.analyze
    args: {path: examples/data/mailer.log}
    output:
      lines: 24
      entries: 24
      errors: 1
      warnings: 0
      error_pct: 4.2
      unparsed: 0
      format: text
      files: [examples/data/mailer.log]
      first_time: "2026-03-02 09:01:49"
      last_time: "2026-03-02 09:29:10"
      time_zone: null
      levels: {ERROR: 1, INFO: 23}
      codes: {}
      top_codes: []
      patterns:
        - level: ERROR
          count: 1
          pattern: "the mail server refused message <*>: mailbox is full"
          example: "the mail server refused message 517: mailbox is full"
          first_time: "2026-03-02 09:21:41"
          last_time: "2026-03-02 09:21:41"
      exceptions: []
      bucket: minute
      trend:
        - {time: "2026-03-02 09:01", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:02", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:03", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:04", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:05", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:06", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:07", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:08", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:09", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:10", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:11", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:12", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:13", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:14", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:15", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:16", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:17", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:18", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:19", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:20", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:21", lines: 1, errors: 1, warnings: 0}
        - {time: "2026-03-02 09:22", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:23", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:24", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:25", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:26", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:27", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:28", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:29", lines: 1, errors: 0, warnings: 0}
      peak: {time: "2026-03-02 09:21", errors: 1}
      anomalies: []
      notes: []
      summary: "24 lines from 2026-03-02 09:01:49 to 2026-03-02 09:29:10: 1 error (4.2%) and 0 warnings. The commonest error is \"the mail server refused message <*>: mailbox is full\" (1 time)."
  - step: problem_chart
    tool: chart.render
    args:
      rows:
        - {time: "2026-03-02 09:01", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:02", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:03", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:04", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:05", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:06", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:07", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:08", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:09", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:10", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:11", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:12", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:13", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:14", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:15", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:16", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:17", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:18", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:19", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:20", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:21", lines: 1, errors: 1, warnings: 0}
        - {time: "2026-03-02 09:22", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:23", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:24", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:25", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:26", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:27", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:28", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:29", lines: 1, errors: 0, warnings: 0}
      x: time
      y: [errors, warnings]
      kind: bar
      title: Errors and warnings per minute
      labels: {errors: Errors, warnings: Warnings}
      colors: [red, yellow]
      stacked: true
      horizontal: false
      name: errors
    files: ["${{ artifacts }}/1/errors.svg"]
    output: {path: "${{ artifacts }}/1/errors.svg", points: 29, series: 2}
  - step: volume_chart
    tool: chart.render
    args:
      rows:
        - {time: "2026-03-02 09:01", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:02", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:03", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:04", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:05", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:06", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:07", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:08", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:09", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:10", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:11", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:12", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:13", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:14", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:15", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:16", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:17", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:18", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:19", lines: 2, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:20", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:21", lines: 1, errors: 1, warnings: 0}
        - {time: "2026-03-02 09:22", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:23", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:24", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:25", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:26", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:27", lines: 1, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:28", lines: 0, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:29", lines: 1, errors: 0, warnings: 0}
      x: time
      y: lines
      title: All entries per minute
      labels: {lines: Entries}
      highlight: []
      highlight_label: Start of an unusual period
      name: volume
    files: ["${{ artifacts }}/2/volume.svg"]
    output: {path: "${{ artifacts }}/2/volume.svg", points: 29, series: 1}
  - step: report
    tool: report.generate
    args:
      title: Log report
      subtitle: mailer.log, 2026-03-02 09:01:49 to 2026-03-02 09:29:10
      figures:
        - {label: Entries, value: 24, note: null}
        - {label: Errors, value: 1, note: 4.2% of entries, tone: bad}
        - {label: Warnings, value: 0}
        - {label: Most errors per minute, value: 1, note: "2026-03-02 09:21"}
      sections:
        - title: Summary
          markdown: "The log has 1 error (4.2%) and 0 warnings in 24 entries. The commonest error is `the mail server refused message <*>: mailbox is full`, seen once at 2026-03-02 09:21:41."
          note: Computed from the figures, without a language model.
        - title: The computed facts
          show: false
          markdown: "The log has 1 error (4.2%) and 0 warnings in 24 entries. The commonest error is `the mail server refused message <*>: mailbox is full`, seen once at 2026-03-02 09:21:41."
        - title: Over time
          show: true
          images: ["${{ artifacts }}/1/errors.svg", "${{ artifacts }}/2/volume.svg"]
          tables:
            - title: Unusual periods
              rows: []
              empty: No minute stands far apart from the typical one.
              columns: [{field: description, label: What happened}]
        - title: What went wrong
          show: true
          tables:
            - title: Commonest messages
              rows:
                - level: ERROR
                  count: 1
                  pattern: "the mail server refused message <*>: mailbox is full"
                  example: "the mail server refused message 517: mailbox is full"
                  first_time: "2026-03-02 09:21:41"
                  last_time: "2026-03-02 09:21:41"
              note: "<*> stands for a part that varies, such as a number, an id or a path."
              columns:
                - {field: level, label: Level}
                - {field: pattern, label: Message, code: true}
                - {field: count, label: Count}
                - {field: first_time, label: First seen}
            - title: Commonest error codes
              rows: []
              empty: ""
              columns:
                - {field: code, label: Code}
                - {field: example, label: Example, code: true}
                - {field: count, label: Count, bar: true}
            - title: Exceptions in stack traces
              rows: []
              empty: ""
              columns:
                - {field: name, label: Exception}
                - {field: example, label: Example, code: true}
                - {field: count, label: Count, bar: true}
        - title: About the data
          show: false
          tables:
            - rows: []
              columns: [{field: note, label: What was assumed or left out}]
      footnote: An error is an entry whose level is ERROR or worse; in an access log, a 5xx status is an error and a 4xx a warning. A period is unusual when its count is at least twice or at most half the typical one, and five robust standard deviations from it.
      name: log-report
    files:
      - ${{ artifacts }}/3/log-report-1.svg
      - ${{ artifacts }}/3/log-report-2.svg
      - ${{ artifacts }}/3/log-report.html
      - ${{ artifacts }}/3/log-report.md
    output:
      path: ${{ artifacts }}/3/log-report.html
      markdown_path: ${{ artifacts }}/3/log-report.md
      image_paths: ["${{ artifacts }}/3/log-report-1.svg", "${{ artifacts }}/3/log-report-2.svg"]

expect:
  status: succeeded
  outputs:
    report: ${{ artifacts }}/3/log-report.html
    lines: 24
    errors: 1
    warnings: 0
    error_pct: 4.2
    levels: {ERROR: 1, INFO: 23}
    top_codes: []
    anomalies: []
    notes: []
    summary: "The log has 1 error (4.2%) and 0 warnings in 24 entries. The commonest error is `the mail server refused message <*>: mailbox is full`, seen once at 2026-03-02 09:21:41."
