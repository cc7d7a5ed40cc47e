//! `toolcrib remove`.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::config::{Config, ConfigFile, ConfigFlag, Flags};
use crate::store;
use crate::text::did_you_mean;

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
    forget_unpinned(&before.file, &after);

    println!("Removed {name} from {}.", after.path.clone().unwrap_or_default().display());
    let uncovered = served.values().filter(|plugin| !before.plugins.contains_key(&plugin.name));
    for plugin in uncovered.chain(served.get(&name).filter(|_| before.plugins.contains_key(&name)))
    {
        println!("`{}` is now served from {}, with default settings.", plugin.name, plugin.source);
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

/// Deletes the stored copies that `before` pins and `after` doesn't.
pub fn forget_unpinned(before: &ConfigFile, after: &ConfigFile) {
    let pins = |file: &ConfigFile| -> Vec<_> {
        file.settings.plugins.values().filter_map(|table| table.sha256.clone()).collect()
    };
    let kept = pins(after);
    pins(before).iter().filter(|pin| !kept.contains(pin)).for_each(|pin| store::forget(&pin.0));
}
