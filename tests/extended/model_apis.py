"""The four APIs in which real clients talk to a model, as far as a script needs them.

Each has `offered`, the tools in a request by name; `latest`, what the client added after the
model's last turn; and `events`, the stream for the model's next turn.
"""

import json
from dataclasses import dataclass
from itertools import takewhile


@dataclass
class Call:
    name: str
    # Text is the input of a freeform tool.
    arguments: dict | str
    namespace: str | None = None


def after_last(items, is_the_models):
    return list(takewhile(lambda item: not is_the_models(item), reversed(items)))[::-1]


class Responses:
    path = "/responses"

    def offered(self, request):
        groups = [item["tools"] for item in [request, *request["input"]] if "tools" in item]
        tools = {}
        for tool in (tool for group in groups for tool in group):
            tools |= {f"{tool['name']}.{it['name']}": it for it in tool.get("tools", [])}
            tools |= {tool.get("name", tool["type"]): tool}
        return tools

    def latest(self, request):
        added = after_last(request["input"], lambda item: item.get("type", "").endswith("_call"))
        return [item["output"] for item in added if "output" in item]

    def events(self, turn, id):
        if isinstance(turn, str):
            content = [{"type": "output_text", "text": turn, "annotations": []}]
            item = {"type": "message", "role": "assistant", "content": content}
        elif isinstance(turn.arguments, str):
            item = {"type": "custom_tool_call", "input": turn.arguments}
        else:
            item = {"type": "function_call", "arguments": json.dumps(turn.arguments)}
        if isinstance(turn, Call):
            item |= {"call_id": id, "name": turn.name, "namespace": turn.namespace}
        item |= {"id": f"item_{id}", "status": "completed"}
        yield {"type": "response.created", "response": {"id": id}}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        yield {"type": "response.completed", "response": {"id": id, "output": [item]}}


class ChatCompletions:
    path = "/chat/completions"

    def offered(self, request):
        return {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}

    def latest(self, request):
        added = after_last(request["messages"], lambda message: "tool_calls" in message)
        return [message["content"] for message in added]

    def events(self, turn, id):
        if isinstance(turn, str):
            delta, reason = {"content": turn}, "stop"
        else:
            function = {"name": turn.name, "arguments": json.dumps(turn.arguments)}
            call = {"index": 0, "id": id, "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "delta": delta | {"role": "assistant"}, "finish_reason": reason}
        yield {"id": id, "object": "chat.completion.chunk", "model": "m", "choices": [choice]}


class Messages:
    path = "/messages"

    def offered(self, request):
        return {tool["name"]: tool for tool in request.get("tools", [])}

    def latest(self, request):
        added = after_last(request["messages"], lambda message: message["role"] == "assistant")
        blocks = (it for message in added if message["role"] == "user" for it in message["content"])
        return [block["content"] for block in blocks if "tool_use_id" in block]

    def events(self, turn, id):
        if isinstance(turn, str):
            block, reason = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": turn}
        else:
            block = {"type": "tool_use", "id": id, "name": turn.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
            reason = "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": id, "type": "message", "role": "assistant", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message | {"model": "m"}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class GenerateContent:
    path = ":streamGenerateContent"

    def offered(self, request):
        groups = (group.get("functionDeclarations", []) for group in request.get("tools", []))
        return {tool["name"]: tool for group in groups for tool in group}

    def latest(self, request):
        added = after_last(request["contents"], lambda content: content["role"] == "model")
        found = []
        for part in (part for content in added for part in content["parts"]):
            result = part.get("functionResponse")
            found += [*result["response"].values(), *result.get("parts", [])] if result else [part]
        return found

    def events(self, turn, id):
        if isinstance(turn, str):
            part = {"text": turn}
        else:
            part = {"functionCall": {"id": id, "name": turn.name, "args": turn.arguments}}
        content = {"role": "model", "parts": [part]}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


APIS = [Responses(), ChatCompletions(), Messages(), GenerateContent()]
