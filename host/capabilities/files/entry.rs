//! A name in an open folder.

use std::fs::File;
use std::io;
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata};

use super::os;

#[derive(Clone)]
pub struct Entry {
    pub dir: Arc<Dir>,
    pub name: String,
    /// The real guest path, for messages and records.
    pub path: String,
}

impl Entry {
    /// What has this name now. A link is not followed.
    pub fn look_up(&self) -> io::Result<Option<Metadata>> {
        match self.dir.symlink_metadata(&self.name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    pub fn open(&self) -> io::Result<File> {
        os::open_file(&self.dir, &self.name)
    }
}
