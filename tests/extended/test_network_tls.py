"""A plugin's HTTPS requests, to a server on loopback."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from conftest import FIXTURES


@pytest.fixture
def site(tmp_path):
    certificate, key = tmp_path / "site.pem", tmp_path / "site.key"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    )
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.keys.append(self.headers["X-Key"])
            self.send_response(204)
            self.end_headers()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.certificate, server.keys = certificate, []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_secret_goes_only_to_a_server_whose_certificate_holds(home, site):
    good, misnamed = (f"https://{host}:{site.server_port}" for host in ["127.0.0.1", "localhost"])
    home.config(f"""
        [plugins.fetch]
        source = '{FIXTURES / "fetch.wasm"}'
        http = ['{good}', '{misnamed}']
        headers = {{ '{good}' = {{ X-Key = 'secret' }}, '{misnamed}' = {{ X-Key = 'secret' }} }}
    """)
    assert "invalid peer certificate" in home.run("call", "fetch__send", f"url={good}").stderr
    home.env["SSL_CERT_FILE"] = str(site.certificate)
    assert "not valid for name" in home.run("call", "fetch__send", f"url={misnamed}").stderr
    assert site.keys == []
    assert home.serve().text("fetch__send", url=good) == "204 "
    assert site.keys == ["secret"]
