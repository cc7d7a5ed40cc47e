//! Anyone on a GPU server can name a process, so no text in a report is trusted to be plain.

use super::wit::{Device, Report};
use crate::text::one_line;

/// Escapes whatever could forge a line of a plugin's answer, or drive a terminal.
pub fn clean(report: &mut Report) {
    for problem in &mut report.problems {
        escape([&mut problem.machine, &mut problem.message]);
    }
    for machine in &mut report.machines {
        escape([&mut machine.name]);
        escape([&mut machine.driver_version, &mut machine.cuda_version].into_iter().flatten());
        escape_extra(&mut machine.extra);
        machine.devices.iter_mut().for_each(clean_device);
    }
}

fn clean_device(device: &mut Device) {
    escape([&mut device.uuid, &mut device.name].into_iter().flatten());
    escape(device.faults.iter_mut().flatten());
    escape_extra(&mut device.extra);
    for slice in &mut device.slices {
        escape([&mut slice.uuid, &mut slice.profile].into_iter().flatten());
        escape_extra(&mut slice.extra);
    }
    for process in device.processes.iter_mut().flatten() {
        escape([&mut process.name, &mut process.owner].into_iter().flatten());
        escape_extra(&mut process.extra);
    }
}

fn escape_extra(extra: &mut [(String, String)]) {
    escape(extra.iter_mut().flat_map(|(key, value)| [key, value]));
}

fn escape<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts {
        *text = one_line(text);
    }
}
