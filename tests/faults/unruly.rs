//! A plugin that hands over too much, or nonsense, fails alone and briefly.

use crate::assert_contains;
use crate::harness::{Client, ERAS, Era, Home, ToolResult, Value, json};

fn serve(era: Era) -> (Home, Client) {
    let home = Home::with("unruly", "[plugins.unruly]\ntimeout = '3min'");
    let client = Client::spawn(home.command(&[])).open(era, json!({ "elicitation": {} }));
    (home, client)
}

/// Has the plugin hand over a text, given as pieces and how often to repeat each.
#[track_caller]
fn hand_over(client: &mut Client, kind: &str, pieces: &[(&str, usize)]) -> ToolResult {
    client.call(&format!("unruly__{kind}"), json!({ "text": pieces }))
}

#[test]
fn json_that_is_invalid_deep_or_huge_is_a_short_error() {
    for era in ERAS {
        let (_home, mut client) = serve(era);
        for kind in ["block", "structured", "forms"] {
            for pieces in [
                &[][..],
                &[("{", 1)],
                &[("{}", 2)],
                &[("null", 1)],
                &[(r#"{"a":NaN}"#, 1)],
                &[(r#"{"a":1e999}"#, 1)],
                &[(r#"{"a":"\ud83d"}"#, 1)],
                &[("{\"a\":\"\0\n\"}", 1)],
                &[(r#"{"a":"#, 100_000), ("0", 1), ("}", 100_000)],
                &[("\"", 1), ("x", 200_000), ("\"", 1)],
                &[("{}", 1), (" ", 17 << 20)],
            ] {
                let error = hand_over(&mut client, kind, pieces).err();
                assert!(
                    error.contains("The plugin's") && error.len() < 2000,
                    "{kind}: {error:.300}"
                );
            }
        }
        assert_eq!(hand_over(&mut client, "structured", &[("{}", 1)]).structured(), &json!({}));
    }
}

#[test]
fn a_reply_may_have_16_mib_counting_32_bytes_for_each_part() {
    let (_home, mut client) = serve(Era::Old);
    let most = (16 << 20) - 32;
    assert_eq!(hand_over(&mut client, "text", &[("x", most)]).ok().len(), most);
    assert_contains!(hand_over(&mut client, "text", &[("x", most + 1)]).err(), "limit of 16 MiB");
    assert_contains!(hand_over(&mut client, "text", &[("x", 65 << 20)]).err(), "limit of 64 MiB");
    let empty_parts = client.call("unruly__parts", json!({ "count": (1 << 19) + 1 }));
    assert_contains!(empty_parts.err(), "limit of 16 MiB");
}

#[test]
fn a_reply_may_have_2_000_000_values() {
    let (_home, mut client) = serve(Era::Old);
    let mut zeros = |count: usize| {
        hand_over(&mut client, "structured", &[(r#"{"a,[":["#, 1), ("0,", count - 1), ("0]}", 1)])
    };
    assert_eq!(zeros(1_999_998).structured()["a,["].as_array().unwrap().len(), 1_999_998);
    assert_contains!(zeros(1_999_999).err(), "2,000,000 JSON values");
}

#[test]
fn an_error_is_cut_at_20_000_characters() {
    let (_home, mut client) = serve(Era::Old);
    let mut kept =
        |length| hand_over(&mut client, "error", &[("é", length)]).err().matches('é').count();
    assert_eq!([20_000, 20_001, 10 << 20].map(&mut kept), [20_000; 3]);
}

#[test]
fn questions_and_state_may_have_256_kib() {
    let (_home, mut client) = serve(Era::New);
    let most = (256 << 10) - "{}".len();
    assert_eq!(hand_over(&mut client, "state", &[("x", most)]).0["resultType"], "input_required");
    assert_contains!(hand_over(&mut client, "state", &[("x", most + 1)]).err(), "limit of 256 KiB");
}

#[test]
fn handles_and_random_bytes_are_capped() {
    let (_home, mut client) = serve(Era::Old);
    // A timer takes two handles.
    for (tool, most, cause) in [("handles", 5000, "10,000"), ("random", 1 << 20, "1048576")] {
        let mut take = |count| client.call(&format!("unruly__{tool}"), json!({ "count": count }));
        assert_eq!(take(most).ok(), "done");
        assert_contains!(take(most + 1).err(), cause);
    }
}

#[test]
fn a_flood_of_progress_is_thinned_and_the_result_still_comes() {
    let (_home, mut client) = serve(Era::Old);
    let arguments = json!({ "count": 20_000, "text": [["x", 2000]] });
    let call = json!({ "name": "unruly__progress", "arguments": arguments, "_meta": { "progressToken": 1 } });
    assert_eq!(ToolResult(client.result("tools/call", call)).ok(), "done");
    let kept = |report: &Value| report["params"]["message"].as_str().unwrap().matches('x').count();
    assert!(!client.unread.is_empty() && client.unread.iter().all(|report| kept(report) == 1000));
}
