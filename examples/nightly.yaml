# Each night, count the errors in a folder of logs, write a digest, and clean up whatever happens.
#
# It teaches running unattended: `allow` for the writes that need nobody, `on_error: continue`, a
# check that only warns, and `finally`. A workflow cannot allow a destructive tool for itself, so
# the command does. With the date as its --id, a job that fires twice still runs once.
#
#   wfrun examples/nightly.yaml --allow file.delete --id "nightly-$(date +%F)"
#   cat nightly/digest.md nightly/history.txt
name: nightly
description: Write a digest of the errors in a folder of logs.

inputs:
  logs: {type: string, format: path, default: examples/data, description: The folder of logs.}
  into: {type: string, format: path, default: nightly, description: Where the digest goes.}

allow: [file.write]

steps:
  - id: mark # tells other jobs that the digest is not ready
    tool: file.write
    with:
      path: ${{ inputs.into }}/in-progress
      content: "${{ run.id }}\n"

  - id: found
    tool: file.list
    with:
      path: ${{ inputs.logs }}
      pattern: "*.log"
    check:
      that: ${{ output.count > 0 }}
      message: There are no logs in ${{ inputs.logs }}.

  - id: counts
    for_each: ${{ steps.found.output.paths }}
    as: log
    on_error: continue # an unreadable log makes the run partial; `resume` tries it again
    steps:
      - id: stats
        tool: log.analyze
        with:
          path: ${{ log }}
        timeout: 2m
        check:
          - that: ${{ output.errors != null }}
            message: Errors cannot be counted. Give log.analyze a `pattern` or `level_names`.
          - that: ${{ (output.error_pct ?? 0) < 10 }}
            message: ${{ output.error_pct }}% of ${{ basename(log) }} is errors
            on_fail: warn
    output:
      log: ${{ basename(log) }}
      lines: ${{ steps.stats.output.lines }}
      errors: ${{ steps.stats.output.errors }}

  - id: digest
    tool: file.write
    with:
      path: ${{ inputs.into }}/digest.md
      content: |
        # Errors by log

        ${{ table(reverse(sort(compact(steps.counts.output), 'errors'))) }}

finally:
  - id: unmark
    tool: file.delete
    with:
      path: ${{ inputs.into }}/in-progress
      missing_ok: true

  - id: history
    tool: file.write
    with:
      path: ${{ inputs.into }}/history.txt
      content: "${{ run.id }} ${{ run.status }}\n"
      append: true

outputs:
  digest: ${{ steps.digest.output.path }}
  errors: ${{ sum(pluck(compact(steps.counts.output), 'errors')) }}
