"""The `sql` backend against a real PostgreSQL: values, types, limits, errors and secrets."""

import json
import os
import signal
import socket

import pytest
from postgres import PASSWORD
from sql_tools import failure, output, row, write_flow

TYPES = [
    ("9223372036854775807", 2**63 - 1),
    ("(-9223372036854775808)::bigint", -(2**63)),
    ("19.90::numeric(10,2)", 19.9),
    ("0.30000000000000004", 0.30000000000000004),
    ("0.30000000000000005", "0.30000000000000005"),
    ("9007199254740993.00", 9007199254740993),
    ("9007199254740993.5", "9007199254740993.5"),
    ("12345678901234567890", "12345678901234567890"),
    ("1e-400", "0." + "0" * 399 + "1"),
    ("0.000", 0.0),
    ("'NaN'::numeric", "NaN"),
    ("'NaN'::float8", "NaN"),
    ("'-Infinity'::float4", "-Infinity"),
    ("0.1::float8 + 0.2", 0.30000000000000004),
    ("0.1::float4", 0.1),
    ("true", True),
    ("null::int", None),
    ("''", ""),
    ("'Grüße'", "Grüße"),
    ("'007'::varchar", "007"),
    ("date '2026-03-01'", "2026-03-01"),
    ("timestamp '2026-03-01 09:30:00.000001'", "2026-03-01T09:30:00.000001"),
    ("timestamptz '2026-03-01 00:30:00.25+01'", "2026-02-28T23:30:00.25Z"),
    ("timestamptz '1880-01-01 00:00Z'", "1880-01-01T00:00:00Z"),
    ("timestamptz '0001-01-01 00:00Z'", "0001-01-01T00:00:00Z"),
    ("timestamptz '0044-03-15 12:00Z BC'", "0044-03-15T12:00:00Z BC"),
    ("timestamptz '-infinity'", "-infinity"),
    ("interval '1 month 2 days 3.5 seconds'", "P1M2DT3.5S"),
    ("'\\x00ff'::bytea", "\\x00ff"),
    ("""'{"a": [1, null, "x\\"9"], "b": 1e2}'::json""", {"a": [1, None, 'x"9'], "b": 100.0}),
    (
        "'[123456789012345678901, 0.1234567890123456789, 1.50]'::jsonb",
        ["123456789012345678901", "0.1234567890123456789", 1.5],
    ),
    ("array[[1,2],[null,4]]", [[1, 2], [None, 4]]),
    ("array['NULL', null, '', 'a,\"b\\', '{}']", ["NULL", None, "", 'a,"b\\', "{}"]),
    ("'[0:1]={1.5,2}'::numeric[]", [1.5, 2]),
    ("'{}'::int[]", []),
    ("array[timestamptz '2026-07-01 12:00Z']", ["2026-07-01T12:00:00Z"]),
    ("""array['{"a": 1}'::jsonb]""", [{"a": 1}]),
    ("array[box '(1,1),(0,0)', box '(2,2),(0,0)']", ["(1,1),(0,0)", "(2,2),(0,0)"]),
    ("array['open'::state]", ["open"]),
    ("array[5::cents]", [5]),
    ("'1 2'::int2vector", "1 2"),
]


def test_types_are_exact_whatever_the_servers_settings(wf, postgres):
    pg = postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    wf.env["DATABASE_URL"] = pg.url
    settings = [
        "DateStyle = 'German, DMY'",
        "TimeZone = 'America/St_Johns'",
        "IntervalStyle = postgres_verbose",
        "extra_float_digits = -3",
        "bytea_output = escape",
        "standard_conforming_strings = off",
    ]
    pg.run("CREATE TYPE state AS ENUM ('open'); CREATE DOMAIN cents AS bigint")
    pg.run("".join(f"ALTER DATABASE {pg.name} SET {setting};" for setting in settings))
    got = row(wf, "SELECT " + ", ".join(f"{sql} AS c{i}" for i, (sql, _) in enumerate(TYPES)))
    assert [(sql, repr(value)) for (sql, _), value in zip(TYPES, got.values(), strict=True)] == [
        (sql, repr(value)) for sql, value in TYPES
    ]
    # The query means what it means in psql.
    assert row(wf, "SELECT (timestamptz '2026-03-01 01:00Z')::date a, date '01/02/2026' b") == {
        "a": "2026-02-28",
        "b": "2026-02-01",
    }
    assert "22P05" in failure(wf, "SELECT :text", {"text": "日本"})["message"]


def test_values_are_only_bound(wf, pg):
    pg.run("CREATE TABLE notes(text text, tags text[], doc jsonb, docs jsonb[], big bigint)")
    args = {
        "text": "'); DROP TABLE notes; -- :tags $1 \\",
        "tags": ['a"b', "c\\", "NULL", None, "{x,y}", ""],
        "doc": [1, {"a": None}],
        "docs": [[1], "s"],
        "big": 2**63 - 1,
    }
    insert = "INSERT INTO notes VALUES (:text, :tags, :doc, :docs, :big) RETURNING *"
    assert row(wf, insert, args, risk="write") == args
    assert pg.rows("SELECT * FROM notes") == [args]
    assert "NUL" in failure(wf, "SELECT :text", {"text": "a\0b"})["message"]


def test_a_value_works_where_its_literal_would(wf, pg):
    pg.run("CREATE TABLE t(id int, name varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    params = {"n": "integer", "x": "number", "yes": "boolean"}
    params |= {"name": {"type": "string", "optional": True}, "names": {}, "none": {}}
    query = """SELECT :n AS n, :x / 2 AS half, :yes AS yes, date '2026-03-10' - :n AS day,
        (SELECT count(*) FROM t WHERE :name IS NULL OR name = :name) AS unfiltered,
        (SELECT min(id) FROM t WHERE name IN (:names)) AS among,
        (SELECT min(id) FROM t WHERE name = ANY(:names)) AS by_any,
        (SELECT min(id) FROM t WHERE name NOT IN (:names)) AS beside,
        (SELECT count(*) FROM t WHERE id IN (:none)) AS in_nothing"""
    args = {"n": 7, "x": 3, "yes": True, "names": ["b", "z"], "none": []}
    assert list(row(wf, query, args, params=params).values()) == [
        *(7, 1.5, True, "2026-03-03"),
        *(2, 2, 2, 1, 0),
    ]
    assert row(wf, "SELECT id / :n AS k FROM t GROUP BY id / :n", {"n": 5}) == {"k": 0}
    once = "INSERT INTO t(name) SELECT :a WHERE NOT EXISTS (SELECT FROM t WHERE name = :a)"
    assert output(wf, once, {"a": "c"}, risk="write") == {"columns": [], "rows": [], "count": 1}


def test_colons_that_are_not_parameters(wf, pg):
    query = r"""SELECT :n::text AS "a:b", ':x;''' AS b, E'\':x' AS c, -- :x; '
        $$:x;$$ AS d, $q$ $$ :x $q$ AS e, /* :x /* :y */ ; */ (array[5,6,7])[lo:hi] AS f,
        (array[5,6,7])[:n : 3] AS g, array[:n,:n] AS h, make_interval(days := :n) AS i,
        '{"k":1}'::jsonb ? 'k' AS j FROM (SELECT 1 AS lo, 2 AS hi) bounds;"""
    assert list(row(wf, query, {"n": 2}).values()) == [
        *("2", ":x;'", "':x", ":x;", " $$ :x "),
        *([5, 6], [6, 7], [2, 2], "P2D", True),
    ]


def test_columns(wf, pg):
    assert row(wf, "SELECT 1 id, 2 id, 3 id_2, 4 id") == {"id": 1, "id_3": 2, "id_2": 3, "id_4": 4}
    assert output(wf, "SELECT 1 AS a WHERE false") == {"columns": ["a"], "rows": [], "count": 0}
    assert output(wf, "SELECT 1 AS a", returns={"type": "array"}) == [{"a": 1}]
    twice = failure(wf, """SELECT '{"k": 1, "k": 2}'::json AS doc""")
    assert "row 1, column 'doc'" in twice["message"] and "::text" in twice["hint"]


@pytest.mark.parametrize(
    ("query", "sqlstate"),
    [
        ("WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone", "25006"),
        ("SELECT wipe()", "25006"),
        ("SET TRANSACTION READ WRITE; DELETE FROM t", "25001"),
    ],
)
def test_a_read_changes_nothing(wf, pg, query, sqlstate):
    pg.run("""CREATE TABLE t AS SELECT 1 AS id;
        CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM t'""")
    assert f"SQLSTATE {sqlstate}" in failure(wf, query)["message"]
    assert pg.rows("SELECT * FROM t") == [{"id": 1}]


def test_statements_are_one_transaction(wf, pg):
    setup = """SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
        CREATE TABLE t(id int UNIQUE DEFERRABLE INITIALLY DEFERRED CHECK (id > 0));
        CREATE FUNCTION one() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
        INSERT INTO t VALUES (one()); SELECT current_setting('transaction_isolation') AS level"""
    assert row(wf, setup, risk="write") == {"level": "serializable"}
    add = "INSERT INTO t VALUES (2); INSERT INTO t VALUES (:id) RETURNING id"
    second = failure(wf, add, {"id": -1}, risk="write")["message"]
    assert "(SQLSTATE 23514), in statement 2. Failing row contains (-1)" in second
    assert "at COMMIT: duplicate key" in failure(wf, add, {"id": 1}, risk="write")["message"]
    strings = {"type": "array", "items": {"type": "string"}}
    assert "rolled back" in failure(wf, add, {"id": 3}, risk="write", returns=strings)["message"]
    assert failure(wf, add, {"id": 3}, risk="write", max_output=5)["kind"] == "output"
    assert pg.rows("SELECT * FROM t") == [{"id": 1}] and not wf.pending()


def test_an_error_has_its_place_in_the_query_as_written(wf, pg):
    query = "SELECT 1;\nSELECT 'é' IN (:long_name), nothing_there FROM pg_class"
    assert failure(wf, query, {"long_name": ["a"]})["message"] == (
        'q: column "nothing_there" does not exist (SQLSTATE 42703), at line 2, column 29 of the '
        "query: nothing_there FROM pg_class"
    )
    assert "COPY" in failure(wf, "COPY (SELECT 1) TO STDOUT")["message"]
    assert "cast" in failure(wf, "SELECT unnest(:ids)", {"ids": [1]})["hint"]


@pytest.mark.parametrize(
    "query",
    ["SELECT repeat('x', 1000), generate_series(1, 1000000000)", "SELECT repeat('x', 100000000)"],
)
def test_a_huge_result_is_refused_before_it_is_held(wf, pg, query):
    flow = write_flow(wf, query, max_output="1MiB")
    result = wf(flow, code=1, prefix=["/usr/bin/time", "-o", "peak", "-f", "%M"])
    assert "larger than its `max_output` of 1 MiB" in result.stderr
    assert int(wf.lines("peak")[-1]) < (70_000 if os.environ.get("WFRUN_SANITIZED") else 25_000)


def test_a_large_result_is_whole(wf, pg):
    got = output(wf, "SELECT generate_series(1, 20000) AS n")
    assert [item["n"] for item in got["rows"]] == list(range(1, 20001))


@pytest.mark.parametrize("end", ["timeout", signal.SIGINT, signal.SIGKILL])
def test_the_server_stops_when_the_call_does(wf, pg, end):
    def is_running():
        return pg.rows(f"""SELECT FROM pg_stat_activity
            WHERE datname = '{pg.name}' AND wait_event = 'PgSleep'""")

    if end == "timeout":
        error = failure(wf, "SELECT pg_sleep(600)", risk="write", timeout="500ms")
        assert error["kind"] == "timeout" and not is_running() and not wf.pending()
        return
    process = wf.start(write_flow(wf, "SELECT pg_sleep(600)", timeout="10m"))
    wf.wait_until(is_running)
    process.signal(end)
    process.wait(None)
    wf.wait_until(lambda: not is_running())


def test_a_connection_is_reused_and_keeps_nothing(wf, pg):
    query = """CREATE TEMP TABLE mine(n int); SELECT pg_backend_pid() AS pid, :n AS n,
        current_setting('work_mem') AS was, set_config('work_mem', '77MB', false)"""
    loop = {"for_each": list(range(20)), "max_parallel": 1}
    results = output(wf, query, {"n": "${{ item }}"}, step=loop, risk="write")
    assert len({each["rows"][0]["pid"] for each in results}) == 1
    assert {each["rows"][0]["was"] for each in results} == {"4MB"}


def test_a_connection_that_died_while_idle_is_replaced(wf, pg):
    flow = json.loads(wf.read(write_flow(wf, "SELECT pg_backend_pid() AS pid")))
    hold = {
        "name": "hold",
        "risk": "write",
        "shell": ": >held; until [ -e go ]; do sleep .02; done",
    }
    flow["tools"].append(hold)
    flow["steps"] += [{"tool": "hold"}, {"id": "again", "tool": "q"}]
    wf.write("flow.yaml", flow)
    process = wf.start("flow.yaml", "--allow", "hold", "--json")
    wf.wait_until(lambda: wf.exists("held"))
    ended = pg.run(f"""SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity
        WHERE datname = '{pg.name}' AND application_name = 'wfrun'""")
    wf.write("go")
    assert ended == "t" and process.wait().statuses["again"] == "succeeded"


def assert_hidden(wf, password, *results):
    stored = [path.read_bytes() for path in (wf.dir / ".wfrun").rglob("*") if path.is_file()]
    assert stored and not any(password.encode() in data for data in stored)
    assert not any(password in result.stdout + result.stderr for result in results)


@pytest.mark.parametrize("source", ["secrets", "env"])
@pytest.mark.parametrize(
    ("userinfo", "options", "said"),
    [
        (f"app:{PASSWORD}", "", None),
        ("app", f"?password={PASSWORD}", None),
        (f"app:{PASSWORD}x", "", "password authentication failed"),
        (f"app:x@{PASSWORD}", "", "malformed"),
        (f"app:{PASSWORD}/x", "", "malformed"),
        (f"app:{PASSWORD}%zz", "", "malformed"),
        (f"app:x?#{PASSWORD}", "", "password authentication failed"),
    ],
)
def test_the_password_is_shown_nowhere(wf, postgres, source, userinfo, options, said):
    host = str(postgres.folder).replace("/", "%2F")
    wf.env["URL"] = f"postgresql://{userinfo}@{host}/postgres{options}"
    wf.workflow(f"""
        {source}: [URL]
        tools:
          - {{name: q, risk: write, sql: {{url: "${{{{ {source}.URL }}}}", query: SELECT 1}}}}
        steps: [{{tool: q}}]
    """)
    waiting = wf("flow.yaml", "--id", "r1", code=3)
    asked = wf("pending", "--json")
    assert "SELECT 1" in asked.stdout
    ended = wf("resume", "r1", "--allow", "q", code=1 if said else 0)
    assert (said or "") in ended.stderr
    shown = [wf("explain", "flow.yaml"), wf("show", "r1", "--json"), wf("logs", "r1")]
    assert_hidden(wf, PASSWORD, waiting, asked, ended, *shown)


def test_a_password_of_its_own_may_hold_anything(wf, postgres):
    wf.env["WORD"] = word = "p@ss/w0rd?#%&:x"
    postgres.admin(f"CREATE USER odd PASSWORD '{word}'")
    host = str(postgres.folder).replace("/", "%2F")
    result = wf.flow(f"""
        secrets: [WORD]
        tools:
          - name: q
            risk: read
            sql:
              url: postgresql+psycopg://odd:${{{{ secrets.WORD }}}}@{host}/postgres
              query: SELECT current_user AS who
        steps: [{{id: a, tool: q}}]
        outputs: {{who: "${{{{ steps.a.output.rows[0].who }}}}"}}
    """)
    assert result.json == {"who": "odd"}
    assert_hidden(wf, word, result)


def test_a_server_that_is_down_is_a_definite_failure(wf):
    error = failure(wf, "SELECT 1", url=f"postgresql:///shop?host={wf.outside}", risk="write")
    assert "cannot connect to PostgreSQL" in error["message"] and not wf.pending()


def test_a_server_that_never_answers(wf):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/shop"
        error = failure(wf, "SELECT 1", url=url, risk="write", timeout="200ms")
    assert error["kind"] == "timeout" and "did not answer" in error["hint"] and not wf.pending()


def test_a_recorded_run_is_tested_without_the_database(wf, pg):
    wf(write_flow(wf, "CREATE TABLE t AS SELECT 5 AS n; TABLE t", risk="write"), "--id", "r1")
    wf("record", "r1")
    assert PASSWORD not in wf.read("flow.test.yaml")
    wf("test", "flow.test.yaml", env={"DATABASE_URL": None})
    wf.edit("flow.yaml", "steps.call.output", "steps.call.output.count")
    wf("test", "flow.test.yaml", code=1, env={"DATABASE_URL": None})
