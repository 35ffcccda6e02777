# Have a model plan how to chart a log's errors, and show you the plan before it runs.
#
# It teaches `plan`: the model writes the steps once, the compiler checks them, and they run as an
# ordinary graph. `learn` then turns the run into a skill that needs no planning. It needs a model.
#
#   wfrun examples/log-chart.yaml --model ollama/qwen2.5
#   wfrun learn r1 --out my-chart.yaml
#   wfrun my-chart.yaml log=examples/data/mailer.log --out charts
name: log-chart
description: Count the errors in a log and draw how they changed over time.

inputs:
  log:
    type: string
    format: path
    default: examples/data/shop.log
    description: A log file, or a folder of them.

steps:
  - id: chart
    plan: Analyze the log ${{ inputs.log }}, then draw a chart of its trend.
    tools:
      - log.analyze
      - tool: chart.render
        with: {x: time, y: errors, title: Errors over time} # pinned, and hidden from the model
    max_steps: 3
    review: true

outputs:
  answer: ${{ steps.chart.output.answer }}
  files: ${{ steps.chart.output.files }}
