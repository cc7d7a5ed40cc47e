//! What each code of a font means, and how far it moves the pen.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::{
    CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont,
    UNITS_PER_EM,
};
use hayro_syntax::object::{Array, Dict, Name, Stream};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::streams;
use crate::problem::Result;
use crate::symbols;

#[derive(Default)]
pub struct Fonts<'a> {
    cache: FontCache<'a>,
    /// By where the font's dictionary lies in memory.
    loaded: BTreeMap<*const u8, Rc<Font<'a>>>,
}

pub struct Font<'a> {
    font: hayro_font::Font<'a>,
    /// Without the prefix of a subset.
    name: String,
    /// Whether this stands in for a font that couldn't be read.
    is_stand_in: bool,
    /// The height of an em, as a share of the font's size.
    pub em: f64,
    glyphs: RefCell<FxHashMap<CharCode, Glyph>>,
}

#[derive(Clone)]
pub struct Glyph {
    pub text: Rc<str>,
    /// Along the line, as a share of the font's size.
    pub advance: f64,
}

impl<'a> Fonts<'a> {
    pub fn load(&mut self, dict: &Dict<'a>) -> Result<Rc<Font<'a>>> {
        let key = dict.data().as_ptr();
        if let Some(font) = self.loaded.get(&key) {
            return Ok(font.clone());
        }
        check_streams(dict)?;
        let programs: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(query) => Some(query.pick_standard_font().get_font_data()),
        });
        let cmaps: CMapResolverFn = Arc::new(hayro_cmap::load_embedded);
        let own = self.cache.font(dict, &programs, &cmaps);
        let is_stand_in = own.is_none();
        let font = own.or_else(|| self.cache.standard_font(StandardFont::Helvetica, &programs));
        let font = font.ok_or("a font can't be read")?;
        let name = dict.get::<Name>("BaseFont");
        let name = name.and_then(|it| it.as_str().rsplit('+').next().map(str::to_owned));
        let name = name.unwrap_or_default();
        let font =
            Rc::new(Font { font, name, is_stand_in, em: em(dict), glyphs: RefCell::default() });
        self.loaded.insert(key, font.clone());
        Ok(font)
    }
}

fn check_streams(font: &Dict) -> Result<()> {
    let inner = font.get::<Array>("DescendantFonts").and_then(|it| it.iter::<Dict>().next());
    let inner = inner.as_ref().unwrap_or(font);
    let descriptor = inner.get::<Dict>("FontDescriptor").unwrap_or_default();
    for dict in [font, inner, &descriptor] {
        let keys = ["ToUnicode", "Encoding", "CIDToGIDMap", "FontFile", "FontFile2", "FontFile3"];
        keys.iter()
            .filter_map(|key| dict.get::<Stream>(key))
            .try_for_each(|it| streams::check(&it))?;
    }
    Ok(())
}

/// A Type 3 font has units of its own, so its em is judged by the width of its glyphs.
fn em(font: &Dict) -> f64 {
    let (Some(matrix), Some(widths)) =
        (font.get::<[f64; 6]>("FontMatrix"), font.get::<Array>("Widths"))
    else {
        return 1.0;
    };
    let widths: Vec<_> = widths.iter::<f64>().filter(|&width| width > 0.0).collect();
    let mean = matrix[0].abs() * widths.iter().sum::<f64>() / widths.len() as f64;
    if (0.25..=1.25).contains(&mean) || !mean.is_normal() { 1.0 } else { 2.0 * mean }
}

impl Font<'_> {
    pub fn is_horizontal(&self) -> bool {
        self.font.is_horizontal()
    }

    pub fn read(&self, bytes: &[u8], offset: usize) -> (CharCode, Glyph) {
        let code = self.font.read_code(bytes, offset);
        let mut glyphs = self.glyphs.borrow_mut();
        (code, glyphs.entry(code).or_insert_with(|| self.glyph(code)).clone())
    }

    fn glyph(&self, code: CharCode) -> Glyph {
        let letter = char::from_u32(code.value).filter(|it| matches!(it, ' '..='~'));
        let text = match self.font.glyph(self.font.map_code(code), code) {
            _ if self.is_stand_in => letter.map(BfString::Char),
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            // TeX's bitmap fonts name their glyphs by number, and keep to ASCII's order.
            FontGlyph::Type3(glyph) => glyph.as_unicode().or(letter.map(BfString::Char)),
        };
        let text = match text.unwrap_or(BfString::Char(char::REPLACEMENT_CHARACTER)) {
            BfString::Char(character) => character.into(),
            BfString::String(text) => text,
        };
        let sign = |it| if symbols::is_private(it) { symbols::drawn(&self.name, it) } else { it };
        let text: String = text.chars().map(sign).collect();
        let advance = self.font.code_advance(code);
        let advance = if self.is_horizontal() { advance.x } else { advance.y };
        Glyph { text: plain(&text).into(), advance: advance / f64::from(UNITS_PER_EM) }
    }
}

/// The characters that were typed, in place of those that only name a glyph.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            // Radicals, which fonts share with ideographs; ligatures; and Arabic's shapes.
            '\u{2e80}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                plain.extend(character.nfkc());
            }
            // Word's bullets, from the Symbol and Wingdings fonts.
            '\u{f0b7}' | '\u{f0a7}' => plain.push('•'),
            _ if character.is_whitespace() => plain.push(' '),
            _ if character.is_control() => plain.push(char::REPLACEMENT_CHARACTER),
            _ => plain.push(character),
        }
    }
    plain
}
