//! Gives one file another's owner, mode and extended attributes. On Linux those include its ACL.

use std::fs::File;
use std::io;

/// Fails unless all of them could be given.
#[cfg(unix)]
pub fn copy(from: &File, to: &File) -> io::Result<()> {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let (old, new) = (from.metadata()?, to.metadata()?);
    let owned = match (old.uid(), old.gid()) == (new.uid(), new.gid()) {
        true => Ok(()),
        false => fchown(to, Some(old.uid()), Some(old.gid())),
    };
    let extended = copy_extended(from, to);
    // As any write does, this drops the bits that would run new contents with the owner's rights.
    let set_group = if old.is_dir() || old.mode() & 0o010 == 0 { 0o2000 } else { 0 };
    let mode = old.mode() & (0o1777 | set_group);
    // Disks that have no modes refuse to set one.
    if to.metadata()?.mode() & 0o7777 != mode {
        to.set_permissions(Permissions::from_mode(mode))?;
    }
    owned.and(extended)
}

#[cfg(unix)]
fn copy_extended(from: &File, to: &File) -> io::Result<()> {
    use xattr::FileExt;

    /// They vouch for the old contents, and the kernel drops or renews them at a write.
    const OF_THE_CONTENTS: [&str; 3] = ["security.capability", "security.ima", "security.evm"];
    let names = |file: &File| match file.list_xattr() {
        Ok(names) => {
            Ok(names.filter(|name| !OF_THE_CONTENTS.iter().any(|it| name == it)).collect())
        }
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        Err(error) => Err(error),
    };
    let wanted = names(from)?;
    // A new file takes its folder's default ACL, which the old one may not have had.
    for name in names(to)?.iter().filter(|name| !wanted.contains(name)) {
        to.remove_xattr(name)?;
    }
    for name in &wanted {
        let value = from.get_xattr(name)?;
        if value != to.get_xattr(name)? {
            to.set_xattr(name, &value.unwrap_or_default())?;
        }
    }
    Ok(())
}

/// A file keeps its access rules here by being written in place.
#[cfg(not(unix))]
pub fn copy(_: &File, _: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn copy_time(from: &File, to: &File) -> io::Result<()> {
    to.set_modified(from.metadata()?.modified()?)
}

#[cfg(unix)]
pub fn has_acl(file: &File) -> bool {
    xattr::FileExt::get_xattr(file, "system.posix_acl_access").is_ok_and(|acl| acl.is_some())
}

#[cfg(not(unix))]
pub fn has_acl(_: &File) -> bool {
    false
}

/// Takes away the rights of others to read and write `file` that they lack for `like`.
#[cfg(unix)]
pub fn narrow(file: &File, like: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let mode = file.metadata()?.mode();
    match mode & 0o066 & !like.metadata()?.mode() {
        0 => Ok(()),
        excess => file.set_permissions(PermissionsExt::from_mode(mode & !excess)),
    }
}

#[cfg(not(unix))]
pub fn narrow(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}
