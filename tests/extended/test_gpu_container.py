"""Local GPUs from inside a container, where the driver's PIDs are the host's."""

import subprocess

from conftest import BINARY, ROOT


def test_a_process_gets_no_name_or_owner_from_a_namesake_in_the_container(home):
    library = home.path / "libnvidia-ml.so.1"
    build = ["rustc", "--edition=2024", "--crate-type=cdylib", "tests/fixtures/nvml/lib.rs"]
    subprocess.run([*build, "-o", library], cwd=ROOT, check=True)
    scenario = home.write("scenario", "gpu free=100\nprocess pid=1 mib=2048 command=toolcrib")
    home.env |= {"NVML_SCENARIO": str(scenario), "LD_LIBRARY_PATH": str(home.path)}
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    command = [*container, BINARY, "call", "gpu__status"]
    assert "| pid 1 (2.0 GB) |" in subprocess.check_output(command, env=home.env, text=True)
