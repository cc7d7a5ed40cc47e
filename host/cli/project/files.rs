//! The templates and SDKs that are embedded in the binary.

use super::Language;

type Files = &'static [(&'static str, &'static str)];

/// Files of one folder of this repository, each with the name that it gets in a project.
macro_rules! embed {
    ($folder:literal: $($file:literal $(as $name:literal)?),+ $(,)?) => {
        &[$((embed!(@name $($name)? $file), include_str!(concat!("../../../", $folder, "/", $file)))),+]
    };
    (@name $name:literal $($unused:literal)?) => { $name };
}

/// A template's files are renamed where their real names would mean something to cargo or git here.
pub fn template(language: Language) -> Files {
    match language {
        Language::Rust => embed!("plugins/templates/rust":
            "src/lib.rs", "manifest.toml" as "Cargo.toml", "gitignore" as ".gitignore"),
        Language::Python => embed!("plugins/templates/python":
            "plugin.py", "editors.toml" as "pyproject.toml", "gitignore" as ".gitignore"),
        Language::Js => embed!("plugins/templates/js":
            "plugin.js", "manifest.json" as "package.json", "editors.json" as "jsconfig.json",
            "gitignore" as ".gitignore"),
        Language::C => embed!("plugins/templates/c": "plugin.c", "compile_flags.txt"),
    }
}

const CONTRACT: Files = embed!("wit": "plugin.wit", "gpu.wit");

const PYTHON: Files = embed!("plugins/sdk-python":
    "toolcrib_main.py", "toolcrib/__init__.py", "toolcrib/asking.py", "toolcrib/files.py",
    "toolcrib/host.py", "toolcrib/items.py", "toolcrib/late_imports.py", "toolcrib/py.typed",
    "toolcrib/reply.py", "toolcrib/shapes.py", "toolcrib/web.py");
const PYTHON_WORLD: Files =
    embed!("plugins/sdk-python/wit": "world.wit", "deps/cli.wit", "deps/http.wit", "deps/io.wit");

const JS: Files = embed!("plugins/sdk-js":
    "abort.js", "asking.js", "bundle.config.js", "host.d.ts", "items.js", "main.js", "reply.js",
    "toolcrib.js");
const JS_WORLD: Files = embed!("plugins/sdk-js/wit": "world.wit");

const C: Files = embed!("plugins/sdk-c": "toolcrib.h", "exports.c", "json.c");
const C_WORLD: Files = embed!("plugins/sdk-c/wit": "world.wit", "deps/cli.wit");

/// `cargo xtask plugins sdk` writes it: for each file, a form feed, its path on a line, its text.
const RUST_PACK: &str = include_str!("../../../plugins/prebuilt/sdk.pack");

/// What `.toolcrib/` holds before a build, by path.
pub fn sdk(language: Language) -> Vec<(String, &'static str)> {
    let rust: Vec<_> =
        RUST_PACK.split('\x0c').skip(1).filter_map(|file| file.split_once('\n')).collect();
    let folders: &[(&str, &[_])] = match language {
        Language::Rust => &[("sdk/rust", &rust), ("wit", CONTRACT)],
        Language::Python => {
            &[("sdk/python", PYTHON), ("wit", PYTHON_WORLD), ("wit/deps/toolcrib", CONTRACT)]
        }
        Language::Js => &[("sdk/js", JS), ("wit", JS_WORLD), ("wit/deps/toolcrib", CONTRACT)],
        Language::C => &[("sdk/c", C), ("wit", C_WORLD), ("wit/deps/toolcrib", CONTRACT)],
    };
    let files = folders.iter().flat_map(|(folder, files)| {
        files.iter().map(move |(name, text)| (format!("{folder}/{name}"), *text))
    });
    files.chain([(".gitignore".to_owned(), "*\n")]).collect()
}
