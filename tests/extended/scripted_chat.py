"""A chat endpoint on loopback, in OpenAI's and Ollama's formats, with a script for a model.

A script is a generator. It yields the model's next turn, which is text or a list of `(name,
arguments)` calls, and is sent the texts that the client added to the conversation in response.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class ScriptedChat(HTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_turn(self, request):
        self.requests.append(request)
        if len(self.requests) == 1:
            return next(self.script)
        before = self.requests[-2]["messages"]
        assert request["messages"][: len(before)] == before
        turn, *added = request["messages"][len(before) :]
        assert turn["role"] == "assistant"
        for call, result in zip(turn.get("tool_calls", []), added, strict=False):
            assert result["role"] == "tool"
            assert result.get("tool_call_id") == call.get("id")
        return self.script.send([message["content"] for message in added])


def as_ollama(turn):
    if isinstance(turn, str):
        return {"message": {"role": "assistant", "content": turn}, "done": True}
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in turn]
    return {"message": {"role": "assistant", "content": "", "tool_calls": calls}, "done": True}


def as_openai(turn):
    message = as_ollama(turn)["message"]
    calls = message.get("tool_calls", [])
    for number, call in enumerate(calls):
        call |= {"id": f"call-{number}", "type": "function"}
        call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "choices": [choice]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        as_reply = {"/api/chat": as_ollama, "/v1/chat/completions": as_openai}[self.path]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = as_reply(self.server.next_turn(request)) | {"model": request["model"]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())
