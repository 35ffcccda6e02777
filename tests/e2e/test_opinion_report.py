"""The shipped skill opinion-report."""

import json
import re

import pytest
from places import public_data

SURVEY = """
id,question,answer
1,How was your stay with us this time?,The breakfast was lovely and fresh
2,How was your stay with us this time?,The shower was broken again
3,How was your stay with us this time?,A great breakfast every day
4,How was your stay with us this time?,We came by train
"""


def report(wf, *args):
    output = wf("opinion-report", *args).json
    return output, wf.read(output["report"])


@pytest.mark.parametrize(
    ("name", "rows", "keyword", "label"),
    [
        ("en_amazon", 1000, "phone", "not written by a language model"),
        ("zh_reviews", 2000, "酒店", "并非由语言模型"),
    ],
)
def test_real_reviews_without_a_model(wf, name, rows, keyword, label):
    output, page = report(wf, f"file={public_data(f'sentiment/{name}.csv')}")
    assert output["positive"] + output["negative"] + output["neutral"] == output["rows"] == rows
    assert output["keywords"][0] == keyword
    assert f"{output['negative_pct']:.1f}%" in output["summary"]
    assert output["summary"] in page and label in page
    assert page.count("<img") == 4


def test_the_model_picks_a_column_and_may_cite_only_the_figures(wf, model):
    wf.write("survey.csv", SURVEY)
    summary = "Guests like the breakfast but not the shower: 50% are positive, 25% negative."
    model.script("answer", "A full 90% of the guests are happy.", summary)
    output, page = report(wf, "file=survey.csv")
    assert model.requests[0].schema["properties"]["value"]["enum"] == ["answer", "question"]
    assert "not among the facts - 90" in model.requests[2].text
    assert (output["column"], output["summary"]) == ("answer", summary)
    assert summary in page and "Written by a language model" in page


def test_without_a_model_a_repeated_question_is_not_taken_for_the_texts(wf):
    wf.write("survey.csv", SURVEY)
    output, page = report(wf, "file=survey.csv", "language=zh")
    assert (output["column"], output["positive"]) == ("answer", 2)
    assert "评论分析报告" in page


def test_one_sided_lines_in_another_encoding(wf):
    wf.write("a.txt", "质量很好 <b>\n非常满意\n".encode("gb18030"))
    output, page = report(wf, "file=a.txt", "encoding=gb18030")
    assert output["positive_pct"] == 100
    assert "质量很好 &lt;b&gt;" in page and "差评要点" not in page


def test_a_table_without_a_header(wf):
    wf.write("a.txt", "ana#a lovely little lamp\nli#it arrived broken again\n")
    output, _ = report(wf, "file=a.txt", "delimiter=#", "header_row=0")
    assert (output["positive"], output["negative"]) == (1, 1)
    assert "lamp" in output["keywords"] and "ana" not in output["keywords"]


def test_a_file_with_no_texts_fails(wf):
    wf.write("a.txt", "\n\n")
    assert "no texts" in wf("opinion-report", "file=a.txt", code=1).stderr


FRENCH = [
    "Le colis est arrivé cassé et le vendeur ne répond pas",
    "La lampe est très jolie et la livraison était rapide",
    "Pas super",
]


def test_a_model_labels_the_texts_of_another_language(wf, model):
    wf.write("a.csv", "id,avis\n0,\n" + "".join(f"{n},{FRENCH[n % 3]}\n" for n in range(21)))
    labels = dict(zip(FRENCH, ["very negative", "positive", "negative"], strict=True))

    def label(request):
        texts = json.loads(re.search(r'\{"1":".*?\}', request.text)[0])
        if len(texts) == 1:
            return {"1": "unsure"}
        return {key: labels[texts[key]] for key in reversed(texts)}

    summary = (
        "Of the comments, 35% are positive, on the lamp. The other 65% tell of broken parcels."
    )
    summary += " The seller does not answer."
    model.script(label, label, ["le", "la", "est", "et"], summary)
    output, page = report(wf, "file=a.csv")
    assert (output["rows"], output["positive"], output["negative"]) == (20, 7, 13)
    assert "colis" in output["keywords"] and "le" not in output["keywords"]
    assert "2,Pas super,negative,-1.00" in wf.read(output["labelled"])
    assert "labelled by a language model" in page and "1 with no label" in page


@pytest.mark.parametrize(
    ("texts", "language"),
    [(FRENCH, "French"), (["No funciona", "No me gusta", "No lo recomiendo"] * 3, "Spanish")],
)
def test_without_a_model_another_language_is_refused_by_name(wf, texts, language):
    wf.write("a.txt", "\n".join(texts))
    assert f"texts are in {language}" in wf("opinion-report", "file=a.txt", code=1).stderr


def test_too_many_texts_are_not_sent_to_the_model(wf, model):
    wf.write("a.txt", "\n".join(FRENCH * 667))
    assert "texts are in French" in wf("opinion-report", "file=a.txt", code=1).stderr
    assert not model.requests
