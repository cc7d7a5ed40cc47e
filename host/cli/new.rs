//! `toolcrib new`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::connect::shell_word;
use super::project::{Language, Project};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make. The plugin is named after it
    name: PathBuf,

    /// The language to write it in
    #[arg(long, value_enum, ignore_case = true)]
    lang: Language,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::create(&args.name, args.lang)?;
    let mut out = std::io::stdout();
    writeln!(out, "Its tools are in {}.", args.name.join(args.lang.main_file()).display())?;
    if let Err(missing) = project.check_toolchain() {
        writeln!(out, "\n{missing:#}")?;
    }
    let folder = shell_word(&args.name.display().to_string());
    writeln!(out, "\nBuild it on every save:\n  toolcrib dev {folder}")?;
    Ok(writeln!(out, "Then try it:\n  toolcrib call {}__greet name=Ada", project.name)?)
}
