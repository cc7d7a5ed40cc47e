//! `cat` on documents and images. The second suite tries files from real writers.

mod build;
mod images;
mod notebooks;
mod office;
mod pdf;

use super::Project;
use crate::assert_contains;
use crate::harness::json;

fn cursor_in(page: &str) -> &str {
    page.rsplit_once("[Stopped ").unwrap().1.split('"').nth(1).unwrap()
}

#[test]
fn a_document_takes_offsets_and_limits_in_lines() {
    let mut project = Project::new();
    project.put("a", build::pdf_of_lines(&[&["one", "two"], &["three"], &["four"]]));
    let mut cat = |mut arguments: crate::harness::Value| {
        arguments["path"] = "a".into();
        project.fs("cat", arguments)
    };
    let whole = "[Page 1 of 3]\none\ntwo\n[Page 2 of 3]\nthree\n[Page 3 of 3]\nfour\n";
    assert_eq!(
        cat(json!({ "offset": 0, "limit": 0, "cursor": "", "encoding": "utf-8" })).ok(),
        whole
    );
    assert_eq!(cat(json!({ "offset": -99 })).ok(), whole);
    for offset in [5, -3] {
        assert_eq!(cat(json!({ "offset": offset })).ok(), "three\n[Page 3 of 3]\nfour\n");
    }
    let page = cat(json!({ "offset": 2, "limit": 2 })).ok();
    assert!(page.starts_with("one\ntwo\n\n[Stopped before line 4, in page 2 of 3."), "{page}");
    assert_contains!(cat(json!({ "offset": 8 })).err(), "past the end", "7 lines");
    assert_eq!(cat(json!({ "cursor": "Page 3" })).ok(), "[Page 3 of 3]\nfour\n");
    assert_eq!(
        cat(json!({ "cursor": "page 3", "numbers": true })).ok(),
        "6\t[Page 3 of 3]\n7\tfour\n"
    );
    assert!(cat(json!({ "cursor": "page 2", "offset": -1 })).ok().starts_with("three\n"));
    assert_contains!(cat(json!({ "cursor": "page 4" })).err(), "has 3 pages");
}

#[test]
fn a_cursor_is_refused_once_the_document_has_changed() {
    let mut project = Project::new();
    let save = |project: &Project, lines: &[&str]| {
        let file = std::fs::File::open(project.put("a", build::pdf_of_lines(&[lines]))).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    save(&project, &["one", "two"]);
    let page = project.fs("cat", json!({ "path": "a", "limit": 2 })).ok();
    let resume = json!({ "path": "a", "cursor": cursor_in(&page) });
    assert_eq!(project.fs("cat", resume.clone()).ok(), "two\n");
    save(&project, &["zero", "one", "two"]);
    assert_contains!(project.fs("cat", resume).err(), "has changed", "offset=3");
}

#[test]
fn a_private_key_in_a_document_is_not_shown() {
    let mut project = Project::new();
    // An escape keeps the key from the host, as compression does in a real file.
    let key = super::private_key("Secret").replace("KEY", r"\113EY");
    project.put("a", build::pdf_of_lines(&[&key.lines().collect::<Vec<_>>(), &["after"]]));
    for offset in [1, 3] {
        let reply = project.fs("cat", json!({ "path": "a", "offset": offset }));
        assert_contains!(reply.err(), "holds a private key, so page 1 isn't shown");
    }
    assert_contains!(project.fs("cat", json!({ "path": "a", "cursor": "page 2" })).ok(), "after");
}

#[test]
fn files_that_only_resemble_documents_are_left_as_they_are() {
    let mut project = Project::new();
    for (name, text) in [("a.pdf", "not yet\n"), ("a.docx", "PK\n"), ("b", "BM is %PDF-1.7\n")] {
        project.put(name, text);
        assert_eq!(project.cat(name).ok(), text);
    }
    project.put("a.zip", build::zip(&[("notes.txt", "hello")]));
    assert_contains!(project.cat("a.zip").ok(), "binary file", "application/zip");
}
