//! Opening files and folders.

use std::fs::File;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Metadata, OpenOptions};
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{DescriptorFlags, OpenFlags};

use super::entry::Entry;
use super::error::{Error, ErrorCode, Result};
use super::guard::{Place, Use};
use super::resolve::Target;
use super::rules::Limit;
use super::saving::{Draft, Write};
use super::secrets::Screen;
use super::stream::{OpenFile, OpenPermit};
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
    _permit: OpenPermit,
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
        let folder = OpenFolder { place, is_fallback, _permit: self.budget().permit()? };
        Ok(Descriptor::Folder(Arc::new(folder)))
    }

    /// Like `find`. If the call could change what it finds, and `needs_lock` says so, it also locks
    /// the name and looks again, since another call may have changed it while this one waited.
    pub fn find_locked(
        &mut self,
        (from, path): (&OpenFolder, &str),
        follow: bool,
        to: Use,
        needs_lock: impl Fn(Option<&Metadata>) -> bool,
    ) -> Result<Target> {
        let target = self.find(from, path, follow, to)?;
        if !needs_lock(target.found.as_ref()) || !self.may_change(&target.path, &target.verdict) {
            return Ok(target);
        }
        self.saver().lock(&target)?;
        self.find(from, path, follow, to)
    }

    /// What is at a path. The call may act on hearing that nothing is, so that is remembered.
    pub fn stat(&mut self, at: (&OpenFolder, &str), follow: bool) -> Result<Metadata> {
        let target = self.find_locked(at, follow, Use::Read, |found| found.is_none())?;
        target.found.clone().ok_or_else(|| self.absent(&target.path, &target.verdict))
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
        let is_no_folder = |found: Option<&Metadata>| !found.is_some_and(Metadata::is_dir);
        let target = self.find_locked((from, path), follow && !must_be_new, to, is_no_folder)?;
        let refusal = match target.found.as_ref().map(Metadata::file_type) {
            None if !creates => return Err(self.absent(&target.path, &target.verdict)),
            Some(_) if must_be_new => ErrorCode::Exist,
            Some(kind) if kind.is_dir() && writes => ErrorCode::IsDirectory,
            Some(kind) if kind.is_dir() => return self.hold(enter(target)?, false),
            Some(kind) if kind.is_symlink() => ErrorCode::Loop,
            _ if how.contains(OpenFlags::DIRECTORY) || path.ends_with('/') => {
                ErrorCode::NotDirectory
            }
            Some(kind) if !kind.is_file() => return Err(not_regular(&target.path)),
            _ => {
                if let Some(found) = target.found.as_ref().filter(|_| truncates) {
                    self.saver().await_writers(&target, &target.open()?, found)?;
                }
                let file = self.open_file(target, flags, to)?;
                if truncates {
                    file.change(Write::Resize(0))?;
                }
                return Ok(Descriptor::File(Arc::new(file)));
            }
        };
        Err(refusal.into())
    }

    fn open_file(
        &mut self,
        mut target: Target,
        flags: DescriptorFlags,
        to: Use,
    ) -> Result<OpenFile> {
        let permit = self.budget().permit()?;
        let mut options = OpenOptions::new();
        // The host reads a file that the guest only writes, to keep it for undo.
        options.read(true).write(to == Use::Change);
        options.sync(flags.contains(DescriptorFlags::FILE_INTEGRITY_SYNC));
        options.dsync(flags.contains(DescriptorFlags::DATA_INTEGRITY_SYNC));
        // The name may have been given to a link or a FIFO since it was looked up.
        options.follow(FollowSymlinks::No).nonblock(true);
        let file = match target.found {
            Some(_) => os::open_with(&target.dir, &target.name, &options)?,
            None => self.create_file(&target, options)?,
        };
        let opened = Metadata::from_file(&file)?;
        let screen = self.vet(&mut target, &file, &opened, to)?;
        let mut writer = None;
        if self.may_change(&target.path, &target.verdict) {
            let (saver, reads) =
                (self.shared_saver().clone(), flags.contains(DescriptorFlags::READ));
            self.saver().opened(&target, &file, &opened, reads, to == Use::Change)?;
            if to == Use::Change {
                writer =
                    Some((saver, Mutex::new(self.saver().writer(target.entry.clone(), &opened))));
            }
        }
        let screen = screen.map(|screen| (Mutex::new(screen), self.grant.clone()));
        let Target { entry, verdict, .. } = target;
        Ok(OpenFile {
            file,
            flags,
            size_at_open: opened.len(),
            entry,
            verdict,
            screen,
            writer,
            permit,
        })
    }

    fn create_file(&mut self, entry: &Entry, mut options: OpenOptions) -> Result<File> {
        self.budget().spend_on_entry()?;
        let is_draft = drafts::is_draft(&entry.name);
        if is_draft {
            self.grant.swept.sweep_beside(entry);
            if entry.name.ends_with(drafts::PRIVATE_SUFFIX) {
                os::create_private(&mut options);
            }
        }
        let file = self.saver().create_file(entry, &mut options)?;
        if is_draft {
            self.call.drafts.insert(entry.path.clone(), Draft::adopt(entry.clone(), &file)?);
        }
        Ok(file)
    }

    /// Applies the rules that a name alone can't decide, to a file that is about to be moved,
    /// linked, replaced or removed. Returns it if it is a regular file.
    pub fn vet_closed(&mut self, target: &mut Target) -> Result<Option<(File, Option<Screen>)>> {
        let Some(found) = target.found.clone().filter(Metadata::is_file) else { return Ok(None) };
        match target.open() {
            // Nobody will read it under another name either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
            file => {
                let file = file?;
                let screen = self.vet(target, &file, &found, Use::Change)?;
                Ok(Some((file, screen)))
            }
        }
    }

    /// Applies the rules that go by a file's other names and by its contents.
    pub fn vet(
        &mut self,
        target: &mut Target,
        file: &File,
        opened: &Metadata,
        to: Use,
    ) -> Result<Option<Screen>> {
        if !opened.is_file() {
            return Err(not_regular(&target.path));
        }
        if opened.nlink() > 1 {
            target.verdict.own = target.verdict.own.max(self.own_limit(opened, to));
            self.judge_hard_links(os::identity(opened), &mut target.verdict);
            self.check(&target.path, &target.verdict, to).inspect_err(|_| {
                if target.verdict.is_hidden() {
                    self.call.activity().count_hidden();
                }
            })?;
        }
        let may_change = self.may_change(&target.path, &target.verdict);
        if target.verdict.is_revealed || may_change && self.saver().has_created(opened) {
            return Ok(None);
        }
        let Some(mut screen) = Screen::open(file, opened.len())? else {
            self.call.activity().count_hidden();
            return Err(self.grant.holds_key(&target.path));
        };
        if may_change {
            screen.forget_head();
        }
        Ok(Some(screen))
    }

    /// One of toolcrib's files may have a second name: cargo gives one to all that it builds.
    pub fn own_limit(&self, opened: &Metadata, to: Use) -> Limit {
        let is_opened =
            |path: &std::path::PathBuf| os::identity_at(path) == Some(os::identity(opened));
        match &self.grant.own {
            own if own.hidden.iter().any(is_opened) => Limit::Hidden,
            own if to == Use::Change && own.read_only.iter().any(is_opened) => Limit::ReadOnly,
            _ => Limit::None,
        }
    }
}

fn enter(Target { entry: Entry { dir, name, path }, verdict, .. }: Target) -> Result<Place> {
    let dir = if name == "." { dir } else { Arc::new(dir.open_dir_nofollow(name)?) };
    Ok(Place { path, verdict, dir: Some(dir) })
}

fn not_regular(path: &str) -> Error {
    let denial = format!("Only regular files and folders open, and {path} is neither.");
    Error::denied(ErrorCode::Unsupported, denial)
}
