"""Tools for an OpenAI-compatible endpoint that has no tool support, such as GPT4All's.

The tools are listed once and described in the prompt. The server is started for each call.
"""

import argparse
import asyncio
import json
import os
import re
import sys

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import TextContent
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam

MAX_TURNS = 10
CALL_FORMAT = '{"tool": "NAME", "arguments": {...}}'
# Small models put prose or a code fence around a call.
CALL_START = re.compile(r'\{\s*"(tool|arguments)"\s*:')


async def describe_tools(server: StdioServerParameters) -> str:
    async with Client(server) as toolcrib:
        tools = (await toolcrib.list_tools()).tools
    lines = [f"- {tool.name}: {tool.description} {json.dumps(tool.input_schema)}" for tool in tools]
    rule = f"To use a tool, reply with only {CALL_FORMAT}. Otherwise, answer in plain words."
    return "\n".join(["You have these tools, each with a schema of its arguments:", *lines, rule])


async def call_tool(server: StdioServerParameters, request: str) -> str:
    try:
        call, _ = json.JSONDecoder().raw_decode(request)
        name, arguments = str(call["tool"]), dict(call.get("arguments") or {})
    except (ValueError, KeyError, TypeError):
        return f"That isn't a valid call. Write {CALL_FORMAT} in JSON."
    print(f"-> {name!r} {json.dumps(arguments)}", file=sys.stderr)
    async with Client(server) as toolcrib:
        try:
            result = await toolcrib.call_tool(name, arguments)
        except MCPError as error:  # An unknown tool. The message suggests the nearest name.
            return error.message
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))


async def answer(question: str, url: str, model: str, folders: list[str]) -> str:
    flags = [f"--read={folder}" for folder in folders]
    server = StdioServerParameters(command="toolcrib", args=flags, env=dict(os.environ))
    messages: list[ChatCompletionMessageParam] = [
        {"role": "user", "content": f"{await describe_tools(server)}\n\n{question}"}
    ]
    async with AsyncOpenAI(base_url=url, api_key=os.environ.get("CHAT_API_KEY", "none")) as api:
        for _ in range(MAX_TURNS):
            # Without max_tokens, GPT4All stops after 16.
            got = await api.chat.completions.create(model=model, messages=messages, max_tokens=1024)
            reply = got.choices[0].message.content or ""
            if not (call := CALL_START.search(reply)):
                return reply
            text = await call_tool(server, reply[call.start() :])
            messages.append({"role": "assistant", "content": reply})
            messages.append({"role": "user", "content": f"The tool's result:\n{text}"})
    sys.exit(f"The model gave no answer in {MAX_TURNS} turns.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question")
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", default="http://127.0.0.1:4891/v1", help="default: GPT4All's")
    parser.add_argument("--read", action="append", default=[], metavar="DIR")
    args = parser.parse_args()
    print(asyncio.run(answer(args.question, args.url, args.model, args.read)))
