//! This machine's GPUs, asked through a helper process so that the driver can't harm the server.

use std::process::Stdio;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use super::helper::{ANSWER_MARK, Request};
use super::nvml::{Absence, Driver, Unavailable};
use super::os;
use super::wit::{Device, Machine, Report};

/// Open handles block a GPU reset and keep a laptop's GPU awake, but can take seconds to get.
const IDLE: Duration = Duration::from_secs(10);
const MAX_LINE_BYTES: u64 = 4 << 20;

type Outcome = Result<Report, Absence>;

struct Query {
    host: String,
    deadline: Instant,
    reply: oneshot::Sender<Outcome>,
}

#[derive(Default)]
pub struct Local(OnceLock<mpsc::UnboundedSender<Query>>);

impl Local {
    /// A task of its own talks to the helper, so a cancelled call can't leave half an exchange.
    pub async fn query(&self, host: &str, deadline: Instant) -> Outcome {
        let queries = self.0.get_or_init(|| {
            let (queries, waiting) = mpsc::unbounded_channel();
            tokio::spawn(serve(waiting));
            queries
        });
        let (reply, outcome) = oneshot::channel();
        let _ = queries.send(Query { host: host.to_owned(), deadline, reply });
        outcome.await.unwrap_or_else(|_| Ok(Report::failed(host, "The server is shutting down.")))
    }
}

async fn serve(mut waiting: mpsc::UnboundedReceiver<Query>) {
    let mut helper = Helper::default();
    let mut batch = Vec::new();
    loop {
        if timeout(IDLE, waiting.recv_many(&mut batch, usize::MAX)).await.is_err() {
            helper.stop().await;
            waiting.recv_many(&mut batch, usize::MAX).await;
        }
        // All of these were made before the reading starts, so it is fresh for each.
        let Some(first) = batch.first() else { return };
        let outcome = helper.read_all(&first.host, first.deadline).await;
        for query in batch.drain(..) {
            let _ = query.reply.send(outcome.clone());
        }
    }
}

#[derive(Default)]
struct Helper {
    /// Outlives its pipes when it is stuck in the kernel, where not even a kill ends it.
    child: Option<Child>,
    pipes: Option<(ChildStdin, BufReader<ChildStdout>)>,
}

impl Helper {
    async fn read_all(&mut self, host: &str, deadline: Instant) -> Outcome {
        let driver = match self.ask::<Result<Driver, Unavailable>>(Request::Driver, deadline).await
        {
            Ok(Ok(driver)) => driver,
            Ok(Err(unavailable)) => {
                // A new process loads the library anew, in case it has been mended.
                self.stop().await;
                return match unavailable {
                    Unavailable::Absent(absence) => Err(absence),
                    Unavailable::Broken(message) => Ok(Report::failed(host, message)),
                };
            }
            Err(error) => return Ok(Report::failed(host, format!("{error:#}"))),
        };
        let mut report = Report::empty();
        let mut machine = Machine::new(host, "nvml");
        (machine.driver_version, machine.cuda_version) = (driver.version, driver.cuda_version);
        // One GPU at a time, so that one that crashes or hangs the driver costs only itself.
        for index in 0..driver.gpu_count {
            let half_of_the_rest = deadline - deadline.duration_since(Instant::now()) / 2;
            let device = self.ask::<Result<Device, String>>(Request::Gpu(index), half_of_the_rest);
            match device.await.unwrap_or_else(|error| Err(format!("{error:#}"))) {
                Ok(device) => machine.devices.push(device),
                Err(message) => report.note(host, format!("GPU {index}: {message}")),
            }
        }
        report.machines.push(machine);
        Ok(report)
    }

    async fn ask<T: DeserializeOwned>(&mut self, request: Request, by: Instant) -> Result<T> {
        let answer = timeout_at(by, self.exchange(request)).await;
        let answer = answer.unwrap_or_else(|_| {
            Err(anyhow!(
                "The NVIDIA driver did not answer in time. It may be hung; if it is only slow, \
                 turn on persistence mode or raise `timeout` under [gpu]."
            ))
        });
        if answer.is_err() {
            self.stop().await;
        }
        answer
    }

    async fn exchange<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        let (input, output) = match &mut self.pipes {
            Some(pipes) => pipes,
            None => self.start().await.context("The process that reads NVML didn't start")?,
        };
        // If the helper has died, the read below finds out.
        let _ = input.write_all(format!("{}\n", serde_json::to_string(&request)?).as_bytes()).await;
        let mut line = Vec::new();
        while (&mut *output).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? > 0 {
            if let Some(answer) = line.strip_prefix(ANSWER_MARK.as_bytes()) {
                return Ok(serde_json::from_slice(answer)?);
            }
            line.clear();
        }
        let status = self.child.as_mut().context("no helper")?.wait().await?;
        bail!("The NVIDIA driver crashed ({status}).")
    }

    async fn start(&mut self) -> Result<&mut (ChildStdin, BufReader<ChildStdout>)> {
        // Otherwise a hung driver would collect one stuck process for each call.
        if let Some(previous) = &mut self.child {
            previous.wait().await?;
        }
        let mut command = Command::from(os::this_program()?);
        command.arg("nvml-helper").kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let child = self.child.insert(command.spawn()?);
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        Ok(self.pipes.insert((input, BufReader::new(output))))
    }

    async fn stop(&mut self) {
        self.pipes = None;
        if let Some(child) = &mut self.child {
            let _ = timeout(Duration::from_millis(500), child.kill()).await;
        }
    }
}
