//! `check`, and the config's schema.

use std::path::Path;

use crate::assert_contains;
use crate::harness::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_defaults_have_no_fault() {
    assert_contains!(Home::new().run(&["check"]).ok(), "calc__add", "lacks a grant", "No faults");
}

#[test]
fn it_shows_modes_and_reach_but_no_secret() {
    let mut home = Home::with(
        "hello",
        r#"
        audit = "~/audit.jsonl"
        [plugins]
        calc.enabled = false
        gpu.enabled = false
        fs = { read = ["~/in"], hide = ["*.db"], tools = { cat = "ask", grep = "off" } }
        [plugins.hello]
        env = { KEY = "${KEY}" }
        http = ["https://api.example"]
        headers."https://api.example".Authorization = "Bearer ${KEY}"
        timeout = "2min"
        "#,
    );
    home.env.push(("KEY".into(), "s3cret".into()));
    home.write("in/note", "");
    let printed = home.run(&["check"]).ok().replace(home.path("").to_str().unwrap(), "~/");
    insta::assert_snapshot!(printed, @"
    Server
      config             ~/config/toolcrib/config.toml
      audit log          ~/audit.jsonl, without arguments

    fs (bundled)
      reads              ~/in
      can't see          *.db
      limits             30s, 256.0 MiB
      tool fs__ls        on
      tool fs__cat       ask
      tool fs__find      on
      tool fs__grep      off
      tool fs__write     not served: it lacks a grant
      tool fs__edit      not served: it lacks a grant
      tool fs__move      not served: it lacks a grant
      tool fs__copy      not served: it lacks a grant
      tool fs__delete    not served: it lacks a grant

    hello (~/config/toolcrib/plugins/hello.wasm)
      sees the variable  KEY
      sends requests to  https://api.example
      with the header    authorization, to https://api.example
      limits             2m, 256.0 MiB
      tool hello__greet  on

    calc (disabled)

    gpu (disabled)

    No faults.
    ");
    assert!(!home.path("audit.jsonl").exists());
}

#[test]
fn each_fault_is_named_and_fails_it() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let gpu_copy = format!("[plugins.x]\nsource = '{ROOT}/plugins/prebuilt/gpu.wasm'");
    for (config, fault) in [
        (gpu_copy.as_str(), "gpu = true"),
        ("[plugins.fs]\nread = ['~/gone']", "gone"),
        ("[plugins.calc]\ntools = { evl = 'off' }", "Did you mean `eval`"),
        ("[plugins.x]\nsource = 'config.toml'", "plugin x didn't load"),
        ("[plugins.calc]\nenv = { A = '${UNSET}' }", "${UNSET} is not set"),
        ("[http]\ntoken = '${UNSET}'", "`token` under [http]"),
        ("[http]\ntoken_file = 'config.toml'", "can't use the token file"),
        ("audit = 'config.toml/log'", "audit log"),
        (&format!("[gpu]\nprometheus = 'http://{closed}'"), "GPU source prometheus"),
    ] {
        let home = Home::new();
        home.config(config);
        let ran = home.run(&["check"]);
        let faults: Vec<_> = ran.stdout.lines().filter(|line| line.starts_with("FAULT")).collect();
        assert_contains!(faults.join("\n"), fault);
        assert_eq!(ran.err(), "error: found 1 fault\n", "{config}");
    }
}

#[test]
fn a_tool_that_a_misspelling_turns_off_is_not_said_to_lack_a_grant() {
    let home = Home::new();
    home.config("[plugins.calc]\ntools = { evl = 'off' }");
    let printed = home.run(&["check"]).stdout;
    let row = printed.lines().find(|line| line.contains("tool calc__eval")).unwrap();
    assert!(row.ends_with("not served: `evl` in `tools` may be a misspelling of it"), "{row}");
}

#[test]
fn a_token_that_others_can_read_is_a_fault() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    let token = home.write("config/toolcrib/token", "0123456789abcdef");
    std::fs::set_permissions(token, PermissionsExt::from_mode(0o644)).unwrap();
    assert_contains!(home.run(&["check"]).stdout, "FAULT: other users can reach the token");
}

#[test]
fn a_name_that_passes_60_characters_with_the_servers_is_a_warning() {
    let home = Home::new();
    let [fits, over] = [49, 50].map(|length| "t".repeat(length));
    let tools = json!({ "tools": [{ "name": fits }, { "name": over }] });
    home.write("config/toolcrib/plugins/m.wasm", mirror(tools));
    let printed = home.run(&["check"]).ok();
    assert_eq!(printed.matches("WARNING").count(), 1, "{printed}");
    assert_contains!(printed, format!("Cursor hides the tool m__{over}:"), "60 characters");
}

#[test]
fn a_broken_config_gets_its_line() {
    let home = Home::new();
    home.config("[plugins.fs]\nraed = []");
    assert_contains!(home.run(&["check"]).err(), "config.toml:2:1", "`read`");
}

#[test]
fn the_published_schema_is_current_and_fits_the_sample_configs() {
    let schema = Home::new().run(&["schema"]).ok();
    let published = std::fs::read_to_string(format!("{ROOT}/docs/config.schema.json")).unwrap();
    assert!(schema == published, "run `cargo run -- schema > docs/config.schema.json`");

    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    let is_valid = |text: &str| validator.is_valid(&json!(text.parse::<toml::Table>().unwrap()));
    assert!(!is_valid("[plugins.fs]\nraed = []") && !is_valid("plugins.fs.tools.cat = 'maybe'"));
    for sample in std::fs::read_dir(Path::new(ROOT).join("examples/configs")).unwrap() {
        let sample = sample.unwrap().path();
        assert!(is_valid(&std::fs::read_to_string(&sample).unwrap()), "{sample:?}");
        Home::new().run(&["connect", "codex", "--config", sample.to_str().unwrap()]).ok();
    }
}
