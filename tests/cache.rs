//! Whatever happens to the compile cache costs only time.

use std::fs::{self, File, FileTimes};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::assert_contains;
use crate::harness::{Home, Ran, fixture, json, mirror};

const GREET: &[&str] = &["call", "hello__greet", "name=Ada"];
const NO_BUNDLED: &str = "[plugins.calc]\nenabled = false\n[plugins.gpu]\nenabled = false\n";

fn with_own_cache() -> Home {
    let mut home = Home::with("hello", "");
    home.cache = home.path("cache");
    home
}

fn files(home: &Home, kinds: &[&str]) -> Vec<PathBuf> {
    let files = fs::read_dir(home.cache.join("toolcrib"))
        .into_iter()
        .flatten()
        .map(|it| it.unwrap().path());
    let is_wanted =
        |file: &PathBuf| kinds.iter().any(|kind| file.extension() == Some(kind.as_ref()));
    let mut files: Vec<_> = files.filter(is_wanted).collect();
    files.sort();
    files
}

fn entries(home: &Home) -> Vec<PathBuf> {
    files(home, &["code", "listing"])
}

/// Calls until the plugin's file and its code are no longer read at a start.
fn run_until_noted(home: &Home) {
    let noted = (0..1000).any(|_| {
        home.run(GREET).ok();
        files(home, &["note"]).len() == 2
    });
    assert!(noted);
}

/// As `cp -p` or `rsync --inplace` would: only the change time tells.
fn overwrite_quietly(path: &Path, change: impl Fn(&mut Vec<u8>)) {
    let modified = path.metadata().unwrap().modified().unwrap();
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
    File::open(path).unwrap().set_modified(modified).unwrap();
}

#[test]
fn a_file_is_read_again_after_a_change_that_keeps_its_size_and_date() {
    let home = with_own_cache();
    let plugin = home.install("hello", "hello");
    let greet_with = |word: &'static [u8]| {
        move |bytes: &mut Vec<u8>| {
            let at = bytes.windows(7).position(|bytes| bytes == b"Hello, ").unwrap();
            bytes[at..][..word.len()].copy_from_slice(word);
        }
    };
    run_until_noted(&home);
    overwrite_quietly(&files(&home, &["code"])[0], greet_with(b"Wrong"));
    assert_eq!(home.run(GREET).ok(), "Hello, Ada!\n");
    overwrite_quietly(&plugin, greet_with(b"Howdy"));
    assert_eq!(home.run(GREET).ok(), "Howdy, Ada!\n");
}

#[test]
fn only_the_plugin_that_is_called_is_compiled_and_only_once() {
    let home = with_own_cache();
    let inodes =
        || entries(&home).iter().map(|file| file.metadata().unwrap().ino()).collect::<Vec<_>>();
    home.run(GREET).ok();
    let first = inodes();
    home.run(GREET).ok();
    assert_eq!((first.len(), inodes()), (2, first));
    assert_eq!(home.cache.join("toolcrib").metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn damage_is_noticed_and_mended() {
    let home = with_own_cache();
    home.run(GREET).ok();
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[100] ^= 1];
    for damage in damages {
        let intact: Vec<_> =
            entries(&home).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
        for (mut bytes, file) in intact.clone() {
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(home.run(GREET).ok(), "Hello, Ada!\n");
        assert!(intact.iter().all(|(bytes, file)| fs::read(file).unwrap() == *bytes));
    }
}

#[test]
fn damage_in_place_does_not_reach_a_running_server() {
    let damages: [fn(&File); 2] = [
        |file| file.set_len(0).unwrap(),
        |file| file.write_all_at(&vec![0xcc; file.metadata().unwrap().len() as usize], 0).unwrap(),
    ];
    let home = with_own_cache();
    home.config(NO_BUNDLED);
    for damage in damages {
        // One server compiles the entry, and the other finds it.
        let mut servers = [(); 2].map(|()| {
            let mut client = home.serve(&[]);
            client.call("hello__greet", json!({ "name": "Ada" })).ok();
            client
        });
        for entry in entries(&home) {
            damage(&File::options().write(true).open(entry).unwrap());
        }
        for client in &mut servers {
            assert_eq!(client.call("hello__greet", json!({ "name": "Bo" })).ok(), "Hello, Bo!");
        }
    }
}

#[test]
fn a_listing_that_another_toolcrib_cached_is_vetted_again() {
    let mut home = Home::new();
    home.cache = home.path("cache");
    let cyclic = json!({ "type": "object", "$ref": "#" });
    let wasm = mirror(json!({ "tools": [{ "name": "cyclic", "inputSchema": cyclic }] }));
    home.write("config/toolcrib/plugins/old.wasm", &wasm);
    // Another file, as after an upgrade, shows the name that its entry would have.
    let older = home.path("older");
    Ran::of(home.program("cp").arg(env!("CARGO_BIN_EXE_toolcrib")).arg(&older)).ok();
    Ran::of(home.program(older).arg("list")).ok();
    let [its_entry] = files(&home, &["listing"]).try_into().unwrap();
    let released = format!("{}-0.1.0.listing", hex::encode(Sha256::digest(wasm)));

    let tool = json!({ "name": "cyclic", "inputSchema": cyclic });
    let accepted = json!({ "items": [["Tools", tool]], "problems": [] }).to_string();
    for entry in [its_entry.with_file_name(released), its_entry] {
        let key = entry.file_name().unwrap().as_encoded_bytes();
        let checksum = crc32fast::hash(&[key, accepted.as_bytes()].concat());
        fs::write(&entry, [accepted.as_bytes(), &checksum.to_le_bytes()].concat()).unwrap();
    }
    let listed = home.run(&["list"]);
    assert_contains!(listed.stderr, "its inputSchema can't be used");
    assert!(!listed.ok().contains("old__cyclic"));
}

#[test]
fn the_bundled_plugins_are_listed_without_compiling() {
    let mut home = Home::new();
    home.cache = home.path("cache");
    home.write("work/file", "");
    assert_contains!(
        home.run(&["list", "--write", "work"]).ok(),
        "calc__add",
        "fs__edit",
        "gpu__find"
    );
    assert_eq!(entries(&home), [] as [PathBuf; 0]);
}

#[test]
fn the_shipped_lists_are_what_the_plugins_say_and_pass_vetting() {
    let home = Home::new();
    for name in ["calc", "fs", "gpu"] {
        let file = |kind| format!("{}/plugins/prebuilt/{name}.{kind}", env!("CARGO_MANIFEST_DIR"));
        let said = home.run(&["inspect", "--lists", &file("wasm")]).ok();
        let shipped = fs::read_to_string(file("json")).unwrap();
        assert!(said == shipped, "run `cargo xtask plugins {name}`");
        let inspected = home.run(&["inspect", &file("wasm")]).ok();
        assert!(!inspected.contains("Left out:"), "{inspected}");
    }
}

#[test]
fn check_and_add_leave_nothing_for_a_server_to_compile() {
    let added = fixture("plain").display().to_string();
    for (command, plugins) in [(&["check"][..], 1), (&["add", &added], 2)] {
        let home = with_own_cache();
        home.config(NO_BUNDLED);
        // A listing may outlast its code.
        home.run(GREET).ok();
        fs::remove_file(&files(&home, &["code"])[0]).unwrap();
        home.run(command).ok();
        let counts = ["code", "listing"].map(|kind| files(&home, &[kind]).len());
        assert_eq!(counts, [plugins; 2]);
    }
}

#[test]
fn a_cache_that_is_unwritable_or_not_private_is_done_without() {
    let home = with_own_cache();
    home.write("cache", "a file in the way");
    let ran = home.run(GREET);
    assert_contains!(ran.stderr, "can't use the cache");
    ran.ok();

    fs::remove_file(&home.cache).unwrap();
    fs::create_dir_all(home.cache.join("toolcrib")).unwrap();
    fs::set_permissions(home.cache.join("toolcrib"), fs::Permissions::from_mode(0o777)).unwrap();
    let ran = home.run(GREET);
    assert_contains!(ran.stderr, "other users can write to it");
    ran.ok();
    assert_eq!(fs::read_dir(home.cache.join("toolcrib")).unwrap().count(), 0);
}

#[test]
fn twenty_servers_share_one_empty_cache() {
    let home = with_own_cache();
    let servers: Vec<_> =
        (0..20).map(|_| home.command(GREET).stdout(Stdio::piped()).spawn().unwrap()).collect();
    for server in servers {
        assert_eq!(server.wait_with_output().unwrap().stdout, b"Hello, Ada!\n");
    }
    assert_eq!(entries(&home).len(), 2);
}

#[test]
fn old_entries_and_those_over_the_size_limit_are_pruned() {
    let home = with_own_cache();
    for (name, days, bytes) in
        [("recent.code", 1, 600 << 20), ("older.code", 2, 600 << 20), ("stale.code", 31, 1)]
    {
        let file = File::options()
            .write(true)
            .open(home.write(format!("cache/toolcrib/{name}"), ""))
            .unwrap();
        let used = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
        file.set_len(bytes).unwrap();
        file.set_times(FileTimes::new().set_accessed(used).set_modified(used)).unwrap();
    }
    fs::set_permissions(home.cache.join("toolcrib"), fs::Permissions::from_mode(0o700)).unwrap();
    home.run(GREET).ok();
    let kept = |name| home.cache.join("toolcrib").join(name).exists();
    assert_eq!(["recent.code", "older.code", "stale.code"].map(kept), [true, false, false]);
}

#[test]
fn it_serves_with_no_home_little_address_space_and_few_descriptors() {
    let home = Home::new();
    let mut command = home.program("sh");
    command.args([
        "-c",
        r#"ulimit -v 4000000; ulimit -n 24; exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_toolcrib"),
    ]);
    command.args(GREET).arg("--plugin").arg(fixture("hello"));
    command.env("HOME", "/dev/null").env_remove("XDG_CONFIG_HOME").env_remove("XDG_CACHE_HOME");
    assert_eq!(Ran::of(&mut command).ok(), "Hello, Ada!\n");
}
