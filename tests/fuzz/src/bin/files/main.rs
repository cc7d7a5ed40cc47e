//! fs's `cat` and `edit`, as `ENCODING|COPIES|LINE|OLD|NEW|BYTES`: pages add up to the text, an edit
//! agrees with `str::replace`, and its diff turns the old text into the new.

#![no_main]
#![allow(dead_code, unused_imports, reason = "a target uses a part of each module")]

mod disk;
#[path = "../../../../../host/capabilities/files/secrets/keys.rs"]
mod keys;
#[path = "../../../../../plugins/fs/src"]
mod fs {
    pub mod cat;
    pub mod edit;
    pub mod file;
    pub mod page;
    pub mod text;
}

mod handover {
    thread_local! {
        pub static IS_CALLED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    }

    pub fn hand_over() {
        IS_CALLED.set(true);
    }
}

use disk as save;
use fs::*;
use toolcrib_sdk::Content;

/// Several pages, and several of the blocks in which lines are counted.
const MAX_FILE_BYTES: usize = 140_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut fields = input.splitn(6, |&byte| byte == b'|');
    let [label, copies, line, old, new] =
        std::array::from_fn(|_| String::from_utf8_lossy(fields.next().unwrap_or_default()));
    let (Some(bytes), Ok(encoding)) = (fields.next(), text::encoding_named(Some(&label))) else {
        return;
    };
    let bytes = bytes.repeat(copies.parse().unwrap_or(1).min(MAX_FILE_BYTES / bytes.len().max(1)));
    disk::FILE.set(bytes.clone());
    let format = text::Format::of(&bytes, encoding);
    let decode = |bytes: &[u8]| {
        Some(format.decode(&bytes[format.bom_length..])?.replace("\r\n", "\n"))
            .filter(|text| !text.contains('\0'))
    };
    let _ = cat::cat("f".into(), None, Some(1), None, Some(line.to_string()), Some(true));
    handover::IS_CALLED.set(false);
    let _ = cat::cat("f".into(), None, Some(1), None, None, None);
    let body = &bytes[format.bom_length..];
    let body = if format.has_cr_endings { format.cr_to_lf(body) } else { body.to_vec() };
    let shown = format.decode_to_show(&body).0.replace("\r\n", "\n");
    // Gzip, other known formats and progress bars aren't shown as they are stored.
    if shown.is_empty()
        || shown.contains(['\r', '['])
        || format.is_binary(&bytes)
        || infer::get(&bytes).is_some()
        || handover::IS_CALLED.take()
    {
        _ = cat::cat("f".into(), line.parse().ok(), None, Some(label.to_string()), None, None);
    } else {
        check_pages(&shown, &label, line.parse().unwrap_or(1));
    }
    let Some(text) = decode(&bytes).filter(|_| !format.has_cr_endings) else { return };

    let (old_lf, new_lf) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let all = Some(line.len() % 2 == 0);
    let reply = edit::edit(
        "f".into(),
        Some(old.into()),
        Some(new.into()),
        None,
        all,
        None,
        Some(label.into()),
    );
    let saved = disk::FILE.take();
    let Ok(reply) = reply else { return assert_eq!(saved, bytes) };
    assert!(reply.len() < page::MAX_BYTES + 100);
    let expected = text.replace(&old_lf, &new_lf);
    // A lone CR that comes to stand before an LF makes a line ending.
    if !expected.contains(['\r', '\0']) {
        assert_eq!(decode(&saved).as_ref(), Some(&expected));
    }
    if !reply.contains("[…]") && !reply.ends_with("`cat`.]") {
        assert_eq!(patched(&text, &reply), expected, "{reply}");
    }
});

fn check_pages(text: &str, label: &str, line: i64) {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let skipped = match line {
        ..0 => lines.len().saturating_sub(line.unsigned_abs() as usize),
        _ => line.max(1) as usize - 1,
    };
    let mut reply = cat::cat("f".into(), Some(line), Some(2), Some(label.into()), None, None);
    if skipped >= lines.len() {
        return assert!(reply.is_err());
    }
    let mut read = String::new();
    loop {
        let Ok(Content::Text(page)) = reply else { panic!("{reply:?}") };
        assert!(page.len() < page::MAX_BYTES + 1000);
        let (page, notes) = page.split_once("\n[").unwrap_or((&page, ""));
        assert!(!page.is_empty());
        read += page;
        let Some(cursor) = notes.split('"').nth(1) else { break };
        reply = cat::cat("f".into(), None, None, None, Some(cursor.to_owned()), None);
    }
    // A run of NULs that a page ends in has a mark on each page.
    let without_marks = |text: &str| text.replace('\u{fffd}', "");
    assert!(without_marks(&read) == without_marks(&lines[skipped..].concat()));
}

/// Applies a unified diff, and checks its context and the numbers in its headers.
fn patched(text: &str, diff: &str) -> String {
    let old: Vec<_> = text.split_inclusive('\n').collect();
    let diff = format!("{diff}\n");
    let (mut new, mut used) = (Vec::new(), 0);
    for hunk in diff.split("\n@@ -").skip(1) {
        let (header, body) = hunk.split_once(" @@\n").unwrap();
        let numbers: Vec<usize> = header.split([',', ' ']).map(|it| it.parse().unwrap()).collect();
        new.extend(old[used..numbers[0] - 1].iter().map(|line| line.to_string()));
        used = numbers[0] - 1;
        assert_eq!(numbers[2], new.len() + usize::from(numbers[3] > 0));
        let ends = (used + numbers[1], new.len() + numbers[3]);
        let mut lines = body.split_terminator('\n').peekable();
        while let Some((mark, line)) = lines.next().map(|line| line.split_at(1)) {
            let is_unended = lines.next_if(|next| next.starts_with('\\')).is_some();
            let line = format!("{line}{}", if is_unended { "" } else { "\n" });
            if mark != "+" {
                assert_eq!(old[used], line);
                used += 1;
            }
            new.extend((mark != "-").then_some(line));
        }
        assert_eq!((used, new.len()), ends);
    }
    new.concat() + &old[used..].concat()
}
