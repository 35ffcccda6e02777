"""langgraph_steps.py noop|spawn|fanout N: one LangGraph run of N steps. Prints how many ran.

A chain is one node that loops, which spares LangGraph compiling N of them. Each step's checkpoint
is in SQLite before the next begins.
"""

import subprocess
import sys
from operator import add
from typing import Annotated, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

SYNCHRONOUS_FULL = 2
shape, count = sys.argv[1], int(sys.argv[2])


class Progress(TypedDict):
    steps: Annotated[int, add]


def work(_: Progress) -> Progress:
    if shape == "spawn":
        subprocess.run(["/bin/true"], check=True)
    return {"steps": 1}


def scatter(_: Progress) -> list[Send]:
    return [Send("work", {"steps": item}) for item in range(count)]


def again(progress: Progress) -> str:
    return END if progress["steps"] == count else "work"


builder = StateGraph(Progress).add_node(work)
if shape == "fanout":
    builder.add_conditional_edges(START, scatter)
else:
    builder.add_edge(START, "work")
    if count > 1:
        builder.add_conditional_edges("work", again)

with SqliteSaver.from_conn_string("langgraph.db") as saver:
    config = {"configurable": {"thread_id": "bench"}, "recursion_limit": count + 1}
    result = builder.compile(saver).invoke({"steps": 0}, config, durability="sync")
    if saver.conn.execute("PRAGMA synchronous").fetchone() != (SYNCHRONOUS_FULL,):
        sys.exit("the checkpoints were not synced")
print(result["steps"])
