//! Decides about the files whose name alone doesn't say whether they hold a secret.

use std::io::Read;
use std::sync::LazyLock;

use cap_std::fs::{Dir, Metadata};
use regex::bytes::{Regex, RegexBuilder};

use crate::capabilities::files::os;
use crate::capabilities::files::rules::Suspect;

/// A larger file is hidden without being read.
const MAX_BYTES: u64 = 4 << 20;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let names = "(token|secret|password|pass|api[-_]?key|oauth|authorization|extraheader)";
    let pattern = r#"
        ://[^/@\s":]*:[^/@\s"]+@                         # An address with a password.
      | https?://( [^/@\s"]{16,} | [^/@\s"]*(?-i:[A-Z0-9_])[^/@\s"]* )@  # A token as the user's name.
      | proxy [\ \t]* = [\ \t]* [^/@\s:]+:[^/@\s]+@
      | (?m:^) [\ \t]* [\w.-]* SECRET [\ \t]* =            # A setting of git's.
      | " [\w.-]* SECRET " \s* : \s* "[^"]                 # A setting in JSON.
      | "(env|headers)" \s* : \s* \{ \s* "[^"]*" \s* : \s* "
      | "(mcp|mcpServers|servers|context_servers)" \s* : \s* \{ \s* "
    "#;
    let mut builder = RegexBuilder::new(&pattern.replace("SECRET", names));
    builder.unicode(false).case_insensitive(true).ignore_whitespace(true);
    builder.build().expect("a valid pattern")
});

/// Whether a file that starts with `head` is a repository's config with a token. A repository's own
/// folder can have any name.
pub fn is_secret_git_config(head: &[u8]) -> bool {
    head.starts_with(b"[core]") && TOKEN.is_match(head)
}

/// Whether `name` in `dir`, which is as `found`, must be hidden.
pub fn is_secret(kind: Suspect, dir: &Dir, name: &str, found: Option<&Metadata>) -> bool {
    match found {
        Some(file) if file.is_file() => {
            let text = (file.len() <= MAX_BYTES).then(|| read(dir, name)).flatten();
            text.is_none_or(|text| match kind {
                Suspect::Settings => TOKEN.is_match(text.as_bytes()),
                Suspect::Pem => !is_public_pem(&text),
            })
        }
        // The link's target is judged instead.
        Some(link) if link.is_symlink() => false,
        // A missing `.pem` is refused too, so that a refusal doesn't tell whether a key exists.
        _ => kind == Suspect::Pem,
    }
}

fn read(dir: &Dir, name: &str) -> Option<String> {
    let mut bytes = Vec::new();
    os::open_file(dir, name).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn is_public_pem(text: &str) -> bool {
    let is_public = |label: &str| {
        let endings = ["CERTIFICATE", "CERTIFICATE REQUEST", "PUBLIC KEY", "CRL", "PARAMETERS"];
        endings.iter().any(|ending| label.ends_with(ending))
    };
    let mut labels = text.split("-----BEGIN ").skip(1).peekable();
    labels.peek().is_some()
        && labels.all(|block| block.split("-----").next().is_some_and(is_public))
}

#[cfg(test)]
mod tests {
    use super::TOKEN;

    #[test]
    fn settings_are_secret_only_with_a_token() {
        for text in [
            "url = https://ada:abc@git.example/a.git",
            "url = https://ghp_abc@git.example/a.git",
            "proxy = ada:abc@proxy.example:80",
            "[url \"https://abc123@git.example/\"]",
            "extraheader = AUTHORIZATION: basic abc",
            "[sendemail]\n\tsmtpPass = abc",
            r#"{ "env": { "A": "abc" } }"#,
            r#"{ "search.apiKey": "abc" }"#,
        ] {
            assert!(TOKEN.is_match(text.as_bytes()), "{text}");
        }
        for text in [
            "url = https://git.example/a.git\nemail = ada@example.org",
            "url = https://ada@git.example/a.git",
            "commit: bypass: skip the cache",
            r#"{ "**/compass": true, "env": { "node": true }, "a": ["Bash(gh auth token:*)"] }"#,
            "url = git@git.example:a.git",
            "url = ssh://git@git.example:22/a.git",
            "[branch \"fix-token\"]\n\tmerge = refs/heads/fix-token\n",
            r#"{ "editor.tokenColorCustomizations": {}, "env": {} }"#,
        ] {
            assert!(!TOKEN.is_match(text.as_bytes()), "{text}");
        }
    }
}
