//! `toolcrib undo`.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;

use crate::capabilities::files;
use crate::capabilities::files::undo::{self, Action, Version};
use crate::config::{ConfigFlag, path_flag};
use crate::text::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// The file or folder to put back
    #[arg(required_unless_present = "list", value_parser = path_flag)]
    path: Option<PathBuf>,

    /// Show the changes that can be undone, newest first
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
    let settings = args.config.load().map(|config| config.file.settings.capabilities.files.undo);
    let settings = settings.unwrap_or_default();
    let (settings, meanings) = (undo::Settings { enabled: true, ..settings }, undo::meanings(path));
    let meant = |version| Some((meant(&meanings, version, args.back == 1)?, version));
    let own: Vec<_> = versions.iter().filter_map(meant).collect();
    // What was deleted from a folder since it was copied or moved comes back first.
    let mut missing: Vec<_> = deleted_beneath(&meanings, versions).collect();
    // A deleted folder comes back as it was then, without what had been deleted from it earlier.
    let is_top = |(real, _): &&(PathBuf, _)| meanings.iter().any(|(top, _)| top == real);
    if let Some(call) = missing.iter().find(is_top).map(|(_, top)| top.record.call) {
        missing.retain(|(_, version)| version.record.call == call);
    }
    let is_last = |last: &Version| missing.iter().all(|(_, it)| it.time <= last.time);
    let Some((_, last)) = own.first().filter(|(_, last)| args.back > 1 || is_last(last)) else {
        ensure!(
            !missing.is_empty(),
            "no version of {} is kept. `toolcrib undo --list` shows all versions, each under the \
             path that its file had then",
            one_line(&path.to_string_lossy())
        );
        return restore_all(&missing);
    };
    let recorded = &last.record.path;
    let own: Vec<_> = own.iter().filter(|(_, it)| it.record.path == *recorded).collect();
    let too_far = || format!("{} can go back at most {}", one_line(recorded), own.len());
    let (real, version) = own.get(args.back as usize - 1).with_context(too_far)?;
    if version.record.is_folder {
        ensure!(
            !missing.is_empty(),
            "all that was deleted from {} is back, or has a new file in its place. To replace such a \
             file with the old one, undo that file",
            one_line(recorded)
        );
        return restore_all(&missing);
    }
    let restored = report(real, version, files::restore(real, version, settings))?;
    Ok(restored + "To take that back, run `toolcrib undo` on it again.\n")
}

/// Where `version` goes back to, if it is of one of the `paths`, or perhaps a move to one.
fn meant<'a>(
    paths: &'a [(PathBuf, String)],
    version: &'a Version,
    takes_moves: bool,
) -> Option<&'a Path> {
    paths.iter().find_map(|(real, recorded)| match &version.record.moved {
        Some([from, to]) if takes_moves && to == real => Some(from.as_path()),
        _ => (*recorded == version.record.path).then_some(real.as_path()),
    })
}

fn restore_all(missing: &[(PathBuf, &Version)]) -> Result<String> {
    let restore = |(real, version): &(PathBuf, &Version)| {
        report(real, version, files::restore_missing(real, version))
    };
    missing.iter().map(restore).collect()
}

/// What a call has deleted in a folder and is still missing, each folder before its contents.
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
        let real: PathBuf = real.components().collect();
        real.symlink_metadata().is_err().then_some((real, version))
    })
}

fn report(real: &Path, version: &Version, outcome: Result<()>) -> Result<String> {
    let shown = one_line(&real.to_string_lossy());
    outcome.with_context(|| format!("can't put {shown} back"))?;
    let Version { record, .. } = version;
    let verb = if record.action == Action::Created { "Removed" } else { "Restored" };
    Ok(format!(
        "{verb} {shown}, as it was before {} {} it at {}.\n",
        one_line(&record.tool),
        if record.action == Action::Appended {
            "appended to".into()
        } else {
            record.action.to_string()
        },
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
