"""An `openai-agents` agent. Its arguments are an entry of `mcpServers` and a task."""

import asyncio
import json
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStdio, MCPServerStreamableHttp


async def main(entry, task):
    set_tracing_disabled(True)
    connect = MCPServerStreamableHttp if "url" in entry else MCPServerStdio
    # The default of 5 s is too short for a debug build on a busy machine.
    async with connect(entry, client_session_timeout_seconds=120) as server:
        run = Runner.run_streamed(Agent("tests", mcp_servers=[server]), task, max_turns=None)
        async for _ in run.stream_events():
            pass


asyncio.run(main(json.loads(sys.argv[1]), sys.argv[2]))
