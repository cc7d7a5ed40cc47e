//! PowerPoint decks: each slide's shapes, then its speaker notes and comments.

use toolcrib_sdk::Content;

use super::lists::Lists;
use super::package::Package;
use super::prose::Prose;
use super::xml::Element;
use crate::lines::{Lines, may_continue_a_key};
use crate::paging::{self, Document, Request};
use crate::problem::Result;

/// The longest private keys reach over this many slides.
const KEY_SLIDES: usize = 5;

struct Deck<'a> {
    package: &'a Package,
    /// The slides' parts, in the order that they are shown.
    slides: Vec<&'a str>,
}

pub fn read(package: &Package, main: &str, request: &Request) -> Result<Vec<Content>> {
    let relations = package.relations(main)?;
    let listed = package.all(Some(main), &["sldId"])?;
    let slides = listed.iter().filter_map(|slide| relations.target(slide.relation())).collect();
    paging::read(&mut Deck { package, slides }, request)
}

impl Document for Deck<'_> {
    fn parts(&self) -> (&'static str, usize) {
        ("slide", self.slides.len())
    }

    fn write(&mut self, part: usize, lines: &mut Lines) -> Result<()> {
        let is_first = !lines.has_seen_text();
        self.write_slide(part, lines)?;
        if is_first && may_continue_a_key(&lines.text) {
            let mut before = Lines::discarding();
            (part.saturating_sub(KEY_SLIDES)..part)
                .try_for_each(|it| self.write_slide(it, &mut before))?;
            lines.has_met_key |= before.has_met_key;
        }
        Ok(())
    }
}

impl Deck<'_> {
    fn write_slide(&self, part: usize, lines: &mut Lines) -> Result<()> {
        let (package, name) = (self.package, self.slides[part]);
        let mut prose = Prose::new(package, package.relations(name)?, Lists::default());
        let slide = package.all(Some(name), &["sld"])?.pop();
        let slide = slide.ok_or_else(|| format!("its slide {name} is missing"))?;
        let is_hidden = matches!(slide.get("show").as_deref(), Some("0" | "false"));
        let hidden = if is_hidden { ", hidden" } else { "" };
        lines.push(&format!("[Slide {} of {}{hidden}]", part + 1, self.slides.len()));
        let mut shapes = Vec::new();
        slide.find("spTree").iter().for_each(|tree| ungroup(tree, &mut shapes));
        let is_title = |shape: &Element| matches!(&*role(shape), "title" | "ctrTitle");
        shapes.sort_by_key(|shape| !is_title(shape));
        for shape in shapes.into_iter().filter(|shape| role(shape) != "sldNum") {
            match prose.text(shape)? {
                text if text.is_empty() => {}
                text if is_title(shape) => lines.push(&format!("# {}", text.replace('\n', " "))),
                text => lines.push(&text),
            }
        }
        for comment in package.all(prose.relations.first("comments"), &["cm"])? {
            let text = comment
                .child("text")
                .map_or_else(|| prose.text(&comment), |it| Ok(it.text.clone()))?;
            lines.push(&format!("[Comment] {text}"));
        }
        let Some(notes) = prose.relations.first("notesSlide").map(str::to_owned) else {
            return Ok(());
        };
        prose.relations = package.relations(&notes)?;
        for shape in package.all(Some(&notes), &["sp"])? {
            let text = prose.text(&shape)?;
            if !text.is_empty() && matches!(&*role(&shape), "body" | "") {
                lines.push(&format!("[Speaker notes] {text}"));
            }
        }
        Ok(())
    }
}

fn ungroup<'a>(group: &'a Element, shapes: &mut Vec<&'a Element>) {
    for child in &group.children {
        if child.name() == "grpSp" { ungroup(child, shapes) } else { shapes.push(child) }
    }
}

/// The type of the placeholder that a shape fills, if any.
fn role(shape: &Element) -> String {
    let placeholder = || shape.children.first()?.child("nvPr")?.child("ph")?.get("type");
    placeholder().unwrap_or_default().into()
}
