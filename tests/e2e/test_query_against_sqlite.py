"""Seeded random queries give what plain SQLite gives, row for row, whichever plan takes them.

Amounts are in quarters, which doubles add exactly. QUERY_SEEDS sets how many batches run, and
QUERY_ROWS the size of the table.
"""

import csv
import json
import os
import random
import re
import sqlite3
import subprocess

import pytest
from places import BUILD

COLUMNS = "id INTEGER, day TEXT, region TEXT, item TEXT, qty INTEGER, amount REAL, shop INTEGER"
SHOPS = "shop INTEGER, city TEXT, rate REAL, item TEXT"
NUMBERS, TEXTS = ["id", "qty", "amount", "shop"], ["day", "region", "item"]
REGIONS = ["north", "North", "south", "north-east", "north-eastern", "é", "it's", None]
ITEMS = ["a", "ab", "b, c", 'd "e"', "7", "07x", "z" * 300, "z" * 301, None]


def sales(rand, count, late):
    """`late` rows at the end have the only fractions and times, so the first guess is wrong."""

    def maybe(value):
        return None if rand.random() < 0.05 else value

    for i in range(count):
        plain = late and i < count - late
        day = f"2025-{rand.randint(1, 3):02}-{rand.randint(1, 9):02}"
        clock = " 00:00:00" if plain else " 09:30:00"
        yield (
            i + 1,
            maybe(day + clock if late else day),
            rand.choice(REGIONS),
            rand.choice(ITEMS),
            maybe(rand.randint(-3, 9)),
            maybe(rand.randint(-400, 4000) / (1 if plain else 4)),
            maybe(rand.choice([rand.randint(1, 30), 10**12 + rand.randint(1, 2)])),
        )


def shops(rand):
    for _ in range(40):
        shop = rand.choice([*range(5, 40), 10**12 + 1, None])
        city = rand.choice(["Oslo", "Rome", "Lima", None])
        yield shop, city, rand.randint(1, 9) / 2, rand.choice(ITEMS)


def add_table(db, folder, name, columns, rows):
    rows = list(rows)
    db.execute(f"CREATE TABLE {name} ({columns})")
    db.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", rows)
    with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(column.split()[0] for column in columns.split(","))
        for row in rows:
            writer.writerow(v.removesuffix(" 00:00:00") if isinstance(v, str) else v for v in row)


class Queries:
    def __init__(self, rand, has_times):
        self.rand, self.pick, self.params, self.prefix = rand, rand.choice, {}, ""
        # Plain SQLite compares dates as text, which is right only where both are spelt alike.
        self.days = ["2025-02-05 09:30:00", "2025-02-05" + " 00:00:00" * has_times, ""]

    def maybe(self, text, share=0.5):
        return text if self.rand.random() < share else ""

    def some(self, make, most=2):
        return [make() for _ in range(self.rand.randint(1, most))]

    def name(self, names=NUMBERS + TEXTS):
        return self.prefix + self.pick(["{}", "{}", '"{}"', "[{}]"]).format(self.pick(names))

    def constant(self, numeric, column):
        value = self.pick(
            [0, 3, -1, 7, 250.25, 1e12, 20]
            if numeric == (self.rand.random() < 0.93)
            else ["north", "north-east", "north-easter", "it's", "2025-02-05", "7", "", "z" * 300]
        )
        value = self.pick(self.days) if "day" in column else value
        if self.rand.random() < 0.2:
            key = f"p{len(self.params)}"
            self.params[key] = value
            return f":{key}"
        return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else str(value)

    def condition(self):
        numeric = self.rand.random() < 0.6
        column = self.name(NUMBERS if numeric else TEXTS)
        a, b = self.constant(numeric, column), self.constant(numeric, column)
        sign, no = self.pick(["<", "<=", ">", ">=", "=", "<>", "!=", "=="]), self.maybe("NOT", 0.3)
        usual = [f"{column} {sign} {a}"] * 6
        usual += [f"{column} {no} IN ({a}, {b})", f"{column} IS {no} NULL"]
        usual += [f"{column} {no} BETWEEN {a} AND {b}", f"{column} IS NOT NULL"]
        odd = [f"NOT {column} {sign} {a}", f"{column} {sign} {a} + 1", f"{column} IN ({a}, NULL)"]
        odd += [f"{column} > {a} OR {self.name()} IS NULL", f"{column} LIKE 'n%'"]
        odd += [f"{column} = {a} COLLATE NOCASE", f"{column} < {self.name()}", f"{column} NOT NULL"]
        odd += [f"CASE WHEN {column} > {a} AND {column} < {b} AND 1 THEN 0 ELSE 1 END"]
        odd += [f"1 BETWEEN 0 AND {column} > {a}", f"{column} IS NOT DISTINCT FROM {a}"]
        return self.pick(usual if self.rand.random() < 0.8 else odd)

    def where(self):
        return self.maybe(" WHERE " + " AND ".join(self.some(self.condition)), 0.6)

    def order(self, names=NUMBERS + TEXTS):
        nulls = self.maybe(self.pick([" NULLS FIRST", " NULLS LAST"]), 0.15)
        return self.name(names) + self.pick(["", " ASC", " DESC", " DESC"]) + nulls

    def limit(self):
        return self.pick(
            [" LIMIT 1", " LIMIT 25", " LIMIT 5 OFFSET 30", " LIMIT 30, 5", " LIMIT 0"]
        )

    def aggregate(self):
        add, x, y = self.pick(["sum", "avg", "total", "SUM"]), self.name(NUMBERS), self.name()
        small = self.name(["qty", "amount"])
        return self.pick(
            [
                *["count(*)", f"{add}({small})", f"count({y})"] * 2,
                f"{add}({small} * {self.name(['qty'])})",
                f"{self.pick(['min', 'max'])}({self.pick([x, y, f'-{x}'])})",
                f"count(DISTINCT {y})",
                f"count(nullif({y}, 3))",
                f"round({add}({small} + 1) / 3, 2) /* a remark */",
                f"sum(CASE WHEN {self.condition()} THEN 1 ELSE 0 END)",
                f"max({add}({small}), 5)",
                f"sum(DISTINCT {small})",
                f"count(*) FILTER (WHERE {self.condition()})",
                f"sum(sum({small})) OVER ()",
            ]
        )

    def group(self, more):
        plain = self.name(["day", "region", "item", "qty", "shop"])
        odd = [f"substr({self.name(['day'])}, 1, 7)", f"lower({plain})", f"{plain} COLLATE NOCASE"]
        return self.pick([plain, plain, plain, self.pick(odd), *more])

    def grouping(self, source="data", groups=(), figures=()):
        keys = self.some(lambda: self.group(groups)) if self.rand.random() < 0.85 else []
        aliases = ["", "", " AS amount", " qty", " AS 'x'"]
        results = [self.pick([self.aggregate(), self.aggregate(), *figures]) for _ in range(3)]
        results = [r + self.pick(aliases) for r in results[: self.rand.randint(1, 3)]]
        if source == "data" and self.rand.random() < 0.2:
            results.append(self.name())
        terms = [self.pick([key, str(i + 1)]) for i, key in enumerate(keys)]
        sql = f"SELECT {', '.join(keys + results)} FROM {source}{self.where()}"
        if keys:
            sql += " GROUP BY " + ", ".join(terms) + self.maybe(" HAVING count(*) > 3", 0.2)
        order = self.pick(["count(*) DESC", "1 DESC", str(len(keys) + 1)])
        return sql + self.maybe(f" ORDER BY {order}", 0.4) + self.maybe(self.limit(), 0.2)

    def rows(self):
        results = self.pick(["*", "id, amount", "-id AS amount, qty", "-qty qty, day AS id", "id"])
        order = [self.pick([self.order(), self.order(), "1 DESC"]), *self.some(self.order)]
        order = " ORDER BY " + ", ".join(order[: self.rand.randint(1, 2)])
        distinct = self.maybe("DISTINCT ", 0.1)
        rest = self.where() + self.maybe(order, 0.85) + self.limit()
        return f"SELECT {distinct}{results} FROM data{rest}"

    def distinct(self):
        order = self.maybe(f" ORDER BY {self.order()}")
        return f"SELECT DISTINCT {self.group([])}, qty > 2 FROM data{self.where()}{order}"

    def window(self):
        over = self.maybe("PARTITION BY " + ", ".join(self.some(self.name)), 0.7)
        over += self.maybe(" ORDER BY " + ", ".join(self.some(self.order)), 0.8)
        frames = ["", "", " ROWS UNBOUNDED PRECEDING", " ROWS 0 PRECEDING", " ROWS 3 PRECEDING"]
        frames += [f" ROWS BETWEEN 2 PRECEDING AND {end}" for end in ("CURRENT ROW", "1 FOLLOWING")]
        calls = ["row_number()", "rank()", "dense_rank()", "count(*)", "count(item)", "sum(amount)"]
        calls += ["sum(qty)", "avg(amount)", "total(qty * amount)", "lag(day)"]
        made = self.some(lambda: f"{self.pick(calls)} OVER ({over}{self.pick(frames)})")
        named = self.maybe(f" WINDOW w AS ({over})", 0.3)
        first = f"{self.pick(calls)} OVER w" if named else made.pop()
        results = ", ".join([self.pick(["id", "id, region", "*"]), f"{first} AS v", *made])
        inner = f"SELECT {results} FROM data{self.where()}{named}"
        return self.pick(
            [
                f"{inner} LIMIT 400",
                f"{inner} ORDER BY v DESC LIMIT 100",
                f"SELECT * FROM ({inner}) WHERE id % 37 = 0",
                f"WITH t AS ({inner}) SELECT count(*), max(v) FROM t JOIN shops ON id = shops.shop",
            ]
        )

    def join(self):
        self.prefix = "d."
        key = self.pick(["shop", "shop", "item"])
        on = self.pick([f"USING ({key})", f"ON d.{key} = s.{key}", "ON s.rate = d.qty"])
        on += self.maybe(" AND s.rate > 2", 0.2 if "ON" in on else 0)
        kind = self.pick(["JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN"])
        source = self.pick([f"data d {kind} shops AS s {on}", f"shops s {kind} data d {on}"])
        if self.rand.random() < 0.75:
            figures = ["sum(d.qty * rate)", "count(city)", f"count(DISTINCT s.{key})", "max(rate)"]
            return self.grouping(source, ["city", "s.city", "city", "rate"], figures)
        return f"SELECT id, city, rate FROM {source}{self.where()} ORDER BY 1, 2, 3 LIMIT 300"

    def nested(self):
        return self.pick(
            [
                f"SELECT * FROM ({self.grouping()}) LIMIT 300",
                f"WITH t AS ({self.rows()}) SELECT count(*) FROM t, t AS u",
                f"SELECT count(*) FROM data{self.where()} UNION ALL SELECT count(*) FROM data",
                f"SELECT city FROM shops WHERE shop IN (SELECT shop FROM data{self.where()})",
                f"SELECT max(rowid), count(*) FROM data{self.where()}",
            ]
        )

    def any(self):
        self.params, self.prefix = {}, ""
        forms = [self.grouping, self.window, self.join, self.rows] * 3 + [
            self.distinct,
            self.nested,
        ]
        sql = self.pick(forms)()
        return sql, {key: self.params[key] for key in re.findall(r":(p\d+)", sql)}


@pytest.mark.parametrize("seed", range(int(os.environ.get("QUERY_SEEDS", "3"))))
def test_random_queries(tmp_path, seed):
    rand, db = random.Random(seed), sqlite3.connect(":memory:")
    count = int(os.environ.get("QUERY_ROWS", "3000"))
    add_table(db, tmp_path, "data", COLUMNS, sales(rand, count, late=seed % 3 == 2 and 20))
    add_table(db, tmp_path, "shops", SHOPS, shops(rand))
    queries = Queries(rand, has_times=seed % 3 == 2)
    env = {**os.environ, "WFKERNEL_THREADS": "831"[seed % 4 % 3]}
    args = {"path": "data.csv", "tables": {"shops": "shops.csv"}}
    for _ in range(60):
        sql, params = queries.any()
        cursor = db.execute(sql, params)
        done = subprocess.run(
            [BUILD / "wfkernel", "data.query"],
            input=json.dumps({**args, "sql": sql, "params": params}),
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{sql}\n{done.stderr}"
        output = json.loads(done.stdout)
        assert [tuple(row.values()) for row in output["rows"]] == cursor.fetchall(), sql
        for ours, (theirs, *_) in zip(output["columns"], cursor.description, strict=True):
            assert ours in (theirs, *(f"{theirs}_{n}" for n in (2, 3, 4))), sql
