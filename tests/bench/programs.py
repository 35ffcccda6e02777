"""The command lines of wfrun's tools and of DuckDB, which two benchmarks share."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

from timing import CORES, PEERS, Command, Options

DUCKDB = f"DuckDB {version('duckdb-cli')}"


def call(options: Options, tool: str, **args: object) -> Command:
    texts = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in args.items()}
    return [options.build / "wfrun", "call", tool, *(f"{k}={v}" for k, v in texts.items())]


def duckdb(mode: str, *scripts: str, query: str = "") -> Command:
    """Runs the scripts of peers/, and then the query. It reads no start-up file of the user's."""
    # The package's `duckdb` command is a Python wrapper; time the program that it starts.
    [program] = Path(sys.prefix).glob("lib/*/site-packages/duckdb_cli/duckdb")
    settings = f"SET threads = {CORES}; SET autoinstall_known_extensions = false;"
    sql = "\n".join([settings, *((PEERS / name).read_text() for name in scripts), query])
    return [program, "-init", "/dev/null", "-bail", f"-{mode}", "-noheader", "-c", sql]
