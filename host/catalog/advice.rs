//! A failed call's error, with what the operator could do about it.

use super::offer::Plugin;
use crate::capabilities::{Denials, remedy};
use crate::sandbox::Stopped;
use crate::text::shorten;

const MAX_ERROR_CHARACTERS: usize = 20_000;

pub fn after_error(
    plugin: &Plugin,
    error: &str,
    read_environment: bool,
    denials: &Denials,
) -> String {
    // Without declared needs, that it looked is the only sign of what it lacked.
    let advice = (read_environment && plugin.build.listing.needs.is_none()).then(|| {
        format!(
            "The plugin sees only the variables that it is granted. {}",
            plugin.env_remedy("NAME")
        )
    });
    explain(plugin, error, advice, denials)
}

pub fn after_stop(plugin: &Plugin, stopped: &Stopped, denials: &Denials) -> String {
    let advice = stopped.higher_limit.as_ref().map(|line| remedy(&plugin.config.name, line));
    explain(plugin, &stopped.cause, advice, denials)
}

fn explain(plugin: &Plugin, cause: &str, advice: Option<String>, denials: &Denials) -> String {
    let (mut lines, refusals) = (Vec::from_iter(advice), denials.list());
    lines.extend(if refusals.is_empty() { plugin.unmet_needs() } else { refusals });
    lines.retain(|line| !cause.contains(line));
    lines.insert(0, shorten(cause, MAX_ERROR_CHARACTERS).into_owned());
    lines.join("\n")
}
