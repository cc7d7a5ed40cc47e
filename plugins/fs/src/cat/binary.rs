//! Files that aren't text: images and audio are returned, and the rest described.

use toolcrib_sdk::{Content, Result};

use super::File;
use crate::text::NUL_ADVICE;

/// As base64, this stays under the 5 MB that model APIs take.
const MAX_MEDIA_BYTES: u64 = 3_500_000;
/// One image in any other format makes those APIs refuse the whole conversation.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub fn is_known(head: &[u8]) -> bool {
    infer::get(head).is_some_and(|kind| kind.matcher_type() != infer::MatcherType::Text)
}

pub(super) fn show(file: &File) -> Result<Content> {
    let describe = |what: &str| {
        Ok(Content::text(format!("[{} is a binary file of {} bytes{what}]", file.path, file.size)))
    };
    let mime_type = match infer::get(&file.head).map(|kind| kind.mime_type()) {
        Some("audio/x-wav") => "audio/wav",
        Some("audio/x-flac") => "audio/flac",
        Some(mime_type) => mime_type,
        None => return describe(&format!(". {NUL_ADVICE}")),
    };
    let content = match mime_type {
        _ if IMAGE_TYPES.contains(&mime_type) => Content::image,
        _ if mime_type.starts_with("audio/") => Content::audio,
        _ => return describe(&format!(" ({mime_type}).")),
    };
    if file.size > MAX_MEDIA_BYTES {
        return describe(&format!(" ({mime_type}), over the limit of {MAX_MEDIA_BYTES}."));
    }
    Ok(content(&file.read(0, file.size as usize)?, mime_type))
}
