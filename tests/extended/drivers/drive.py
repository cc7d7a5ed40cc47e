"""Plays a plan from test_clients.py with a Python MCP client, and prints what happened.

Each client imports its own library, since they don't all live in one environment.
"""

import asyncio
import json
import os
import sys
from contextlib import nullcontext

PLAN = json.loads(sys.argv[1])
MODE = "auto" if PLAN["modern"] else "legacy"
SERVER = PLAN["server"]
URL = SERVER.get("url")
prompts = []
changed = asyncio.Event()


def next_answer(message):
    prompts.append(message)
    return PLAN["answers"][len(prompts) - 1]


async def on_elicitation(_context, params):
    from mcp.types import ElicitResult

    return ElicitResult(**next_answer(params.message))


async def on_message(message):
    if getattr(getattr(message, "root", message), "method", "").endswith("tools/list_changed"):
        changed.set()


def as_json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def play(client, version, list_tools, call_tool):
    tools = await list_tools()
    results = {label: await call_tool(*call) for label, call in PLAN["calls"].items()}
    async with client.listen(tools_list_changed=True) if PLAN["modern"] else nullcontext() as feed:
        os.rename(*PLAN["rename"])
        await (anext(feed) if feed else changed.wait())
    later = await list_tools()
    return {
        "version": version,
        "tools": [tool.name for tool in tools],
        "results": results,
        "prompts": prompts,
        "later_tools": [tool.name for tool in later],
    }


async def play_with_sdk(client, version):
    async def list_tools():
        return (await client.list_tools()).tools

    async def call_tool(name, arguments):
        return as_json(await client.call_tool(name, arguments))

    return await play(client, version, list_tools, call_tool)


async def mcp_1():
    from mcp import ClientSession, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamablehttp_client

    if URL:
        transport = streamablehttp_client(URL, SERVER["headers"])
    else:
        transport = stdio_client(StdioServerParameters(**SERVER))
    handlers = {"elicitation_callback": on_elicitation, "message_handler": on_message}
    async with transport as streams, ClientSession(*streams[:2], **handlers) as session:
        return await play_with_sdk(session, (await session.initialize()).protocolVersion)


async def mcp_2():
    from mcp import Client, StdioServerParameters
    from mcp.client.oauth import BearerAuth

    server = URL or StdioServerParameters(**SERVER)
    auth = BearerAuth(SERVER["headers"]["Authorization"].removeprefix("Bearer ")) if URL else None
    handlers = {"elicitation_callback": on_elicitation, "message_handler": on_message}
    async with Client(server, auth=auth, mode=MODE, **handlers) as client:
        return await play_with_sdk(client, client.protocol_version)


async def fastmcp():
    from fastmcp import Client
    from fastmcp.client.elicitation import ElicitResult
    from fastmcp.client.transports import StdioTransport, StreamableHttpTransport

    async def on_form(message, form, _params, _context):
        answer = next_answer(message)
        # The class that FastMCP made from the server's schema.
        content = form(**answer["content"]) if form and "content" in answer else None
        return ElicitResult(action=answer["action"], content=content)

    async def call_tool(name, arguments):
        result = await client.call_tool(name, arguments, raise_on_error=False)
        return {
            "content": [as_json(part) for part in result.content],
            "structuredContent": result.structured_content,
            "isError": result.is_error,
        }

    if URL:
        transport = StreamableHttpTransport(URL, SERVER["headers"])
    else:
        transport = StdioTransport(**SERVER, keep_alive=False)
    handlers = {"elicitation_handler": on_form, "message_handler": on_message}
    async with Client(transport, mode=MODE, **handlers) as client:
        return await play(client, client.protocol_version, client.list_tools, call_tool)


CLIENTS = {"mcp-1.13.1": mcp_1, "mcp-2": mcp_2, "fastmcp": fastmcp}
print(json.dumps(asyncio.run(CLIENTS[PLAN["client"]]())))
