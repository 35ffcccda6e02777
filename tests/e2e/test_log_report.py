from pathlib import Path

import pytest
from places import public_data

LOG = "".join(
    f"2026-03-01 09:{minute:02}:00 {text}\n"
    for minute in range(10)
    for text in ["INFO ok"] * 9 + ["ERROR E42 `x` <script>a</script> [b](c)"] * (17 * (minute == 6))
)


def report(wf, text):
    wf.write("app.log", text)
    out = wf("log-report", "log=app.log").json
    return out, Path(wf.dir / out["report"]).read_text()


def test_without_a_model_the_summary_is_computed_and_says_so(wf):
    out, page = report(wf, LOG)
    assert (out["lines"], out["errors"], out["top_codes"]) == (107, 17, ["E42"])
    assert "17 errors (15.9%)" in out["summary"] and "09:06" in out["anomalies"][0]
    assert "without a language model" in page and "Errors and warnings per minute" in page
    assert "<script>a" not in page and 'href="c"' not in page


def test_a_summary_with_an_invented_figure_is_sent_back(wf, model):
    good = "There were 17 errors. All of them were of one kind, and came in one minute."
    model.script(good + " They hit 4,000 users.", good)
    out, page = report(wf, LOG)
    assert (out["summary"], len(model.requests)) == (good, 2)
    assert "Written by a language model" in page and "17 errors (15.9%)" in page


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "The log is empty."),
        ("2026-03-01 09:30:00 INFO ok\n", "1 entry, with no errors"),
        ("WARNING:root:slow\n", "The commonest warning is `root:slow`, seen once."),
        ("2026-03-01 09:30:00 ERROR\n", "The commonest error is one with no text, seen once"),
        ("Mar  1 09:30:00 web1 cron[3]: ran\n", "its errors cannot be counted"),
        (LOG + "stray words\n", "cannot be counted in 1 of the 108 lines"),
    ],
    ids=["empty", "calm", "no_times", "no_text", "no_levels", "unparsed"],
)
def test_thin_logs_get_an_honest_report(wf, text, said):
    assert said in report(wf, text)[0]["summary"]


def test_a_count_in_doubt_is_not_reported_nor_given_to_a_model(wf, model):
    out, page = report(wf, "09:30:00 ERROR lost\n" + "09:30:01 job failed\n" * 3)
    assert (out["errors"], out["error_pct"], model.requests) == (None, None, [])
    assert "no level is known for 3 lines. The rest has 1 error" in out["summary"]
    assert "% of entries" not in page


def test_a_public_log(wf):
    out = wf("log-report", f"log={public_data('logs/Hadoop_2k.log')}").json
    assert (out["errors"], out["warnings"]) == (152, 808)
    assert "from 2015-10-18 18:06 to 2015-10-18 18:10" in out["anomalies"][0]
