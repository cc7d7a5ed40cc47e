//! The command line: one file for each command.

mod add;
mod approve;
mod call;
mod check;
mod connect;
mod dev;
mod ending;
mod generate;
mod inspect;
mod list;
mod new;
mod project;
mod remove;
mod serve;
mod terminal;
mod undo;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tokio::runtime::Builder;

use crate::config::{Config, PluginConfig};
use crate::{capabilities, logging, sandbox, text};

const EXAMPLES: &str = "\
Examples:
  toolcrib --read .                  serve over stdio, with this folder readable
  toolcrib list --read .             see which tools that serves
  toolcrib call calc__add a=25 b=37  try one

Logs go to stderr. TOOLCRIB_LOG sets their level: error, warn, info or debug.";

/// An MCP server whose tools are sandboxed WebAssembly plugins.
///
/// With no command, it serves. With no flags and no config, it serves the calculator and the GPU
/// tools, and no folder is readable.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP clients (the default)
    Serve(serve::Args),
    /// Print the tools that would be served
    List(list::Args),
    /// Call one tool and print its result; exit with 1 if it fails
    Call(call::Args),
    /// Answer the calls that wait for a yes, from clients that can't ask
    Approve,
    /// Put back a file that a call replaced or deleted
    Undo(undo::Args),
    /// Show what each plugin serves and can touch; exit with 1 on a fault
    Check(check::Args),
    /// Install a plugin from a file, a URL or a registry, pinned by its digest
    Add(add::Args),
    /// Uninstall a plugin that `add` installed
    Remove(remove::Args),
    /// Print the settings that connect an MCP client
    Connect(connect::Args),
    /// Print the config's JSON Schema, for editors
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Show a component's tools, and the config that would grant what it needs
    Inspect(inspect::Args),
    /// Start a plugin in Rust, Python, JavaScript or C
    New(new::Args),
    /// Rebuild a plugin on every save, and put it where a server picks it up
    Dev(dev::Args),
    #[command(hide = true)]
    NvmlHelper,
}

pub fn run() -> ExitCode {
    logging::start();
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Serve(cli.serve));
    if matches!(command, Command::Serve(_) | Command::Call(_)) {
        sandbox::warm_up();
    }
    let result = match command {
        Command::Serve(args) if args.http.is_some() => {
            block_on_runtime(Builder::new_multi_thread(), serve::run(args))
        }
        Command::Serve(args) => block_on(serve::run(args)),
        Command::List(args) => block_on(list::run(args)),
        Command::Call(args) => block_on(call::run(args)),
        Command::Approve => approve::run(),
        Command::Undo(args) => undo::run(args),
        Command::Check(args) => block_on(check::run(args)),
        Command::Add(args) => block_on(add::run(args)),
        Command::Remove(args) => remove::run(args),
        Command::Connect(args) => block_on(connect::run(args)),
        Command::Schema => generate::schema(),
        Command::Completions { shell } => generate::completions(shell),
        Command::Inspect(args) => block_on(inspect::run(args)),
        Command::New(args) => new::run(args),
        Command::Dev(args) => block_on(dev::run(args)),
        Command::NvmlHelper => capabilities::gpu::run_nvml_helper(),
    };
    logging::flush();
    match result {
        Err(error) if !is_broken_pipe(&error) => {
            eprintln!("error: {}", text::indented(&format!("{error:#}")));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// One thread runs the protocol; calls that need more get their own.
fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    block_on_runtime(Builder::new_current_thread(), command)
}

fn block_on_runtime(mut builder: Builder, command: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(command);
    // Nothing waits for a compile, or for a call that is stuck in the kernel.
    runtime.shutdown_background();
    result
}

/// As in `toolcrib list | head`.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

fn note_if_no_folder(config: &Config) {
    let has_no_folder = |fs: &PluginConfig| !fs.grants.files.can_read();
    if config.plugins.get("fs").is_some_and(|fs| fs.source.is_bundled("fs") && has_no_folder(fs)) {
        tracing::info!(
            "the fs tools aren't served, because no folder is granted. Pass `--read FOLDER`, or add \
             `read = [\"FOLDER\"]` under [plugins.fs] in the config"
        );
    }
}
