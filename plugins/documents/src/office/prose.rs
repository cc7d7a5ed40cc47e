//! Paragraphs, tables and drawings as text, in the markup that Word and PowerPoint share.

use super::charts;
use super::lists::Lists;
use super::package::{Package, Relations};
use super::xml::Element;
use crate::problem::Result;

pub struct Prose<'a> {
    pub package: &'a Package,
    /// Those of the part that is being read.
    pub relations: Relations,
    pub lists: Lists,
}

impl Prose<'_> {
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
            "sym" => out
                .extend(u32::from_str_radix(&attribute("char"), 16).ok().and_then(char::from_u32)),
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
            "f" | "sup" | "sub" | "rad" | "d" | "nary" => self.formula(element, out)?,
            _ => element.children.iter().try_for_each(|child| self.write(child, out))?,
        }
        Ok(())
    }

    fn paragraph(&mut self, element: &Element, out: &mut String) -> Result<()> {
        let label = element.child("pPr").map(|it| self.lists.label(it)).unwrap_or_default();
        let text = self.inside(element)?;
        if !text.trim().is_empty() {
            out.extend([&label, text.trim_start_matches('\n').trim_end(), "\n"]);
        }
        Ok(())
    }

    fn run(&mut self, element: &Element, out: &mut String) -> Result<()> {
        let text = self.inside(element)?;
        let setting = |name| element.child("rPr")?.child(name);
        let value = |name| Some(setting(name)?.get("val").unwrap_or_default());
        let is_on = |name| value(name).is_some_and(|it| !matches!(&*it, "0" | "false" | "off"));
        let baseline = element.child("rPr").and_then(|it| it.get("baseline")).unwrap_or_default();
        let is_raised = value("vertAlign").is_some_and(|it| it == "superscript")
            || baseline.starts_with(|first| matches!(first, '1'..='9'));
        if let Some(link) = setting("hlinkClick") {
            self.link(link, &text, out);
        } else if is_on("vanish") {
            surround(out, "[Hidden: ", &text, "]");
        } else if is_on("strike") || is_on("dstrike") {
            surround(out, "~~", &text, "~~");
        } else if is_raised && text.starts_with(|it: char| it.is_ascii_digit() || "-−".contains(it))
        {
            // Or else 10 to the 6th would read as 106.
            surround(out, "^", &text, "");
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

fn surround(out: &mut String, before: &str, text: &str, after: &str) {
    if !text.is_empty() {
        out.extend([before, text, after]);
    }
}
