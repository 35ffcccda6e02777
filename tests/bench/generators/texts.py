"""texts.py ROWS OUT: a seeded CSV of English comments of one to three sentences.

Words come from the stop list, the lexicon and 20,000 made-up nouns, each by Zipf's law.
"""

import csv
import random
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

ASSETS = Path(__file__).resolve().parents[3] / "kernels" / "text" / "assets"
random.seed(42)


def entries(name: str) -> list[str]:
    lines = (line for line in (ASSETS / name).read_text().splitlines() if line[:1] not in "#")
    words = (line.split("\t")[0].split("|" if "\t" in line else None) for line in lines)
    return [word for each in words for word in each if word.isascii()]


def by_zipf(words: list[str]) -> Iterator[str]:
    random.shuffle(words)
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    while True:
        yield from random.choices(words, cum_weights=weights, k=4096)


def noun() -> str:
    syllables = range(random.randint(2, 4))
    return "".join(random.choice("bcdfglmnprstv") + random.choice("aeiou") for _ in syllables)


def main() -> None:
    lists = [entries(name) for name in ("stop-words.txt", "english.tsv", "grammar.tsv")]
    kinds = [by_zipf(words) for words in (*lists, [noun() for _ in range(20_000)])]

    def sentence() -> str:
        picked = random.choices(kinds, (50, 10, 5, 35), k=random.randint(4, 16))
        words = [next(kind) + ("," if random.random() < 0.06 else "") for kind in picked]
        # Without a common word, a sentence of made-up nouns can pass for another language.
        words.insert(random.randrange(len(words)), random.choice(("the", "and", "this", "it")))
        return " ".join(words).rstrip(",").capitalize() + random.choice("....!?")

    with open(sys.argv[2], "w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(["id", "text"])
        for row in range(1, int(sys.argv[1]) + 1):
            out.writerow([row, " ".join(sentence() for _ in range(random.randint(1, 3)))])


if __name__ == "__main__":
    main()
