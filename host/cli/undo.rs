//! `toolcrib undo`.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;

use crate::capabilities::files::undo::{self, Action, Version};
use crate::config::{ConfigFlag, path_flag};
use crate::text::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// The file to put back, or a folder to put its deleted files back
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
    // A broken config must not keep anybody from undoing.
    let settings = args.config.load().map(|config| config.file.settings.undo).unwrap_or_default();
    let (settings, meanings) = (undo::Settings { enabled: true, ..settings }, undo::meanings(path));
    let meant = |version: &Version| meanings.iter().find(|(_, it)| *it == version.record.path);
    let Some((real, recorded)) = versions.iter().find_map(meant) else {
        let restored =
            deleted_beneath(&meanings, versions).map(|(real, it)| restore(&real, it, settings));
        let restored = restored.collect::<Result<String>>()?;
        ensure!(
            !restored.is_empty(),
            "no version of {} is kept. `toolcrib undo --list` shows all versions, each under the \
             path that its file had then",
            one_line(&path.to_string_lossy())
        );
        return Ok(restored);
    };
    let own: Vec<_> = versions.iter().filter(|version| version.record.path == *recorded).collect();
    let too_far = || format!("{} can go back at most {}", one_line(recorded), own.len());
    let version = own.get(args.back as usize - 1).with_context(too_far)?;
    Ok(restore(real, version, settings)? + "To take that back, run `toolcrib undo` on it again.\n")
}

/// The files in a folder that a call has deleted, and that are still missing.
fn deleted_beneath<'a>(
    folders: &'a [(PathBuf, String)],
    versions: &'a [Version],
) -> impl Iterator<Item = (PathBuf, &'a Version)> {
    let mut seen = HashSet::new();
    let newest = versions.iter().filter(move |version| seen.insert(&version.record.path));
    newest.filter(|version| version.record.action == Action::Deleted).filter_map(|version| {
        let path = Path::new(&version.record.path);
        let real =
            folders.iter().find_map(|(real, it)| Some(real.join(path.strip_prefix(it).ok()?)))?;
        real.symlink_metadata().is_err().then_some((real, version))
    })
}

fn restore(real: &Path, version: &Version, settings: undo::Settings) -> Result<String> {
    let shown = one_line(&real.to_string_lossy());
    undo::restore(real, version, settings).with_context(|| format!("can't put {shown} back"))?;
    let Version { record, .. } = version;
    let verb = if record.action == Action::Created { "Removed" } else { "Restored" };
    Ok(format!(
        "{verb} {shown}, as it was before {} {} it at {}.\n",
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
    let mut counts = HashMap::new();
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
