//! `toolcrib completions` and `toolcrib schema`: files for shells and editors.

use std::io::{Write, stdout};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use schemars::generate::SchemaSettings;

use crate::config::Settings;

pub fn completions(shell: Shell) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Cli::command(), "toolcrib", &mut script);
    Ok(stdout().write_all(&script)?)
}

pub fn schema() -> Result<()> {
    // The newest draft that TOML editors read.
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Settings>();
    schema.insert("title".into(), "toolcrib's config".into());
    Ok(writeln!(stdout(), "{:#}", schema.as_value())?)
}
