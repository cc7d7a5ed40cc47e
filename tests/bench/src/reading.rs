//! Reading at two sizes, ten times apart: gzipped logs, and paging through matches.

use std::fs::{self, File};
use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::measure::{alternate, duration, header, row, time};
use crate::session::{Era, Session};

/// Of 10 MB each, unpacked.
const MEMBERS: [usize; 2] = [10, 100];
const MATCHES: [usize; 2] = [10_000, 100_000];

pub fn run(lab: &Lab) -> Result<()> {
    gzip(lab)?;
    paging(lab)
}

fn toolcrib(lab: &Lab) -> Result<Session> {
    Session::open(lab.toolcrib(&["--read", "project"]), Era::Old)
}

fn log_line(number: usize) -> String {
    let (request, took) = (number.wrapping_mul(2_654_435_761) as u32, number * 7919 % 1000);
    format!("2027-01-04T12:00:00Z INFO request={request:08x} step={number} took={took}ms ok\n")
}

fn packed(lab: &Lab, text: &str) -> Result<Vec<u8>> {
    let output = lab.command("gzip").arg("-c").arg(lab.write("member", text)?).output();
    Ok(output.context("gzip isn't installed")?.stdout)
}

fn gzip(lab: &Lab) -> Result<()> {
    let mut text: String = (0..200_000).map(log_line).collect();
    text.truncate(text[..10_000_000].rfind('\n').context("no lines")? + 1);
    let (member, last) = (packed(lab, &text)?, packed(lab, "the end\n")?);
    fs::create_dir_all(lab.path("project"))?;
    let mut readers = Vec::new();
    for count in MEMBERS {
        let path = lab.path(&format!("project/{count}.log.gz"));
        let mut file = File::create(&path)?;
        (0..count).map(|_| &member).chain([&last]).try_for_each(|it| file.write_all(it))?;
        readers.push((path, toolcrib(lab)?));
    }

    header(&["Gzipped log", "100 MB unpacked", "1 GB unpacked", "Ratio"]);
    for (label, tool, mut arguments, expected) in [
        ("`cat`, first page", "fs__cat", json!({}), &text[..1000]),
        ("`cat`, last 20 lines", "fs__cat", json!({ "offset": -20 }), "ok\nthe end\n"),
        ("`grep`", "fs__grep", json!({ "pattern": "the end" }), ":the end"),
    ] {
        let times = alternate(3, &mut readers, |(path, session)| {
            arguments["path"] = json!(path);
            time(|| {
                ensure!(
                    session.call(tool, arguments.clone())?.contains(expected),
                    "{tool} misread"
                );
                Ok(())
            })
        })?;
        scaling_row(label, &times);
    }
    let times = alternate(1, &mut readers, |(path, _)| {
        time(|| Ok(lab.command("gzip").arg("-t").arg(&path).status()?))
    })?;
    scaling_row("`gzip -t`, for comparison", &times);
    let peaks = readers.iter().map(|(_, session)| session.peak_memory_mib());
    let peaks = peaks.collect::<Result<Vec<_>>>()?;
    let ratio = format!("{:.1}x", peaks[1] / peaks[0]);
    row("Peak memory", peaks.iter().map(|peak| format!("{peak:.1} MiB")).chain([ratio]));
    Ok(())
}

fn paging(lab: &Lab) -> Result<()> {
    for count in MATCHES {
        lab.write(&format!("project/{count}.log"), (0..count).map(log_line).collect::<String>())?;
        for number in 0..count {
            lab.write(&format!("project/{count}/{}/{number}.log", number / 250), "INFO\n")?;
        }
    }
    header(&["Every page of", "10,000 matches", "100,000 matches", "Ratio"]);
    let mut session = toolcrib(lab)?;
    for (label, tool, suffix, arguments) in [
        ("`grep` in one file", "fs__grep", ".log", json!({ "pattern": "INFO" })),
        ("`grep` in a tree", "fs__grep", "", json!({ "pattern": "INFO" })),
        ("`find` in a tree", "fs__find", "", json!({ "glob": "*.log" })),
        ("`ls` of a tree", "fs__ls", "", json!({ "depth": 2 })),
    ] {
        let times = alternate(3, &mut MATCHES.clone(), |&mut count| {
            let mut arguments = arguments.clone();
            arguments["path"] = format!("{count}{suffix}").into();
            time(|| {
                ensure!(
                    count_all(&mut session, tool, arguments)? == count,
                    "{tool} lost its place"
                );
                Ok(())
            })
        })?;
        scaling_row(label, &times);
    }
    Ok(())
}

/// How many lines of all the pages name a log.
fn count_all(session: &mut Session, tool: &str, mut arguments: Value) -> Result<usize> {
    let mut count = 0;
    loop {
        let page = session.call(tool, arguments.clone())?;
        count +=
            page.lines().filter(|line| !line.starts_with('[') && line.contains(".log")).count();
        let Some((_, note)) = page.rsplit_once("pass cursor=") else { return Ok(count) };
        arguments["cursor"] = note.split('"').nth(1).into();
    }
}

fn scaling_row(label: &str, times: &[f64]) {
    row(label, [duration(times[0]), duration(times[1]), format!("{:.1}x", times[1] / times[0])]);
}
