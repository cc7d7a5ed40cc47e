//! The ZIP archive around an Office file: its parts, and how they refer to each other.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use zip::ZipArchive;
use zip::result::ZipError;

use super::xml::{self, Element};
use crate::problem::{Problem, Result};
use crate::source::Source;

/// A sheet of a million rows and forty columns is within this.
const MAX_PART_BYTES: u64 = 2 << 30;
/// How many times its packed size a part of over `MAX_DENSE_BYTES` may be.
const MAX_RATIO: u64 = 200;
const MAX_DENSE_BYTES: u64 = 32 << 20;

pub struct Package {
    archive: ZipArchive<Source>,
    /// Each part's index, by its name in lower case.
    names: BTreeMap<String, usize>,
}

/// What one part refers to, by the ID that it uses.
#[derive(Default)]
pub struct Relations(BTreeMap<String, Relation>);

struct Relation {
    /// The last word of its type, such as `styles`.
    kind: String,
    /// A part's name, or a URL.
    target: String,
}

impl Package {
    pub fn open(source: Source) -> Result<Self> {
        let archive = ZipArchive::new(source)?;
        let key = |name: &[u8]| String::from_utf8_lossy(name).replace('\\', "/").to_lowercase();
        let names = archive.file_names_raw().map(key).zip(0..).collect();
        Ok(Self { archive, names })
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(&name.to_lowercase())
    }

    /// For a parser that opens the parts itself, and holds what is in them.
    pub fn check_all(&self, limit: u64) -> Result<()> {
        self.names.values().try_for_each(|&index| self.check(index, limit))
    }

    /// The archive stops a part that passes the size which it states.
    fn check(&self, index: usize, limit: u64) -> Result<()> {
        let entry = self.archive.by_index_data(index)?;
        let plausible = entry.compressed_size().saturating_mul(MAX_RATIO).max(MAX_DENSE_BYTES);
        match entry.size() {
            size if size > plausible => Err(Problem::Bomb(plausible)),
            size if size > limit => Err(Problem::Refused(format!(
                "has a part that unpacks to {size} bytes, over its format's limit of {} MiB.",
                limit >> 20
            ))),
            _ => Ok(()),
        }
    }

    /// Lends out a part's text, which is unpacked as it is read. Several may be open at once.
    pub fn read(
        &self,
        name: &str,
        read: &mut dyn FnMut(&mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let index = self.names.get(&name.to_lowercase());
        let index = *index.ok_or_else(|| format!("its part {name} is missing"))?;
        self.check(index, MAX_PART_BYTES)?;
        let mut archive = self.archive.clone();
        let part = archive.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Problem::Encrypted,
            other => other.into(),
        })?;
        read(&mut DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(part))
    }

    pub fn each(
        &self,
        name: &str,
        elements: &[&str],
        visit: &mut dyn FnMut(Element) -> Result<bool>,
    ) -> Result<()> {
        self.read(name, &mut |part| {
            xml::each(&mut BufReader::with_capacity(1 << 16, part), elements, visit)
        })
    }

    /// The outermost such elements of a small part, which needn't exist.
    pub fn all(&self, name: Option<&str>, elements: &[&str]) -> Result<Vec<Element>> {
        let mut all = Vec::new();
        if let Some(name) = name.filter(|name| self.has(name)) {
            self.each(name, elements, &mut |element| {
                all.push(element);
                Ok(true)
            })?;
        }
        Ok(all)
    }

    /// Those of the package itself are under the name "".
    pub fn relations(&self, part: &str) -> Result<Relations> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let listed = self.all(Some(&format!("{folder}_rels/{name}.rels")), &["Relationship"])?;
        let relation = |element: &Element| {
            let kind = element.get("Type")?.rsplit('/').next()?.to_owned();
            let target = match element.get("TargetMode").as_deref() {
                Some("External") => element.get("Target")?.into(),
                _ => resolve(folder, &element.get("Target")?),
            };
            Some((element.get("Id")?.into(), Relation { kind, target }))
        };
        Ok(Relations(listed.iter().filter_map(relation).collect()))
    }
}

impl Relations {
    pub fn target(&self, id: Option<impl AsRef<str>>) -> Option<&str> {
        Some(&self.0.get(id?.as_ref())?.target)
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        self.0.values().filter(move |it| it.kind == kind).map(|it| it.target.as_str())
    }

    pub fn first(&self, kind: &'static str) -> Option<&str> {
        self.of_kind(kind).next()
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let folder = if target.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in folder.split('/').chain(target.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}
