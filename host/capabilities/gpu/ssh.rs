//! One server's GPUs, through the system's `ssh` and a fixed script.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::Semaphore;
use tokio::task::{spawn_blocking, yield_now};
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::settings::Destination;
use super::wit::Report;
use super::{os, smi};
use crate::text::shorten;

const SCRIPT: &str = include_str!("probe.sh");
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MIN_CONNECT_SECONDS: u64 = 5;

/// The rest of the user's SSH config applies, host-key checks included.
const OPTIONS: [&str; 6] = [
    "-T",
    "-oBatchMode=yes",
    "-oClearAllForwardings=yes",
    "-oForwardAgent=no",
    "-oForwardX11=no",
    "-oRemoteCommand=none",
];

/// Each connection holds four descriptors, of the 1,024 that a process commonly gets.
static CONNECTIONS: Semaphore = Semaphore::const_new(128);

pub async fn query(server: &Destination, deadline: Instant, timeout: Duration) -> Report {
    let report = timeout_at(deadline, ask(server, timeout)).await.unwrap_or_else(|_| {
        let timeout = humantime::format_duration(timeout);
        Err(anyhow!("No answer within {timeout}. If it is only slow, raise `timeout` under [gpu]."))
    });
    report.unwrap_or_else(|error| Report::failed(server.host(), format!("{error:#}")))
}

async fn ask(server: &Destination, timeout: Duration) -> Result<Report> {
    // A call that waits leaves the protocol thread, which many forks in a row would hold up.
    yield_now().await;
    let _permit = CONNECTIONS.acquire().await?;
    // As a task, it is also dropped when the runtime ends, before the server exits.
    let session = tokio::spawn(Connection::open(server, timeout)?.run_script());
    let output = AbortOnDropHandle::new(session).await??;
    let host = server.host().to_owned();
    Ok(spawn_blocking(move || smi::report(&host, &output)).await?)
}

/// Ends `ssh` and its proxy commands when a call is cancelled or runs out of time.
struct Connection(Child);

impl Connection {
    fn open(server: &Destination, timeout: Duration) -> Result<Self> {
        // So that one host that is down doesn't hold every answer back for the whole timeout.
        let connect_seconds = (timeout.as_secs() / 4).max(MIN_CONNECT_SECONDS);
        let mut command = Command::new("ssh");
        command.args(OPTIONS).arg(format!("-oConnectTimeout={connect_seconds}"));
        command.args(["--", &server.0, "sh"]).env("SSH_ASKPASS_REQUIRE", "never");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        os::detach(command.kill_on_drop(true).as_std_mut());
        command.spawn().map(Self).map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow!("`ssh` is not on toolcrib's PATH. Install OpenSSH."),
            _ => anyhow!("`ssh` didn't start: {error}"),
        })
    }

    async fn run_script(mut self) -> Result<String> {
        let child = &mut self.0;
        let mut input = child.stdin.take().context("no stdin")?;
        // If ssh has already failed, its stderr says why.
        let _ = input.write_all(SCRIPT.as_bytes()).await;
        drop(input);
        // A proxy command can keep stderr open for long after a good answer.
        let errors = AbortOnDropHandle::new(tokio::spawn(read(child.stderr.take())));
        let output = read(child.stdout.take()).await?;
        let status = child.wait().await?;
        ensure!(output.contains(smi::LAST_SECTION), explain(status, &output, &errors.await??));
        Ok(output)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // There is no id once the child has been reaped, when it could be another's.
        if let Some(id) = self.0.id() {
            os::kill_group(id);
        }
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> Result<String> {
    let mut bytes = Vec::new();
    let length =
        pipe.context("no pipe")?.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await?;
    ensure!(length <= MAX_OUTPUT_BYTES as usize, "It printed over {} MiB.", MAX_OUTPUT_BYTES >> 20);
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn explain(status: ExitStatus, output: &str, errors: &str) -> String {
    // A banner comes first and the cause last. Anything after a mark may hold command lines.
    let greeting = output.split(smi::SECTION_MARK).next().unwrap_or_default();
    let lines = greeting.lines().chain(errors.lines()).map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let last = lines[lines.len().saturating_sub(2)..].iter().map(|line| shorten(line, 150));
    let said = last.collect::<Vec<_>>().join(" ");
    let agent = std::env::var_os("SSH_AUTH_SOCK").is_some_and(|path| Path::new(&path).exists());
    let advice = if errors.contains("Host key verification failed") {
        "Run `ssh` to it once in a terminal, and check its host key."
    } else if !errors.contains("Permission denied") {
        ""
    } else if agent {
        "toolcrib can't answer prompts, so the login needs a key."
    } else {
        "No SSH agent was reachable: MCP clients often strip SSH_AUTH_SOCK. Set it in the client's \
         settings for toolcrib, or set IdentityAgent in ~/.ssh/config."
    };
    format!("SSH failed ({status}). {said} {advice}").trim_end().to_owned()
}
