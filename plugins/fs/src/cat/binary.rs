//! Files that aren't text: documents and images are handed over, audio is returned, and the rest described.

use toolcrib_sdk::{Content, Result};

use super::File;
use crate::text::NUL_ADVICE;

/// As base64, this stays under the 5 MB that model APIs take.
const MAX_AUDIO_BYTES: u64 = 3_500_000;
const OFFICE_EXTENSIONS: [&str; 5] = [".docx", ".xlsx", ".xlsm", ".pptx", ".ods"];
/// One of these names is early in any Office file's archive.
const OFFICE_PARTS: [&str; 7] = [
    "[Content_Types].xml",
    "_rels/.rels",
    "docProps/",
    "word/document",
    "xl/work",
    "ppt/presentation",
    "mimetypeapplication/vnd.oasis.opendocument.spreadsheet",
];

/// Whether it is a file that `plugins/documents` reads.
pub(super) fn is_document_or_image(file: &File) -> bool {
    let (path, head) = (file.path.as_bytes(), &file.head[..]);
    let is_named = |end: &str| {
        path[path.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes())
    };
    let holds = |bytes, text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    match head {
        [] => false,
        [b'%', b'P', b'D', b'F', b'-', ..]
        | [0xd0, 0xcf, 0x11, 0xe0, ..]
        | [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..]
        | [0xff, 0xd8, 0xff, ..]
        | [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..]
        | [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => true,
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => head.contains(&0),
        [b'P', b'K', 3, 4, ..] => {
            OFFICE_EXTENSIONS.into_iter().any(is_named)
                || OFFICE_PARTS.iter().any(|part| holds(head, part))
        }
        // A PDF may have other bytes before its header.
        _ => {
            is_named(".ipynb") || is_named(".pdf") && holds(&head[..head.len().min(1024)], "%PDF-")
        }
    }
}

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
    if !mime_type.starts_with("audio/") {
        return describe(&format!(" ({mime_type})."));
    }
    if file.size > MAX_AUDIO_BYTES {
        return describe(&format!(" ({mime_type}), over the limit of {MAX_AUDIO_BYTES}."));
    }
    Ok(Content::audio(&file.read(0, file.size as usize)?, mime_type))
}
