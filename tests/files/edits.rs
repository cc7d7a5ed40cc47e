//! `edit` with `edits`, and on a file with bad bytes.

use super::{Project, SHIFT_JIS, utf16le};
use crate::assert_contains;
use crate::harness::{Value, json};

fn edits(pairs: &[(&str, &str)]) -> Value {
    let edits: Vec<_> = pairs.iter().map(|(old, new)| json!({ "old": old, "new": new })).collect();
    json!({ "path": "a", "edits": edits })
}

#[test]
fn they_are_made_in_order_and_give_one_diff_and_one_version() {
    let mut project = Project::new();
    let before = utf16le("\u{feff}one\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\nlast\n");
    project.put("a", &before);
    let reply =
        project.fs("edit", edits(&[("last", "end"), ("one", "1\n½"), ("½\n2", "two")])).ok();
    assert_contains!(reply, "3 occurrences");
    assert_eq!(
        reply.split_once('\n').unwrap().1,
        "@@ -1,4 +1,4 @@\n-one\n-2\n+1\n+two\n 3\n 4\n@@ -6,3 +6,3 @@\n 6\n 7\n-last\n+end"
    );
    assert_eq!(project.bytes("a"), utf16le("\u{feff}1\r\ntwo\r\n3\r\n4\r\n5\r\n6\r\n7\nend\n"));
    project.undo(&["a"]).ok();
    assert_eq!(project.bytes("a"), before);
}

#[test]
fn if_one_fails_none_is_made() {
    let mut project = Project::new();
    project.put("a", "a b c c");
    for (arguments, cause) in [
        (edits(&[("a", "x"), ("a", "y")]), "Edit 2 of 2 failed, so none was made. `old` is not in"),
        (edits(&[("a", "x"), ("c", "y"), ("b", "z")]), "Edit 2 of 3 failed"),
        (edits(&[("a", "x"), ("", "y")]), "`old` is empty"),
        (edits(&[("a", "x"), ("x", "a")]), "cancel each other"),
        (edits(&[("a", "x"); 1001]), "1000 edits"),
        (edits(&[]), "Give both"),
        (json!({ "path": "a", "old": "a" }), "Give both"),
        (json!({ "path": "a", "edits": [{ "old": "a" }] }), "new"),
        (
            json!({ "path": "a", "old": "a", "new": "", "edits": [{ "old": "b", "new": "" }] }),
            "not both",
        ),
    ] {
        assert_contains!(project.fs("edit", arguments).err(), cause);
        assert_eq!(project.bytes("a"), b"a b c c");
    }
}

#[test]
fn the_way_that_is_not_used_may_be_filled_with_blanks() {
    let mut project = Project::new();
    project.put("a", "a b c");
    for (old, new, edits) in [
        ("", "", json!([{ "old": "a", "new": "1" }])),
        ("b", "2", json!([{ "old": "", "new": "" }])),
        (" c", "", json!([])),
    ] {
        project.fs("edit", json!({ "path": "a", "old": old, "new": new, "edits": edits })).ok();
    }
    assert_eq!(project.bytes("a"), b"1 2");
}

#[test]
fn any_list_does_what_its_edits_do_one_by_one() {
    let (mut project, mut random) = (Project::new(), fastrand::Rng::with_seed(17));
    let mut text = |length: std::ops::Range<usize>| -> String {
        (0..random.usize(length)).map(|_| random.choice(['a', 'b', 'é', '\n']).unwrap()).collect()
    };
    for _ in 0..150 {
        let before = text(20..40);
        let (mut after, mut pairs) = (before.clone(), Vec::new());
        for (old, new) in (0..8).map(|_| (text(1..4), text(0..5))) {
            if after.contains(&old) && old != new {
                after = after.replace(&old, &new);
                pairs.push(json!({ "old": old, "new": new }));
            }
        }
        if after != before {
            project.put("a", &before);
            project.fs("edit", json!({ "path": "a", "edits": pairs, "all": true })).ok();
            assert_eq!(project.bytes("a"), after.as_bytes(), "{before:?} {pairs:?}");
        }
    }
}

#[test]
fn bad_bytes_stay_as_they_were() {
    let mut project = Project::new();
    project.put("a", b"\xff one\r\n\xe2\x82 \xc3\xa9 two\r\n\xf0");
    project.fs("edit", edits(&[("one", "1\n1"), ("é two", "é 2")])).ok();
    assert_eq!(project.bytes("a"), b"\xff 1\r\n1\r\n\xe2\x82 \xc3\xa9 2\r\n\xf0");
    let mut arguments = edits(&[("2\n\u{fffd}", "²\n\u{fffd}")]);
    assert_contains!(project.fs("edit", arguments.clone()).err(), "could garble", "`encoding`");
    arguments["encoding"] = "utf-8".into();
    project.fs("edit", arguments).ok();
    assert_eq!(project.bytes("a"), b"\xff 1\r\n1\r\n\xe2\x82 \xc3\xa9 \xc2\xb2\r\n\xf0");

    // The second byte of 本 is `{` in ASCII.
    project.put("a", SHIFT_JIS);
    assert_contains!(project.fs("edit", edits(&[("{", "(")])).err(), "could garble");
}
