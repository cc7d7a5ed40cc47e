//! Where a job fits, and what comes closest when it fits nowhere.

use std::cmp::Reverse;
use std::fmt;

use toolcrib_sdk::gpu::{Problem, Report};
use toolcrib_sdk::serde_json::json;
use toolcrib_sdk::{Result, bail};

use crate::page::{Entry, HOST_BYTES, NOTHING_READ, Page, counted, gb};
use crate::unit::{COLUMNS, Unit};

pub const MAX_COUNT: u32 = 64;
const NEAR_MISSES: usize = 8;
const PROCESSES: usize = 5;

pub struct Job {
    /// On each GPU.
    memory_gb: Option<f64>,
    count: usize,
}

impl Job {
    pub fn new(memory_gb: Option<f64>, count: Option<u32>) -> Result<Self> {
        let count = count.unwrap_or(1);
        if !(1..=MAX_COUNT).contains(&count) {
            bail!("`count` is the number of GPUs on one host, from 1 to {MAX_COUNT}.");
        }
        if memory_gb.is_some_and(|gb| !(0.0..=1e6).contains(&gb)) {
            bail!("`memory_gb` is the memory needed on each GPU in GB, such as 40.");
        }
        Ok(Self { memory_gb: memory_gb.filter(|&gb| gb > 0.0), count: count as usize })
    }

    fn memory_mib(&self) -> Option<u64> {
        self.memory_gb.map(|gb| (gb * 1024.0).ceil() as u64)
    }

    /// Why the job can't use `unit`.
    fn objection(&self, unit: Unit) -> Option<String> {
        if let Some(obstacle) = unit.obstacle() {
            return Some(obstacle);
        }
        if self.count > 1 && unit.slice.is_some() {
            return Some("MIG slices don't combine".to_owned());
        }
        match (self.memory_mib()?, unit.free_mib()) {
            (_, None) => Some("its free memory is unknown".to_owned()),
            (needed, Some(free)) => (free < needed).then(|| format!("{} MiB short", needed - free)),
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.count, self.memory_gb) {
            (1, None) => write!(f, "one GPU"),
            (1, Some(gb)) => write!(f, "one GPU with {gb} GB free"),
            (count, None) => write!(f, "{count} GPUs on one host"),
            (count, Some(gb)) => write!(f, "{count} GPUs on one host with {gb} GB free on each"),
        }
    }
}

/// One machine's GPUs and slices, each list best first.
struct Host<'a> {
    fits: Vec<Unit<'a>>,
    misses: Vec<Unit<'a>>,
}

pub fn search(report: &Report, job: &Job) -> Page {
    let hosts = report.machines.iter().map(|machine| {
        let mut units: Vec<_> = Unit::gpus(machine).flat_map(Unit::parts).collect();
        units.sort_by_key(|unit| unit.rank());
        let (fits, misses) = units.into_iter().partition(|&unit| job.objection(unit).is_none());
        Host { fits, misses }
    });
    let hosts: Vec<_> = hosts.collect();
    // A job on several GPUs is held back by the worst of them.
    let mut offers: Vec<_> = hosts.iter().filter_map(|host| host.fits.get(..job.count)).collect();
    offers.sort_by_key(|offer| offer[job.count - 1].rank());

    let page = match offers.split_first() {
        None => near_misses(&hosts, job, &report.problems),
        Some((best, _)) if job.count == 1 => {
            let mut fits: Vec<_> = hosts.iter().flat_map(|host| &host.fits).copied().collect();
            fits.sort_by_key(|unit| unit.rank());
            recommend(best, &fits, job, &report.problems)
        }
        Some((best, others)) => {
            let mut page = recommend(best, best, job, &report.problems);
            let others = others.iter().map(|offer| alternative(offer));
            page.list("other_hosts", "Other hosts that fit:", page.room().min(HOST_BYTES), others);
            page
        }
    };
    page.finish()
}

fn recommend(best: &[Unit], listed: &[Unit], job: &Job, problems: &[Problem]) -> Page {
    let host = best[0].host();
    let lead = match (job.count, job.memory_gb) {
        (1, None) => "The most free GPU is".to_owned(),
        _ => format!("For {job}, use"),
    };
    let devices = visible_devices(best);
    let line = match &devices {
        Some(devices) => format!("CUDA_VISIBLE_DEVICES={devices}"),
        None => format!("Its UUID is unknown: `nvidia-smi -L` on {host} lists it."),
    };
    let mut page =
        Page::new(format!("{lead} {} on host {host}.\n{line}", in_words(best)), problems);
    page.set("host", host);
    page.set("cuda_visible_devices", devices);
    page.set("order", "best first");
    let entries = listed.iter().map(|unit| unit.entry(PROCESSES, None));
    page.list("gpus", &format!("Best first:\n{COLUMNS}"), page.room(), entries);
    page
}

fn alternative(offer: &[Unit]) -> Entry {
    let (host, devices) = (offer[0].host(), visible_devices(offer));
    let line = devices.as_ref().map(|devices| format!(": CUDA_VISIBLE_DEVICES={devices}"));
    let object = json!({
        "host": host,
        "indices": offer.iter().map(|unit| unit.device.index).collect::<Vec<_>>(),
        "least_free_mib": offer[offer.len() - 1].free_mib(),
        "cuda_visible_devices": devices,
    });
    (format!("- {host}, {}{}", in_words(offer), line.unwrap_or_default()), object)
}

/// CUDA numbers GPUs in another order than NVML does, so only UUIDs are safe.
fn visible_devices(offer: &[Unit]) -> Option<String> {
    Some(offer.iter().map(|unit| unit.uuid()).collect::<Option<Vec<_>>>()?.join(","))
}

/// Such as `GPU 2 (79.1 GB free)`.
fn in_words(offer: &[Unit]) -> String {
    let ids = offer.iter().map(|unit| unit.id()).collect::<Vec<_>>().join(", ");
    match (offer.len(), offer[offer.len() - 1].free_mib()) {
        (1, Some(free)) => format!("GPU {ids} ({} GB free)", gb(free)),
        (1, None) => format!("GPU {ids} (free memory unknown)"),
        (_, Some(free)) => format!("GPUs {ids} (at least {} GB free on each)", gb(free)),
        (_, None) => format!("GPUs {ids} (free memory unknown)"),
    }
}

fn near_misses(hosts: &[Host], job: &Job, problems: &[Problem]) -> Page {
    let mut misses: Vec<_> =
        hosts.iter().flat_map(|host| host.misses.iter().map(move |&unit| (host, unit))).collect();
    // GPUs that are large enough come first: those are worth waiting for.
    misses.sort_by_key(|(host, unit)| {
        (unit.memory().total_mib < job.memory_mib(), Reverse(host.fits.len()), unit.rank())
    });
    let closest = hosts.iter().map(|host| &host.fits).min_by_key(|fits| Reverse(fits.len()));
    let summary = match closest.filter(|fits| !fits.is_empty()) {
        Some(fits) => format!(
            "Nothing fits {job}. The closest is host {}, with {}: {}.",
            fits[0].host(),
            counted(fits.len(), "such GPU"),
            in_words(fits)
        ),
        None if misses.is_empty() => NOTHING_READ.to_owned(),
        None => format!("Nothing fits {job}."),
    };
    let mut page = Page::new(summary, problems);
    let entries = misses.iter().take(NEAR_MISSES);
    let entries = entries.map(|&(_, unit)| unit.entry(PROCESSES, job.objection(unit)));
    page.list("near_misses", &format!("Near misses:\n{COLUMNS}"), page.room(), entries);
    page
}
