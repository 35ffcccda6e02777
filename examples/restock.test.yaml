# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: restock.yaml
model: openai/scripted
mcp:
  stock:
    - {name: levels, description: Count each item., inputSchema: {type: object}}
    - name: order
      description: Order more of an item from its supplier.
      inputSchema:
        type: object
        properties: {item: {type: string}, count: {type: integer, minimum: 1}}
        required: [item, count]
run: {id: restock, started: "2026-12-25T21:28:43.713Z"}

calls:
  - step: levels
    tool: stock.levels
    args: {}
    output: {items: [kettle, mug, teapot], counts: {kettle: 14, mug: 3, teapot: 0}}
  - step: order
    prompt: "Restock the scarcest item: {\"kettle\":14,\"mug\":3,\"teapot\":0}"
    reply: {item: teapot, count: 12}
  - {step: order, decision: approve}
  - {step: order, tool: stock.order, args: {item: teapot, count: 12}, output: Ordered 12 x teapot}

expect: {status: succeeded, outputs: {receipt: Ordered 12 x teapot}}
