"""`add` on FastMCP: over stdio, or over HTTP on the loopback port that is given."""

import sys

from fastmcp import FastMCP

server = FastMCP("calc")


@server.tool
def add(a: float, b: float) -> float:
    """Adds two numbers."""
    return a + b


if len(sys.argv) > 1:
    server.run(
        "http", show_banner=False, host="127.0.0.1", port=int(sys.argv[1]), log_level="error"
    )
else:
    server.run(show_banner=False)
