import pytest
from driver import Wfrun
from servers import RecordingServer


@pytest.fixture
def wf(tmp_path):
    driver = Wfrun(tmp_path)
    yield driver
    driver.close()


@pytest.fixture
def api():
    with RecordingServer() as server:
        yield server
