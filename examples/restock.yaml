# Order what a warehouse is shortest of, through its MCP server.
#
# It teaches `mcp`: the server's tools become stock.levels and stock.order. Each is `write` until the
# author says otherwise, so the order waits for approval. The server would take any count; the guard
# holds every caller, the model included, to 50. With no model configured, the `fallback` stands in.
#
#   wfrun examples/restock.yaml
#   wfrun approve r1.1 && wfrun resume
name: restock
description: Order more of the item that is scarcest.

mcp:
  stock:
    command: [./stock-server]
    tools:
      levels: {risk: read}
      order:
        guards:
          count: {maximum: 50}

steps:
  - id: levels
    tool: stock.levels

  - id: order
    tool: stock.order
    fill:
      item: {enum: "${{ steps.levels.output.items }}"}
      count: {minimum: 5}
    prompt: "Restock the scarcest item: ${{ steps.levels.output.counts }}"
    fallback: {item: teapot, count: 10}

outputs:
  receipt: ${{ steps.order.output }}
