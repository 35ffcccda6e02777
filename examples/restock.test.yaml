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
run: {id: restock, started: "2026-12-25T21:27:37.385Z"}

calls:
  - step: levels
    tool: stock.levels
    args: {}
    error:
      kind: tool
      message: "stock.levels: the MCP server 'stock' is not running: cannot start '${{ workdir }}/examples/stock-server': Success"
      hint: lower --jobs, or raise the limits that `ulimit -a` shows

expect: {status: failed, error: {kind: tool, step: levels}}
