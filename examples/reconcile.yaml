# Each weekday, hold the orders since the last report against what was paid, and mail the differences.
#
# It teaches a schedule, a saved cursor, `sql`, `http` with OAuth2 and pages, and HTML mail. It needs
# SMTP_URL, SMTP_FROM and the variables below; `wfrun test examples/reconcile.test.yaml` needs nothing.
name: reconcile
on: {schedule: "0 7 * * mon-fri", timezone: Europe/Berlin, inputs: {to: "${{ env.REPORT_TO }}"}}
inputs:
  to: {type: string, format: email, description: Who gets the report.}
env: [PAY_URL, REPORT_TO]
secrets: [DATABASE_URL, PAY_SECRET]
allow: [email.send]

# Only a run that succeeds moves the cursor, so the next one makes up for a failed or missed day.
state: {reported_until: {type: string, format: date-time}}
save: {reported_until: "${{ until }}"}

define:
  until: ${{ date_trunc(run.started, 'day') }}
  since: ${{ state.reported_until ?? date_add(until, '-1w') }}
  paid: ${{ order => sum(pluck(where(steps.payments.output, 'order', order.id), 'amount')) }}

tools:
  - name: orders.between
    risk: read
    params: {since: string, until: string}
    sql:
      url: ${{ secrets.DATABASE_URL }}
      query: SELECT id, customer, total FROM orders WHERE placed >= :since AND placed < :until ORDER BY id

steps:
  - id: orders
    tool: orders.between
    with: {since: "${{ since }}", until: "${{ until }}"}

  - id: payments
    http:
      url: ${{ env.PAY_URL }}/payments
      query: {since: "${{ since }}"}
      auth:
        oauth2:
          token_url: ${{ env.PAY_URL }}/token
          client_id: shop
          client_secret: ${{ secrets.PAY_SECRET }}
      paginate: {next: "${{ response.body.next }}", param: cursor, items: "${{ response.body.data }}"}

  - id: wrong
    set: >-
      ${{ map(filter(steps.orders.output.rows, o => paid(o) != o.total),
              o => {Order: o.id, Customer: o.customer, Total: fixed(o.total, 2), Paid: fixed(paid(o), 2)}) }}

  - tool: email.send
    with:
      to: ${{ inputs.to }}
      subject: Payments since ${{ format_date(since, '%-d %B') }}
      html: |
        <h2>${{ len(steps.wrong.output) }} of ${{ steps.orders.output.count }} orders differ from what was paid</h2>
        ${{ table(steps.wrong.output) }}

outputs:
  differences: ${{ steps.wrong.output }}
