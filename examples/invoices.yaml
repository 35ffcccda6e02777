# Read each invoice that lands in a folder, pay it once a person agrees, and book it when the bank confirms.
#
# It teaches a `files` trigger, typed extraction, checks, an approval that can edit, and a wait for an event.
# It needs a model and the variables below; `wfrun test examples/invoices.test.yaml` needs nothing.
name: invoices
on: {files: inbox/*.pdf, inputs: {pdf: "${{ trigger.path }}"}}
inputs:
  pdf: {type: string, format: path}
env: [BANK_URL]
secrets: [BANK_TOKEN, DATABASE_URL]
allow: [invoice.book]

define:
  read: ${{ steps.invoice.output }}

tools:
  - name: payment.order
    risk: write
    params: &payment
      supplier: {type: string, description: The name of the company that sent it., pattern: '^[^<>]{2,80}$'}
      number: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9 ./-]{0,30}$'}
      due: {type: string, format: date}
      currency: {enum: [EUR, GBP, USD]}
      total: {type: number, exclusiveMinimum: 0, maximum: 100000}
    returns: {type: object, properties: {<<: *payment, id: {type: string}}, required: [id, due]}
    http:
      method: POST
      url: ${{ env.BANK_URL }}/payments
      auth: {bearer: "${{ secrets.BANK_TOKEN }}"}
      json: ${{ params }}
  - name: invoice.book
    risk: write
    params: {<<: *payment, paid: {type: string, format: date}}
    sql:
      url: ${{ secrets.DATABASE_URL }}
      query: >-
        INSERT INTO invoices(supplier, number, due, currency, total, paid)
        VALUES (:supplier, :number, :due, :currency, :total, :paid)

rules:
  - tool: invoice.book
    require: ${{ all([args.supplier, args.number, args.due, args.total], v => shown(v, 'payment.order')) }}
    message: Book only what the bank has taken.

steps:
  - {id: text, tool: file.text, with: {path: "${{ inputs.pdf }}"}}

  - id: invoice
    llm: |
      Copy the fields of this invoice. List each charge, tax too, under lines; the total is no line.

      ${{ steps.text.output.content }}
    returns:
      type: object
      required: [supplier, number, due, currency, lines, total]
      properties:
        <<: *payment
        lines:
          type: array
          minItems: 1
          items: {type: object, required: [text, amount], properties: {text: {type: string}, amount: {type: number}}}
    check: # an answer that fails goes back to the model, with the message
      - that: ${{ sum(pluck(output.lines, 'amount')) == output.total }}
        message: The lines add up to ${{ sum(pluck(output.lines, 'amount')) }}, and the total is ${{ output.total }}.
      - that: ${{ contains(steps.text.output.content, output.number) }}
        message: That number is not on the invoice.
      - that: ${{ abs(date_diff(output.due, run.started, 'days')) <= 366 }}
        message: The due date is over a year from today. Copy it as it is written.

  - id: settle
    once: ${{ lower(read.supplier) }}/${{ read.number }} # a second scan of an invoice pays nothing
    steps:
      - id: payment
        tool: payment.order
        with: &fields
          supplier: ${{ read.supplier }}
          number: ${{ read.number }}
          due: ${{ read.due }}
          currency: ${{ read.currency }}
          total: ${{ read.total }}
        approval:
          about: Pay ${{ fixed(args.total, 2) }} ${{ args.currency }} to ${{ args.supplier }}, for ${{ inputs.pdf }}
          edit: [due]
      - id: confirmed
        wait: {event: payment.confirmed, key: "${{ steps.payment.output.id }}"}
        returns: {type: object, required: [paid], properties: {paid: {type: string, format: date}}}
        timeout: 3d
      - tool: invoice.book
        with: {<<: *fields, due: "${{ steps.payment.output.due }}", paid: "${{ steps.confirmed.output.paid }}"}
    output: ${{ steps.payment.output.id }}

outputs:
  payment: ${{ steps.settle.output }}
