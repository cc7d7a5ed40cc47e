"""Full disks, a read-only home and no file watches, each in namespaces of the test's own."""

import json
import subprocess
from contextlib import suppress

import pytest
from conftest import FIXTURES
from namespaces import Machine

HELLO = FIXTURES / "hello.wasm"
PAGE = 4096


@pytest.fixture
def machine(home):
    return Machine(home)


def fill(disk, leaving=0):
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(PAGE))
        file.truncate(file.tell() - leaving)
    return filler


def files(disk):
    return {
        str(path.relative_to(disk)): path.read_bytes() for path in disk.rglob("*") if path.is_file()
    }


def error(result):
    assert result["isError"], result
    return result["content"][0]["text"]


def wait_for_log(client, text):
    assert any(text in line for line in client.process.stderr), f"{text!r} wasn't logged"


@pytest.mark.parametrize("room", [0, PAGE])
def test_a_full_disk_fails_a_write_or_an_edit_and_changes_nothing(home, machine, room):
    disk = machine.small_disk("project")
    (disk / "a").write_text("old\n" * 5000)
    filler, before = fill(disk, room), files(disk)
    client = machine.serve("--write", home.path / "project")
    content = "new\n" * 5000
    for result in [
        client.call("fs__write", path="a", content=content, overwrite=True),
        client.call("fs__write", path="deep/er/b", content=content),
        client.call("fs__edit", path="a", old="old", new="new", all=True),
    ]:
        assert "the disk is full" in error(result)
    assert files(disk) == before and not (disk / "deep").exists()
    filler.unlink()
    client.text("fs__edit", path="a", old="old", new="new", all=True)
    assert files(disk) == {"a": content.encode()}


def test_a_full_cache_is_done_without(home, machine):
    disk = machine.small_disk("cache")
    home.env["XDG_CACHE_HOME"] = str(home.path / "cache")
    fill(disk, 2 * PAGE)
    ran = machine.run("call", "--plugin", HELLO, "hello__greet", "name=Ada")
    assert ran.stdout == "Hello, Ada!\n" and "can't use the cache" in ran.stderr
    assert not list(disk.glob("toolcrib/.*"))


def test_a_full_audit_log_stops_calls_and_never_holds_half_a_line(home, machine):
    disk = machine.small_disk("logs")
    home.config("audit = '~/logs/audit'\naudit_arguments = true")
    filler = fill(disk)
    client = machine.serve()
    assert "didn't run" in error(client.call("calc__add", a=1, b=1))
    # Enough for the check before the call, and not for its line.
    fill(disk, 2 * PAGE)
    long = "1" * 3 * PAGE
    assert "withheld" in error(client.call("calc__add", a=long, b=2))
    assert "didn't run" in error(client.call("calc__add", a=1, b=3))
    filler.unlink()
    assert machine.run("call", "calc__add", "a=1", "b=4").stdout == "5\n"
    assert client.text("calc__add", a=1, b=5) == "6"
    lines = [json.loads(line) for line in (disk / "audit").read_text().splitlines()]
    assert [int(line["arguments"]["b"]) for line in lines] == [4, 2, 5]


@pytest.mark.parametrize("full", ["config", ".local/share"])
def test_a_full_disk_fails_add_and_changes_nothing(machine, full):
    disks = {name: machine.small_disk(name) for name in ["config", ".local/share"]}
    assert machine.run("add", FIXTURES / "plain.wasm").returncode == 0
    filler = fill(disks[full])
    before = [files(disk) for disk in disks.values()]
    commands = [["add", HELLO], ["add", HELLO, "--name", "plain", "--replace"]]
    for command in commands + [["remove", "plain"]] * (full == "config"):
        ran = machine.run(*command)
        assert ran.returncode == 1 and "No space left" in ran.stderr, ran.stderr
        assert [files(disk) for disk in disks.values()] == before
    filler.unlink()
    assert machine.run("add", HELLO).returncode == 0


def test_a_token_is_never_half_made(home, machine):
    disk = machine.small_disk("config")
    fill(disk)
    server = machine.start("--http", "0", stderr=subprocess.PIPE)
    assert any("serving MCP at" in line for line in server.stderr)
    assert len((home.path / ".local/state/toolcrib/token").read_text().strip()) == 64

    config = home.write("own.toml", "[http]\ntoken_file = '~/config/pass'")
    ran = machine.run("--http", "0", "--config", config)
    assert ran.returncode == 1 and "No space left" in ran.stderr
    assert list(files(disk)) == ["filler"]


def assert_serves_and_reloads(home, client):
    plugin = home.write("config/toolcrib/plugins/hello.wasm", HELLO.read_bytes())
    wait_for_log(client, "added plugin hello")
    assert client.text("hello__greet", name="Ada") == "Hello, Ada!"
    plugin.write_bytes(HELLO.read_bytes().replace(b"Hello, ", b"Howdy, "))
    wait_for_log(client, "reloaded plugin hello")
    assert client.text("hello__greet", name="Ada") == "Howdy, Ada!"
    with home.path.joinpath("config/toolcrib/config.toml").open("a") as config:
        config.write("[plugins.hello]\nprefix = false\n")
    assert client.text("greet", name="Ada") == "Howdy, Ada!"


def test_it_serves_and_reloads_in_a_read_only_home(home, machine):
    home.config("".join(f"[plugins.{name}]\nenabled = false\n" for name in ["calc", "fs", "gpu"]))
    del home.env["XDG_CACHE_HOME"]
    # The test's own way to the home stays writable.
    machine.shell('mount --bind "$HOME" "$HOME"; mount -o remount,bind,ro "$HOME"')
    for command, cause in [(["add", HELLO], "Read-only"), (["--http", "0"], "Set `token`")]:
        ran = machine.run(*command)
        assert ran.returncode == 1 and cause in ran.stderr, ran.stderr
    assert_serves_and_reloads(home, machine.serve())


@pytest.mark.parametrize("lacking", ["instances", "watches"])
def test_it_serves_and_reloads_with_no_inotify_left(home, machine, lacking):
    # The files in /proc/sys/user belong to the namespace of whoever opens them.
    machine.shell(f"echo 0 > /proc/sys/user/max_inotify_{lacking}")
    client = machine.serve()
    wait_for_log(client, "looking every second")
    assert_serves_and_reloads(home, client)


@pytest.mark.parametrize("room", [0, 6 * PAGE])
def test_a_full_disk_leaves_a_file_with_two_names_whole(home, machine, room):
    disk = machine.small_disk("project")
    (disk / "a").write_text("old\n")
    (disk / "twin").hardlink_to(disk / "a")
    fill(disk, room)
    before = files(disk)
    # With room, the draft fits, and the disk fills as it is copied into the file.
    ran = machine.run(
        "call",
        "--write",
        home.path / "project",
        "fs__edit",
        "path=a",
        "old=old",
        f"new={'x' * 20000}",
    )
    assert "the disk is full" in ran.stderr
    assert files(disk) == before


def test_a_file_is_left_alone_while_the_undo_store_is_full(home, machine):
    filler = fill(machine.small_disk(".local/state"))
    file = home.write("project/a", "old")
    edit = ["call", "--write", file.parent, "fs__edit", "path=a", "old=old", "new=new"]
    assert "can't be kept for undo" in machine.run(*edit).stderr
    assert file.read_text() == "old"
    filler.unlink()
    assert machine.run(*edit).returncode == 0
    assert machine.run("undo", file).returncode == 0
    assert file.read_text() == "old"


def test_a_file_that_is_mounted_on_its_own_is_saved_and_undone(home, machine):
    outside, inside = home.write("host/a", "old"), home.write("project/a", "")
    machine.shell(f'mount --bind "{outside}" "{inside}"')
    ran = machine.run("call", "--write", inside.parent, "fs__edit", "path=a", "old=old", "new=new")
    assert (ran.stderr, outside.read_text()) == ("", "new")
    assert (machine.run("undo", inside).stderr, outside.read_text()) == ("", "old")
    assert [path.name for path in inside.parent.iterdir()] == ["a"]
