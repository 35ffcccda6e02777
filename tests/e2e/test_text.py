"""text.sentiment, text.keywords and text.columns."""

import csv
import gzip
import hashlib
import io
import json
import subprocess
from collections import Counter

import pytest
from places import BUILD, public_data


def write_csv(wf, rows, name="in.csv"):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return wf.write(name, text.getvalue().encode()).name


def sentiment(wf, path, *args):
    output = wf("call", "text.sentiment", f"path={path}", *args).json
    with open(wf.dir / output["path"], encoding="utf-8-sig", newline="") as file:
        return output, list(csv.DictReader(file))


def labels(wf, texts, *args):
    _, rows = sentiment(wf, write_csv(wf, [["text"], *([text] for text in texts)]), *args)
    return {row["text"]: row["sentiment"] for row in rows}


def keywords(wf, path, *args):
    output = wf("call", "text.keywords", f"path={path}", *args).json
    return [(row["word"], row["count"]) for row in output["keywords"]]


def test_negation_contrast_and_phrases(wf):
    texts = {
        "positive": [
            "LOVED it",
            "Not bad at all.",
            "It was slow to arrive, but it is good.",
            "Although the box was dented, the lamp is lovely.",
            "I couldn’t be happier",
            "Not only cute, it is sturdy",
            "👍",
            "质量很好",
            "一点也不差",
            "虽然有点贵，但是很值得",
            "服務很親切，非常滿意",
        ],
        "negative": [
            "not very good",
            "The food is good but the service is rude.",
            "It doesn't fit",
            "The sleeves are too short",
            "Great? No. Awful.",
            "oh well :(",
            "It has no 24 hour desk",
            "我不太喜欢",
            "外观漂亮，可是经常死机",
            "房间太矮",
        ],
        "neutral": [
            "The parcel came on Tuesday.",
            "I went too.",
            "我好像下周出差",
            "12345",
            "Order No. 13 came today",
            "Item no 5",
            "Tuesday, № 37",
        ],
    }
    expected = {text: label for label, each in texts.items() for text in each}
    assert labels(wf, expected) == expected


@pytest.mark.parametrize("name", ["en_amazon", "en_imdb", "zh_reviews"])
def test_accuracy_on_held_out_text(wf, name):
    """Texts whose SHA-256 starts with an odd byte are never looked at when changing the lexicon."""
    _, rows = sentiment(wf, public_data(f"sentiment/{name}.csv"))
    held_out = [row for row in rows if hashlib.sha256(row["text"].encode()).digest()[0] % 2]
    right = sum(row["sentiment"] == row["label"] for row in held_out)
    print(f"{name}: {right} of {len(held_out)} right, {right / len(held_out):.1%}")
    assert len(held_out) > 400 and right / len(held_out) >= 0.7


def test_counts_examples_and_the_labelled_copy(wf):
    table = [["id", "Comment", "sentiment"], [1, "good", "a"], [2, "superb,\nreally", "b"]]
    table += [[3, "", "c"], [4, "=awful()", "d"], [5, "a chair", "e"], [6, "good", "f"]]
    output, rows = sentiment(wf, write_csv(wf, table))
    counts = [output[key] for key in ("rows", "positive", "negative", "neutral", "blank")]
    assert counts == [5, 3, 1, 1, 1] and output["positive_pct"] == 60
    assert [example["text"] for example in output["most_positive"]] == ["superb,\nreally", "good"]
    assert rows[2]["sentiment"] == ""
    assert rows[3] == {
        "id": "4",
        "Comment": "'=awful()",
        "original_sentiment": "d",
        "sentiment": "negative",
        "sentiment_score": "-3.00",
    }


@pytest.mark.parametrize(
    ("name", "content", "args"),
    [
        ("a.txt", 'good, very good\n\n"bad; sadly\n很好'.encode(), []),
        ("a.txt", "\ufeffText\r\ngood\r\nbad\r\n很好\r\n".encode(), []),
        ("a.txt", "good\rbad\r很好\r".encode("utf-16"), []),
        ("a.txt", "good\nbad\n很好\n".encode("gb18030"), ["encoding=gb18030"]),
        ("a.txt.gz", gzip.compress("good\nbad\n很好\n".encode(), mtime=0), []),
        ("a.txt", "id\tsaid\n1\tgood\n2\tbad\n3\t很好\n".encode(), []),
        ("a.txt", "id,text\n1,good\n2,bad\n3,很好\n".encode(), []),
        ("a.csv", "comment\ngood, very good\nbad\n很好\n".encode(), []),
        ("a.json", json.dumps([{"评论": text} for text in ("good", "bad", "很好")]).encode(), []),
    ],
    ids=range(9),
)
def test_files_as_people_save_them(wf, name, content, args):
    _, rows = sentiment(wf, wf.write(name, content).name, *args)
    assert [row["sentiment"] for row in rows] == ["positive", "negative", "positive"]


@pytest.mark.parametrize(
    ("name", "content", "args", "message"),
    [
        ("a.txt", "ok\r\n很好\r\n".encode("gb18030"), [], "encoding"),
        ("a.txt", b"ok\n" + b"a " * 600_000, [], "line 2"),
        ("a.csv", b"pros,cons\nit is very light,it is too loud\n", [], "'pros', 'cons'"),
        ("a.csv", b"id,text\n1,good\n", ["column=txet"], "'text'"),
        ("a.csv", b"a,b\n1,2\n", [], "no column holds text"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_explained(wf, name, content, args, message):
    wf.write(name, content)
    assert message in wf("call", "text.sentiment", f"path={name}", *args, code=1).stderr


@pytest.mark.parametrize(
    "lexicon",
    [
        "très bien\t2\t0.5\nnul\t-2\n",
        '\ufeffword,score\r\n"Très bien",positive\r\n,\r\nnul,Negative\r\n',
        "# French\ntrès bien;1,5\nnul;-0,5",
        "très bien 2\nnul -2\n",
        '{"très bien": 2, "nul": "negative"}',
    ],
)
def test_another_lexicon(wf, lexicon):
    wf.write("words", lexicon.encode())
    texts = ["TRÈS BIEN", "nul", "not nul", "good"]
    got = labels(wf, texts, "lexicon=words")
    assert list(got.values()) == ["positive", "negative", "positive", "neutral"]


def test_a_lexicon_extends_the_built_in_one(wf):
    wf.write("words.csv", "sick,3\n")
    got = labels(wf, ["sick", "good"], "lexicon=words.csv", "extend=true")
    assert set(got.values()) == {"positive"}


def test_a_bad_lexicon_names_its_line(wf):
    wf.write("words.csv", "good,1\nbad,worse\n")
    wf.write("a.txt", "good")
    result = wf("call", "text.sentiment", "path=a.txt", "lexicon=words.csv", code=1)
    assert "line 2: 'bad,worse'" in result.stderr


def test_keywords_leave_out_stop_words_numbers_and_links(wf):
    wf.write(
        "a.txt", "The Battery's battery 2026 https://a.example/page\n这个房间的性价比，房间 phone"
    )
    assert keywords(wf, "a.txt", 'ignore=["Phone"]') == [("battery", 2), ("房间", 2), ("性价比", 1)]


def test_topics_only(wf):
    wf.write("a.txt", "great great screen\n不错的早餐")
    assert keywords(wf, "a.txt", "topics_only=true") == [("screen", 1), ("早餐", 1)]


def test_keywords_of_the_negative_rows(wf):
    wf.write("a.txt", "great screen\nawful battery\nbad battery battery\n")
    output, _ = sentiment(wf, "a.txt")
    args = (f"path={output['path']}", 'where={"sentiment": "Negative"}', "top=1")
    got = wf("call", "text.keywords", *args).json
    assert (got["rows"], got["keywords"]) == (2, [{"word": "battery", "count": 3, "texts": 2}])


@pytest.mark.parametrize("threads", ["1", "5"])
def test_many_batches_keep_order_and_exact_counts(wf, threads):
    """Straight to the kernel, which alone reads WFKERNEL_THREADS."""
    texts = [f"{('good', 'bad', 'table')[i % 3]} w{i} w{i}x item{i % 7}" for i in range(120_000)]
    texts[70_000] += " the" * 200_000
    wf.write("a.txt", "\n".join(texts).encode())

    def run(tool):
        options = {"cwd": wf.dir, "env": {**wf.env, "WFKERNEL_THREADS": threads}}
        args = b'{"path": "a.txt", "top": 10}'
        return json.loads(
            subprocess.check_output([BUILD / "wfkernel", tool], input=args, **options)
        )

    rows = wf.lines(run("text.sentiment")["path"])[1:]
    ends = (",positive,2.00", ",negative,-2.00", ",neutral,0.00")
    assert rows == [text + ends[i % 3] for i, text in enumerate(texts)]
    counted = run("text.keywords")
    counts = Counter(word for text in texts for word in text.split() if word != "the")
    assert {row["word"]: row["count"] for row in counted["keywords"]} == dict(
        counts.most_common(10)
    )
    assert not counted["complete"]


GERMAN = "Die Lieferung kam leider viel zu spät und der Karton war beschädigt."
REVIEWS = ["The lamp is lovely", "The lamp arrived broken", "Broken switch", "质量很差，房间太小"]


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("German", [GERMAN]),
        ("German", ["Sehr gut", "Leider kaputt", "Schnelle Lieferung", "Nicht zu empfehlen"]),
        ("French", ["Le produit est arrivé en retard et je suis vraiment déçue du service."]),
        ("Spanish", ["No me gusta nada, llegó tarde y la caja estaba rota."]),
        ("Japanese", ["配送が遅くて、品質も悪かったです。"]),
        ("German", REVIEWS * 100 + [GERMAN] * 120),
    ],
    ids=["de", "short", "fr", "es", "ja", "late"],
)
def test_a_language_with_no_lexicon_is_refused_by_name(wf, language, texts):
    path = write_csv(wf, [["text"], *([text] for text in texts)])
    for call in (["text.sentiment"], ["text.keywords", "sentiment=negative"]):
        message = wf("call", *call, f"path={path}", code=1).stderr
        assert f"are in {language}" in message and "`lexicon`" in message


def test_a_few_foreign_texts_are_left_out_and_counted(wf):
    for texts, args in ((REVIEWS * 2, []), (REVIEWS[:1], ["skip_other_languages=true"])):
        path = write_csv(wf, [["text"], [GERMAN], *([text] for text in texts)])
        output, rows = sentiment(wf, path, *args)
        assert (output["rows"], output["neutral"], output["other_language"]) == (len(texts), 0, 1)
        assert rows[0]["sentiment"] == "" and "Left out 1 text in German." in output["summary"]
    wf.write("de.txt", "beschädigt,-2\n")
    assert labels(wf, [GERMAN], "lexicon=de.txt") == {GERMAN: "negative"}


def test_keywords_of_one_label(wf):
    path = write_csv(wf, [["text"], *([text] for text in REVIEWS)])
    output = wf("call", "text.keywords", f"path={path}", "sentiment=negative").json
    assert output["summary"].startswith("Keywords in 3 negative texts: broken (2), ")
    assert "房间" in output["summary"] and "lovely" not in output["summary"]
    assert keywords(wf, path, "sentiment=positive") == [("lamp", 1), ("lovely", 1)]


def test_where_takes_lists_and_any_letter_case(wf):
    rows = [
        ["Köln", "1.0", "lamp"],
        ["KÖLN", "5", "desk"],
        ["Bonn", "2", "sofa"],
        ["Ulm", "1", "bed"],
    ]
    path = write_csv(wf, [["city", "stars", "text"], *rows])
    where = 'where={"city": ["köln", "bonn"], "stars": [1, 2]}'
    assert keywords(wf, path, where) == [("lamp", 1), ("sofa", 1)]
    output = wf("call", "text.keywords", f"path={path}", 'where={"city": "Bon"}').json
    assert output["rows"] == 0 and "did you mean 'Bonn'?" in output["summary"]


@pytest.mark.parametrize("tool", ["text.sentiment", "text.keywords"])
def test_an_unreadable_row_is_left_out_only_when_asked(wf, tool):
    path = wf.write("t.csv", "id,review\n1,great kettle\n2,bad,awful,lid\n3,good lid\n4,fine\n")
    refused = wf("call", tool, f"path={path}", code=1).stderr
    assert "line 3" in refused and "skip_unreadable" in refused
    output = wf("call", tool, f"path={path}", "skip_unreadable=true").json
    assert (output["rows"], output["unreadable"]) == (3, 1)
