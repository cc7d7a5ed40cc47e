//! `add` over Streamable HTTP, from clients that each wait for their reply.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::{OptionFuture, try_join_all};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::lab::{Lab, source};
use crate::measure::{PAUSE, alternate, duration, header, percentile, row};
use crate::session::{Era, request_meta, text};

const CONNECTIONS: usize = 50;
/// Each pauses between its calls, as a model does.
const MANY_CLIENTS: usize = 200;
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
    for (name, build) in Lab::other_builds() {
        let mut command = lab.command(build);
        command.arg("--http");
        servers.push(Server::start(name.leak(), "calc__add", command)?);
    }
    match lab.peer("venv/bin/python") {
        Ok(python) => {
            let mut command = lab.command(python);
            command.arg(source("tests/bench/peers/fastmcp_add.py"));
            servers.push(Server::start("FastMCP", "add", command)?);
        }
        Err(error) => println!("\nWithout the peers: {error}"),
    }
    header(&Vec::from_iter(["Measure"].into_iter().chain(servers.iter().map(|it| it.name))));

    // One thread makes the load, and leaves the other cores to the server.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for (era, label) in [(Era::Old, "2025-11-25"), (Era::New, "2026-07-28")] {
        let rates = alternate(7, &mut servers, |server| {
            let (times, seconds) = runtime.block_on(server.load(era, CONNECTIONS, None))?;
            Ok(times.len() as f64 / seconds)
        })?;
        let rates = rates.iter().map(|rate| format!("{rate:.0}"));
        row(&format!("Calls a second, {CONNECTIONS} connections, {label}"), rates);
        let times = alternate(7, &mut servers, |server| {
            Ok(percentile(runtime.block_on(server.load(era, MANY_CLIENTS, Some(PAUSE)))?.0, 50))
        })?;
        let label = format!("One call, {MANY_CLIENTS} clients that pause 20 ms, {label}");
        row(&label, times.into_iter().map(duration));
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

    /// The seconds that each call took, and that all of them took.
    async fn load(
        &self,
        era: Era,
        clients: usize,
        pause: Option<Duration>,
    ) -> Result<(Vec<f64>, f64)> {
        let mut connections =
            try_join_all((0..clients).map(|_| Connection::open(self, era))).await?;
        let started = Instant::now();
        let keep_adding = async |(number, connection): (u32, &mut Connection)| {
            let mut times = Vec::new();
            // Otherwise they would all call in the same instant.
            let mut wait = pause.map(|pause| pause * number / clients as u32);
            while started.elapsed() < SAMPLE_TIME {
                OptionFuture::from(std::mem::replace(&mut wait, pause).map(tokio::time::sleep))
                    .await;
                let sent = Instant::now();
                connection.add(self.tool, times.len() as u32 + 1).await?;
                times.push(sent.elapsed().as_secs_f64());
            }
            anyhow::Ok(times)
        };
        let times = try_join_all((0..).zip(&mut connections).map(keep_adding)).await?.concat();
        let seconds = started.elapsed().as_secs_f64();
        try_join_all(connections.into_iter().map(Connection::close)).await?;
        Ok((times, seconds))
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

    /// Ends its session, since a server keeps only so many.
    async fn close(mut self) -> Result<()> {
        if self.era == Era::Old {
            let request = self.head.replacen("POST", "DELETE", 1) + "\r\n";
            self.stream.write_all(request.as_bytes()).await?;
            self.line().await?;
        }
        Ok(())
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
