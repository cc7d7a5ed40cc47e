//! One request's line in the audit log, gathered as the call goes and written however it ends.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Instant, SystemTime};

use serde_json::json;

use super::{Call, Cause, Failure};
use crate::audit::{self, Log};
use crate::capabilities::Denials;
use crate::catalog::{Catalog, Interface, Offer};
use crate::config::ToolMode;

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_MESSAGE_CHARACTERS: usize = 1000;

/// The records that are not written yet. `None` once the process is about to end.
static OPEN: Mutex<Option<Vec<Weak<Unwritten>>>> = Mutex::new(Some(Vec::new()));

type Unwritten = Mutex<Option<Record>>;

/// Without an audit log it stays empty, and does nothing.
pub struct AuditLine {
    call: Arc<Call>,
    record: OnceLock<Arc<Unwritten>>,
}

/// It borrows nothing from its request, so that any thread can write it when the process ends.
pub(super) struct Record {
    log: Arc<Log>,
    call: Arc<Call>,
    started: (SystemTime, Instant),
    pub offer: Option<Offer>,
    pub is_completion: bool,
    pub approval: Option<&'static str>,
    /// One for each time that the plugin ran.
    pub runs: Vec<Denials>,
    /// What it would be if the request ended now.
    pub outcome: &'static str,
}

impl AuditLine {
    pub fn new(catalog: &Catalog, call: &Arc<Call>) -> Self {
        let line = Self { call: call.clone(), record: OnceLock::new() };
        if let Some(log) = &catalog.config.audit {
            *line.record().lock().unwrap() = Some(line.new_record(log));
        }
        line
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
            call: self.call.clone(),
            started: (SystemTime::now(), Instant::now()),
            offer: None,
            is_completion: false,
            approval: None,
            runs: Vec::new(),
            outcome: "cancelled",
        }
    }

    /// Starts a round, unless its line couldn't be written.
    pub(super) fn begin(&self, catalog: &Catalog) -> Result<(), Failure> {
        let Some(log) = &catalog.config.audit else {
            if let Some(record) = self.record.get() {
                record.lock().unwrap().take_if(|record| record.offer.is_none());
            }
            return Ok(());
        };
        let refusal =
            |why: &str| Failure(Cause::Refused, format!("The call didn't run, because {why}."));
        let mut record = self.record().lock().unwrap();
        if OPEN.lock().unwrap().is_none() {
            return Err(refusal("the server is shutting down"));
        }
        if let Err(error) = log.check() {
            // Only a call that has run needs its line kept until the log is mended.
            record.take_if(|record| record.runs.is_empty());
            return Err(refusal(&format!("{error}. The operator must mend that")));
        }
        let record = record.get_or_insert_with(|| self.new_record(log));
        (record.log, record.outcome) = (log.clone(), "cancelled");
        Ok(())
    }

    /// Writes the line. No result leaves without one.
    pub(super) fn end<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        // Held while the line is written, so that the process doesn't end before that.
        let mut unwritten = self.record.get().map(|record| record.lock().unwrap());
        let Some(mut record) = unwritten.as_mut().and_then(|it| it.take()) else { return result };
        record.outcome = result.as_ref().err().map_or("ok", |Failure(cause, _)| match cause {
            Cause::NotServed => "not_served",
            Cause::BadArguments => "bad_arguments",
            Cause::Refused => "refused",
            Cause::CannotAsk | Cause::Error => "error",
            Cause::Stopped(_) => "stopped",
            Cause::Cancelled => "cancelled",
        });
        match record.write(result.as_ref().err()) {
            Err(error) if !record.runs.is_empty() => {
                let message = format!("The call ran, but its result is withheld, because {error}.");
                Err(Failure(Cause::Error, message))
            }
            _ => result,
        }
    }

    /// Adds to the line, if there is one.
    pub(super) fn note(&self, change: impl FnOnce(&mut Record)) {
        if let Some(record) = self.record.get()
            && let Some(record) = &mut *record.lock().unwrap()
        {
            change(record);
        }
    }
}

/// The request was cancelled, or ended with a question open.
impl Drop for AuditLine {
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

    fn write(&self, failure: Option<&Failure>) -> Result<(), audit::Unwritable> {
        let (log, call, offer) = (&self.log, &self.call, self.offer.as_ref());
        let name = |text: &str| log.secrets.clean_text(text, MAX_NAME_CHARACTERS);
        let message = |text: &str| log.secrets.clean_text(text, MAX_MESSAGE_CHARACTERS);
        // A resource's URI holds its arguments, and its template doesn't.
        let is_resource = call.interface == Interface::Resources;
        let key = offer.map(|offer| &offer.key).or((!is_resource).then_some(&call.key));
        let mut line = json!({
            "event": if self.is_completion { "completion" } else { "call" },
            "principal": call.principal,
            "client": call.client.as_deref().map(name),
            call.interface.noun(): key.map(|key| name(key)),
            "plugin": offer.map(|offer| &offer.plugin.config.name),
            "digest": offer.map(|offer| &offer.plugin.build.digest),
            "outcome": self.outcome,
            "limit": if let Some(Failure(Cause::Stopped(limit), _)) = failure { *limit } else { None },
            "duration_ms": self.started.1.elapsed().as_micros() as f64 / 1000.0,
            "approval": self.approval.or_else(|| {
                offer.filter(|offer| offer.mode() == ToolMode::On).map(|_| "not_needed")
            }),
            "denied": self.runs.iter().flat_map(Denials::kinds).collect::<BTreeSet<_>>(),
        });
        if log.with_arguments {
            line["uri"] = is_resource.then(|| message(&call.key)).into();
            line["arguments"] = log.secrets.clean(&call.arguments.clone().into());
            line["error"] = failure.map(|Failure(_, error)| message(error)).into();
            let details = self.runs.iter().flat_map(Denials::list).map(|text| message(&text));
            line["details"] = Some(Vec::from_iter(details)).filter(|it| !it.is_empty()).into();
        }
        log.write(self.started.0, line)
    }
}
