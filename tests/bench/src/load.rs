//! toolcrib alone, when things are harder: an empty cache, many plugins, busy cores, and nothing to do.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::calls::add;
use crate::lab::{Lab, source};
use crate::measure::{alternate, duration, header, median_time, percentile, row, time};
use crate::reload::hello;
use crate::session::{Era, Session, status_field};

const FLAGS: &[&str] = &["--read", "project"];

pub fn run(lab: &Lab) -> Result<()> {
    lab.write("project/notes.txt", "")?;
    empty_cache(lab)?;
    many_plugins(lab)?;
    header(&["Measure", "Result"]);
    idle(lab)?;
    busy(lab)
}

fn open(lab: &Lab, flags: &[&str]) -> Result<Session> {
    Session::open(lab.toolcrib(&[FLAGS, flags].concat()), Era::Old)
}

fn first_result(lab: &Lab, flags: &[&str], list_first: bool) -> Result<Session> {
    let mut session = open(lab, flags)?;
    if list_first {
        session.request("tools/list", json!({}))?;
    }
    add(&mut session, "calc__add", 25)?;
    Ok(session)
}

fn empty_cache(lab: &Lab) -> Result<()> {
    header(&["With an empty cache", "Calling at once", "Listing first"]);
    let times = alternate(3, &mut [false, true], |list_first| {
        let _ = fs::remove_dir_all(lab.path(".cache"));
        time(|| first_result(lab, &[], *list_first))
    })?;
    row("Spawn to first result", times.into_iter().map(duration));
    lab.compile_bundled()
}

fn many_plugins(lab: &Lab) -> Result<()> {
    for number in 0..97 {
        lab.write(&format!("hundred/plugins/p{number}.wasm"), hello(number)?)?;
    }
    lab.write("hundred/config.toml", "")?;
    lab.write("three/config.toml", "")?;
    let mut flags = ["three/config.toml", "hundred/config.toml"].map(|config| ["--config", config]);
    let sessions = flags.iter().map(|flags| first_result(lab, flags, true));
    let mut sessions = sessions.collect::<Result<Vec<_>>>()?;

    header(&["Measure", "3 plugins", "100 plugins"]);
    for (label, list_first) in [("Spawn to first result", false), ("The same, listing first", true)]
    {
        let times =
            alternate(30, &mut flags, |flags| time(|| first_result(lab, flags, list_first)))?;
        row(label, times.into_iter().map(duration));
    }
    let times = alternate(15, &mut sessions, |session| {
        median_time(1000, || add(session, "calc__add", 25))
    })?;
    row("One call", times.into_iter().map(duration));
    Ok(())
}

fn idle(lab: &Lab) -> Result<()> {
    let session = first_result(lab, &[], true)?;
    let wake_ups = || -> Result<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", session.pid()))?;
        threads
            .map(|thread| {
                status_field(
                    &format!("{}/status", thread?.path().display()),
                    "voluntary_ctxt_switches",
                )
            })
            .sum()
    };
    // Spare threads leave after ten seconds.
    std::thread::sleep(Duration::from_secs(11));
    let before = wake_ups()?;
    std::thread::sleep(Duration::from_secs(10));
    row("Wake-ups in 10 idle seconds", [(wake_ups()? - before).to_string()]);
    Ok(())
}

fn busy(lab: &Lab) -> Result<()> {
    let probe = source("tests/fixtures/prebuilt/probe.wasm").display().to_string();
    for spinners in [2, 16] {
        let mut session = first_result(lab, &["--plugin", &probe], true)?;
        for _ in 0..spinners {
            session.start_call("probe__spin", json!({}))?;
        }
        if spinners == 2 {
            let before = cpu_seconds(&session)?;
            std::thread::sleep(Duration::from_secs(2));
            row(
                "Cores that two endless calls use",
                [format!("{:.2}", (cpu_seconds(&session)? - before) / 2.0)],
            );
        }
        row(
            &format!("A call while {spinners} others spin: median, p99"),
            [latencies(&mut session)?],
        );
    }

    let mut session = first_result(lab, &[], true)?;
    for number in 100..160 {
        lab.write(&format!(".config/toolcrib/plugins/p{number}.wasm"), hello(number)?)?;
    }
    let before = cpu_seconds(&session)?;
    let figures = latencies(&mut session)?;
    ensure!(cpu_seconds(&session)? - before > 3.0, "the compiles didn't keep the server busy");
    row("A call while 60 plugins compile: median, p99", [figures]);
    Ok(())
}

/// Of calls made now and then for three seconds, as a person's client makes them.
fn latencies(session: &mut Session) -> Result<String> {
    let (started, mut samples) = (Instant::now(), Vec::new());
    while started.elapsed() < Duration::from_secs(3) {
        std::thread::sleep(Duration::from_millis(2));
        samples.push(time(|| add(session, "calc__add", 25))?);
    }
    Ok([50, 99].map(|percent| duration(percentile(samples.clone(), percent))).join(", "))
}

fn cpu_seconds(session: &Session) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", session.pid()))?;
    let ticks = stat.split(' ').skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()?;
    Ok(ticks / 100.0)
}
