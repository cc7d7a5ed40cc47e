//! A bare, blocking MCP client over pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    Old,
    New,
}

pub struct Session {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    era: Era,
    last_id: u64,
    line: String,
}

/// What a 2026-07-28 client sends with every request.
pub fn request_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "bench", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}

impl Session {
    /// Starts a server and, in the old era, shakes hands.
    pub fn open(mut command: Command, era: Era) -> Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let stdout = BufReader::with_capacity(1 << 16, child.stdout.take().context("no stdout")?);
        let mut session =
            Self { stdin: child.stdin.take(), stdout, child, era, last_id: 0, line: String::new() };
        if era == Era::Old {
            let client = json!({ "name": "bench", "version": "1" });
            session.request("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }))?;
            session.write(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        }
        Ok(session)
    }

    fn write(&mut self, message: &Value) -> Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        Ok(self.stdin.as_mut().context("closed")?.write_all(&line)?)
    }

    /// Sends a request, and gives its id.
    pub fn start(&mut self, method: &str, mut params: Value) -> Result<u64> {
        if self.era == Era::New {
            params["_meta"] = request_meta();
        }
        self.last_id += 1;
        let mut request = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method });
        request["params"] = params;
        self.write(&request)?;
        Ok(self.last_id)
    }

    pub fn start_call(&mut self, tool: &str, arguments: Value) -> Result<u64> {
        self.start("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// The id and result of the next reply.
    pub fn next_reply(&mut self) -> Result<(u64, Value)> {
        loop {
            self.line.clear();
            ensure!(self.stdout.read_line(&mut self.line)? > 0, "the server exited");
            let mut message: Value = serde_json::from_str(&self.line)?;
            if message.get("method").is_none() {
                ensure!(message.get("result").is_some(), "the request failed: {message}");
                return Ok((message["id"].as_u64().context("no id")?, message["result"].take()));
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.start(method, params)?;
        let (answered, result) = self.next_reply()?;
        ensure!(answered == id, "the reply to {id} came as {answered}");
        Ok(result)
    }

    /// The text of a call that must succeed.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        text(self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The most that the server has had resident.
    pub fn peak_memory_mib(&self) -> Result<f64> {
        Ok(status_field(&format!("/proc/{}/status", self.pid()), "VmHWM")? / 1024.0)
    }
}

pub fn text(mut result: Value) -> Result<String> {
    ensure!(result["isError"] != true, "the call failed: {result}");
    Ok(serde_json::from_value(result["content"][0]["text"].take())?)
}

/// A number from one of Linux's `status` files.
pub fn status_field(path: &str, name: &str) -> Result<f64> {
    let status = std::fs::read_to_string(path)?;
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.split_whitespace().next());
    Ok(value.with_context(|| format!("no {name} in {path}"))?.parse()?)
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stdin = None;
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
