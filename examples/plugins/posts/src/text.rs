//! Comparing text and splitting it into words, in scripts with and without spaces.

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;

const MAX_WORD_BYTES: usize = 100;

pub const COMMON: &str = "about all am amp an and are as at be been but by can do don for from had \
    has have he her his how if in is it its just ll me my no not of on or our re rt she so than that \
    the their them then there they this to up us ve was we were what when who will with would you your";

#[derive(Clone, Copy, PartialEq)]
enum Script {
    /// Letters and digits of the scripts that put a space after each word.
    Spaced,
    Han,
    Hiragana,
    Katakana,
    /// Thai, Lao and Hangul, where a word runs into its neighbour or its particle.
    Joined,
    None,
}

#[inline(always)]
fn script(letter: char) -> Script {
    match letter {
        'a'..='z' | '0'..='9' | '_' => Script::Spaced,
        '\0'..='\x7f' | '、' | '。' => Script::None,
        '々' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => Script::Han,
        'ぁ'..='ゟ' => Script::Hiragana,
        'ァ'..='ヺ' | 'ー'..='ヿ' => Script::Katakana,
        '\u{e01}'..='\u{eff}' | '가'..='힣' => Script::Joined,
        _ if letter.is_alphanumeric() || is_mark(letter) => Script::Spaced,
        _ => Script::None,
    }
}

fn is_mark(letter: char) -> bool {
    CanonicalCombiningClassMapBorrowed::new().get_u8(letter) != 0
}

/// The form in which text is compared: ＧＰＵ is gpu, and ｶﾞｽ is ガス.
pub fn fold(text: &str) -> String {
    let normal = ComposingNormalizerBorrowed::new_nfkc().normalize(text);
    // Looking up each letter's case is slow, and most Japanese and English text needs none of it.
    let needs_tables = |letter| matches!(letter, '\u{80}'..'\u{2e00}' | '\u{a000}'..'\u{1f000}');
    if normal.contains(needs_tables) { normal.to_lowercase() } else { normal.to_ascii_lowercase() }
}

/// Whether `keyword` is in `text`, other than inside a longer word. Both are folded.
pub fn has(text: &str, keyword: &str) -> bool {
    let joins = |left: &str, right: &str| {
        let edges = [left.chars().next_back(), right.chars().next()];
        edges.iter().all(|edge| edge.map(script) == Some(Script::Spaced))
    };
    text.contains(keyword)
        && text.match_indices(keyword).any(|(start, _)| {
            !joins(&text[..start], keyword) && !joins(keyword, &text[start + keyword.len()..])
        })
}

/// The runs of one script in folded text. In Japanese, those in hiragana are mostly grammar.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start_matches(' ');
            let kind = script(text.chars().next()?);
            let is_link = text.starts_with("https://") || text.starts_with("http://");
            let end = match is_link {
                true => text.find(|letter: char| !letter.is_ascii_graphic()),
                false => text.find(|letter| script(letter) != kind),
            };
            let run;
            (run, text) = text.split_at(end.unwrap_or(text.len()));
            let is_word = !is_link && !matches!(kind, Script::None | Script::Hiragana);
            if is_word && (2..=MAX_WORD_BYTES).contains(&run.len()) && run != "ー" {
                return Some(run);
            }
        }
    })
}

pub fn shorten(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
