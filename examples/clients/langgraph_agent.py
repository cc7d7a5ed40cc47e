"""A LangGraph agent that answers questions about GPUs. A person approves each tool call."""

import argparse
import asyncio
import json
import os

from langchain_core.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command, interrupt
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import TextContent
from pydantic import SecretStr


async def call_tool(toolcrib: Client, call: ToolCall) -> str:
    try:
        result = await toolcrib.call_tool(call["name"], call["args"])
    except MCPError as error:  # An unknown tool. The message suggests the nearest name.
        return error.message
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))


async def build_agent(chat: ChatOpenAI, toolcrib: Client) -> CompiledStateGraph[MessagesState]:
    model = chat.bind_tools(
        [
            {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
            for tool in (await toolcrib.list_tools()).tools
            if tool.name.startswith("gpu__")
        ]
    )

    async def think(state: MessagesState) -> MessagesState:
        return {"messages": [await model.ainvoke(state["messages"])]}

    async def act(state: MessagesState) -> MessagesState:
        request = state["messages"][-1]
        assert isinstance(request, AIMessage)
        # A node starts over after each interrupt, so no tool runs until every answer is in.
        approvals = [interrupt(call) for call in request.tool_calls]
        replies: MessagesState = {"messages": []}
        for call, approved in zip(request.tool_calls, approvals, strict=True):
            text = await call_tool(toolcrib, call) if approved else "The user refused this call."
            replies["messages"].append(ToolMessage(text, tool_call_id=call["id"]))
        return replies

    graph = StateGraph(MessagesState)
    graph.add_node("model", think)
    graph.add_node("tools", act)
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer=InMemorySaver())


async def answer(question: str, chat: ChatOpenAI) -> str:
    # Left alone, the SDK would drop SSH_AUTH_SOCK, which reaching other GPU servers may need.
    server = StdioServerParameters(command="toolcrib", env=dict(os.environ))
    async with Client(server) as toolcrib:
        agent = await build_agent(chat, toolcrib)
        thread: RunnableConfig = {"configurable": {"thread_id": "terminal"}}
        start: MessagesState = {"messages": [HumanMessage(question)]}
        step = await agent.ainvoke(start, thread, version="v2")
        while step.interrupts:
            call = step.interrupts[0].value
            typed = input(f"Run {call['name']!r} with {json.dumps(call['args'])}? [y/N] ")
            approved = typed.strip().lower() in ("y", "yes")
            step = await agent.ainvoke(Command(resume=approved), thread, version="v2")
        return str(step.value["messages"][-1].text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question")
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", default="http://127.0.0.1:11434/v1", help="default: Ollama's")
    args = parser.parse_args()
    key = SecretStr(os.environ.get("CHAT_API_KEY", "none"))
    chat = ChatOpenAI(model=args.model, base_url=args.url, api_key=key)
    print(asyncio.run(answer(args.question, chat)))
