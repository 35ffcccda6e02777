workflow: invoices.yaml
trigger: {path: inbox/scan.pdf}
env: {BANK_URL: "https://bank.example.com"}
run: {started: "2026-12-28T09:00:00Z"}
stubs:
  text: {content: "Example Paper Mill, invoice 2026-118 ...", kind: pdf, pages: 1, summary: One page.}

cases:
  - name: the approver moves the date, and the bank confirms
    calls:
      - &read
        step: invoice
        reply:
          supplier: Example Paper Mill
          number: 2026-118
          due: "2027-01-15"
          currency: EUR
          lines: [{text: Copy paper, amount: 171.7}, {text: VAT, amount: 32.62}]
          total: 204.32
      - &approved {step: settle/payment, decision: approve, edit: {due: "2027-01-08"}}
      - &ordered
        step: settle/payment
        tool: payment.order
        output: {id: P-1, supplier: Example Paper Mill, number: 2026-118, due: "2027-01-08", total: 204.32}
      - {step: settle/confirmed, event: {paid: "2027-01-07"}}
      - step: settle/invoice.book:1
        tool: invoice.book
        args:
          {supplier: Example Paper Mill, number: 2026-118, due: "2027-01-08", currency: EUR, total: 204.32, paid: "2027-01-07"}
        output: {columns: [], rows: [], count: 1}
    expect: {outputs: {payment: P-1}}

  - name: with no word from the bank in three days, nothing is booked
    calls: [*read, *approved, *ordered, {step: settle/confirmed, timeout: true}]
    expect: {status: failed}
