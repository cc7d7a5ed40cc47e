//! The log's file. It is opened by name for every line, so any way of rotating it works.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::Mutex;

/// What the disk has refused so far. No call runs until it is written, which bounds it.
static BACKLOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub fn make_room(path: &Path) -> io::Result<()> {
    let file = open(path)?;
    drain(&file, &mut BACKLOG.lock().unwrap())?;
    reserve(&file)
}

pub fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    let mut backlog = BACKLOG.lock().unwrap();
    backlog.extend(line);
    drain(&open(path)?, &mut backlog)
}

/// A single append is atomic, so the lines of several servers don't mix.
fn drain(mut file: &File, backlog: &mut Vec<u8>) -> io::Result<()> {
    while !backlog.is_empty() {
        match file.write(backlog)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            written if written < backlog.len() && take_back(file, written).is_ok() => {
                return Err(io::ErrorKind::StorageFull.into());
            }
            written => drop(backlog.drain(..written)),
        }
    }
    Ok(())
}

/// Half a line would spoil the next one, which may be another server's.
fn take_back(mut file: &File, written: usize) -> io::Result<()> {
    let end = file.stream_position()?;
    if file.metadata()?.len() != end {
        return Err(io::Error::other("another server has written since"));
    }
    file.set_len(end.saturating_sub(written as u64))
}

fn open(path: &Path) -> io::Result<File> {
    match fs::metadata(path) {
        // A pipe would block, and a device may be the protocol's own stdout.
        Ok(found) if !found.is_file() => return Err(io::Error::other("it isn't a regular file")),
        #[cfg(unix)]
        Ok(found) => close_to_others(path, &found)?,
        #[cfg(not(unix))]
        Ok(_) => {}
        Err(_) => {
            let missing = path.parent().filter(|folder| !folder.exists());
            missing.map(crate::platform::make_private_folder).transpose()?;
        }
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)
}

/// A file that only its group may also read was set up that way on purpose.
#[cfg(unix)]
fn close_to_others(path: &Path, found: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    if found.permissions().mode() & 0o007 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(0o600)).map_err(|error| {
        io::Error::other(format!("every user can open it, and that can't be changed: {error}"))
    })
}

/// Finds a full disk before the call runs, where opening the file wouldn't.
#[cfg(target_os = "linux")]
fn reserve(file: &File) -> io::Result<()> {
    use rustix::fs::{FallocateFlags, fallocate};
    use rustix::io::Errno;

    match fallocate(file, FallocateFlags::KEEP_SIZE, file.metadata()?.len(), 4096) {
        Err(error @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => Err(error.into()),
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File) -> io::Result<()> {
    Ok(())
}
