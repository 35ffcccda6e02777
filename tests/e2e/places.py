"""Where the built programs and the public test data are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WFRUN_BUILD", ROOT / "build"))
SANITIZED = "WFRUN_SANITIZED" in os.environ
# ThreadSanitizer has a thread of its own, which never rests.
CAN_REST = os.environ.get("WFRUN_SANITIZED") != "threads"


def public_data(name):
    """A file of the public test data; skips the test where it is absent."""
    path = Path(os.environ.get("WFRUN_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"the public test data has no {name}")
    return path.resolve()
