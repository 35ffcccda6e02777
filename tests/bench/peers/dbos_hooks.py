"""dbos_hooks.py [URL]: DBOS behind hook_front, on that database, or on SQLite in WAL mode."""

import asyncio
import sqlite3
import subprocess
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

import hook_front
from dbos import DBOS, SetWorkflowID

url = sys.argv[1] if sys.argv[1:] else "sqlite:///dbos.db"
sqlite3.connect("dbos.db").execute("PRAGMA journal_mode = WAL").connection.close()
DBOS(config={"name": "bench", "system_database_url": url, "log_level": "ERROR"})
finished: list[int] = []
# SQLite's writers sleep when they meet, so more threads make it slower.
starters = ThreadPoolExecutor(2 if url.startswith("sqlite") else 8)


@DBOS.step()
def step(job: str, number: int) -> int:
    if job == "process":
        subprocess.run(["/bin/true"], check=True)
    return number + 1


@DBOS.workflow()
def flow(job: str, number: int) -> int:
    finished.append(result := step(job, number))
    return result


async def start(job: str, run: str, number: int) -> Callable[[], Awaitable[object]]:
    def store() -> Callable[[], int]:
        with SetWorkflowID(run):
            return DBOS.start_workflow(flow, job, number).get_result

    result = await asyncio.get_running_loop().run_in_executor(starters, store)
    return lambda: asyncio.to_thread(result)


DBOS.launch()
asyncio.run(hook_front.serve(start, lambda: len(finished)))
