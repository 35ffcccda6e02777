# Recorded by `wfrun record`; `wfrun test` replays it. Edit it freely.
workflow: opinion-report.yaml
inputs: {file: reviews.csv}
run: {id: opinion-report, started: "2026-12-25T21:17:31.676Z"}

calls:
  - step: columns
    tool: text.columns
    args: {path: reviews.csv}
    output:
      names: [review]
      columns: [{name: review, example: Great kettle and fast delivery}]
      language: en
      file: reviews.csv
      summary: The texts are in 'review'.
  - step: sentiment
    tool: text.sentiment
    args: {path: reviews.csv, column: review, hand_over: 2000}
    files: ["${{ artifacts }}/1/sentiment.csv"]
    output:
      rows: 5
      positive: 2
      positive_pct: 40.0
      negative: 2
      negative_pct: 40.0
      neutral: 1
      neutral_pct: 20.0
      blank: 0
      column: review
      most_positive:
        - {text: Great kettle and fast delivery, score: 4.5}
        - {text: I love this kettle, score: 3.0}
      most_negative:
        - {text: Terrible support and a late refund, score: -4.0}
        - {text: The delivery was late and the box was broken, score: -3.0}
      path: ${{ artifacts }}/1/sentiment.csv
      unreadable: 0
      problems: []
      notes: []
      summary: "5 texts: 2 positive (40%), 2 negative (40%), 1 neutral (20%)."
  - step: keywords
    tool: text.keywords
    args: {path: "${{ artifacts }}/1/sentiment.csv", column: review, top: 15}
    output:
      keywords:
        - {word: delivery, count: 2, texts: 2}
        - {word: kettle, count: 2, texts: 2}
        - {word: late, count: 2, texts: 2}
        - {word: arrived, count: 1, texts: 1}
        - {word: box, count: 1, texts: 1}
        - {word: broken, count: 1, texts: 1}
        - {word: fast, count: 1, texts: 1}
        - {word: great, count: 1, texts: 1}
        - {word: love, count: 1, texts: 1}
        - {word: monday, count: 1, texts: 1}
        - {word: refund, count: 1, texts: 1}
        - {word: support, count: 1, texts: 1}
        - {word: terrible, count: 1, texts: 1}
      rows: 5
      column: review
      complete: true
      unreadable: 0
      problems: []
      notes: []
      summary: "Keywords in 5 texts: delivery (2), kettle (2), late (2), arrived (1), box (1), broken (1), fast (1), great (1), love (1), monday (1)."
  - step: praise
    tool: text.keywords
    args:
      path: ${{ artifacts }}/1/sentiment.csv
      column: review
      top: 10
      where: {sentiment: positive}
      topics_only: true
    output:
      keywords:
        - {word: kettle, count: 2, texts: 2}
        - {word: delivery, count: 1, texts: 1}
        - {word: fast, count: 1, texts: 1}
      rows: 2
      column: review
      complete: true
      unreadable: 0
      problems: []
      notes: []
      summary: "Keywords in 2 texts: kettle (2), delivery (1), fast (1)."
  - step: complaints
    tool: text.keywords
    args:
      path: ${{ artifacts }}/1/sentiment.csv
      column: review
      top: 10
      where: {sentiment: negative}
    output:
      keywords:
        - {word: late, count: 2, texts: 2}
        - {word: box, count: 1, texts: 1}
        - {word: broken, count: 1, texts: 1}
        - {word: delivery, count: 1, texts: 1}
        - {word: refund, count: 1, texts: 1}
        - {word: support, count: 1, texts: 1}
        - {word: terrible, count: 1, texts: 1}
      rows: 2
      column: review
      complete: true
      unreadable: 0
      problems: []
      notes: []
      summary: "Keywords in 2 texts: late (2), box (1), broken (1), delivery (1), refund (1), support (1), terrible (1)."
  - step: share_chart
    tool: chart.render
    args:
      rows:
        - {mood: Positive, share: 40.0}
        - {mood: Neutral, share: 20.0}
        - {mood: Negative, share: 40.0}
      x: mood
      y: share
      kind: bar
      title: Share of texts
      suffix: "%"
      colors: [green, gray, red]
      horizontal: true
      name: shares
    files: ["${{ artifacts }}/2/shares.svg"]
    output: {path: "${{ artifacts }}/2/shares.svg", points: 3, series: 1}
  - step: keyword_chart
    tool: chart.render
    args:
      rows:
        - {word: delivery, count: 2, texts: 2}
        - {word: kettle, count: 2, texts: 2}
        - {word: late, count: 2, texts: 2}
        - {word: arrived, count: 1, texts: 1}
        - {word: box, count: 1, texts: 1}
        - {word: broken, count: 1, texts: 1}
        - {word: fast, count: 1, texts: 1}
        - {word: great, count: 1, texts: 1}
        - {word: love, count: 1, texts: 1}
        - {word: monday, count: 1, texts: 1}
        - {word: refund, count: 1, texts: 1}
        - {word: support, count: 1, texts: 1}
        - {word: terrible, count: 1, texts: 1}
      x: word
      y: count
      kind: bar
      title: Most frequent words
      horizontal: true
      name: keywords
    files: ["${{ artifacts }}/5/keywords.svg"]
    output: {path: "${{ artifacts }}/5/keywords.svg", points: 13, series: 1}
  - step: praise_chart
    tool: chart.render
    args:
      rows:
        - {word: kettle, count: 2, texts: 2}
        - {word: delivery, count: 1, texts: 1}
        - {word: fast, count: 1, texts: 1}
      x: word
      y: count
      kind: bar
      title: Most frequent topics in positive texts
      colors: [green]
      horizontal: true
      name: praise
    files: ["${{ artifacts }}/3/praise.svg"]
    output: {path: "${{ artifacts }}/3/praise.svg", points: 3, series: 1}
  - step: complaint_chart
    tool: chart.render
    args:
      rows:
        - {word: late, count: 2, texts: 2}
        - {word: box, count: 1, texts: 1}
        - {word: broken, count: 1, texts: 1}
        - {word: delivery, count: 1, texts: 1}
        - {word: refund, count: 1, texts: 1}
        - {word: support, count: 1, texts: 1}
        - {word: terrible, count: 1, texts: 1}
      x: word
      y: count
      kind: bar
      title: Most frequent words in negative texts
      colors: [red]
      horizontal: true
      name: complaints
    files: ["${{ artifacts }}/4/complaints.svg"]
    output: {path: "${{ artifacts }}/4/complaints.svg", points: 7, series: 1}
  - step: report
    tool: report.generate
    args:
      title: Opinion report
      subtitle: reviews.csv, column “review”
      figures:
        - {label: Texts, value: 5}
        - {label: Positive, value: 40.0%, note: 2 texts, tone: good}
        - {label: Neutral, value: 20.0%, note: 1 texts, tone: neutral}
        - {label: Negative, value: 40.0%, note: 2 texts, tone: bad}
      sections:
        - title: Summary
          markdown: Opinion is divided. Of 5 texts, 40.0% are positive, 40.0% negative and 20.0% neutral. Positive texts most often mention “kettle”, “delivery”, “fast”. Negative texts most often mention “late”, “box”, “broken”, “delivery”, “refund”.
          note: Computed from the figures, not written by a language model.
          images: ["${{ artifacts }}/2/shares.svg", "${{ artifacts }}/5/keywords.svg"]
        - title: What people like
          show: true
          images: ["${{ artifacts }}/3/praise.svg"]
          tables:
            - title: The most positive texts
              rows:
                - {text: Great kettle and fast delivery, score: 4.5}
                - {text: I love this kettle, score: 3.0}
              columns:
                - {field: text, label: Text}
                - {field: score, label: Score, signed: true, decimals: 1}
        - title: What people complain about
          show: true
          images: ["${{ artifacts }}/4/complaints.svg"]
          tables:
            - title: The most negative texts
              rows:
                - {text: Terrible support and a late refund, score: -4.0}
                - {text: The delivery was late and the box was broken, score: -3.0}
              columns:
                - {field: text, label: Text}
                - {field: score, label: Score, signed: true, decimals: 1}
        - title: Rows that could not be read
          show: false
          tables:
            - rows: []
              columns: [{field: line, label: Line}, {field: reason, label: Reason}]
      footnote: "Each text is scored with a general lexicon of English and Chinese, which allows for negation and contrast but misses irony, so read the shares as estimates. Rows left out: 0 with no text, 0 unreadable."
      name: opinion-report
    files:
      - ${{ artifacts }}/6/opinion-report-1.svg
      - ${{ artifacts }}/6/opinion-report-2.svg
      - ${{ artifacts }}/6/opinion-report-3.svg
      - ${{ artifacts }}/6/opinion-report-4.svg
      - ${{ artifacts }}/6/opinion-report.html
      - ${{ artifacts }}/6/opinion-report.md
    output:
      path: ${{ artifacts }}/6/opinion-report.html
      markdown_path: ${{ artifacts }}/6/opinion-report.md
      image_paths:
        - ${{ artifacts }}/6/opinion-report-1.svg
        - ${{ artifacts }}/6/opinion-report-2.svg
        - ${{ artifacts }}/6/opinion-report-3.svg
        - ${{ artifacts }}/6/opinion-report-4.svg

expect:
  status: succeeded
  outputs:
    report: ${{ artifacts }}/6/opinion-report.html
    labelled: ${{ artifacts }}/1/sentiment.csv
    column: review
    rows: 5
    positive: 2
    negative: 2
    neutral: 1
    positive_pct: 40.0
    negative_pct: 40.0
    neutral_pct: 20.0
    unreadable: 0
    keywords:
      - delivery
      - kettle
      - late
      - arrived
      - box
      - broken
      - fast
      - great
      - love
      - monday
      - refund
      - support
      - terrible
    summary: Opinion is divided. Of 5 texts, 40.0% are positive, 40.0% negative and 20.0% neutral. Positive texts most often mention “kettle”, “delivery”, “fast”. Negative texts most often mention “late”, “box”, “broken”, “delivery”, “refund”.
