"""Fixtures that drive the built program as a user would.

    def test_greets(wf):
        result = wf.flow('''
            steps:
              - {id: note, tool: ledger, with: {line: hello}}
            outputs: {said: "${{ steps.note.output }}"}
        ''', "--allow", "ledger")
        assert result.json == {"said": "hello"}
        assert wf.ledger == ["hello"]

`wf` is described in driver.py; `model` and `api` in servers.py; `service` in service.py;
`pg` in postgres.py.
"""

import pytest

pytest.register_assert_rewrite("driver", "http_apis", "service")

from driver import Wfrun  # noqa: E402
from postgres import Postgres  # noqa: E402
from servers import ModelServer, RecordingServer  # noqa: E402
from service import Service  # noqa: E402


@pytest.fixture
def wf(tmp_path):
    """wfrun in an empty working folder, with a clean environment."""
    driver = Wfrun(tmp_path)
    yield driver
    driver.close()


@pytest.fixture
def model(wf):
    """A scripted model, which `wf` is configured to use."""
    with ModelServer() as server:
        wf.env.update(server.env)
        yield server


@pytest.fixture
def api():
    """An HTTP server that records what it is sent."""
    with RecordingServer() as server:
        yield server


@pytest.fixture
def service(wf):
    """`wfrun serve`, not yet started. One that a test leaves running must stop cleanly."""
    served = Service(wf)
    yield served
    if hasattr(served, "process") and served.process.popen.poll() is None:
        served.stop()


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL, shared by the tests of one process."""
    with Postgres() as server:
        yield server


@pytest.fixture
def pg(wf, postgres):
    """An empty database on it, whose URL `wf` has in DATABASE_URL."""
    database = postgres.empty_database()
    wf.env["DATABASE_URL"] = database.url
    return database
