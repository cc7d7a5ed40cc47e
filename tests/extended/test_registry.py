"""`toolcrib add` against Debian's docker-registry and an HTTPS server, both on loopback."""

import base64
import hashlib
import http.server
import json
import ssl
import subprocess
import threading
import urllib.request

import pytest
from conftest import FIXTURES, free_port

HELLO = (FIXTURES / "hello.wasm").read_bytes()
PROBE = (FIXTURES / "probe.wasm").read_bytes()
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
LOGIN = base64.b64encode(b"ada:lovelace").decode()
# bcrypt of "lovelace", the only hash that the registry takes.
HTPASSWD = "ada:$2b$04$9psarMWQ6D8rOXVUmvNMLuL7c6QxvfFGINjQAm4Hih9mEdBGGKtMm"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Registry:
    def __init__(self, home, certificate=None):
        """With a certificate, it also wants a login."""
        self.address = f"127.0.0.1:{free_port()}"
        self.base = f"{'https' if certificate else 'http'}://{self.address}"
        self.context = certificate and ssl.create_default_context(cafile=certificate[0])
        config = {
            "version": "0.1",
            "log": {"accesslog": {"disabled": True}},
            "storage": {"inmemory": {}},
            "http": {"addr": self.address},
        }
        if certificate:
            config["http"]["tls"] = {"certificate": str(certificate[0]), "key": str(certificate[1])}
            passwords = str(home.write("htpasswd", HTPASSWD))
            config["auth"] = {"htpasswd": {"realm": "tests", "path": passwords}}
        path = home.write("registry.yml", json.dumps(config))
        self.process = home.spawn("docker-registry", "serve", path, stderr=subprocess.PIPE)
        assert any("listening on" in line for line in self.process.stderr)
        threading.Thread(target=self.process.stderr.read, daemon=True).start()

    def send(self, method, url, data=b"", kind="application/octet-stream"):
        headers = {"Content-Type": kind, "Authorization": f"Basic {LOGIN}"}
        request = urllib.request.Request(url, data, headers, method=method)
        with urllib.request.urlopen(request, context=self.context) as response:
            return response.headers

    def blob(self, name, data, kind):
        upload = self.send("POST", f"{self.base}/v2/{name}/blobs/uploads/")["Location"]
        self.send("PUT", f"{upload}&digest=sha256:{sha256(data)}", data)
        return {"mediaType": kind, "digest": f"sha256:{sha256(data)}", "size": len(data)}

    def manifest(self, name, tag, kind, **fields):
        data = json.dumps({"schemaVersion": 2, "mediaType": kind} | fields).encode()
        self.send("PUT", f"{self.base}/v2/{name}/manifests/{tag}", data, kind)
        return {"mediaType": kind, "digest": f"sha256:{sha256(data)}", "size": len(data)}

    def push(self, name, tag, wasm, kind="application/wasm"):
        """In the CNCF Wasm artifact layout."""
        layer = self.blob(name, wasm, kind)
        about = {"architecture": "wasm", "os": "wasip2", "layerDigests": [layer["digest"]]}
        config = self.blob(name, json.dumps(about).encode(), "application/vnd.wasm.config.v0+json")
        return self.manifest(name, tag, MANIFEST, config=config, layers=[layer])


def succeeds(home, *args):
    ran = home.run(*args)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def fails(home, *args):
    ran = home.run(*args)
    assert ran.returncode == 1, ran.stdout
    assert not (home.path / "config").exists()
    return ran.stderr


def greets(home, plugin="hello"):
    return home.serve().text(f"{plugin}__greet", name="Ada") == "Hello, Ada!"


def test_a_teammate_gets_the_pin_after_the_tag_moves_and_then_works_offline(home):
    registry = Registry(home)
    registry.push("team/hello", "1.0", HELLO)
    assert sha256(HELLO) in succeeds(home, "add", f"oci://{registry.address}/team/hello:1.0")
    registry.push("team/hello", "1.0", PROBE)

    home.env["XDG_DATA_HOME"] = str(home.path / "teammate")
    assert greets(home)
    registry.process.terminate()
    registry.process.wait()
    assert greets(home)

    home.env["XDG_DATA_HOME"] = str(home.path / "latecomer")
    assert "can't fetch oci://" in home.run("check").stdout
    assert home.serve().text("calc__add", a=25, b=37) == "62"


def test_digests_indexes_and_the_older_layer_type(home):
    registry = Registry(home)
    repository = f"oci://{registry.address}/hello"
    entry = registry.push("hello", "old", HELLO, "application/vnd.wasm.content.layer.v1+wasm")
    native = registry.push("hello", "native", b"tar", "application/vnd.oci.image.layer.v1.tar")
    assert "container image" in fails(home, "add", f"{repository}:native")
    assert "manifest unknown" in fails(home, "add", f"{repository}:missing")

    native["platform"] = {"architecture": "amd64", "os": "linux"}
    entry["platform"] = {"architecture": "wasm", "os": "wasip2"}
    registry.manifest("hello", "latest", INDEX, manifests=[native, entry])
    succeeds(home, "add", f"{repository}@{entry['digest']}")
    succeeds(home, "add", repository, "--name", "indexed")
    assert greets(home)
    assert greets(home, "indexed")


@pytest.mark.parametrize("kept_by", ["config", "helper"])
def test_a_private_registry_takes_dockers_credentials(home, certificate, kept_by):
    registry = Registry(home, certificate)
    registry.push("hello", "1", HELLO)
    source = f"oci://{registry.address}/hello:1"
    assert "certificate" in fails(home, "add", source)
    home.env["SSL_CERT_FILE"] = str(certificate[0])
    assert f"docker login {registry.address}" in fails(home, "add", source)

    def log_in(auth):
        home.write(".docker/config.json", json.dumps({"auths": {registry.address: {"auth": auth}}}))

    log_in(base64.b64encode(b"ada:wrong").decode())
    assert "refused Docker's credentials" in fails(home, "add", source)
    if kept_by == "config":
        log_in(LOGIN)
    else:
        home.write(".docker/config.json", '{"credsStore": "test"}')
        script = """#!/bin/sh\ncat >/dev/null; echo '{"Username": "ada", "Secret": "lovelace"}'"""
        home.write("bin/docker-credential-test", script).chmod(0o755)
        home.env["PATH"] += f":{home.path / 'bin'}"
    succeeds(home, "add", source)
    home.env["XDG_DATA_HOME"] = str(home.path / "teammate")
    assert greets(home)


def test_https_checks_the_certificate_and_follows_only_encrypted_redirects(
    home, certificate, start_site
):
    referrers = set()

    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            referrers.add(self.headers["Referer"])
            scheme = {"latest": "https", "plain": "http"}.get(self.path.split("/")[1])
            self.send_response(302 if scheme else 200)
            self.send_header("Location", f"{scheme}://{address}/v1")
            self.send_header("Content-Length", "0" if scheme else str(len(HELLO)))
            self.end_headers()
            self.wfile.write(b"" if scheme else HELLO)

    address = f"127.0.0.1:{start_site(Site, certificate)}"
    assert "certificate" in fails(home, "add", f"https://{address}/latest/hello.wasm")
    home.env["SSL_CERT_FILE"] = str(certificate[0])
    assert "redirect" in fails(home, "add", f"https://{address}/plain/hello.wasm")
    succeeds(home, "add", f"https://{address}/latest/hello.wasm?signature=hush")
    assert greets(home)
    assert referrers == {None}


class Hosted(http.server.BaseHTTPRequestHandler):
    """As public registries are: a token for each repository, and blobs at signed addresses."""

    def do_GET(self):
        status, body, headers = self.answer(self.path, self.headers["Authorization"])
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def answer(self, path, sent):
        port, name = self.server.server_port, path.split("/")[-3:][0]
        denied = 403, {"errors": [{"code": "DENIED", "message": "not for you"}]}, {}
        if path.startswith("/token"):
            name = path.split("%3A")[1]
            is_allowed = name != "private" or sent == f"Basic {LOGIN}"
            return (200, {"token": f"for-{name}"}, {}) if is_allowed else denied
        if path.startswith("/storage"):
            assert sent is None
            return (403, b"\x1b[2Jtoo late" * 999, {}) if "expired" in path else (200, HELLO, {})
        if sent != f"Bearer for-{name}":
            challenge = f'Bearer realm="http://127.0.0.1:{port}/token",service="tests"'
            return 401, {}, {"WWW-Authenticate": challenge}
        if name == "forbidden":
            return denied
        if "/blobs/" in path:
            return 307, {}, {"Location": f"http://localhost:{port}/storage/{name}?signature=hush"}
        layer = {"mediaType": "application/wasm", "digest": f"sha256:{sha256(HELLO)}", "size": 1}
        return 200, {"schemaVersion": 2, "config": layer, "layers": [layer]}, {}


def test_a_registry_that_uses_bearer_tokens(home, start_site):
    address = f"127.0.0.1:{start_site(Hosted)}"
    proxy = f"http://127.0.0.1:{start_site(http.server.BaseHTTPRequestHandler)}"
    home.env |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}
    for name in ["private", "forbidden"]:
        error = fails(home, "add", f"oci://{address}/{name}")
        assert "not for you" in error and f"docker login {address}" in error
    error = fails(home, "add", f"oci://{address}/expired")
    assert "too late" in error and len(error) < 1000
    assert "hush" not in error and "\x1b" not in error

    succeeds(home, "add", f"oci://{address}/public")
    home.write(".docker/config.json", json.dumps({"auths": {address: {"auth": LOGIN}}}))
    succeeds(home, "add", f"oci://{address}/private")
    home.env["XDG_DATA_HOME"] = str(home.path / "teammate")
    assert greets(home, "private")
