//! Glyphs into words and lines.
//!
//! Lines keep the order in which they are drawn, which is reading order for what word processors, TeX
//! and browsers write, columns included.

use std::rc::Rc;

use hayro_font::kurbo::{Point, Vec2};
use unicode_normalization::UnicodeNormalization;

// Distances are in ems.
const WORD_GAP: f64 = 0.13;
const CELL_GAP: f64 = 1.5;
/// Superscripts and subscripts stay within this of their line.
const LINE_GAP: f64 = 0.7;
const PARAGRAPH_GAP: f64 = 1.8;
/// TeX draws an accent as a glyph of its own, before its letter.
const ACCENTS: [(&str, char); 11] = [
    ("`", '\u{300}'),
    ("´", '\u{301}'),
    ("ˆ", '\u{302}'),
    ("˜", '\u{303}'),
    ("¯", '\u{304}'),
    ("˘", '\u{306}'),
    ("˙", '\u{307}'),
    ("¨", '\u{308}'),
    ("˚", '\u{30a}'),
    ("ˇ", '\u{30c}'),
    ("¸", '\u{327}'),
];

#[derive(Clone)]
pub struct Placed {
    pub text: Rc<str>,
    pub start: Point,
    pub end: Point,
    /// The unit vector along its line.
    pub direction: Vec2,
    pub em: f64,
}

#[derive(Default)]
pub struct Layout {
    text: String,
    line: Vec<Placed>,
}

impl Layout {
    pub fn push(&mut self, glyph: Placed) {
        if let Some(last) = self.line.last_mut() {
            let (step, em) = (glyph.start - last.start, last.em.max(glyph.em));
            let across = last.direction.cross(step).abs();
            if across > LINE_GAP * em || last.direction.dot(glyph.direction) < 0.9 {
                self.end_line();
                if across > PARAGRAPH_GAP * em
                    && !self.text.is_empty()
                    && !self.text.ends_with("\n\n")
                {
                    self.text.push('\n');
                }
            } else if last.text == glyph.text
                && step.length() < 0.2 * (last.end - last.start).length()
            {
                // Drawn twice, for bold.
                return;
            } else if let Some(letter) = accented(last, &glyph) {
                *last = Placed { text: letter.into(), ..glyph };
                return;
            }
        }
        self.line.push(glyph);
    }

    pub fn finish(mut self) -> String {
        self.end_line();
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
        self.text
    }

    fn end_line(&mut self) {
        let has_right_to_left = self.line.iter().any(|glyph| is_right_to_left(&glyph.text));
        if has_right_to_left {
            let direction = self.line[0].direction;
            let along = |glyph: &Placed| direction.dot(glyph.start.to_vec2());
            self.line.sort_by(|a, b| along(a).total_cmp(&along(b)));
        }
        let mut pieces = Vec::with_capacity(self.line.len() * 2);
        let mut last: Option<&Placed> = None;
        let mut has_space = false;
        for glyph in &self.line {
            if &*glyph.text == " " {
                has_space = true;
                continue;
            }
            if let Some(last) = last {
                let gap = last.direction.dot(glyph.start - last.end) / last.em.max(glyph.em);
                if gap.abs() > CELL_GAP {
                    pieces.push("\t");
                } else if gap > WORD_GAP || has_space {
                    pieces.push(" ");
                } else if is_exponent(last, glyph) {
                    pieces.push("^");
                }
            }
            pieces.push(&*glyph.text);
            (last, has_space) = (Some(glyph), false);
        }
        if has_right_to_left {
            into_reading_order(&mut pieces);
        }
        if !pieces.is_empty() {
            self.text.extend(pieces);
            self.text.push('\n');
        }
        self.line.clear();
    }
}

/// Without a mark, 10 to the 6th would read as 106.
fn is_exponent(base: &Placed, glyph: &Placed) -> bool {
    glyph.em < 0.9 * base.em
        && base.direction.cross(glyph.start - base.start) > 0.2 * base.em
        && base.text.ends_with(|it: char| it.is_ascii_digit())
}

fn accented(accent: &Placed, letter: &Placed) -> Option<String> {
    if accent.direction.dot(letter.start - accent.start.midpoint(accent.end)) >= 0.0 {
        return None;
    }
    let (_, mark) = ACCENTS.iter().find(|(glyph, _)| **glyph == *accent.text)?;
    Some(letter.text.replace('ı', "i").chars().chain([*mark]).nfc().collect())
}

/// Hebrew, Arabic and their neighbours, but for Arabic's digits, which run left to right.
fn is_right_to_left(text: &str) -> bool {
    text.starts_with(|letter| matches!(letter, '\u{590}'..='\u{8ff}') && !char::is_numeric(letter))
}

/// Takes the pieces of a line from left to right.
fn into_reading_order(pieces: &mut [&str]) {
    let is_left_to_right =
        |text: &str| text.starts_with(char::is_alphanumeric) && !is_right_to_left(text);
    let count = |is: &dyn Fn(&str) -> bool| pieces.iter().filter(|piece| is(piece)).count();
    let is_latin = |text: &str| text.starts_with(char::is_alphabetic) && !is_right_to_left(text);
    if count(&is_right_to_left) >= count(&is_latin) {
        pieces.reverse();
        reverse_runs(pieces, &is_left_to_right, &is_right_to_left);
    } else {
        reverse_runs(pieces, &is_right_to_left, &is_left_to_right);
    }
}

/// Reverses each run of pieces that are `inside`, with the spaces and punctuation between them.
fn reverse_runs(
    pieces: &mut [&str],
    inside: &dyn Fn(&str) -> bool,
    outside: &dyn Fn(&str) -> bool,
) {
    for run in pieces.split_mut(|piece| outside(piece)) {
        let ends = (run.iter().position(|it| inside(it)), run.iter().rposition(|it| inside(it)));
        if let (Some(first), Some(last)) = ends {
            run[first..=last].reverse();
        }
    }
}
