//! The layering that `docs/architecture.md` describes.

use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn rmcp_and_wasmtime_stay_in_their_modules() {
    let host = Path::new(env!("CARGO_MANIFEST_DIR")).join("host");
    for file in sources(&host) {
        let text = std::fs::read_to_string(&file).unwrap();
        let code: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for (name, homes) in [("rmcp", &["mcp"][..]), ("wasmtime", &["sandbox", "capabilities"])] {
            let at_home = homes.iter().any(|home| file.starts_with(host.join(home)));
            assert!(at_home || !code.contains(name), "{} names {name}", file.display());
        }
    }
}
