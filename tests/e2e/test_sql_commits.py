"""A write on a real PostgreSQL happens once, whatever becomes of wfrun, the link or the server."""

import os
import random
import shutil
import signal
import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from commit_proxy import COMMIT, NAMING, CommitProxy
from driver import TIMEOUT
from postgres import Postgres
from sql_tools import write_flow

# Nothing keeps a row from being there twice, and each try that runs uses up an id.
TABLE = "CREATE TABLE payments(id serial, n int)"
PAY = "INSERT INTO payments(n) VALUES (:n) RETURNING id, n"
ROWS = {"type": "array"}
ALL = "SELECT * FROM payments ORDER BY n"


def proxy_to(wf, database):
    database.run(TABLE)
    proxy = CommitProxy(database)
    wf.env["DATABASE_URL"] = proxy.url
    return closing(proxy)


@pytest.fixture
def proxy(wf, pg):
    with proxy_to(wf, pg) as proxy:
        yield proxy


def kill_at(wf, proxy, argv, before=None, after=None, at=COMMIT):
    """Runs wfrun until it sends `at`. Calls `before(link)`, kills it, and calls `after(link)`."""
    started, killed = threading.Event(), threading.Event()

    def action(link):
        started.wait()
        if before:
            before(link)
        process.signal(signal.SIGKILL)
        killed.set()
        if after:
            after(link)

    done = proxy.intercept(action, at)
    process = wf.start(*argv)
    started.set()
    assert killed.wait(TIMEOUT), process.stderr
    process.wait(-signal.SIGKILL)
    wf.processes.remove(process)
    process.close()
    return done


def deliver(link):
    assert b"COMMIT" in link.deliver()


def start_one(wf, **keys):
    return [write_flow(wf, PAY, {"n": 1}, risk="write", returns=ROWS, **keys), "--id", "r1"]


def assert_paid_once(wf, pg, tries):
    assert wf("resume", "r1").json["result"] == pg.rows(ALL) == [{"id": tries, "n": 1}]
    assert not wf.pending()


def assert_in_doubt(wf, words):
    wf("resume", "r1", code=3)
    (request,) = wf.pending()
    assert words in str(request)


def test_200_kills_around_commit(wf, pg, proxy):
    kills = 40 if os.environ.get("WFRUN_SANITIZED") else 200
    chance = random.Random(16)

    def send_and_linger(link):
        link.server.sendall(link.message)
        time.sleep(chance.uniform(0, 0.001))

    moments = {
        "before its id is journaled": {"at": NAMING},
        "as COMMIT is lost": {},
        "before COMMIT arrives": {"after": deliver},
        "while the server commits": {"before": send_and_linger},
        "before the answer arrives": {"before": deliver},
    }
    items = list(range(kills * 3 // 5 + 1))
    loop = {"for_each": items, "max_parallel": 1}
    flow = write_flow(wf, PAY, {"n": "${{ item }}"}, step=loop, risk="write", returns=ROWS)
    order = list(moments) * (kills // len(moments))
    chance.shuffle(order)
    for index, moment in enumerate(order):
        argv = ["resume", "r1"] if index else [flow, "--id", "r1"]
        assert kill_at(wf, proxy, argv, **moments[moment]).wait(TIMEOUT)

    # The server's own counts say on which side of COMMIT the kills fell.
    count = "SELECT count(*) AS committed, (SELECT last_value FROM payments_id_seq) AS tried"
    (sides,) = pg.rows(f"{count} FROM payments")
    print(Counter(order), sides)
    assert sides["tried"] == kills and kills * 2 // 5 <= sides["committed"] <= kills * 3 // 5
    outputs = [only for (only,) in wf("resume", "r1").json["result"]]
    assert outputs == pg.rows(ALL) and [each["n"] for each in outputs] == items
    assert not [event for event in wf.events() if event["type"] in ("request", "waiting")]


@pytest.mark.parametrize("arrives", [True, False])
def test_a_connection_lost_at_commit(wf, pg, proxy, arrives):
    proxy.intercept(deliver if arrives else lambda link: None)
    result = wf(*start_one(wf), code=0 if arrives else 1)
    assert arrives or "at COMMIT: the connection to PostgreSQL was lost" in result.stderr
    assert len(pg.rows(ALL)) == arrives
    assert_paid_once(wf, pg, tries=1 if arrives else 2)


def test_a_session_that_outlives_its_client_is_ended(wf, pg, proxy):
    answers, resumed = [], threading.Event()

    def hold(link):
        resumed.wait(TIMEOUT)
        answers.append(link.server.recv(65536))

    done = kill_at(wf, proxy, start_one(wf), after=hold)
    assert_paid_once(wf, pg, tries=2)
    resumed.set()
    assert done.wait(TIMEOUT) and b"57P01" in answers[0]


def test_a_commit_in_progress_is_waited_for(wf, pg, proxy):
    pg.run("""CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON payments INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION slow()""")
    kill_at(wf, proxy, start_one(wf), after=deliver)
    assert_paid_once(wf, pg, tries=1)


def test_an_edit_after_the_kill_does_not_repeat_it(wf, pg, proxy):
    kill_at(wf, proxy, start_one(wf), before=deliver)
    wf.edit("flow.yaml", "RETURNING id, n", "RETURNING n, id")
    wf("resume", "r1", "--edited", code=3)
    assert [request["kind"] for request in wf.pending()] == ["approval"] and len(pg.rows(ALL)) == 1


def test_a_secret_in_the_output_is_sealed_with_it(wf, pg, proxy):
    query = f"{PAY}, md5(n::text) AS api_key"
    key = pg.run("SELECT md5('1')")
    flow = write_flow(wf, query, {"n": 1}, risk="write")
    kill_at(wf, proxy, [flow, "--id", "r1"], before=deliver)
    assert wf("resume", "r1").json["result"]["rows"] == [{"id": 1, "n": 1, "api_key": "[secret]"}]
    assert not any(key.encode() in path.read_bytes() for path in wf.dir.glob(".wfrun/state.db*"))


@pytest.fixture(scope="module")
def own_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def fragile(wf, own_server):
    """A database on a server that a test may restart, and a proxy to it."""
    database = own_server.empty_database()
    with proxy_to(wf, database) as proxy:
        yield database, proxy


def use_up_numbers(database):
    database.run("SELECT pg_current_xact_id();" * 50)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["restart", "crash"])
@pytest.mark.parametrize("arrives", [True, False])
def test_a_server_that_goes_down_at_commit(wf, fragile, how, arrives):
    """A crash forgets a number that was never written, and gives it to others."""
    pg, proxy = fragile

    def go_down(link):
        if arrives:
            deliver(link)
        pg.server.stop(how)

    down = proxy.intercept(go_down)
    process = wf.start(*start_one(wf, step={"retry": {"backoff": "1ms"}}))
    assert down.wait(TIMEOUT)
    process.signal(signal.SIGSTOP)
    pg.server.start()
    use_up_numbers(pg)
    if how == signal.SIGQUIT:
        pg.server.admin("CHECKPOINT")
    process.signal(signal.SIGCONT)
    assert process.wait().json["result"] == pg.rows(ALL) and len(pg.rows(ALL)) == 1


@pytest.mark.parametrize("arrives", [True, False])
def test_a_standby_is_believed_once_it_is_promoted(wf, fragile, arrives):
    pg, proxy = fragile
    server = pg.server

    def fail_over(link):
        if arrives:
            deliver(link)
        server.stop(signal.SIGQUIT)

    kill_at(wf, proxy, start_one(wf), before=fail_over)
    (server.data / "standby.signal").touch()
    server.start()
    process = wf.start("resume", "r1")
    server.admin("SELECT pg_promote()")
    use_up_numbers(pg)
    server.admin("CHECKPOINT")
    assert process.wait().json["result"] == pg.rows(ALL) and len(pg.rows(ALL)) == 1


def test_a_server_that_stays_down_is_asked_again_later(wf, fragile):
    pg, proxy = fragile
    kill_at(wf, proxy, start_one(wf, timeout="1500ms"), before=deliver)
    pg.server.stop()
    assert_in_doubt(wf, "its database could not tell (cannot connect")
    pg.server.start()
    assert_paid_once(wf, pg, tries=1)


@pytest.mark.parametrize("since", ["nothing", "transactions", "a checkpoint"])
def test_a_restored_server_is_not_believed(wf, fragile, since):
    pg, proxy = fragile
    server, backup = pg.server, pg.server.folder / "backup"
    server.stop()
    server.as_owner("cp", "-a", server.data, backup)
    server.start()
    kill_at(wf, proxy, start_one(wf), before=deliver)
    server.stop()
    shutil.rmtree(server.data)
    backup.rename(server.data)
    server.start()
    if since != "nothing":
        use_up_numbers(pg)
    if since == "a checkpoint":
        server.admin("CHECKPOINT")
        assert_in_doubt(wf, "that number may be another transaction's")
    else:
        assert_paid_once(wf, pg, tries=1)


def test_another_server_is_not_believed(wf, fragile, postgres):
    pg, proxy = fragile
    kill_at(wf, proxy, start_one(wf), before=deliver)
    proxy.target = str(postgres.socket)
    postgres.admin(f"CREATE DATABASE {pg.name}")
    assert_in_doubt(wf, "another server")
    proxy.target = str(pg.server.socket)
    assert_paid_once(wf, pg, tries=1)


def test_a_user_without_the_control_functions(wf, postgres):
    pg = postgres.new_database()
    pg.run("REVOKE EXECUTE ON FUNCTION pg_control_system FROM public", user="postgres")
    with proxy_to(wf, pg) as proxy:
        kill_at(wf, proxy, start_one(wf), before=deliver)
        assert_paid_once(wf, pg, tries=1)
