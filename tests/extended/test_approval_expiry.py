"""Approvals run out. libfaketime moves the server's wall clock, so nothing here waits."""

import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, Client

MINUTE = 60
CAN_ASK = {"elicitation": {"form": {}}}
NEW_ERA_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": CAN_ASK,
}


class Clock:
    """The server's wall clock, which stands still until it is set."""

    START = 1_800_000_000

    def __init__(self, home):
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        assert libraries, "install libfaketime"
        self.home = home
        self.set(0)
        home.env |= {
            "LD_PRELOAD": str(libraries[0]),
            "FAKETIME_TIMESTAMP_FILE": str(home.path / "clock"),
            "FAKETIME_FMT": "%s",
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }

    def set(self, seconds):
        self.home.write("clock.new", str(self.START + seconds)).rename(self.home.path / "clock")


class OldEra(Client):
    """The server asks in the middle of the call."""

    def __init__(self, process):
        super().__init__(process, CAN_ASK)

    def is_asked_about(self, call):
        self.start("tools/call", call)
        self.question = self.wait_for(lambda message: "id" in message)
        return self.question.get("method") == "elicitation/create"

    def answer(self, answer):
        self.send({"id": self.question["id"], "result": answer})
        return self.finish()


class NewEra(Client):
    """There is no handshake, and the call is made again with the answer."""

    def __init__(self, process):
        self.process = process
        self.last_id = 0

    def is_asked_about(self, call):
        self.params = call | {"_meta": NEW_ERA_META}
        self.question = self.request("tools/call", self.params)
        return self.question["resultType"] == "input_required"

    def answer(self, answer):
        answers = dict.fromkeys(self.question["inputRequests"], answer)
        again = {"requestState": self.question["requestState"], "inputResponses": answers}
        return self.request("tools/call", self.params | again)


@pytest.fixture
def clock(home):
    return Clock(home)


@pytest.fixture(autouse=True)
def writes_need_approval(home):
    (home.path / "out").mkdir()
    home.config("[plugins.fs]\nwrite = ['~/out']\ntools = { write = 'ask' }")


@pytest.fixture(params=[OldEra, NewEra])
def client(request, home, clock):
    return request.param(home.spawn(BINARY, stdin=subprocess.PIPE, stdout=subprocess.PIPE))


def write(name):
    return {"name": "fs__write", "arguments": {"path": name, "content": "text"}}


def accept(standing):
    decision = "allow_15_minutes" if standing else "allow"
    return {"action": "accept", "content": {"decision": decision}}


def written(home):
    return sorted(file.name for file in (home.path / "out").iterdir())


def test_an_approval_is_good_for_five_minutes(home, clock, client):
    assert client.is_asked_about(write("in-time"))
    clock.set(5 * MINUTE - 1)
    assert not client.answer(accept(standing=False))["isError"]

    assert client.is_asked_about(write("late"))
    clock.set((5 * MINUTE - 1) + (5 * MINUTE + 1))
    result = client.answer(accept(standing=True))
    assert result["isError"]
    assert "expired after 5 minutes" in result["content"][0]["text"]
    # Nor does the late answer leave a standing approval behind.
    assert client.is_asked_about(write("next"))
    assert written(home) == ["in-time"]


def test_a_standing_approval_lasts_fifteen_minutes_however_it_is_used(home, clock, client):
    assert client.is_asked_about(write("first"))
    assert not client.answer(accept(standing=True))["isError"]
    clock.set(15 * MINUTE - 1)
    assert not client.is_asked_about(write("in-time"))
    clock.set(15 * MINUTE + 1)
    assert client.is_asked_about(write("late"))
    assert written(home) == ["first", "in-time"]


def call_without_a_terminal(home, name):
    command = [BINARY, "call", "fs__write", f"path={name}", "content=text"]
    options = {"env": home.env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(command, check=False, **options).stderr


def test_a_yes_at_the_terminal_lasts_five_minutes_and_a_call_waits_an_hour(home, clock):
    assert "toolcrib approve" in call_without_a_terminal(home, "in-time")
    clock.set(59 * MINUTE)
    assert "made 59m ago" in home.approve("y")
    clock.set(64 * MINUTE - 1)
    call_without_a_terminal(home, "in-time")

    call_without_a_terminal(home, "late")
    assert "Allowed" in home.approve("y")
    clock.set(69 * MINUTE)
    assert "expired after 5 minutes" in call_without_a_terminal(home, "late")
    assert written(home) == ["in-time"]

    clock.set(129 * MINUTE + 1)
    assert "No calls are waiting" in home.approve("y")
