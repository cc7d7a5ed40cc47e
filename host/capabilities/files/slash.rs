//! Puts back the leading slash that wasi-libc drops.
//!
//! A guest that never enters its working directory sends `/tmp/x` and `tmp/x` to the host alike.
//! Such a path nearly always comes from the call's arguments, and they still have the slash.

use std::path::Path;

use super::error::{Error, ErrorCode, Result};
use super::guard::Use;
use super::open::OpenFolder;
use super::resolve::Target;
use super::{Guard, os};

impl Guard<'_> {
    /// Resolves a path as the guest sent it.
    pub fn find(&mut self, from: &OpenFolder, path: &str, follow: bool, to: Use) -> Result<Target> {
        let as_relative = |guard: &mut Self| guard.resolve(&from.place, path, follow, to);
        let as_absolute =
            |guard: &mut Self| guard.resolve(&from.place, &format!("/{path}"), follow, to);
        if !from.is_fallback {
            return as_relative(self);
        }
        match self.is_absolute(path) {
            Some(true) => return as_absolute(self),
            Some(false) => return as_relative(self),
            None => {}
        }
        let first = path.split('/').next().unwrap_or_default();
        let Some(dir) = from.place.dir.as_ref().filter(|_| !matches!(first, "" | "." | ".."))
        else {
            return as_relative(self);
        };
        let is_nested = path.trim_end_matches('/') != first;
        match to {
            _ if !os::is_at_top(first) => as_relative(self),
            _ if is_nested && dir.symlink_metadata(first).is_err() => {
                // To code that meant the relative path, it is only missing.
                as_absolute(self).map_err(|error| Error { code: ErrorCode::NoEntry, ..error })
            }
            Use::Read => as_relative(self),
            Use::Change => Err(self.grant.ambiguous(path, &from.place.path)),
        }
    }

    /// `None` if there is no telling.
    fn is_absolute(&mut self, path: &str) -> Option<bool> {
        if self.call.knows_its_folder {
            return Some(true);
        }
        // A plugin may add names to its argument, or go up to make the folders above it.
        let top = |path: &'_ str| {
            Path::new(path).iter().find(|name| *name != "/" && *name != ".").map(ToOwned::to_owned)
        };
        let first = top(path)?;
        let mut related =
            self.call.activity().arguments.iter().filter(|it| top(it).as_ref() == Some(&first));
        let is_absolute = related.next()?.starts_with('/');
        related.all(|it| it.starts_with('/') == is_absolute).then_some(is_absolute)
    }
}
