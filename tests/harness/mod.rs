//! A scratch home for the binary, and a bare MCP client to drive it.

mod client;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use client::{Client, ERAS, Era, PATIENCE, ToolResult};
pub use serde_json::{Value, json};

/// Asserts that a text holds each of some pieces.
#[macro_export]
macro_rules! assert_contains {
    ($text:expr, $($piece:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$piece.to_string()), "{:?} is not in:\n{text}", $piece);)+
    }};
}

/// The path of a prebuilt plugin from `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/prebuilt/{name}.wasm"))
}

/// A folder that is the binary's home and working directory. Its config is under `config/toolcrib/`.
pub struct Home {
    folder: tempfile::TempDir,
    /// Shared by all tests, unless one sets its own.
    pub cache: PathBuf,
    /// All that the binary gets, besides `HOME`, `PATH` and the XDG folders.
    pub env: Vec<(String, String)>,
}

/// How a command ended.
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir_in(std::env::temp_dir().canonicalize().unwrap()).unwrap();
        Self {
            folder,
            cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
            env: Vec::new(),
        }
    }

    /// A home with a fixture in its plugins folder, and a config.
    pub fn with(fixture: &str, config: &str) -> Self {
        let home = Self::new();
        home.install(fixture, fixture);
        home.config(config);
        home
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Writes a file in place, making its parents.
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn config(&self, text: impl AsRef<[u8]>) -> PathBuf {
        self.write("config/toolcrib/config.toml", text)
    }

    /// Puts a fixture in the plugins folder, as `name`.
    pub fn install(&self, fixture_name: &str, name: &str) -> PathBuf {
        self.write(
            format!("config/toolcrib/plugins/{name}.wasm"),
            fs::read(fixture(fixture_name)).unwrap(),
        )
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_toolcrib"));
        command.args(args);
        command
    }

    /// Any program, in this home's environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env_clear();
        command.env("HOME", self.folder.path()).env("PATH", std::env::var_os("PATH").unwrap());
        command.env("XDG_CONFIG_HOME", self.path("config")).env("XDG_CACHE_HOME", &self.cache);
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(args).stdin(Stdio::null()))
    }

    /// A server with an old-era client that has shaken hands.
    pub fn serve(&self, args: &[&str]) -> Client {
        self.serve_in(Era::Old, args)
    }

    pub fn serve_in(&self, era: Era, args: &[&str]) -> Client {
        Client::spawn(self.command(args)).open(era, json!({}))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Its stdout, if it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    /// Its stderr, if it exited with 1.
    #[track_caller]
    pub fn err(self) -> String {
        assert_eq!(self.code, 1, "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

/// A fixture in which a name is changed for another as long.
pub fn patched(name: &str, old: &str, new: &str) -> Vec<u8> {
    let mut wasm = fs::read(fixture(name)).unwrap();
    while let Some(at) = wasm.windows(old.len()).position(|bytes| bytes == old.as_bytes()) {
        wasm[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    wasm
}

/// A plugin that answers `list-tools` with this text, and whose tools echo their arguments.
pub fn mirror(listing: impl ToString) -> Vec<u8> {
    const ROOM: usize = 32 << 10;
    let mut wasm = fs::read(fixture("mirror")).unwrap();
    let start = wasm.windows(64).position(|bytes| bytes == [b'@'; 64]).unwrap();
    let listing = listing.to_string();
    let padding = " ".repeat(ROOM - listing.len());
    wasm[start..start + ROOM].copy_from_slice((listing + &padding).as_bytes());
    wasm
}

/// A pseudo-terminal: the side that a person types into and reads, and the side that a program has.
pub fn terminal() -> (fs::File, fs::File) {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let person = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let program =
        rustix::fs::open(ptsname(&person, Vec::new()).unwrap(), flags, rustix::fs::Mode::empty());
    (person.into(), program.unwrap().into())
}
