//! A plugin's drafts. None outlasts its call, and those that a kill left go at the next save.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, DirBuilder};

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

/// A private folder to build a copy in. It is removed when it is dropped, with all that it holds.
pub struct DraftFolder {
    // Dropped in this order: NFS and Windows don't remove a folder while anything in it is open.
    pub dir: Arc<Dir>,
    _locked: File,
    _removed: RemovedOnDrop,
}

struct RemovedOnDrop(Entry);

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

impl DraftFolder {
    pub fn beside(target: &Entry) -> io::Result<Self> {
        let entry = Entry { name: drafts::new_name(), ..target.clone() };
        let builder = &mut DirBuilder::new();
        #[cfg(unix)]
        cap_std::fs::DirBuilderExt::mode(builder, 0o700);
        entry.dir.create_dir_with(&entry.name, builder)?;
        let removed = RemovedOnDrop(entry.clone());
        let dir = Arc::new(entry.dir.open_dir_nofollow(&entry.name)?);
        let mut file = dir.create(drafts::FOLDER_LOCK)?.into_std();
        drafts::lock(&file);
        file.write_all(b"\n")?;
        Ok(Self { dir, _locked: file, _removed: removed })
    }
}

impl Drop for RemovedOnDrop {
    fn drop(&mut self) {
        let _ = self.0.dir.remove_dir_all(&self.0.name);
    }
}
