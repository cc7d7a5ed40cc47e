//! The table of every GPU.

use toolcrib_sdk::gpu::{Machine, Report};
use toolcrib_sdk::serde_json::json;
use toolcrib_sdk::{Result, bail};

use crate::page::{Entry, HOST_BYTES, NOTHING_READ, Page, counted, gb, label, size, within};
use crate::unit::{COLUMNS, Unit};

/// Processes shown for each GPU: the most that lets every GPU be listed.
const PROCESS_LIMITS: [usize; 3] = [100, 8, 2];
/// What a slice needn't repeat when it is listed inside its GPU.
const PARENTS_KEYS: [&str; 8] = [
    "host",
    "index",
    "temperature_celsius",
    "power_watts",
    "power_limit_watts",
    "compute_mode",
    "health",
    "age_seconds",
];

pub fn describe(report: &Report, wanted: Option<&str>) -> Result<Page> {
    let mut gpus: Vec<_> = report.machines.iter().flat_map(Unit::gpus).collect();
    if let Some(wanted) = wanted {
        let highest = gpus.iter().map(|gpu| gpu.device.index).max();
        gpus.retain(|&gpu| is_named(gpu, wanted));
        // When there are problems, the GPU may be one that couldn't be asked.
        if let (Some(highest), [], []) = (highest, &*gpus, &*report.problems) {
            bail!("No GPU is named {}. Give an index up to {highest}, or a UUID.", label(wanted));
        }
    }
    let mut hosts: Vec<_> = gpus.chunk_by(|a, b| std::ptr::eq(a.machine, b.machine)).collect();
    if gpus.is_empty() {
        return Ok(Page::new(NOTHING_READ.to_owned(), &report.problems).finish());
    }
    let mut summary =
        format!("{} on {}.", counted(gpus.len(), "GPU"), counted(hosts.len(), "host"));

    let host_entries = hosts.iter().map(|gpus| host_entry(gpus[0].machine));
    let host_bytes = size(within(HOST_BYTES, host_entries));
    let room = Page::new(summary.clone(), &report.problems).room().saturating_sub(host_bytes);
    let all_fit = |&limit: &usize| {
        within(room, gpus.iter().map(|&gpu| entry(gpu, limit))).count() == gpus.len()
    };
    let limit = PROCESS_LIMITS.into_iter().find(all_fit);
    let mut listed = gpus.clone();
    if limit.is_none() {
        summary += " That is too many to list, so the most free come first.";
        listed.sort_by_cached_key(|&gpu| std::cmp::Reverse(most_free(&[gpu])));
        hosts.sort_by_cached_key(|gpus| std::cmp::Reverse(most_free(gpus)));
    }

    let mut page = Page::new(summary, &report.problems);
    let entries = listed.iter().map(|&gpu| entry(gpu, limit.unwrap_or(1)));
    page.list("gpus", COLUMNS, room, entries);
    let hosts = hosts.iter().map(|gpus| host_entry(gpus[0].machine));
    page.list("hosts", "Hosts:", host_bytes, hosts);
    Ok(page.finish())
}

/// By index, or by the start of its UUID or of a slice's, as CUDA allows.
fn is_named(gpu: Unit, wanted: &str) -> bool {
    let wanted = wanted.to_ascii_lowercase();
    if let Ok(index) = wanted.trim_start_matches("gpu ").parse::<u32>() {
        return gpu.device.index == index;
    }
    let mut uuids = gpu.slices().chain([gpu]).filter_map(Unit::uuid).map(str::to_ascii_lowercase);
    uuids.any(|uuid| uuid.starts_with(&wanted) || uuid.starts_with(&format!("gpu-{wanted}")))
}

/// A GPU's row, followed by its slices' rows.
fn entry(gpu: Unit, max_processes: usize) -> Entry {
    let (mut rows, mut object) = gpu.entry(max_processes, gpu.obstacle());
    if gpu.device.mig_enabled {
        let slices = gpu.slices().map(|slice| {
            let (row, mut object) = slice.entry(max_processes, slice.obstacle());
            for key in PARENTS_KEYS {
                object[key].take();
            }
            rows = format!("{rows}\n{row}");
            object
        });
        object["slices"] = slices.collect();
    }
    (rows, object)
}

fn most_free(gpus: &[Unit]) -> Option<u64> {
    let usable = gpus.iter().flat_map(|gpu| gpu.parts()).filter(|unit| unit.obstacle().is_none());
    usable.filter_map(Unit::free_mib).max()
}

fn host_entry(machine: &Machine) -> Entry {
    let gpus: Vec<_> = Unit::gpus(machine).collect();
    let (host, most_free) = (label(&machine.name), most_free(&gpus));
    let driver = machine.driver_version.as_deref().map(label);
    let cuda = machine.cuda_version.as_deref().map(label);
    let facts = [
        Some(counted(gpus.len(), "GPU")),
        most_free.map(|mib| format!("most free {} GB", gb(mib))),
        driver.as_ref().map(|version| format!("driver {version}")),
        cuda.as_ref().map(|version| format!("CUDA {version}")),
        Some(format!("from {}", machine.source)),
    ];
    let object = json!({
        "host": host,
        "gpu_count": gpus.len(),
        "most_free_mib": most_free,
        "driver_version": driver,
        "cuda_version": cuda,
        "source": machine.source,
    });
    (format!("- {host}: {}", facts.into_iter().flatten().collect::<Vec<_>>().join(", ")), object)
}
