//! The committed `.wasm` files: building them, and telling when they are stale.
//!
//! Beside each `NAME.wasm` lies `NAME.digest`, with the digest of the file and of its sources. Builds
//! differ between toolchains, so staleness can't be judged by building again and comparing.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::{lists, sdk};

const TARGET: &str = "wasm32-wasip2";

/// Folders of plugin crates, each with the prefix of its packages' names.
const HOMES: [(&str, &str); 2] = [("plugins", "toolcrib"), ("tests/fixtures", "fixture")];

/// A plugin, and the crate whose component it carries in a custom section. The host compiles that
/// component only when the plugin hands a call over to it.
const DEFERRED: (&str, &str) = ("fs", "documents");
const DEFERRED_SECTION: &str = "toolcrib:deferred";

struct Plugin {
    name: String,
    package: String,
    folder: PathBuf,
    prebuilt: PathBuf,
    is_bundled: bool,
    deferred: Option<Box<Plugin>>,
}

pub fn build(names: &[&str]) -> Result<()> {
    let all = all()?;
    if names.is_empty() || names.contains(&sdk::NAME) {
        sdk::pack()?;
    }
    for name in names.iter().filter(|name| **name != sdk::NAME) {
        ensure!(all.iter().any(|plugin| plugin.name == *name), "no plugin is named {name}");
    }
    // toolcrib embeds these files and also reads the lists, so writing them last spares it a rebuild.
    let mut changes = Vec::new();
    for plugin in &all {
        let is_named = names.is_empty() || names.contains(&&*plugin.name);
        let wasm = if is_named { plugin.build()? } else { plugin.prebuilt.clone() };
        if plugin.is_bundled && (is_named || lists::is_stale(&plugin.prebuilt)?) {
            changes.push((lists::beside(&plugin.prebuilt), lists::of(&wasm, &target_dir())?));
        }
        if is_named {
            changes.push((plugin.digest_file(), plugin.digests(&wasm)?.into()));
            changes.push((plugin.prebuilt.clone(), fs::read(wasm)?));
        }
    }
    Ok(changes.into_iter().try_for_each(|(path, bytes)| fs::write(path, bytes))?)
}

pub fn check() -> Result<()> {
    let mut stale = Vec::from_iter(sdk::is_stale()?.then(|| sdk::NAME.to_owned()));
    for plugin in all()? {
        if fs::read_to_string(plugin.digest_file()).ok() != Some(plugin.digests(&plugin.prebuilt)?)
            || plugin.is_bundled && lists::is_stale(&plugin.prebuilt)?
        {
            stale.push(plugin.name);
        }
    }
    ensure!(
        stale.is_empty(),
        "stale prebuilt files: run `cargo xtask plugins {}`",
        stale.join(" ")
    );
    Ok(())
}

fn all() -> Result<Vec<Plugin>> {
    let mut plugins = Vec::new();
    for (home, prefix) in HOMES {
        for folder in sorted_entries(Path::new(home))? {
            let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
            if manifest.contains("cdylib") {
                let name = folder.file_name().context("no name")?.to_string_lossy().into_owned();
                let prebuilt = Path::new(home).join(format!("prebuilt/{name}.wasm"));
                plugins.push(Plugin {
                    package: format!("{prefix}-{name}"),
                    name,
                    folder,
                    prebuilt,
                    is_bundled: home == "plugins",
                    deferred: None,
                });
            }
        }
    }
    let inner = plugins.extract_if(.., |plugin| plugin.name == DEFERRED.1).last();
    let outer = plugins.iter_mut().find(|plugin| plugin.name == DEFERRED.0).context("no fs")?;
    outer.deferred = inner.map(Box::new);
    Ok(plugins)
}

impl Plugin {
    /// Gives the path of the new file.
    fn build(&self) -> Result<PathBuf> {
        // A folder of its own, so that these flags don't make the host's dependencies rebuild.
        let target_dir = target_dir().join("plugins");
        let status = Command::new(env!("CARGO"))
            .args(["build", "--profile", "plugin", "--target", TARGET, "--package", &self.package])
            .env("CARGO_TARGET_DIR", &target_dir)
            .env("CARGO_ENCODED_RUSTFLAGS", rustflags()?.join("\x1f"))
            .status()?;
        ensure!(status.success(), "{} didn't build; it needs the {TARGET} target", self.name);
        let built = format!("{TARGET}/plugin/{}.wasm", self.package.replace('-', "_"));
        let built = target_dir.join(built);
        let Some(deferred) = &self.deferred else { return Ok(built) };
        let section = custom_section(DEFERRED_SECTION, &fs::read(deferred.build()?)?);
        // Cargo's own file stays as it is, or the next run would add a second section.
        let joined = built.with_extension("joined.wasm");
        fs::write(&joined, [fs::read(built)?, section].concat())?;
        Ok(joined)
    }

    fn digest_file(&self) -> PathBuf {
        self.prebuilt.with_extension("digest")
    }

    fn digests(&self, wasm: &Path) -> Result<String> {
        let mut sources = Sha256::new();
        for folder in [Path::new("wit"), Path::new("plugins/sdk"), &self.folder] {
            hash_tree(folder, &mut sources)?;
        }
        // fs compiles this file of the host's too.
        if self.name == "fs" {
            hash_tree(Path::new("host/capabilities/files/secrets/keys.rs"), &mut sources)?;
        }
        sources.update(self.dependency_versions()?);
        if let Some(deferred) = &self.deferred {
            hash_tree(&deferred.folder, &mut sources)?;
            sources.update(deferred.dependency_versions()?);
        }
        let wasm = Sha256::digest(fs::read(wasm).unwrap_or_default());
        Ok(format!("{} wasm\n{} sources\n", hex::encode(wasm), hex::encode(sources.finalize())))
    }

    /// Only this plugin's share of `Cargo.lock`, so that updating the host leaves it fresh.
    fn dependency_versions(&self) -> Result<String> {
        let output = Command::new(env!("CARGO"))
            .args(["tree", "--target", TARGET, "--edges", "normal,no-proc-macro"])
            .args(["--prefix", "none", "--package", &self.package])
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "`cargo tree` failed");
        let tree = String::from_utf8(output.stdout)?;
        Ok(tree.lines().flat_map(|line| line.split(' ').take(2)).collect())
    }
}

fn custom_section(name: &str, contents: &[u8]) -> Vec<u8> {
    // A length is LEB128: seven bits to a byte, with the top bit set on all but the last.
    let with_length = |bytes: &[u8]| {
        let (mut length, mut all) = (bytes.len(), Vec::new());
        while length >= 0x80 {
            all.push(length as u8 | 0x80);
            length >>= 7;
        }
        [&all[..], &[length as u8], bytes].concat()
    };
    [vec![0], with_length(&[&with_length(name.as_bytes()), contents].concat())].concat()
}

fn target_dir() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from)
}

/// Panic messages hold source paths, which must not be the builder's own.
fn rustflags() -> Result<Vec<String>> {
    let default_home = || env::home_dir().map(|home| home.join(".cargo"));
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(default_home);
    let registries = sorted_entries(&cargo_home.context("no home folder")?.join("registry/src"))?;
    let remap = |from: PathBuf| format!("--remap-path-prefix={}=/crates", from.display());
    let simd = "-Ctarget-feature=+simd128".to_owned();
    Ok(registries.into_iter().map(remap).chain([simd]).collect())
}

fn hash_tree(path: &Path, hasher: &mut Sha256) -> Result<()> {
    if path.is_dir() {
        return sorted_entries(path)?.iter().try_for_each(|entry| hash_tree(entry, hasher));
    }
    hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    hasher.update(fs::read(path)?);
    Ok(())
}

pub fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    entries.sort();
    Ok(entries)
}
