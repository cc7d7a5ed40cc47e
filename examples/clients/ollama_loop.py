"""An Ollama model answers a question about a folder: it lists the files, then reads one."""

import argparse
import json
import subprocess
import sys

import ollama

MAX_TURNS = 10
INSTRUCTIONS = "Answer from the user's files. List them with fs__ls, then read with fs__cat."


def call_tool(call: ollama.Message.ToolCall.Function, folder: str) -> str:
    arguments = json.dumps(call.arguments)
    print(f"-> {call.name!r} {arguments}", file=sys.stderr)
    # The model chose the name: `--` keeps it from being read as a flag.
    command = ["toolcrib", "call", f"--read={folder}", "--args=-", "--", call.name]
    ran = subprocess.run(
        command, input=arguments, capture_output=True, encoding="utf8", check=False
    )
    # An error says what was expected, so the model can try again.
    return ran.stdout if ran.returncode == 0 else ran.stderr


def answer(question: str, model: str, folder: str) -> str:
    listing = subprocess.check_output(["toolcrib", "list", "--format=ollama", f"--read={folder}"])
    tools = [tool for tool in json.loads(listing) if tool["function"]["name"].startswith("fs__")]
    messages = [
        ollama.Message(role="system", content=INSTRUCTIONS),
        ollama.Message(role="user", content=question),
    ]
    for _ in range(MAX_TURNS):
        # Ollama's default context can be too small for a page of a file.
        reply = ollama.chat(model, messages, tools=tools, options={"num_ctx": 16384}).message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            text = call_tool(call.function, folder)
            messages.append(ollama.Message(role="tool", tool_name=call.function.name, content=text))
    sys.exit(f"The model gave no answer in {MAX_TURNS} turns.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question")
    parser.add_argument("--model", required=True)
    parser.add_argument("--read", required=True, metavar="DIR", help="the folder it may read")
    args = parser.parse_args()
    print(answer(args.question, args.model, args.read))
