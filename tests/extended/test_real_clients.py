"""The clients that people use, on the real binary. Each assertion is on what the model received.

The table in docs/clients.md says what works in each client, and decides what is tested.
"""

import base64
import io
import json
import re
import shutil
import time
from importlib.metadata import version

import pytest
from conftest import FIXTURES, ROOT
from PIL import Image
from private_network import private_network
from real_clients import (
    INSTALLED,
    ClaudeCode,
    ClaudePrint,
    Codex,
    CodexDirect,
    CodexExec,
    Framework,
    Gemini,
    OpenaiAgents,
    Opencode,
    PydanticAi,
)
from stand_in_gpus import install_gpus, uuid
from team_server import TOKEN, Replica

CLIENTS = [Codex, CodexDirect, ClaudeCode, Gemini, Opencode, OpenaiAgents, PydanticAi]
NOTE = 'Grüße from the "工具室"'

# Clients count bytes, characters or lines, so each kind of text meets another limit first.
LONG_FILE = [
    line.format(number)
    for line, count in [
        ("{} The quick brown fox jumps over the lazy dog, and then goes home to sleep.", 900),
        ('{}\tif (row["key"] == "a\\b") {{ return "c"; }}', 1500),
        ("{} 工具室里有很多不同的工具，每一件都放在自己的位置上。", 900),
        ("{}.", 7000),
    ]
    for number in range(count)
]

CONFIG = f"""
[http]
token = '{TOKEN}'
[plugins.fs]
write = ['~/project']
tools = {{ write = 'ask', copy = 'on', delete = 'on' }}
[plugins.extra]
source = '{FIXTURES / "conformance.wasm"}'
prefix = false
# The stand-in GPUs need these, and `connect` has a client forward what the config names.
env.GPUS = '${{NVML_SCENARIO}} ${{LD_LIBRARY_PATH}}'
"""


def documented(kind):
    """The client's row of the table, by heading."""
    lines = (ROOT / "docs/clients.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]
    return dict(zip(rows[0], next(row for row in rows if row[0] == kind.title), strict=True))


def works(kind, feature):
    return documented(kind)[feature].startswith("Yes")


def served(home, *flags):
    return sorted(tool["name"] for tool in json.loads(home.run("list", "--json", *flags).stdout))


@pytest.fixture(autouse=True)
def machine(home):
    install_gpus(home, 9000, 70000, 30000)
    home.config(CONFIG)
    (home.path / "config/toolcrib/plugins").mkdir()
    home.write("project/note.txt", NOTE)
    with private_network():
        yield


@pytest.fixture(params=["stdio", "http"])
def flags(request, home):
    """For `connect`."""
    if request.param == "stdio":
        return []
    home.env["TOOLCRIB_TOKEN"] = TOKEN
    return ["--http", Replica(home).address]


def wait_for_tool(client, name):
    """A model hears of new tools with its next turn, so it keeps taking turns."""
    for attempt in range(100):
        if name in (tools := client.tools()):
            return tools
        # Gemini CLI stops a model that repeats a call.
        client.call("calc__eval", expression=f"{attempt} + 1")
        time.sleep(0.1 * min(attempt, 10))
    raise AssertionError(f"{name} never came: {tools}")


def calls_every_bundled_tool(client):
    client.home.write("project/sub/list.json", "[1, 2]")
    client.home.write("project/draft.txt", "one two\n")
    calls = [
        ("calc__add", {"a": 25, "b": 37}, "(?m)^62$"),
        ("calc__add", {"a": "9" * 30, "b": "1"}, "(?m)^10{30}$"),
        ("calc__convert", {"value": 1.5, "from": "GiB", "to": "MiB"}, "1536 MiB"),
        ("calc__eval", {"expression": "2^64 - 1"}, "(?m)^18446744073709551615$"),
        ("fs__ls", {}, r"note\.txt"),
        ("fs__cat", {"path": "note.txt"}, NOTE),
        # Pydantic AI parses a text that is JSON, and writes it out again.
        ("fs__cat", {"path": "sub/list.json"}, r"(?m)^\[1, ?2\]$"),
        ("fs__cat", {"path": "missing.txt"}, "no such file"),
        ("fs__find", {"glob": "*.json"}, r"sub/list\.json"),
        ("fs__grep", {"pattern": "Grü.e"}, f"note.txt:1:{NOTE}"),
        ("fs__edit", {"path": "draft.txt", "old": "two", "new": "2"}, r"-one two\n\+one 2"),
        ("fs__edit", {"path": "draft.txt", "edits": [{"old": "one", "new": "1"}]}, r"\+1 2"),
        ("fs__move", {"from": "draft.txt", "to": "final.txt"}, r"final\.txt"),
        ("fs__copy", {"from": "sub", "to": "spare"}, "Copied .*1 file in 1 folder"),
        ("fs__delete", {"path": "spare", "recursive": True}, "Deleted .*1 file in 1 folder"),
        # Some clients pass on the text of these, and some the structured half.
        ("gpu__find", {"memory_gb": 40}, f'(?i)CUDA_VISIBLE_DEVICES[=":]+{uuid(1)}'),
        ("gpu__status", {}, "(?s)" + ".*".join(map(uuid, range(3)))),
    ]
    for tool, arguments, expected in calls:
        assert re.search(expected, client.call(tool, **arguments).text), tool
    assert (client.home.path / "project/final.txt").read_text() == "1 2\n"
    bundled = served(client.home, "--config", client.home.write("empty.toml", ""), "--write", ".")
    assert sorted({"fs__write", *(tool for tool, *_ in calls)}) == bundled


def reads_a_long_file_to_its_end(client):
    client.home.write("project/long.txt", "\n".join(LONG_FILE) + "\n")
    known, lines, more = set(LONG_FILE), [], {}
    while more is not None:
        page = client.call("fs__cat", path="long.txt", **more).text
        lines += (line for line in page.split("\n") if line in known)
        notice = re.search(r'For more, pass cursor="(.*?)"', page)
        more = notice and {"cursor": notice[1]}
    assert len(lines) == len(LONG_FILE), page[:300] + "\n…\n" + page[-500:]
    assert lines == LONG_FILE


def is_denied_and_then_allowed_to_write(client):
    target = client.home.path / "project/new.txt"

    def write():
        return client.call("fs__write", path=target.name, content=NOTE).text

    def write_with_a_form(decision):
        client.answers.append({"decision": decision})
        result = write()
        message, schema = client.forms.pop()
        assert target.name in message and "工具室" in message
        assert schema["required"] == ["decision"]
        field = schema["properties"]["decision"]
        assert decision in field["enum"]
        # Claude Code shows little of the message, and the others would show it twice.
        assert (message in field["description"]) == isinstance(client, ClaudeCode)
        return result

    def write_with_the_terminal(decision):
        assert "toolcrib approve" in write()
        assert not target.exists()
        shown = client.home.approve({"deny": "n", "allow": "y"}[decision])
        assert target.name in shown and "工具室" in shown
        return write()

    ways = {"Form": write_with_a_form, "`toolcrib approve`": write_with_the_terminal}
    write_after = ways[documented(client)["Approvals"]]
    assert "didn't approve" in write_after("deny")
    assert not target.exists()
    assert "Created" in write_after("allow")
    assert target.read_text() == NOTE


def sees_an_image(client):
    Image.new("RGB", (64, 64), "red").save(png := io.BytesIO(), "PNG")
    client.home.write("project/red.png", png.getvalue())
    [image] = client.call("fs__cat", path="red.png").images
    assert base64.b64decode(image) == png.getvalue()


def reads_a_resource(client):
    assert "the static text resource" in client.read_resource("test://static-text").text


def calls_a_plugin_that_was_added_meanwhile(client):
    plugin = client.home.path / "config/toolcrib/plugins/hello.wasm"
    shutil.move(shutil.copy(FIXTURES / "hello.wasm", client.home.path), plugin)
    wait_for_tool(client, "hello__greet")
    assert "Hello, Ada!" in client.call("hello__greet", name="Ada").text


FEATURES = {
    "Images": sees_an_image,
    "Resources": reads_a_resource,
    "Reloading": calls_a_plugin_that_was_added_meanwhile,
}


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_model_gets_its_work_done(home, kind, flags, subtests):
    steps = [
        calls_every_bundled_tool,
        reads_a_long_file_to_its_end,
        is_denied_and_then_allowed_to_write,
        *(step for feature, step in FEATURES.items() if works(kind, feature)),
    ]
    tools = served(home)
    with kind(home, *flags) as client:
        assert wait_for_tool(client, "calc__add") == tools
        for step in steps:
            with subtests.test(step.__name__):
                step(client)


@pytest.mark.parametrize("kind", [it for it in CLIENTS if works(it, "Prompts")])
def test_a_prompt_reaches_the_model(home, kind, flags):
    task = kind.prompt_command.format(name="test_prompt_with_arguments", arg1="tea", arg2="cake")
    with kind(home, *flags, task=task) as client:
        assert "arg1='tea', arg2='cake'" in json.dumps(client.model.request)


@pytest.mark.parametrize("kind", [ClaudePrint, CodexExec])
def test_a_client_with_no_screen_is_approved_from_the_terminal(home, kind):
    with kind(home) as client:
        wait_for_tool(client, "fs__write")
        assert "toolcrib approve" in client.call("fs__write", path="a", content="a").text
        home.approve("y")
        assert "Created" in client.call("fs__write", path="a", content="a").text


def test_a_page_still_fits_when_codexs_model_prints_the_whole_result(home):
    home.write("project/quotes.txt", '\t\t"name": "value", "path": "some\\where"\n' * 3000)
    with Codex(home) as codex:
        wait_for_tool(codex, "fs__cat")
        printed = codex.run('text(await tools.mcp__toolcrib__fs__cat({path: "quotes.txt"}))').text
    assert "truncated" not in printed
    assert "For more, pass cursor" in printed


def test_codex_has_the_tools_in_its_first_turn_with_an_empty_cache(home):
    home.config("[plugins.fs]\nwrite = ['~/project']")
    tools = served(home)
    # `connect` fills the cache, so it goes only afterwards, as with an upgrade.
    (cache := home.path / "cache").symlink_to(home.env["XDG_CACHE_HOME"])
    home.env["XDG_CACHE_HOME"] = str(cache)
    codex = CodexDirect(home)
    cache.unlink()
    with codex:
        assert codex.tools() == tools
        assert "\n62" in codex.call("calc__add", a=25, b=37).text


@pytest.mark.parametrize("kind", CLIENTS)
def test_the_table_names_the_version_that_is_tested(kind):
    if issubclass(kind, Framework):
        installed = version(kind.package)
    else:
        manifest = INSTALLED / "node_modules" / kind.package / "package.json"
        installed = json.loads(manifest.read_text())["version"]
    assert documented(kind)["Version"] == installed
