//! `toolcrib undo`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;

use crate::capabilities::files::undo::{self, Action, Version};
use crate::config::{ConfigFlag, path_flag};
use crate::text::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// The file to put back. With --list, a file or a folder
    #[arg(required_unless_present = "list", value_parser = path_flag)]
    path: Option<PathBuf>,

    /// Show what calls have replaced or deleted, newest first
    #[arg(long)]
    list: bool,

    /// Go back this many changes, as --list numbers them
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "list")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    back: u32,

    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(args: Args) -> Result<()> {
    let versions = undo::versions().context("can't read the kept versions")?;
    let text = match args.path.as_deref() {
        Some(path) if !args.list => put_back(path, &versions, &args)?,
        path => list(path, &versions),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn put_back(path: &Path, versions: &[Version], args: &Args) -> Result<String> {
    let meanings = undo::meanings(path);
    let has_versions =
        |(_, it): &&(PathBuf, String)| versions.iter().any(|version| version.record.path == *it);
    let Some((real, recorded)) = meanings.iter().find(has_versions) else {
        let hint = if path.is_dir() { " Undo works on one file at a time." } else { "" };
        bail!(
            "no version of {} is kept.{hint} `toolcrib undo --list` shows what is",
            one_line(&path.to_string_lossy())
        );
    };
    let own: Vec<_> = versions.iter().filter(|version| version.record.path == *recorded).collect();
    let shown = one_line(&real.to_string_lossy());
    let version = own.get(args.back as usize - 1);
    let version = version.with_context(|| format!("{shown} can go back at most {}", own.len()))?;
    // A broken config must not keep anybody from undoing.
    let settings = args.config.load().map(|config| config.file.settings.undo).unwrap_or_default();
    undo::restore(real, version, undo::Settings { enabled: true, ..settings })
        .with_context(|| format!("can't put {shown} back"))?;
    let Version { record, .. } = version;
    let verb = if record.action == Action::Created { "Removed" } else { "Restored" };
    Ok(format!(
        "{verb} {shown}, as it was before {} {} it at {}.\nTo take that back, run `toolcrib undo` on it again.\n",
        one_line(&record.tool),
        record.action,
        humantime::format_rfc3339_seconds(version.time),
    ))
}

fn list(within: Option<&Path>, versions: &[Version]) -> String {
    let meanings = within.map(undo::meanings);
    let is_wanted = |version: &&Version| {
        let path = Path::new(&version.record.path);
        meanings.as_ref().is_none_or(|all| all.iter().any(|(_, within)| path.starts_with(within)))
    };
    let wanted: Vec<_> = versions.iter().filter(is_wanted).collect();
    let Some(width) = wanted.iter().map(|version| version.record.tool.len()).max() else {
        return "Nothing is kept.\n".to_owned();
    };
    let mut counts = std::collections::HashMap::new();
    let rows = wanted.iter().map(|Version { time, record, .. }| {
        let back = counts.entry(&record.path).and_modify(|count| *count += 1).or_insert(1);
        format!(
            "{}  {:width$}  {:8}  {:>9}  {back:>4}  {}\n",
            humantime::format_rfc3339_seconds(*time),
            one_line(&record.tool),
            record.action,
            ByteSize(record.bytes).to_string(),
            one_line(&record.path),
        )
    });
    let heading =
        format!("{:20}  {:width$}  {:8}  {:>9}  BACK  FILE\n", "WHEN", "TOOL", "CHANGE", "KEPT");
    heading + &rows.collect::<String>()
}
