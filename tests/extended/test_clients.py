"""Real MCP clients against the real binary, over stdio and HTTP, in each era that they speak.

The programs in drivers/ play one plan: list the tools, make the calls, give the answers to the
approval prompts, rename a file, and list again on hearing that the list changed.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, FIXTURES, ROOT, TARGET
from stand_in_gpus import install_gpus, uuid
from team_server import TOKEN, Replica

DRIVERS = Path(__file__).parent / "drivers"
INSPECTOR = [os.environ.get("NODE_22", "node"), ROOT / "node_modules/.bin/mcp-inspector", "--cli"]
MODERN = "2026-07-28"
NOTE = "Grüße from the 工具室\n"

READS = {
    "add": ["calc__add", {"a": 25, "b": 37}],
    "ls": ["fs__ls", {}],
    "cat": ["fs__cat", {"path": "note.txt"}],
    "gpu": ["gpu__find", {}],
}
WRITES = {
    name: ["fs__write", {"path": name, "content": NOTE}]
    for name in ["accepted", "declined", "third", "fourth"]
}
ACCEPT = {"action": "accept", "content": {"decision": "allow"}}
DECLINE = {"action": "accept", "content": {"decision": "deny"}}
ACCEPT_FOR_A_WHILE = {"action": "accept", "content": {"decision": "allow_15_minutes"}}
# Only stdio offers a standing approval, after which the fourth write isn't asked about.
ANSWERS = {
    "stdio": [ACCEPT, DECLINE, ACCEPT_FOR_A_WHILE],
    "http": [ACCEPT, DECLINE, ACCEPT, ACCEPT],
}


@pytest.fixture(params=["stdio", "http"])
def transport(request):
    return request.param


@pytest.fixture
def server(home, transport):
    """How a client reaches it, as an entry of `mcpServers`."""
    install_gpus(home, 9000, 70000, 30000)
    home.write("project/note.txt", NOTE)
    home.config(
        f"[http]\ntoken = '{TOKEN}'\n"
        "[plugins.fs]\nwrite = ['~/project']\ntools = { write = 'ask' }"
    )
    if transport == "stdio":
        return {"command": str(BINARY), "args": [], "env": home.env}
    url = f"http://{Replica(home).address}/mcp"
    return {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {TOKEN}"}}


def old_python():
    """mcp 1.13.1 can't share an environment with the current release."""
    folder = TARGET / "tmp" / "mcp-1.13.1"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        install = [folder / "bin/pip", "install", "-q", "--no-compile"]
        subprocess.run([*install, "mcp==1.13.1", "pydantic<2.12"], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def driver(client):
    if client.startswith("typescript"):
        return ["node", DRIVERS / "drive.js"]
    return [old_python() if client == "mcp-1.13.1" else sys.executable, DRIVERS / "drive.py"]


def run(home, *command):
    options = {"env": home.env, "cwd": home.path, "stdin": subprocess.DEVNULL, "timeout": 300}
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def printed(ran):
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return json.loads(ran.stdout)


def served(home):
    return [tool["name"] for tool in printed(home.run("list", "--json"))]


def text(result):
    assert not result["isError"], result
    return result["content"][0]["text"]


def check_reads(results):
    assert text(results["add"]) == "62"
    assert "note.txt" in text(results["ls"])
    assert text(results["cat"]) == NOTE
    assert f"CUDA_VISIBLE_DEVICES={uuid(1)}\n" in text(results["gpu"])
    assert results["gpu"]["structuredContent"]["gpus"][0]["memory_free_mib"] == 70000


def written(home):
    files = (home.path / "project").iterdir()
    return {file.name: file.read_text() for file in files if file.name in WRITES}


@pytest.mark.parametrize(
    ("client", "version"),
    [
        ("mcp-1.13.1", "2025-06-18"),
        ("mcp-2", "2025-11-25"),
        ("mcp-2", MODERN),
        ("fastmcp", "2025-11-25"),
        ("fastmcp", MODERN),
        ("typescript-1", "2025-11-25"),
        ("typescript-2", "2025-11-25"),
        ("typescript-2", MODERN),
    ],
)
def test_a_client_calls_tools_answers_approvals_and_hears_of_a_reload(
    home, transport, server, client, version
):
    tools = served(home)
    plugins = home.path / "config/toolcrib/plugins"
    plugins.mkdir()
    plan = {
        "client": client,
        "modern": version == MODERN,
        "server": server,
        "calls": READS | WRITES | {"sloppy": ["fs__cat", {"path": "note.txt", "lines": 1}]},
        "answers": ANSWERS[transport],
        "rename": [shutil.copy(FIXTURES / "hello.wasm", home.path), str(plugins / "hello.wasm")],
    }
    report = printed(run(home, *driver(client), json.dumps(plan)))
    results = report["results"]

    assert report["version"] == version
    assert report["tools"] == tools
    check_reads(results)
    assert results["sloppy"]["isError"]
    assert "limit" in results["sloppy"]["content"][0]["text"]

    asked = list(WRITES)[: len(ANSWERS[transport])]
    prompts = [f'Allow fs__write to write 1 line to "{name}"?\n+ {NOTE.strip()}' for name in asked]
    assert report["prompts"] == prompts
    assert [name for name in WRITES if results[name]["isError"]] == ["declined"]
    assert written(home) == dict.fromkeys(["accepted", "third", "fourth"], NOTE)

    assert report["later_tools"] == served(home) != tools


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_calls_tools_and_is_told_that_it_cannot_approve(home, server, era):
    # By default it opens the user's keychain.
    home.env["MCP_INSPECTOR_SECRET_STORE"] = "memory"
    config = home.write("inspector.json", json.dumps({"mcpServers": {"toolcrib": server}}))
    inspector = [*INSPECTOR, "--config", config, "--server", "toolcrib", "--protocol-era", era]

    def call(name, arguments):
        tool = ["--tool-name", name, "--tool-args-json", json.dumps(arguments)]
        return run(home, *inspector, "--method", "tools/call", *tool)

    tools = served(home)
    # --strict reports what other clients would reject in a schema.
    listing = run(home, *inspector, "--method", "tools/list", "--strict")
    assert [tool["name"] for tool in printed(listing)["tools"]] == tools
    assert "Warning: tool" not in listing.stderr
    check_reads({label: printed(call(*request)) for label, request in READS.items()})

    refused = json.loads(call(*WRITES["accepted"]).stdout)
    assert refused["isError"]
    assert "toolcrib approve" in refused["content"][0]["text"]
    assert written(home) == {}
