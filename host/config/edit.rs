//! Changes to the config file. They are made to its text, so every other byte stays as it was.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use toml_edit::{Document, Item};

use super::ConfigFile;
use crate::drafts;

/// A running server takes a blank config to be broken.
const FIRST_LINE: &str = "# toolcrib's settings. `toolcrib check` shows what they allow.";

/// Each of these gives the file as it would then be, checked but not yet saved.
impl ConfigFile {
    pub fn with_plugin(&self, name: &str, settings: toml_edit::Table) -> Result<Self> {
        let newline = self.newline();
        let table = format!("\n[plugins.{name}]\n{settings}").replace('\n', newline);
        let text = match self.text.as_str() {
            text if text.trim().is_empty() => [FIRST_LINE, newline, &table].concat(),
            text if text.ends_with('\n') => [text, &table].concat(),
            text => [text, newline, table.trim_end()].concat(),
        };
        self.changed(text, name, Some(&settings.to_string()))
    }

    pub fn with_new_source(&self, name: &str, source: &str, digest: &str) -> Result<Self> {
        let document = Document::parse(self.text.as_str())?;
        let plugin = &document["plugins"][name];
        let span = |key| plugin.get(key).and_then(Item::span);
        let old_source = span("source").context("it has no `source` to replace")?;
        let (source, digest) = (quoted(source), quoted(digest));
        let pin = match span("sha256") {
            Some(old_digest) => (old_digest, digest.to_string()),
            None => {
                let next_line = self.whole_lines(&old_source).end;
                let line = format!("sha256 = {digest}{}", self.newline());
                let after_newline = self.text[..next_line].ends_with('\n');
                let line = if after_newline { line } else { self.newline().to_owned() + &line };
                (next_line..next_line, line)
            }
        };
        let text = splice(&self.text, vec![(old_source, source.to_string()), pin]);
        let mut expected = self.text.parse::<toml::Table>()?["plugins"][name].clone();
        let settings: toml::Table = format!("source = {source}\nsha256 = {digest}").parse()?;
        expected.as_table_mut().context("it isn't a table")?.extend(settings);
        self.changed(text, name, Some(&toml::to_string(&expected)?))
    }

    /// Comments on lines of their own stay.
    pub fn without_plugin(&self, name: &str) -> Result<Self> {
        let document = Document::parse(self.text.as_str())?;
        let mut spans = Vec::new();
        self.find_lines(&document["plugins"][name], &mut spans);
        let mut text = splice(&self.text, spans.into_iter().map(|span| (span, "")).collect());
        if text.trim().is_empty() {
            text = [FIRST_LINE, self.newline()].concat();
        } else if !self.text.ends_with('\n') {
            text.truncate(text.trim_end_matches(['\r', '\n']).len());
        }
        self.changed(text, name, None)
    }

    fn find_lines(&self, item: &Item, spans: &mut Vec<Range<usize>>) {
        let Item::Table(table) = item else {
            return spans.extend(item.span().map(|span| self.whole_lines(&span)));
        };
        if let Some(span) = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()) {
            let header = self.whole_lines(&(span.start..span.start));
            let above = self.text[..header.start].split_inclusive('\n').next_back();
            let blank = above.filter(|line| line.trim().is_empty()).map_or(0, str::len);
            spans.push(header.start - blank..header.end);
        }
        table.iter().for_each(|(_, item)| self.find_lines(item, spans));
    }

    fn whole_lines(&self, span: &Range<usize>) -> Range<usize> {
        let start = self.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        start..self.text[span.end..].find('\n').map_or(self.text.len(), |at| span.end + at + 1)
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Makes sure that `text` differs in nothing but plugin `name`, which has these `settings`.
    fn changed(&self, text: String, name: &str, settings: Option<&str>) -> Result<Self> {
        let split = |text: &str| {
            let mut rest = text.parse::<toml::Table>().ok()?;
            let mut plugins: toml::Table = rest
                .remove("plugins")
                .map_or(Ok(toml::Table::new()), toml::Value::try_into)
                .ok()?;
            Some((plugins.remove(name), plugins, rest))
        };
        let (_, plugins, rest) = split(&self.text).context("the config isn't TOML")?;
        let settings = settings.map(str::parse::<toml::Table>).transpose()?.map(Into::into);
        ensure!(
            split(&text) == Some((settings, plugins, rest)),
            "the config keeps its plugins in a form that this command can't edit safely. Give each \
             a [plugins.NAME] table, or edit it by hand"
        );
        Self::parse(self.path.clone(), text)
    }

    /// Replaces the file in one step, through any symlink, and keeps its mode, owner and encoding.
    pub fn save(&self) -> Result<()> {
        let path = self.path.as_deref().context("there is no home folder. Pass --config FILE")?;
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        replace(&target, &self.text)
            .with_context(|| format!("can't write the config {}", path.display()))
    }
}

/// A string on one line, whatever it holds.
pub fn quoted(text: &str) -> toml_edit::Value {
    if !text.contains('\n') {
        return text.into();
    }
    serde_json::Value::from(text).to_string().parse().unwrap_or_else(|_| text.into())
}

/// Ranges that overlap are taken as one.
fn splice(text: &str, mut changes: Vec<(Range<usize>, impl AsRef<str>)>) -> String {
    changes.sort_by_key(|(range, _)| range.start);
    let (mut spliced, mut copied) = (String::new(), 0);
    for (range, replacement) in changes {
        spliced.extend([&text[copied..range.start.max(copied)], replacement.as_ref()]);
        copied = copied.max(range.end);
    }
    spliced + &text[copied..]
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("it isn't a file")?;
    fs::create_dir_all(folder)?;
    let mut draft = drafts::new_in(folder)?;
    let mut marked = None;
    if let Ok(old) = path.metadata() {
        ensure!(!old.permissions().readonly(), "it is read-only");
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(&draft, Some(old.uid()), Some(old.gid())).context("can't keep its owner")?;
        }
        draft.as_file().set_permissions(old.permissions())?;
        marked = Encoding::for_bom(&fs::read(path)?).map(|(encoding, _)| encoding);
    }
    let text = if marked.is_some() { format!("\u{feff}{text}") } else { text.to_owned() };
    let bytes = match marked {
        Some(it) if it == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(it) if it == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    draft.write_all(&bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
