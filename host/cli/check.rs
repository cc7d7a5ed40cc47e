//! `toolcrib check`.

use std::io::Write;

use anyhow::{Result, bail};
use bytesize::ByteSize;
use tracing::subscriber::{NoSubscriber, set_default};

use crate::capabilities::{Findings, Grants};
use crate::catalog::{Catalog, Index, Interface, LiveCatalog, Offer, Withheld};
use crate::config::{ConfigFile, Flags, LeftOut, PluginConfig, Source, ToolMode};
use crate::mcp::http::check_token_file;
use crate::text::one_line;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
}

/// Cursor hides a tool whose name is longer than this, counting the server's name too.
const MAX_COMBINED_NAME: usize = 60;
/// As `connect` names it.
const SERVER_NAME: &str = "toolcrib";

/// A heading, and rows of two cells.
type Section = (String, Vec<(String, String)>);

pub async fn run(args: Args) -> Result<()> {
    // The catalog would log the faults that are listed below.
    let _quiet = set_default(NoSubscriber::new());
    let catalog = LiveCatalog::fixed(&args.flags)?.latest();
    let grants = Vec::from_iter(catalog.config.plugins.values().map(|plugin| &*plugin.grants));
    let (uncompiled, findings) = tokio::join!(catalog.warm_cache(), Grants::check(&grants));
    let index = catalog.index().await;
    let mut faults = [index.problems.clone(), uncompiled].concat();
    faults.extend(check_http(&catalog.config.file).err().map(|error| format!("{error:#}")));
    let mut sections = vec![overview(&catalog, &mut faults)];
    for (name, plugin) in &catalog.config.plugins {
        let offers = catalog.offers_of(name).await;
        let mut rows = reach(plugin);
        rows.extend(offers.iter().map(|offer| (label(offer), mode(offer, index))));
        sections.push((format!("{name} ({})", plugin.source), rows));
        // A bundled plugin is expected to run with only some of its tools granted.
        let third_party = offers.first().filter(|_| !matches!(plugin.source, Source::Bundled(_)));
        if let Some(Offer { plugin, .. }) = third_party {
            let reported = plugin.unmet_requirements();
            for need in plugin.unmet_needs().iter().filter(|need| !reported.contains(need)) {
                faults.push(format!("plugin {name} lacks a grant. {}", plugin.advice(need)));
            }
        }
    }
    let disabled = catalog.config.left_out.iter().filter(|(_, why)| **why == LeftOut::Disabled);
    sections.extend(disabled.map(|(name, _)| (format!("{name} (disabled)"), Vec::new())));
    for Findings { heading, rows, faults: found } in findings {
        sections.extend((!rows.is_empty()).then(|| (heading.to_owned(), rows)));
        faults.extend(found);
    }

    let verdict: String = match faults.as_slice() {
        [] => "No faults.\n".to_owned(),
        faults => faults.iter().map(|fault| format!("FAULT: {}\n", one_line(fault))).collect(),
    };
    let printed =
        std::io::stdout().write_all((table(&sections) + &long_names(index) + &verdict).as_bytes());
    match faults.len() {
        0 => Ok(printed?),
        1 => bail!("found 1 fault"),
        count => bail!("found {count} faults"),
    }
}

/// Compiles and lists what `flags` would serve, so that a client's first start has nothing to wait for.
/// Faults are left for `check` and the server to report.
pub async fn warm_cache(flags: &Flags) {
    let _quiet = set_default(NoSubscriber::new());
    if let Ok(catalogs) = LiveCatalog::fixed(flags) {
        catalogs.latest().warm_cache().await;
    }
}

/// No fault, since these tools work in the other clients.
fn long_names(index: &Index) -> String {
    let room = MAX_COMBINED_NAME - SERVER_NAME.len();
    let warning = |offer: &Offer| {
        format!(
            "WARNING: Cursor hides the tool {}: with the server's name, `{SERVER_NAME}`, its name passes \
             {MAX_COMBINED_NAME} characters. Shorten it by {}, as with a shorter name for [plugins.{}].\n",
            offer.key,
            offer.key.len() - room,
            offer.plugin.config.name
        )
    };
    index.list(Interface::Tools).filter(|offer| offer.key.len() > room).map(warning).collect()
}

fn overview(catalog: &Catalog, faults: &mut Vec<String>) -> Section {
    let config = &catalog.config;
    let file = match &config.file.path {
        Some(path) if path.exists() => path.display().to_string(),
        Some(path) => format!("none at {}, so the defaults hold", path.display()),
        None => "none, so the defaults hold".to_owned(),
    };
    let audit = config.audit.as_ref().map_or("none".to_owned(), |log| {
        faults.extend(log.check_without_creating().err().map(|error| error.to_string()));
        let arguments = if log.with_arguments { "with" } else { "without" };
        format!("{}, {arguments} arguments", log.path.display())
    });
    ("Server".to_owned(), vec![("config".to_owned(), file), ("audit log".to_owned(), audit)])
}

/// What would keep `--http` from starting. No token is generated.
fn check_http(file: &ConfigFile) -> Result<()> {
    let http = &file.settings.http;
    let token = http.token()?;
    if token.is_none() {
        check_token_file(http.token_file(file.base())?)?;
    }
    http.signing_key(&token.unwrap_or_default())?;
    http.hosts().and(http.origins()).map(drop)
}

/// What a plugin can touch. Variables and headers are named, and their values never shown.
fn reach(plugin: &PluginConfig) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    for (what, values) in plugin.grants.describe() {
        rows.extend(values.into_iter().map(|value| (what.to_owned(), value)));
    }
    if rows.is_empty() {
        rows.push(("can touch".to_owned(), "nothing".to_owned()));
    }
    let time = humantime::format_duration(plugin.timeout);
    rows.push(("limits".to_owned(), format!("{time}, {}", ByteSize(plugin.memory_bytes))));
    rows
}

fn label(offer: &Offer) -> String {
    format!("{} {}", offer.interface.noun(), offer.key)
}

fn mode(offer: &Offer, index: &Index) -> String {
    let served = index.get(offer.interface, &offer.key);
    let is_served = served.is_some_and(|it| it.plugin.config.name == offer.plugin.config.name);
    match (offer.mode(), &offer.withheld) {
        (ToolMode::Off, _) => "off",
        (_, Some(Withheld::LacksGrant(_))) => "not served: it lacks a grant",
        (_, Some(Withheld::Misspelt(name))) => {
            return format!("not served: `{name}` in `tools` may be a misspelling of it");
        }
        _ if !is_served => "not served",
        (ToolMode::Ask, _) => "ask",
        (ToolMode::On, _) => "on",
    }
    .to_owned()
}

fn table(sections: &[Section]) -> String {
    let cells = sections.iter().flat_map(|(_, rows)| rows).map(|(left, _)| left.chars().count());
    let width = cells.max().unwrap_or_default().min(40);
    let section = |(heading, rows): &Section| {
        let rows =
            rows.iter().map(|(left, right)| one_line(&format!("  {left:width$}  {right}")) + "\n");
        format!("{}\n{}\n", one_line(heading), rows.collect::<String>())
    };
    sections.iter().map(section).collect()
}
