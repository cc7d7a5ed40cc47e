"""MCP's official conformance suite, against a plugin written with the SDK."""

import itertools
import json
import os
import re
import subprocess
from collections import Counter

import pytest
from conftest import FIXTURES, ROOT
from team_server import TOKEN, Replica, start_nginx

NODE = os.environ.get("NODE_22", "node")
SUITE = ROOT / "node_modules" / "@modelcontextprotocol" / "conformance"

# Each rests on logging, sampling or roots, which 2026-07-28 deprecates.
EXPECTED_FAILURES = {
    "2025-11-25": ["logging-set-level", "tools-call-with-logging", "tools-call-sampling"],
    "2026-07-28": [
        "input-required-result-basic-sampling",
        "input-required-result-basic-list-roots",
        "input-required-result-multiple-input-requests",
        "input-required-result-capability-check",
        "server-stateless:sep-2575-server-rejects-undeclared-capability",
    ],
}

PROXY = """
server {{
    listen 127.0.0.1:{port};
    location / {{
        proxy_pass http://{address};
        proxy_http_version 1.1;
        proxy_set_header Host $http_host;
        proxy_set_header Authorization "Bearer {token}";
    }}
}}
"""


@pytest.fixture
def url(home):
    """The suite can't send a token, so a proxy adds it. Host and Origin pass unchanged."""
    edits = itertools.count()

    def edit_config():
        home.config(
            f"[http]\ntoken = '{TOKEN}'\n[plugins.conformance]\nprefix = false\n"
            f"source = '{FIXTURES / 'conformance.wasm'}'\nenv.EDIT = '{next(edits)}'"
        )

    def play_operator(line):
        if "please edit the config" in line:
            edit_config()

    edit_config()
    # The suite gives some replies half a second, which is no time to compile in.
    assert home.run("list").returncode == 0
    address = Replica(home, play_operator).address
    port = start_nginx(home, lambda port: PROXY.format(port=port, address=address, token=TOKEN))
    return f"http://127.0.0.1:{port}/mcp"


def scored_scenarios(revision):
    requirements = (SUITE / "requirements" / f"{revision}.yaml").read_text()
    return re.findall(
        r"- (\S+)", re.search(r"^server:\n((?: .*\n)+)", requirements, re.MULTILINE)[1]
    )


@pytest.mark.parametrize("revision", EXPECTED_FAILURES)
def test_every_scored_check_passes_but_for_deprecated_features(home, url, revision):
    expected = EXPECTED_FAILURES[revision]
    baseline = home.write("baseline.yaml", json.dumps({"server": expected}))
    options = ["--requirements", revision, "--expected-failures", baseline, "-o", home.path / "out"]
    command = [NODE, SUITE / "dist" / "index.js", "server", "--url", url, *options]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=home.path, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr

    scenarios, counts, unpassed = scored_scenarios(revision), Counter(), set()
    for scenario in scenarios:
        [results] = (home.path / "out").glob(f"server-{scenario}-20*/checks.json")
        for check in json.loads(results.read_text()):
            counts[check["status"]] += 1
            if check["status"] in ("FAILURE", "WARNING"):
                unpassed.add(scenario if scenario in expected else f"{scenario}:{check['id']}")
    assert unpassed == set(expected)

    passed = len(scenarios) - len(expected)
    row = (
        f"| {revision} | {passed} of {len(scenarios)} | {counts['SUCCESS']} | {counts['FAILURE']} |"
    )
    assert row in (ROOT / "docs" / "protocol.md").read_text(), counts
