"""A real PostgreSQL of a test's own, which listens only on a socket in a private folder.

    def test_counts(wf, pg):
        pg.run("CREATE TABLE orders(id int); INSERT INTO orders VALUES (7)")
        ...  # a workflow with url: ${{ secrets.DATABASE_URL }}
        assert pg.rows("SELECT id FROM orders") == [{"id": 7}]

The user `app` owns the database, has a password, and is no superuser.
"""

import itertools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

from driver import wait_until

PASSWORD = "plum-Tr33-9041"
SETTINGS = """
listen_addresses = ''
fsync = off
shared_buffers = 16MB
autovacuum = off
"""
NUMBERS = itertools.count(1)
ACCESS = "local all postgres trust\nlocal all all password\n"
# The server refuses to run as root.
AS_OWNER = {"user": "postgres", "group": "postgres"} if os.getuid() == 0 else {}


def program(name):
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    path = found[-1] if found else shutil.which(name)
    assert path, "PostgreSQL is not installed; `make test` installs it"
    return path


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name
        self.url = self.url_through(server.folder)

    def url_through(self, folder):
        return f"postgresql://app:{PASSWORD}@{quote(str(folder), safe='')}/{self.name}"

    def psql(self, user="app"):
        """The command, to which SQL goes on stdin."""
        target = f"host={self.server.folder} dbname={self.name} user={user} password={PASSWORD}"
        return [program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", f"{target} client_encoding=UTF8"]

    def run(self, sql, user="app"):
        """Runs statements, and returns what they print."""
        done = subprocess.run(self.psql(user), input=sql, encoding="utf-8", capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def rows(self, select):
        return json.loads(self.run(f"SELECT coalesce(json_agg(t), '[]') FROM ({select}) t"))


class Postgres:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="wfrun-pg-"))
        self.shared = None
        self.data = self.folder / "data"
        self.socket = self.folder / ".s.PGSQL.5432"
        if AS_OWNER:
            shutil.chown(self.folder, **AS_OWNER)
        self.as_owner(program("initdb"), "-N", "-Upostgres", "-EUTF8", "--no-locale", self.data)
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(SETTINGS)
        (self.data / "pg_hba.conf").write_text(ACCESS)
        self.start()
        self.admin(f"CREATE USER app PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def as_owner(self, *argv):
        done = subprocess.run(argv, cwd=self.folder, capture_output=True, text=True, **AS_OWNER)
        assert done.returncode == 0, done.stderr

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as file:
            argv = [program("postgres"), "-D", self.data, "-k", self.folder, "-p", "5432"]
            self.process = subprocess.Popen(argv, cwd=self.folder, stderr=file, **AS_OWNER)

        def is_ready():
            assert self.process.poll() is None, log.read_text()
            status = self.data / "postmaster.pid"
            words = status.read_text().split() if status.exists() else []
            return words[:1] == [str(self.process.pid)] and words[-1] == "ready"

        wait_until(is_ready, "PostgreSQL")

    def stop(self, how=signal.SIGINT):
        """SIGINT is a clean shutdown, and SIGQUIT a crash."""
        self.process.send_signal(how)
        self.process.wait()

    def admin(self, sql):
        return Database(self, "postgres").run(sql, user="postgres")

    def empty_database(self):
        """The same one each time, which costs far less than a new one."""
        self.shared = self.shared or self.new_database()
        self.shared.run("DROP OWNED BY app CASCADE")
        return self.shared

    def new_database(self, options=""):
        name = f"shop{next(NUMBERS)}"
        self.admin(f"CREATE DATABASE {name} OWNER app {options}")
        return Database(self, name)
