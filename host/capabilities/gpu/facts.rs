//! What every source needs in order to fill in the WIT records alike.

use super::wit::{Device, Machine, Memory, Problem, Process, Report};

pub const UNCORRECTABLE_ERRORS: &str = "uncorrectable memory errors";
pub const REMAP_FAILED: &str = "memory repair failed";
pub const NEEDS_RESET: &str = "needs a reset";

/// The faults whose check came out true, or `None` when no check could be made.
pub fn faults<const N: usize>(checks: [(&str, Option<bool>); N]) -> Option<Vec<String>> {
    let found = checks.iter().filter(|(_, found)| *found == Some(true));
    let mut faults: Vec<_> = found.map(|(fault, _)| fault.to_string()).collect();
    faults.dedup();
    checks.iter().any(|(_, found)| found.is_some()).then_some(faults)
}

/// A process's name may be its whole command line, and arguments hold tokens.
pub fn program(command: &str) -> &str {
    let command = command.trim();
    // Windows gives a path, which may have spaces, and no arguments.
    let is_windows_path = command.get(1..3) == Some(":\\") && command.ends_with(".exe");
    let path = match is_windows_path {
        true => command,
        false => command.split(char::is_whitespace).next().unwrap_or_default(),
    };
    path.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(':')
}

impl Report {
    pub(super) fn empty() -> Self {
        Self { machines: Vec::new(), problems: Vec::new() }
    }

    pub(super) fn failed(machine: &str, message: impl Into<String>) -> Self {
        let mut report = Self::empty();
        report.note(machine, message);
        report
    }

    pub(super) fn note(&mut self, machine: &str, message: impl Into<String>) {
        self.problems.push(Problem { machine: machine.to_owned(), message: message.into() });
    }
}

impl Machine {
    pub(super) fn new(name: &str, source: &str) -> Self {
        Self {
            name: name.to_owned(),
            source: source.to_owned(),
            driver_version: None,
            cuda_version: None,
            devices: Vec::new(),
            extra: Vec::new(),
        }
    }
}

impl Memory {
    pub(super) const UNKNOWN: Self = Self { total_mib: None, used_mib: None, free_mib: None };
}

impl Device {
    pub(super) fn unknown(index: u32) -> Self {
        Self {
            index,
            uuid: None,
            name: None,
            memory: Memory::UNKNOWN,
            shared_memory: false,
            utilization_percent: None,
            temperature_celsius: None,
            power_watts: None,
            power_limit_watts: None,
            compute_mode: None,
            faults: None,
            mig_enabled: false,
            slices: Vec::new(),
            processes: None,
            age_seconds: None,
            extra: Vec::new(),
        }
    }
}

impl Process {
    pub(super) const UNKNOWN: Self = Self {
        pid: None,
        name: None,
        owner: None,
        memory_mib: None,
        slice: None,
        extra: Vec::new(),
    };
}
