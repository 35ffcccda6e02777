"""A server made with the official SDK: on stdio, or with `http` on a port that it prints."""

import socket
import sys
from typing import Annotated, Literal

import uvicorn
from mcp.server import MCPServer
from pydantic import BaseModel, Field

server = MCPServer("shop", log_level="ERROR")


class Line(BaseModel):
    item: Literal["tea", "mug"]
    count: int = 1


class Quote(BaseModel):
    cents: int
    region: str


@server.tool()
def quote(
    lines: list[Line], region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]
) -> Quote:
    """Prices an order."""
    prices = {"tea": 300, "mug": 900}
    return Quote(cents=sum(prices[line.item] * line.count for line in lines), region=region)


@server.tool(structured_output=False)
def greet(name: str) -> str:
    return f"Hello, {name}."


@server.tool()
def fail() -> str:
    raise ValueError("no stock")


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([listener])
else:
    server.run()
