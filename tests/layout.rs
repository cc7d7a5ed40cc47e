//! The layering that `docs/architecture.md` describes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Each may import those after it, and the small modules in `host/*.rs`, which import none of them.
const LAYERS: [&str; 9] =
    ["cli", "mcp", "call", "catalog", "sandbox", "config", "capabilities", "audit", "store"];

fn host() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("host")
}

fn sources(path: &Path) -> Vec<PathBuf> {
    let is_source = path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs");
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(is_source.then(|| path.to_owned())),
    }
}

/// Without comments and unit tests.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The names that directly follow `prefix` in a path: `a` and `b` for `PREFIX{a, b::c}`.
fn names_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let paths = code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    let is_end = |letter: char| !letter.is_alphanumeric() && letter != '_';
    paths.map(|path| path.trim().split(is_end).next().unwrap().to_owned()).collect()
}

#[test]
fn rmcp_and_wasmtime_stay_in_their_modules() {
    for file in sources(&host()) {
        for (name, homes) in [("rmcp", &["mcp"][..]), ("wasmtime", &["sandbox", "capabilities"])] {
            let at_home = homes.iter().any(|home| file.starts_with(host().join(home)));
            assert!(at_home || !code(&file).contains(name), "{} names {name}", file.display());
        }
    }
}

#[test]
fn imports_run_down_the_layers() {
    for file in sources(&host()).into_iter().filter(|file| !file.ends_with("lib.rs")) {
        let own = LAYERS.iter().position(|layer| file.starts_with(host().join(layer)));
        assert!(own.is_some() || file.parent() == Some(&host()), "{file:?} is in no layer");
        let imported = names_after("crate::", &code(&file));
        for above in &LAYERS[..own.unwrap_or(LAYERS.len())] {
            assert!(!imported.contains(*above), "{} imports {above}", file.display());
        }
    }
}

/// A folder counts as one file here. Its `mod.rs` may share its own types with its parts.
#[test]
fn no_two_files_in_a_folder_import_each_other() {
    let mut imports = BTreeSet::new();
    for parent in sources(&host()).into_iter().filter(|file| file.ends_with("mod.rs")) {
        let (folder, parent_code) = (parent.parent().unwrap(), code(&parent));
        let path = folder.strip_prefix(host()).unwrap().to_str().unwrap().replace('/', "::");
        let parts = names_after("mod ", &parent_code);
        for part in &parts {
            let mut used = BTreeSet::new();
            let is_inside = |file: &PathBuf| file.with_extension("").starts_with(folder.join(part));
            for file in sources(folder).into_iter().filter(is_inside) {
                used.extend(names_after(&format!("crate::{path}::"), &code(&file)));
                if file.parent() == Some(folder) || file == folder.join(part).join("mod.rs") {
                    used.extend(names_after("super::", &code(&file)));
                }
            }
            for other in parts.iter().filter(|other| *other != part) {
                let passed_on = names_after(&format!("use self::{other}::"), &parent_code);
                if used.contains(other) || !used.is_disjoint(&passed_on) {
                    imports.insert((folder.join(part), folder.join(other)));
                }
            }
        }
    }
    assert!(imports.contains(&(host().join("call/round"), host().join("call/conversation"))));
    let mutual =
        imports.iter().filter(|(one, other)| imports.contains(&(other.clone(), one.clone())));
    assert_eq!(Vec::from_iter(mutual), Vec::<&(PathBuf, PathBuf)>::new());
}
