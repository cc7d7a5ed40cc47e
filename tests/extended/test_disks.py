"""`move` and `copy` between two disks."""

import fcntl
import os
import subprocess
import time
from contextlib import contextmanager

import pytest
from conftest import BINARY
from namespaces import Machine

MOVE = ["fs__move", "from=d", "to=../other/new/d"]


@pytest.fixture
def machine(home):
    home.config("[plugins.fs]\nwrite = ['~/project', '~/other']")
    return Machine(home)


@pytest.fixture
def other(machine):
    return machine.small_disk("other")


@pytest.fixture
def folder(home):
    top = home.write("project/d/run", "#!/bin/sh").parent
    home.write("project/d/.env", "A=1")
    home.write("project/d/.git/HEAD", "main")
    for n in range(60):
        home.write(f"project/d/sub/{n}", str(n))
    (top / "empty").mkdir()
    (top / "sub/up").symlink_to("../run")
    (top / "sub/twin").hardlink_to(top / "run")
    (top / "run").chmod(0o4750)
    (top / "sub").chmod(0o2770)
    for n, path in enumerate([top, *top.rglob("*")]):
        os.utime(path, ns=(0, 10**18 + n), follow_symlinks=False)
    return top


def describe(top):
    def one(path):
        found = path.lstat()
        if path.is_symlink():
            return found.st_mtime_ns, path.readlink()
        contents = (found.st_nlink, path.read_bytes()) if path.is_file() else None
        return found.st_mtime_ns, found.st_mode, contents

    return {str(path.relative_to(top)): one(path) for path in [top, *top.rglob("*")]}


def names(folder):
    return sorted(os.listdir(folder))


def test_a_folder_keeps_modes_times_links_and_secrets_and_can_be_undone(machine, other, folder):
    before = describe(folder)
    assert "on another disk (65 files in 4 folders" in machine.run("call", *MOVE).stdout
    assert describe(other / "new/d") == before
    assert (names(folder.parent), names(other / "new")) == ([], ["d"])
    assert "is hidden" in machine.run("call", "fs__cat", "path=../other/new/d/.env").stderr
    # Either of its paths names the move.
    assert machine.run("undo", machine.home.path / "other/new/d").stderr == ""
    assert (describe(folder), names(other / "new")) == (before, [])
    assert machine.run("undo", folder).stderr == ""
    assert (describe(other / "new/d"), names(folder.parent)) == (before, [])


@pytest.mark.parametrize("name", ["sub/0", "sub/up"])
def test_a_file_or_a_link_moves_alone(machine, other, folder, name):
    before = describe(folder)[name]
    assert machine.run("call", "fs__move", f"from=d/{name}", "to=../other/a").stderr == ""
    assert describe(other)["a"] == before and name not in describe(folder)
    assert machine.run("undo", folder / name).stderr == ""
    assert describe(folder)[name] == before and names(other) == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("head -c 3000000 /dev/zero > big", "free"),
        ("for n in $(seq 600); do echo > sub/x$n; done", "No space left"),
        ("mkfifo pipe", "isn't a file"),
        ("ln .env ../plain", "several hard links"),
        ("mount -t tmpfs tmpfs empty", "Another disk is mounted"),
        ("mount --bind sub sub; mount -o remount,bind,ro sub", "read-only"),
    ],
)
def test_a_move_that_cannot_be_whole_changes_nothing(machine, other, folder, script, cause):
    machine.shell(f'cd "{folder}"; {script}')
    before = describe(folder)
    assert cause in machine.run("call", *MOVE).stderr
    assert (describe(folder), names(other)) == (before, [])


def test_a_log_that_is_open_is_copied_but_not_moved(machine, other, folder):
    with (folder / "sub/0").open("a"):
        assert "open for writing" in machine.run("call", *MOVE).stderr
        assert machine.run("call", "fs__copy", "from=d/sub/0", "to=../other/a").stderr == ""
    assert (names(other), (other / "a").read_text()) == (["a"], "0")


def test_a_kill_while_copying_leaves_the_source_whole_and_no_half(machine, other, folder):
    (folder / "big").write_bytes(bytes(500_000))
    before = describe(folder)
    # Compiles the plugin first. Then the system kills the process as it passes the size limit.
    machine.run("call", "fs__ls")
    limited = [*machine.enter, "prlimit", "--fsize=100000", "--core=0", BINARY, "call", *MOVE]
    assert subprocess.run(limited, env=machine.home.env, check=False).returncode < 0
    assert describe(folder) == before
    assert [name[:16] for name in names(other / "new")] == [".toolcrib-draft-"]
    assert machine.run("call", *MOVE).stderr == ""
    assert (describe(other / "new/d"), names(other / "new")) == (before, ["d"])


@contextmanager
def move_held_after_copying(machine, other, folder):
    """Holds the locks of all the names in `sub`, so the move waits before it removes them."""
    held = os.open(folder / "sub", os.O_RDONLY)
    fcntl.lockf(held, fcntl.LOCK_SH)
    pipes = {"stderr": subprocess.PIPE, "stdout": subprocess.PIPE}
    move = machine.home.spawn(*machine.enter, BINARY, "call", *MOVE, **pipes)
    while not (other / "new/d").exists():
        assert move.poll() is None, move.stderr.read()
        time.sleep(0.01)
    yield move
    os.close(held)


def test_a_kill_while_removing_leaves_the_copy_whole(machine, other, folder):
    before = describe(folder)
    with move_held_after_copying(machine, other, folder) as move:
        move.kill()
        move.wait()
    assert describe(other / "new/d") == before


@pytest.mark.parametrize("name", ["sub/0", "sub/new"])
def test_a_file_that_is_saved_meanwhile_stays(machine, other, folder, name):
    with move_held_after_copying(machine, other, folder) as move:
        (folder / name).write_text("saved meanwhile")
    assert "is still there" in move.stderr.read()
    assert (folder / name).read_text() == "saved meanwhile"
