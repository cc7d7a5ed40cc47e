//! Gzipped text in `cat` and `grep`. The second suite has real compressors' files, and bombs.

use super::logs::progress_bar;
use super::{Project, private_key, utf16le};
use crate::assert_contains;
use crate::harness::json;

/// One member, in stored blocks.
fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let (text, mut packed) = (text.as_ref(), b"\x1f\x8b\x08\0\0\0\0\0\0\x03".to_vec());
    for block in text.chunks(50_000) {
        let length = block.len() as u16;
        packed.extend([&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), block].concat());
    }
    packed.extend([1, 0, 0, 0xff, 0xff]);
    packed.extend([crc32fast::hash(text), text.len() as u32].map(u32::to_le_bytes).concat());
    packed
}

fn lines(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn gzipped_text_reads_as_the_text_does() {
    let mut project = Project::new();
    let text = lines(20_000);
    let (start, end) = text.split_at(70_001);
    let members = [gzip(start), gzip(""), gzip(end), vec![0; 100]].concat();
    let windows = gzip(utf16le(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    for packed in [gzip(&text), members, windows] {
        project.put("log.gz", packed);
        assert!(project.cat_pages(json!({ "path": "log.gz" })).concat() == text);
        assert_eq!(project.tail("log.gz", 2), "line 19999\nline 20000\n");
        let mut from = |line| project.fs("cat", json!({ "path": "log.gz", "offset": line }));
        assert_eq!(from(20_000).ok(), "line 20000\n");
        assert_contains!(from(20_001).err(), "ends at line 20000");
        let found = project.all_pages("grep", json!({ "pattern": "0$" }));
        let expected = (1..=2000).map(|tens| format!("log.gz:{tens}0:line {tens}0"));
        assert_eq!(found, expected.collect::<Vec<_>>());
    }
    project.put("log.gz", gzip(""));
    assert_eq!(project.cat("log.gz").ok(), "[The file is empty.]");
    assert_eq!(project.tail("log.gz", 5), "[The file is empty.]");
}

#[test]
fn a_gzip_file_larger_than_memory_has_a_tail() {
    let mut project = Project::with("read = ['~/project']\nmemory = '16MiB'");
    let end = gzip(format!("{}\ndone", progress_bar()));
    project.put("log.gz", [gzip(lines(100_000)).repeat(20), end].concat());
    let tail = project.fs("cat", json!({ "path": "log.gz", "offset": -3, "numbers": true })).ok();
    assert_contains!(tail, "2000000\tline 100000\n2000001\t100%|", "\n2000002\tdone\n");
}

#[test]
fn a_broken_gzip_file_is_read_as_far_as_it_goes() {
    let mut project = Project::new();
    let whole = gzip("one\ntwo\nthree\n");
    let mut altered = whole.clone();
    altered[15] = b'O';
    for (packed, text, damage) in [
        (&whole[..22], "one\ntwo\n[", "cut short"),
        (&whole[..5], "[", "cut short"),
        (&altered, "One\ntwo\nthree\n\n[", "damaged"),
    ] {
        project.put("log.gz", packed);
        assert!(
            project.cat("log.gz").ok().starts_with(&format!("{text}The gzip data is {damage}"))
        );
        assert_contains!(project.grep("two"), format!("gzip data that is {damage} (log.gz)"));
    }
    assert_contains!(project.grep("two"), "log.gz:2:two");
}

#[test]
fn gzipped_binary_data_is_described() {
    let mut project = Project::new();
    project.put("a.gz", gzip([0, 1, 2, 3].repeat(100)));
    assert_contains!(project.cat("a.gz").ok(), "binary file", "application/gzip");
    assert_contains!(project.grep("x"), "1 binary (a.gz)");
}

#[test]
fn gzip_hides_no_secret_from_the_guard() {
    let mut project = Project::new();
    for path in [".netrc.gz", "secrets.yaml.gz", ".bash_history.1.gz"] {
        project.put(path, gzip("Needle"));
        assert_contains!(project.cat(path).err(), "is hidden");
    }
    // Members of 7 bytes keep the key from the host's sight, as compression does.
    let key = private_key("Needle").as_bytes().chunks(7).flat_map(gzip).collect::<Vec<_>>();
    for filler in [0, 65_536 - 20, 65_536 - 50, 200_000] {
        project.put("notes.gz", [gzip("\n".repeat(filler)), key.clone()].concat());
        let tail = project.fs("cat", json!({ "path": "notes.gz", "offset": -9 }));
        assert_contains!(tail.err(), "holds a private key");
        assert_contains!(project.grep("Needle0123456789"), "No matches", "private key (notes.gz)");
    }
}
