# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: log-chart.yaml
model: openai/scripted
run: {id: log-chart, started: "2026-12-25T21:17:28.640Z"}

calls:
  - step: chart
    reply:
      steps:
        - {id: stats, tool: log.analyze, args: {path: examples/data/shop.log}}
        - id: draw
          tool: chart.render
          args: {rows: {$from: stats.trend}}
  - {step: chart, decision: approve}
  - step: chart/stats
    tool: log.analyze
    args: {path: examples/data/shop.log}
    output:
      lines: 160
      entries: 160
      errors: 22
      warnings: 17
      error_pct: 13.8
      unparsed: 0
      format: text
      files: [examples/data/shop.log]
      first_time: "2026-03-02 09:00:15"
      last_time: "2026-03-02 09:30:29"
      time_zone: null
      levels: {ERROR: 22, WARN: 17, INFO: 121}
      codes: {DB_TIMEOUT: 19, "503": 3}
      top_codes:
        - code: DB_TIMEOUT
          count: 19
          example: database connection timed out after 5000 ms (pool 20/20 in use) code=DB_TIMEOUT
        - {code: "503", count: 3, example: POST /checkout failed for order A-1090 status=503}
      patterns:
        - level: ERROR
          count: 19
          pattern: database connection timed out after <*> ms (pool <*> in use) code=DB_TIMEOUT
          example: database connection timed out after 5000 ms (pool 20/20 in use) code=DB_TIMEOUT
          first_time: "2026-03-02 09:20:51"
          last_time: "2026-03-02 09:22:43"
        - level: ERROR
          count: 3
          pattern: POST <*> failed for order <*> status=503
          example: POST /checkout failed for order A-1090 status=503
          first_time: "2026-03-02 09:20:33"
          last_time: "2026-03-02 09:21:56"
        - level: WARN
          count: 11
          pattern: slow query on table orders took <*> ms
          example: slow query on table orders took 1432 ms
          first_time: "2026-03-02 09:19:19"
          last_time: "2026-03-02 09:22:37"
        - level: WARN
          count: 6
          pattern: thumbnail <*> is missing, serving a placeholder
          example: thumbnail 544 is missing, serving a placeholder
          first_time: "2026-03-02 09:00:42"
          last_time: "2026-03-02 09:24:24"
      exceptions: []
      bucket: minute
      trend:
        - {time: "2026-03-02 09:00", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:01", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:02", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:03", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:04", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:05", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:06", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:07", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:08", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:09", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:10", lines: 6, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:11", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:12", lines: 6, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:13", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:14", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:15", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:16", lines: 6, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:17", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:18", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:19", lines: 6, errors: 0, warnings: 4}
        - {time: "2026-03-02 09:20", lines: 9, errors: 5, warnings: 3}
        - {time: "2026-03-02 09:21", lines: 15, errors: 11, warnings: 1}
        - {time: "2026-03-02 09:22", lines: 14, errors: 6, warnings: 3}
        - {time: "2026-03-02 09:23", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:24", lines: 5, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:25", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:26", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:27", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:28", lines: 6, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:29", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:30", lines: 2, errors: 0, warnings: 0}
      peak: {time: "2026-03-02 09:21", errors: 11}
      anomalies:
        - time: "2026-03-02 09:20"
          until: "2026-03-02 09:22"
          kind: errors
          count: 11
          typical: 0
          score: 11.0
          description: Errors reached 11 per minute from 2026-03-02 09:20 to 2026-03-02 09:22, against a typical 0.
      notes: []
      summary: "160 lines from 2026-03-02 09:00:15 to 2026-03-02 09:30:29: 22 errors (13.8%) and 17 warnings. The commonest error is \"database connection timed out after <*> ms (pool <*> in use) code=DB_TIMEOUT\" (19 times). Errors reached 11 per minute from 2026-03-02 09:20 to 2026-03-02 09:22, against a typical 0."
  - step: chart/draw
    tool: chart.render
    args:
      rows:
        - {time: "2026-03-02 09:00", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:01", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:02", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:03", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:04", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:05", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:06", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:07", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:08", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:09", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:10", lines: 6, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:11", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:12", lines: 6, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:13", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:14", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:15", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:16", lines: 6, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:17", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:18", lines: 4, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:19", lines: 6, errors: 0, warnings: 4}
        - {time: "2026-03-02 09:20", lines: 9, errors: 5, warnings: 3}
        - {time: "2026-03-02 09:21", lines: 15, errors: 11, warnings: 1}
        - {time: "2026-03-02 09:22", lines: 14, errors: 6, warnings: 3}
        - {time: "2026-03-02 09:23", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:24", lines: 5, errors: 0, warnings: 1}
        - {time: "2026-03-02 09:25", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:26", lines: 5, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:27", lines: 3, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:28", lines: 6, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:29", lines: 4, errors: 0, warnings: 0}
        - {time: "2026-03-02 09:30", lines: 2, errors: 0, warnings: 0}
      x: time
      y: errors
      title: Errors over time
    files: ["${{ artifacts }}/1/chart.svg"]
    output: {path: "${{ artifacts }}/1/chart.svg", points: 31, series: 1}
  - {step: chart, reply: The chart is drawn.}

expect:
  status: succeeded
  outputs: {answer: The chart is drawn., files: ["${{ artifacts }}/1/chart.svg"]}
