"""examples/clients, run as a user would, against the real binary and a scripted chat endpoint."""

import json
import re
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT
from scripted_chat import ScriptedChat
from stand_in_gpus import install_gpus, uuid


@pytest.fixture(autouse=True)
def toolcrib_on_the_path(home):
    """It notes each start in the file `starts`."""
    wrapper = f'#!/bin/sh\necho >>"$HOME/starts"\nexec "{BINARY}" "$@"\n'
    home.write("bin/toolcrib", wrapper).chmod(0o755)
    home.env["PATH"] = f"{home.path}/bin:{home.env['PATH']}"
    # Clients don't wait long for a first reply, so fill the compile cache.
    assert home.run("list", "--read", "bin").returncode == 0


def run(home, example, script, *args, typed="", status=0):
    """Gives the finished process, and the requests that the endpoint got."""
    with ScriptedChat(script) as chat:
        url = [] if example == "ollama_loop.py" else ["--url", f"{chat.url}/v1"]
        command = [sys.executable, ROOT / "examples/clients" / example, "--model", "scripted"]
        options = {"env": home.env | {"OLLAMA_HOST": chat.url}, "cwd": home.path, "input": typed}
        command += [*url, *args]
        ran = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert ran.returncode == status, ran.stderr
    assert chat.requests[0]["messages"][-1]["content"].endswith(args[-1])
    return ran, chat.requests


def offered(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def test_the_langgraph_agent_runs_only_the_calls_that_the_person_approves(home):
    def script():
        [unknown] = yield [("gpu__fnd", {})]
        suggested = re.search(r"gpu__find", unknown)[0]
        status, most_free = yield [("gpu__status", {}), (suggested, {})]
        [fits] = yield [(suggested, {"memory_gb": "40", "count": 2})]
        places = [re.search("CUDA_VISIBLE_DEVICES=(.*)", text)[1] for text in (most_free, fits)]
        yield f"\n{status}\nMost free: {places[0]}\nThe job: {places[1]}"

    install_gpus(home, 45000, 9000, 70000)
    home.config("audit = '~/audit.jsonl'")
    question = "Which GPU is most free, and where can two 40 GB jobs run?"
    ran, requests = run(home, "langgraph_agent.py", script(), question, typed="y\n\ny\nYes\n")

    asked, refusal, most_free, job = ran.stdout.splitlines()
    assert re.findall(r"Run '(\w+)' with (.*?)\? ", asked) == [
        ("gpu__fnd", "{}"),
        ("gpu__status", "{}"),
        ("gpu__find", "{}"),
        ("gpu__find", '{"memory_gb": "40", "count": 2}'),
    ]
    assert refusal == "The user refused this call."
    assert most_free == f"Most free: {uuid(2)}"
    assert sorted(job.removeprefix("The job: ").split(",")) == [uuid(0), uuid(2)]
    audit = (home.path / "audit.jsonl").read_text()
    assert "gpu__find" in audit and "gpu__status" not in audit
    assert offered(requests[0]) == ["gpu__find", "gpu__status"]
    assert "memory_gb" in requests[0]["tools"][0]["function"]["parameters"]["properties"]


def test_the_ollama_loop_lists_a_folder_and_then_reads_what_it_found(home):
    def script():
        [listing] = yield [("fs__ls", {})]
        path = re.search(r"\S+\.txt", listing)[0]
        [error] = yield [("fs__cat", {"path": path, "lines": 1})]
        right_name = re.search("limit", error)[0]
        [contents] = yield [("fs__cat", {"path": path, right_name: "1"})]
        yield f"{path} says: {contents}"

    home.write("my notes/plan-ü7.txt", "The launch is on 9 März.\n")
    ran, requests = run(home, "ollama_loop.py", script(), "--read", "my notes", "When is it?")
    assert ran.stdout.strip() == "plan-ü7.txt says: The launch is on 9 März."
    assert offered(requests[0]) == ["fs__cat", "fs__find", "fs__grep", "fs__ls"]
    assert requests[0]["tools"][0]["function"]["parameters"]["required"] == ["path"]


def test_the_ollama_loop_reads_no_flag_from_a_model_and_gives_up_in_the_end(home):
    def script():
        while True:
            yield [("--help", {})]

    home.write("notes/plan.txt", "")
    ran, requests = run(home, "ollama_loop.py", script(), "--read", "notes", "Well?", status=1)
    assert "no answer in 10 turns" in ran.stderr
    assert len(requests) == 10
    result = requests[1]["messages"][-1]["content"]
    assert "`--help`" in result and "Usage" not in result


def test_the_prompt_loop_lists_once_and_starts_the_server_for_each_call(home):
    def call(tool, **arguments):
        return json.dumps({"tool": tool, "arguments": arguments})

    def script():
        [complaint] = yield '{"tool": "fs__cat", "arguments": {path: terms.txt}}'
        assert "isn't a valid call" in complaint
        [terms] = yield f"Let me look.\n```json\n{call('fs__cat', path='terms.txt')}\n```"
        a, b = map(int, re.findall(r"\d+", terms))
        [unknown] = yield call("calc_add", a=a, b=b)
        [total] = yield call(re.search("calc__add", unknown)[0], a=a, b=b)
        yield f"The sum of {{{a}, {b}}} is {total.split()[-1]}."

    home.write("notes/terms.txt", "25 and 37")
    ran, requests = run(home, "prompt_loop.py", script(), "--read", "notes", "Add up terms.txt.")
    assert ran.stdout == "The sum of {25, 37} is 62.\n"
    # One start for the list, and one for each of the three calls that parsed.
    assert (home.path / "starts").read_text() == "\n" * 4

    prompt = requests[0]["messages"][0]["content"]
    for tool in json.loads(home.run("list", "--json", "--read", "notes").stdout):
        assert f"{tool['name']}: {tool['description']} {json.dumps(tool['inputSchema'])}" in prompt
    assert all(sorted(request) == ["max_tokens", "messages", "model"] for request in requests)
    assert {message["role"] for message in requests[-1]["messages"]} == {"user", "assistant"}
