//! A failed call's error, with what it had changed and what the operator could do about it.

use super::offer::Plugin;
use crate::capabilities::files::Activity;
use crate::capabilities::{Denials, remedy};
use crate::sandbox::Stopped;
use crate::text::shorten;

const MAX_ERROR_CHARACTERS: usize = 20_000;

/// What the host saw of one run of a plugin.
pub struct Advice<'a> {
    pub plugin: &'a Plugin,
    pub denials: &'a Denials,
    pub activity: Option<&'a Activity>,
}

impl Advice<'_> {
    pub fn after_error(&self, error: &str, read_environment: bool) -> String {
        // Without declared needs, that it looked is the only sign of what it lacked.
        let advice = (read_environment && self.plugin.build.listing.needs.is_none()).then(|| {
            format!(
                "The plugin sees only the variables that it is granted. {}",
                self.plugin.env_remedy("NAME")
            )
        });
        self.explain(error, advice)
    }

    pub fn after_stop(&self, stopped: &Stopped) -> String {
        let advice =
            stopped.higher_limit.as_ref().map(|line| remedy(&self.plugin.config.name, line));
        self.explain(&stopped.cause, advice)
    }

    fn explain(&self, cause: &str, advice: Option<String>) -> String {
        let mut lines = self.activity.map(Activity::after_failure).unwrap_or_default();
        lines.extend(advice);
        let refusals = self.denials.causes(cause, self.activity.map_or(&[], |it| &it.arguments));
        lines.extend(if refusals.is_empty() { self.plugin.unmet_needs() } else { refusals });
        lines.retain(|line| !cause.contains(line));
        lines.insert(0, shorten(cause, MAX_ERROR_CHARACTERS).into_owned());
        lines.join("\n")
    }
}
