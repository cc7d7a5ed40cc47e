//! Cuts a long list in XML into its items without parsing it, so that those before a page cost little
//! more than unpacking them.

use std::io::Read;

use memchr::memmem::Finder;

use crate::office::xml::{self, Element, MAX_TREE_BYTES};
use crate::problem::{Problem, Result};

const BLOCK: usize = 64 * 1024;

/// Visits the bytes up to the end of each element called `name`, for as long as `visit` gives true.
pub fn each(
    input: &mut dyn Read,
    name: &str,
    visit: &mut dyn FnMut(&[u8]) -> Result<bool>,
) -> Result<()> {
    let finder = Finder::new(name);
    let (mut buffer, mut searched) = (Vec::new(), 0);
    loop {
        if buffer.len() > MAX_TREE_BYTES {
            return Err(Problem::Bomb(MAX_TREE_BYTES as u64));
        }
        let old_length = buffer.len();
        buffer.resize(old_length + BLOCK, 0);
        let added = input.read(&mut buffer[old_length..])?;
        buffer.truncate(old_length + added);
        if added == 0 {
            return Ok(());
        }
        // A tag that is cut in two waits for the next block.
        let Some(last) = memchr::memrchr(b'>', &buffer[old_length..]) else { continue };
        let (whole, mut start) = (old_length + last + 1, 0);
        for at in finder.find_iter(&buffer[searched..whole]).map(|at| searched + at) {
            if let Some(length) = closing_length(&buffer[..at], &buffer[at + name.len()..whole]) {
                let end = at + name.len() + length;
                if !visit(&buffer[start..end])? {
                    return Ok(());
                }
                start = end;
            }
        }
        buffer.drain(..start);
        searched = whole - start;
    }
}

/// If the name between these is that of `</name>` or `<name/>`, how much of `after` the tag takes.
fn closing_length(before: &[u8], after: &[u8]) -> Option<usize> {
    let end = [&b">"[..], b"/>", b" />"].into_iter().find(|end| after.starts_with(end))?;
    let opening: &[u8] = if end == b">" { b"</" } else { b"<" };
    without_prefix(before).ends_with(opening).then_some(end.len())
}

/// Takes a prefix such as `x:` off the end.
fn without_prefix(bytes: &[u8]) -> &[u8] {
    let Some(bytes) = bytes.strip_suffix(b":") else { return bytes };
    &bytes[..bytes.iter().rposition(|byte| !byte.is_ascii_alphanumeric()).map_or(0, |at| at + 1)]
}

/// Whether a row has a cell with a value, a string or a formula, and not just with a format.
pub fn has_value(row: &[u8]) -> bool {
    memchr::memchr_iter(b'>', row).any(|end| {
        let names = [&b"v"[..], b"is", b"f"].into_iter();
        names
            .filter_map(|name| row[..end].strip_suffix(name))
            .any(|it| without_prefix(it).ends_with(b"</"))
    })
}

/// The elements called `name` in what `each` gave.
pub fn parse(mut record: &[u8], name: &str) -> Result<Vec<Element>> {
    let mut elements = Vec::new();
    xml::each(&mut record, &[name], &mut |element| {
        elements.push(element);
        Ok(true)
    })?;
    Ok(elements)
}
