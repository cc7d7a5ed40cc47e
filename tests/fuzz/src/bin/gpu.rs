//! What GPU servers report, over SSH and through Prometheus: every host gets an answer, devices come
//! in order, figures are finite, and no process's arguments get through.

#![no_main]

use serde_json::{Value, json};
use toolcrib::parsers::{dcgm, gpu as wit, smi};

/// A line such as `NAME VALUE LABEL=VALUE`, which survives mutation better than JSON does.
fn sample(line: &str) -> Option<dcgm::Sample> {
    let mut words = line.split(' ');
    let (name, value) = (words.next()?, words.next()?);
    let labels = words.filter_map(|word| word.split_once('='));
    let metric = Value::from_iter([("__name__", name), ("gpu", "0")].into_iter().chain(labels));
    serde_json::from_value(json!({ "metric": metric, "value": [0, value] })).ok()
}

fn devices(report: &wit::Report) -> impl Iterator<Item = &wit::Device> {
    report.machines.iter().flat_map(|machine| {
        assert!(machine.devices.is_sorted_by_key(|device| device.index));
        machine.devices.iter().inspect(|device| {
            let watts = [device.power_watts, device.power_limit_watts];
            assert!(watts.into_iter().flatten().all(f64::is_finite));
        })
    })
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let report = smi::report("host", &text);
    assert!(devices(&report).count() + report.problems.len() > 0);
    for process in devices(&report).flat_map(|device| device.processes.iter().flatten()) {
        let name = process.name.as_deref().unwrap_or_default();
        assert!(!name.contains(char::is_whitespace) || text.contains(".exe"), "{name}");
    }
    let samples: Vec<_> = text.lines().filter_map(sample).collect();
    if let Ok(report) = dcgm::report(&samples) {
        assert!(devices(&report).all(|device| device.age_seconds.is_some()));
    }
});
