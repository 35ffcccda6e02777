"""A small shop for the tests of rules. A refund appends ORDER:CENTS to ledger.txt, then waits while
the file ORDER:CENTS.hold exists, and fails if ORDER:CENTS.fail does."""

import json

TOOLS = """
tools:
  - name: order.get
    risk: read
    params: {id: {type: string}}
    returns:
      type: object
      properties: {id: {type: string}, cents: {type: integer}}
      required: [id, cents]
      additionalProperties: false
    shell: |
      test ! -e get.fail && printf '{"id":"%s","cents":100}' "$PARAM_id"
  - name: order.refund
    risk: write
    params: {order: {type: string}, cents: {type: integer}}
    shell: |
      line="$PARAM_order:$PARAM_cents"
      echo "$line" >> ledger.txt
      while [ -e "$line.hold" ]; do sleep 0.02; done
      test ! -e "$line.fail"
"""
WITHIN_TOTAL = """
define:
  order: ${{ id => find_last(calls('order.get'), c => c.args.id == id).output }}
  refunded: >-
    ${{ id => sum(map(filter(calls('order.refund'), c => c.args.order == id), c => c.args.cents)) }}
rules:
  - name: within-total
    tool: order.refund
    require: ${{ refunded(args.order) + args.cents <= order(args.order).cents }}
    message: Look the order up first. Refunds cannot pass its total.
"""
GET = "  - {id: get, tool: order.get, with: {id: A}}\n"
RUN = ("--id", "r1", "--json", "--allow", "write")


def refund(cents, name="pay", keys=""):
    with_ = json.dumps({"order": "A", "cents": cents})
    return f"  - {{id: {name}, tool: order.refund, with: {with_}, {keys}}}\n"


def rule(tool, require, keys=""):
    """`rules`, with just one, which is named `only`."""
    require = json.dumps("${{ " + require + " }}")
    return f"rules:\n  - {{name: only, tool: {tool}, require: {require}, {keys}}}\n"


def shop(steps, rules=WITHIN_TOTAL):
    return f"steps:\n{steps}{rules}{TOOLS}"
