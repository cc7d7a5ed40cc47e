//! An MCP client over the binary's pipes. Every wait is for an event.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a hung test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    /// 2025-11-25, with `initialize`.
    Old,
    /// 2026-07-28, with `_meta` in each request.
    New,
}

pub const ERAS: [Era; 2] = [Era::Old, Era::New];

pub struct Client {
    pub child: Child,
    stdin: Option<ChildStdin>,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
    /// Messages that arrived while another was awaited.
    pub unread: Vec<Value>,
    /// The lines of stderr that have been read so far.
    pub log: String,
    meta: Option<Value>,
    last_id: u64,
}

/// The result of `tools/call`.
#[derive(Debug)]
pub struct ToolResult(pub Value);

impl Client {
    pub fn spawn(mut command: Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            stdin: child.stdin.take(),
            stdout: lines_of(child.stdout.take().unwrap()),
            stderr: lines_of(child.stderr.take().unwrap()),
            child,
            unread: Vec::new(),
            log: String::new(),
            meta: None,
            last_id: 0,
        }
    }

    pub fn open(mut self, era: Era, capabilities: Value) -> Self {
        match era {
            Era::Old => drop(self.initialize("2025-11-25", capabilities)),
            Era::New => {
                self.meta = Some(json!({
                    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                    "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
                    "io.modelcontextprotocol/clientCapabilities": capabilities,
                }));
            }
        }
        self
    }

    pub fn initialize(&mut self, version: &str, capabilities: Value) -> Value {
        let client = json!({ "name": "tests", "version": "1" });
        let params = json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client });
        let result = self.result("initialize", params);
        self.notify("notifications/initialized", json!({}));
        result
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Answers a request from the server.
    pub fn answer(&mut self, request: &Value, result: Value) {
        self.send_line(
            json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string(),
        );
    }

    /// Sends a request, and gives its id.
    pub fn start(&mut self, method: &str, mut params: Value) -> u64 {
        for (key, value) in self.meta.iter().flat_map(|meta| meta.as_object().unwrap()) {
            params["_meta"][key] = value.clone();
        }
        self.last_id += 1;
        self.send_line(
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
                .to_string(),
        );
        self.last_id
    }

    pub fn start_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.start("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(position) = self.unread.iter().position(&wanted) {
            return self.unread.remove(position);
        }
        loop {
            let Ok(line) = self.stdout.recv_timeout(PATIENCE) else {
                self.log.extend(self.stderr.try_iter().map(|line| line + "\n"));
                panic!("the message didn't come.\nunread: {:?}\nlog:\n{}", self.unread, self.log);
            };
            let message = serde_json::from_str(&line).expect("stdout holds only JSON");
            if wanted(&message) {
                return message;
            }
            self.unread.push(message);
        }
    }

    /// The whole reply to a request.
    #[track_caller]
    pub fn reply(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message.get("method").is_none())
    }

    /// The next notification or request of this method.
    #[track_caller]
    pub fn next(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params);
        self.result_of(id)
    }

    #[track_caller]
    pub fn result_of(&mut self, id: u64) -> Value {
        let reply = self.reply(id);
        reply.get("result").unwrap_or_else(|| panic!("no result in {reply}")).clone()
    }

    /// The JSON-RPC error that a request gets.
    #[track_caller]
    pub fn error(&mut self, method: &str, params: Value) -> Value {
        let id = self.start(method, params);
        let reply = self.reply(id);
        reply.get("error").unwrap_or_else(|| panic!("no error in {reply}")).clone()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolResult {
        let id = self.start_call(tool, arguments);
        self.finish_call(id)
    }

    #[track_caller]
    pub fn finish_call(&mut self, id: u64) -> ToolResult {
        ToolResult(self.result_of(id))
    }

    /// The message that a call to a tool that isn't served gets.
    #[track_caller]
    pub fn not_served(&mut self, tool: &str) -> String {
        let error = self.error("tools/call", json!({ "name": tool }));
        assert_eq!(error["code"], -32602);
        error["message"].as_str().unwrap().to_owned()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.result("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    /// The next line of stderr that holds `text`.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        loop {
            let Ok(line) = self.stderr.recv_timeout(PATIENCE) else {
                panic!("{text:?} wasn't logged:\n{}", self.log);
            };
            self.log += &format!("{line}\n");
            if line.contains(text) {
                return line;
            }
        }
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Ends the input and waits for the exit. `unread` and `log` then hold everything.
    pub fn close(&mut self) -> ExitStatus {
        self.close_stdin();
        loop {
            match self.stdout.recv_timeout(PATIENCE) {
                Ok(line) => {
                    self.unread.push(serde_json::from_str(&line).expect("stdout holds only JSON"))
                }
                Err(error) => {
                    break assert_eq!(error, mpsc::RecvTimeoutError::Disconnected, "no exit");
                }
            }
        }
        self.log.extend(self.stderr.iter().map(|line| line + "\n"));
        self.child.wait().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}

impl ToolResult {
    /// Its text, if it succeeded.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert_eq!(self.0["isError"], false, "{}", self.0);
        self.text()
    }

    /// Its text, if it is a tool error.
    #[track_caller]
    pub fn err(&self) -> String {
        assert_eq!(self.0["isError"], true, "{}", self.0);
        self.text()
    }

    #[track_caller]
    pub fn structured(&self) -> &Value {
        self.ok();
        &self.0["structuredContent"]
    }

    pub fn text(&self) -> String {
        let blocks = self.0["content"].as_array().unwrap().iter();
        blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }
}
