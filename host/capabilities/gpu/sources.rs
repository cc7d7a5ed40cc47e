//! Asks every source side by side, and joins their reports.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use futures::future::{OptionFuture, join_all};
use tokio::time::Instant;

use super::clean::clean;
use super::local::Local;
use super::nvml::Absence;
use super::prometheus::Prometheus;
use super::settings::Settings;
use super::wit::{Machine, Report};
use super::{os, ssh};
use crate::capabilities::Findings;
use crate::text::{did_you_mean, one_line, shorten};

pub struct Sources {
    settings: Settings,
    local: Local,
    prometheus: Option<Prometheus>,
}

impl Sources {
    /// All plugins share one NVML helper, which also outlasts a reload. Nothing starts until a query.
    pub fn shared(settings: &Settings) -> Arc<Self> {
        static LAST: Mutex<Weak<Sources>> = Mutex::new(Weak::new());
        let mut last = LAST.lock().unwrap();
        let sources =
            last.upgrade().filter(|last| last.settings == *settings).unwrap_or_else(|| {
                let prometheus = settings.prometheus.clone().map(Prometheus::new);
                Arc::new(Self { settings: settings.clone(), local: Local::default(), prometheus })
            });
        *last = Arc::downgrade(&sources);
        sources
    }

    /// A row for each machine that answered, and a fault for each that didn't.
    pub async fn check(&self) -> Findings {
        let (report, absence) = self.survey(None).await.unwrap_or((Report::empty(), None));
        let rows = report.machines.into_iter().map(|machine| {
            (machine.name, format!("{} GPU(s), through {}", machine.devices.len(), machine.source))
        });
        let problems = report.problems.into_iter().map(|it| (it.machine, it.message));
        // The GPU tools are on by default, and most machines have no GPU.
        let is_ordinary = absence.is_some_and(|absence| absence != Absence::NoGpu);
        let (ordinary, faults): (Vec<_>, _) = problems.partition(|_| is_ordinary);
        let faults = faults.iter().map(|(name, message)| format!("GPU source {name}: {message}"));
        let (rows, faults) = (rows.chain(ordinary).collect(), faults.collect());
        Findings { heading: "GPU sources", rows, faults }
    }

    /// Fails only when no source knows the `wanted` machine. That name comes from a model, so it only
    /// chooses among the operator's sources and is never sent anywhere.
    pub async fn query(&self, wanted: Option<&str>) -> Result<Report, String> {
        Ok(self.survey(wanted).await?.0)
    }

    /// Also gives why this machine has no GPU, if the report says so.
    async fn survey(&self, wanted: Option<&str>) -> Result<(Report, Option<Absence>), String> {
        let timeout = self.settings.timeout();
        let deadline = Instant::now() + timeout;
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| is_named(name, wanted));
        let here = os::host_name();
        let has_fleet = !self.settings.ssh.is_empty() || self.prometheus.is_some();

        let local = (is_wanted(&here) || is_wanted("localhost") || is_wanted("local"))
            .then(|| self.local.query(&here, deadline));
        let servers = self.settings.ssh.iter();
        let servers = servers.filter(|server| is_wanted(server.host()) || is_wanted(&server.0));
        let (local, servers, cluster) = tokio::join!(
            OptionFuture::from(local),
            join_all(servers.map(|server| ssh::query(server, deadline, timeout))),
            OptionFuture::from(self.prometheus.as_ref().map(|source| source.query(deadline))),
        );

        let mut known: Vec<_> = self.settings.ssh.iter().map(|it| it.host().to_owned()).collect();
        let cluster = cluster.map(|cluster| match cluster {
            Ok(mut report) => {
                known.extend(report.machines.iter().map(|machine| machine.name.clone()));
                report.machines.retain(|machine| is_wanted(&machine.name));
                report.problems.retain(|problem| is_wanted(&problem.machine));
                report
            }
            Err(error) => Report::failed("prometheus", format!("{error:#}")),
        });
        // With a fleet, a machine with no GPU of its own is the ordinary case.
        let local = local.filter(|local| local.is_ok() || !has_fleet || wanted.is_some());
        let absence = local.as_ref().and_then(|local| local.as_ref().err().copied());
        let local = local.map(|it| it.unwrap_or_else(|why| Report::failed(&here, why.message())));

        let mut report = join(local.into_iter().chain(servers).chain(cluster));
        clean(&mut report);
        match wanted {
            Some(wanted) if report == Report::empty() => Err(unknown_host(wanted, here, known)),
            _ => Ok((report, absence)),
        }
    }
}

/// `gpu1` names `gpu1.example.org` too.
fn is_named(name: &str, wanted: &str) -> bool {
    let short = name.split('.').next().filter(|short| short.parse::<u8>().is_err());
    name.eq_ignore_ascii_case(wanted) || short.is_some_and(|it| it.eq_ignore_ascii_case(wanted))
}

fn unknown_host(wanted: &str, here: String, mut known: Vec<String>) -> String {
    known.insert(0, here);
    format!(
        "No host is named `{}`.{} The hosts are: {}. The operator names them under [gpu] in \
         toolcrib's config.",
        shorten(wanted, 100),
        one_line(&did_you_mean(wanted, known.iter().map(String::as_str))),
        one_line(&shorten(&known.join(", "), 1000))
    )
}

/// A GPU stays with the first report that has it, so the freshest source comes first.
///
/// Sources name one host differently (an SSH alias, the exporter's container), so between them the
/// UUID alone decides. Within a source, differently named hosts are taken to be different.
fn join(reports: impl Iterator<Item = Report>) -> Report {
    let mut joined = Report::empty();
    let mut sightings = HashMap::new();
    for report in reports {
        joined.problems.extend(report.problems);
        for mut machine in report.machines {
            let Machine { name, source, devices, .. } = &mut machine;
            devices.retain(|device| {
                let Some(uuid) = &device.uuid else { return true };
                let earlier: &mut Vec<(String, String)> =
                    sightings.entry(uuid.clone()).or_default();
                let is_new = earlier.iter().all(|(by, on)| by == source && on != name);
                earlier.push((source.clone(), name.clone()));
                is_new
            });
            if !devices.is_empty() {
                joined.machines.push(machine);
            }
        }
    }
    joined
}
