"""dbos_steps.py noop|spawn N: one DBOS workflow of N steps, on SQLite. Prints how many ran."""

import subprocess
import sys

from dbos import DBOS

shape, count = sys.argv[1], int(sys.argv[2])
DBOS(config={"name": "bench", "system_database_url": "sqlite:///dbos.db", "log_level": "ERROR"})


@DBOS.step()
def step() -> int:
    if shape == "spawn":
        subprocess.run(["/bin/true"], check=True)
    return 1


@DBOS.workflow()
def chain() -> int:
    return sum(step() for _ in range(count))


DBOS.launch()
print(chain())
DBOS.destroy()
