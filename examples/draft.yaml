# Draft a reply to a customer, have it judged, and revise it until it is good enough.
#
# It teaches groups, `repeat` with `previous`, typed answers, `check` and `budget`. A draft that
# breaks a check goes back to the model with the reason. With no model configured, the `fallback`
# values stand in, and the run says so.
#
#   wfrun examples/draft.yaml --model ollama/qwen2.5
#   wfrun examples/draft.yaml complaint='I was charged twice for order A-1057.'
#   wfrun show r1 reply                             # each round's prompts and answers
name: draft
description: Draft a reply to a complaint, judge it, and revise it for up to three rounds.

inputs:
  complaint:
    type: string
    default: My kettle (order A-1041) arrived broken, and nobody has answered me for a week.
    description: What the customer wrote.

budget: {model_calls: 20}

steps:
  - id: reply
    repeat:
      until: ${{ output.review.score >= 4 }}
      max: 3
      on_max: continue # after three rounds, take the last draft and report its score
    steps:
      - id: write
        system: You write short, warm replies for the support desk of a shop.
        llm: |
          Reply to this complaint in at most four sentences: ${{ inputs.complaint }}

          Your last draft: ${{ previous.text ?? '(none yet)' }}
          What to improve: ${{ previous.review.advice ?? '(nothing yet)' }}
        check:
          - that: ${{ len(output) <= 700 }}
            message: Keep it under 700 characters.
          - that: ${{ !matches(output, '(?i)guarantee|voucher') }}
            message: Promise no guarantee and no voucher.
        fallback: We are sorry about this. We are looking into it, and will write to you tomorrow.

      - id: judge
        llm: |
          Score this reply from 1 to 5. A 5 apologises, names the problem and says what happens
          next. Then give one sentence of advice.

          Complaint: ${{ inputs.complaint }}
          Reply: ${{ steps.write.output }}
        returns:
          type: object
          required: [score, advice]
          additionalProperties: false
          properties:
            score: {type: integer, minimum: 1, maximum: 5}
            advice: {type: string, maxLength: 300}
        fallback: {score: 4, advice: No model has judged this reply.}
    output:
      text: ${{ steps.write.output }}
      review: ${{ steps.judge.output }}

outputs:
  reply: ${{ steps.reply.output.text }}
  review: ${{ steps.reply.output.review }}
  rounds: ${{ len(steps.reply.rounds) }}
