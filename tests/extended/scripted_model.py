"""A model on loopback whose turns the test takes, while a real client waits for each."""

import itertools
import json
import queue
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from model_apis import APIS

# Only a client that hangs meets this.
PATIENCE_SECONDS = 180


@dataclass
class Received:
    """What the model was given in answer to its turn."""

    text: str
    # In Base64.
    images: list[str]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.turns = queue.Queue(), queue.Queue()
        self.ids = itertools.count()
        self.api = self.request = None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def wait_for_request(self):
        self.api, self.request = self.requests.get(timeout=PATIENCE_SECONDS)
        assert self.api, f"the client exited:\n{self.request}"

    def client_exited(self, output):
        self.requests.put((None, output))

    def offered(self):
        return self.api.offered(self.request)

    def take_turn(self, call):
        assert self.api, "the client has exited"
        self.turns.put(call)
        self.wait_for_request()
        parts = list(flatten(self.api.latest(self.request)))
        text = "\n".join(part["text"] for part in parts if "text" in part)
        return Received(text, list(filter(None, map(image, parts))))

    def close(self):
        self.turns.put(None)
        self.shutdown()
        self.server_close()


def flatten(content):
    if isinstance(content, list):
        for part in content:
            yield from flatten(part)
    else:
        yield {"text": content} if isinstance(content, str) else content


def image(part):
    match part:
        case {"image_url": {"url": url}} | {"image_url": url}:
            return url.partition(",")[2]
        case {"source": {"data": data}} | {"inlineData": {"data": data}}:
            return data


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for api in APIS if urlsplit(self.path).path.endswith(api.path)), None)
        if not api:
            return self.send_error(404)
        # With no tools, the client wants something for itself, such as a title.
        turn = "A test"
        if api.offered(request):
            self.server.requests.put((api, request))
            turn = self.server.turns.get()
        if turn is None:
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.events(turn, f"turn_{next(self.server.ids)}"):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())
