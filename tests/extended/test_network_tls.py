"""A plugin's HTTPS requests, to a server on loopback."""

from http.server import BaseHTTPRequestHandler

from conftest import FIXTURES


def test_a_secret_goes_only_to_a_server_whose_certificate_holds(home, certificate, start_site):
    keys = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            keys.append(self.headers["X-Key"])
            self.send_response(204)
            self.end_headers()

    port = start_site(Site, certificate)
    good, misnamed = (f"https://{host}:{port}" for host in ["127.0.0.1", "localhost"])
    home.config(f"""
        [plugins.fetch]
        source = '{FIXTURES / "fetch.wasm"}'
        http = ['{good}', '{misnamed}']
        headers = {{ '{good}' = {{ X-Key = 'secret' }}, '{misnamed}' = {{ X-Key = 'secret' }} }}
    """)
    assert "invalid peer certificate" in home.run("call", "fetch__send", f"url={good}").stderr
    home.env["SSL_CERT_FILE"] = str(certificate[0])
    assert "not valid for name" in home.run("call", "fetch__send", f"url={misnamed}").stderr
    assert keys == []
    assert home.serve().text("fetch__send", url=good) == "204 "
    assert keys == ["secret"]
