//! The binary on a loopback port, and a bare HTTP client that can also misbehave.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::harness::{Client, Era, Home, PATIENCE, ToolResult, Value, json};

pub const TOKEN: &str = "a-token-for-the-tests";
pub const CONFIG: &str = "[http]\ntoken = 'a-token-for-the-tests'\n";

pub struct Server {
    pub process: Client,
    pub address: String,
}

/// A client of one era. In the old one it holds a session.
#[derive(Clone)]
pub struct Caller {
    era: Era,
    base: Request,
}

#[derive(Clone)]
pub struct Request {
    address: String,
    line: String,
    headers: BTreeMap<String, String>,
    pub body: String,
}

pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    stream: BufReader<TcpStream>,
}

impl Server {
    pub fn start(home: &Home) -> Self {
        Self::with_args(home, &["--http", "0"])
    }

    pub fn with_args(home: &Home, args: &[&str]) -> Self {
        let mut process = Client::spawn(home.command(args));
        let line = process.wait_for_log("serving MCP at http://");
        Self { process, address: line.split('/').nth(2).unwrap().to_owned() }
    }

    /// A request with the token, and the headers that MCP always needs.
    pub fn request(&self, line: &str) -> Request {
        let (address, line) = (self.address.clone(), line.to_owned());
        Request { address, line, headers: BTreeMap::new(), body: String::new() }
            .with("host", &self.address)
            .with("authorization", &format!("Bearer {TOKEN}"))
            .with("accept", "application/json, text/event-stream")
            .with("content-type", "application/json")
            .with("connection", "close")
    }

    pub fn initialize(&self) -> Request {
        let params = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": { "elicitation": {} },
            "clientInfo": { "name": "tests", "version": "1" },
        });
        self.request("POST /mcp").json(json!({ "id": 0, "method": "initialize", "params": params }))
    }

    pub fn caller(&self, era: Era) -> Caller {
        let base = self.request("POST /mcp");
        if era == Era::New {
            return Caller { era, base: base.with("mcp-protocol-version", "2026-07-28") };
        }
        let session = &self.initialize().send().headers["mcp-session-id"];
        let base = base.with("mcp-protocol-version", "2025-11-25").with("mcp-session-id", session);
        let caller = Caller { era, base };
        caller.tell(json!({ "method": "notifications/initialized" }));
        caller
    }

    /// A request that any healthy server answers.
    pub fn probe(&self) -> Request {
        self.caller(Era::New).request("server/discover", json!({}))
    }

    pub fn terminate(&self) {
        let id = rustix::process::Pid::from_child(&self.process.child);
        rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
    }
}

impl Caller {
    pub fn request(&self, method: &str, mut params: Value) -> Request {
        let mut request = self.base.clone();
        if self.era == Era::New {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
                json!({ "elicitation": {} });
            let name = params["name"].as_str().or(params["uri"].as_str()).unwrap_or_default();
            request = request.with("mcp-method", method).with("mcp-name", name);
        }
        request.json(json!({ "id": fastrand::u32(1..), "method": method, "params": params }))
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Request {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// Sends a notification or an answer.
    #[track_caller]
    pub fn tell(&self, message: Value) {
        assert_eq!(self.base.clone().json(message).send().status, 202);
    }

    pub fn without_body(&self, line: &str) -> Request {
        Request { line: line.to_owned(), ..self.base.clone() }
    }

    /// The stream that carries changes to the list of tools.
    pub fn listen(&self) -> Response {
        if self.era == Era::Old {
            return self.without_body("GET /mcp").send();
        }
        let params = json!({ "notifications": { "toolsListChanged": true } });
        let mut stream = self.request("subscriptions/listen", params).send();
        assert_eq!(stream.message()["method"], "notifications/subscriptions/acknowledged");
        stream
    }
}

impl Request {
    /// An empty value leaves the header out.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn text(self, body: impl Into<String>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, mut message: Value) -> Self {
        message["jsonrpc"] = "2.0".into();
        self.text(message.to_string())
    }

    /// Sends the request without waiting for the response.
    pub fn start(&self) -> TcpStream {
        let mut headers = self.headers.clone();
        headers.entry("content-length".into()).or_insert(self.body.len().to_string());
        headers.retain(|_, value| !value.is_empty());
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        // A server that refuses a long body may close before its end.
        let _ = stream
            .write_all(format!("{} HTTP/1.1\r\n{headers}\r\n{}", self.line, self.body).as_bytes());
        stream
    }

    pub fn send(&self) -> Response {
        Response::read(self.start())
    }

    /// Asks again for as long as the server says that it is busy, as a client should.
    #[track_caller]
    pub fn send_when_there_is_room(&self) -> Response {
        let started = Instant::now();
        loop {
            let response = self.send();
            if response.status != 503 {
                return response;
            }
            assert!(started.elapsed() < PATIENCE, "{}", response.text());
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Response {
    pub fn read(stream: TcpStream) -> Self {
        let mut stream = BufReader::new(stream);
        let mut head =
            (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let status = head.next().expect("a response")[9..12].parse().unwrap();
        let headers = head.map(|line| {
            line.split_once(": ").map(|(name, value)| (name.into(), value.into())).unwrap()
        });
        Self { status, headers: headers.collect(), stream }
    }

    /// The rest of the body, up to the end of the connection.
    pub fn text(mut self) -> String {
        let mut text = String::new();
        self.stream.read_to_string(&mut text).unwrap();
        text
    }

    /// The JSON body, or a stream's next message. Each event comes as one chunk.
    #[track_caller]
    pub fn message(&mut self) -> Value {
        let mut lines = (&mut self.stream).lines().map(Result::unwrap);
        let found = lines.find(|line| line.starts_with('{') || line.starts_with("data: {"));
        let line = found.unwrap_or_else(|| panic!("no message, and status {}", self.status));
        serde_json::from_str(line.trim_start_matches("data: ")).unwrap()
    }

    #[track_caller]
    pub fn result(&mut self) -> ToolResult {
        let reply = self.message();
        ToolResult(reply.get("result").unwrap_or_else(|| panic!("no result in {reply}")).clone())
    }

    /// The body of a response that must have this status.
    #[track_caller]
    pub fn refused(self, status: u16) -> String {
        assert_eq!(self.status, status);
        self.text()
    }
}
