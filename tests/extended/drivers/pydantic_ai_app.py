"""A `pydantic-ai` agent. Its arguments are an entry of `mcpServers` and a task.

It prints each form, and reads the answer from stdin.
"""

import asyncio
import json
import sys

from fastmcp.client.elicitation import ElicitResult
from fastmcp.mcp_config import MCPConfig
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.mcp import MCPToolset


async def on_form(message, form, params, _context):
    print(json.dumps({"message": message, "schema": params.requested_schema}), flush=True)
    answer = json.loads(input())
    content = answer["content"] and form(**answer["content"])
    return ElicitResult(action=answer["action"], content=content)


async def main(entry, task):
    server = MCPConfig(mcpServers={"toolcrib": entry}).mcpServers["toolcrib"]
    # By default, a tool's second error in a row ends the run. The 5 s allowed for a start are too
    # short for a debug build on a busy machine.
    options = {"tool_error_behavior": "failed", "init_timeout": 120, "cache_tools": False}
    tools = MCPToolset(server.to_transport(), elicitation_handler=on_form, **options)
    agent = Agent("openai-chat:scripted", toolsets=[tools])
    async with agent.run_stream(task, usage_limits=UsageLimits(request_limit=None)) as run:
        await run.get_output()


asyncio.run(main(json.loads(sys.argv[1]), sys.argv[2]))
