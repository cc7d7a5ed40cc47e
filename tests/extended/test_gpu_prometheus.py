"""GPUs through a real Prometheus on loopback, which scrapes recordings of dcgm-exporter."""

import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import SHARED, free_port


class Exporter(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path[1:])
        self.send_response(200 if page else 503)
        self.end_headers()
        self.wfile.write((page or "").encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def cluster(home):
    """Starts Prometheus on some pages of metrics, each its own job, and gives a client."""
    exporter = ThreadingHTTPServer(("127.0.0.1", 0), Exporter)
    threading.Thread(target=exporter.serve_forever).start()

    def start(pages):
        exporter.pages = pages
        target = {"targets": [f"127.0.0.1:{exporter.server_port}"]}
        jobs = [
            {"job_name": it, "metrics_path": f"/{it}", "static_configs": [target]} for it in pages
        ]
        config = {"global": {"scrape_interval": "2s"}, "scrape_configs": jobs}
        address = f"127.0.0.1:{free_port()}"
        prometheus = home.spawn(
            "prometheus",
            f"--config.file={home.write('prometheus.yml', json.dumps(config))}",
            f"--storage.tsdb.path={home.path}/data",
            f"--web.listen-address={address}",
            f"--web.external-url=http://{address}/behind/proxy",
            stderr=subprocess.PIPE,
        )
        assert any("ready to receive" in line for line in prometheus.stderr)
        home.config(f'[gpu]\nprometheus = "http://{address}/behind/proxy/"')
        return home.serve()

    yield start
    exporter.shutdown()


def status_once(client, is_ready):
    """Prometheus announces no scrape, so this asks until one has happened."""
    for _ in range(240):
        if is_ready(answer := client.call("gpu__status")["structuredContent"]):
            return answer
        time.sleep(0.5)
    raise AssertionError(answer)


def memory(host, index, free, stamp="", **labels):
    labels = {"gpu": index, "UUID": f"GPU-{host}-{index}", "hostname": host} | labels
    labels = ",".join(f'{key}="{value}"' for key, value in labels.items())
    values = {"FREE": free, "USED": 81000 - free, "RESERVED": 559}
    return "".join(f"DCGM_FI_DEV_FB_{it}{{{labels}}} {values[it]} {stamp}\n" for it in values)


def test_the_recordings_give_their_values_until_an_exporter_goes_down(cluster):
    pages = {path.stem: path.read_text() for path in (SHARED / "data/gpu/dcgm").iterdir()}
    client = cluster(pages)
    answer = status_once(client, lambda answer: len(answer["gpus"]) == len(pages))
    assert answer["problems"] == []
    keys = ["name", "memory_total_mib", "memory_free_mib", "temperature_celsius", "power_watts"]
    assert {gpu["host"]: [gpu[key] for key in keys] for gpu in answer["gpus"]} == {
        "gpu1-wl8sg": ["NVIDIA L40S", 46067, 45459, 32, 35.686],
        "i-030791dc5a37cd257": ["NVIDIA L4", 23033, 22563, 31, 16.365],
        "ip-10-200-3-41": ["Tesla T4", 15359, 14912, 24, 14.512],
    }
    assert answer["hosts"][0]["driver_version"] == "595.58.03"
    assert all(gpu["age_seconds"] < 120 for gpu in answer["gpus"])
    assert "CUDA_VISIBLE_DEVICES=GPU-5b4e07f6-" in client.text("gpu__find", memory_gb=40)
    assert "on host ip-10-200-3-41" in client.text("gpu__find", host="ip-10-200-3-41")

    del pages["cncf-upcloud"]
    answer = status_once(client, lambda answer: answer["problems"])
    assert [problem["host"] for problem in answer["problems"]] == ["gpu1-wl8sg"]
    assert "Nothing fits" in client.text("gpu__find", memory_gb=40)


def test_old_samples_slices_and_pods(cluster):
    three_minutes_ago = int(time.time() - 180) * 1000
    page = memory("stale", 0, 80000, three_minutes_ago)
    page += memory("pods", 0, 100, pod="train-0", namespace="vision")
    page += memory("pods", 0, 100, pod="train-1", namespace="speech")
    page += memory("pods", 1, 200, pod="dcgm-exporter-x", exported_pod="a", exported_namespace="b")
    page += memory("pods", 2, 300, pod="nvidia-dcgm-exporter-x", namespace="gpu-operator")
    page += memory("pods", 3, 400, hpc_job="77")
    page += memory("mig", 0, 9000, GPU_I_ID=3, GPU_I_PROFILE="1g.10gb", modelName="H100")
    page += memory("mig", 0, 19000, GPU_I_ID=5, GPU_I_PROFILE="2g.20gb", modelName="H100")
    client = cluster({"dcgm": page})
    answer = status_once(client, lambda answer: answer["gpus"])
    assert [gpu.get("processes") for gpu in answer["gpus"] if gpu["host"] == "pods"] == [
        [{"name": "train-0", "owner": "vision"}, {"name": "train-1", "owner": "speech"}],
        [{"name": "a", "owner": "b"}],
        None,
        [{"name": "job 77"}],
    ]

    large = client.call("gpu__find", memory_gb=40)["structuredContent"]
    assert large["gpus"] == []
    assert large["near_misses"][0]["age_seconds"] >= 180
    assert "stale" in large["near_misses"][0]["unavailable"]

    small = client.call("gpu__find", memory_gb=10)["structuredContent"]
    assert [(gpu["name"], gpu["slice"]) for gpu in small["gpus"]] == [("H100 MIG 2g.20gb", 5)]
    assert "GPU-mig" not in json.dumps(small)
    assert "nvidia-smi -L" in small["summary"]


def test_a_thousand_gpus(cluster):
    page = "".join(memory(f"node{n // 8}", n % 8, 1000 + n) for n in range(1000))
    client = cluster({"dcgm": page})
    status_once(client, lambda answer: answer["summary"].startswith("1000 GPUs on 125 hosts"))
    assert client.call("gpu__find", count=8)["structuredContent"]["host"] == "node124"


def test_a_prometheus_without_the_exporter_says_so(cluster):
    assert "Does it scrape dcgm-exporter?" in cluster({}).text("gpu__status")


def test_a_prometheus_that_is_down_is_a_problem_that_hides_the_password(home):
    home.env["PASSWORD"] = "hunter2"
    home.config(f'[gpu]\nprometheus = "http://me:${{PASSWORD}}@127.0.0.1:{free_port()}"')
    text = home.serve().text("gpu__find")
    assert "prometheus: " in text
    assert "Connection refused" in text
    assert "hunter2" not in text
