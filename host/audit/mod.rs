//! The audit log: one JSON line for each call and each reload.

mod file;
mod secrets;

use std::path::PathBuf;
use std::time::SystemTime;

use serde_json::{Map, Value};

pub use self::secrets::Secrets;
use crate::text::visible_json;

pub struct Log {
    pub path: PathBuf,
    /// Whether lines hold arguments, and the errors that may quote them.
    pub with_arguments: bool,
    pub secrets: Secrets,
}

#[derive(Debug, thiserror::Error)]
#[error("the audit log {} can't be written: {}", .0.display(), .1)]
pub struct Unwritable(PathBuf, std::io::Error);

impl Log {
    /// Fails if a line written now would be lost.
    pub fn check(&self) -> Result<(), Unwritable> {
        file::make_room(&self.path).map_err(|error| Unwritable(self.path.clone(), error))
    }

    /// For a check, which may be run by another user than the server's.
    pub fn check_without_creating(&self) -> Result<(), Unwritable> {
        match self.path.ancestors().find(|path| path.exists()) {
            Some(folder) if folder != self.path => tempfile::tempfile_in(folder)
                .map(drop)
                .map_err(|error| Unwritable(self.path.clone(), error)),
            _ => self.check(),
        }
    }

    /// Writes the object `fields`, less its nulls. A line that fails is kept for the next try.
    pub fn write(&self, time: SystemTime, fields: Value) -> Result<(), Unwritable> {
        let mut line = Map::new();
        line.insert("time".into(), humantime::format_rfc3339_millis(time).to_string().into());
        line.insert("pid".into(), std::process::id().into());
        if let Value::Object(fields) = fields {
            line.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        // People read the log with `cat` and `tail`.
        file::append(&self.path, visible_json(&format!("{}\n", Value::from(line))).as_bytes())
            .map_err(|error| Unwritable(self.path.clone(), error))
            .inspect_err(|error| tracing::error!("{error}"))
    }
}
