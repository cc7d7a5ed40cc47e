//! Why a file gives no text or image.

use std::fmt::Display;

use toolcrib_sdk::{Content, bail};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

pub enum Problem {
    /// The file is binary, and this says what it is. Not an error, as for any other binary file.
    Described(String),
    Damaged(String),
    Encrypted,
    /// A part unpacks to more than this many bytes.
    Bomb(u64),
    Refused(String),
}

impl<E: Display> From<E> for Problem {
    fn from(error: E) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl Problem {
    pub fn answer(self, path: &str) -> toolcrib_sdk::Result<Vec<Content>> {
        match self {
            Self::Described(_) => Ok(vec![Content::text(format!("[{path} {}]", self.words()))]),
            _ => bail!("{path} {}", self.words()),
        }
    }

    /// The rest of a sentence that starts with the file's name.
    pub fn words(self) -> String {
        match self {
            Self::Described(words) | Self::Refused(words) => words,
            Self::Damaged(cause) => {
                format!("is damaged or incomplete: {}.", cause.trim_end().trim_end_matches('.'))
            }
            Self::Encrypted => {
                "is encrypted. To read it, save a copy without its password.".to_owned()
            }
            Self::Bomb(limit) => format!(
                "looks like a decompression bomb: a part of it unpacks to over {} MiB, which is \
                 too large to read.",
                limit >> 20
            ),
        }
    }
}
