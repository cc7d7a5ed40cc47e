//! `toolcrib remove`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::config::{Config, ConfigFile, ConfigFlag, Flags, Source};
use crate::store;
use crate::text::{did_you_mean, one_line};

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's name, as `toolcrib check` prints it
    name: String,

    #[command(flatten)]
    config: ConfigFlag,
}

pub fn run(Args { name, config }: Args) -> Result<()> {
    let _turn = store::lock()?;
    let before = config.load()?;
    // Without its table, any other plugin would go on serving, and with no tool turned off.
    if before.file.plugin(&name).is_none_or(|table| table.source.is_none()) {
        bail!(why_not(&before, &name));
    }
    let after = Arc::new(before.file.without_plugin(&name)?);
    let served = Config::resolve(after.clone(), &Flags::default())?.plugins;
    after.save()?;
    forget_copy(&before.file, &name);

    println!("Removed {name} from {}.", after.path.clone().unwrap_or_default().display());
    let uncovered = served.values().filter(|plugin| !before.plugins.contains_key(&plugin.name));
    for plugin in uncovered.chain(served.get(&name).filter(|_| before.plugins.contains_key(&name)))
    {
        println!(
            "`{}` is now served from {}, with default settings.",
            plugin.name,
            one_line(&plugin.source.to_string())
        );
    }
    Ok(())
}

fn why_not(config: &Config, name: &str) -> String {
    let turn_off = format!("set `enabled = false` under [plugins.{name}]");
    match config.plugins.get(name).map(|plugin| plugin.source.path()) {
        Some(Some(file)) => {
            format!("`{name}` wasn't added: delete {}, or {turn_off}", file.display())
        }
        Some(None) => format!("`{name}` is bundled. To leave it out, {turn_off}"),
        None => {
            let names = config.file.settings.plugins.keys().map(|name| name.get_ref().0.as_str());
            let others = names.filter(|other| *other != name);
            format!(
                "the config has no plugin `{name}` with a `source`.{}",
                did_you_mean(name, others)
            )
        }
    }
}

/// Sets aside the stored copy that plugin `name` had in `before`, unless it is known to be needed.
pub fn forget_copy(before: &ConfigFile, name: &str) {
    let Some((source, pin)) =
        before.plugin(name).and_then(|table| table.source.as_ref().zip(table.sha256.as_ref()))
    else {
        return;
    };
    // A config that is broken now may pin it once it is mended.
    let may_pin = |config: PathBuf| {
        ConfigFile::read(&config).ok().is_none_or(|config| {
            config.settings.plugins.values().any(|table| table.sha256.as_ref() == Some(pin))
        })
    };
    let default = Flags::default().config_path().filter(|config| config.exists());
    if before.path.iter().cloned().chain(default).chain(store::noted_configs()).any(may_pin) {
        return;
    }
    let Some(copy) = store::path(&pin.0).ok().filter(|copy| copy.exists()) else { return };
    match Source::resolve(source, Some(pin), before.base()) {
        // It may be the only one, and a config that was copied by hand may need it.
        Ok(Source::File(served)) if served == copy => {
            eprintln!("The file of {name} is gone, so its stored copy stays: {}", copy.display());
        }
        _ => drop(store::set_aside(&copy)),
    }
}
