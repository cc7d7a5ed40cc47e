//! From a plugin's new file to its first result, and the cost of a call to a Python plugin.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::calls::add;
use crate::lab::{Lab, source};
use crate::measure::{alternate, duration, header, median_time, percentile, row, time};
use crate::session::{Era, Session, text};

const GREETING: &str = "Hello";
const PYTHON: &str = r#"from toolcrib import tool

@tool
def greet(name: str) -> str:
    return f"Hello, {name}!"

@tool
def add(a: float, b: float) -> float:
    return a + b
"#;

pub fn run(lab: &Lab) -> Result<()> {
    header(&["Measure", "toolcrib", "Compared with"]);
    rust(lab)?;
    if let Err(error) = lab.peer("venv/bin/componentize-py") {
        println!("\nWithout Python: {error}");
        return Ok(());
    }
    python(lab)?;
    python_call(lab)?;
    start_beside_a_compile(lab)
}

/// As long as `GREETING`, so that it can be patched into a built plugin.
fn greeting(edit: usize) -> String {
    format!("Hi{edit:03}")
}

/// The `hello` fixture with a greeting of its own, and so a digest of its own.
pub fn hello(edit: usize) -> Result<Vec<u8>> {
    let mut wasm = fs::read(source("tests/fixtures/prebuilt/hello.wasm"))?;
    let at = wasm.windows(7).position(|bytes| bytes == b"Hello, ").context("no greeting")?;
    wasm[at..][..GREETING.len()].copy_from_slice(greeting(edit).as_bytes());
    Ok(wasm)
}

fn rust(lab: &Lab) -> Result<()> {
    let mut server = serve(lab, "hello", &hello(0)?)?;
    let reloads = (1..10).map(|edit| reload(lab, &mut server, "hello", &hello(edit)?, edit));
    let seconds = percentile(reloads.collect::<Result<_>>()?, 50);
    row("New file to first result, Rust hello world", [duration(seconds), "–".into()]);
    Ok(())
}

fn python(lab: &Lab) -> Result<()> {
    let mut server = serve(lab, "python", &build_python(lab, GREETING)?)?;
    let (mut plain, mut cold, mut edited) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..3 {
        let edits = [2 * round, 2 * round + 1];
        let [first, second] = edits.map(|edit| build_python(lab, &greeting(edit)));
        // Building loads the plugin, and so compiles it.
        fs::remove_dir_all(lab.path(".cache/toolcrib"))?;
        cold.push(reload(lab, &mut server, "python", &first?, edits[0])?);
        edited.push(reload(lab, &mut server, "python", &second?, edits[1])?);
        let printed = lab.plain_compile().arg("python.wasm").output()?.stdout;
        plain.push(String::from_utf8(printed)?.trim().parse()?);
    }
    let megabytes = fs::metadata(lab.path("python.wasm"))?.len() as f64 / 1e6;
    for (samples, case) in [(cold, "empty cache"), (edited, "after an edit")] {
        row(
            &format!("New file to first result, {megabytes:.0} MB of Python, {case}"),
            [
                duration(percentile(samples, 50)),
                format!("{} for a plain compile", duration(percentile(plain.clone(), 50))),
            ],
        );
    }
    Ok(())
}

fn python_call(lab: &Lab) -> Result<()> {
    let mut fastmcp = lab.command(lab.peer("venv/bin/python")?);
    fastmcp.arg(source("tests/bench/peers/fastmcp_add.py"));
    let mut servers = [
        (Session::open(lab.toolcrib(&["--plugin", "python.wasm"]), Era::Old)?, "python__add"),
        (Session::open(fastmcp, Era::Old)?, "add"),
    ];
    let times =
        alternate(15, &mut servers, |(server, tool)| median_time(100, || add(server, tool, 25)))?;
    row("One call, Python", [duration(times[0]), format!("{} for FastMCP", duration(times[1]))]);
    Ok(())
}

/// The list is asked for first, which sets the Python plugin compiling.
fn start_beside_a_compile(lab: &Lab) -> Result<()> {
    fs::remove_dir_all(lab.path(".cache/toolcrib"))?;
    lab.compile_bundled()?;
    let mut flags: [&[&str]; 2] = [&["--plugin", "python.wasm"], &[]];
    let times = alternate(9, &mut flags, |flags| {
        time(|| {
            let mut server = Session::open(lab.toolcrib(flags), Era::Old)?;
            server.start("tools/list", json!({}))?;
            let call = server.start_call("calc__add", json!({ "a": 25, "b": 37 }))?;
            loop {
                let (id, result) = server.next_reply()?;
                if id == call {
                    ensure!(text(result)? == "62", "the sum is wrong");
                    return Ok(server);
                }
            }
        })
    })?;
    row(
        "Spawn to another plugin's first result, while Python compiles",
        [duration(times[0]), format!("{} without it", duration(times[1]))],
    );
    Ok(())
}

fn build_python(lab: &Lab, greeting: &str) -> Result<Vec<u8>> {
    lab.write("python/plugin.py", PYTHON.replace(GREETING, greeting))?;
    let mut dev = lab.toolcrib(&["dev", "python", "--once", "--output", "built.wasm"]);
    let built = dev.env("PATH", lab.peer("venv/bin")?).output()?;
    ensure!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    Ok(fs::read(lab.path("built.wasm"))?)
}

fn serve(lab: &Lab, name: &str, wasm: &[u8]) -> Result<Session> {
    let file = format!("{name}.wasm");
    lab.write(&file, wasm)?;
    lab.compile_bundled()?;
    let mut server = Session::open(lab.toolcrib(&["--plugin", &file]), Era::Old)?;
    server.call(&format!("{name}__greet"), json!({ "name": "Ada" }))?;
    Ok(server)
}

/// Every call on the way must succeed, which shows that the old version keeps serving.
fn reload(lab: &Lab, server: &mut Session, name: &str, wasm: &[u8], edit: usize) -> Result<f64> {
    let staged = lab.write("staged", wasm)?;
    let (tool, wanted) = (format!("{name}__greet"), format!("{}, Ada!", greeting(edit)));
    time(|| {
        let started = Instant::now();
        fs::rename(staged, lab.path(&format!("{name}.wasm")))?;
        while server.call(&tool, json!({ "name": "Ada" }))? != wanted {
            ensure!(started.elapsed() < Duration::from_secs(300), "{name} never reloaded");
            // Calling flat out would take a core from the compiler.
            std::thread::sleep(Duration::from_millis(1) + started.elapsed() / 100);
        }
        Ok(())
    })
}
