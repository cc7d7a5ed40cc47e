//! A gzip file's contents at any offset, in bounded memory. Going far back means starting again.

use std::collections::VecDeque;

use zlib_rs::{Inflate, InflateFlush, Status};

use super::{BLOCK, Fault, Outcome};
use crate::disk::{self, Descriptor};
use crate::keys::{HEADER_BYTES, holds_key, is_key_file};

pub const MAGIC: &[u8] = b"\x1f\x8b\x08";
/// This much of the latest text can be read again at no cost.
pub const KEPT_BYTES: usize = 2 << 20;

/// Logs pack to a tenth or a twentieth. Text is a bomb once it is past both of these.
const BOMB_BYTES: u64 = 2 << 30;
const BOMB_RATIO: u64 = 100;
pub const BOMB: &str = "it unpacks to over 2 GiB and over 100 times its size, as a decompression \
                        bomb does. Only its start can be read";

pub struct Gzip {
    /// `None` between members.
    member: Option<Inflate>,
    /// Packed bytes from `packed_offset` on, of which `used` have been unpacked.
    packed: Vec<u8>,
    packed_offset: u64,
    used: usize,
    /// The latest blocks. All but the file's last are whole.
    blocks: VecDeque<Vec<u8>>,
    first_block: u64,
    has_ended: bool,
    pub damage: Option<&'static str>,
}

impl Gzip {
    pub fn new() -> Self {
        Self {
            member: None,
            packed: Vec::new(),
            packed_offset: 0,
            used: 0,
            blocks: VecDeque::new(),
            first_block: 0,
            has_ended: false,
            damage: None,
        }
    }

    pub fn read(&mut self, file: &Descriptor, offset: u64, length: usize) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            let block = self.block(file, at / BLOCK as u64)?;
            let Some(rest @ [_, ..]) = block.get((at % BLOCK as u64) as usize..) else { break };
            bytes.extend_from_slice(&rest[..rest.len().min(length - bytes.len())]);
        }
        Ok(bytes)
    }

    fn block(&mut self, file: &Descriptor, index: u64) -> Outcome<&[u8]> {
        if index < self.first_block {
            *self = Self::new();
        }
        while self.first_block + self.blocks.len() as u64 <= index && !self.has_ended {
            let block = self.unpack(file)?;
            self.screen(&block)?;
            self.blocks.push_back(block);
            if self.blocks.len() > KEPT_BYTES / BLOCK + 1 {
                self.blocks.pop_front();
                self.first_block += 1;
            }
            let packed_length = self.packed_offset + self.used as u64;
            if self.first_block * BLOCK as u64 > BOMB_BYTES.max(BOMB_RATIO * packed_length) {
                return Err(Fault::Bomb);
            }
        }
        let place = usize::try_from(index - self.first_block).ok();
        Ok(place.and_then(|place| self.blocks.get(place)).map_or(&[], Vec::as_slice))
    }

    /// The host keeps private keys from plugins, but it sees only the packed bytes.
    fn screen(&self, block: &[u8]) -> Outcome<()> {
        let starts_with_key = match self.blocks.back() {
            None => is_key_file(block),
            Some(previous) => {
                let start = &block[..block.len().min(HEADER_BYTES)];
                holds_key(&[&previous[BLOCK - HEADER_BYTES..], start].concat())
            }
        };
        if starts_with_key || holds_key(block) { Err(Fault::HoldsKey) } else { Ok(()) }
    }

    fn unpack(&mut self, file: &Descriptor) -> Outcome<Vec<u8>> {
        let (mut block, mut filled) = (vec![0; BLOCK], 0);
        while filled < BLOCK && !self.has_ended {
            if self.used == self.packed.len() {
                self.packed_offset += std::mem::take(&mut self.used) as u64;
                self.packed = disk::read(file, self.packed_offset, BLOCK).map_err(Fault::Io)?;
            }
            let packed = &self.packed[self.used..];
            // Tapes and some tools pad a file with zeros.
            if self.member.is_none() && packed.first().is_none_or(|&byte| byte == 0) {
                self.has_ended = packed.is_empty();
                self.used += packed.iter().take_while(|&&byte| byte == 0).count();
                continue;
            }
            // 16 asks for a gzip header, and 15 for the largest window.
            let member = self.member.get_or_insert_with(|| Inflate::new(true, 16 + 15));
            let (read, written) = (member.total_in(), member.total_out());
            let status = member.decompress(packed, &mut block[filled..], InflateFlush::NoFlush);
            let written = (member.total_out() - written) as usize;
            self.used += (member.total_in() - read) as usize;
            filled += written;
            match status {
                Ok(Status::StreamEnd) => self.member = None,
                Ok(_) if packed.is_empty() && written == 0 => self.damage = Some("cut short"),
                Ok(_) => {}
                Err(_) => self.damage = Some("damaged"),
            }
            self.has_ended = self.damage.is_some();
        }
        block.truncate(filled);
        Ok(block)
    }
}
