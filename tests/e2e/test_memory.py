"""Long-term memory: `wfrun memory`, and what steps recall and keep."""

import pytest
from servers import error

MAILER = "Timeouts in the mailer belong to infra."
ONE_CALL = {"steps": [{"id": "a", "tool": "ledger.put", "args": {"line": "a"}}]}
FLOW = """
    inputs: {goal: {type: string, default: Triage the mailer timeouts.}}
    allow: [ledger.put]
    steps:
      - {plan: "${{ inputs.goal }}", tools: [ledger.put], memory: true}
"""


def add(wf, text, *args, tag="flow"):
    return wf("memory", "add", "--json", "--tag", tag, *args, "--", text).json


def texts(wf, *args):
    return [memory["text"] for memory in wf("memory", "--json", *args).json]


def lessons(*pairs):
    return {"lessons": [{"text": text, "importance": score} for text, score in pairs]}


@pytest.fixture
def embedder(wf, api):
    """Gives each topic a dimension, so that texts with no word in common can be similar."""
    topics = [("mailer", "smtp"), ("refund", "money"), ("manager", "boss")]

    def embed(request):
        vectors = [
            [float(any(word in text.lower() for word in topic)) for topic in topics]
            for text in request.json["input"]
        ]
        return {"data": [{"index": i, "embedding": v} for i, v in enumerate(vectors)]}

    api.respond = embed
    wf.env |= {"WFRUN_EMBEDDING_MODEL": "openai/topics", "WFRUN_EMBEDDING_BASE_URL": api.url}
    return api


def test_add_list_and_forget(wf):
    assert texts(wf, "list") == []
    assert not wf.exists(".wfrun")
    first, second = add(wf, MAILER), add(wf, "Refunds need a receipt.", tag="Shop, web")
    assert second["tags"] == ["shop", "web"]
    assert texts(wf, "list") == ["Refunds need a receipt.", MAILER]
    assert texts(wf, "list", "--tag", "web,other") == ["Refunds need a receipt."]
    assert "no memory 99" in wf("memory", "forget", first["id"], 99, code=2).stderr
    assert texts(wf, "search", "mailer") == [MAILER]
    wf("memory", "forget", first["id"], second["id"], first["id"])
    assert texts(wf, "list") == texts(wf, "search", "mailer") == []
    assert add(wf, MAILER)["id"] > second["id"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("why is the MAILER timing out?", MAILER),
        ('timeout" OR NEAR(a*) -infra: ^', MAILER),
        ("退款", "超过500元的退款需要经理批准"),
        ("经理是否批准了VIP退款", "超过500元的退款需要经理批准"),
        ("creme BRULEE", "Crème brûlée is sold out."),
        ("what is in the", None),
        ("天气预报", None),
        ("???", None),
    ],
)
def test_search_by_words(wf, query, found):
    for text in (MAILER, "超过500元的退款需要经理批准", "Crème brûlée is sold out."):
        add(wf, text)
    assert texts(wf, "search", query) == ([found] if found else [])


def test_a_near_duplicate_is_kept_only_by_force_or_under_other_tags(wf):
    first, twin = add(wf, MAILER), "A timeout in the Mailer belongs to infra"
    again = add(wf, twin)
    assert (again["added"], again["id"]) == (False, first["id"])
    assert add(wf, twin, tag="flow,other")["added"]
    assert add(wf, twin, "--force")["added"]
    assert not add(wf, twin, "--force")["added"]


def test_another_figure_or_a_not_makes_another_lesson(wf):
    lesson = "Refunds of the web shop above {} euros {} the approval of a manager in the evening"
    for parts in [(500, "need"), (50, "need"), (500, "do not need")]:
        assert add(wf, lesson.format(*parts))["added"]
    assert not add(wf, lesson.format(500, "don't need"))["added"]


def test_tenants_are_apart(wf):
    theirs = add(wf, MAILER, "--tenant", "acme")
    assert texts(wf, "list") == texts(wf, "search", "mailer") == []
    wf("memory", "forget", theirs["id"], code=2)
    assert add(wf, MAILER)["added"]
    assert texts(wf, "list", "--tenant", "acme") == [MAILER]


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["add", "x"], "needs a tag"),
        (["add", " ", "-t", "a"], "empty"),
        (["add", "x" * 2001, "-t", "a"], "at most 2000 bytes"),
        (["add", "x", "-t", "a", "--importance", "11"], "importance"),
        (["search"], "takes a text"),
        (["forget", "all"], "not the id"),
        (["forget", "1", "--tag", "a"], "takes no --tag"),
        (["drop"], "no action"),
    ],
)
def test_bad_usage_is_refused(wf, args, complaint):
    assert complaint in wf("memory", *args, code=2).stderr


def test_embeddings_find_by_meaning_and_older_memories_by_words(wf, embedder):
    wf("memory", "add", "-t", "flow", "SMTP is slow at night.", env={"WFRUN_EMBEDDING_MODEL": ""})
    add(wf, MAILER)
    add(wf, "Ask the manager about a refund.")
    assert not add(wf, "The boss decides on money.")["added"]
    assert texts(wf, "search", "smtp") == [MAILER, "SMTP is slow at night."]
    assert wf("memory", "search", "money", "--json").json[0]["score"] == 0.707
    wf.env["WFRUN_MEMORY_THRESHOLD"] = "0.8"
    assert texts(wf, "search", "money") == []


def test_a_text_that_is_too_long_to_embed_is_cut(wf, embedder):
    embedder.script(error(400, "maximum context length is 256 tokens", "context_length_exceeded"))
    assert add(wf, "mailer " + "1," * 900)["model"]
    assert [len(request.json["input"][0]) for request in embedder.requests] == [1000, 250]


def test_a_run_keeps_the_important_new_lessons_and_they_outlive_it(wf, model):
    drawn = lessons(
        (MAILER, 8), ("Be careful.", 3), ("A timeout in the mailer belongs to infra", 9)
    )
    model.script(ONE_CALL, "ok", drawn)
    wf.flow(FLOW)
    wf("gc", "--older-than", "0")
    [memory] = wf("memory", "list", "--json").json
    assert (memory["text"], memory["tags"], memory["run"]) == (MAILER, ["flow"], "r1")


def test_recall_needs_a_tag_and_a_similar_goal(wf, model):
    add(wf, MAILER)
    add(wf, "Mailer timeouts are a secret of another team.", tag="other")
    add(wf, "Refunds need a receipt.")
    model.script(ONE_CALL, "ok", lessons())
    wf.flow(FLOW)
    prompt = model.requests[0].text
    assert (MAILER in prompt, "secret" in prompt, "receipt" in prompt) == (True, False, False)


def test_a_resume_recalls_the_same_and_stores_nothing_twice(wf, model):
    old = add(wf, MAILER)
    model.script(ONE_CALL, "ok", lessons(("Read the newest log first.", 9)))
    wf.workflow(FLOW + "      - {tool: ledger, with: {line: end}}")
    wf.crash_at("a", "flow.yaml")
    wf("memory", "forget", old["id"])
    wf("resume", code=3)
    assert MAILER in model.requests[1].text
    wf("memory", "forget", old["id"] + 1)
    wf("resume", "--allow", "ledger")
    assert (texts(wf, "list"), len(model.requests)) == ([], 3)


def test_failing_models_cost_memory_and_not_the_run(wf, model, embedder):
    add(wf, MAILER)
    embedder.respond = lambda request: error(400, "no embeddings today")
    model.script(ONE_CALL, "ok", error(400, "no lessons today"))
    stderr = wf.flow(FLOW).stderr
    assert "no embeddings today" in stderr and "no lessons today" in stderr
    assert MAILER in model.requests[0].text


def test_a_workflow_may_name_its_embedding_model(wf, model, embedder):
    add(wf, MAILER)
    del wf.env["WFRUN_EMBEDDING_MODEL"]
    model.script(ONE_CALL, "ok", lessons())
    models = f"    models: {{embedding: {{model: openai/topics, base_url: '{embedder.url}'}}}}"
    wf.flow(FLOW + models, "goal=Fix SMTP.")
    assert MAILER in model.requests[0].text
