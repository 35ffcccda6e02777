# Page through a shop's open claims, and refund each one.
#
# It teaches HTTP tools, paging with `repeat`, `for_each`, a conditional `allow` and `undo`. Small
# refunds go through by themselves. A large one waits for a person, and holds up no other.
#
#   examples/shop-api 8765 &                        # a pretend shop on this machine
#   export SHOP_URL=http://127.0.0.1:8765
#   wfrun examples/refunds.yaml
#   wfrun rollback r1 --allow shop.cancel_refund    # takes the refunds back
name: refunds
description: Refund a shop's open claims, asking first about any above 50.00.

env: [SHOP_URL]

tools:
  - name: shop.claims
    description: One page of the open claims.
    risk: read
    params:
      page: {type: integer, minimum: 1}
    http:
      url: ${{ env.SHOP_URL }}/claims
      query:
        page: ${{ params.page }}
    returns:
      type: object
      required: [claims, next_page]
      properties:
        next_page: {type: [integer, "null"]}
        claims:
          type: array
          items:
            type: object
            required: [order, cents, reason]
            properties:
              order: {type: string}
              cents: {type: integer}
              reason: {type: string}
    summary: page ${{ params.page }} has ${{ len(output.claims) }} of the claims

  - name: shop.refund
    description: Pay money back for an order.
    risk: write
    idempotent: true # the shop honours the Idempotency-Key that wfrun sends
    rate_limit: 20/s
    params:
      order: {type: string, pattern: '^A-[0-9]+$'}
      cents: {type: integer, minimum: 1, maximum: 100000}
    http:
      method: POST
      url: ${{ env.SHOP_URL }}/orders/${{ params.order }}/refunds
      json:
        cents: ${{ params.cents }}
    returns:
      type: object
      required: [id, cents]
      properties:
        id: {type: string}
        cents: {type: integer}

  - name: shop.cancel_refund
    description: Take a refund back.
    risk: write
    idempotent: true
    params:
      id: {type: string}
    http:
      method: DELETE
      url: ${{ env.SHOP_URL }}/refunds/${{ params.id }}

allow:
  - tool: shop.refund
    when: ${{ params.cents <= 5000 }}
    max_calls: 100

steps:
  - id: pages
    tool: shop.claims
    with:
      page: ${{ previous.next_page ?? 1 }}
    repeat:
      until: ${{ output.next_page == null }}
      max: 100
    retry: {max_attempts: 3, backoff: 500ms}

  - id: refunds
    for_each: ${{ flatten(pluck(steps.pages.rounds, 'claims')) }}
    as: claim
    max_parallel: 4
    tool: shop.refund
    with:
      order: ${{ claim.order }}
      cents: ${{ claim.cents }}
    on_error: continue # one refused refund does not stop the others
    undo:
      tool: shop.cancel_refund
      with:
        id: ${{ output.id }}

outputs:
  pages: ${{ len(steps.pages.rounds) }}
  refunded: ${{ len(compact(steps.refunds.output)) }}
  cents: ${{ sum(pluck(compact(steps.refunds.output), 'cents')) }}
