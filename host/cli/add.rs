//! `toolcrib add`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use toml_edit::{Array, InlineTable, Table, value};

use crate::capabilities::http::Origin;
use crate::config::{
    Config, ConfigFile, ConfigFlag, Digest, Flags, PluginName, Source, path_flag, quoted,
};
use crate::store::{self, Remote};
use crate::text::visible;

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm file, an https:// URL, or oci://REGISTRY/NAME:TAG
    #[arg(value_hint = clap::ValueHint::FilePath)]
    source: String,

    /// The plugin's name [default: that of its file or repository]
    #[arg(long)]
    name: Option<String>,

    /// Refuse the plugin unless it has this digest
    #[arg(long, value_name = "DIGEST", value_parser = |text: &str| Digest::try_from(text.to_owned()))]
    sha256: Option<Digest>,

    /// Put it in the place of the plugin of the same name, whose grants and settings stay
    #[arg(long, conflicts_with = "Grants")]
    replace: bool,

    #[command(flatten)]
    config: ConfigFlag,

    #[command(flatten)]
    grants: Grants,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Grants (repeatable; it gets none by default)")]
struct Grants {
    /// Let it read this folder
    #[arg(long, value_name = "DIR", value_parser = path_flag)]
    read: Vec<PathBuf>,

    /// Let it read and write this folder
    #[arg(long, value_name = "DIR", value_parser = path_flag)]
    write: Vec<PathBuf>,

    /// Let it send requests to this origin
    #[arg(long, value_name = "ORIGIN", value_parser = |text: &str| Origin::try_from(text.to_owned()))]
    http: Vec<Origin>,

    /// Pass it the server's variable NAME, or set one
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,

    /// Let it query GPUs
    #[arg(long)]
    gpu: bool,
}

/// What `SOURCE` names.
enum Place {
    File(PathBuf),
    Remote(Remote),
}

pub async fn run(args: Args) -> Result<()> {
    let place = match Remote::parse(&args.source)? {
        Some(remote) => Place::Remote(remote),
        None => Place::File(path_flag(&args.source)?),
    };
    let name = args.name.clone().unwrap_or_else(|| place.stem());
    let name = PluginName::try_from(name).map_err(|fault| anyhow!("{fault}. Pass --name NAME"))?.0;
    // Whatever is wrong with the config or the flags shows before a long download.
    edit(&args, &place, &name, &"0".repeat(64))?;

    let wasm = match &place {
        Place::File(path) => store::read_plugin(path)?,
        Place::Remote(remote) => download(remote).await?,
    };
    let digest = store::sha256(&wasm);
    if let Some(Digest(wanted)) = &args.sha256 {
        ensure!(*wanted == digest, "its sha256 is {digest}, but --sha256 is {wanted}");
    }
    let copy = store::draft(&wasm)?;
    let summary = super::inspect::summary(&name, copy.path()).await.context("nothing was added")?;

    let turn = store::lock()?;
    let (before, after) = edit(&args, &place, &name, &digest)?;
    let was_stored = store::path(&digest)?.exists();
    after.path.as_deref().map(store::note_config).transpose()?;
    store::put(&digest, copy)?;
    after.save().inspect_err(|_| {
        if !was_stored {
            store::forget(&digest);
        }
    })?;
    super::remove::forget_copy(&before.file, &name);
    drop(turn);

    let config = after.path.unwrap_or_default();
    let granted = match args.grants.settings()?.to_string().as_str() {
        _ if before.file.plugin(&name).is_some() => "Its grants stay as they were.\n".to_owned(),
        "" => format!("It has no grants. They go under [plugins.{name}] there.\n"),
        lines => format!("Its grants:\n{lines}"),
    };
    let done = format!("Added {name} to {}, pinned to sha256 {digest}.", config.display());
    write!(std::io::stdout(), "{}", visible(&format!("{summary}\n{done}\n{granted}")))?;
    super::check::warm_cache(&Flags { config: Some(config), ..Flags::default() }).await;
    Ok(())
}

/// The config as it is now, and as it would be with the plugin.
fn edit(args: &Args, place: &Place, name: &str, digest: &str) -> Result<(Config, ConfigFile)> {
    let config = args.config.load()?;
    let source = match place {
        Place::File(path) => literal(path)?,
        Place::Remote(_) => args.source.clone(),
    };
    let served = config.plugins.get(name).map(|plugin| &plugin.source);
    let is_this_file =
        |source: &Source| matches!(place, Place::File(path) if source.path() == Some(path));
    let after = match config.file.plugin(name) {
        Some(table) if table.source.is_some() && args.replace => {
            config.file.with_new_source(name, &source, digest)?
        }
        Some(table) if table.source.is_some() => {
            bail!("the config already has a plugin `{name}`. Pass --replace, or --name NAME")
        }
        Some(_) if served.is_none() => {
            bail!("the config already has a [plugins.{name}] table. Delete it, or pass --name NAME")
        }
        None if served.is_none_or(is_this_file) => {
            let mut settings = Table::new();
            settings.extend([("source", quoted(&source)), ("sha256", quoted(digest))]);
            settings.extend(args.grants.settings()?);
            config.file.with_plugin(name, settings)?
        }
        _ => {
            bail!("the name `{name}` is taken by a bundled or dropped-in plugin. Pass --name NAME")
        }
    };
    Ok((config, after))
}

async fn download(remote: &Remote) -> Result<Vec<u8>> {
    eprintln!("Fetching {remote}");
    let clear = if std::io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    let show = |done, total: Option<u64>| {
        if !clear.is_empty() {
            let total = total.map(|total| format!(" of {}", ByteSize(total))).unwrap_or_default();
            eprint!("{clear}{}{total}", ByteSize(done));
        }
    };
    let wasm = remote.download(None, &show).await;
    eprint!("{clear}");
    wasm.inspect(|wasm| eprintln!("Fetched {}", ByteSize(wasm.len() as u64)))
}

impl Place {
    fn stem(&self) -> String {
        match self {
            Self::File(path) => path.file_stem().unwrap_or_default().to_string_lossy().into(),
            Self::Remote(remote) => remote.stem().to_owned(),
        }
    }
}

impl Grants {
    fn settings(&self) -> Result<Table> {
        let folder = |path: &PathBuf| {
            ensure!(path.is_dir(), "{} isn't a folder", path.display());
            Ok(quoted(&literal(path)?))
        };
        let lists = [
            ("read", self.read.iter().map(folder).collect::<Result<Array>>()?),
            ("write", self.write.iter().map(folder).collect::<Result<Array>>()?),
            ("http", self.http.iter().map(Origin::to_string).collect()),
        ];
        let mut settings: Table = lists.into_iter().filter(|(_, list)| !list.is_empty()).collect();
        let env = self.env.iter().map(|pair| match pair.split_once('=') {
            Some((name, text)) => (name, quoted(&without_variables(text))),
            None => (pair.as_str(), quoted(&format!("${{{pair}}}"))),
        });
        if !self.env.is_empty() {
            settings["env"] = value(env.collect::<InlineTable>());
        }
        if self.gpu {
            settings["gpu"] = value(true);
        }
        Ok(settings)
    }
}

/// `path` as the config must spell it, so that no part of it is taken for a variable.
fn literal(path: &Path) -> Result<String> {
    // `../x` has to outlive the folder that the command ran in.
    let climbs = path.components().any(|name| name == std::path::Component::ParentDir);
    let path = path.canonicalize().ok().filter(|_| climbs).unwrap_or_else(|| path.to_owned());
    let text = path.to_str().with_context(|| format!("{} isn't UTF-8", path.display()))?;
    Ok(without_variables(text))
}

fn without_variables(text: &str) -> String {
    text.replace("${", "$${")
}
