//! Why a use of a file failed: a code for the guest and, if the guard refused it, words for people.

use std::io;

use wasmtime_wasi::p2::FsError;
pub use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::Grant;
use super::rules::{Limit, Verdict};
use crate::capabilities::remedy;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error("{code}")]
pub struct Error {
    pub code: ErrorCode,
    pub denial: Option<String>,
    /// The path that a wider grant would allow. Plugins often try such a path and go on without it.
    pub path: Option<String>,
}

impl Error {
    pub fn denied(code: ErrorCode, denial: String) -> Self {
        Self { code, denial: Some(denial), path: None }
    }

    pub fn draft(path: &str) -> Self {
        let denial = format!("{path} is a name that is kept for drafts. Choose another.");
        Self::denied(ErrorCode::NotPermitted, denial)
    }

    /// How languages word this error.
    pub fn symptoms(&self) -> &'static [&'static str] {
        match self.code {
            ErrorCode::Access => {
                &["permission denied", "permissionerror", "eacces", "\"access\"", ": access"]
            }
            ErrorCode::ReadOnly => &["read-only", "readonly", "erofs"],
            _ => &["no such file", "not found", "notfound", "enoent", "no-entry"],
        }
    }

    fn at(self, path: &str) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }
}

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        Self { code, denial: None, path: None }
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

/// The guard's refusals, each with its remedy.
impl Grant {
    pub(super) fn outside(&self, path: &str, key: &str) -> Error {
        let names: Vec<_> = self.folders.iter().map(|folder| &*folder.name).collect();
        let cause = match &names[..] {
            [] => format!("No folder is granted to {}.", self.plugin),
            _ => format!("{path} is outside the granted folders: {}.", names.join(", ")),
        };
        self.refuse(ErrorCode::Access, &cause, &format!("{key} = [\"FOLDER\"]")).at(path)
    }

    pub(super) fn not_writable(&self, path: &str) -> Error {
        let folder = path.rsplit_once('/').map_or(path, |(folder, _)| folder);
        let writable = self.folders.iter().filter(|folder| folder.is_writable);
        let writable: Vec<_> = writable.map(|folder| &*folder.name).collect();
        let mut cause = format!("{path} is in a folder that is granted for reading only.");
        if !writable.is_empty() {
            cause += &format!(" Writable folders: {}.", writable.join(", "));
        }
        self.refuse(ErrorCode::ReadOnly, &cause, &format!("write = [{folder:?}]")).at(path)
    }

    pub(super) fn limited(&self, path: &str, verdict: &Verdict) -> Error {
        let own = |code, what| {
            Error::denied(code, format!("{path} {what}. No grant changes that.")).at(path)
        };
        let (code, cause) = match (verdict.own, verdict.by_name) {
            (Limit::Hidden, _) => {
                return own(ErrorCode::Access, "is toolcrib's or the system's, and hidden");
            }
            (_, Limit::Hidden) => (ErrorCode::Access, "hidden, as it may hold secrets"),
            (Limit::ReadOnly, _) => {
                return own(ErrorCode::ReadOnly, "is toolcrib's code, and read-only");
            }
            _ => (ErrorCode::ReadOnly, "read-only, as it can run code or set grants"),
        };
        match &verdict.link {
            Some(link) => self.reveal(code, path, &format!("{cause}: {link} is a link to it")),
            None => self.reveal(code, path, cause),
        }
    }

    pub(super) fn holds_key(&self, path: &str) -> Error {
        self.reveal(ErrorCode::Access, path, "hidden, as it holds a private key or a token")
    }

    pub(super) fn ambiguous(&self, path: &str, folder: &str) -> Error {
        let denial = format!(
            "`{path}` may mean /{path}, which is outside the granted folders, or {folder}/{path}. \
             Give its full path in a granted folder. A Rust plugin avoids this doubt by declaring \
             `needs: {{ write: true }}`."
        );
        Error::denied(ErrorCode::NotPermitted, denial)
    }

    fn reveal(&self, code: ErrorCode, path: &str, cause: &str) -> Error {
        let pattern = toml::Value::from(globset::escape(path));
        self.refuse(code, &format!("{path} is {cause}."), &format!("reveal = [{pattern}]")).at(path)
    }

    fn refuse(&self, code: ErrorCode, cause: &str, line: &str) -> Error {
        Error::denied(code, format!("{cause} {}", remedy(&self.plugin, line)))
    }
}
