//! `write`.

use toolcrib_sdk::{Result, bail, tool};
use wasip2::filesystem::types::filesystem_error_code;
use wasip2::io::streams::StreamError;

use crate::disk::{self, Descriptor, DescriptorFlags, Disk, ErrorCode};
use crate::save::{save, with_parents};
use crate::text::Format;
use crate::{overwrite, page, text};

/// The most that the host takes in one write.
const MAX_WRITE_BYTES: usize = 1 << 20;

/// Create a text file, and any missing folders above it. Fails if the file exists, unless overwrite or append is true. To change part of a file, use the edit tool.
#[tool(requires = "write")]
pub fn write(
    /// The file: absolute, or relative to the first granted folder.
    path: String,
    /// The text to write.
    content: String,
    /// Replace the file if it exists. It keeps its encoding and line endings.
    overwrite: Option<bool>,
    /// Add content to the end of the file.
    append: Option<bool>,
    /// Only if the file isn't UTF-8, e.g. shift_jis.
    encoding: Option<String>,
    /// Only to change a file's line endings or encoding: store content exactly as given.
    convert: Option<bool>,
) -> Result<String> {
    if matches!(path.rsplit('/').next(), Some("" | "." | "..")) {
        bail!("`path` must end in a file's name, not in a folder.");
    }
    if overwrite == Some(true) && append == Some(true) {
        bail!("Pass overwrite=true or append=true, not both.");
    }
    let disk = Disk::for_path(&path)?;
    let may_exist = overwrite == Some(true) || append == Some(true);
    let path = if may_exist { disk.spelling(&path)? } else { disk.new_spelling(&path)? };
    let cannot = disk.cannot("write", &path);
    // Opening it asks the host and the file's mode for leave, before any folder is made.
    let old = match disk::open(&disk.base, &path, DescriptorFlags::READ | DescriptorFlags::WRITE) {
        Err(ErrorCode::NoEntry) => None,
        Ok(file) if append == Some(true) => {
            return append_to(
                &disk,
                &path,
                &file,
                &content,
                encoding.as_deref(),
                convert == Some(true),
            );
        }
        Ok(_) if overwrite != Some(true) => {
            bail!(
                "{path} already exists. Pass overwrite=true to replace it, append=true to add to it, or use `edit`."
            );
        }
        file => {
            let sample = file.and_then(|file| disk::read(&file, 0, overwrite::SAMPLE_BYTES));
            Some(sample.map_err(&cannot)?)
        }
    };
    let model = old.as_deref().filter(|_| convert != Some(true));
    let model = model.unwrap_or(text::mark_named(encoding.as_deref()));
    let encoding = text::encoding_named(encoding.as_deref())?;
    let (bytes, kept) = overwrite::encode(&path, &content, model, encoding)?;
    with_parents(&disk.base, &path, &cannot, || {
        save(&disk.base, &path, &bytes, old.is_some()).map_err(&cannot)
    })?;
    let verb = if old.is_some() { "Replaced" } else { "Created" };
    Ok(format!("{verb} {}.", describe(&disk, &path, &bytes, &kept)))
}

/// Writes only the new bytes, whatever the size of the file.
fn append_to(
    disk: &Disk,
    path: &str,
    file: &Descriptor,
    content: &str,
    encoding: Option<&str>,
    converts: bool,
) -> Result<String> {
    let cannot = disk.cannot("append to", path);
    let head = disk::read(file, 0, overwrite::SAMPLE_BYTES).map_err(&cannot)?;
    let format = Format::of(&head, text::encoding_named(encoding)?);
    let is_named = text::given(encoding).is_some();
    let (bytes, kept) =
        overwrite::encode_addition(path, content, &head, format, is_named, converts)?;
    let size = file.stat().map_err(&cannot)?.size;
    let unit = format.newline().len();
    let last = disk::read(file, size.saturating_sub(unit as u64), unit).map_err(&cannot)?;
    let ends_line = size == format.bom_length as u64
        || matches!(format.decode(&last).as_deref(), Some("\n" | "\r"));
    let stream = file.append_via_stream().map_err(&cannot)?;
    for part in bytes.chunks(MAX_WRITE_BYTES) {
        stream
            .check_write()
            .and_then(|_| stream.write(part))
            .map_err(|error| cannot(code_of(error)))?;
    }
    let joins = !ends_line && !content.is_empty() && !content.starts_with(['\n', '\r']);
    let warning = if joins {
        " Its last line had no line break, so the text continues that line."
    } else {
        ""
    };
    Ok(format!("Appended to {}.{warning}", describe(disk, path, &bytes, &kept)))
}

fn code_of(error: StreamError) -> ErrorCode {
    match error {
        StreamError::LastOperationFailed(error) => filesystem_error_code(&error),
        StreamError::Closed => None,
    }
    .unwrap_or(ErrorCode::Io)
}

fn describe(disk: &Disk, path: &str, bytes: &[u8], kept: &[&str]) -> String {
    let form = if kept.is_empty() { String::new() } else { format!(", with {}", kept.join(", ")) };
    format!("{} ({}{form})", page::one_line(&disk.absolute(path)), page::count(bytes.len(), "byte"))
}
