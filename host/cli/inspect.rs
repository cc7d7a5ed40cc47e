//! `toolcrib inspect`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::capabilities::{IMPORTS, Unmet};
use crate::catalog::{Interface, Preview};
use crate::text::{one_line, visible, visible_json};

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm component. It runs with no grants, only to list its tools
    file: PathBuf,

    /// Print its lists as they are shipped beside a bundled plugin. For `cargo xtask plugins`
    #[arg(long, hide = true)]
    lists: bool,
}

pub async fn run(args: Args) -> Result<()> {
    let (file, name) = (std::path::absolute(&args.file)?, name_for(&args.file));
    let preview = Preview::of(&name, &file).await;
    let preview = preview.with_context(|| format!("{} can't be a plugin", args.file.display()))?;
    if args.lists {
        let record =
            serde_json::to_string_pretty(&(&preview.build.digest, &preview.build.listing))?;
        return Ok(writeln!(std::io::stdout(), "{}", visible_json(&record))?);
    }
    let source = file.to_str().context("a config can't name this file: its path isn't UTF-8")?;
    let source = toml::Value::from(source.replace("${", "$${"));
    let text = format!(
        "{}\n# For toolcrib's config:\n[plugins.{name}]\nsource = {source}\n# sha256 = \"{}\"\n{}",
        offers(&preview),
        preview.build.digest,
        grants(&preview)
    );
    Ok(std::io::stdout().write_all(visible(&text).as_bytes())?)
}

/// What the plugin in `file` offers and needs. The text is the plugin's, so show it with `visible`.
pub async fn summary(name: &str, file: &Path) -> Result<String> {
    let preview = Preview::of(name, file).await?;
    Ok(format!("{}\n{}", offers(&preview), grants(&preview)))
}

/// The file's stem, made fit to be a plugin's name.
fn name_for(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let words =
        stem.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    match words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_") {
        name if name.is_empty() || name.len() > 60 => "plugin".to_owned(),
        name => name,
    }
}

fn offers(preview: &Preview) -> String {
    let mut text = String::new();
    for (interface, heading) in [
        (Interface::Tools, "Tools"),
        (Interface::Resources, "Resources"),
        (Interface::Prompts, "Prompts"),
    ] {
        let offers = preview.offers.iter().filter(|offer| offer.interface == interface);
        let entries = offers.map(|offer| {
            let mut entry = offer.describe();
            entry["name"] = offer.key.as_str().into();
            super::list::summary(&entry)
        });
        text += &section(heading, entries);
    }
    text + &section("Left out", preview.problems.iter().map(|problem| one_line(problem)))
}

/// Indenting every line keeps a plugin's words from passing for ours.
fn section(heading: &str, entries: impl Iterator<Item = String>) -> String {
    let indent =
        |entry: String| entry.lines().map(|line| format!("  {line}\n")).collect::<String>();
    match entries.map(indent).collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!("{heading}:\n{lines}"),
    }
}

/// Lines for the plugin's table.
fn grants(preview: &Preview) -> String {
    let (heading, lines) = match &preview.needs {
        Some(needs) => (
            "It asks for these. Grant only what you trust it with:",
            needs.iter().map(Unmet::line).collect(),
        ),
        None => (
            "It doesn't say what it needs. Its imports could use these:",
            guessed(&preview.imports),
        ),
    };
    match Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n").as_str() {
        "" => "# It needs no grants.\n".to_owned(),
        lines => format!("# {heading}\n{lines}\n"),
    }
}

/// For a plugin that doesn't say what it needs: the lines that would serve its imports.
fn guessed(imports: &[String]) -> Vec<String> {
    let mut used = IMPORTS.concat();
    used.retain(|(interface, _)| imports.iter().any(|import| import.starts_with(interface)));
    used.dedup_by_key(|(_, line)| *line);
    used.iter().map(|(_, line)| format!("# {line}")).collect()
}
