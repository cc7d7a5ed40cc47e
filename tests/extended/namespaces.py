"""Mounts and limits of a test's own."""

import subprocess
from pathlib import Path

from conftest import BINARY, Client


class Machine:
    """Namespaces in which the test is root. Their mounts and limits end with it."""

    def __init__(self, home):
        self.home = home
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", "echo ready; exec cat"]
        keeper = home.spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert keeper.stdout.readline() == "ready\n", "this needs user namespaces"
        self.enter = ["nsenter", f"--target={keeper.pid}", "-U", "-m", "--preserve-credentials"]
        self.root = Path(f"/proc/{keeper.pid}/root")

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True, env=self.home.env)

    def small_disk(self, relative):
        """Mounts one at this place in the home, and gives the way to it from outside."""
        path = self.home.path / relative
        path.mkdir(parents=True)
        self.shell(f'mount -t tmpfs -o size=2m,mode=700 tmpfs "$HOME/{relative}"')
        return self.root / path.relative_to("/")

    def run(self, *args):
        options = {"capture_output": True, "text": True, "timeout": 180}
        return subprocess.run(
            [*self.enter, BINARY, *args], check=False, env=self.home.env, **options
        )

    def start(self, *args, **options):
        # Ends a wait for a line that never comes.
        return self.home.spawn(*self.enter, "timeout", "180", BINARY, *args, **options)

    def serve(self, *args):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return Client(self.start(*args, **pipes), {})
