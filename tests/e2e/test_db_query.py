import sqlite3
from contextlib import closing

import pytest
from tool_calls import call, failure

SCHEMA = """
CREATE TABLE orders (id INTEGER, customer TEXT, total REAL, seal BLOB);
INSERT INTO orders VALUES (1, 'Ana', 9.5, x'00ff'), (9007199254740993, '李', NULL, NULL);
CREATE VIRTUAL TABLE notes USING fts5(body);
INSERT INTO notes VALUES ('late delivery');
"""


@pytest.fixture(autouse=True)
def shop(wf):
    with closing(sqlite3.connect(wf.dir / "shop.db")) as db:
        db.executescript("PRAGMA synchronous = OFF;" + SCHEMA)
    return wf.dir / "shop.db"


def query(wf, sql, **args):
    return call(wf, "db.query", path="shop.db", sql=sql, **args)


def refusal(wf, sql, **args):
    return failure(wf, "db.query", path="shop.db", sql=sql, **args)


def test_repeated_names_never_take_the_name_of_another_column(wf):
    out = query(wf, "SELECT 1 a, 2 a_2, 3 a, 4 a_2, 5 a")
    assert out["columns"] == ["a", "a_2", "a_3", "a_2_2", "a_4"]
    assert query(wf, "SELECT 1 a, 2 a, 3 a_2")["rows"] == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_rows_keep_their_types(wf):
    out = query(wf, "SELECT *, id FROM orders; -- all")
    assert out["columns"] == ["id", "customer", "total", "seal", "id_2"]
    assert [list(row.values()) for row in out["rows"]] == [
        [1, "Ana", 9.5, "00ff", 1],
        [9007199254740993, "李", None, None, 9007199254740993],
    ]


def test_an_infinite_number_is_text(wf):
    assert query(wf, "SELECT 1e999 a, -1e999 b")["rows"] == [{"a": "Infinity", "b": "-Infinity"}]


def test_values_are_bound(wf):
    sql = "SELECT id FROM orders WHERE customer = "
    assert query(wf, sql + "?", params=["Ana"])["rows"] == [{"id": 1}]
    assert query(wf, sql + ":who", params={"who": "x' OR '1'='1"})["rows"] == []
    sql_in = "SELECT id FROM orders WHERE id IN (SELECT value FROM json_each(?))"
    assert query(wf, sql_in, params=[[1, 2]])["count"] == 1
    assert "no value for :who" in refusal(wf, sql + ":who", params={"whom": "Ana"})
    assert "0 placeholders" in refusal(wf, sql + "'?'", params=["Ana"])


def test_virtual_tables_can_be_read(wf):
    assert query(wf, "SELECT body FROM notes WHERE notes MATCH 'late'")["count"] == 1
    assert query(wf, "PRAGMA table_info(orders)")["count"] == 4


def test_nothing_can_be_changed(wf, shop):
    before = shop.read_bytes()
    for sql in (
        "DELETE FROM orders",
        "WITH a AS (SELECT 1) UPDATE orders SET id = 0",
        "VACUUM INTO 'copy.db'",
        "ATTACH 'copy.db' AS other",
        "CREATE TEMP TABLE t (a)",
        "PRAGMA journal_mode = WAL",
    ):
        assert "may only read" in refusal(wf, sql), sql
    assert "exactly one statement" in refusal(wf, "SELECT 1; DROP TABLE orders")
    assert shop.read_bytes() == before and not wf.exists("copy.db")


def test_limits(wf):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
    out = query(wf, endless + "SELECT i FROM n", limit=3)
    assert (out["count"], out["truncated"]) == (3, True)
    assert not query(wf, "SELECT id FROM orders", limit=2)["truncated"]
    assert "time limit" in refusal(wf, endless + "SELECT count(*) FROM n", max_seconds=0.05)
    assert "limit of 64 MiB" in refusal(wf, "SELECT zeroblob(40000000)", limit=5)
    assert "limit of 1,000,000 rows" in refusal(wf, endless + "SELECT i FROM n")


def test_errors_say_what_there_is(wf):
    assert "orders(id, customer, total, seal)" in refusal(wf, 'SELECT "custmer" FROM orders')
    wf.write("a.csv", "a,b\n1,2\n" * 50)
    assert "data.query" in failure(wf, "db.query", path="a.csv", sql="SELECT 1")
    assert "No such file" in failure(wf, "db.query", path="none.db", sql="SELECT 1")
    assert not wf.exists("none.db")
