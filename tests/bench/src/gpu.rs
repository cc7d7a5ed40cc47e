//! The GPU tools: a fleet of slow SSH hosts, and this machine's GPUs if it has any.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::measure::{duration, header, median_time, row};
use crate::session::{Era, Session};

const HOSTS: usize = 50;
const GPUS_EACH: usize = 8;

const NVIDIA_SMI: &str = "#!/bin/sh\n[ \"$1\" = -L ] || exec cat gpus.xml\n";

pub fn run(lab: &Lab) -> Result<()> {
    header(&["Measure", "Time"]);
    this_machine(lab)?;
    fleet(lab)
}

fn status(session: &mut Session) -> Result<Value> {
    Ok(session.request("tools/call", json!({ "name": "gpu__status" }))?["structuredContent"].take())
}

fn this_machine(lab: &Lab) -> Result<()> {
    let mut session = Session::open(lab.toolcrib(&[]), Era::Old)?;
    let gpus = status(&mut session)?["gpus"].take();
    let gpus = gpus.as_array().map(Vec::as_slice).unwrap_or_default();
    if gpus.is_empty() {
        row("Repeated `gpu__status`, beside `nvidia-smi`", ["no GPU here".to_owned()]);
        return Ok(());
    }
    let nvidia_smi = |args: &[&str]| {
        let output = lab.command("nvidia-smi").args(args).output()?;
        ensure!(output.status.success(), "nvidia-smi failed");
        Ok(String::from_utf8(output.stdout)?)
    };
    let theirs = nvidia_smi(&["--query-gpu=memory.total,memory.free", "--format=csv,nounits"])?;
    for (gpu, line) in gpus.iter().zip(theirs.lines().skip(1)) {
        for (key, figure) in ["memory_total_mib", "memory_free_mib"].iter().zip(line.split(", ")) {
            let (ours, theirs) = (gpu[key].as_u64(), figure.parse::<u64>().ok());
            // The two may round differently.
            let agree = ours.zip(theirs).map_or(ours == theirs, |(a, b)| a.abs_diff(b) <= 1);
            ensure!(agree, "nvidia-smi has {figure} for {key} (is the GPU idle?) in {gpu}");
        }
    }
    row("Repeated `gpu__status`", [duration(median_time(50, || status(&mut session))?)]);
    // An open handle would keep the driver warm for nvidia-smi.
    drop(session);
    row("`nvidia-smi`", [duration(median_time(10, || nvidia_smi(&[]))?)]);
    Ok(())
}

/// The `PATH` of an `ssh` that waits, and then runs toolcrib's real script on this machine's CPUs.
pub fn simulate_hosts(lab: &Lab, delay_seconds: u32, gpus_each: usize) -> Result<String> {
    let ssh = format!("#!/bin/sh\nsleep {delay_seconds}\nexec sh\n");
    for (name, script) in [("bin/ssh", ssh.as_str()), ("bin/nvidia-smi", NVIDIA_SMI)] {
        fs::set_permissions(lab.write(name, script)?, Permissions::from_mode(0o755))?;
    }
    // Real output has some 45 kB for each GPU, most of it a list of clock speeds.
    let clocks = "<supported_graphics_clock>1410 MHz</supported_graphics_clock>\n".repeat(700);
    let memory = "<fb_memory_usage><free>81000 MiB</free></fb_memory_usage>";
    let gpus = (0..gpus_each).map(|n| format!("<gpu><uuid>GPU-{n}</uuid>{memory}{clocks}</gpu>"));
    lab.write("gpus.xml", format!("<nvidia_smi_log>{}</nvidia_smi_log>", String::from_iter(gpus)))?;
    Ok(format!("{}:{}", lab.path("bin").display(), std::env::var("PATH")?))
}

fn fleet(lab: &Lab) -> Result<()> {
    let hosts: Vec<_> = (0..HOSTS).map(|n| format!("gpu{n}")).collect();
    lab.write(".config/toolcrib/config.toml", format!("[gpu]\nssh = {hosts:?}"))?;

    let mut command = lab.toolcrib(&[]);
    command.env("PATH", simulate_hosts(lab, 1, GPUS_EACH)?);
    let mut session = Session::open(command, Era::Old)?;
    let time = median_time(7, || {
        let answer = status(&mut session)?;
        let hosts = answer["hosts"].as_array().into_iter().flatten();
        ensure!(hosts.filter(|host| host["source"] == "ssh").count() == HOSTS, "{answer}");
        Ok(())
    })?;
    let label =
        format!("`gpu__status` on {HOSTS} SSH hosts of {GPUS_EACH} GPUs that each take 1 s");
    row(&label, [duration(time)]);
    Ok(())
}
