//! Word documents: the body, then notes and comments, then headers and footers.

use std::collections::BTreeSet;

use toolcrib_sdk::Content;

use super::lists::Lists;
use super::package::{Package, Relations};
use super::prose::Prose;
use crate::lines::Lines;
use crate::paging::{self, Document, Request};
use crate::problem::Result;

/// The kind of part, its elements, and how the body refers to one.
const NOTES: [(&str, &str, &str); 3] = [
    ("footnotes", "footnote", ""),
    ("endnotes", "endnote", "end"),
    ("comments", "comment", "comment"),
];

struct Word<'a> {
    main: &'a str,
    relations: Relations,
    prose: Prose<'a>,
}

pub fn read(package: &Package, main: &str, request: &Request) -> Result<Vec<Content>> {
    let relations = package.relations(main)?;
    let lists = Lists::of(package, &relations)?;
    let prose = Prose::new(package, Relations::default(), lists);
    paging::read(&mut Word { main, relations, prose }, request)
}

impl Document for Word<'_> {
    // The file doesn't say where its pages end.
    fn parts(&self) -> (&'static str, usize) {
        ("part", 1)
    }

    fn write(&mut self, _: usize, lines: &mut Lines) -> Result<()> {
        let Self { main, relations, prose } = self;
        let package = prose.package;
        prose.lists.restart();
        prose.relations = package.relations(main)?;
        package.each(main, &["p", "tr"], &mut |element| {
            let text = prose.text(&element)?;
            if !text.is_empty() {
                lines.push(&text);
            }
            Ok(!lines.is_full())
        })?;
        for (kind, name, mark) in NOTES {
            let part = relations.first(kind).filter(|part| !lines.is_full() && package.has(part));
            let Some(part) = part else { continue };
            prose.relations = package.relations(part)?;
            package.each(part, &[name], &mut |note| {
                let (id, text) = (note.get("id").unwrap_or_default(), prose.text(&note)?);
                let author = note.get("author").map(|it| format!("{it}: ")).unwrap_or_default();
                if !text.is_empty() {
                    lines.push(&format!("[^{mark}{id}]: {author}{}", text.trim_start()));
                }
                Ok(!lines.is_full())
            })?;
        }
        let mut seen = BTreeSet::new();
        for (kind, name, label) in [("header", "hdr", "Header"), ("footer", "ftr", "Footer")] {
            for part in relations.of_kind(kind) {
                prose.relations = package.relations(part)?;
                for element in package.all(Some(part), &[name])? {
                    let text = prose.text(&element)?;
                    if !text.is_empty() && seen.insert(text.clone()) {
                        lines.push(&format!("[{label}] {text}"));
                    }
                }
            }
        }
        Ok(())
    }
}
