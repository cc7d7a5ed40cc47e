//! What safe saves need from the operating system: locks, renames, and who else is writing.

use std::io;

use crate::capabilities::files::entry::Entry;

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(not(target_os = "linux"))]
pub use self::other::*;

/// Whether any process has a file open for writing.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can tell"))]
pub enum Writers {
    None,
    Some,
    Unknown,
}

/// Renames, and fails with `AlreadyExists` rather than replace anything.
pub fn rename_to_new(from: &Entry, to: &Entry) -> io::Result<()> {
    match rename_with(from, to, false) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => {}
        done => return done,
    }
    // A hard link never replaces either, but folders and some file systems have none.
    match from.dir.hard_link(&from.name, &to.dir, &to.name) {
        Ok(()) => from.dir.remove_file(&from.name),
        Err(_) if to.look_up()?.is_some() => Err(io::ErrorKind::AlreadyExists.into()),
        Err(_) => from.dir.rename(&from.name, &to.dir, &to.name),
    }
}

/// Swaps the two names in one step. Fails with `Unsupported` where the file system can't.
pub fn exchange(one: &Entry, other: &Entry) -> io::Result<()> {
    rename_with(one, other, true)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn rename_with(from: &Entry, to: &Entry, exchanges: bool) -> io::Result<()> {
    use rustix::fs::{RenameFlags, renameat_with};
    use rustix::io::Errno;

    let flags = if exchanges { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
    match renameat_with(&*from.dir, &from.name, &*to.dir, &to.name, flags) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Err(io::ErrorKind::Unsupported.into()),
        done => Ok(done?),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn rename_with(_: &Entry, _: &Entry, _: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
mod linux {
    use std::cell::RefCell;
    use std::collections::HashSet;
    use std::fs::File;
    use std::io;
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::path::PathBuf;
    use std::time::{Duration, Instant};

    use cap_std::fs::Dir;
    use libc::c_int;
    use rustix::fs::{Mode, OFlags, fstatfs, openat};

    use super::Writers;
    use crate::capabilities::files::os::{self, Identity};

    /// The libc crate lacks it.
    const F_SETSIG: c_int = 10;
    /// Looking through every process takes milliseconds, which is too long for each file of a folder.
    const LOOK_INTERVAL: Duration = Duration::from_millis(100);

    /// A lock on a name, as a lock on one byte of its folder. So it needs no file, holds for names
    /// that don't exist yet, and is seen by other users and by containers that share the folder.
    ///
    /// A folder opens only for reading, which allows only shared locks. So a process takes the
    /// byte, looks whether another has it too, and if so lets go and tries again.
    pub struct NameLock {
        folder: OwnedFd,
        /// The next byte is held by those who are waiting.
        byte: libc::off_t,
    }

    impl NameLock {
        pub fn new(dir: &Dir, (_, name): (Identity, u32)) -> io::Result<Self> {
            let folder = openat(dir, ".", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
            Ok(Self { folder, byte: (name & 0x7fff_fffe) as libc::off_t })
        }

        pub fn try_lock(&self) -> io::Result<bool> {
            self.control(libc::F_OFD_SETLK, libc::F_RDLCK, self.byte)?;
            let is_mine = !self.has_others(self.byte)?;
            if !is_mine {
                self.control(libc::F_OFD_SETLK, libc::F_UNLCK, self.byte)?;
            }
            let waiting = if is_mine { libc::F_UNLCK } else { libc::F_RDLCK };
            self.control(libc::F_OFD_SETLK, waiting, self.byte + 1)?;
            Ok(is_mine)
        }

        /// Whether another process is waiting for it.
        pub fn is_wanted(&self) -> bool {
            self.has_others(self.byte + 1).unwrap_or(false)
        }

        fn has_others(&self, byte: libc::off_t) -> io::Result<bool> {
            Ok(self.control(libc::F_OFD_GETLK, libc::F_WRLCK, byte)? != libc::F_UNLCK)
        }

        fn control(&self, command: c_int, kind: c_int, byte: libc::off_t) -> io::Result<c_int> {
            // SAFETY: `flock` holds only numbers.
            let mut lock: libc::flock = unsafe { std::mem::zeroed() };
            (lock.l_type, lock.l_start, lock.l_len) = (kind as _, byte, 1);
            // SAFETY: these commands take a `flock`, and the descriptor is open.
            match unsafe { libc::fcntl(self.folder.as_raw_fd(), command, &raw mut lock) } {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(lock.l_type.into()),
            }
        }
    }

    /// Asks for a read lease, which Linux grants only while nobody has the file open for writing.
    /// After `Writers::None`, whoever opens it for writing waits until `file` is closed.
    pub fn writers(file: &File, visible: &VisibleWriters) -> Writers {
        match lease(file, libc::F_RDLCK) {
            Ok(()) => Writers::None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Writers::Some,
            Err(_) if visible.include(file).unwrap_or(false) => Writers::Some,
            Err(_) => Writers::Unknown,
        }
    }

    /// Makes whoever opens the file wait until the result is dropped. That works only for the file's
    /// owner, and while nobody else has it open.
    pub fn keep_others_out(file: &File) -> Option<impl Sized> {
        struct Lease<'a>(&'a File);
        impl Drop for Lease<'_> {
            fn drop(&mut self) {
                let _ = control(self.0, libc::F_SETLEASE, libc::F_UNLCK);
            }
        }
        lease(file, libc::F_WRLCK).ok().map(|()| Lease(file))
    }

    fn lease(file: &File, kind: c_int) -> io::Result<()> {
        // NFS and SMB refuse a lease whenever their server hasn't handed the file over.
        if os::is_remote(&fstatfs(file)?) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // The holder of a lease is sent a signal. The default, SIGIO, would end the process.
        control(file, F_SETSIG, libc::SIGURG)?;
        control(file, libc::F_SETLEASE, kind).map(drop)
    }

    /// Where there is no lease, the user's own processes can still be seen. This holds what they
    /// had open for writing at the last look.
    #[derive(Default)]
    pub struct VisibleWriters(RefCell<Option<(Instant, HashSet<PathBuf>)>>);

    impl VisibleWriters {
        fn include(&self, file: &File) -> io::Result<bool> {
            let path = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
            let mut last = self.0.borrow_mut();
            if last.as_ref().is_none_or(|(time, _)| time.elapsed() > LOOK_INTERVAL) {
                let paths = open_for_writing()?;
                *last = Some((Instant::now(), paths));
            }
            Ok(last.as_ref().is_some_and(|(_, paths)| paths.contains(&path)))
        }
    }

    fn open_for_writing() -> io::Result<HashSet<PathBuf>> {
        let processes = std::fs::read_dir("/proc")?.flatten();
        let descriptors = processes.filter_map(|process| process.path().join("fd").read_dir().ok());
        // A descriptor's link has the owner's write bit if it is open for writing.
        let writing = descriptors.flatten().flatten().filter(|descriptor| {
            descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
        });
        Ok(writing.filter_map(|descriptor| descriptor.path().read_link().ok()).collect())
    }

    /// Whether somebody has begun to open the file for writing since `writers` found none.
    pub fn has_new_writer(file: &File) -> bool {
        control(file, libc::F_GETLEASE, 0).is_ok_and(|lease| lease != libc::F_RDLCK)
    }

    fn control(file: &File, command: c_int, argument: c_int) -> io::Result<c_int> {
        // SAFETY: these commands take a number, and the descriptor is open.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
            -1 => Err(io::Error::last_os_error()),
            answer => Ok(answer),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::fs::{File, TryLockError};
    use std::io;

    use cap_std::fs::Dir;

    use super::Writers;
    use crate::capabilities::files::os::Identity;
    use crate::platform;

    /// Lock files are never deleted, so names share this many.
    const LOCK_FILES: u64 = 1 << 16;

    /// A lock on a name, as a lock on a file in the user's state folder.
    pub struct NameLock(File);

    impl NameLock {
        pub fn new(_: &Dir, ((_, folder), name): (Identity, u32)) -> io::Result<Self> {
            let locks = platform::state_folder().ok_or(io::ErrorKind::NotFound)?.join("locks");
            platform::make_private_folder(&locks)?;
            let path = locks.join(((folder ^ u64::from(name)) % LOCK_FILES).to_string());
            File::options().create(true).write(true).truncate(false).open(path).map(Self)
        }

        pub fn try_lock(&self) -> io::Result<bool> {
            match self.0.try_lock() {
                Err(TryLockError::WouldBlock) => Ok(false),
                locked => Ok(locked.map(|()| true)?),
            }
        }

        pub fn is_wanted(&self) -> bool {
            false
        }
    }

    #[derive(Default)]
    pub struct VisibleWriters(());

    pub fn writers(_: &File, _: &VisibleWriters) -> Writers {
        Writers::Unknown
    }

    pub fn keep_others_out(_: &File) -> Option<impl Sized> {
        None::<String>
    }

    pub fn has_new_writer(_: &File) -> bool {
        false
    }
}
