//! The methods of a `wasi:filesystem` descriptor.

use std::fs::FileTimes;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_fs_ext::{DirExt, MetadataExt, SystemTimeSpec};
use cap_std::fs::Metadata;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    Advice, Datetime, DescriptorFlags as Flags, DescriptorStat, DescriptorType,
    DirectoryEntryStream, HostDescriptor, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsResult};

use super::{Handle, cast};
use crate::capabilities::State;
use crate::capabilities::files::error::ErrorCode;
use crate::capabilities::files::guard::Use;
use crate::capabilities::files::list::kind_of;
use crate::capabilities::files::open::Descriptor;
use crate::capabilities::files::resolve::{Target, read_link};
use crate::capabilities::files::stream::Stream;

impl State {
    fn target(&mut self, at: &Handle, flags: PathFlags, path: &str, to: Use) -> FsResult<Target> {
        let folder = self.folder(at)?;
        Ok(self.guard().find(&folder, path, follows(flags), to)?)
    }

    fn stream(&self, handle: &Handle, flag: Flags, offset: Option<u64>) -> FsResult<Box<Stream>> {
        let file = self.descriptor(handle)?.file()?.clone();
        file.require(flag)?;
        Ok(Box::new(Stream { file, offset }))
    }
}

impl HostDescriptor for State {
    fn open_at(
        &mut self,
        at: Handle,
        path_flags: PathFlags,
        path: String,
        how: OpenFlags,
        flags: Flags,
    ) -> FsResult<Handle> {
        let folder = self.folder(&at)?;
        let opened = self.guard().open(&folder, &path, follows(path_flags), how, flags)?;
        Ok(cast(&self.table.push(opened)?))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.table.delete::<Descriptor>(cast(&handle))?;
        Ok(())
    }

    fn read(&mut self, handle: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        Ok(self.descriptor(&handle)?.file()?.read(length, offset)?)
    }

    fn write(&mut self, handle: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.descriptor(&handle)?.file()?.write(&bytes, Some(offset))?;
        Ok(bytes.len() as u64)
    }

    fn read_via_stream(&mut self, handle: Handle, from: u64) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = self.stream(&handle, Flags::READ, Some(from))?;
        Ok(self.table.push(stream)?)
    }

    fn write_via_stream(&mut self, handle: Handle, at: u64) -> FsResult<Resource<DynOutputStream>> {
        let stream: DynOutputStream = self.stream(&handle, Flags::WRITE, Some(at))?;
        Ok(self.table.push(stream)?)
    }

    fn append_via_stream(&mut self, handle: Handle) -> FsResult<Resource<DynOutputStream>> {
        let stream: DynOutputStream = self.stream(&handle, Flags::WRITE, None)?;
        Ok(self.table.push(stream)?)
    }

    fn set_size(&mut self, handle: Handle, size: u64) -> FsResult<()> {
        Ok(self.descriptor(&handle)?.file()?.set_size(size)?)
    }

    /// Advice may be ignored.
    fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    fn sync(&mut self, handle: Handle) -> FsResult<()> {
        match self.descriptor(&handle)? {
            Descriptor::File(open) => Ok(open.file.sync_all()?),
            Descriptor::Folder(_) => {
                let folder = self.target(&handle, PathFlags::empty(), ".", Use::Read)?;
                Ok(folder.dir.open(".")?.sync_all()?)
            }
        }
    }

    fn sync_data(&mut self, handle: Handle) -> FsResult<()> {
        self.sync(handle)
    }

    fn get_flags(&mut self, handle: Handle) -> FsResult<Flags> {
        let folder = match self.descriptor(&handle)? {
            Descriptor::File(open) => return Ok(open.flags),
            Descriptor::Folder(open) => open.clone(),
        };
        // libc reads this as the rights of all that is beneath, where a write grant may be nested.
        let may_change = folder.place.dir.is_some() && self.hosts.files.grant.can_write();
        Ok(if may_change { Flags::READ | Flags::MUTATE_DIRECTORY } else { Flags::READ })
    }

    fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        Ok(match self.descriptor(&handle)? {
            Descriptor::File(_) => DescriptorType::RegularFile,
            Descriptor::Folder(_) => DescriptorType::Directory,
        })
    }

    fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        Ok(stat(&self.descriptor(&handle)?.metadata()?))
    }

    fn stat_at(&mut self, at: Handle, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let folder = self.folder(&at)?;
        Ok(stat(&self.guard().stat((&folder, &path), follows(flags))?))
    }

    fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        Ok(identity(&self.descriptor(&handle)?.metadata()?))
    }

    fn metadata_hash_at(
        &mut self,
        at: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        // libc's `stat` asks this first, so here is where a plugin hears that a file is missing.
        let folder = self.folder(&at)?;
        match self.guard().stat((&folder, &path), follows(flags)) {
            // It asks this of each entry too, and would end a listing at a name that isn't UTF-8.
            Err(error) if error.code == ErrorCode::NoEntry && path.contains('\u{fffd}') => {
                Ok(MetadataHashValue { lower: u64::MAX, upper: u64::MAX })
            }
            found => Ok(identity(&found?)),
        }
    }

    fn is_same_object(&mut self, one: Handle, other: Handle) -> wasmtime::Result<bool> {
        let mut identify = |handle| self.metadata_hash(handle).ok().map(|it| (it.lower, it.upper));
        Ok(identify(one).is_some_and(|one| identify(other) == Some(one)))
    }

    fn set_times(
        &mut self,
        handle: Handle,
        read: NewTimestamp,
        written: NewTimestamp,
    ) -> FsResult<()> {
        let Descriptor::File(open) = self.descriptor(&handle)? else {
            return self.set_times_at(handle, PathFlags::empty(), ".".into(), read, written);
        };
        let open = open.clone();
        self.guard().check(&open.entry.path, &open.verdict, Use::Change)?;
        let times = FileTimes::new();
        let times = new_time(read)?.map_or(times, |time| times.set_accessed(time));
        let times = new_time(written)?.map_or(times, |time| times.set_modified(time));
        Ok(self.guard().saver().set_times(&open.entry, || open.file.set_times(times))?)
    }

    fn set_times_at(
        &mut self,
        at: Handle,
        flags: PathFlags,
        path: String,
        read: NewTimestamp,
        written: NewTimestamp,
    ) -> FsResult<()> {
        let mut target = self.target(&at, flags, &path, Use::Change)?;
        self.guard().vet_closed(&mut target)?;
        let spec = |time| SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time));
        let (read, written) = (new_time(read)?.map(spec), new_time(written)?.map(spec));
        let set = || target.dir.set_symlink_times(&target.name, read, written);
        Ok(self.guard().saver().set_times(&target, set)?)
    }

    fn read_directory(&mut self, handle: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        let folder = self.folder(&handle)?;
        let listing = self.guard().list(&folder)?;
        Ok(cast(&self.table.push(listing)?))
    }

    fn readlink_at(&mut self, at: Handle, path: String) -> FsResult<String> {
        let target = self.target(&at, PathFlags::empty(), &path, Use::Read)?;
        if !target.existing()?.is_symlink() {
            return Err(ErrorCode::Invalid.into());
        }
        Ok(read_link(&target.dir, &target.name)?)
    }

    fn create_directory_at(&mut self, at: Handle, path: String) -> FsResult<()> {
        let folder = self.folder(&at)?;
        Ok(self.guard().create_folder((&folder, &path))?)
    }

    fn remove_directory_at(&mut self, at: Handle, path: String) -> FsResult<()> {
        let folder = self.folder(&at)?;
        Ok(self.guard().remove_folder((&folder, &path))?)
    }

    fn unlink_file_at(&mut self, at: Handle, path: String) -> FsResult<()> {
        let folder = self.folder(&at)?;
        Ok(self.guard().remove_file((&folder, &path))?)
    }

    fn rename_at(
        &mut self,
        at: Handle,
        path: String,
        to: Handle,
        new_path: String,
    ) -> FsResult<()> {
        let (from, to) = (self.folder(&at)?, self.folder(&to)?);
        Ok(self.guard().rename((&from, &path), (&to, &new_path))?)
    }

    fn link_at(
        &mut self,
        at: Handle,
        flags: PathFlags,
        path: String,
        to: Handle,
        new_path: String,
    ) -> FsResult<()> {
        let (from, to) = (self.folder(&at)?, self.folder(&to)?);
        Ok(self.guard().hard_link((&from, &path), follows(flags), (&to, &new_path))?)
    }

    fn symlink_at(&mut self, at: Handle, contents: String, path: String) -> FsResult<()> {
        let folder = self.folder(&at)?;
        Ok(self.guard().symlink(&contents, (&folder, &path))?)
    }
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

fn stat(found: &Metadata) -> DescriptorStat {
    let datetime = |time: std::io::Result<cap_std::time::SystemTime>| {
        let since = time.ok()?.into_std().duration_since(UNIX_EPOCH).ok()?;
        Some(Datetime { seconds: since.as_secs(), nanoseconds: since.subsec_nanos() })
    };
    DescriptorStat {
        type_: kind_of(found.file_type()),
        link_count: found.nlink(),
        size: found.len(),
        data_access_timestamp: datetime(found.accessed()),
        data_modification_timestamp: datetime(found.modified()),
        status_change_timestamp: datetime(found.created()),
    }
}

/// libc takes the lower half as the inode number, so that half must tell disks apart too.
fn identity(found: &Metadata) -> MetadataHashValue {
    MetadataHashValue { lower: found.ino() ^ found.dev().rotate_left(40), upper: found.dev() }
}

fn new_time(time: NewTimestamp) -> FsResult<Option<SystemTime>> {
    Ok(match time {
        NewTimestamp::NoChange => None,
        NewTimestamp::Now => Some(SystemTime::now()),
        NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => {
            let since = Duration::new(seconds, nanoseconds.min(999_999_999));
            Some(UNIX_EPOCH.checked_add(since).ok_or(ErrorCode::Overflow)?)
        }
    })
}
