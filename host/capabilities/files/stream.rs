//! An open file: reading and writing it, within the call's budget.

use std::fs::File;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::DescriptorFlags;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::entry::Entry;
use super::error::{Error, ErrorCode, Result};
use super::rules::Verdict;
use super::saving::{Saver, Totals, Write, Writer};
use super::secrets::Screen;
use super::{Grant, os};

const MAX_OPEN: usize = 128;
const MAX_WRITTEN_BYTES: u64 = 1 << 30;
/// What a new name counts as, so that empty files can't fill a disk either.
const ENTRY_BYTES: u64 = 4096;
/// The most that one read or write moves.
const MAX_TRANSFER_BYTES: usize = 1 << 20;

/// What one call has open, and has written.
#[derive(Default)]
pub struct Budget {
    open: AtomicUsize,
    written: AtomicU64,
}

/// Counts as one open file until it is dropped.
pub struct OpenPermit(Arc<Budget>);

impl Budget {
    pub fn permit(self: &Arc<Self>) -> Result<OpenPermit> {
        let permit = OpenPermit(self.clone());
        if self.open.fetch_add(1, Relaxed) >= MAX_OPEN {
            let denial = format!("One call may hold {MAX_OPEN} files open. Close some first.");
            return Err(Error::denied(ErrorCode::Quota, denial));
        }
        Ok(permit)
    }

    pub fn spend_on_entry(&self) -> Result<()> {
        self.spend(ENTRY_BYTES)
    }

    /// A copy is of what exists, so one that begins within the limit may end past it.
    pub fn spend_on_copy(&self, totals: Totals) -> Result<()> {
        self.spend_on_entry()?;
        self.written.fetch_add(totals.bytes + totals.entries() * ENTRY_BYTES, Relaxed);
        Ok(())
    }

    fn spend(&self, bytes: u64) -> Result<()> {
        let add = |written: u64| written.checked_add(bytes).filter(|&sum| sum <= MAX_WRITTEN_BYTES);
        self.written.fetch_update(Relaxed, Relaxed, add).map(drop).map_err(|_| {
            let gib = MAX_WRITTEN_BYTES >> 30;
            let denial = format!("One call may write {gib} GiB. Split the work over several.");
            Error::denied(ErrorCode::Quota, denial)
        })
    }
}

impl Drop for OpenPermit {
    fn drop(&mut self) {
        self.0.open.fetch_sub(1, Relaxed);
    }
}

pub struct OpenFile {
    pub file: File,
    pub flags: DescriptorFlags,
    pub size_at_open: u64,
    pub entry: Entry,
    pub verdict: Verdict,
    /// Unless the file is revealed. The grant words the refusal.
    pub screen: Option<(Mutex<Screen>, Arc<Grant>)>,
    /// If it was opened for writing.
    pub writer: Option<(Arc<Mutex<Saver>>, Mutex<Writer>)>,
    pub permit: OpenPermit,
}

impl OpenFile {
    /// The bytes, and whether they reach the end of the file.
    pub fn read(&self, length: u64, offset: u64) -> Result<(Vec<u8>, bool)> {
        self.require(DescriptorFlags::READ)?;
        // Asking for a little more than is expected finds the end without a second read.
        let expected = self.size_at_open.saturating_sub(offset).saturating_add(4096);
        let room = length.min(expected).min(MAX_TRANSFER_BYTES as u64) as usize;
        let bytes = match &self.screen {
            Some((screen, grant)) => {
                let screened = screen.lock().unwrap().read(&self.file, offset, room)?;
                screened.ok_or_else(|| grant.holds_key(&self.entry.path))?
            }
            None => os::read(&self.file, offset, room)?,
        };
        let count = bytes.len();
        Ok((bytes, count < room && (count == 0 || offset + count as u64 == self.size_at_open)))
    }

    /// With no offset, appends.
    pub fn write(&self, bytes: &[u8], offset: Option<u64>) -> Result<()> {
        self.require(DescriptorFlags::WRITE)?;
        self.permit.0.spend(bytes.len() as u64)?;
        let Some(offset) = offset else { return self.change(Write::Append(bytes)) };
        self.spend_on_growth(offset)?;
        self.spare_keys(offset, bytes.len())?;
        self.change(Write::At(offset, bytes))
    }

    pub fn set_size(&self, size: u64) -> Result<()> {
        self.require(DescriptorFlags::WRITE)?;
        self.spend_on_growth(size)?;
        self.spare_keys(size, 1)?;
        self.change(Write::Resize(size))
    }

    pub fn change(&self, write: Write) -> Result<()> {
        let (saver, writer) = self.writer.as_ref().ok_or(ErrorCode::BadDescriptor)?;
        saver.lock().unwrap().write(&mut writer.lock().unwrap(), &self.file, write)
    }

    /// With its first line overwritten, a key would no longer be recognized.
    fn spare_keys(&self, offset: u64, length: usize) -> Result<()> {
        let Some((screen, grant)) = &self.screen else { return Ok(()) };
        let range = offset..offset.saturating_add(length as u64).min(self.size_at_open);
        match screen.lock().unwrap().is_clean(&self.file, range)? {
            true => Ok(()),
            false => Err(grant.holds_key(&self.entry.path)),
        }
    }

    /// A gap takes room on disks that have no sparse files.
    fn spend_on_growth(&self, size: u64) -> Result<()> {
        self.permit.0.spend(size.saturating_sub(self.file.metadata()?.len()))
    }

    pub fn require(&self, flag: DescriptorFlags) -> Result<()> {
        if self.flags.contains(flag) { Ok(()) } else { Err(ErrorCode::BadDescriptor.into()) }
    }
}

/// Always ready: a call that holds a folder has a thread of its own to block.
pub struct Stream {
    pub file: Arc<OpenFile>,
    /// `None` appends.
    pub offset: Option<u64>,
}

impl Stream {
    fn advance(&mut self, count: usize) {
        self.offset = self.offset.map(|offset| offset.saturating_add(count as u64));
    }
}

fn failed(error: Error) -> StreamError {
    StreamError::LastOperationFailed(error.into())
}

#[async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl InputStream for Stream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let (bytes, ended) =
            self.file.read(size as u64, self.offset.unwrap_or(0)).map_err(failed)?;
        self.advance(bytes.len());
        if ended && bytes.is_empty() { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write(&bytes, self.offset).map_err(failed)?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_TRANSFER_BYTES)
    }
}
