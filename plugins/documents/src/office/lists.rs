//! What stands before a paragraph: a heading's `#`, a bullet, or a number such as `2.1(a)`.
//!
//! Word doesn't store the numbers, which contracts and papers refer to, so they are counted here.

use std::collections::{BTreeMap, BTreeSet};

use super::package::{Package, Relations};
use super::xml::Element;
use crate::problem::Result;

const LEVELS: usize = 9;

/// Each by its ID.
#[derive(Default)]
pub struct Lists {
    styles: BTreeMap<String, Element>,
    lists: BTreeMap<String, Element>,
    definitions: BTreeMap<String, Element>,
    /// The last number at each level of a definition. Lists that share one count on from each other.
    counts: BTreeMap<String, [Option<u32>; LEVELS]>,
    /// The lists and levels that have had a paragraph.
    started: BTreeSet<(String, usize)>,
}

impl Lists {
    pub fn of(package: &Package, relations: &Relations) -> Result<Self> {
        let by_id = |kind, name, id| -> Result<BTreeMap<_, _>> {
            let elements = package.all(relations.first(kind), &[name])?.into_iter();
            Ok(elements.filter_map(|it| Some((it.get(id)?.into_owned(), it))).collect())
        };
        Ok(Self {
            styles: by_id("styles", "style", "styleId")?,
            lists: by_id("numbering", "num", "numId")?,
            definitions: by_id("numbering", "abstractNum", "abstractNumId")?,
            ..Self::default()
        })
    }

    pub fn restart(&mut self) {
        self.counts.clear();
        self.started.clear();
    }

    /// Takes a paragraph's `pPr`.
    pub fn label(&mut self, settings: &Element) -> String {
        // PowerPoint's way to indent a bullet.
        if let Some(level) = settings.get("lvl").and_then(|it| it.parse::<usize>().ok()) {
            return "  ".repeat(level.min(LEVELS));
        }
        let first = settings.value("pStyle").and_then(|id| self.styles.get(&*id));
        let base = |style: &&Element| self.styles.get(&*style.value("basedOn")?);
        let styles = std::iter::successors(first, base).take(20);
        let chain =
            || [settings].into_iter().chain(styles.clone().filter_map(|it| it.child("pPr")));
        let named = first.and_then(|style| match &*style.value("name")?.to_lowercase() {
            "title" => Some(1),
            name => name.strip_prefix("heading ")?.parse::<usize>().ok(),
        });
        let outline = || chain().find_map(|it| it.value("outlineLvl")?.parse::<u8>().ok());
        let heading = named.or_else(|| Some(usize::from(outline()?) + 1));
        let heading = heading.filter(|it| (1..=LEVELS).contains(it));
        let numbering = |name| chain().find_map(|it| it.child("numPr")?.value(name));
        let level = numbering("ilvl").and_then(|it| it.parse().ok()).unwrap_or(0).min(LEVELS - 1);
        let list = numbering("numId").map(String::from);
        let number = list.and_then(|list| self.count(list, level)).filter(|it| !it.is_empty());
        match (heading, number.map(|number| number + " ")) {
            (Some(depth), number) => {
                format!("{} {}", "#".repeat(depth), number.unwrap_or_default())
            }
            (None, Some(number)) => "  ".repeat(level) + &number,
            (None, None) => String::new(),
        }
    }

    fn count(&mut self, list_id: String, level: usize) -> Option<String> {
        let list = self.lists.get(&list_id)?;
        let mut id = list.value("abstractNumId")?.into_owned();
        if let Some(style) = self.definitions.get(&id)?.value("numStyleLink") {
            let mut all = self.definitions.iter();
            id = all.find(|(_, it)| it.value("styleLink").as_ref() == Some(&style))?.0.clone();
        }
        let definition = self.definitions.get(&id)?;
        let own = |level| at_level(list, level).and_then(|it| it.child("lvl"));
        let settings = |level| own(level).or_else(|| at_level(definition, level));
        let start =
            |level| settings(level).and_then(|it| it.value("start")?.parse().ok()).unwrap_or(0);
        let counts = self.counts.entry(id).or_default();
        let is_first = self.started.insert((list_id, level));
        let restart = at_level(list, level).and_then(|it| it.value("startOverride")?.parse().ok());
        let next = counts[level].map_or(start(level), |last: u32| last.saturating_add(1));
        counts[level] = Some(restart.filter(|_| is_first).unwrap_or(next));
        counts[level + 1..].fill(None);
        if settings(level)?.value("numFmt").as_deref() == Some("bullet") {
            return Some("-".to_owned());
        }
        let mut label = settings(level)?.value("lvlText")?.into_owned();
        let is_legal = settings(level)?.child("isLgl").is_some();
        for (level, count) in counts.iter_mut().enumerate().take(level + 1) {
            let format = settings(level).and_then(|it| it.value("numFmt")).filter(|_| !is_legal);
            let number = spell(*count.get_or_insert(start(level)), &format.unwrap_or_default());
            label = label.replace(&format!("%{}", level + 1), &number);
        }
        Some(label)
    }
}

fn at_level(parent: &Element, level: usize) -> Option<&Element> {
    parent.children.iter().find(|it| it.get("ilvl").and_then(|it| it.parse().ok()) == Some(level))
}

fn spell(number: u32, format: &str) -> String {
    let text = match (format, number) {
        ("none", _) => String::new(),
        ("decimalZero", _) => format!("{number:02}"),
        ("lowerLetter" | "upperLetter", 1..1000) => {
            let (rounds, letter) = ((number - 1) / 26, (number - 1) % 26);
            char::from(b'a' + letter as u8).to_string().repeat(rounds as usize + 1)
        }
        ("lowerRoman" | "upperRoman", 1..4000) => roman(number),
        _ => number.to_string(),
    };
    if format.starts_with("upper") { text.to_uppercase() } else { text }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text += &letters.repeat((number / value) as usize);
        number %= value;
    }
    text
}
