name: log.analyze
description: Count a log's errors and warnings, and find its most common problems and unusual periods.
use_when: You want to know what is failing in a log, how often and since when.
avoid_when: You need the text of particular lines (file.read), or the file is a table (data.inspect).
examples:
  - {path: app.log}
  - {path: logs, bucket: hour}
  - {path: jobs.log, pattern: '^(?<time>[^;]+);(?<level>\w+);(?<message>.*)$'}
risk: read
timeout: 10m
max_output: 64MiB
params:
  path:
    type: string
    format: path
    description: A log file (plain or gzip) or a folder of them.
    choices:
      tool: file.list
      with: {recursive: true, depth: 3, limit: 1000, skip_unreadable: true}
      values: ${{ if(output.truncated, null, filter(output.paths, p => matches(basename(p), '(?i)(^|[._-])(logs?|syslog)([._-]|$)'))) }}
  bucket:
    type: string
    enum: [auto, minute, hour, day]
    default: auto
    description: The step of the trend; auto picks it from the time that the log spans.
  pattern:
    type: string
    minLength: 1
    maxLength: 4096
    optional: true
    description: Only for a layout that is not recognised. A regex with any of the named groups level, time, code and message.
    advanced: true
  top: {type: integer, minimum: 1, maximum: 1000, default: 10, description: The length of each list of the commonest.}
  level_names:
    type: object
    additionalProperties: {type: string}
    maxProperties: 64
    optional: true
    advanced: true
    description: 'What levels that are not known mean, such as {"3": "error", "4": "fatal"}.'
  date_order:
    type: string
    enum: [ymd, dmy, mdy]
    optional: true
    description: Only where dates such as 03/04/2026 can be read in two ways.
    advanced: true
  encoding:
    type: string
    pattern: '^[A-Za-z0-9_.:-]{1,40}$'
    optional: true
    description: The log's encoding when it is not UTF-8, such as windows-1252 or gb18030.
    advanced: true
  skip_unreadable: {type: boolean, optional: true, advanced: true, description: Go on past the files of a folder that cannot be opened.}
returns:
  type: object
  required: [lines, entries, errors, warnings, error_pct, unparsed, format, files, first_time,
             last_time, time_zone, levels, codes, top_codes, patterns, exceptions, bucket, trend,
             peak, anomalies, notes, summary]
  additionalProperties: false
  properties:
    lines: {type: integer, description: Lines that are not blank.}
    entries: {type: integer, description: Lines that start a record. A stack trace belongs to the record above it.}
    errors: {type: [integer, "null"], description: Entries at the level ERROR or worse; null when too much is unread to tell.}
    warnings: {type: [integer, "null"]}
    error_pct: {type: [number, "null"], description: Errors as a percentage of the entries.}
    errors_found: {type: integer, description: The errors among the entries that have a known level.}
    warnings_found: {type: integer}
    unread: {type: integer, description: Records with no known level.}
    routine_failures: {type: integer, description: Requests that ended with a 5xx status and were logged below WARN.}
    unparsed: {type: integer, description: Lines that neither start a record nor look like a part of one.}
    format: {type: string, description: The layout that was found.}
    files: {type: array, items: {type: string}, description: The files that were counted.}
    first_time: {type: [string, "null"]}
    last_time: {type: [string, "null"]}
    time_zone: {type: [string, "null"], description: The offset of every time here; null when the log names none.}
    levels: {type: object, additionalProperties: {type: integer}}
    codes: {type: object, additionalProperties: {type: integer}}
    top_codes:
      type: array
      description: The commonest codes of warnings and errors.
      items:
        type: object
        required: [code, count, example]
        additionalProperties: false
        properties:
          code: {type: string}
          count: {type: integer}
          example: {type: string}
    patterns:
      type: array
      description: The commonest messages of errors, then of warnings, with <*> for their variable parts.
      items:
        type: object
        required: [level, count, pattern, example, first_time, last_time]
        additionalProperties: false
        properties:
          level: {type: string}
          count: {type: integer}
          pattern: {type: string}
          example: {type: string}
          first_time: {type: [string, "null"]}
          last_time: {type: [string, "null"]}
    exceptions:
      type: array
      description: The commonest exceptions that stack traces name.
      items:
        type: object
        required: [name, count, example]
        additionalProperties: false
        properties:
          name: {type: string}
          count: {type: integer}
          example: {type: string}
    bucket: {type: string, enum: [minute, hour, day]}
    trend:
      type: array
      items:
        type: object
        required: [time, lines, errors, warnings]
        additionalProperties: false
        properties:
          time: {type: string}
          lines: {type: integer, description: The entries of this bucket.}
          errors: {type: integer}
          warnings: {type: integer}
    peak:
      type: [object, "null"]
      description: The first bucket with the most errors.
      required: [time, errors]
      additionalProperties: false
      properties:
        time: {type: string}
        errors: {type: integer}
    anomalies:
      type: array
      description: Runs of buckets that stand out, the strongest first.
      items:
        type: object
        required: [time, until, kind, count, typical, score, description]
        additionalProperties: false
        properties:
          time: {type: string, description: The first bucket.}
          until: {type: string, description: The last bucket.}
          kind: {type: string, enum: [errors, warnings, volume, quiet]}
          count: {type: integer, description: In the most extreme bucket.}
          typical: {type: integer, description: The median bucket.}
          score: {type: number, description: Robust standard deviations from the median.}
          description: {type: string}
    notes: {type: array, items: {type: string}, description: What was assumed or left out.}
    summary: {type: string}
summary: ${{ output.summary }}
command: [wfkernel, log.analyze]
inherit_env: [WFKERNEL_THREADS, WFKERNEL_PORTABLE]
