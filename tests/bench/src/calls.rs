//! One small tool, `add`, on each server: start-up, latency, throughput and memory.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::chart::{self, Bar, Panel};
use crate::lab::{Lab, source};
use crate::measure::{PAUSE, alternate, duration, header, median_time, row, time};
use crate::session::{Era, Session, text};

const IN_FLIGHT: usize = 32;

struct Server<'a> {
    name: &'static str,
    tool: &'static str,
    command: Box<dyn Fn() -> Command + 'a>,
    has_new_era: bool,
    /// Calls in one sample.
    calls: usize,
}

pub fn run(lab: &Lab) -> Result<()> {
    let mut servers = servers(lab)?;
    let mut panels = Vec::new();
    header(
        &["Measure"]
            .into_iter()
            .chain(servers.iter().map(|server| server.name))
            .collect::<Vec<_>>(),
    );

    // This fills the peers' caches.
    servers.iter().try_for_each(|server| server.warmed_up(Era::Old).map(drop))?;
    let starts = alternate(15, &mut servers, |server| {
        median_time(if server.calls < 1000 { 1 } else { 7 }, || server.first_result())
    })?;
    panels.push(report("Spawn to first result", &servers, starts.into_iter().map(Some), duration));

    for (era, label) in [(Era::Old, "One call, 2025-11-25"), (Era::New, "One call, 2026-07-28")] {
        let speaks = |server: &&Server| era == Era::Old || server.has_new_era;
        let sessions =
            servers.iter().filter(speaks).map(|server| Ok((server, server.warmed_up(era)?)));
        let times =
            alternate(15, &mut sessions.collect::<Result<Vec<_>>>()?, |(server, session)| {
                let mut terms = 0..;
                median_time(server.calls, || {
                    add(session, server.tool, terms.next().unwrap_or_default())
                })
            })?;
        let mut times = times.into_iter();
        let times = servers.iter().map(|server| speaks(&server).then(|| times.next()).flatten());
        panels.push(report(label, &servers, times, duration));
    }

    let sessions = servers.iter().map(|server| Ok((server, server.warmed_up(Era::Old)?)));
    let mut sessions = sessions.collect::<Result<Vec<_>>>()?;
    let paced = alternate(150, &mut sessions, |(server, session)| {
        std::thread::sleep(PAUSE);
        time(|| add(session, server.tool, 25))
    })?;
    panels.push(report(
        "One call, 20 ms after the last",
        &servers,
        paced.into_iter().map(Some),
        duration,
    ));

    let rates = alternate(9, &mut sessions, |(server, session)| {
        Ok((server.calls * 4) as f64 / time(|| add_many(session, server.tool, server.calls * 4))?)
    })?;
    let rates = rates.into_iter().map(Some);
    panels
        .push(report("Calls a second, 32 in flight", &servers, rates, |rate| format!("{rate:.0}")));
    let peaks = sessions.iter().map(|(_, session)| session.peak_memory_mib().map(Some));
    let peaks = peaks.collect::<Result<Vec<_>>>()?;
    panels.push(report("Peak memory", &servers, peaks, |peak| format!("{peak:.1} MiB")));

    let file = lab.output("calls.svg");
    std::fs::write(&file, chart::svg(&panels))?;
    println!("\nThe chart is in {}", file.display());
    Ok(())
}

/// Prints one measure's row, and gives its part of the chart.
fn report(
    title: &str,
    servers: &[Server],
    values: impl IntoIterator<Item = Option<f64>>,
    show: fn(f64) -> String,
) -> Panel {
    let values = Vec::from_iter(values);
    row(title, values.iter().map(|value| value.map_or("–".into(), show)));
    // On a scale that fits FastMCP, no other bar would show.
    let charted = servers.iter().zip(values).filter(|(server, _)| server.name != "FastMCP");
    let bars = charted.filter_map(|(server, value)| {
        value.map(|value| Bar { name: server.name, value, text: show(value) })
    });
    Panel { title: title.to_owned(), bars: bars.collect() }
}

fn servers(lab: &Lab) -> Result<Vec<Server<'_>>> {
    let server = |name, tool, has_new_era, calls, command| Server {
        name,
        tool,
        command,
        has_new_era,
        calls,
    };
    lab.write("project/notes.txt", "")?;
    let mut servers = vec![
        server(
            "toolcrib",
            "calc__add",
            true,
            1000,
            Box::new(|| lab.toolcrib(&["--read", "project"])),
        ),
        server("rmcp, no sandbox", "add", true, 1000, Box::new(|| lab.baseline())),
    ];
    for (name, build) in Lab::other_builds() {
        let command = move || {
            let mut command = lab.command(&build);
            command.args(["--read", "project"]);
            command
        };
        servers.push(server(name.leak(), "calc__add", true, 1000, Box::new(command)));
    }
    let peers = || {
        anyhow::Ok((
            lab.peer("bin/hyper-mcp")?,
            lab.peer("add.wasm")?,
            lab.peer("venv/bin/python")?,
        ))
    };
    let (hyper_mcp, plugin, python) = match peers() {
        Ok(peers) => peers,
        Err(error) => {
            println!("\nWithout the peers: {error}");
            return Ok(servers);
        }
    };
    let config = json!({ "plugins": { "calc": { "url": format!("file://{}", plugin.canonicalize()?.display()) } } });
    lab.write(".config/hyper-mcp/config.json", config.to_string())?;
    servers.push(server(
        "hyper-mcp",
        "calc-add",
        false,
        1000,
        Box::new(move || lab.command(&hyper_mcp)),
    ));
    let fastmcp = move || {
        let mut command = lab.command(&python);
        command.arg(source("tests/bench/peers/fastmcp_add.py"));
        command
    };
    servers.push(server("FastMCP", "add", true, 100, Box::new(fastmcp)));
    Ok(servers)
}

impl Server<'_> {
    fn first_result(&self) -> Result<Session> {
        let mut session = Session::open((self.command)(), Era::Old)?;
        add(&mut session, self.tool, 25)?;
        Ok(session)
    }

    fn warmed_up(&self, era: Era) -> Result<Session> {
        let mut session = Session::open((self.command)(), era)?;
        session.request("tools/list", json!({}))?;
        Ok(session)
    }
}

fn terms(a: u32) -> Value {
    json!({ "a": a, "b": 37 })
}

fn check_sum(sum: &str, a: u32) -> Result<()> {
    ensure!(sum.parse() == Ok(f64::from(a + 37)), "{a} + 37 came out as {sum}");
    Ok(())
}

pub fn add(session: &mut Session, tool: &str, a: u32) -> Result<()> {
    check_sum(&session.call(tool, terms(a))?, a)
}

fn add_many(session: &mut Session, tool: &str, count: usize) -> Result<()> {
    let (mut unsent, mut waiting) = (0..count as u32, HashMap::new());
    for _ in 0..count {
        for a in unsent.by_ref().take(IN_FLIGHT - waiting.len()) {
            waiting.insert(session.start_call(tool, terms(a))?, a);
        }
        let (id, result) = session.next_reply()?;
        check_sum(
            &text(result)?,
            waiting.remove(&id).ok_or_else(|| anyhow::anyhow!("{id} was answered twice"))?,
        )?;
    }
    Ok(())
}
