# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: draft.yaml
model: openai/scripted
run: {id: draft, started: "2026-12-25T21:17:25.674Z"}

calls:
  - step: reply#1/write
    prompt: |
      Reply to this complaint in at most four sentences: My kettle (order A-1041) arrived broken, and nobody has answered me for a week.

      Your last draft: (none yet)
      What to improve: (nothing yet)
    reply: Here is a voucher.
  - {step: reply#1/write, reply: We are sorry.}
  - step: reply#1/judge
    prompt: |
      Score this reply from 1 to 5. A 5 apologises, names the problem and says what happens
      next. Then give one sentence of advice.

      Complaint: My kettle (order A-1041) arrived broken, and nobody has answered me for a week.
      Reply: We are sorry.
    reply: {score: 2, advice: Say what happens next.}
  - step: reply#2/write
    prompt: |
      Reply to this complaint in at most four sentences: My kettle (order A-1041) arrived broken, and nobody has answered me for a week.

      Your last draft: We are sorry.
      What to improve: Say what happens next.
    reply: We are sorry that your kettle arrived broken. A new one leaves today.
  - step: reply#2/judge
    prompt: |
      Score this reply from 1 to 5. A 5 apologises, names the problem and says what happens
      next. Then give one sentence of advice.

      Complaint: My kettle (order A-1041) arrived broken, and nobody has answered me for a week.
      Reply: We are sorry that your kettle arrived broken. A new one leaves today.
    reply: {score: 5, advice: Nothing to add.}

expect:
  status: succeeded
  outputs:
    reply: We are sorry that your kettle arrived broken. A new one leaves today.
    review: {score: 5, advice: Nothing to add.}
    rounds: 2
