//! Opening files and folders, and listing folders.

use std::path::PathBuf;
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{FileType, Metadata, OpenOptions, ReadDir};
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    DescriptorFlags, DescriptorType, DirectoryEntry, OpenFlags,
};

use super::error::{Error, ErrorCode, Result};
use super::resolve::{Place, Target, Use};
use super::rules::Limit;
use super::stream::{OpenFile, Slot};
use super::{Guard, os};
use crate::drafts;

pub enum Descriptor {
    File(Arc<OpenFile>),
    Folder(Arc<OpenFolder>),
}

pub struct OpenFolder {
    pub place: Place,
    /// Whether this is the preopen `.`, where libc sends each path that no other preopen claims.
    pub is_fallback: bool,
    _slot: Slot,
}

pub struct Listing {
    folder: Arc<OpenFolder>,
    entries: ReadDir,
    _slot: Slot,
}

impl Descriptor {
    pub fn file(&self) -> Result<&Arc<OpenFile>> {
        match self {
            Self::File(file) => Ok(file),
            Self::Folder(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    pub fn folder(&self) -> Result<&Arc<OpenFolder>> {
        match self {
            Self::File(_) => Err(ErrorCode::NotDirectory.into()),
            Self::Folder(folder) => Ok(folder),
        }
    }

    pub fn metadata(&self) -> Result<Metadata> {
        Ok(match self {
            Self::File(open) => Metadata::from_file(&open.file)?,
            Self::Folder(open) => {
                open.place.dir.as_ref().ok_or(ErrorCode::Access)?.dir_metadata()?
            }
        })
    }
}

impl Guard<'_> {
    /// Each granted folder that can be opened, under its own path, and then the first again as `.`.
    pub fn preopens(&mut self) -> Result<Vec<(Descriptor, String)>> {
        let (top, mut places) = (self.top(), Vec::new());
        for folder in &self.grant.folders {
            let place = match self.resolve(&top, &folder.real, false, Use::Read).and_then(enter) {
                Ok(place) => place,
                // Hidden. Left in, so that each use of it is told why it fails.
                Err(Error { denial: Some(_), .. }) => self.judge_only(&folder.real),
                Err(_) => continue,
            };
            places.push((place, folder.name.clone()));
        }
        if !places.iter().any(|(_, name)| name == "/") {
            places.push((places.first().map_or(top, |(first, _)| first.clone()), ".".to_owned()));
        }
        let preopen = |(place, name): (Place, String)| Ok((self.hold(place, name == ".")?, name));
        places.into_iter().map(preopen).collect()
    }

    fn hold(&mut self, place: Place, is_fallback: bool) -> Result<Descriptor> {
        let folder = OpenFolder { place, is_fallback, _slot: self.budget().slot()? };
        Ok(Descriptor::Folder(Arc::new(folder)))
    }

    pub fn find(&mut self, from: &OpenFolder, path: &str, follow: bool, to: Use) -> Result<Target> {
        if from.is_fallback && self.call.knows_its_folder {
            return self.resolve(&from.place, &format!("/{path}"), follow, to);
        }
        let relative = self.resolve(&from.place, path, follow, to);
        // libc drops the leading slash, so `/etc/hosts` arrives just as `etc/hosts` does. It is
        // taken as absolute only where the relative reading leads nowhere.
        let is_absent = |dir: &Arc<cap_std::fs::Dir>, name| dir.symlink_metadata(name).is_err();
        match (relative, path.split_once('/')) {
            (Err(_), Some((first, rest)))
                if from.is_fallback
                    && !matches!(first, "" | "." | "..")
                    && !rest.is_empty()
                    && from.place.dir.as_ref().is_some_and(|dir| is_absent(dir, first))
                    && os::is_at_top(first) =>
            {
                let absolute = self.resolve(&from.place, &format!("/{path}"), follow, to);
                // To code that meant the relative path, it is only missing.
                absolute.map_err(|error| Error { code: ErrorCode::NoEntry, ..error })
            }
            (relative, _) => relative,
        }
    }

    pub fn open(
        &mut self,
        from: &OpenFolder,
        path: &str,
        follow: bool,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> Result<Descriptor> {
        let creates = how.contains(OpenFlags::CREATE);
        let must_be_new = creates && how.contains(OpenFlags::EXCLUSIVE);
        let truncates = how.contains(OpenFlags::TRUNCATE);
        let writes = creates || truncates || flags.contains(DescriptorFlags::WRITE);
        let to = if writes { Use::Change } else { Use::Read };
        let target = self.find(from, path, follow && !must_be_new, to)?;
        let refusal = match target.found.as_ref().map(Metadata::file_type) {
            None if !creates => ErrorCode::NoEntry,
            Some(_) if must_be_new => ErrorCode::Exist,
            Some(kind) if kind.is_dir() && writes => ErrorCode::IsDirectory,
            Some(kind) if kind.is_dir() => return self.hold(enter(target)?, false),
            Some(kind) if kind.is_symlink() => ErrorCode::Loop,
            _ if how.contains(OpenFlags::DIRECTORY) || path.ends_with('/') => {
                ErrorCode::NotDirectory
            }
            Some(kind) if !kind.is_file() => return Err(not_regular(&target.path)),
            _ => {
                let mut options = OpenOptions::new();
                options.read(flags.contains(DescriptorFlags::READ) || !writes).write(writes);
                options.create(creates).create_new(must_be_new);
                options.sync(flags.contains(DescriptorFlags::FILE_INTEGRITY_SYNC));
                options.dsync(flags.contains(DescriptorFlags::DATA_INTEGRITY_SYNC));
                let file = self.open_file(target, options, flags, to)?;
                if truncates {
                    file.file.set_len(0)?;
                }
                return Ok(Descriptor::File(file));
            }
        };
        Err(refusal.into())
    }

    fn open_file(
        &mut self,
        target: Target,
        mut options: OpenOptions,
        flags: DescriptorFlags,
        to: Use,
    ) -> Result<Arc<OpenFile>> {
        let slot = self.budget().slot()?;
        let is_new_draft = target.found.is_none() && drafts::is_draft(&target.name);
        if target.found.is_none() {
            slot.budget().spend_on_entry()?;
            self.call.created.insert(target.path.clone());
        }
        if is_new_draft {
            self.grant.swept.sweep_beside(&target);
            if target.name.ends_with(drafts::PRIVATE_SUFFIX) {
                os::create_private(&mut options);
            }
        }
        // The name may have been given to a link or a FIFO since it was looked up.
        options.follow(FollowSymlinks::No).nonblock(true);
        let file = target.dir.open_with(&target.name, &options)?.into_std();
        let opened = Metadata::from_file(&file)?;
        if !opened.is_file() {
            return Err(not_regular(&target.path));
        }
        let Target { path, mut standing, dir, name, .. } = target;
        if opened.nlink() > 1 {
            standing.own = standing.own.max(self.limit_by_identity(&opened, to));
            self.check(&path, &standing, to)?;
        }
        let file =
            Arc::new(OpenFile { file, flags, size_at_open: opened.len(), path, standing, slot });
        if is_new_draft {
            self.adopt_draft(dir, name, &file);
        }
        Ok(file)
    }

    /// One of toolcrib's files may have a second name: cargo gives one to all that it builds.
    fn limit_by_identity(&self, opened: &Metadata, to: Use) -> Limit {
        let is_opened = |path: &PathBuf| os::is_same_file(path, opened);
        match &self.grant.own {
            own if own.hidden.iter().any(is_opened) => Limit::Hidden,
            own if to == Use::Change && own.read_only.iter().any(is_opened) => Limit::ReadOnly,
            _ => Limit::None,
        }
    }

    pub fn list(&mut self, folder: &Arc<OpenFolder>) -> Result<Listing> {
        let entries = self.resolve(&folder.place, ".", false, Use::Read)?.dir.entries()?;
        Ok(Listing { folder: folder.clone(), entries, _slot: self.budget().slot()? })
    }

    pub fn next_entry(&self, listing: &mut Listing) -> Result<Option<DirectoryEntry>> {
        let Place { path, standing, .. } = &listing.folder.place;
        for entry in &mut listing.entries {
            let entry = entry?;
            let (name, type_) = match entry.file_name().into_string() {
                Ok(name) => (name, entry.file_type().map(kind_of)?),
                // WASI has no way to spell it, so it is shown but can't be opened.
                Err(name) => (name.to_string_lossy().into_owned(), DescriptorType::Unknown),
            };
            if drafts::is_draft(&name)
                || self.grant.rules().step(&self.grant.folders, standing, path, &name).is_hidden()
            {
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

fn enter(Target { path, standing, dir, name, .. }: Target) -> Result<Place> {
    let dir = if name == "." { dir } else { Arc::new(dir.open_dir_nofollow(name)?) };
    Ok(Place { path, standing, dir: Some(dir) })
}

pub fn kind_of(kind: FileType) -> DescriptorType {
    match kind {
        _ if kind.is_file() => DescriptorType::RegularFile,
        _ if kind.is_dir() => DescriptorType::Directory,
        _ if kind.is_symlink() => DescriptorType::SymbolicLink,
        _ => DescriptorType::Unknown,
    }
}

pub fn not_regular(path: &str) -> Error {
    let denial = format!("Only regular files and folders open, and {path} is neither.");
    Error::denied(ErrorCode::Unsupported, denial)
}
