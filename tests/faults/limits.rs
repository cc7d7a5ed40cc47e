//! The host's limits: served at each, and refused just past it.

use std::fs::File;

use crate::assert_contains;
use crate::harness::{Client, Home, Value, json, mirror};

/// The reply to a ping with these parameters, padded to at least `length` bytes.
fn ping(client: &mut Client, params: &str, length: usize) -> Value {
    let message = format!(r#"{{"jsonrpc":"2.0","id":0,"method":"ping","params":{params}}}"#);
    client.send_line(message.clone() + &" ".repeat(length.saturating_sub(message.len())));
    client.wait_for(|reply| reply.get("method").is_none())
}

/// An object with `levels` levels, its own included.
fn nested(levels: usize) -> String {
    format!("{}{{}}{}", r#"{"not":"#.repeat(levels - 1), "}".repeat(levels - 1))
}

#[test]
fn a_message_may_have_32_mib_and_127_levels() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    assert_eq!(ping(&mut client, "{}", 32 << 20)["result"], json!({}));
    assert_contains!(ping(&mut client, "{}", (32 << 20) + 1)["error"], "32 MiB");
    assert_eq!(ping(&mut client, &nested(126), 0)["result"], json!({}));
    assert_eq!(ping(&mut client, &nested(127), 0)["error"]["code"], -32700);
}

#[test]
fn a_message_may_not_pass_2_000_000_values() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    let reply = ping(&mut client, &json!({ "a": vec![0; 1_999_995] }).to_string(), 0);
    assert_eq!(reply["id"], 0);
    assert_contains!(reply["error"], "2,000,000 JSON values");
    assert_eq!(
        ping(&mut client, &json!({ "a": ",".repeat(3 << 20) }).to_string(), 0)["result"],
        json!({})
    );
}

#[test]
fn a_batch_may_have_100_messages() {
    let home = Home::new();
    let mut client = Client::spawn(home.command(&[]));
    client.initialize("2025-03-26", json!({}));
    let mut batch = |count| {
        let pings = (0..count).map(|id| json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }));
        client.send_line(pings.collect::<Value>().to_string());
        client.wait_for(|_| true)
    };
    assert_eq!(batch(100).as_array().unwrap().len(), 100);
    assert_contains!(batch(101)["error"], "1 to 100 messages");
}

#[test]
fn a_client_may_follow_1000_resources_with_uris_of_8_kib() {
    let home = Home::new();
    let mut client = home.serve(&[]);
    let uri =
        |number: usize, length: usize| json!({ "uri": format!("x:{number:00$}", length - 2) });
    assert_contains!(client.error("resources/subscribe", uri(0, 8193)), "8 KiB");
    for number in 0..1000 {
        client.result("resources/subscribe", uri(number, if number == 0 { 8192 } else { 9 }));
    }
    assert_contains!(client.error("resources/subscribe", uri(1000, 9)), "1,000 resources");
}

#[test]
fn a_served_name_may_have_64_characters_and_a_schema_100_levels() {
    let home = Home::new();
    let tool =
        |name: &str, levels| format!(r#"{{"name":"{name}","inputSchema":{}}}"#, nested(levels));
    let (longest, too_long) = ("x".repeat(61), "x".repeat(62));
    let tools = [tool(&longest, 1), tool(&too_long, 1), tool("deep", 100), tool("deeper", 101)];
    home.write("m.wasm", mirror(format!(r#"{{"tools":[{}]}}"#, tools.join(","))));
    let mut client = home.serve(&["--plugin", "m.wasm"]);
    let mut served = client.tool_names();
    served.retain(|name| name.starts_with("m__"));
    assert_eq!(served, ["m__deep".to_owned(), format!("m__{longest}")]);
    client.close();
    assert_contains!(client.log, "100 levels", too_long);
}

#[test]
fn a_config_may_have_4_mib_and_a_token_file_4_kib() {
    let home = Home::new();
    let settings = "[plugins.gpu]\nenabled = false\n[http]\ntoken_file = '~/pass'\n#";
    let check = |config_bytes: usize, token_bytes| {
        home.config(settings.to_owned() + &"x".repeat(config_bytes - settings.len()));
        home.write("pass", "x".repeat(token_bytes));
        home.run(&["check"])
    };
    check(4 << 20, 4096).ok();
    assert_contains!(check((4 << 20) + 1, 4096).err(), "over 4 MiB");
    assert_contains!(check(100, 4097).stdout, "at most 4 KiB");
}

#[test]
fn a_setting_may_be_at_either_end_of_its_range() {
    let home = Home::new();
    for (key, allowed, refused) in [
        ("timeout", ["1ms", "24h"], ["999us", "24h 1ms"]),
        ("memory", ["1MB", "4GiB"], ["999999B", "4097MiB"]),
    ] {
        let list = |value| {
            home.config(format!("[plugins.calc]\n{key} = '{value}'"));
            home.run(&["list"])
        };
        allowed.into_iter().for_each(|value| drop(list(value).ok()));
        refused.into_iter().for_each(|value| assert_contains!(list(value).err(), allowed[1]));
    }
}

#[test]
fn a_plugins_file_may_not_pass_256_mib() {
    let home = Home::new();
    File::create(home.path("vast.wasm")).unwrap().set_len((256 << 20) + 1).unwrap();
    for command in ["inspect", "add"] {
        assert_contains!(home.run(&[command, "vast.wasm"]).err(), "limit of 256 MiB");
    }
}
