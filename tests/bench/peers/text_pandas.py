"""text_pandas.py FILE TOP: text.sentiment and text.keywords with pandas `apply`.

It uses the same lexicon and rules, for the ASCII that generators/texts.py writes, and splits each
text only once for both jobs.
"""

import math
import re
import sys
from collections import Counter
from itertools import chain
from pathlib import Path

import pandas as pd

ASSETS = Path(__file__).resolve().parents[3] / "kernels" / "text" / "assets"
TOKEN = re.compile(r"[a-z0-9]+(?:'[a-z]+)*|[,.!?]")
MARKS = frozenset(",.!?")
WEIGHTS = {"negate": 7, "excess": 1.3, "needed": -2, "contrast": 1.5}
BARE_NEGATION, EXCESS = -0.5, -1.2

TERMS: dict[str, tuple[str, float]] = {}
PREFIXES: set[str] = set()


def lines_of(name: str) -> list[str]:
    return [line for line in (ASSETS / name).read_text().splitlines() if line[:1] not in "#"]


def load_lexicon() -> None:
    for line in lines_of("english.tsv") + lines_of("grammar.tsv"):
        phrases, meaning = line.split("\t")
        role, _, weight = meaning.partition(" ") if meaning[0].isalpha() else ("score", "", meaning)
        for phrase in phrases.split("|"):
            TERMS[phrase] = (role, float(weight or WEIGHTS[role]))
            PREFIXES.update(phrase[:at] for at, letter in enumerate(phrase) if letter == " ")


def score(tokens: list[str]) -> int:
    total, sentence, clause, boost = 0.0, 1.0, 1.0, 1.0
    negation_left = boost_left = skip_to = 0
    after_excess = False
    for at, token in enumerate(tokens):
        if at < skip_to:
            continue
        term, phrase, end = TERMS.get(token), token, at + 1
        while phrase in PREFIXES and end < len(tokens):
            phrase, end = f"{phrase} {tokens[end]}", end + 1
            if phrase in TERMS:
                term, skip_to = TERMS[phrase], end
        role, weight = term or ("", 0.0)
        if token in MARKS or role == "contrast":
            if negation_left > 0:
                total += BARE_NEGATION * sentence * clause
            clause, negation_left, boost_left = 1.0, 0, 0
            if role:
                total, sentence = total * 0.5, weight
            elif token != ",":
                sentence = 1.0
        elif role == "negate":
            negation_left = int(weight)
        elif role in ("boost", "excess"):
            boost, boost_left = weight, 3
        elif role == "clause":
            clause = weight
        elif weight or after_excess or 0 < negation_left <= 2:
            negated = negation_left > 0
            if role == "needed":
                value = weight if negated else 0
            elif not weight:
                value = (0 if negated else EXCESS) if after_excess else BARE_NEGATION
            elif negated:
                value = min(weight * -0.8, -1.2) if weight > 0 else weight * -0.5
            else:
                value = weight * boost if boost_left > 0 else weight
            total += value * sentence * clause
            negation_left = boost_left = 0
        else:
            negation_left -= 2
            boost_left -= 2
        after_excess = role == "excess"
    if negation_left > 0:
        total += BARE_NEGATION * sentence * clause
    return math.floor(total * 100 + 0.5)


def main() -> None:
    load_lexicon()
    table = pd.read_csv(sys.argv[1])
    tokens = table["text"].apply(lambda text: TOKEN.findall(text.lower()))
    scores = tokens.apply(score)
    table["sentiment"] = scores.apply(
        lambda n: "positive" if n > 0 else "negative" if n < 0 else "neutral"
    )
    table["sentiment_score"] = scores / 100
    table.to_csv("sentiment.csv", index=False)
    for mood, count in table["sentiment"].value_counts().items():
        print(f"{mood},{count}")

    stop_words = set(" ".join(lines_of("stop-words.txt")).split())
    keywords: Counter[str] = Counter()
    for token, count in Counter(chain.from_iterable(tokens)).items():
        word = token.removesuffix("'s")
        if len(word) > 1 and not word.isdigit() and word not in stop_words:
            keywords[word] += count
    for word in sorted(keywords, key=lambda word: (-keywords[word], word))[: int(sys.argv[2])]:
        print(f"word,{word},{keywords[word]}")


if __name__ == "__main__":
    main()
