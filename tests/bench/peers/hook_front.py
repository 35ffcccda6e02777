"""The HTTP front that each peer gets: it checks GitHub's signature, and answers once the peer has
stored the run. It offers the routes of wfrun that the benchmark calls."""

import asyncio
import hmac
import json
import os
import socket
from collections.abc import Awaitable, Callable

from aiohttp import web

# From a job, a delivery's id and a number to a function that waits for the run's result.
Start = Callable[[str, str, int], Awaitable[Callable[[], Awaitable[object]]]]


async def serve(start: Start, finished: Callable[[], int]) -> None:
    secret, results = os.environ["HOOK"].encode(), {}

    async def hook(request: web.Request) -> web.Response:
        body, run = await request.read(), request.headers["X-GitHub-Delivery"]
        signature = "sha256=" + hmac.new(secret, body, "sha256").hexdigest()
        if not hmac.compare_digest(signature, request.headers["X-Hub-Signature-256"]):
            return web.Response(status=401)
        results[run] = await start(request.match_info["job"], run, json.loads(body)["number"])
        return web.json_response({"run": run}, status=202)

    async def result(request: web.Request) -> web.Response:
        return web.json_response({"outputs": {"next": await results[request.match_info["run"]]()}})

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(text=f'wfrun_runs{{status="succeeded"}} {finished()}\n')

    app = web.Application()
    app.router.add_post("/hooks/{job}", hook)
    app.router.add_get("/v1/runs/{run}", result)
    app.router.add_get("/metrics", metrics)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
    await asyncio.Event().wait()
