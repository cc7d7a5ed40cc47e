//! Listing a folder, without what is hidden in it.

use std::sync::Arc;

use cap_std::fs::{FileType, ReadDir};
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{DescriptorType, DirectoryEntry};

use super::error::Result;
use super::guard::Use;
use super::open::OpenFolder;
use super::stream::OpenPermit;
use super::{Guard, secrets};
use crate::drafts;

pub struct Listing {
    folder: Arc<OpenFolder>,
    entries: ReadDir,
    _permit: OpenPermit,
}

impl Guard<'_> {
    pub fn list(&mut self, folder: &Arc<OpenFolder>) -> Result<Listing> {
        let entries = self.resolve(&folder.place, ".", false, Use::Read)?.dir.entries()?;
        self.visit(&folder.place);
        Ok(Listing { folder: folder.clone(), entries, _permit: self.budget().permit()? })
    }

    pub fn next_entry(&mut self, listing: &mut Listing) -> Result<Option<DirectoryEntry>> {
        let place = &listing.folder.place;
        for entry in &mut listing.entries {
            let entry = entry?;
            let (name, type_) = match entry.file_name().into_string() {
                Ok(name) => (name, entry.file_type().map(kind_of)?),
                // WASI has no way to spell it, so it is shown but can't be opened.
                Err(name) => (name.to_string_lossy().into_owned(), DescriptorType::Unknown),
            };
            if drafts::is_draft(&name) {
                continue;
            }
            let verdict = self.judge(&place.verdict, &place.path, &name);
            let holds_secret =
                verdict.suspect.zip(place.dir.as_ref()).is_some_and(|(kind, dir)| {
                    secrets::is_secret(kind, dir, &name, entry.metadata().ok().as_ref())
                });
            if verdict.is_hidden() || holds_secret {
                self.call.activity().count_hidden();
                continue;
            }
            // Some file systems leave the kind out of a listing.
            let type_ = match type_ {
                DescriptorType::Unknown if !name.contains('\u{fffd}') => {
                    entry.metadata().map_or(type_, |found| kind_of(found.file_type()))
                }
                known => known,
            };
            return Ok(Some(DirectoryEntry { type_, name }));
        }
        Ok(None)
    }
}

pub fn kind_of(kind: FileType) -> DescriptorType {
    match kind {
        _ if kind.is_file() => DescriptorType::RegularFile,
        _ if kind.is_dir() => DescriptorType::Directory,
        _ if kind.is_symlink() => DescriptorType::SymbolicLink,
        _ => DescriptorType::Unknown,
    }
}
