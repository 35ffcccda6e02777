# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: reconcile.yaml
trigger: {time: "2026-12-28T06:00:00Z"}
state: {reported_until: "2026-12-25T00:00:00Z"}
env: {PAY_URL: "https://pay.example.com", REPORT_TO: books@example.com}
run: {id: r1, started: "2026-12-28T06:00:00.004Z"}

calls:
  - step: orders
    tool: orders.between
    args: {since: "2026-12-25T00:00:00Z", until: "2026-12-28T00:00:00Z"}
    output:
      columns: [id, customer, total]
      rows:
        - {id: A-1, customer: Exact, total: 0.3}
        - {id: A-2, customer: Ruiz & <b>Söhne</b>, total: 1120.5}
        - {id: A-3, customer: Okafor, total: 8.0}
        - {id: A-4, customer: Lee, total: 19.9}
        - {id: A-5, customer: Exact, total: 7.0}
      count: 5
  - step: payments
    tool: payments
    args: {since: "2026-12-25T00:00:00Z"}
    output:
      items: [{order: A-1, amount: 0.1}, {order: A-2, amount: 100}]
      next: "2"
  - step: payments
    tool: payments
    args: {since: "2026-12-25T00:00:00Z"}
    output:
      items: [{order: A-1, amount: 0.2}, {order: A-4, amount: 19.9}]
      next: "4"
  - step: payments
    tool: payments
    args: {since: "2026-12-25T00:00:00Z"}
    output:
      items: [{order: A-9, amount: 5}, {order: A-4, amount: 19.9}]
      next: "6"
  - step: payments
    tool: payments
    args: {since: "2026-12-25T00:00:00Z"}
    output:
      items: [{order: A-5, amount: 7}]
  - step: email.send:1
    tool: email.send
    args:
      to: books@example.com
      subject: Payments since 25 December
      body: ""
      html: |
        <h2>3 of 5 orders differ from what was paid</h2>
        <table style="border-collapse:collapse;margin:12px 0">
        <tr><th align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Order</th><th align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Customer</th><th align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Total</th><th align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Paid</th></tr>
        <tr><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">A-2</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Ruiz &amp; &lt;b&gt;Söhne&lt;/b&gt;</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">1,120.50</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">100.00</td></tr>
        <tr><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">A-3</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Okafor</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">8.00</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">0.00</td></tr>
        <tr><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">A-4</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">Lee</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">19.90</td><td align="left" style="padding:6px 12px;border-bottom:1px solid #d0d7de">39.80</td></tr>
        </table>
    output:
      message_id: "<97e7fa20b5812fa0509cd40d059fa27e@example.com>"
      recipients: [books@example.com]
      summary: Sent "Payments since 25 December" to books@example.com.

expect:
  status: succeeded
  saved: {reported_until: "2026-12-28T00:00:00Z"}
  outputs:
    differences:
      - {Order: A-2, Customer: Ruiz & <b>Söhne</b>, Total: "1,120.50", Paid: "100.00"}
      - {Order: A-3, Customer: Okafor, Total: "8.00", Paid: "0.00"}
      - {Order: A-4, Customer: Lee, Total: "19.90", Paid: "39.80"}
