//! Turns dcgm-exporter's metrics into a report.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::facts;
use super::wit::{ComputeMode, Device, Machine, Memory, Process, Report, Slice};

const FREE: &str = "DCGM_FI_DEV_FB_FREE";
const USED: &str = "DCGM_FI_DEV_FB_USED";
const RESERVED: &str = "DCGM_FI_DEV_FB_RESERVED";
const TOTAL: &str = "DCGM_FI_DEV_FB_TOTAL";
const UTILIZATION: &str = "DCGM_FI_DEV_GPU_UTIL";
const ENGINE_ACTIVE: &str = "DCGM_FI_PROF_GR_ENGINE_ACTIVE";
const TEMPERATURE: &str = "DCGM_FI_DEV_GPU_TEMP";
const POWER: &str = "DCGM_FI_DEV_POWER_USAGE";
const POWER_LIMIT: &str = "DCGM_FI_DEV_ENFORCED_POWER_LIMIT";
const COMPUTE_MODE: &str = "DCGM_FI_DEV_COMPUTE_MODE";
const ECC_ERRORS: &str = "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL";
const REMAP_FAILED: &str = "DCGM_FI_DEV_ROW_REMAP_FAILURE";
/// The query works these two out, and names them in the label `toolcrib`.
const AGE: &str = "age";
const DOWN: &str = "down";

/// An instant query stamps its results with its own time, so it has to ask for their age, which
/// also keeps this machine's clock out of it. A failed scrape drops a host's series at once.
pub fn query() -> String {
    format!(
        r#"{{__name__=~"{FREE}|{USED}|{RESERVED}|{TOTAL}|{UTILIZATION}|{ENGINE_ACTIVE}|{TEMPERATURE}|{POWER}|{POWER_LIMIT}|{COMPUTE_MODE}|{ECC_ERRORS}|{REMAP_FAILED}"}}
        or label_replace(
            time() - (timestamp({FREE}) or timestamp({TEMPERATURE})),
            "toolcrib", "{AGE}", "", "")
        or label_replace(
            count by (Hostname, hostname, instance)
                (last_over_time({FREE}[1h]) and on (job, instance) up == 0),
            "toolcrib", "{DOWN}", "", "")"#
    )
}

#[derive(Deserialize)]
pub struct Sample {
    metric: Labels,
    value: (f64, String),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    #[serde(rename = "__name__", alias = "toolcrib")]
    name: String,
    gpu: String,
    #[serde(rename = "UUID")]
    uuid: Option<String>,
    #[serde(rename = "modelName")]
    model: Option<String>,
    #[serde(rename = "Hostname")]
    old_hostname: Option<String>,
    hostname: Option<String>,
    instance: String,
    #[serde(rename = "DCGM_FI_DRIVER_VERSION")]
    driver: Option<String>,
    #[serde(rename = "GPU_I_ID")]
    slice: Option<String>,
    #[serde(rename = "GPU_I_PROFILE")]
    profile: Option<String>,
    pod: Option<String>,
    namespace: Option<String>,
    exported_pod: Option<String>,
    exported_namespace: Option<String>,
    hpc_job: Option<String>,
}

impl Labels {
    fn host(&self) -> &str {
        let address = self.instance.rsplit_once(':').map_or(&*self.instance, |(host, _)| host);
        self.old_hostname.as_deref().or(self.hostname.as_deref()).unwrap_or(address)
    }

    /// Prometheus may use `pod` for the exporter's own, and then renames the job's.
    fn process(&self) -> Option<Process> {
        let (name, owner) = match (&self.hpc_job, &self.exported_pod, &self.pod) {
            (Some(job), ..) => (format!("job {job}"), &None),
            (_, Some(pod), _) => (pod.clone(), &self.exported_namespace),
            (.., Some(pod)) if !pod.contains("dcgm") => (pod.clone(), &self.namespace),
            _ => return None,
        };
        Some(Process { name: Some(name), owner: owner.clone(), ..Process::UNKNOWN })
    }
}

pub fn report(samples: &[Sample]) -> Result<Report> {
    ensure!(!samples.is_empty(), "It has no recent {FREE}. Does it scrape dcgm-exporter?");
    let mut report = Report::empty();
    let mut hosts = BTreeMap::<_, BTreeMap<_, Samples>>::new();
    for sample in samples {
        let labels = &sample.metric;
        if labels.name == DOWN {
            report.note(labels.host(), "Prometheus can't reach its dcgm-exporter.");
        } else if let Ok(index) = labels.gpu.parse::<u32>() {
            let gpus = hosts.entry(labels.host()).or_default();
            gpus.entry((index, &labels.uuid)).or_default().0.push(sample);
        }
    }
    for (host, gpus) in hosts {
        let mut machine = Machine::new(host, "prometheus");
        machine.driver_version = gpus.values().find_map(|gpu| gpu.label(|it| &it.driver));
        machine.devices = gpus.iter().filter_map(|(&(index, _), gpu)| gpu.device(index)).collect();
        report.machines.push(machine);
    }
    Ok(report)
}

/// The samples of one GPU or slice. A metric can have several, as when pods share the GPU, and then
/// the worst counts.
#[derive(Default)]
struct Samples<'a>(Vec<&'a Sample>);

impl Samples<'_> {
    fn values(&self, name: &str) -> impl Iterator<Item = f64> {
        let named = self.0.iter().filter(move |sample| sample.metric.name == name);
        // DCGM marks a missing value with a number from 0x7ffffff0 up.
        let values = named.filter_map(|sample| sample.value.1.parse().ok());
        values.filter(|value: &f64| value.abs() < 2e9)
    }

    fn least(&self, name: &str) -> Option<f64> {
        self.values(name).reduce(f64::min)
    }

    fn most(&self, name: &str) -> Option<f64> {
        self.values(name).reduce(f64::max)
    }

    fn label(&self, pick: impl Fn(&Labels) -> &Option<String>) -> Option<String> {
        self.0.iter().find_map(|sample| pick(&sample.metric).clone())
    }

    fn memory(&self) -> Memory {
        let (free, used) = (self.least(FREE), self.most(USED));
        let total = self.most(TOTAL).or_else(|| Some(free? + used? + self.most(RESERVED)?));
        let [total_mib, used_mib, free_mib] = [total, used, free].map(|it| Some(it? as u64));
        Memory { total_mib, used_mib, free_mib }
    }

    fn utilization(&self) -> Option<u32> {
        let percent = self.most(UTILIZATION).or_else(|| Some(self.most(ENGINE_ACTIVE)? * 100.0));
        percent.map(|percent| percent.round() as u32)
    }

    fn slice_ids(&self) -> impl Iterator<Item = Option<u32>> {
        self.0.iter().map(|sample| sample.metric.slice.as_ref()?.parse().ok())
    }

    /// `None` when the figures have no age, since they would pass for live ones.
    fn device(&self, index: u32) -> Option<Device> {
        let mut slices = BTreeMap::<_, Samples>::new();
        let mut processes = Vec::new();
        for (sample, slice) in self.0.iter().zip(self.slice_ids()) {
            if let Some(id) = slice {
                slices.entry(id).or_default().0.push(sample);
            }
            let process = sample.metric.process().map(|process| Process { slice, ..process });
            processes.extend(process.filter(|process| !processes.contains(process)));
        }
        processes.sort_by(|a, b| a.name.cmp(&b.name));
        let mig_enabled = !slices.is_empty();
        // A slice that was destroyed can linger, so the oldest slice gives the age.
        let slice_ages = slices.values().filter_map(|slice| slice.least(AGE));
        let age = slice_ages.reduce(f64::max).or(self.least(AGE))?;
        let is_raised = |name| self.most(name).map(|value| value > 0.0);
        Some(Device {
            uuid: self.label(|labels| &labels.uuid),
            name: self.label(|labels| &labels.model),
            memory: if mig_enabled { Memory::UNKNOWN } else { self.memory() },
            utilization_percent: self.utilization().filter(|_| !mig_enabled),
            temperature_celsius: self.most(TEMPERATURE).map(|celsius| celsius as i32),
            power_watts: self.most(POWER),
            power_limit_watts: self.most(POWER_LIMIT),
            // NVML and DCGM disagree on which of 1 and 2 is prohibited, so both count as that.
            compute_mode: self.most(COMPUTE_MODE).map(|mode| match mode as u32 {
                0 => ComputeMode::Default,
                3 => ComputeMode::Exclusive,
                _ => ComputeMode::Prohibited,
            }),
            faults: facts::faults([
                (facts::UNCORRECTABLE_ERRORS, is_raised(ECC_ERRORS)),
                (facts::REMAP_FAILED, is_raised(REMAP_FAILED)),
            ]),
            mig_enabled,
            slices: slices.iter().map(|(&id, slice)| slice.slice(id)).collect(),
            processes: (!processes.is_empty()).then_some(processes),
            age_seconds: Some(age.ceil() as u32),
            ..Device::unknown(index)
        })
    }

    /// The exporter gives a slice's GPU instance ID, and neither its index nor its UUID.
    fn slice(&self, id: u32) -> Slice {
        Slice {
            index: id,
            uuid: None,
            profile: self.label(|labels| &labels.profile),
            memory: self.memory(),
            utilization_percent: self.utilization(),
            extra: Vec::new(),
        }
    }
}
