//! One request's line in the audit log, gathered as the call goes and written however it ends.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use serde_json::json;

use super::approval::Approval;
use super::offer::Offer;
use super::{Call, Catalog, Failure, Interface};
use crate::audit::Log;
use crate::capabilities::Denials;
use crate::config::ToolMode;
use crate::sandbox::Stopped;

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_MESSAGE_CHARACTERS: usize = 1000;

/// Without an audit log it stays empty, and does nothing.
pub struct Trail<'a> {
    call: &'a Call,
    /// The name that the client gave itself.
    client: &'a (dyn Fn() -> Option<String> + Sync),
    record: Mutex<Option<Box<Record>>>,
}

struct Record {
    log: Arc<Log>,
    started: (SystemTime, Instant),
    offer: Option<Offer>,
    is_completion: bool,
    approval: Option<&'static str>,
    /// One for each time that the plugin ran.
    runs: Vec<Denials>,
    /// Set once the sandbox has stopped the plugin, to the limit that it met, if any.
    stopped: Option<Option<String>>,
    /// What it would be if the request ended now.
    outcome: &'static str,
}

impl<'a> Trail<'a> {
    pub fn new(
        catalog: &Catalog,
        call: &'a Call,
        client: &'a (dyn Fn() -> Option<String> + Sync),
    ) -> Self {
        Self { call, client, record: Mutex::new(catalog.config.audit.clone().map(Record::new)) }
    }

    /// Starts a round, unless its line couldn't be written.
    pub(super) fn begin(&self, catalog: &Catalog) -> Result<(), String> {
        let mut record = self.record.lock().unwrap();
        let Some(log) = &catalog.config.audit else {
            *record = record.take().filter(|record| record.offer.is_some());
            return Ok(());
        };
        if let Err(error) = log.check() {
            // Only a call that has run needs its line kept until the log is mended.
            *record = record.take().filter(|record| !record.runs.is_empty());
            return Err(format!(
                "The call didn't run, because {error}. The operator must mend that."
            ));
        }
        let record = record.get_or_insert_with(|| Record::new(log.clone()));
        (record.log, record.outcome) = (log.clone(), "cancelled");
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
                Approval::Refused => "declined",
                Approval::NotAsked | Approval::Asked(_) => "unanswered",
            });
        });
    }

    pub(super) fn running(&self, denials: &Denials) {
        self.update(|record| record.runs.push(denials.clone()));
    }

    pub(super) fn stopped(&self, stopped: &Stopped) {
        let limit = stopped.higher_limit.as_ref().and_then(|line| line.split(' ').next());
        self.update(|record| record.stopped = Some(limit.map(str::to_owned)));
    }

    /// The request may now end, or go on to another round.
    pub(super) fn asking(&self) {
        self.update(|record| record.outcome = "input_required");
    }

    /// Writes the line. No result leaves without one.
    pub(super) fn end<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        let Some(mut record) = self.record.lock().unwrap().take() else { return result };
        let error;
        (record.outcome, error) = match &result {
            Ok(_) => ("ok", None),
            Err(Failure::NotServed(error)) => ("not_served", Some(error)),
            Err(Failure::BadArguments(error)) => ("bad_arguments", Some(error)),
            Err(Failure::Failed(error)) if record.runs.is_empty() => ("refused", Some(error)),
            Err(Failure::Failed(error)) if record.stopped.is_some() => ("stopped", Some(error)),
            Err(Failure::Failed(error) | Failure::CannotAsk(error)) => ("error", Some(error)),
        };
        match self.write(&record, error) {
            Err(error) if !record.runs.is_empty() => {
                Err(format!("The call ran, but its result is withheld, because {error}.").into())
            }
            _ => result,
        }
    }

    fn update(&self, change: impl FnOnce(&mut Record)) {
        if let Some(record) = &mut *self.record.lock().unwrap() {
            change(record);
        }
    }

    fn write(&self, record: &Record, error: Option<&String>) -> Result<(), String> {
        let (call, log, offer) = (self.call, &record.log, record.offer.as_ref());
        let name = |text: &str| log.secrets.clean_text(text, MAX_NAME_CHARACTERS);
        let message = |text: &str| log.secrets.clean_text(text, MAX_MESSAGE_CHARACTERS);
        // A resource's URI holds its arguments, and its template doesn't.
        let is_resource = call.interface == Interface::Resources;
        let key = offer.map(|offer| &offer.key).or((!is_resource).then_some(&call.key));
        let mut line = json!({
            "event": if record.is_completion { "completion" } else { "call" },
            "client": (self.client)().map(|client| name(&client)),
            call.interface.noun(): key.map(|key| name(key)),
            "plugin": offer.map(|offer| &offer.plugin.config.name),
            "digest": offer.map(|offer| &offer.plugin.build.digest),
            "outcome": record.outcome,
            "limit": record.stopped,
            "duration_ms": record.started.1.elapsed().as_micros() as f64 / 1000.0,
            "approval": record.approval.or_else(|| {
                offer.filter(|offer| offer.mode() == ToolMode::On).map(|_| "not_needed")
            }),
            "denied": record.runs.iter().flat_map(Denials::kinds).collect::<BTreeSet<_>>(),
        });
        if log.with_arguments {
            line["uri"] = is_resource.then(|| message(&call.key)).into();
            line["arguments"] = log.secrets.clean(&call.arguments.clone().into());
            line["error"] = error.map(|error| message(error)).into();
            let details = record.runs.iter().flat_map(Denials::list).map(|text| message(&text));
            line["details"] = Some(Vec::from_iter(details)).filter(|it| !it.is_empty()).into();
        }
        log.write(record.started.0, line)
    }
}

/// The request was cancelled, or ended with a question open.
impl Drop for Trail<'_> {
    fn drop(&mut self) {
        if let Some(record) = self.record.get_mut().ok().and_then(Option::take)
            && (!record.runs.is_empty() || record.log.check().is_ok())
        {
            let _ = self.write(&record, None);
        }
    }
}

impl Record {
    fn new(log: Arc<Log>) -> Box<Self> {
        Box::new(Self {
            log,
            started: (SystemTime::now(), Instant::now()),
            offer: None,
            is_completion: false,
            approval: None,
            runs: Vec::new(),
            stopped: None,
            outcome: "cancelled",
        })
    }
}
