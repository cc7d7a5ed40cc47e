//! Follows a page's drawing instructions, as far as they place text.

use std::borrow::Cow;
use std::rc::Rc;

use hayro_font::CharCode;
use hayro_font::kurbo::{Affine, Point, Vec2};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{self, Array, Dict, Name, Object, Stream};
use hayro_syntax::page::{Page, Resources};

use super::fonts::{self, Font, Fonts};
use super::layout::{Layout, Placed};
use super::streams;
use crate::problem::{Problem, Result};

/// Forms may draw each other, even in a circle.
const MAX_DEPTH: usize = 16;
/// Of instructions on one page, counting a form each time that it is drawn.
const MAX_WORK_BYTES: u64 = 4 * streams::MAX_BYTES;
const MAX_GLYPHS: usize = 1_000_000;
const MAX_SAVED_STATES: usize = 10_000;

#[derive(Clone, Default)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    character_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
}

pub struct Interpreter<'a, 'f> {
    fonts: &'f mut Fonts<'a>,
    state: State<'a>,
    text_matrix: Affine,
    line_matrix: Affine,
    /// The text that stands for the glyphs of a marked span, and where those are so far.
    actual: Option<(Rc<str>, Option<Placed>)>,
    layout: Layout,
    /// Of all images, in square points.
    image_area: f64,
    work_bytes: u64,
    glyphs: usize,
    is_damaged: bool,
}

impl<'a, 'f> Interpreter<'a, 'f> {
    /// The page's text, and the share of it that images cover.
    pub fn read(page: &Page<'a>, fonts: &'f mut Fonts<'a>) -> Result<(String, f64)> {
        let mut this = Self {
            fonts,
            state: State { stretch: 1.0, ..State::default() },
            text_matrix: Affine::IDENTITY,
            line_matrix: Affine::IDENTITY,
            actual: None,
            layout: Layout::default(),
            image_area: 0.0,
            work_bytes: 0,
            glyphs: 0,
            is_damaged: false,
        };
        let (one, many) =
            (page.raw().get::<Stream>("Contents"), page.raw().get::<Array>("Contents"));
        let mut content = Vec::new();
        for stream in one.into_iter().chain(many.iter().flat_map(Array::filter_iter)) {
            let bytes = this.unpack(&stream)?;
            if (content.len() + bytes.len()) as u64 > streams::MAX_BYTES {
                return Err(Problem::Bomb(streams::MAX_BYTES));
            }
            content.reserve(bytes.len() + 1);
            content.extend_from_slice(&bytes);
            content.push(b'\n');
        }
        this.run(&content, page.resources(), 0)?;
        let (width, height) = page.render_dimensions();
        let mut text = this.layout.finish();
        text.extend(
            this.is_damaged.then_some("[Some of this page is damaged, and can't be read.]\n"),
        );
        Ok((text, this.image_area / f64::from(width * height)))
    }

    fn unpack(&mut self, stream: &Stream<'a>) -> Result<Cow<'a, [u8]>> {
        let bytes = streams::unpack(stream)?;
        self.is_damaged |= bytes.is_none();
        Ok(bytes.unwrap_or_default())
    }

    fn run(&mut self, content: &[u8], resources: &Resources<'a>, depth: usize) -> Result<()> {
        self.work_bytes += content.len() as u64 + 100;
        if self.work_bytes > MAX_WORK_BYTES {
            return Err(Problem::Bomb(MAX_WORK_BYTES));
        }
        let mut saved = Vec::new();
        // How many marked spans are open, and how many were when one gave its own text.
        let (mut spans, mut actual_span) = (0, None);
        let mut named_fonts: Vec<(Vec<u8>, Rc<Font>)> = Vec::new();
        let mut instructions = UntypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            let operand = |index| instruction.operands().nth(index);
            let number = |index| match operand(index) {
                Some(Object::Number(number)) => number.as_f64(),
                _ => 0.0,
            };
            let matrix = || Affine::new(std::array::from_fn(number));
            match (&**instruction.operator, operand(0)) {
                (b"q", _) if saved.len() < MAX_SAVED_STATES => saved.push(self.state.clone()),
                (b"Q", _) => self.state = saved.pop().unwrap_or_else(|| self.state.clone()),
                (b"cm", _) => self.state.transform *= matrix(),
                (b"BT", _) => self.start_line(Affine::IDENTITY),
                (b"Tm", _) => self.start_line(matrix()),
                (b"Td", _) => self.next_line(number(0), number(1)),
                (b"TD", _) => {
                    self.state.leading = -number(1);
                    self.next_line(number(0), number(1));
                }
                (b"Tc", _) => self.state.character_spacing = number(0),
                (b"Tw", _) => self.state.word_spacing = number(0),
                (b"Tz", _) => self.state.stretch = number(0) / 100.0,
                (b"TL", _) => self.state.leading = number(0),
                (b"Tf", Some(Object::Name(name))) => {
                    let known = named_fonts.iter().find(|(known, _)| **known == **name);
                    let font = match known {
                        Some((_, font)) => font.clone(),
                        None => {
                            let font =
                                self.fonts.load(&resources.get_font(name).unwrap_or_default())?;
                            named_fonts.push((name.to_vec(), font.clone()));
                            font
                        }
                    };
                    (self.state.font, self.state.size) = (Some(font), number(1));
                }
                (b"Tj", Some(text)) => self.show(text)?,
                (b"TJ", Some(Object::Array(items))) => {
                    items.iter::<Object>().try_for_each(|item| self.show(&item))?;
                }
                (operator @ (b"T*" | b"'" | b"\""), _) => {
                    if operator == b"\"" {
                        (self.state.word_spacing, self.state.character_spacing) =
                            (number(0), number(1));
                    }
                    self.next_line(0.0, -self.state.leading);
                    instruction.operands().last().map_or(Ok(()), |text| self.show(text))?;
                }
                (b"BMC" | b"BDC", _) => {
                    spans += 1;
                    if let Some(text) =
                        actual_text(operand(1), resources).filter(|_| self.actual.is_none())
                    {
                        (self.actual, actual_span) = (Some((text.into(), None)), Some(spans));
                    }
                }
                (b"EMC", _) => {
                    if actual_span.take_if(|span| *span == spans).is_some() {
                        self.end_actual_text();
                    }
                    spans -= 1;
                }
                (b"BI", _) => self.add_image(),
                (b"Do", Some(Object::Name(name))) if depth < MAX_DEPTH => {
                    if let Some(object) = resources.get_x_object(name) {
                        self.draw(&object, resources, depth)?;
                    }
                }
                _ => {}
            }
        }
        if actual_span.is_some() {
            self.end_actual_text();
        }
        Ok(())
    }

    fn draw(&mut self, object: &Stream<'a>, outer: &Resources<'a>, depth: usize) -> Result<()> {
        let dict = object.dict();
        if dict.get::<Name>("Subtype").is_some_and(|name| name.as_str() == "Image") {
            self.add_image();
            return Ok(());
        }
        let before = self.state.clone();
        self.state.transform *= dict.get("Matrix").map_or(Affine::IDENTITY, Affine::new);
        let own = dict.get::<Dict>("Resources").map(Resources::new);
        let content = self.unpack(object)?;
        self.run(&content, own.as_ref().unwrap_or(outer), depth + 1)?;
        self.state = before;
        Ok(())
    }

    fn add_image(&mut self) {
        self.image_area += self.state.transform.determinant().abs();
    }

    fn start_line(&mut self, matrix: Affine) {
        (self.text_matrix, self.line_matrix) = (matrix, matrix);
    }

    fn next_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_matrix * Affine::translate((x, y)));
    }

    /// Shows a string, or moves the pen back by a number.
    fn show(&mut self, item: &Object) -> Result<()> {
        let Some(font) = self.state.font.clone() else { return Ok(()) };
        let State { size, stretch, character_spacing, word_spacing, .. } = self.state;
        let axis = if font.is_horizontal() { Vec2::new(stretch, 0.0) } else { Vec2::new(0.0, 1.0) };
        let mut moved = 0.0;
        match item {
            Object::Number(number) => moved = -number.as_f64() / 1000.0 * size,
            Object::String(text) => {
                let matrix = self.state.transform * self.text_matrix;
                let origin = matrix * Point::ORIGIN;
                let step = matrix * axis.to_point() - origin;
                let forward = if font.is_horizontal() { step } else { -step };
                let direction = forward.normalize() * size.signum();
                let em = (forward.length() * size * font.em).abs();
                let (bytes, mut offset) = (text.as_bytes(), 0);
                while offset < bytes.len() {
                    let (code, glyph) = font.read(bytes, offset);
                    offset += usize::from(code.len).max(1);
                    let start = origin + step * moved;
                    let end = start + step * (glyph.advance * size);
                    let is_space = code == CharCode { value: 32, len: 1 };
                    moved += glyph.advance * size + character_spacing;
                    moved += if is_space { word_spacing } else { 0.0 };
                    // Even spacing between letters parts no words, unless it is as wide as a space.
                    let is_tracking = (0.0..0.2).contains(&(character_spacing / size));
                    let end = if is_tracking { end + step * character_spacing } else { end };
                    self.place(Placed { text: glyph.text, start, end, direction, em })?;
                }
            }
            _ => {}
        }
        self.text_matrix *= Affine::translate(axis * moved);
        Ok(())
    }

    fn place(&mut self, glyph: Placed) -> Result<()> {
        self.glyphs += 1;
        if self.glyphs > MAX_GLYPHS {
            let words =
                format!("has a page of over {MAX_GLYPHS} glyphs, which is too large to read.");
            return Err(Problem::Refused(words));
        }
        match &mut self.actual {
            Some((_, Some(span))) => span.end = glyph.end,
            Some((text, span)) => *span = Some(Placed { text: text.clone(), ..glyph }),
            None => self.layout.push(glyph),
        }
        Ok(())
    }

    fn end_actual_text(&mut self) {
        if let Some((_, Some(span))) = self.actual.take() {
            self.layout.push(span);
        }
    }
}

fn actual_text(properties: Option<&Object>, resources: &Resources) -> Option<String> {
    let read = |dict: &Dict| {
        let text = dict.get::<object::String>("ActualText")?;
        Some(fonts::plain(&streams::text_string(text.as_bytes())))
    };
    match properties? {
        Object::Dict(dict) => read(dict),
        Object::Name(name) => read(&resources.properties.get(&**name)?),
        _ => None,
    }
}
