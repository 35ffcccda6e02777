"""The `sql` backend on SQLite, and what the compiler says of any query."""

import json
import os
import signal
import sqlite3
import struct
from contextlib import closing

import pytest
from places import BUILD
from sql_tools import failure, output, row, write_flow

URL = "sqlite:shop.db"


def run_sql(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


@pytest.fixture
def shop(wf):
    run_sql(wf.dir / "shop.db", "CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT)")
    run_sql(wf.dir / "shop.db", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    wf.env["DATABASE_URL"] = URL
    return lambda sql: run_sql(wf.dir / "shop.db", sql)


def test_values_and_types(wf, shop):
    args = {"text": "';--\0é", "big": 2**63 - 1, "x": 0.1, "names": ["b"], "doc": {"a": [1]}}
    query = """SELECT :text AS a, :big AS a, :x AS `b:c`, x'00ff' AS d, null AS e, 9e999 AS f,
        :doc ->> '$.a[0]' AS g, (SELECT id FROM t WHERE name IN (:names)) AS h,
        (SELECT id FROM t WHERE name NOT IN (:names)) AS i"""
    assert row(wf, query, args) == {
        **{"a": "';--\0é", "a_2": 2**63 - 1, "b:c": 0.1, "d": "00ff", "e": None},
        **{"f": "Infinity", "g": 1, "h": 2, "i": 1},
    }
    assert "row 1, column 'v'" in failure(wf, "SELECT CAST(x'ff' AS TEXT) AS v")["message"]
    assert failure(wf, 'SELECT 1,\n  "nmae" FROM t')["message"] == (
        'q: no such column: nmae (SQLite code 1), at line 2, column 3 of the query: "nmae" FROM t'
    )


def test_statements_are_one_transaction(wf):
    setup = """CREATE TABLE [a:b](id INTEGER PRIMARY KEY); CREATE TABLE log(id REFERENCES [a:b]);
        CREATE TRIGGER keep AFTER INSERT ON [a:b] BEGIN
            INSERT INTO log VALUES (CASE WHEN 1 THEN new.id END); END;
        INSERT INTO [a:b] VALUES (:id), (:id + 1)"""
    assert output(wf, setup, {"id": 4}, url=URL, risk="write")["count"] == 2
    error = failure(wf, "DELETE FROM log; INSERT INTO log VALUES (9)", url=URL, risk="write")
    assert "FOREIGN KEY" in error["message"] and "in statement 2" in error["message"]
    assert run_sql(wf.dir / "shop.db", "SELECT * FROM log") == [(4,), (5,)]


@pytest.mark.parametrize(
    ("query", "risk"),
    [
        ("DELETE FROM t", "read"),
        ("PRAGMA query_only = 0; DELETE FROM t", "read"),
        ("VACUUM INTO 'copy.db'", "read"),
        ("ATTACH 'copy.db' AS other", "write"),
        ("PRAGMA hard_heap_limit = 1", "write"),
    ],
)
def test_what_a_query_may_not_do(wf, shop, query, risk):
    assert "SQLite code" in failure(wf, query, risk=risk)["message"]
    assert len(shop("SELECT * FROM t")) == 2 and not wf.exists("copy.db")


def test_limits(wf, shop):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert failure(wf, endless.format("count(*)"), timeout="100ms")["kind"] == "timeout"
    assert "`max_output`" in failure(wf, endless.format("i"), max_output="9KB")["message"]
    with closing(sqlite3.connect(wf.dir / "shop.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in failure(wf, "DELETE FROM t", risk="write", timeout="100ms")["hint"]
    assert not wf.pending()


def test_a_lock_outlasts_another_steps_look_at_the_file(wf, shop):
    """The gate opens and closes the files that a call names, which ends a process's locks."""
    endless = """DELETE FROM t;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"""
    flow = json.loads(wf.read(write_flow(wf, endless, risk="write")))
    until_locked = "until [ -e shop.db-journal ]; do sleep .01; done"
    flow["tools"] += [
        {"name": "wait", "risk": "read", "shell": until_locked},
        {"name": "look", "risk": "read", "shell": ": >looked"},
    ]
    flow["tools"][-1]["params"] = {"path": {"type": "string", "format": "path"}}
    flow["steps"] += [
        {"id": "wait", "tool": "wait", "needs": []},
        {"tool": "look", "with": {"path": "shop.db"}, "needs": ["wait"]},
    ]
    wf.start(wf.write("flow.yaml", flow))
    wf.wait_until(lambda: wf.exists("looked"))
    with closing(sqlite3.connect(wf.dir / "shop.db", timeout=0)) as other:
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("BEGIN IMMEDIATE")


def test_parallel_writes_take_turns(wf, shop):
    insert, loop = "INSERT INTO t(name) VALUES (:n)", {"for_each": list(range(24))}
    output(wf, insert, {"n": "${{ item }}"}, step=loop, risk="write")
    assert shop("SELECT count(DISTINCT name), count(*) FROM t") == [(26, 26)]


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("sqlite:.wfrun/state.db", "wfrun's own state"),
        ("sqlite:link.db", "wfrun's own state"),
        ("sqlite:.wfrun/other.db", "state folder"),
        ("sqlite:typo.db", "cannot open 'typo.db'"),
        ("sqlite:///shop.db", "does not name one file"),
        ("sqlite::memory:", "does not name one file"),
        ("sqlite:flow.yaml", "not a database"),
    ],
)
def test_files_that_are_not_opened(wf, url, said):
    (wf.dir / "link.db").symlink_to(".wfrun/state.db")
    assert said in failure(wf, "DELETE FROM runs", url=url, risk="write")["message"]
    assert not wf.exists("typo.db")


def test_a_journal_cannot_have_another_file_deleted(wf, shop):
    """After a rollback, SQLite deletes the super-journal that the end of a journal names."""
    with closing(sqlite3.connect(wf.dir / "shop.db")) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("DELETE FROM t")
        journal = (wf.dir / "shop.db-journal").read_bytes()
    name = bytes(wf.write("notes.txt", "keep me"))
    trailer = struct.pack(">II", len(name), sum(name)) + journal[:8]
    wf.write("shop.db-journal", journal + bytes(4) + name + trailer)
    wf(write_flow(wf, "SELECT * FROM t"), code=None)
    assert wf.exists("notes.txt") and output(wf, "SELECT * FROM t")["count"] == 2


def test_a_tenant_has_its_own_file_and_no_others(wf, service):
    service.add(
        "count",
        """
        allow: [add]
        tools:
          - name: add
            risk: write
            sql:
              url: sqlite:own.db
              query: CREATE TABLE IF NOT EXISTS t(n); INSERT INTO t VALUES (1); SELECT n FROM t
        steps: [{id: a, tool: add}]
        outputs: {count: "${{ steps.a.output.count }}"}
        """,
    )
    service.start()
    ana, ben = service.client("ana"), service.client("ben")
    counts = [each.settled(each.start("count"))["outputs"]["count"] for each in (ana, ana, ben)]
    assert counts == [1, 2, 1]
    anas, bens = sorted(wf.dir.rglob("own.db"))
    bens.unlink()
    bens.symlink_to(anas)
    assert "another tenant's" in ben.settled(ben.start("count"), "failed")["error"]["message"]
    assert len(run_sql(anas, "SELECT * FROM t")) == 2


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_kill_at_any_write_leaves_the_row_once(wf, shop, mode):
    shop(f"PRAGMA journal_mode = {mode}")
    insert = "INSERT INTO t(name) VALUES ('new') RETURNING id"
    wf(write_flow(wf, insert, risk="write"))
    env = {"LD_PRELOAD": BUILD / "tests/write_faults.so", "WRITE_FAULT": "kill"}
    env |= {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
    sides = set()
    for write in range(1, 500, 1 if os.environ.get("WFRUN_CRASH_EVERYWHERE") else 3):
        shop("DELETE FROM t")
        fault = {"WRITE_FAULT_AT": write, "WRITE_FAULT_MARK": "mark"}
        if wf("flow.yaml", "--id", f"k{write}", env=env | fault, code=None).code != -signal.SIGKILL:
            break
        sides.add(len(shop("SELECT * FROM t")))
        assert wf("flow.yaml", "--id", f"k{write}").json["result"]["rows"] == [{"id": 1}]
        assert shop("SELECT * FROM t") == [(1, "new")]
    assert sides == {0, 1} and write < 490


CHECKED = """
secrets: [URL]
env: [WORD]
tools:
  - name: q
    risk: read
    params: {{status: string}}
    sql:
      url: {url}
      query: |
        SELECT id
        {rest}
steps: [{{tool: q, with: {{status: open}}}}]
"""


@pytest.mark.parametrize(
    ("rest", "mark", "said"),
    [
        ("FROM t WHERE a = :staus", ":staus", "there is no parameter 'staus'"),
        ("FROM t WHERE a = '${{ params.status }}'", "${{", "cannot hold an expression"),
        ("FROM t WHERE a LIKE '%:status%'", ":status", "inside quotes"),
        ("FROM t WHERE a = $1", "$1", "not how a parameter is written"),
        ("FROM t WHERE a = 'open", "'open", "never closed"),
        ("FROM t /* /* */", "/*", "never ends"),
        (", tags[1:status] FROM t", ":status", "the parameter or a column"),
        ("FROM t; commit; DELETE FROM t", "commit", "may not begin or end a transaction"),
    ],
)
def test_a_wrong_query_is_refused_at_its_place(wf, rest, mark, said):
    flow = wf.workflow(CHECKED.format(url="${{ secrets.URL }}", rest=rest))
    (found,) = wf("check", flow, "--json", code=2).json["diagnostics"]
    assert said in found["message"] and (found["line"], found["col"]) == (11, 9 + rest.index(mark))


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("postgresql://app:hunter22@db/shop", "does not come from `secrets`"),
        ("postgresql://db/shop?password=hunter22", "does not come from `secrets`"),
        ("postgresql://app:${{ env.WORD }}@db/shop", "does not come from `secrets`"),
        ("host=db password=hunter22", "does not come from `secrets`"),
        ("sqlite:${{ params.status }}.db", "could choose another database"),
        ("shop.db", "must start with"),
        ("mysql://db/shop", "must start with"),
    ],
)
def test_a_wrong_url_is_refused(wf, url, said):
    result = wf("check", wf.workflow(CHECKED.format(url=url, rest=", :status")), code=2)
    assert said in result.stderr and "hunter22" not in result.stderr


def test_it_shows_in_explain_the_schema_and_doctor(wf):
    flow = wf.workflow(CHECKED.format(url="postgres://app@db:5432/shop", rest="FROM t"))
    assert "does not use this parameter" in wf("check", flow).stderr
    assert "SQL on postgres://app@db:5432/shop" in wf("explain", flow).stdout
    assert "with :name for a parameter" in json.dumps(wf("schema").json)
    checks = {check["name"]: check["status"] for check in wf("doctor", "--json").json["checks"]}
    assert checks["sql"] == "ok"


def test_libpq_is_loaded_only_for_postgresql(wf, shop):
    def loads(url):
        flow = write_flow(wf, "SELECT 1", url=url)
        return "libpq" in wf(flow, env={"LD_DEBUG": "files"}, code=None).stderr

    assert loads(f"postgresql:///shop?host={wf.outside}") and not loads(URL)
