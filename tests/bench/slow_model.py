"""slow_model.py: serves a model that takes a second over each reply, and prints its port.
slow_model.py PORT N: a bare client that asks it N times at once, and prints how many it answered.
"""

import asyncio
import json
import re
import resource
import sys

REPLY = json.dumps({"choices": [{"finish_reason": "stop", "message": {"content": "yes"}}]}).encode()


async def read_message(reader: asyncio.StreamReader) -> bytes:
    length = re.search(rb"(?i)content-length: *(\d+)", await reader.readuntil(b"\r\n\r\n"))
    return await reader.readexactly(int(length[1]) if length else 0)


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while await read_message(reader):
            await asyncio.sleep(1)
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(REPLY), REPLY))
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def serve() -> None:
    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


async def ask(port: int) -> bool:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"POST /v1/chat/completions HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
    body = await read_message(reader)
    writer.close()
    return body == REPLY


async def ask_at_once(port: int, count: int) -> None:
    print(sum(await asyncio.gather(*(ask(port) for _ in range(count)))))


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    asyncio.run(ask_at_once(*map(int, sys.argv[1:])) if sys.argv[1:] else serve())
