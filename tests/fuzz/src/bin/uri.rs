//! Resource URIs, as `PATTERN PATTERN URI`: a match's values spell the URI again, and two patterns
//! that match one URI are known to overlap.

#![no_main]

use toolcrib::parsers::UriPattern;

fn fill(pattern: &UriPattern, mut value: impl FnMut(&str) -> String) -> String {
    let mut pieces = pattern.text.split('{');
    let start = pieces.next().unwrap().to_owned();
    pieces.map(|piece| piece.split_once('}').unwrap()).fold(start, |uri, (variable, literal)| {
        uri + &value(variable.trim_start_matches('+')) + literal
    })
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut fields = text.splitn(3, ' ');
    let [one, other, uri] = std::array::from_fn(|_| fields.next().unwrap_or("a:").to_owned());
    let (Ok(one), Ok(other)) = (UriPattern::try_from(one), UriPattern::try_from(other)) else {
        return;
    };
    let overlap = one.overlaps(&other);
    assert_eq!(overlap, other.overlaps(&one));
    let example = fill(&one, |_| "x".to_owned());
    assert!(example.contains('%') || one.matches(&example).is_some());
    for uri in [uri, example] {
        let Some(values) = one.matches(&uri) else { continue };
        assert!(overlap || other.matches(&uri).is_none());
        if !uri.contains('%') {
            assert_eq!(fill(&one, |name| values[name].as_str().unwrap().to_owned()), uri);
        }
    }
});
