"""Gives a test's home some GPUs, through the stand-in NVML library."""

import subprocess

from conftest import ROOT, TARGET

SOURCE = ROOT / "tests" / "fixtures" / "nvml" / "lib.rs"
# Where the first suite builds it too.
LIBRARY = TARGET / "tmp" / "nvml" / "driver" / "libnvidia-ml.so.1"


def install_gpus(home, *free_mib):
    if not LIBRARY.exists() or LIBRARY.stat().st_mtime < SOURCE.stat().st_mtime:
        LIBRARY.parent.mkdir(parents=True, exist_ok=True)
        build = ["rustc", "--edition=2024", "--crate-type=cdylib", SOURCE, "-o", LIBRARY]
        subprocess.run(build, check=True)
    scenario = home.write("scenario", "\n".join(f"gpu free={free}" for free in free_mib))
    home.env |= {"NVML_SCENARIO": str(scenario), "LD_LIBRARY_PATH": str(LIBRARY.parent)}


def uuid(index):
    return f"GPU-{index:08}-0000-4cde-8f01-23456789abcd"
