# Answer a question with whichever tool fits it.
#
# It teaches `route`: the model picks one tool by its description, and fills only the arguments that
# are left open. The paths are pinned, so the model never sees them and cannot change them. With no
# model configured, the `fallback` stands in.
#
#   wfrun examples/route.yaml question='How many warnings are in the log?'
#   wfrun examples/route.yaml question='How many sales came from the web?'
name: route
description: Answer a question about the shop's log or its sales.

inputs:
  question: {type: string, default: 'How many errors are in the log?'}

tools:
  - name: log.count
    description: Count the errors or warnings in the log.
    risk: read
    params:
      path: {type: string, format: path}
      level: {enum: [ERROR, WARN, INFO]}
    command: [grep, -c, -w, -e, "${{ params.level }}", --, "${{ params.path }}"]
    ok_exit: [0, 1]
    returns: {type: integer}

  - name: sales.count
    description: Count the sales of one channel.
    risk: read
    params:
      path: {type: string, format: path}
      channel: {enum: [Shop, Web]}
    command: [grep, -c, -w, -e, "${{ params.channel }}", --, "${{ params.path }}"]
    ok_exit: [0, 1]
    returns: {type: integer}

steps:
  - id: pick
    route: ${{ inputs.question }}
    tools:
      - tool: log.count
        with: {path: examples/data/shop.log}
        guards:
          level: {enum: [ERROR, WARN]}
      - tool: sales.count
        with: {path: examples/data/sales.csv}
    fallback: {tool: log.count, args: {level: ERROR}}

outputs:
  tool: ${{ steps.pick.output.tool }}
  count: ${{ steps.pick.output.output }}
