//! Word, Excel and PowerPoint files: telling which one a file is, by what it holds.

mod charts;
mod lists;
pub mod package;
mod prose;
mod slides;
mod word;
pub mod xml;

use toolcrib_sdk::Content;

use self::package::Package;
use crate::paging::Request;
use crate::problem::{Problem, Result};
use crate::sheets;
use crate::source::Source;

pub fn read_package(source: Source, request: &Request) -> Result<Vec<Content>> {
    let package = Package::open(source.clone())?;
    let relations = package.relations("")?;
    let usual = ["word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"];
    let main = relations.first("officeDocument").or(usual.into_iter().find(|it| package.has(it)));
    let is = |folder, name| main.filter(|main| main.starts_with(folder) || main.contains(name));
    if is("xl/", "workbook").is_some_and(|main| main.ends_with(".bin")) {
        sheets::read_xlsb(source, &package, request)
    } else if let Some(main) = is("xl/", "workbook") {
        sheets::read_xlsx(&package, main, request)
    } else if let Some(main) = is("ppt/", "presentation") {
        slides::read(&package, main, request)
    } else if let Some(main) = main.filter(|it| it.starts_with("word/") || *it == "document.xml") {
        word::read(&package, main, request)
    } else if package.has("content.xml") && package.has("mimetype") {
        sheets::read_ods(source, &package, request)
    } else {
        Err(Problem::Described(format!(
            "is a binary file of {} bytes (application/zip).",
            source.size
        )))
    }
}

/// The container of Office's formats from before 2007, and of today's once they are encrypted.
pub fn read_compound_file(source: Source, request: &Request) -> Result<Vec<Content>> {
    let file = cfb::CompoundFile::open(source.clone());
    let has = |stream| file.as_ref().is_ok_and(|file| file.exists(stream));
    let old = |program, extension| {
        Err(Problem::Described(format!(
            "is a binary file in the format of {program} 97-2003, which can't be read. Save it as \
             {extension} or PDF."
        )))
    };
    if has("EncryptedPackage") {
        Err(Problem::Encrypted)
    } else if has("WordDocument") {
        old("Word", ".docx")
    } else if has("PowerPoint Document") {
        old("PowerPoint", ".pptx")
    } else if has("Workbook") || has("Book") || file.is_err() {
        sheets::read_xls(source, request)
    } else {
        let size = source.size;
        Err(Problem::Described(format!(
            "is a binary file of {size} bytes (application/x-ole-storage)."
        )))
    }
}
