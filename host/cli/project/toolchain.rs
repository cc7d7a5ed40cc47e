//! Building a project with its language's own tools.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Language, Project};

const RUST_TARGET: &str = "wasm32-wasip2";
const VENV_PROGRAMS: &str = if cfg!(windows) { ".venv/Scripts" } else { ".venv/bin" };
const SUFFIXES: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };

struct Program {
    names: &'static [&'static str],
    install: &'static str,
}

const RUSTUP: &str = "curl -sSf https://sh.rustup.rs | sh -s -- --target wasm32-wasip2";
const CARGO: Program = Program { names: &["cargo"], install: RUSTUP };
const RUSTC: Program = Program { names: &["rustc"], install: RUSTUP };
const COMPONENTIZE_PY: Program =
    Program { names: &["componentize-py"], install: r#"pip install "componentize-py==0.25.*""# };
const JCO: Program =
    Program { names: &["jco"], install: "npm install --global @bytecodealliance/jco@1.42" };
const ZIG: Program =
    Program { names: &["zig", "python-zig"], install: r#"pip install "ziglang==0.15.*""# };

impl Project {
    /// Fails with the commands that install whatever is missing.
    pub fn check_toolchain(&self) -> Result<()> {
        let programs: &[Program] = match self.language {
            Language::Rust => return self.check_rust_target(),
            Language::Python => &[COMPONENTIZE_PY],
            Language::Js => &[JCO],
            Language::C => &[ZIG, JCO],
        };
        let missing = programs.iter().filter_map(|program| self.command(program).err());
        let missing: Vec<_> = missing.map(|error| error.to_string()).collect();
        ensure!(missing.is_empty(), missing.join("\n"));
        Ok(())
    }

    fn check_rust_target(&self) -> Result<()> {
        let arguments = ["--print", "target-libdir", "--target", RUST_TARGET];
        let libraries = output(self.command(&RUSTC)?.args(arguments))?;
        ensure!(
            Path::new(libraries.trim_end()).is_dir(),
            "Rust's {RUST_TARGET} target is missing. Install it with:\n  rustup target add {RUST_TARGET}"
        );
        Ok(())
    }

    /// The path of the new component. The compiler's messages go to stderr.
    pub fn build(&self) -> Result<PathBuf> {
        self.unpack_sdk()?;
        fs::create_dir_all(self.own("build"))?;
        let built = self.own(&format!("build/{}.wasm", self.name));
        match self.language {
            Language::Rust => self.build_rust(&built),
            Language::Python => self.build_python(&built),
            Language::Js => self.build_js(&built),
            Language::C => self.build_c(&built),
        }?;
        Ok(built)
    }

    fn build_rust(&self, built: &Path) -> Result<()> {
        let mut cargo = self.command(&CARGO)?;
        cargo.args(["build", "--release", "--lib", "--target", RUST_TARGET]);
        let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
        // Only cargo knows where its settings put the file. The project's own comes last.
        let wasm = messages.lines().rev().find_map(|line| {
            let message: Value = serde_json::from_str(line).ok()?;
            let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
            files.find(|file| file.ends_with(".wasm")).map(str::to_owned)
        });
        fs::copy(
            wasm.context(r#"Cargo.toml needs `crate-type = ["cdylib"]` under [lib]"#)?,
            built,
        )?;
        Ok(())
    }

    fn build_python(&self, built: &Path) -> Result<()> {
        let mut componentize = self.command(&COMPONENTIZE_PY)?;
        if self.folder.join(VENV_PROGRAMS).is_dir() {
            componentize.env("VIRTUAL_ENV", self.folder.join(".venv"));
        }
        // With this set, its own backtrace buries the plugin's error.
        componentize.env_remove("RUST_BACKTRACE");
        componentize.args(["--quiet", "-d", ".toolcrib/wit", "-w", "python", "componentize"]);
        componentize.args(["-p", ".", "-p", ".toolcrib/sdk/python", "toolcrib_main", "-o"]);
        run(componentize.arg(built))
    }

    fn build_js(&self, built: &Path) -> Result<()> {
        let mut jco = self.command(&JCO)?;
        jco.args(["componentize", ".toolcrib/sdk/js/main.js", "-w", ".toolcrib/wit", "-n", "js"]);
        jco.args(["--bundle", "--bundle-config", ".toolcrib/sdk/js/bundle.config.js"]);
        run(jco.args(["--disable", "fetch-event", "-o"]).arg(built))
    }

    fn build_c(&self, built: &Path) -> Result<()> {
        const MODULE: &str = ".toolcrib/build/core.module";
        let mut zig = self.command(&ZIG)?;
        zig.args(["cc", "-target", "wasm32-wasi", "-mexec-model=reactor", "-O2", "-s", "-Wall"]);
        zig.args(["-I.toolcrib/sdk/c", ".toolcrib/sdk/c/exports.c", ".toolcrib/sdk/c/json.c"]);
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name();
            if name.as_encoded_bytes().ends_with(b".c") && name.as_encoded_bytes()[0] != b'.' {
                zig.arg(Path::new(".").join(name));
            }
        }
        run(zig.args(["-o", MODULE]))?;
        let embed = ["embed", MODULE, "--wit", ".toolcrib/wit", "-o", MODULE];
        run(self.command(&JCO)?.args(embed))?;
        run(self.command(&JCO)?.args(["new", MODULE, "--wasi-reactor", "-o"]).arg(built))
    }

    /// A program installed in the project wins over one on `PATH`.
    fn command(&self, program: &Program) -> Result<Command> {
        let local = [VENV_PROGRAMS, "node_modules/.bin"].map(|folder| self.folder.join(folder));
        let path = env::var_os("PATH").unwrap_or_default();
        let files =
            || program.names.iter().flat_map(|name| SUFFIXES.iter().map(move |end| [*name, end]));
        let found = local.into_iter().chain(env::split_paths(&path)).find_map(|folder| {
            files().map(|file| folder.join(file.concat())).find(|file| file.is_file())
        });
        let found = found.with_context(|| {
            format!("`{}` is missing. Install it with:\n  {}", program.names[0], program.install)
        })?;
        let mut command = Command::new(std::path::absolute(found)?);
        command.current_dir(&self.folder).stdin(Stdio::null()).stderr(Stdio::inherit());
        Ok(command)
    }
}

/// Drops what a program prints when it succeeds, such as the path of an intermediate file.
fn run(command: &mut Command) -> Result<()> {
    output(command).map(drop)
}

fn output(command: &mut Command) -> Result<String> {
    let path = PathBuf::from(command.get_program());
    let name = path.file_name().unwrap_or_default().display();
    let output = command.output().with_context(|| format!("can't run {}", path.display()))?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    if !output.status.success() {
        // Cargo's stdout is JSON, for us.
        printed.lines().filter(|line| !line.starts_with('{')).for_each(|line| eprintln!("{line}"));
    }
    ensure!(output.status.success(), "{name} failed ({})", output.status);
    Ok(printed)
}
