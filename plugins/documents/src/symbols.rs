//! Fonts that draw other signs in the places of letters. Read as letters, 5 μg would be 5 mg.

/// Adobe's Symbol encoding, from 0x20 and from 0xA0.
const SYMBOL: [&str; 2] = [
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
];
/// The boxes, ticks and arrows that forms and slides use.
const WINGDINGS: [(u32, char); 10] = [
    (0x6f, '☐'),
    (0x71, '☐'),
    (0x78, '☒'),
    (0xa8, '☐'),
    (0xdf, '←'),
    (0xe0, '→'),
    (0xfb, '✗'),
    (0xfc, '✓'),
    (0xfd, '☒'),
    (0xfe, '☑'),
];

/// Office stores these fonts' signs either by their codes, or from U+F000 on.
pub fn is_private(character: char) -> bool {
    matches!(character, '\u{f020}'..='\u{f0ff}')
}

/// What `font` draws for a character.
pub fn drawn(font: &str, character: char) -> char {
    let code = u32::from(character) - if is_private(character) { 0xf000 } else { 0 };
    let sign = match (font, code) {
        ("Symbol" | "SymbolMT", 0x20..0x7f) => SYMBOL[0].chars().nth(code as usize - 0x20),
        // A typed µ or no-break space means what it says.
        ("Symbol" | "SymbolMT", 0xa0..0x100) if is_private(character) => {
            SYMBOL[1].chars().nth(code as usize - 0xa0)
        }
        ("Wingdings" | "Wingdings-Regular", _) => {
            WINGDINGS.iter().find(|it| it.0 == code).map(|it| it.1)
        }
        _ => None,
    };
    sign.unwrap_or(character)
}
