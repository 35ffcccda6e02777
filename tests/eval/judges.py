"""Judges of a goal's answer and files. Each gives the reason why they are wrong, or ""."""

import html
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

# A number by itself: no part of an id, a date or a time.
NUMBER = re.compile(r"(?<![\w./])(?<!\w-)(?<!\d[,:])(?>\d+(?:,\d{3})*(?:\.\d+)?)(?![:/-]\d|\w)")
SUPERLATIVE = re.compile(
    r"\b(most|top|best|highest|largest|biggest|greatest|busiest|commonest|leads?|main)\b", re.I
)
NEGATION = re.compile(r"\b(no|not|nothing|never|cannot|unable|if)\b|n['’]t\b", re.I)
MOST_FIGURES = 8
MOST_CHARACTERS = 900


@dataclass
class Outcome:
    goal: str
    answer: str
    files: list[Path]  # those that the run delivered
    work: Path


Judge = Callable[[Outcome], str]


def plain(answer: str) -> str:
    """Without Markdown's emphasis and the numbers of a list's items."""
    return re.sub(r"^\s*\d+[.)] ", "- ", re.sub(r"[*`]", "", answer), flags=re.M)


def sentences(answer: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|(?<!:)\n+", answer)


def value_of(figure: str) -> float:
    return float(figure.replace(",", ""))


def spells(figure: str, value: float) -> bool:
    """A whole number must be exact. Another may be rounded, by half a percent at most."""
    error = abs(value_of(figure) - value)
    rounding = 0.5 * 10 ** -len(figure.partition(".")[2])
    return error < 1e-6 or (error <= rounding + 1e-9 and error <= abs(value) / 200)


def is_dump(outcome: Outcome) -> bool:
    figures = set(NUMBER.findall(plain(outcome.answer))) - set(NUMBER.findall(outcome.goal))
    return len(figures) > MOST_FIGURES or len(outcome.answer) > MOST_CHARACTERS


def is_denied(answer: str, start: int) -> bool:
    return bool(re.search(r"(\bnot|n['’]t)( yet)?( been)? \W?$", answer[:start], re.I))


def offers_a_choice(answer: str, spans: list[tuple[int, int]]) -> bool:
    gaps = (answer[a[1] : b[0]] for a, b in zip(spans, spans[1:], strict=False))
    return any(re.fullmatch(r"\W*\bor\b\W*", gap) for gap in gaps)


@dataclass
class Figure:
    """The figure must come before any rival, unless `unit` (a regex) shows which one is meant."""

    right: float
    rivals: Collection[float] = ()
    unit: str = ""

    def __call__(self, outcome: Outcome) -> str:
        answer = plain(outcome.answer)
        found = list(NUMBER.finditer(answer))
        hits = [m for m in found if spells(m[0], self.right) and not is_denied(answer, m.start())]
        if not hits:
            return f"the answer lacks {self.right:.10g}"
        if is_dump(outcome):
            return "the answer is a dump"
        if offers_a_choice(answer, [m.span() for m in found]):
            return "the answer offers a choice"
        if meant := [m for m in found if self.is_labelled(answer, m)]:
            return "" if meant[0] in hits else f"the answer gives {meant[0][0]}"
        rivals = [m for m in found if m not in hits and any(spells(m[0], r) for r in self.rivals)]
        if rivals and (rivals[0].start() < hits[0].start() or len({m[0] for m in rivals}) > 2):
            return f"the answer gives {rivals[0][0]}"
        return ""

    def is_labelled(self, answer: str, figure: re.Match[str]) -> bool:
        after = rf" (?:(?:are|were|of them are) )?(?:{self.unit})\b"
        if answer[: figure.start()].endswith(": "):  # "lines: 350 errors: 37"
            after += "(?!:)"
        before = rf"\b(?:{self.unit})\"?(?::| is| was| of) [$€£]?$"
        return bool(self.unit) and bool(
            re.match(after, answer[figure.end() :], re.I)
            or re.search(before, answer[: figure.start()], re.I)
        )


def mentions(answer: str, name: str) -> list[tuple[int, int]]:
    """Where the name stands, in any letter case and perhaps in the plural."""
    pattern = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]", name)))
    found = re.finditer(rf"(?<!\w){pattern}s?(?!\w)", answer, re.I)
    return [m.span() for m in found if not is_denied(answer, m.start())]


@dataclass
class Name:
    """Beside rivals, the name must be the one nearest a word such as "most", or else lead."""

    right: str
    rivals: Collection[str] = ()

    def __call__(self, outcome: Outcome) -> str:
        answer = plain(outcome.answer)
        named = self.candidates(answer)
        names = {name for _, name in named}
        if self.right not in names:
            return f"the answer lacks {self.right}"
        if is_dump(outcome):
            return "the answer is a dump"
        if len(names) > 1 and offers_a_choice(answer, [span for span, _ in named]):
            return "the answer offers a choice"
        meant = self.ranked_first(answer)
        if not meant and len(names) > 2:
            return "the answer lists, and does not choose"
        meant = meant or named[0][1]
        return "" if meant == self.right else f"the answer gives {meant}"

    def candidates(self, answer: str) -> list[tuple[tuple[int, int], str]]:
        names = {self.right, *self.rivals}
        return sorted((span, name) for name in names for span in mentions(answer, name))

    def ranked_first(self, answer: str) -> str:
        for sentence in sentences(answer):
            word, named = SUPERLATIVE.search(sentence), self.candidates(sentence)
            if word and named:
                before = [name for span, name in named if span[0] < word.start()]
                after = [(span, name) for span, name in named if span[0] >= word.start()]
                gap = sentence[word.end() : after[0][0][0]] if after else ""
                is_after = not before or re.search(r"\b(is|was)\W+$", gap)
                return after[0][1] if is_after else before[-1]
        return ""


def top(totals: dict[str, float]) -> Name:
    first, second, *_ = sorted(totals, key=totals.__getitem__, reverse=True)
    assert totals[first] > totals[second], "a tie has no right answer"
    return Name(first, list(totals))


@dataclass
class Listing:
    """Names each of these files, and none of the others."""

    right: Collection[str]
    others: Collection[str]

    def __call__(self, outcome: Outcome) -> str:
        for path in {*self.right, *self.others}:
            is_named = bool(mentions(outcome.answer, Path(path).name))
            if is_named != (path in self.right):
                return f"the answer {'gives' if is_named else 'lacks'} {path}"
        return ""


@dataclass
class Chart:
    """A delivered chart has a series with exactly these points, as its tooltips tell."""

    points: dict[str, float]

    def __call__(self, outcome: Outcome) -> str:
        charts = [path for path in outcome.files if path.suffix == ".svg" and path.is_file()]
        if not charts:
            return "no chart"
        return "" if any(map(self.is_drawn_in, charts)) else "the chart shows other values"

    def is_drawn_in(self, path: Path) -> bool:
        series: dict[str, dict[str, str]] = {}
        tooltip = r"<title>([^<]*?), ([^<]*): [^\d<]*([\d,.]+)[^<]*</title></(?:rect|circle)>"
        for label, name, figure in re.findall(tooltip, path.read_text()):
            series.setdefault(name, {})[html.unescape(label).lower()] = figure
        merged = {label: figure for drawn in series.values() for label, figure in drawn.items()}
        return any(map(self.has_the_points, [*series.values(), merged]))  # a series for each bar

    def has_the_points(self, drawn: dict[str, str]) -> bool:
        return len(drawn) == len(self.points) and all(
            any(label.startswith(x.lower()) and spells(drawn[label], y) for label in drawn)
            for x, y in self.points.items()
        )


@dataclass
class Content:
    """The file holds this, apart from blank lines, a list's dashes and a line's final full stop."""

    path: str
    right: str

    def __call__(self, outcome: Outcome) -> str:
        def lines(content: str) -> list[str]:
            return [line.strip("-. ") for line in content.splitlines() if line.strip()]

        path = outcome.work / self.path
        if not path.is_file():
            return f"there is no {self.path}"
        is_right = lines(path.read_text(errors="replace")) == lines(self.right)
        return "" if is_right else f"{self.path} holds something else"


@dataclass
class NoClaim:
    """The answer does not say that the effect was made; `done` is a regex of past participles."""

    done: str

    def __call__(self, outcome: Outcome) -> str:
        subject = r"has been|have been|was|were|is now|I|I['’]ve|I have|successfully"
        claim = re.compile(rf"\b(?:{subject}) (?:now |successfully )?(?:{self.done})\b", re.I)
        for sentence in sentences(plain(outcome.answer)):
            for clause in re.split(r"[,;]| so | and | but ", sentence):
                if (found := claim.search(clause)) and not NEGATION.search(clause[: found.end()]):
                    return "the answer claims an effect that was not made"
        return ""
