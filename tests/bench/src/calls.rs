//! One small tool, `add`, on each server: start-up, latency, throughput and memory.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::lab::{Lab, source};
use crate::measure::{alternate, duration, header, median_time, row, time};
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
    header(
        &["Measure"]
            .into_iter()
            .chain(servers.iter().map(|server| server.name))
            .collect::<Vec<_>>(),
    );

    // Listing loads every plugin, and so fills the cache.
    servers.iter().try_for_each(|server| server.warmed_up(Era::Old).map(drop))?;
    let starts = alternate(15, &mut servers, |server| {
        median_time(if server.calls < 1000 { 1 } else { 7 }, || server.first_result())
    })?;
    row("Spawn to first result", starts.into_iter().map(duration));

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
        let mut times = times.into_iter().map(duration);
        row(
            label,
            servers.iter().map(|server| {
                speaks(&server).then(|| times.next()).flatten().unwrap_or("–".into())
            }),
        );
    }

    let sessions = servers.iter().map(|server| Ok((server, server.warmed_up(Era::Old)?)));
    let mut sessions = sessions.collect::<Result<Vec<_>>>()?;
    let rates = alternate(9, &mut sessions, |(server, session)| {
        Ok((server.calls * 4) as f64 / time(|| add_many(session, server.tool, server.calls * 4))?)
    })?;
    row("Calls a second, 32 in flight", rates.iter().map(|rate| format!("{rate:.0}")));
    let peaks =
        sessions.iter().map(|(_, session)| Ok(format!("{:.1} MiB", session.peak_memory_mib()?)));
    row("Peak memory", peaks.collect::<Result<Vec<_>>>()?);
    Ok(())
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
