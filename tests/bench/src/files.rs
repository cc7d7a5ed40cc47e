//! The `fs` tools, beside the reference filesystem server and ripgrep.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::measure::{alternate, duration, header, median_time, row};
use crate::session::{Era, Session};

const TREE_FILES: usize = 50_000;
/// One file in this many has the name and the word that are searched for.
const RARITY: usize = 500;
const LOG_BYTES: usize = 2_000_000_000;

/// Does the work once, and checks its result.
type Contender<'a> = &'a mut dyn FnMut() -> Result<()>;

pub fn run(lab: &Lab) -> Result<()> {
    let tree = make_tree(lab)?;
    let mut ours = toolcrib(lab)?;
    let mut reference = lab.command(lab.peer("node_modules/.bin/mcp-server-filesystem")?);
    reference.arg(lab.path("project"));
    let mut reference = Session::open(reference, Era::Old)?;

    header(&["Measure", "toolcrib", "Peer", "Peer's time over ours"]);
    for kib in [4, 32] {
        let text = source_code(kib << 10);
        let path = lab.write(&format!("project/{kib}.rs"), &text)?;
        let read = |session: &mut Session, tool| {
            ensure!(session.call(tool, json!({ "path": path }))? == text, "{tool} misread");
            Ok(())
        };
        compare(
            &format!("`cat` of {kib} KiB, beside `read_text_file`"),
            300,
            [&mut || read(&mut ours, "fs__cat"), &mut || read(&mut reference, "read_text_file")],
        )?;
    }

    let find = json!({ "glob": "**/*.toml", "path": tree });
    let search = json!({ "pattern": "**/*.toml", "path": tree });
    compare(
        "`find` in 50,000 files, beside `search_files`",
        1,
        [&mut || check_found(&ours.call("fs__find", find.clone())?), &mut || {
            check_found(&reference.call("search_files", search.clone())?)
        }],
    )?;

    for pattern in ["needle_total", r"(?i)need\w+_(total|sum)\b"] {
        let grep = json!({ "pattern": pattern, "path": tree });
        compare(
            &format!("`grep` there for `{}`, beside `rg -j1`", pattern.replace('|', r"\|")),
            1,
            [&mut || check_found(&ours.call("fs__grep", grep.clone())?), &mut || {
                let found = lab.command("rg").args(["-j1", "-n", pattern]).arg(&tree).output();
                check_found(str::from_utf8(&found.context("ripgrep isn't installed")?.stdout)?)
            }],
        )?;
    }
    huge_file(lab)
}

fn toolcrib(lab: &Lab) -> Result<Session> {
    let mut session = Session::open(lab.toolcrib(&["--read", "project"]), Era::Old)?;
    session.request("tools/list", json!({}))?;
    Ok(session)
}

fn compare(label: &str, runs: usize, mut contenders: [Contender; 2]) -> Result<()> {
    let times = alternate(9, &mut contenders, |work| median_time(runs, work))?;
    row(label, [duration(times[0]), duration(times[1]), format!("{:.2}x", times[1] / times[0])]);
    Ok(())
}

fn check_found(lines: &str) -> Result<()> {
    let count = lines.lines().filter(|line| line.contains(".toml")).count();
    ensure!(count == TREE_FILES / RARITY, "{count} files were found:\n{lines}");
    Ok(())
}

/// The same pages of a small and a huge log, each from a server of its own.
fn huge_file(lab: &Lab) -> Result<()> {
    let block = source_code(100_000);
    lab.write("project/small.log", &block)?;
    let mut log = File::create(lab.path("project/huge.log"))?;
    (0..LOG_BYTES / block.len()).try_for_each(|_| log.write_all(block.as_bytes()))?;
    log.sync_all()?;
    // Compiling would set the peak, so these two start from the cache that the first one filled.
    let mut readers = [("small.log", toolcrib(lab)?), ("huge.log", toolcrib(lab)?)];

    header(&["`cat`", "100 kB file", "2 GB file"]);
    let last_line = block.lines().last().context("no lines")?;
    for (label, offset, expected) in
        [("First page", Value::Null, &block[..1000]), ("Last 500 lines", json!(-500), last_line)]
    {
        let times = alternate(9, &mut readers, |(path, session)| {
            median_time(100, || {
                let page = session.call("fs__cat", json!({ "path": path, "offset": offset }))?;
                ensure!(page.contains(expected), "{path} was misread");
                Ok(())
            })
        })?;
        row(label, times.into_iter().map(duration));
    }
    let peak = |(_, session): &(_, Session)| Ok(format!("{:.1} MiB", session.peak_memory_mib()?));
    row("Peak memory", readers.iter().map(peak).collect::<Result<Vec<_>>>()?);
    Ok(())
}

/// 20 files of 1 to 8 KiB in each folder, three levels down, under one `.gitignore`.
fn make_tree(lab: &Lab) -> Result<PathBuf> {
    lab.write("project/tree/.git/HEAD", "")?;
    lab.write("project/tree/.gitignore", "/target\nnode_modules/\n*.log\n*.py[co]\n.cache*\n")?;
    let code = source_code(8 << 10);
    for number in 0..TREE_FILES {
        let folder = format!("project/tree/crate{}/module{}", number / 1000, number / 20 % 50);
        let text = &code[..(1 + number % 8) << 10];
        match number % RARITY {
            0 => {
                lab.write(&format!("{folder}/{number}.toml"), format!("{text}\nneedle_total\n"))?
            }
            _ => lab.write(&format!("{folder}/file{number}.rs"), text)?,
        };
    }
    Ok(lab.path("project/tree"))
}

fn source_code(bytes: usize) -> String {
    let function = |number| {
        format!(
            "/// Adds up the weights of the items that need \"stage {number}\".\n\
             fn weight_{number}(items: &[Item]) -> usize {{\n    \
             items.iter().filter(|item| item.stage == {number}).map(weight).sum()\n}}\n\n"
        )
    };
    let mut text: String = (0..=bytes / 100).map(function).collect();
    text.truncate(bytes - 1);
    text + "\n"
}
