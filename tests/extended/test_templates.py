"""Each template, built by its real toolchain as an author would, and each SDK through its kit."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import ROOT, TARGET, Home

KITS = Path(__file__).parent / "kits"
SCRIPTED = pytest.mark.parametrize("language", ["python", "js"])
WITH_KIT = pytest.mark.parametrize("language", ["python", "js", "c"])
TEXT = 'é 日本 😀 "quoted" \\ \n\t\x01 %s {a},[b]'


class Projects:
    """Builds each language's template once, inside another cargo workspace, and then its kit."""

    def __init__(self, path):
        self.home = Home(path)
        self.home.write("Cargo.toml", "[workspace]\n")
        xdg = {name: value for name, value in self.home.env.items() if name.startswith("XDG")}
        self.env = os.environ | xdg | {"CARGO_TARGET_DIR": str(TARGET / "templates")}

    def dev(self, name, output):
        return self.home.run("dev", f"my work/{name}", "--once", "-o", output, env=self.env)

    def build(self, language, kit):
        # A Python or JavaScript build takes long, so theirs holds the template and the kit at once.
        name = "kit" if kit or language in ("python", "js") else "template"
        built = self.home.path / f"{language}-{name}.wasm"
        if not built.exists():
            folder = self.new(f"{language}-{name}", language)
            if name == "kit":
                add_kit(folder, language)
            ran = self.dev(folder.name, built)
            assert ran.returncode == 0, ran.stderr
        return built

    def new(self, name, language):
        ran = self.home.run("new", f"my work/{name}", "--lang", language)
        assert ran.returncode == 0, ran.stderr
        return self.home.path / "my work" / name


def add_kit(folder, language):
    def edit(file, change):
        (folder / file).write_text(change((folder / file).read_text()))

    def save_as_on_windows(kit, file):
        (folder / file).write_text((KITS / kit).read_text(), "utf-8-sig", newline="\r\n")

    match language:
        case "python":
            save_as_on_windows("kit.py", "kit.py")
            edit("plugin.py", lambda text: text + "import kit\n")
        case "js":
            save_as_on_windows("kit.js", "kit.js")
            edit("plugin.js", lambda text: text + 'import "./kit.js";\n')
        case "c":
            save_as_on_windows("kit.c", "plugin.c")
        case "rust":
            save_as_on_windows("kit.rs", "src/lib.rs")
            edit("Cargo.toml", lambda text: text.replace("\nserde =", '\nwstd = "0.6"\nserde ='))


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    return Projects(tmp_path_factory.mktemp("projects"))


@pytest.fixture
def serve(projects, home, language):
    def serve(settings="", kit=True):
        source = json.dumps(str(projects.build(language, kit)))
        others = "".join(f"[plugins.{name}]\nenabled = false\n" for name in ["calc", "fs", "gpu"])
        home.config(f"{others}[plugins.kit]\nsource = {source}\nprefix = false\n{settings}")
        return home.serve(capabilities={"elicitation": {}})

    return serve


@pytest.fixture
def origin():
    """A server that echoes a request's path, `X-Kit` header and body."""

    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            reply = f"{self.command} {self.path} {self.headers['X-Kit']} {body}".encode()
            self.send_response({"/missing": 404, "/moved": 302}.get(self.path, 200))
            self.send_header("Location", "/here")
            self.send_header("Content-Length", len(reply))
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def error(result):
    assert result["isError"], result
    return result["content"][0]["text"]


@pytest.mark.parametrize("language", ["rust", "python", "js", "c"])
def test_the_template_greets_and_fails_with_a_message(serve):
    client = serve(kit=False)
    greet = next(it for it in client.request("tools/list", {})["tools"] if it["name"] == "greet")
    assert greet["description"] == "Greets someone by name."
    assert greet["inputSchema"]["required"] == ["name"]
    assert client.text("greet", name=TEXT) == f"Hello, {TEXT}!"
    assert "The name is empty." in error(client.call("greet", name=""))


@pytest.mark.parametrize(
    ("language", "file", "mistake", "message"),
    [
        ("c", "plugin.c", "int broken = ;", "plugin.c:"),
        ("js", "plugin.js", "let let;", "plugin.js:"),
        ("python", "plugin.py", "@tool\ndef bad(x: complex): ...", "has no JSON form"),
        ("python", "plugin.py", "import numpy", "is native code"),
    ],
)
def test_a_mistake_gets_the_compilers_message(projects, language, file, mistake, message):
    folder = projects.new(f"broken-{language}-{len(mistake)}", language)
    with open(folder / file, "a") as source:
        print(mistake, file=source)
    ran = projects.dev(folder.name, "broken.wasm")
    assert (ran.returncode, message in ran.stderr) == (1, True), ran.stderr
    assert not (projects.home.path / "broken.wasm").exists()


@WITH_KIT
def test_schemas_and_structured_output(serve):
    client = serve()
    tools = {tool["name"]: tool for tool in client.request("tools/list", {})["tools"]}
    assert "withheld" not in tools
    assert tools["total"]["inputSchema"] == {
        "type": "object",
        "properties": {
            "terms": {"type": "array", "items": {"type": "number"}, "description": "What to add"},
            "start": {"type": "number", "default": 0.5},
        },
        "required": ["terms"],
    }
    assert tools["total"]["outputSchema"]["properties"] == {"total": {"type": "number"}}
    assert tools["total"]["annotations"]["readOnlyHint"]
    result = client.call("total", terms=["1", -2e3, 0.25])
    assert result["structuredContent"] == json.loads(result["content"][0]["text"])
    assert result["structuredContent"] == {"total": -1998.25}


@WITH_KIT
def test_the_environment_and_declared_needs(serve):
    assert serve('env = { REGION = "nörd" }').text("region") == "nörd"
    message = error(serve().call("region"))
    assert message.startswith("No region.\n") and "env = { REGION" in message


@WITH_KIT
def test_progress(serve):
    client = serve()
    client.start("tools/call", {"name": "count", "_meta": {"progressToken": 7}})
    report = client.wait_for(lambda got: got.get("method") == "notifications/progress")["params"]
    assert report == {"progressToken": 7, "progress": 1, "total": 2, "message": "half"}
    assert client.finish()["content"] == []


@SCRIPTED
def test_every_kind_of_content(serve):
    result = serve().call("media")
    assert result["structuredContent"] == {"total": 1}
    assert result["content"] == [
        {"type": "text", "text": "look"},
        {"type": "image", "data": "AP8=", "mimeType": "image/png"},
        {"type": "audio", "data": "AQ==", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "kit://a", "mimeType": "text/plain", "text": "é"}},
        {"type": "resource_link", "uri": "kit://b", "name": "b"},
    ]


@SCRIPTED
def test_numbers_are_exact_or_refused(serve, language):
    client = serve()
    assert client.text("double", number=21) == "42"
    assert client.text("echo", text=f'"{2**53 + 1}"') == f'"{2**53 + 1}"'
    if language == "python":
        assert client.text("double", number=2**53 + 1) == str(2**54 + 2)
    else:
        assert "would lose digits" in error(client.call("double", number=2**53 + 1))
    assert "nan" in error(client.call("not_a_number")).lower()


@SCRIPTED
def test_random_differs_between_calls(serve):
    client = serve()
    assert len({client.text("dice") for _ in range(5)}) == 5


@SCRIPTED
def test_gpus_need_their_grant(serve):
    assert error(serve().call("machines")).startswith("This plugin may not query GPUs.")
    assert serve("gpu = true").text("machines").isdigit()


@SCRIPTED
def test_resources_prompts_and_completions(serve):
    client = serve()
    (note,) = client.request("resources/read", {"uri": "kit://notes/a%20b"})["contents"]
    assert (note["text"], note["mimeType"]) == ("note a b", "text/plain")
    assert client.request("resources/read", {"uri": "kit://logo"})["contents"][0]["blob"] == "AP8="
    prompt = client.request("prompts/get", {"name": "teach", "arguments": {"topic": "C"}})
    said = [(message["role"], message["content"]["text"]) for message in prompt["messages"]]
    assert said == [("user", "Teach me C."), ("assistant", "Gladly.")]

    def complete(ref, argument):
        typed = {"ref": ref, "argument": {"name": argument, "value": "a"}}
        return client.request("completion/complete", typed)["completion"]["values"]

    assert complete({"type": "ref/prompt", "name": "teach"}, "topic") == ["a1", "a2"]
    assert complete({"type": "ref/resource", "uri": "kit://notes/{name}"}, "name") == ["ab"]


@SCRIPTED
def test_asking_the_user(serve):
    client = serve()
    accepted = {"action": "accept", "content": {"size": "large"}}
    for answer, expected in [(accepted, "1 large"), ({"action": "decline"}, "decline")]:
        client.start("tools/call", {"name": "order"})
        question = client.wait_for(lambda got: got.get("method") == "elicitation/create")
        assert "Which size?" in question["params"]["message"]
        assert question["params"]["requestedSchema"]["required"] == ["size"]
        client.send({"id": question["id"], "result": answer})
        assert client.finish()["content"][0]["text"] == expected


@SCRIPTED
def test_http(serve, origin):
    assert f'http = ["{origin}"]' in error(serve().call("fetch", url=origin))
    client = serve(f'http = ["{origin}"]')
    assert client.text("fetch", url=f"{origin}?q=a%20b") == "200 GET /?q=a%20b yes "
    assert client.text("fetch", url=f"{origin}/moved") == "200 GET /here yes "
    assert client.text("fetch", url=f"{origin}/missing") == "404 GET /missing yes "
    body = "é" * 200_000
    assert client.text("fetch", url=origin, body=body) == f"200 POST / yes {body}"


@pytest.mark.parametrize("language", ["rust"])
def test_http_in_rust(serve, origin):
    result = serve(f'http = ["{origin}"]').call("fetch", url=f"{origin}/a")
    assert result["structuredContent"] == {"status": 200, "text": "GET /a None "}


@pytest.mark.parametrize("language", ["python"])
def test_python_arguments_arrive_as_their_types(serve):
    shapes = [{"radius": 1}, {"side": 2, "color": "red"}]
    assert serve().text("typed", shapes=shapes, day="2024-02-29", corner=[1, "a"]) == (
        "([Circle(radius=1.0, tags=[]), {'side': 2, 'color': <Color.RED: 'red'>}], "
        "datetime.date(2024, 2, 29), (1, 'a'), None, 3)"
    )


@pytest.mark.parametrize("language", ["python"])
def test_python_has_files_codecs_and_late_imports(serve, home):
    (home.path / "data").mkdir()
    client = serve(f'write = ["{home.path}/data"]')
    for encoding in ["shift_jis", "utf-16", "utf-8-sig"]:
        home.write("data/a b", "日本".encode(encoding))
        target = home.path / "data" / "out"
        listed = client.text("recode", source="a b", target=str(target), encoding=encoding)
        assert (listed, target.read_text()) == ("'a b' out", "日本")
    assert client.text("resolve", path="a b") == f"{home.path}/data/a b"
    outside = str(home.write("outside", "no"))
    assert "Error" in error(client.call("recode", source=outside, target="x", encoding="ascii"))


@pytest.mark.parametrize("language", ["c"])
def test_c_reads_nested_arguments_and_files(serve, home):
    home.write("data/a", "first\nsecond\n")
    client = serve(f'read = ["{home.path}/data"]')

    def pick(**inner):
        result = client.call("pick", decoy={"inner": {"text": "},"}}, inner=inner)
        return error(result) if result["isError"] else [it["text"] for it in result["content"]]

    assert pick(a=[[], {}], text=TEXT, id=2**63 - 1, on=False) == [TEXT, f"{2**63 - 1} 0", TEXT]
    assert pick() == ["absent", "-1 1", ""]
    assert "NUL" in pick(text="a\0b")
    assert "isn't an integer" in pick(id=2**63)
    assert client.text("head", path="a") == "first\n"
    home.write("data/etc/passwd", "inside\n")
    assert client.text("head", path="etc/passwd") == "inside\n"
    assert client.text("head", path=f"{home.path}/data/etc/passwd") == "inside\n"
    assert "outside the granted folders" in error(client.call("head", path="/etc/passwd"))


def test_the_package_holds_all_that_the_binary_embeds():
    listed = subprocess.check_output(["cargo", "package", "--list", "--allow-dirty"], cwd=ROOT)
    folders = ["wit", "plugins/templates", "plugins/prebuilt", "plugins/sdk-*"]
    tracked = subprocess.check_output(["git", "ls-files", *folders], cwd=ROOT)
    assert b"plugins/prebuilt/sdk.pack" in tracked.split()
    assert set(tracked.split()) <= set(listed.split())
