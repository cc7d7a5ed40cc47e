//! XML as a stream of small trees, such as one for each paragraph.

use std::borrow::Cow;
use std::io::BufRead;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::problem::{Problem, Result};

const MAX_DEPTH: usize = 200;
/// Of one tree, counting each element as 100 bytes.
pub const MAX_TREE_BYTES: usize = 48 << 20;

/// Names are compared without their prefixes, which differ between writers.
pub struct Element {
    tag: BytesStart<'static>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attribute(|key| key.rsplit(':').next() == Some(name))
    }

    /// The `r:id`, which may stand beside a plain `id`.
    pub fn relation(&self) -> Option<Cow<'_, str>> {
        self.attribute(|key| key.ends_with(":id"))
    }

    fn attribute(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let found = attributes.with_checks(false).flatten().find(|it| is_wanted(it.key.0))?;
        found.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    /// The `val` of a child, which is how most settings are stored.
    pub fn value(&self, name: &str) -> Option<Cow<'_, str>> {
        self.child(name)?.get("val")
    }

    /// The outermost elements of that name, at any depth.
    pub fn find(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        for child in &self.children {
            if child.name() == name { found.push(child) } else { found.extend(child.find(name)) }
        }
        found
    }
}

/// Visits the outermost elements with one of `names`, for as long as `visit` gives true.
///
/// The input may be a fragment, with tags that open before it or close after it.
pub fn each(
    input: &mut dyn BufRead,
    names: &[&str],
    visit: &mut dyn FnMut(Element) -> Result<bool>,
) -> Result<()> {
    let mut reader = Reader::from_reader(input);
    let config = reader.config_mut();
    (config.expand_empty_elements, config.check_end_names) = (true, false);
    config.allow_unmatched_ends = true;
    let (mut buffer, mut open, mut size) = (Vec::new(), Vec::<Element>::new(), 0);
    loop {
        buffer.clear();
        match (reader.read_event_into(&mut buffer)?, open.last_mut()) {
            (Event::Start(tag), parent)
                if parent.is_some() || names.contains(&tag.local_name().into_inner()) =>
            {
                open.push(Element {
                    tag: tag.into_owned(),
                    children: Vec::new(),
                    text: String::new(),
                });
                size += 100;
            }
            (Event::End(_), Some(_)) => match (open.pop(), open.last_mut()) {
                (element, Some(parent)) => parent.children.extend(element),
                (element, None) => {
                    if !element.map_or(Ok(true), &mut *visit)? {
                        return Ok(());
                    }
                }
            },
            (Event::Text(text), Some(element)) => element.text += &text.xml10_content(),
            (Event::CData(text), Some(element)) => element.text += &text.xml10_content(),
            (Event::GeneralRef(name), Some(element)) => {
                element.text.extend(name.resolve_char_ref()?);
                element.text.extend(resolve_xml_entity(&name));
            }
            (Event::Eof, Some(_)) => return Err("its XML ends early".into()),
            (Event::Eof, None) => return Ok(()),
            _ => {}
        }
        size = if open.is_empty() { 0 } else { size + buffer.len() };
        if size > MAX_TREE_BYTES {
            return Err(Problem::Bomb(MAX_TREE_BYTES as u64));
        } else if open.len() > MAX_DEPTH {
            return Err(format!("its XML is nested over {MAX_DEPTH} deep").into());
        }
    }
}
