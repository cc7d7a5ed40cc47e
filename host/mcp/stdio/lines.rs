//! Splits the input into lines of bounded length.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::streams::Input;
use crate::mcp::wire::MAX_MESSAGE_BYTES;

pub enum Line {
    Whole(Vec<u8>),
    /// Given as soon as the limit is passed. The rest of that line is skipped.
    TooLong,
}

pub struct Lines {
    input: BufReader<Input>,
    partial: Vec<u8>,
    skipping: bool,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            partial: Vec::new(),
            skipping: false,
        }
    }

    /// `None` at the end of input. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let room = (MAX_MESSAGE_BYTES + 1).saturating_sub(self.partial.len()) as u64;
            // A read error, such as a terminal's hang-up, is the end of input too.
            let _ = (&mut self.input).take(room).read_until(b'\n', &mut self.partial).await;
            let line = std::mem::take(&mut self.partial);
            if line.is_empty() {
                return None;
            }
            let unfinished = line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n");
            if !std::mem::replace(&mut self.skipping, unfinished) {
                return Some(if unfinished { Line::TooLong } else { Line::Whole(line) });
            }
        }
    }
}
