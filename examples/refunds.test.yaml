# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: refunds.yaml
env: {SHOP_URL: "http://127.0.0.1:34713"}
run: {id: refunds, started: "2026-12-25T21:17:33.387Z"}

calls:
  - step: pages#1
    tool: shop.claims
    args: {page: 1}
    output:
      claims:
        - {order: A-1041, cents: 1299, reason: arrived broken}
        - {order: A-1044, cents: 450, reason: one item was missing}
        - {order: A-1050, cents: 24900, reason: never arrived}
      next_page: 2
  - step: pages#2
    tool: shop.claims
    args: {page: 2}
    output:
      claims:
        - {order: A-1052, cents: 3500, reason: wrong size}
        - {order: A-1057, cents: 799, reason: charged twice for shipping}
        - {order: A-1063, cents: 5000, reason: wrong colour}
      next_page: 3
  - step: pages#3
    tool: shop.claims
    args: {page: 3}
    output:
      claims: [{order: A-1068, cents: 1850, reason: arrived late}]
      next_page: null
  - step: refunds[0]
    tool: shop.refund
    args: {order: A-1041, cents: 1299}
    output: {id: R-1, order: A-1041, cents: 1299, cancelled: false}
  - step: refunds[1]
    tool: shop.refund
    args: {order: A-1044, cents: 450}
    output: {id: R-2, order: A-1044, cents: 450, cancelled: false}
  - step: refunds[3]
    tool: shop.refund
    args: {order: A-1052, cents: 3500}
    output: {id: R-3, order: A-1052, cents: 3500, cancelled: false}
  - step: refunds[4]
    tool: shop.refund
    args: {order: A-1057, cents: 799}
    output: {id: R-4, order: A-1057, cents: 799, cancelled: false}
  - step: refunds[5]
    tool: shop.refund
    args: {order: A-1063, cents: 5000}
    output: {id: R-5, order: A-1063, cents: 5000, cancelled: false}
  - step: refunds[6]
    tool: shop.refund
    args: {order: A-1068, cents: 1850}
    output: {id: R-6, order: A-1068, cents: 1850, cancelled: false}
  - {step: "refunds[2]", decision: approve}
  - step: refunds[2]
    tool: shop.refund
    args: {order: A-1050, cents: 24900}
    output: {id: R-7, order: A-1050, cents: 24900, cancelled: false}

expect: {status: succeeded, outputs: {pages: 3, refunded: 7, cents: 37798}}
