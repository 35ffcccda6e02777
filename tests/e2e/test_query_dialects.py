"""SQL written for PostgreSQL or DuckDB gives their answer, or an error that says what to write."""

import json
import statistics
import subprocess

import pytest
from places import BUILD

ORDERS = """id,day,at,name,price,zip,paid
1,31/01/2024,2024-01-31 10:30,Émile,1.10,00501,true
2,01/02/2024,2024-02-01,Ann,2.50,10001,false
3,29/02/2024,2024-02-29 23:59:59,ÜBER,10.00,10001,true
"""


@pytest.fixture
def ask(tmp_path):
    """The values of all rows, or the error."""

    def run(sql, params=(), table=ORDERS):
        (tmp_path / "t.csv").write_text(table)
        done = subprocess.run(
            [BUILD / "wfkernel", "data.query"],
            input=json.dumps({"path": "t.csv", "sql": sql, "params": params}),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            return done.stdout + done.stderr
        return [value for row in json.loads(done.stdout)["rows"] for value in row.values()]

    return run


def test_a_date_is_compared_as_a_date_however_it_is_spelt(ask):
    for condition, ids in {
        "at = '2024-02-01'": [2],
        "at <= '2024-02-01'": [1, 2],
        "'2024-02-01' < d.at": [3],
        "at >= '2024-02-29T10:00:00Z'": [3],
        "at >= '2024-02-01T00:00:00.000Z'": [2, 3],
        "at IN ('2024-01-31 10:30', '1 Feb 2024')": [1, 2],
        "at NOT BETWEEN '2024-01' AND '2024-02-01'": [3],
        "day >= '2024-02-01 00:00:00'": [2, 3],
        "day < '2024-02-01 00:00:01'": [1, 2],
        "day >= '2024-2-1'": [2, 3],
        "day = '31/01/2024'": [1],
        "day = '20240229'": [3],
        "date_trunc('month', at) = '2024-02-01 00:00:00'": [2, 3],
        "at < '2024-02-01' || ' 12:00'": [1, 2],
        "at LIKE '2024-02%' AND day <> '' AND day >= '2024'": [2, 3],
    }.items():
        assert ask(f"SELECT id FROM data d WHERE {condition}") == ids, condition
    assert ask("SELECT id FROM data WHERE at <= ? AND id > ?", ["2024-02-01", 1]) == [2]


def test_a_late_time_of_day_changes_no_comparison(ask):
    table = "day\n" + "2024-02-01\n" * 30000 + "2024-02-02 09:00\n"
    assert ask("SELECT count(*) FROM data WHERE day = '2024-02-01'", table=table) == [30000]


def test_what_sqlite_would_misread_or_lacks_says_what_to_write(ask):
    for result, advice in {
        "CAST(at AS DATE)": "date(x)",
        "CAST(name AS STRING)": "AS TEXT",
        "CAST(id AS DECIMAL) / 2": "AS REAL",
        "CAST(price AS NUMERIC(9, 1))": "round(",
        "day + 1": "'-30 days'",
        "current_date - 30": "'-30 days'",
        "max(day) - min(day)": "julianday",
        "lag(at) OVER (ORDER BY id) - 1": "julianday",
        "(SELECT max(day) FROM data) - 7": "julianday",
        "(SELECT b - a FROM (SELECT min(day) a, max(day) AS b FROM data))": "julianday",
        "median(day)": "julianday",
        "day = '2024-02'": "whole period",
        "day > 2024": "in quotes",
        "day > '01/02/2024'": "two ways",
        "strftime(day, '%Y')": "comes first",
        "strftime('%b', day)": "a format may have",
        "date(day, '-1 week')": "'-7 days'",
        "paid = true": "= 'true'",
        "count(*) FILTER (WHERE id > 0 AND NOT paid)": "= 'true'",
        "zip = 00501": "in quotes",
        "price % 1": "mod(",
        "regexp(name, '^A')": "x REGEXP",
        "day::date": "date(x)",
        "day > DATE '2024-01-01'": "plain text",
        "day - INTERVAL '3 days'": "'-30 days'",
        "EXTRACT(year FROM day)": "strftime",
        "Year(day)": "strftime",
        "left(name, 2)": "substr(",
        "name ILIKE 'a%'": "lower(x) LIKE",
        "percentile_cont(0.5) WITHIN GROUP (ORDER BY price)": "percentile_cont(x, 0.9)",
        "DISTINCT ON (zip) id": "row_number()",
        "nme": "the tables are",
        "left(name": "substr(",
    }.items():
        assert advice in ask(f"SELECT {result} FROM data"), result


def test_sound_sqlite_is_left_alone(ask):
    for sql, want in {
        "SELECT julianday(max(day)) - julianday(min(day)) FROM data": [29],
        "SELECT day + 1 FROM (SELECT strftime('%d', day) day FROM data LIMIT 1)": [32],
        "WITH t(day) AS (SELECT id FROM data WHERE day < '2024-02') SELECT day * 2 FROM t": [2],
        "SELECT id FROM data WHERE 'B' BETWEEN 'A' AND name AND paid IS NOT name": [1, 3],
        "SELECT coalesce(at, '1900-01-01') = '1900-01-01' FROM data WHERE id = 1": [0],
        "SELECT CASE 'Ann' WHEN name THEN 1 END FROM data": [None, 1, None],
        "SELECT date(86400, 'unixepoch', 'start of month', '+1 day')": ["1970-01-02"],
        "SELECT id FROM data WHERE zip = 10001 AND name REGEXP ('^A')": [2],
    }.items():
        assert ask(sql) == want, sql


def test_letter_case_changes_in_all_alphabets(ask):
    assert ask("SELECT lower(name) FROM data") == ["émile", "ann", "über"]
    assert ask("SELECT upper('zoë 北@[`{'), upper(''), upper(NULL)") == ["ZOË 北@[`{", "", None]


def test_a_moving_deviation_forgets_a_large_value(ask):
    numbers = [5.25, 987654321.99, 9.99, 9.99, 9.99, 10.01]
    table = "x\n" + "".join(f"{number}\n" for number in numbers)
    found = ask("SELECT stddev(x) OVER (ROWS 2 PRECEDING) FROM data", table=table)
    assert found[-2:] == [0, pytest.approx(statistics.stdev(numbers[-3:]), rel=1e-9)]
