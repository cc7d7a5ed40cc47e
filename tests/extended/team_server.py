"""Starts what the HTTP tests need on loopback: toolcrib, and nginx in front of it."""

import os
import queue
import re
import shutil
import socket
import subprocess
import threading
import time

from conftest import BINARY, free_port

TOKEN = "a-token-for-the-tests"


class Replica:
    """One `toolcrib --http`. Each line of its log goes to `on_line`."""

    def __init__(self, home, on_line=lambda line: None):
        self.process = home.spawn(BINARY, "--http", "0", stderr=subprocess.PIPE)
        self.lines = queue.Queue()
        threading.Thread(target=self.read_log, args=[on_line], daemon=True).start()
        self.address = re.search("http://(.*)/mcp", self.wait_for_log("serving MCP"))[1]

    def read_log(self, on_line):
        for line in self.process.stderr:
            on_line(line)
            self.lines.put(line)
        self.lines.put(None)

    def wait_for_log(self, text):
        for line in iter(self.lines.get, None):
            if text in line:
                return line
        raise AssertionError(f"the server exited without logging {text!r}")


def start_nginx(home, make_config):
    """Runs nginx with what `make_config(port)` gives as its `http` block, and returns the port."""
    port = free_port()
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    config = home.write(
        "nginx/nginx.conf",
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {scratch}\n{make_config(port)} }}",
    )
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
    assert program, "install nginx"
    process = home.spawn(program, "-p", config.parent, "-c", config, "-e", "stderr")
    # nginx says nothing when it is ready.
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return port
        time.sleep(0.02)
    raise AssertionError("nginx didn't start")
