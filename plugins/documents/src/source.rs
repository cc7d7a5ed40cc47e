//! The open file, as the `Read` and `Seek` that parsers take.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom};
use std::rc::Rc;

use crate::disk::{self, Descriptor, Disk};
use crate::problem::{Problem, Result};

const BLOCK: usize = 64 * 1024;
/// For formats whose parsers need the whole file. The rest of a call's 256 MiB is for parsing.
const MAX_WHOLE_BYTES: u64 = 200 << 20;

/// Each clone has a position of its own.
#[derive(Clone)]
pub struct Source {
    descriptor: Rc<Descriptor>,
    pub size: u64,
    /// Changes when the file does.
    pub version: u16,
    position: u64,
    block: Rc<Vec<u8>>,
    block_start: u64,
}

impl Source {
    pub fn open(path: &str) -> toolcrib_sdk::Result<Self> {
        let disk = Disk::for_path(path)?;
        let descriptor = disk.open(path)?;
        let stat = descriptor.stat().map_err(disk.cannot("read", path))?;
        let modified = stat.data_modification_timestamp.map(|it| (it.seconds, it.nanoseconds));
        let mut hasher = DefaultHasher::new();
        (stat.size, modified).hash(&mut hasher);
        Ok(Self {
            descriptor: Rc::new(descriptor),
            size: stat.size,
            version: hasher.finish() as u16,
            position: 0,
            block: Rc::default(),
            block_start: 0,
        })
    }

    pub fn head(&mut self) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.take(32).read_to_end(&mut head)?;
        self.rewind()?;
        Ok(head)
    }

    pub fn all(mut self) -> Result<Vec<u8>> {
        self.check_size(MAX_WHOLE_BYTES)?;
        let mut bytes = vec![0; self.size as usize];
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn check_size(&self, limit: u64) -> Result<()> {
        if self.size <= limit {
            return Ok(());
        }
        let (size, limit) = (self.size, limit >> 20);
        Err(Problem::Refused(format!("has {size} bytes, over its format's limit of {limit} MiB.")))
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let held = self.block_start..self.block_start + self.block.len() as u64;
        if !held.contains(&self.position) {
            let block = disk::read(&self.descriptor, self.position, BLOCK);
            self.block = Rc::new(block.map_err(|code| io::Error::other(disk::explain(code)))?);
            self.block_start = self.position;
        }
        let length = (&self.block[(self.position - self.block_start) as usize..]).read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
