//! Why a use of a file failed: a code for the guest and, if the guard refused it, words for people.

use std::{fmt, io};

use wasmtime_wasi::p2::FsError;
pub use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::Grant;
use super::resolve::Use;
use super::rules::{Limit, Standing};
use crate::capabilities::remedy;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub code: ErrorCode,
    pub denial: Option<String>,
}

impl Error {
    pub fn denied(code: ErrorCode, denial: String) -> Self {
        Self { code, denial: Some(denial) }
    }
}

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        Self { code, denial: None }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::from(match error.kind() {
            // wasmtime-wasi's own table leaves these out.
            io::ErrorKind::CrossesDevices => ErrorCode::CrossDevice,
            io::ErrorKind::QuotaExceeded => ErrorCode::Quota,
            io::ErrorKind::ReadOnlyFilesystem => ErrorCode::ReadOnly,
            io::ErrorKind::ExecutableFileBusy => ErrorCode::TextFileBusy,
            _ => error.into(),
        })
    }
}

/// Not a trap in the end: `convert_error_code` takes it back out, to note the denial.
impl From<Error> for FsError {
    fn from(error: Error) -> Self {
        Self::trap(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.code.fmt(formatter)
    }
}

impl std::error::Error for Error {}

/// The guard's refusals, each with its remedy.
impl Grant {
    pub(super) fn outside(&self, path: &str, to: Use) -> Error {
        let names: Vec<_> = self.folders.iter().map(|folder| &*folder.name).collect();
        let cause = match &names[..] {
            [] => format!("No folder is granted to {}.", self.plugin),
            _ => format!("{path} is outside the granted folders: {}.", names.join(", ")),
        };
        let key = if to == Use::Change { "write" } else { "read" };
        self.refuse(ErrorCode::Access, &cause, &format!("{key} = [\"FOLDER\"]"))
    }

    pub(super) fn not_writable(&self, path: &str, folder: &str) -> Error {
        let writable = self.folders.iter().filter(|folder| folder.is_writable);
        let writable: Vec<_> = writable.map(|folder| &*folder.name).collect();
        let mut cause = format!("{path} is in a folder that is granted for reading only.");
        if !writable.is_empty() {
            cause += &format!(" Writable folders: {}.", writable.join(", "));
        }
        self.refuse(ErrorCode::ReadOnly, &cause, &format!("write = [{folder:?}]"))
    }

    pub(super) fn limited(&self, path: &str, standing: &Standing) -> Error {
        let name = globset::escape(standing.limited_name.as_deref().unwrap_or_default());
        let reveal = |code, cause| {
            self.refuse(code, &format!("{path} is {cause}."), &format!("reveal = [{name:?}]"))
        };
        let own =
            |code, what| Error::denied(code, format!("{path} {what}. No grant changes that."));
        match (standing.own, standing.by_name) {
            (Limit::Hidden, _) => {
                own(ErrorCode::Access, "is toolcrib's or the system's, and hidden")
            }
            (_, Limit::Hidden) => reveal(ErrorCode::Access, "hidden, as it may hold secrets"),
            (Limit::ReadOnly, _) => own(ErrorCode::ReadOnly, "is toolcrib's code, and read-only"),
            _ => reveal(ErrorCode::ReadOnly, "read-only, as it can run code or set grants"),
        }
    }

    fn refuse(&self, code: ErrorCode, cause: &str, line: &str) -> Error {
        Error::denied(code, format!("{cause} {}", remedy(&self.plugin, line)))
    }
}
