"""temporal_hooks.py TEMPORAL: a dev server on a synced SQLite file, and a worker behind hook_front.
The step is a local activity of an eagerly started workflow, which is Temporal's shortest way."""

import asyncio
import subprocess
import sys
from collections.abc import Awaitable, Callable
from datetime import timedelta

import hook_front
from temporalio import activity, workflow
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

finished: set[str] = set()


@activity.defn
async def step(job: str, number: int) -> int:
    if job == "process":
        await asyncio.to_thread(subprocess.run, ["/bin/true"], check=True)
    return number + 1


@workflow.defn
class Flow:
    @workflow.run
    async def run(self, job: str, number: int) -> int:
        result = await workflow.execute_local_activity(
            step, args=[job, number], start_to_close_timeout=timedelta(seconds=30)
        )
        finished.add(workflow.info().workflow_id)
        return result


async def main() -> None:
    server = await WorkflowEnvironment.start_local(
        dev_server_existing_path=sys.argv[1],
        dev_server_database_filename="temporal.db",
        dev_server_log_level="never",
        dev_server_extra_args=[
            "--sqlite-pragma=journal_mode=WAL",
            "--sqlite-pragma=synchronous=FULL",
        ],
    )

    async def start(job: str, run: str, number: int) -> Callable[[], Awaitable[object]]:
        handle = await server.client.start_workflow(
            Flow.run, args=[job, number], id=run, task_queue="bench", request_eager_start=True
        )
        return handle.result

    async with Worker(
        server.client,
        task_queue="bench",
        workflows=[Flow],
        activities=[step],
        workflow_runner=UnsandboxedWorkflowRunner(),
    ):
        await hook_front.serve(start, lambda: len(finished))


asyncio.run(main())
