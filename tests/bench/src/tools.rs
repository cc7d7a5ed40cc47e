//! Every bundled tool, the list, a resource and a prompt: over stdio, HTTP and the command line, at
//! a usual size and at ten times that.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::gpu;
use crate::http::{self, Connection, Server};
use crate::lab::Lab;
use crate::measure::{duration, header, median_time, row};
use crate::session::{Era, Session};

const FLAGS: [&str; 2] = ["--write", "project"];
const SAMPLES: usize = 21;

struct Case {
    label: &'static str,
    method: &'static str,
    /// The parameters of the request with this number.
    params: Box<dyn Fn(usize) -> Value>,
    /// What its reply must hold.
    expected: String,
}

pub fn run(lab: &Lab) -> Result<()> {
    let [usual, tenfold] = [1, 10].map(|scale| measure(lab, scale));
    header(&[
        "Request, at its usual size",
        "stdio",
        "HTTP",
        "CLI",
        "stdio, 10x",
        "HTTP, 10x",
        "CLI, 10x",
    ]);
    for ((label, usual), (_, tenfold)) in usual?.into_iter().zip(tenfold?) {
        row(label, usual.into_iter().chain(tenfold));
    }
    Ok(())
}

fn measure(lab: &Lab, scale: usize) -> Result<Vec<(&'static str, [String; 3])>> {
    let path = gpu::simulate_hosts(lab, 0, 8 * scale)?;
    lab.write(
        ".config/toolcrib/config.toml",
        format!("gpu.ssh = ['gpu0']\nhttp.token = '{}'", http::TOKEN),
    )?;
    let toolcrib = |before: &[&str], after: &[&str]| {
        let mut command = lab.toolcrib(&[before, &FLAGS, after].concat());
        command.env("PATH", &path);
        command
    };
    let cases = cases(lab, scale)?;
    let mut stdio = Session::open(toolcrib(&[], &[]), Era::Old)?;
    let server = Server::start("toolcrib", "", toolcrib(&[], &["--http"]))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut connection = runtime.block_on(Connection::open(&server, Era::Old))?;

    let rows = cases.iter().map(|case| {
        let mut numbers = 0..;
        let mut sample = |request: &mut dyn FnMut(Value) -> Result<String>| {
            let seconds = median_time(SAMPLES, || {
                let reply = request((case.params)(numbers.next().unwrap_or_default()))?;
                ensure!(
                    reply.contains(&case.expected) && !reply.contains(r#""isError":true"#),
                    "{}: {reply}",
                    case.label
                );
                Ok(())
            });
            seconds.map(duration)
        };
        let over_stdio = sample(&mut |params| Ok(stdio.request(case.method, params)?.to_string()))?;
        let over_http = sample(&mut |params| {
            runtime.block_on(
                connection.post(json!({ "id": 1, "method": case.method, "params": params })),
            )
        })?;
        let by_command = match case.method {
            "tools/list" => sample(&mut |_| printed(toolcrib(&["list", "--json"], &[])))?,
            "tools/call" => sample(&mut |params| {
                let tool = params["name"].as_str().unwrap_or_default();
                printed(toolcrib(&["call", tool, "--args", &params["arguments"].to_string()], &[]))
            })?,
            _ => "–".to_owned(),
        };
        Ok((case.label, [over_stdio, over_http, by_command]))
    });
    rows.collect()
}

fn printed(mut command: Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn cases(lab: &Lab, scale: usize) -> Result<Vec<Case>> {
    let text: String = (0..100 * scale)
        .map(|n| format!("let value_{n:04} = compute(\"input\", {n:04});\n"))
        .collect();
    let folder = format!("{scale}");
    for n in 0..500 * scale {
        lab.write(&format!("project/{folder}/{}/file{n}.rs", n / (50 * scale)), &text[..4000])?;
    }
    // At ten times the size, it must still fit in one page.
    lab.write(
        &format!("project/{folder}/read.rs"),
        format!("{}// step 0;\n", &text[..3000 * scale]),
    )?;
    for name in ["edited0", "moved0"] {
        lab.write(&format!("project/{folder}/{name}"), format!("{text}// step 0;\n"))?;
    }
    let file = |name: &str| format!("{folder}/{name}");
    let (edited, moved) = (file("edited0"), file("moved"));
    let fixed = |label, method, params: Value, expected: &str| Case {
        label,
        method,
        params: Box::new(move |_| params.clone()),
        expected: expected.to_owned(),
    };
    let call = |label, tool: &str, arguments: Value, expected: &str| {
        fixed(label, "tools/call", json!({ "name": tool, "arguments": arguments }), expected)
    };
    let edit = move |n: usize| {
        let arguments = json!({ "path": edited, "old": format!("step {n};"), "new": format!("step {};", n + 1) });
        json!({ "name": "fs__edit", "arguments": arguments })
    };
    let rename = move |n: usize| json!({ "name": "fs__move", "arguments": { "from": format!("{moved}{n}"), "to": format!("{moved}{}", n + 1) } });
    let (original, copied, deleted) = (file("0"), file("copy"), file("copy"));
    let copy = move |n: usize| json!({ "name": "fs__copy", "arguments": { "from": original, "to": format!("{copied}{n}") } });
    let delete = move |n: usize| json!({ "name": "fs__delete", "arguments": { "path": format!("{deleted}{n}"), "recursive": true } });
    let several = file("several");
    let lines = |step: usize| (0..10).map(move |line| format!("// line {line}, step {step};\n"));
    lab.write(&format!("project/{several}"), text.clone() + &String::from_iter(lines(0)))?;
    let edits = move |n: usize| {
        let edits = lines(n).zip(lines(n + 1)).map(|(old, new)| json!({ "old": old, "new": new }));
        json!({ "name": "fs__edit", "arguments": { "path": several, "edits": Value::from_iter(edits) } })
    };
    Ok(vec![
        fixed("`tools/list`, 14 tools (at both sizes)", "tools/list", json!({}), "gpu__find"),
        call(
            "`add`, 10 digits",
            "calc__add",
            json!({ "a": "9".repeat(10 * scale), "b": 1 }),
            &"0".repeat(10 * scale),
        ),
        call(
            "`eval` of `sqrt(2) * exp(1)` to 15 digits",
            "calc__eval",
            json!({ "expression": "sqrt(2) * exp(1)", "digits": 15 * scale }),
            "3.844231028159",
        ),
        call(
            "`convert`, 3 digits",
            "calc__convert",
            json!({ "value": format!("1{}", "0".repeat(3 * scale - 1)), "from": "GiB", "to": "MiB" }),
            "102400",
        ),
        call("`ls` of 50 files", "fs__ls", json!({ "path": file("0") }), "file0.rs"),
        call("`cat` of 3 kB", "fs__cat", json!({ "path": file("read.rs") }), "step 0"),
        call(
            "`find` in 500 files",
            "fs__find",
            json!({ "path": folder, "glob": "read.rs" }),
            "read.rs",
        ),
        call(
            "`grep` in 500 files",
            "fs__grep",
            json!({ "path": folder, "pattern": "step 0" }),
            "read.rs",
        ),
        call(
            "`write` of 4 kB",
            "fs__write",
            json!({ "path": file("written"), "content": text, "overwrite": true }),
            "written",
        ),
        Case { params: Box::new(edit), ..call("`edit` in 4 kB", "", Value::Null, "+// step") },
        Case { params: Box::new(edits), ..call("10 `edits` in 4 kB", "", Value::Null, "+// line") },
        call(
            "`write` of 4 kB with `append`",
            "fs__write",
            json!({ "path": file("written"), "content": text, "append": true }),
            "Appended",
        ),
        Case { params: Box::new(rename), ..call("`move` of 4 kB", "", Value::Null, "moved") },
        Case { params: Box::new(copy), ..call("`copy` of 50 files", "", Value::Null, "Copied") },
        Case {
            params: Box::new(delete),
            ..call("`delete` of 50 files", "", Value::Null, "Deleted")
        },
        call("`gpu__status`, 8 GPUs on a simulated host", "gpu__status", json!({}), "gpu0"),
        call("`gpu__find` there", "gpu__find", json!({ "memory_gb": 40 }), "CUDA_VISIBLE_DEVICES"),
        fixed(
            "The resource `gpu://status`",
            "resources/read",
            json!({ "uri": "gpu://status" }),
            "gpu0",
        ),
        fixed(
            "The prompt `gpu__place_my_job`",
            "prompts/get",
            json!({ "name": "gpu__place_my_job", "arguments": { "memory_gb": "40" } }),
            "40",
        ),
    ])
}
