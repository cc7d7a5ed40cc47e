//! A plugin's drafts. None outlasts its call, and those that a kill left go at the next save.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::sync::Mutex;

use crate::capabilities::files::entry::Entry;
use crate::drafts;

/// The folders that have been swept, since reading a large one at every save would be slow.
#[derive(Default)]
pub struct Swept(Mutex<HashSet<String>>);

/// Removed when it is dropped, unless it has been renamed by then.
pub struct Draft {
    entry: Entry,
    /// Keeps the lock after the guest has closed the file.
    _locked: File,
}

impl Swept {
    pub fn sweep_beside(&self, draft: &Entry) {
        let folder = draft.path.strip_suffix(&draft.name).unwrap_or_default();
        if self.0.lock().unwrap().insert(folder.to_owned()) {
            drafts::sweep(&draft.dir);
        }
    }
}

impl Draft {
    /// Takes charge of a draft that the guest has just made.
    pub fn adopt(entry: Entry, file: &File) -> io::Result<Self> {
        drafts::lock(file);
        Ok(Self { entry, _locked: file.try_clone()? })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.entry.dir.remove_file(&self.entry.name);
    }
}
