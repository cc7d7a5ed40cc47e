//! One request's line in the audit log, gathered as the call goes and written however it ends.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Instant, SystemTime};

use serde_json::{Value, json};

use super::approval::Approval;
use super::offer::Offer;
use super::{Call, Catalog, Failure, Interface};
use crate::audit::Log;
use crate::capabilities::Denials;
use crate::config::ToolMode;
use crate::sandbox::Stopped;

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_MESSAGE_CHARACTERS: usize = 1000;

/// The records that are not written yet. `None` once the process is about to end.
static OPEN: Mutex<Option<Vec<Weak<Unwritten>>>> = Mutex::new(Some(Vec::new()));

type Unwritten = Mutex<Option<Record>>;

/// Without an audit log it stays empty, and does nothing.
pub struct Trail<'a> {
    call: &'a Call,
    /// The name that the client gave itself.
    client: &'a (dyn Fn() -> Option<String> + Sync),
    record: OnceLock<Arc<Unwritten>>,
}

/// It borrows nothing from its request, so that any thread can write it when the process ends.
struct Record {
    log: Arc<Log>,
    client: Option<String>,
    interface: Interface,
    key: String,
    /// Kept only for a log that takes them.
    arguments: Option<Value>,
    started: (SystemTime, Instant),
    offer: Option<Offer>,
    is_completion: bool,
    approval: Option<&'static str>,
    /// One for each time that the plugin ran.
    runs: Vec<Denials>,
    /// Set once the sandbox has stopped the plugin, to the limit that it met, if any.
    stopped: Option<Option<String>>,
    /// Whether it was stopped because the server is closing.
    is_cut_short: bool,
    /// What it would be if the request ended now.
    outcome: &'static str,
}

impl<'a> Trail<'a> {
    pub fn new(
        catalog: &Catalog,
        call: &'a Call,
        client: &'a (dyn Fn() -> Option<String> + Sync),
    ) -> Self {
        let trail = Self { call, client, record: OnceLock::new() };
        if let Some(log) = &catalog.config.audit {
            *trail.record().lock().unwrap() = Some(trail.new_record(log));
        }
        trail
    }

    /// Writes the line of every request that is under way, and lets no other begin.
    pub fn cancel_all() {
        let open = OPEN.lock().unwrap().take();
        for record in open.iter().flatten().filter_map(Weak::upgrade) {
            if let Some(record) = record.lock().unwrap().take() {
                Record { outcome: "cancelled", ..record }.write_unfinished();
            }
        }
    }

    fn record(&self) -> &Unwritten {
        self.record.get_or_init(|| {
            let record = Arc::default();
            if let Some(open) = &mut *OPEN.lock().unwrap() {
                open.retain(|record| record.strong_count() > 0);
                open.push(Arc::downgrade(&record));
            }
            record
        })
    }

    fn new_record(&self, log: &Arc<Log>) -> Record {
        Record {
            log: log.clone(),
            client: (self.client)(),
            interface: self.call.interface,
            key: self.call.key.clone(),
            arguments: self.arguments_for(log),
            started: (SystemTime::now(), Instant::now()),
            offer: None,
            is_completion: false,
            approval: None,
            runs: Vec::new(),
            stopped: None,
            is_cut_short: false,
            outcome: "cancelled",
        }
    }

    fn arguments_for(&self, log: &Log) -> Option<Value> {
        log.with_arguments.then(|| log.secrets.clean(&self.call.arguments.clone().into()))
    }

    /// Starts a round, unless its line couldn't be written.
    pub(super) fn begin(&self, catalog: &Catalog) -> Result<(), String> {
        let Some(log) = &catalog.config.audit else {
            if let Some(record) = self.record.get() {
                record.lock().unwrap().take_if(|record| record.offer.is_none());
            }
            return Ok(());
        };
        let mut record = self.record().lock().unwrap();
        if OPEN.lock().unwrap().is_none() {
            return Err("The call didn't run, because the server is shutting down.".to_owned());
        }
        if let Err(error) = log.check() {
            // Only a call that has run needs its line kept until the log is mended.
            record.take_if(|record| record.runs.is_empty());
            return Err(format!(
                "The call didn't run, because {error}. The operator must mend that."
            ));
        }
        let record = record.get_or_insert_with(|| self.new_record(log));
        if !Arc::ptr_eq(&record.log, log) {
            (record.log, record.arguments) = (log.clone(), self.arguments_for(log));
        }
        record.outcome = "cancelled";
        Ok(())
    }

    pub(super) fn found(&self, offer: &Offer, interface: Interface) {
        self.update(|record| {
            record.offer = Some(offer.clone());
            record.is_completion = interface == Interface::Completions;
        });
    }

    /// `approval` is as it stands after its check.
    pub(super) fn approval(&self, approval: Approval, may_run: bool) {
        self.update(|record| {
            record.approval = Some(match approval {
                Approval::Given { .. } if may_run => "approved",
                _ if may_run => "standing",
                Approval::Given { .. } => "expired",
                Approval::Refused | Approval::Dismissed => "declined",
                Approval::NotAsked | Approval::Asked(_) => "unanswered",
            });
        });
    }

    pub(super) fn running(&self, denials: &Denials) {
        self.update(|record| record.runs.push(denials.clone()));
    }

    pub(super) fn stopped(&self, stopped: &Stopped) {
        self.update(|record| record.stopped = Some(stopped.limit().map(str::to_owned)));
    }

    pub(super) fn cut_short(&self) {
        self.update(|record| record.is_cut_short = true);
    }

    /// The request may now end, or go on to another round.
    pub(super) fn asking(&self) {
        self.update(|record| record.outcome = "input_required");
    }

    /// Writes the line. No result leaves without one.
    pub(super) fn end<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        // Held while the line is written, so that the process doesn't end before that.
        let mut unwritten = self.record.get().map(|record| record.lock().unwrap());
        let Some(mut record) = unwritten.as_mut().and_then(|it| it.take()) else { return result };
        let error;
        (record.outcome, error) = match &result {
            Ok(_) => ("ok", None),
            Err(Failure::NotServed(error)) => ("not_served", Some(error)),
            Err(Failure::BadArguments(error)) => ("bad_arguments", Some(error)),
            Err(Failure::Failed(error)) if record.runs.is_empty() => ("refused", Some(error)),
            Err(Failure::Failed(error)) if record.is_cut_short => ("cancelled", Some(error)),
            Err(Failure::Failed(error)) if record.stopped.is_some() => ("stopped", Some(error)),
            Err(Failure::Failed(error) | Failure::CannotAsk(error)) => ("error", Some(error)),
        };
        match record.write(error) {
            Err(error) if !record.runs.is_empty() => {
                Err(format!("The call ran, but its result is withheld, because {error}.").into())
            }
            _ => result,
        }
    }

    fn update(&self, change: impl FnOnce(&mut Record)) {
        if let Some(record) = self.record.get()
            && let Some(record) = &mut *record.lock().unwrap()
        {
            change(record);
        }
    }
}

/// The request was cancelled, or ended with a question open.
impl Drop for Trail<'_> {
    fn drop(&mut self) {
        if let Some(Ok(mut record)) = self.record.get().map(|record| record.lock())
            && let Some(record) = record.take()
        {
            record.write_unfinished();
        }
    }
}

impl Record {
    fn write_unfinished(&self) {
        if !self.runs.is_empty() || self.log.check().is_ok() {
            let _ = self.write(None);
        }
    }

    fn write(&self, error: Option<&String>) -> Result<(), String> {
        let (log, offer) = (&self.log, self.offer.as_ref());
        let name = |text: &str| log.secrets.clean_text(text, MAX_NAME_CHARACTERS);
        let message = |text: &str| log.secrets.clean_text(text, MAX_MESSAGE_CHARACTERS);
        // A resource's URI holds its arguments, and its template doesn't.
        let is_resource = self.interface == Interface::Resources;
        let key = offer.map(|offer| &offer.key).or((!is_resource).then_some(&self.key));
        let mut line = json!({
            "event": if self.is_completion { "completion" } else { "call" },
            "client": self.client.as_deref().map(name),
            self.interface.noun(): key.map(|key| name(key)),
            "plugin": offer.map(|offer| &offer.plugin.config.name),
            "digest": offer.map(|offer| &offer.plugin.build.digest),
            "outcome": self.outcome,
            "limit": self.stopped,
            "duration_ms": self.started.1.elapsed().as_micros() as f64 / 1000.0,
            "approval": self.approval.or_else(|| {
                offer.filter(|offer| offer.mode() == ToolMode::On).map(|_| "not_needed")
            }),
            "denied": self.runs.iter().flat_map(Denials::kinds).collect::<BTreeSet<_>>(),
        });
        if log.with_arguments {
            line["uri"] = is_resource.then(|| message(&self.key)).into();
            line["arguments"] = self.arguments.clone().into();
            line["error"] = error.map(|error| message(error)).into();
            let details = self.runs.iter().flat_map(Denials::list).map(|text| message(&text));
            line["details"] = Some(Vec::from_iter(details)).filter(|it| !it.is_empty()).into();
        }
        log.write(self.started.0, line)
    }
}
