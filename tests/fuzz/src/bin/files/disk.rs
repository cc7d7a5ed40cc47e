//! One file in memory, in place of the plugin's calls to WASI.

use std::cell::RefCell;

use toolcrib_sdk::{Error, Result};

thread_local! {
    pub static FILE: RefCell<Vec<u8>> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq)]
pub struct ErrorCode;
pub struct Descriptor;
pub struct DescriptorFlags;

impl DescriptorFlags {
    pub const READ: u8 = 1;
    pub const WRITE: u8 = 2;
}

#[derive(PartialEq)]
pub enum Kind {
    Directory,
    File,
}

pub struct Stat {
    pub size: u64,
}

impl Descriptor {
    pub fn get_type(&self) -> Result<Kind, ErrorCode> {
        Ok(Kind::File)
    }

    pub fn stat(&self) -> Result<Stat, ErrorCode> {
        Ok(Stat { size: FILE.with_borrow(Vec::len) as u64 })
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {}
}

pub struct Disk {
    pub base: Descriptor,
}

impl Disk {
    pub fn for_path(_: &str) -> Result<Self> {
        Ok(Self { base: Descriptor })
    }

    pub fn open(&self, _: &str) -> Result<Descriptor> {
        Ok(Descriptor)
    }

    pub fn spelling(&self, path: &str) -> Result<String> {
        Ok(path.to_owned())
    }

    pub fn absolute(&self, path: &str) -> String {
        path.to_owned()
    }

    pub fn cannot(&self, _: &str, _: &str) -> impl Fn(ErrorCode) -> Error {
        |code| explain(code).into()
    }
}

pub fn open(_: &Descriptor, _: &str, _: u8) -> Result<Descriptor, ErrorCode> {
    Ok(Descriptor)
}

pub fn read(_: &Descriptor, offset: u64, length: usize) -> Result<Vec<u8>, ErrorCode> {
    FILE.with_borrow(|file| {
        let rest = file.get(offset as usize..).unwrap_or_default();
        Ok(rest[..length.min(rest.len())].to_vec())
    })
}

pub fn save(_: &Descriptor, _: &str, bytes: &[u8], _: bool) -> Result<(), ErrorCode> {
    FILE.set(bytes.to_vec());
    Ok(())
}

pub fn explain(_: ErrorCode) -> &'static str {
    unreachable!("memory doesn't fail")
}
