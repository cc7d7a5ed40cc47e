//! A whole GPU or one MIG slice: whether a job may use it, and how it is shown.

use std::cmp::Reverse;
use std::fmt::Display;

use toolcrib_sdk::gpu::{ComputeMode, Device, Machine, Memory, Process, Slice};
use toolcrib_sdk::serde_json::{Value, json};

use crate::page::{Entry, gb, label};

pub const COLUMNS: &str =
    "host | GPU | name | free GB | total GB | load | temp | power | state | processes | UUID";
const MAX_AGE_SECONDS: u32 = 120;
/// An idle GPU uses less than this, and a CUDA context more.
const IDLE_MIB: u64 = 64;

#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub machine: &'a Machine,
    pub device: &'a Device,
    pub slice: Option<&'a Slice>,
}

impl<'a> Unit<'a> {
    pub fn gpus(machine: &'a Machine) -> impl Iterator<Item = Self> {
        machine.devices.iter().map(move |device| Self { machine, device, slice: None })
    }

    pub fn slices(self) -> impl Iterator<Item = Self> {
        self.device.slices.iter().map(move |slice| Self { slice: Some(slice), ..self })
    }

    /// What a job could be given: the GPU's slices if it has any, or else the GPU.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.slices().chain(self.device.slices.is_empty().then_some(self))
    }

    pub fn host(self) -> String {
        label(&self.machine.name)
    }

    pub fn id(self) -> String {
        match self.slice {
            Some(slice) => format!("{} slice {}", self.device.index, slice.index),
            None => self.device.index.to_string(),
        }
    }

    /// It ends up in a user's shell, so anything that isn't plainly a UUID counts as unknown.
    pub fn uuid(self) -> Option<&'a str> {
        let uuid = self.slice.map_or(&self.device.uuid, |slice| &slice.uuid).as_deref()?;
        let plain = uuid.chars().all(|c| c.is_ascii_alphanumeric() || "-/".contains(c));
        (plain && uuid.len() < 96).then_some(uuid)
    }

    pub fn name(self) -> Option<String> {
        let name = self.device.name.as_deref()?;
        let profile = self.slice.map(|slice| slice.profile.as_deref().unwrap_or("slice"));
        Some(label(&profile.map_or(name.to_owned(), |profile| format!("{name} MIG {profile}"))))
    }

    pub fn memory(self) -> &'a Memory {
        self.slice.map_or(&self.device.memory, |slice| &slice.memory)
    }

    /// A MIG parent reports free memory that no job can have.
    pub fn free_mib(self) -> Option<u64> {
        self.memory().free_mib.filter(|_| !self.is_mig_parent())
    }

    fn is_mig_parent(self) -> bool {
        self.device.mig_enabled && self.slice.is_none()
    }

    fn load(self) -> Option<u32> {
        self.slice.map_or(self.device.utilization_percent, |slice| slice.utilization_percent)
    }

    /// Sorts the best first: most free memory, then least load. Unknown figures come last.
    pub fn rank(self) -> (Reverse<Option<u64>>, u32) {
        (Reverse(self.free_mib()), self.load().unwrap_or(u32::MAX))
    }

    /// The largest first. A parent keeps those that aren't known to be on one of its slices.
    fn processes(self) -> Vec<&'a Process> {
        let slice = self.slice.map(|slice| slice.index);
        let all = self.device.processes.iter().flatten();
        let mut own: Vec<_> = all.filter(|process| process.slice == slice).collect();
        own.sort_by_key(|process| Reverse(process.memory_mib));
        own
    }

    /// Why no job can run here, however little memory it needs.
    pub fn obstacle(self) -> Option<String> {
        let device = self.device;
        if let Some(age) = device.age_seconds.filter(|&age| age > MAX_AGE_SECONDS) {
            return Some(format!("its figures are stale ({age} s old)"));
        }
        if let Some(faults) = self.faults() {
            return Some(faults);
        }
        // Processes in other containers are invisible, but their memory is not.
        let busy = || !self.processes().is_empty() || self.memory().used_mib > Some(IDLE_MIB);
        let obstacle = match device.compute_mode {
            Some(ComputeMode::Prohibited) => "compute mode is prohibited",
            _ if self.is_mig_parent() && device.slices.is_empty() => "MIG is on, with no slices",
            _ if self.is_mig_parent() => "MIG is on, so only its slices run jobs",
            Some(ComputeMode::Exclusive) if busy() => "exclusive mode, and already in use",
            _ => return None,
        };
        Some(obstacle.to_owned())
    }

    fn faults(self) -> Option<String> {
        let faults = self.device.faults.as_ref().filter(|faults| !faults.is_empty())?;
        Some(label(&faults.join(", ")))
    }

    fn health(self) -> Option<String> {
        self.faults().or_else(|| self.device.faults.as_ref().map(|_| "ok".to_owned()))
    }

    fn compute_mode(self) -> Option<&'static str> {
        self.device.compute_mode.map(|mode| match mode {
            ComputeMode::Default => "default",
            ComputeMode::Exclusive => "exclusive",
            ComputeMode::Prohibited => "prohibited",
        })
    }

    /// A row under [`COLUMNS`] and its JSON, with the largest `max_processes` processes.
    pub fn entry(self, max_processes: usize, obstacle: Option<String>) -> Entry {
        let mut processes = self.processes();
        let omitted = processes.len().saturating_sub(max_processes);
        processes.truncate(max_processes);
        let (mut holders, processes): (Vec<_>, Vec<_>) = processes.into_iter().map(holder).unzip();
        holders.extend((omitted > 0).then(|| format!("{omitted} more")));

        let (device, memory) = (self.device, self.memory());
        let object = json!({
            "host": self.host(),
            "index": device.index,
            "slice": self.slice.map(|slice| slice.index),
            "uuid": self.uuid(),
            "name": self.name(),
            "memory_total_mib": memory.total_mib,
            "memory_used_mib": memory.used_mib,
            "memory_free_mib": memory.free_mib,
            "shared_memory": device.shared_memory.then_some(true),
            "utilization_percent": self.load(),
            "temperature_celsius": device.temperature_celsius,
            "power_watts": device.power_watts,
            "power_limit_watts": device.power_limit_watts,
            "compute_mode": self.compute_mode(),
            "health": self.health(),
            "age_seconds": device.age_seconds,
            "unavailable": obstacle,
            "processes": device.processes.is_some().then_some(processes),
            "processes_omitted": (omitted > 0).then_some(omitted),
        });
        (self.row(&holders, obstacle), object)
    }

    fn row(self, holders: &[String], obstacle: Option<String>) -> String {
        let device = self.device;
        let watts = device.power_watts.map(|draw| match device.power_limit_watts {
            Some(limit) => format!("{draw:.0}/{limit:.0}"),
            None => format!("{draw:.0}"),
        });
        let state = [
            obstacle.map(|obstacle| format!("unavailable: {obstacle}")).or_else(|| self.health()),
            (device.compute_mode == Some(ComputeMode::Exclusive)).then(|| "exclusive".to_owned()),
            device.shared_memory.then(|| "shares the system's memory".to_owned()),
            device.age_seconds.map(|age| format!("as of {age} s ago")),
        ];
        let state: Vec<_> = state.into_iter().flatten().collect();
        let holders = if holders.is_empty() { "none seen".to_owned() } else { holders.join(", ") };
        let cells = [
            self.host(),
            self.id(),
            cell(self.name(), ""),
            if self.is_mig_parent() { "-".to_owned() } else { cell(self.free_mib().map(gb), "") },
            cell(self.memory().total_mib.map(gb), ""),
            cell(self.load(), "%"),
            cell(device.temperature_celsius, " C"),
            cell(watts, " W"),
            cell((!state.is_empty()).then(|| state.join("; ")), ""),
            cell(device.processes.as_ref().map(|_| holders), ""),
            cell(self.uuid(), ""),
        ];
        cells.join(" | ")
    }
}

fn cell(value: Option<impl Display>, unit: &str) -> String {
    value.map_or("unknown".to_owned(), |value| format!("{value}{unit}"))
}

/// Such as `alice: python pid 4242 (38.0 GB)`.
fn holder(process: &Process) -> (String, Value) {
    let (owner, name) = (process.owner.as_deref().map(label), process.name.as_deref().map(label));
    let words = [
        owner.as_ref().map(|owner| format!("{owner}:")),
        name.clone(),
        process.pid.map(|pid| format!("pid {pid}")),
        process.memory_mib.map(|mib| match mib {
            ..1024 => format!("({mib} MiB)"),
            _ => format!("({} GB)", gb(mib)),
        }),
    ];
    let object = json!({
        "pid": process.pid,
        "name": name,
        "owner": owner,
        "memory_mib": process.memory_mib,
    });
    (words.into_iter().flatten().collect::<Vec<_>>().join(" "), object)
}
