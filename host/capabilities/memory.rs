//! The memory cap, counted over all of an instance's memories and tables.

use wasmtime::{ResourceLimiter, Result};

pub struct Allowance {
    bytes_left: u64,
}

#[derive(Debug)]
pub struct OutOfMemory;

impl std::fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("out of memory")
    }
}

impl std::error::Error for OutOfMemory {}

impl Allowance {
    pub fn new(bytes: u64) -> Self {
        Self { bytes_left: bytes }
    }

    /// Traps rather than refuses, so that the error says what happened in every language.
    fn spend(&mut self, bytes: usize) -> Result<bool> {
        self.bytes_left = self.bytes_left.checked_sub(bytes as u64).ok_or(OutOfMemory)?;
        Ok(true)
    }
}

impl ResourceLimiter for Allowance {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.spend(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.spend((desired - current).saturating_mul(size_of::<usize>()))
    }
}
