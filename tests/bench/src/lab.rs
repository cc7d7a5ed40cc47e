//! A scratch home, and the commands that start each server in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub struct Lab {
    home: tempfile::TempDir,
    /// Where this binary is, with `toolcrib` and `baseline` beside it.
    built: PathBuf,
}

/// A file of the repository.
pub fn source(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

impl Lab {
    pub fn new() -> Result<Self> {
        let built = env::current_exe()?.parent().context("no folder")?.to_owned();
        let lab = Self { home: tempfile::tempdir()?, built };
        lab.compile_bundled()?;
        Ok(lab)
    }

    /// Otherwise a server compiles them in the background, while it is being timed.
    pub fn compile_bundled(&self) -> Result<()> {
        fs::create_dir_all(self.path("empty"))?;
        let checked = self.toolcrib(&["check", "--read", "empty"]).output()?;
        ensure!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stdout));
        Ok(())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        fs::write(&path, contents)?;
        Ok(path)
    }

    /// Any program, with the bare environment that an MCP client gives it.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.home.path()).env_clear().env("HOME", self.home.path());
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// Its config is `.config/toolcrib/config.toml`, and its cache is `.cache/toolcrib`.
    pub fn toolcrib(&self, args: &[&str]) -> Command {
        let mut command = self
            .command(env::var_os("TOOLCRIB").map_or(self.built.join("toolcrib"), PathBuf::from));
        command.args(args);
        command
    }

    /// The builds that `TOOLCRIB_OTHERS` lists, each with its file's name, to be timed beside this one.
    pub fn other_builds() -> Vec<(String, PathBuf)> {
        let named = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), path));
        env::split_paths(&env::var_os("TOOLCRIB_OTHERS").unwrap_or_default())
            .filter_map(named)
            .collect()
    }

    /// Where a result that isn't printed is kept.
    pub fn output(&self, name: &str) -> PathBuf {
        self.built.join(name)
    }

    pub fn baseline(&self) -> Command {
        self.command(self.built.join("baseline"))
    }

    pub fn plain_compile(&self) -> Command {
        self.command(self.built.join("examples/plain-compile"))
    }

    pub fn http_baseline(&self) -> Command {
        self.command(self.built.join("http_baseline"))
    }

    /// A file that `tests/bench/peers/install` put in place.
    pub fn peer(&self, relative: &str) -> Result<PathBuf> {
        let path = env::var_os("TOOLCRIB_PEERS")
            .map_or(self.built.join("../peers"), PathBuf::from)
            .join(relative);
        ensure!(path.exists(), "{} is missing: run tests/bench/peers/install", path.display());
        Ok(path)
    }
}
