//! `toolcrib dev`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::project::{self, Project, Sources};
use crate::catalog::Preview;
use crate::config::ConfigFlag;
use crate::store::sha256;
use crate::text::{indented, one_line};

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Build once and exit, with 1 if the build fails
    #[arg(long)]
    once: bool,

    /// Put each good build here [default: where the config looks for this plugin]
    #[arg(long, short, value_name = "FILE", conflicts_with = "config")]
    output: Option<PathBuf>,

    #[command(flatten)]
    config: ConfigFlag,
}

pub async fn run(args: Args) -> Result<()> {
    let project = Project::open(&args.dir)?;
    let destination = Destination::choose(&args, &project)?;
    destination.check_is_ours()?;
    project.check_toolchain()?;
    if args.once {
        return rebuild(&project, &destination).await;
    }
    let mut sources = Sources::of(&project.folder);
    loop {
        if let Err(error) = rebuild(&project, &destination).await {
            let error = indented(&format!("{error:#}"));
            eprintln!("error: {error}\n{} is unchanged.", destination.path.display());
        }
        eprintln!("Waiting for a save. Ctrl-C stops.");
        sources = sources.changed(&project.folder).await;
    }
}

async fn rebuild(project: &Project, destination: &Destination) -> Result<()> {
    eprintln!("Building {}...", project.name);
    let started = Instant::now();
    let built = project.build()?;
    // Loading it also fills the compile cache, so that a server has only to load the code.
    let preview = Preview::of(&project.name, &built).await.context("it built, but doesn't load")?;
    let problems = preview.problems.join("\n");
    ensure!(problems.is_empty(), "it built, but not all of it can be served:\n{problems}");
    destination.replace(&built, &preview.build.digest)?;
    let seconds = started.elapsed().as_secs_f32();
    eprintln!("Built {} in {seconds:.1} s", destination.path.display());
    for offer in &preview.offers {
        eprintln!("  {} {}", offer.interface.noun(), one_line(&offer.key));
    }
    Ok(())
}

struct Destination {
    path: PathBuf,
    /// Holds the digest of what this project last put there. `None` when the user chose the path.
    receipt: Option<PathBuf>,
}

impl Destination {
    fn choose(args: &Args, project: &Project) -> Result<Self> {
        if let Some(path) = &args.output {
            ensure!(!path.is_dir(), "--output takes a file, and {} is a folder", path.display());
            return Ok(Self { path: std::path::absolute(path)?, receipt: None });
        }
        let config = args.config.load()?;
        let plugin = config.plugins.get(&project.name);
        ensure!(
            plugin.is_none_or(|plugin| plugin.sha256.is_none()),
            "the config pins `{}` by its sha256, so no new build would load. Remove the pin, or \
             rename the folder",
            project.name
        );
        let configured = plugin.and_then(|plugin| plugin.source.path());
        let path = (configured.map(Path::to_owned))
            .or_else(|| Some(config.plugins_folder()?.join(format!("{}.wasm", project.name))))
            .context("there is no config folder, so pass --output")?;
        let receipt = format!("installed/{}", sha256(path.as_os_str().as_encoded_bytes()));
        Ok(Self { path, receipt: Some(project.own(&receipt)) })
    }

    /// Replacing another plugin of the same name would lose it, and hand its grants to this one.
    fn check_is_ours(&self) -> Result<()> {
        let (Some(receipt), Ok(there)) = (&self.receipt, fs::read(&self.path)) else {
            return Ok(());
        };
        ensure!(
            fs::read_to_string(receipt).is_ok_and(|digest| digest == sha256(&there)),
            "{} exists, and wasn't built in this folder. Remove it, rename the folder, or name the \
             file with --output to replace it",
            self.path.display()
        );
        Ok(())
    }

    /// By a rename, so that a server never sees half a file.
    fn replace(&self, built: &Path, digest: &str) -> Result<()> {
        self.check_is_ours()?;
        let folder = self.path.parent().unwrap_or(&self.path);
        let copy = || -> std::io::Result<()> {
            fs::create_dir_all(folder)?;
            let temporary = crate::drafts::new_in(folder)?;
            fs::copy(built, &temporary)?;
            Ok(temporary.persist(&self.path).map(drop)?)
        };
        copy().with_context(|| format!("can't write {}", self.path.display()))?;
        self.receipt.iter().try_for_each(|receipt| project::write(receipt, digest))
    }
}
