"""GPUs over SSH: the system's ssh, a real sshd on loopback, and recordings of nvidia-smi."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import SHARED, free_port

RECORDINGS = SHARED / "data" / "gpu"
EXPECTED = json.loads((RECORDINGS / "expected.json").read_text())
MEMORY = ["total_mib", "used_mib", "free_mib"]

# Plays the file that is named after the server and the arguments.
NVIDIA_SMI = '#!/bin/sh\nexec cat "$SERVERS/$SERVER $*"\n'


class Fleet:
    """Each name in the user's SSH config leads to the one sshd, which learns it from $SERVER."""

    def __init__(self, home):
        self.home = home
        self.port = free_port()
        self.hosts = {}
        for key in ["host_key", "user_key", "other_key"]:
            command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home.path / key]
            subprocess.run(command, check=True)
        home.write("known_hosts", "lab " + (home.path / "host_key.pub").read_text())
        home.write("remote/nvidia-smi", NVIDIA_SMI).chmod(0o755)
        # ssh finds its config through the password file, not through $HOME.
        ssh = f'#!/bin/sh\nexec {shutil.which("ssh")} -F {home.path}/ssh_config "$@"\n'
        home.write("bin/ssh", ssh).chmod(0o755)
        home.env["PATH"] = f"{home.path}/bin:{home.env['PATH']}"
        self.start_sshd()

    def start_sshd(self):
        path = self.home.path
        # Like many logins, it prints a greeting with no end of line.
        login = """printf '<Welcome>'; PATH="$TOOLS:/usr/bin:/bin" $SSH_ORIGINAL_COMMAND"""
        config = f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {path}/host_key
            AuthorizedKeysFile {path}/user_key.pub
            Banner {self.home.write("banner", "Authorized users only.")}
            PidFile none
            StrictModes no
            UsePAM {"yes" if os.geteuid() == 0 else "no"}
            AuthenticationMethods publickey
            MaxStartups 100
            AcceptEnv SERVER TOOLS
            SetEnv SERVERS={path}/servers
            ForceCommand {login}
        """
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        command = ["/usr/sbin/sshd", "-D", "-e", "-f", self.home.write("sshd_config", config)]
        sshd = self.home.spawn(*command, stderr=subprocess.PIPE)
        assert any("Server listening" in line for line in sshd.stderr)

    def add(self, name, xml=b"", listing="", tools="remote", **options):
        self.home.write(f"servers/{name} -q -x", xml)
        self.home.write(f"servers/{name} -L", listing)
        self.hosts[name] = {
            "HostName": "127.0.0.1",
            "Port": self.port,
            "HostKeyAlias": "lab",
            "UserKnownHostsFile": self.home.path / "known_hosts",
            "IdentityFile": self.home.path / "user_key",
            "SetEnv": f"SERVER={name} TOOLS={self.home.path / tools}",
        } | options

    def serve(self):
        lines = []
        for name, options in self.hosts.items():
            lines += [f"Host {name}", *(f"{key} {value}" for key, value in options.items())]
        self.home.write("ssh_config", "\n".join(lines))
        self.home.config(f"[gpu]\nssh = {json.dumps(list(self.hosts))}")
        return self.home.serve()


@pytest.fixture
def fleet(home):
    return Fleet(home)


def recording(name):
    return (RECORDINGS / "xml" / f"{name}.xml").read_bytes()


def status(client, **arguments):
    return client.call("gpu__status", **arguments)["structuredContent"]


def test_every_recording_gives_its_expected_values(fleet):
    names = sorted(path.stem for path in (RECORDINGS / "xml").iterdir())
    assert [f"xml/{name}.xml" for name in names] == sorted(EXPECTED, key=lambda key: key[:-4])
    for name in names:
        fleet.add(name, recording(name))
    answer = status(fleet.serve())
    assert answer["problems"] == []
    assert [host["host"] for host in answer["hosts"]] == names
    for host in answer["hosts"]:
        expected = EXPECTED[f"xml/{host['host']}.xml"]
        assert host.get("driver_version") == expected["driver"]
        assert host.get("cuda_version") == expected["cuda"]
        gpus = [gpu for gpu in answer["gpus"] if gpu["host"] == host["host"]]
        for index, (gpu, wanted) in enumerate(zip(gpus, expected["gpus"], strict=True)):
            check_gpu(gpu, index, wanted)


def check_gpu(gpu, index, wanted):
    assert (gpu["index"], gpu["uuid"], gpu["name"]) == (index, wanted["uuid"], wanted["name"])
    assert [gpu[f"memory_{key}"] for key in MEMORY] == [wanted[key] for key in MEMORY]
    assert gpu.get("utilization_percent") == wanted["utilization_pct"]
    assert gpu["compute_mode"] == wanted["compute_mode"].lower()
    assert gpu.get("health", "ok") == "ok"
    assert (len(gpu["processes"]) if "processes" in gpu else None) == wanted["process_count"]
    assert ("slices" in gpu) == (wanted["mig_mode"] == "Enabled")
    for got, piece in zip(gpu.get("slices", []), wanted["mig_slices"], strict=True):
        assert got["slice"] == piece["index"]
        assert [got[f"memory_{key}"] for key in MEMORY] == [piece[key] for key in MEMORY]


def test_power_is_read_from_each_generation_of_tags(fleet):
    watts = {
        "tesla-t4": (26.78, 70),
        "a100-sxm4-v12": (67.03, 500),
        "rtx-4000-sff-ada-v13": (8.81, 70),
        "gtx-1070-ti": (None, None),
    }
    for name in watts:
        fleet.add(name, recording(name))
    gpus = status(fleet.serve())["gpus"]
    assert {
        it["host"]: (it.get("power_watts"), it.get("power_limit_watts")) for it in gpus
    } == watts


def test_slices_get_their_uuids_from_the_listing(fleet):
    parent = EXPECTED["xml/a100-sxm4-v12.xml"]["gpus"][0]["uuid"]
    listing = f"GPU 0: NVIDIA A100-SXM4-80GB (UUID: {parent})\n"
    listing += "".join(f"  MIG 1g.20gb     Device  {n}: (UUID: MIG-{n})\n" for n in range(4))
    fleet.add("a100", recording("a100-sxm4-v12"), listing)
    client = fleet.serve()
    assert "\nCUDA_VISIBLE_DEVICES=MIG-0\n" in client.text("gpu__find", memory_gb=19)
    assert "Nothing fits" in client.text("gpu__find", memory_gb=40)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (b"<compute_mode>Default", b"<compute_mode>Exclusive_Process", "exclusive mode"),
        (b"<compute_mode>Default", b"<compute_mode>Prohibited", "prohibited"),
        (b"<dram_uncorrectable>N/A", b"<dram_uncorrectable>3", "uncorrectable"),
        (b"<gpu_recovery_action>None", b"<gpu_recovery_action>Reset", "needs a reset"),
        (b"<remapped_row_failure>No", b"<remapped_row_failure>Yes", "repair failed"),
        (b"16482 MiB", b"GPU is lost", "GPU is lost"),
        (b"20475 MiB", b"N/A", "shares the system's memory"),
    ],
)
def test_a_gpus_state_is_read(fleet, old, new, reason):
    fleet.add("ada", recording("rtx-4000-sff-ada-v13").replace(old, new))
    assert reason in fleet.serve().text("gpu__status")


def test_processes_have_owners_only_outside_a_container(fleet, home):
    xml = recording("geforce-gtx-980").replace(b"<pid>2125<", b"<pid>%d<" % os.getpid())
    fleet.add("host", xml)
    # Each host's readlink settles whether it is a container, wherever the tests run.
    namespaces = 'case $1 in *pid) echo "pid:[$PID]";; *) echo "user:[4026531837]";; esac'
    for tools, inode in [("remote", 4026531836), ("boxed", 4026532999)]:
        home.write(f"{tools}/readlink", f"#!/bin/sh\nPID={inode}\n{namespaces}\n").chmod(0o755)
    shutil.copy(home.path / "remote/nvidia-smi", home.path / "boxed")
    fleet.add("container", xml, tools="boxed")
    answer = status(fleet.serve())
    user = subprocess.check_output(["id", "-un"], text=True).strip()
    largest = {"pid": os.getpid(), "name": "Xorg", "memory_mib": 451}
    assert [gpu["processes"][0] for gpu in answer["gpus"]] == [largest | {"owner": user}, largest]
    assert "--type" not in json.dumps(answer)


def test_hosts_that_fail_are_problems_and_the_rest_answer(fleet, home):
    fleet.add("good", recording("tesla-t4"))
    fleet.add("down", Port=free_port())
    fleet.add("locked", IdentityFile=home.path / "other_key")
    fleet.add("stranger", HostKeyAlias="unknown")
    fleet.add("bare", tools="nothing")
    fleet.add("garbled", recording("tesla-t4").replace(b"</uuid>", b""))
    answer = status(fleet.serve())
    assert [gpu["host"] for gpu in answer["gpus"]] == ["good"]
    problems = {problem["host"]: problem["message"] for problem in answer["problems"]}
    assert list(problems) == ["down", "locked", "stranger", "bare", "garbled"]
    assert "Connection refused" in problems["down"]
    assert "Permission denied" in problems["locked"]
    assert "No SSH agent was reachable" in problems["locked"]
    assert "Host key verification failed" in problems["stranger"]
    assert "No NVIDIA driver" in problems["bare"]
    assert "damaged" in problems["garbled"]


def test_a_shared_connection_is_reused(fleet, home):
    shared = {"ControlMaster": "auto", "ControlPath": "control", "ControlPersist": 60}
    fleet.add("gpu1", recording("tesla-t4"), **shared)
    client = fleet.serve()
    assert "Tesla T4" in client.text("gpu__status")
    (home.path / "user_key.pub").write_text("")
    assert "Tesla T4" in client.text("gpu__status")
    subprocess.run(["ssh", "-O", "exit", "gpu1"], env=home.env, cwd=home.path, check=True)


def test_a_login_can_use_the_agent(fleet, home):
    home.env["SSH_AUTH_SOCK"] = str(home.path / "agent")
    agent = home.spawn("ssh-agent", "-D", "-a", home.env["SSH_AUTH_SOCK"], stdout=subprocess.PIPE)
    agent.stdout.readline()
    fleet.add("gpu1", recording("tesla-t4"), IdentityFile=home.path / "other_key")
    client = fleet.serve()
    assert "the login needs a key" in client.text("gpu__status")
    subprocess.run(["ssh-add", "-q", home.path / "user_key"], env=home.env, check=True)
    assert [gpu["name"] for gpu in status(client)["gpus"]] == ["Tesla T4"]
