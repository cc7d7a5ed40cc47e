//! `add` over Streamable HTTP, from 50 connections that each wait for their reply.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::lab::{Lab, source};
use crate::measure::{alternate, header, row};
use crate::session::{Era, request_meta, text};

const CONNECTIONS: usize = 50;
const SAMPLE_TIME: Duration = Duration::from_secs(1);
pub const TOKEN: &str = "a-token-for-the-benchmark";

pub struct Server {
    name: &'static str,
    tool: &'static str,
    port: u16,
    process: Child,
}

pub fn run(lab: &Lab) -> Result<()> {
    lab.write(".config/toolcrib/config.toml", format!("http.token = '{TOKEN}'"))?;
    let mut servers = vec![
        Server::start("toolcrib", "calc__add", lab.toolcrib(&["--http"]))?,
        Server::start("rmcp, no sandbox", "add", lab.http_baseline())?,
    ];
    match lab.peer("venv/bin/python") {
        Ok(python) => {
            let mut command = lab.command(python);
            command.arg(source("tests/bench/peers/fastmcp_add.py"));
            servers.push(Server::start("FastMCP", "add", command)?);
        }
        Err(error) => println!("\nWithout the peers: {error}"),
    }
    let names = servers.iter().map(|server| server.name);
    header(&Vec::from_iter(["Calls a second, 50 connections"].into_iter().chain(names)));

    // One thread makes the load, and leaves the other cores to the server.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    for (era, label) in [(Era::Old, "2025-11-25"), (Era::New, "2026-07-28")] {
        let rates = alternate(7, &mut servers, |server| runtime.block_on(server.rate(era)))?;
        row(label, rates.iter().map(|rate| format!("{rate:.0}")));
    }
    Ok(())
}

impl Server {
    /// `command` takes the port as its last argument.
    pub fn start(name: &'static str, tool: &'static str, mut command: Command) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let process =
            command.arg(port.to_string()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let mut server = Self { name, tool, port, process };
        while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
            ensure!(server.process.try_wait()?.is_none(), "{name} exited");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }

    async fn rate(&self, era: Era) -> Result<f64> {
        let mut connections =
            try_join_all((0..CONNECTIONS).map(|_| Connection::open(self, era))).await?;
        let started = Instant::now();
        let keep_adding = async |connection: &mut Connection| {
            let mut calls = 0;
            while started.elapsed() < SAMPLE_TIME {
                calls += 1;
                connection.add(self.tool, calls).await?;
            }
            anyhow::Ok(calls)
        };
        let calls: u32 = try_join_all(connections.iter_mut().map(keep_adding)).await?.iter().sum();
        Ok(f64::from(calls) / started.elapsed().as_secs_f64())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A client as bare as HTTP/1.1 allows, since it shares the machine with the server.
pub struct Connection {
    stream: BufReader<TcpStream>,
    head: String,
    era: Era,
    session: Option<String>,
}

impl Connection {
    pub async fn open(server: &Server, era: Era) -> Result<Self> {
        let stream = BufReader::new(TcpStream::connect(("127.0.0.1", server.port)).await?);
        let head = format!(
            "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nAuthorization: Bearer {TOKEN}\r\n\
             Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n",
            server.port
        );
        let mut connection = Self { stream, head, era, session: None };
        if era == Era::New {
            connection.head += "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\n";
            connection.head += &format!("Mcp-Name: {}\r\n", server.tool);
            return Ok(connection);
        }
        let client = json!({ "name": "bench", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        connection.post(json!({ "id": 0, "method": "initialize", "params": params })).await?;
        let session = connection.session.take().context("no session")?;
        connection.head +=
            &format!("MCP-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: {session}\r\n");
        connection.post(json!({ "method": "notifications/initialized" })).await?;
        Ok(connection)
    }

    async fn add(&mut self, tool: &str, term: u32) -> Result<()> {
        let mut params = json!({ "name": tool, "arguments": { "a": term, "b": 37 } });
        if self.era == Era::New {
            params["_meta"] = request_meta();
        }
        let body =
            self.post(json!({ "id": term, "method": "tools/call", "params": params })).await?;
        let reply = body.lines().find_map(|line| Some(&line[line.find('{')?..]));
        let reply = reply.with_context(|| format!("no reply in {body}"))?;
        let sum = text(serde_json::from_str::<Value>(reply)?["result"].take())?;
        ensure!(sum.parse() == Ok(f64::from(term + 37)), "{term} + 37 came back as {sum}");
        Ok(())
    }

    /// The response's body.
    pub async fn post(&mut self, mut message: Value) -> Result<String> {
        message["jsonrpc"] = "2.0".into();
        let message = message.to_string();
        let request = format!("{}Content-Length: {}\r\n\r\n{message}", self.head, message.len());
        self.stream.write_all(request.as_bytes()).await?;

        let status = self.line().await?;
        ensure!(status.starts_with("HTTP/1.1 20"), "the request failed: {status}");
        let mut length = None;
        while let Some((name, value)) = self.line().await?.split_once(": ") {
            match name {
                "content-length" => length = Some(value.parse()?),
                "mcp-session-id" => self.session = Some(value.to_owned()),
                _ => {}
            }
        }
        let mut body = String::new();
        loop {
            let chunk = match length {
                Some(length) => length,
                None => u64::from_str_radix(&self.line().await?, 16)?,
            };
            (&mut self.stream).take(chunk).read_to_string(&mut body).await?;
            if length.is_some() || self.line().await.map(|_| chunk == 0)? {
                return Ok(body);
            }
        }
    }

    async fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stream.read_line(&mut line).await? > 0, "the server hung up");
        line.truncate(line.trim_end().len());
        Ok(line)
    }
}
