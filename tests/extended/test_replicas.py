"""Two replicas behind nginx, with the TLS configuration that docs/http.md gives."""

import http.client
import json
import queue
import re
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import FIXTURES, ROOT
from team_server import TOKEN, Replica, start_nginx

CONFIG = f"""
[http]
token = "{TOKEN}"
signing_key = "${{SIGNING_KEY}}"
hosts = ["tools.example"]

[plugins]
features.source = "{FIXTURES / "features.wasm"}"
probe.source = "{FIXTURES / "probe.wasm"}"
calc.tools.eval = "ask"
"""


class Team:
    def __init__(self, home, certificate):
        home.env["SIGNING_KEY"] = "k" * 32
        home.config(CONFIG)
        self.sleepers = queue.Queue()
        self.replicas = [self.start_replica(home, number) for number in range(2)]
        self.tls = ssl.create_default_context(cafile=certificate[0])
        self.port = start_nginx(home, lambda port: self.nginx_config(port, *certificate))

    def start_replica(self, home, number):
        return Replica(home, lambda line: "sleeping" in line and self.sleepers.put(number))

    def nginx_config(self, port, certificate, key):
        config = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.DOTALL)[1]
        for documented, actual in {
            "10.0.0.1:8080": self.replicas[0].address,
            "10.0.0.2:8080": self.replicas[1].address,
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl/tools.example.pem": certificate,
            "/etc/ssl/tools.example.key": key,
        }.items():
            assert documented in config
            config = config.replace(documented, str(actual))
        return config + "add_header Served-By $upstream_addr;"

    def post(self, headers, message):
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)
        headers = headers | {
            "Host": "tools.example",
            "Authorization": f"Bearer {TOKEN}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        connection.request(
            "POST", "/mcp", json.dumps({"jsonrpc": "2.0", "id": 1} | message), headers
        )
        response = connection.getresponse()
        body = response.read().decode()
        connection.close()
        assert response.status == 200, body
        return json.loads(re.search("{.*}", body)[0]), response.headers

    def call(self, tool, arguments, **params):
        """The reply to a 2026-07-28 call, and the replica that gave it."""
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        }
        params |= {"name": tool, "arguments": arguments, "_meta": meta}
        headers = {
            "MCP-Protocol-Version": "2026-07-28",
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        reply, headers = self.post(headers, {"method": "tools/call", "params": params})
        return reply, headers["Served-By"].split(", ")[-1]


@pytest.fixture
def team(home, certificate):
    return Team(home, certificate)


def text(reply):
    assert not reply["result"]["isError"], reply
    return reply["result"]["content"][0]["text"]


def answering(reply, **content):
    [key] = reply["result"]["inputRequests"]
    answers = {key: {"action": "accept", "content": content}}
    return {"requestState": reply["result"]["requestState"], "inputResponses": answers}


def test_rounds_of_questions_cross_replicas_and_outlive_one(team):
    order = ("features__order", {"dish": "soup"})
    reply, first = team.call(*order)
    reply, second = team.call(*order, **answering(reply, size="small", count=3))
    assert first != second

    [asker] = [replica for replica in team.replicas if replica.address == second]
    asker.process.kill()
    asker.process.wait()
    reply, third = team.call(*order, **answering(reply, text="hot"))
    assert (text(reply), third) == ("3 Small soup, tip None, hot", first)


def test_an_approval_is_good_once_on_each_replica(team):
    call = ("calc__eval", {"expression": "6 * 7"})
    approval = answering(team.call(*call)[0], decision="allow")
    replies = [team.call(*call, **approval)[0] for _ in range(4)]
    assert [text(reply) for reply in replies[:2]] == ["42", "42"]
    assert all("good once" in reply["error"]["message"] for reply in replies[2:])


def test_stopping_a_replica_mid_run_loses_no_call(team):
    stop = threading.Event()

    def keep_calling():
        served_by = []
        while not stop.is_set():
            reply, replica = team.call("calc__add", {"a": len(served_by), "b": 1})
            served_by.append(replica)
            assert text(reply) == str(len(served_by))
        return served_by

    with ThreadPoolExecutor() as pool:
        try:
            callers = [pool.submit(keep_calling) for _ in range(4)]
            slow = pool.submit(team.call, "probe__sleep", {"milliseconds": 2000})
            stopped = team.replicas[team.sleepers.get(timeout=120)]
            stopped.process.terminate()
            assert stopped.process.wait() == 0
        finally:
            stop.set()
    reply, replica = slow.result()
    assert (text(reply), replica) == ("awake", stopped.address)
    assert all(caller.result()[-1] != stopped.address for caller in callers)


def test_an_old_era_session_stays_on_its_replica(team):
    hello = {"name": "tests", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": hello}
    _, opened = team.post({}, {"method": "initialize", "params": params})
    session = {"Mcp-Session-Id": opened["Mcp-Session-Id"], "MCP-Protocol-Version": "2025-11-25"}
    add = {"method": "tools/call", "params": {"name": "calc__add", "arguments": {"a": 1, "b": 2}}}
    assert [text(team.post(session, add)[0]) for _ in range(4)] == ["3"] * 4
