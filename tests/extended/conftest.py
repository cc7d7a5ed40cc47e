"""The second suite's harness: a scratch home for the real binary, and a bare MCP client."""

import json
import os
import pty
import socket
import ssl
import subprocess
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
BINARY = Path(os.environ.get("TOOLCRIB", TARGET / "debug" / "toolcrib"))
FIXTURES = ROOT / "tests" / "fixtures" / "prebuilt"
SHARED = Path(os.environ.get("TOOLCRIB_SHARED", ROOT.parent / "shared"))


class Client:
    """Speaks 2025-11-25 over the server's pipes, one request at a time."""

    def __init__(self, process, capabilities):
        self.process = process
        self.last_id = 0
        hello = {"name": "tests", "version": "1"}
        params = {"protocolVersion": "2025-11-25", "capabilities": capabilities}
        self.request("initialize", params | {"clientInfo": hello})
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)

    def wait_for(self, wanted):
        for line in self.process.stdout:
            if wanted(message := json.loads(line)):
                return message
        raise AssertionError("the server exited")

    def start(self, method, params):
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})

    def finish(self):
        reply = self.wait_for(lambda got: got.get("id") == self.last_id and "method" not in got)
        assert "result" in reply, reply
        return reply["result"]

    def request(self, method, params):
        self.start(method, params)
        return self.finish()

    def call(self, tool, /, **arguments):
        """The whole result, which may be a tool error."""
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def text(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        result = self.call(tool, **arguments)
        assert not result["isError"], result
        return result["content"][0]["text"]


class Home:
    """The binary's home and working directory. What `spawn` starts ends with the test."""

    def __init__(self, path):
        self.path = path
        self.processes = []
        self.env = {
            "HOME": str(path),
            "PATH": os.environ["PATH"],
            "XDG_CONFIG_HOME": str(path / "config"),
            "XDG_CACHE_HOME": str(TARGET / "tmp" / "cache"),
        }

    def write(self, relative, contents):
        path = self.path / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def config(self, text):
        return self.write("config/toolcrib/config.toml", text)

    def run(self, *args, **options):
        options = {"env": self.env, "cwd": self.path, "stdin": subprocess.DEVNULL} | options
        return subprocess.run(
            [BINARY, *args], check=False, capture_output=True, text=True, **options
        )

    def spawn(self, *command, **options):
        options = {"env": self.env, "cwd": self.path, "text": True} | options
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]

    def serve(self, *args, capabilities=None):
        process = self.spawn(BINARY, *args, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return Client(process, capabilities or {})

    def approve(self, answer):
        """What `toolcrib approve` shows to a person who types one answer at its terminal."""
        person, terminal = pty.openpty()
        with open(person, "wb", buffering=0) as keyboard, open(terminal) as stdin:
            process = self.spawn(BINARY, "approve", stdin=stdin, stderr=subprocess.PIPE)
            shown = ""
            while not shown.endswith("[y/N]") and (letter := process.stderr.read(1)):
                shown += letter
            keyboard.write(f"{answer}\n".encode())
            shown += process.stderr.read()
        assert process.wait() == 0, shown
        return shown

    def stop_all(self):
        for process in reversed(self.processes):
            process.terminate()
            process.wait()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def home(tmp_path):
    assert BINARY.exists(), f"build {BINARY} first, or set TOOLCRIB"
    home = Home(tmp_path)
    yield home
    home.stop_all()


@pytest.fixture
def calc(home):
    """Calls a calculator tool, and gives whether it succeeded and its text."""
    client = home.serve()

    def call(tool, **arguments):
        result = client.call(f"calc__{tool}", **arguments)
        return not result["isError"], result["content"][0]["text"]

    return call


@pytest.fixture
def certificate(tmp_path):
    """The paths of a certificate for 127.0.0.1 and its key."""
    paths = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    subprocess.run([*command.split(), "-out", paths[0], "-keyout", paths[1]], check=True)
    return paths


@pytest.fixture
def start_site():
    """Serves a handler on loopback, over TLS if it is given a certificate. Returns the port."""
    sites = []

    def start(handler, certificate=None):
        sites.append(site := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            site.socket = context.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever).start()
        return site.server_port

    yield start
    for site in sites:
        site.shutdown()
        site.server_close()
