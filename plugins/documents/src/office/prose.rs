//! Paragraphs, tables and drawings as text, in the markup that Word and PowerPoint share.

use super::charts;
use super::lists::Lists;
use super::package::{Package, Relations};
use super::xml::Element;
use crate::problem::Result;
use crate::symbols;

/// Raised, but read as part of their word.
const ORDINALS: [&str; 7] = ["st", "nd", "rd", "th", "e", "er", "ème"];

pub struct Prose<'a> {
    pub package: &'a Package,
    /// Those of the part that is being read.
    pub relations: Relations,
    pub lists: Lists,
    /// The mark of the last run, if it was raised or lowered. Word splits runs anywhere.
    script: &'static str,
}

impl<'a> Prose<'a> {
    pub fn new(package: &'a Package, relations: Relations, lists: Lists) -> Self {
        Self { package, relations, lists, script: "" }
    }

    /// The text of an element, with a line for each paragraph and each row of a table.
    pub fn text(&mut self, element: &Element) -> Result<String> {
        let mut text = String::new();
        self.write(element, &mut text)?;
        Ok(text.trim_start_matches('\n').trim_end().to_owned())
    }

    fn inside(&mut self, element: &Element) -> Result<String> {
        let mut text = String::new();
        element.children.iter().try_for_each(|child| self.write(child, &mut text))?;
        Ok(text)
    }

    fn write(&mut self, element: &Element, out: &mut String) -> Result<()> {
        let attribute = |name| element.get(name).unwrap_or_default();
        match element.name() {
            "t" | "delText" => *out += &element.text,
            "tab" | "ptab" => out.push('\t'),
            "br" | "cr" => out.push('\n'),
            "noBreakHyphen" => out.push('-'),
            "sym" => {
                let sign =
                    u32::from_str_radix(&attribute("char"), 16).ok().and_then(char::from_u32);
                out.extend(sign.map(|sign| symbols::drawn(&attribute("font"), sign)));
            }
            "checkBox" => {
                let state = element.child("checked").or_else(|| element.child("default"));
                out.push(if state.is_some_and(is_on) { '☒' } else { '☐' });
            }
            "ddList" => {
                let chosen = element.value("result").or_else(|| element.value("default"));
                let index = chosen.and_then(|it| it.parse().ok()).unwrap_or(0);
                out.extend(element.find("listEntry").get(index).and_then(|it| it.get("val")));
            }
            // Word keeps a picture's description on the frame around it.
            "inline" | "anchor" => {
                let text = self.inside(element)?;
                match element.child("docPr").and_then(|it| it.get("descr")) {
                    Some(description) if text == "[Image]" && !description.is_empty() => {
                        surround(out, "[Image: ", &description, "]");
                    }
                    _ => *out += &text,
                }
            }
            "imagedata" if element.relation().is_some() => *out += "[Image]",
            // WordArt, such as a watermark.
            "textpath" => *out += &attribute("string"),
            "p" => self.paragraph(element, out)?,
            "r" => self.run(element, out)?,
            "tr" => self.row(element, out)?,
            "ins" | "moveTo" => surround(out, "{++", &self.inside(element)?, "++}"),
            "del" | "moveFrom" => surround(out, "{--", &self.inside(element)?, "--}"),
            "footnoteReference" => surround(out, "[^", &attribute("id"), "]"),
            "endnoteReference" => surround(out, "[^end", &attribute("id"), "]"),
            "commentReference" => surround(out, "[^comment", &attribute("id"), "]"),
            "hyperlink" => {
                let text = self.inside(element)?;
                self.link(element, &text, out);
            }
            "txbxContent" => surround(out, "\n", &self.inside(element)?, ""),
            "pic" => {
                let properties = element.find("cNvPr");
                match properties.first().and_then(|it| it.get("descr")).filter(|it| !it.is_empty())
                {
                    Some(description) => surround(out, "[Image: ", &description, "]"),
                    None => *out += "[Image]",
                }
            }
            "chart" => {
                *out += &charts::chart(self.package, self.relations.target(element.relation()))?
            }
            "relIds" => {
                *out += &charts::diagram(self.package, self.relations.target(element.get("dm")))?
            }
            // The same content is stored in several ways.
            "AlternateContent" => {
                element.children.first().map_or(Ok(()), |it| self.write(it, out))?
            }
            // Settings, and the readings above Japanese text.
            "pPr" | "rPr" | "lstStyle" | "tblPr" | "trPr" | "tcPr" | "sdtPr" | "rt" => {}
            "f" | "sup" | "sub" | "rad" | "d" | "nary" | "m" | "eqArr" => {
                self.formula(element, out)?
            }
            _ => element.children.iter().try_for_each(|child| self.write(child, out))?,
        }
        Ok(())
    }

    fn paragraph(&mut self, element: &Element, out: &mut String) -> Result<()> {
        // A deleted paragraph takes no number from those after it.
        let is_kept = |settings: &&Element| {
            settings.child("rPr").and_then(|it| it.child("del").or(it.child("moveFrom"))).is_none()
        };
        let settings = element.child("pPr").filter(is_kept);
        let label = settings.map(|it| self.lists.label(it)).unwrap_or_default();
        self.script = "";
        let text = self.inside(element)?;
        if !text.trim().is_empty() {
            out.extend([&label, text.trim_start_matches('\n').trim_end(), "\n"]);
        }
        Ok(())
    }

    fn run(&mut self, element: &Element, out: &mut String) -> Result<()> {
        let mut text = self.inside(element)?;
        if text.is_empty() {
            return Ok(());
        }
        let setting = |name| element.child("rPr")?.child(name);
        let attribute = |name| element.child("rPr")?.get(name);
        let font = setting("rFonts").and_then(|it| it.get("ascii"));
        let font = font.or_else(|| setting("latin")?.get("typeface")).unwrap_or_default();
        let sign_font = setting("sym").and_then(|it| it.get("typeface")).unwrap_or(font.clone());
        // Other children, such as a note's mark, give text that isn't in the run's font.
        if element.child("t").or(element.child("delText")).is_some() {
            let font_of = |it| if symbols::is_private(it) { &sign_font } else { &font };
            text = text.chars().map(|it| symbols::drawn(font_of(it), it)).collect();
        }
        let position = setting("vertAlign").and_then(|it| it.get("val"));
        // Or else 10 to the 6th would read as 106.
        let script = match position.or_else(|| attribute("baseline")).as_deref() {
            Some("superscript") => "^",
            Some("subscript") => "_",
            Some(shift) if shift.starts_with(|first| matches!(first, '1'..='9')) => "^",
            Some(shift) if shift.starts_with('-') => "_",
            _ => "",
        };
        let is_misread = match script {
            "^" if ORDINALS.contains(&text.trim_end()) => false,
            "^" => text.starts_with(|it: char| it.is_alphanumeric() || "+-−–(".contains(it)),
            _ => out.ends_with(char::is_numeric) && text.starts_with(char::is_numeric),
        };
        if std::mem::replace(&mut self.script, script) != script && is_misread {
            text.insert_str(0, script);
        }
        let is_struck = ["strike", "dstrike"].into_iter().filter_map(setting).any(is_on)
            || attribute("strike").is_some_and(|it| it != "noStrike");
        if let Some(link) = setting("hlinkClick") {
            self.link(link, &text, out);
        } else if setting("vanish").is_some_and(is_on) {
            surround(out, "[Hidden: ", &text, "]");
        } else if is_struck {
            surround(out, "~~", &text, "~~");
        } else {
            *out += &text;
        }
        Ok(())
    }

    fn link(&self, element: &Element, text: &str, out: &mut String) {
        let url = self.relations.target(element.relation());
        match url.filter(|url| url.contains(':') && !url.ends_with(text)) {
            Some(url) => out.extend(["[", text, "](", url, ")"]),
            None => *out += text,
        }
    }

    fn row(&mut self, element: &Element, out: &mut String) -> Result<()> {
        let columns = |settings: Option<&Element>, name| {
            settings.and_then(|it| it.value(name)?.parse::<u8>().ok()).map(usize::from)
        };
        let settings = element.child("trPr");
        let mut line = "| ".repeat(columns(settings, "gridBefore").unwrap_or(0));
        for cell in element.find("tc") {
            let text = self.text(cell)?.replace('|', "\\|").replace('\n', "<br>");
            let span = columns(cell.child("tcPr"), "gridSpan").unwrap_or(1);
            line.extend(["| ", &text, " ", &"| ".repeat(span.saturating_sub(1))]);
        }
        out.extend([line.as_str(), "|\n"]);
        Ok(())
    }

    /// The parts of an equation that would read wrongly if their text were only run together.
    fn formula(&mut self, element: &Element, out: &mut String) -> Result<()> {
        let settings = element.children.first();
        let sign = |name, usual: &'static str| {
            settings.and_then(|it| it.value(name)).unwrap_or(usual.into())
        };
        let mut parts = |name| {
            let parts = element.children.iter().filter(|child| child.name() == name);
            parts.map(|part| self.inside(part)).collect::<Result<Vec<_>>>().map(|it| it.join(", "))
        };
        match element.name() {
            "f" => *out += &format!("({})/({})", parts("num")?, parts("den")?),
            "d" => out.extend([&*sign("begChr", "("), &parts("e")?, &sign("endChr", ")")]),
            "m" => {
                let rows = element.children.iter().filter(|child| child.name() == "mr");
                for (index, row) in rows.enumerate() {
                    *out += if index == 0 { "" } else { "; " };
                    self.formula(row, out)?;
                }
            }
            "mr" | "eqArr" => *out += &parts("e")?,
            "rad" => {
                surround(out, "[", &parts("deg")?, "]");
                surround(out, "√(", &parts("e")?, ")");
            }
            "nary" => out.extend([&*sign("chr", "∫"), &self.inside(element)?]),
            "sup" => surround(out, "^(", &self.inside(element)?, ")"),
            _ => surround(out, "_(", &self.inside(element)?, ")"),
        }
        Ok(())
    }
}

fn is_on(setting: &Element) -> bool {
    !matches!(setting.get("val").as_deref(), Some("0" | "false" | "off"))
}

fn surround(out: &mut String, before: &str, text: &str, after: &str) {
    if !text.is_empty() {
        out.extend([before, text, after]);
    }
}
