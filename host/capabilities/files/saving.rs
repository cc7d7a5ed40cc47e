//! A plugin's drafts. None outlasts its call, and those that a kill left go at the next save.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use cap_std::fs::Dir;

use super::Guard;
use super::resolve::Target;
use super::stream::OpenFile;
use crate::drafts;

/// The folders that have been swept, since reading a large one at every save would be slow.
#[derive(Default)]
pub struct Swept(Mutex<HashSet<String>>);

/// Removed when it is dropped, unless it has been renamed by then.
pub struct Draft {
    dir: Arc<Dir>,
    name: String,
    /// Keeps the lock after the guest has closed the file.
    _file: Arc<OpenFile>,
}

impl Swept {
    pub fn sweep_beside(&self, draft: &Target) {
        let folder = draft.path.strip_suffix(&draft.name).unwrap_or_default();
        if self.0.lock().unwrap().insert(folder.to_owned()) {
            drafts::sweep(&draft.dir);
        }
    }
}

impl Guard<'_> {
    /// Takes charge of `name` in `dir`, which the guest has just made and opened as `file`.
    pub fn adopt_draft(&mut self, dir: Arc<Dir>, name: String, file: &Arc<OpenFile>) {
        drafts::lock(&file.file);
        self.call.drafts.insert(file.path.clone(), Draft { dir, name, _file: file.clone() });
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.dir.remove_file(&self.name);
    }
}
