"""The file guard beside real programs: ssh-keygen, openssl, git, and a second user."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import BINARY, Client

KEYS = {
    "ed25519": "ssh-keygen -q -t ed25519 -N '' -f $1",
    "rsa-pem": "ssh-keygen -q -t rsa -m PEM -N passphrase -f $1",
    "pkcs8": "openssl genpkey -algorithm ed25519 -out $1",
    "encrypted": "openssl genpkey -algorithm ed25519 -aes128 -pass pass:secret -out $1",
    "encrypted-der": "openssl genpkey -algorithm ed25519 | openssl pkcs8 -topk8 -outform der -passout pass:a >$1",
    "text": "openssl genpkey -quiet -algorithm rsa | openssl pkey -text -noout >$1",
    "base64": "openssl genpkey -algorithm ed25519 | base64 >$1",
    "ec": "openssl ecparam -name prime256v1 -genkey -out $1",
    "ec-der": "openssl ecparam -name prime256v1 -genkey -noout -outform der -out $1",
    "rsa-der": "openssl genpkey -quiet -algorithm rsa -outform der -out $1",
    "pkcs12": "openssl genpkey -algorithm ed25519 | openssl pkcs12 -export -nocerts -passout pass: >$1",
    "kubernetes": "echo key: $(openssl genpkey -algorithm ed25519 | base64 -w0) >$1",
}


def shell(script, *args, cwd):
    subprocess.run(["sh", "-ec", script, "sh", *args], check=True, cwd=cwd)


def cat(home, path):
    return home.run("call", "--read", "project", "fs__cat", f"path={path}")


@pytest.mark.parametrize("kind", KEYS)
def test_a_real_key_is_hidden_under_any_name(home, kind):
    shell(KEYS[kind], "notes.txt", cwd=home.write("project/readme", "").parent)
    assert "holds a private key" in cat(home, "notes.txt").stderr


def test_the_systems_certificates_are_readable(home):
    home.write("project/ca-bundle.pem", Path("/etc/ssl/certs/ca-certificates.crt").read_bytes())
    assert "BEGIN CERTIFICATE" in cat(home, "ca-bundle.pem").stdout


def test_a_remotes_token_is_found_nowhere_in_a_repository(home):
    project = home.write("project/readme", "").parent
    shell("git init -q; git remote add origin git@git.example:a.git", cwd=project)
    assert "git.example" in cat(home, ".git/config").stdout
    shell("git remote set-url origin https://ada:s3cr3t@git.example/a.git", cwd=project)
    found = home.run("call", "--read", "project", "fs__grep", "pattern=s3cr3t", "no_ignore=true")
    assert found.stdout.startswith("[No matches") and "1 hidden entry" in found.stdout


def test_two_users_edit_a_third_users_file_and_it_stays_theirs(home):
    assert os.geteuid() == 0, "this needs root, to act as other users"
    users, owner, group = [61001, 61002], 61003, 61000
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        binary, file = shutil.copy(BINARY, top), top / "project" / "a"
        file.parent.mkdir()
        file.write_text("".join(f"<old {n}>\n" for n in range(100)))
        for path, mode in [(top, 0o755), (file.parent, 0o770), (file, 0o660)]:
            os.chown(path, owner, group)
            path.chmod(mode)

        def edit_as(user):
            own = top / str(user)
            own.mkdir()
            os.chown(own, user, group)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            identity = {"user": user, "group": group, "extra_groups": [], "env": {"HOME": own}}
            server = home.spawn(binary, "--write", file.parent, cwd=own, **pipes, **identity)
            client = Client(server, {})
            client.text("fs__ls")
            return client

        def edit_half(first, client):
            for n in range(first, 100, 2):
                client.text("fs__edit", path="a", old=f"<old {n}>", new=f"<new {n}>")

        with ThreadPoolExecutor() as pool:
            clients = list(pool.map(edit_as, users))
            list(pool.map(edit_half, [0, 1], clients))
        assert file.read_text() == "".join(f"<new {n}>\n" for n in range(100))
        assert (file.stat().st_uid, file.stat().st_mode & 0o777) == (owner, 0o660)

        # Its writer belongs to another user, so the server can't see that it is open.
        with open(path := file.with_name("train.log"), "w", buffering=1) as log:
            path.chmod(0o666)
            log.write("first\n")
            edit = clients[0].call("fs__edit", path=path.name, old="first", new="much longer")
            log.write("later\n")
        assert edit["isError"] and "is a log" in edit["content"][0]["text"]
        assert path.read_text() == "first\nlater\n"
        home.stop_all()
