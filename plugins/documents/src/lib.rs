//! The part of `fs__cat` that reads documents and images.
//!
//! It is a component of its own inside `fs.wasm`, compiled when `fs` first hands a call over to it.

mod cursor;
mod lines;
mod notebook;
mod office;
mod paging;
mod pdf;
mod picture;
mod problem;
mod sheets;
mod source;
mod symbols;

#[path = "../../fs/src"]
#[allow(dead_code, unused_imports, reason = "`fs` uses the rest")]
mod fs {
    pub mod disk;
    pub mod hidden;
    #[path = "../../../host/capabilities/files/secrets/keys.rs"]
    pub mod keys;
    pub mod names;
    pub mod page;
}

use toolcrib_sdk::{Content, tool};

use crate::fs::{disk, hidden, keys, names, page};
use crate::paging::Request;
use crate::problem::Result;
use crate::source::Source;

toolcrib_sdk::plugin!(cat; needs: { read: true });

/// Read a document or an image.
#[tool(read_only, requires = "read")]
fn cat(
    path: String,
    offset: Option<i64>,
    limit: Option<usize>,
    encoding: Option<String>,
    cursor: Option<String>,
    numbers: Option<bool>,
) -> toolcrib_sdk::Result<Vec<Content>> {
    // These formats state their own encodings.
    drop(encoding);
    let source = Source::open(&path)?;
    let request = Request {
        offset: offset.filter(|&offset| offset != 0).unwrap_or(1),
        limit: limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX),
        cursor: cursor.as_deref().map(str::trim).filter(|it| !matches!(*it, "" | "0" | "false")),
        numbers: numbers.unwrap_or(false),
        version: source.version,
    };
    read(source, &path, &request).or_else(|problem| problem.answer(&path))
}

fn read(mut source: Source, path: &str, request: &Request) -> Result<Vec<Content>> {
    let head = source.head()?;
    if head.starts_with(b"PK") {
        office::read_package(source, request)
    } else if head.starts_with(b"\xd0\xcf\x11\xe0") {
        office::read_compound_file(source, request)
    } else if picture::is_one(&head) {
        picture::read(&source.all()?, path)
    } else if path.to_lowercase().ends_with(".ipynb") && !head.starts_with(b"%PDF-") {
        notebook::read(&source.all()?, request)
    } else {
        pdf::read(source.all()?, request)
    }
}
