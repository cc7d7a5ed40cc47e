//! Encodings by the names that the web, Python, iconv and Windows give them.

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8};
use toolcrib_sdk::{Result, bail};

use super::{EXAMPLES, given};

/// A WHATWG label, and the names that are neither such a label nor a code page, without punctuation.
const ALIASES: &[(&str, &str)] = &[
    ("utf-8", "u8 utf utf8sig utf8bom utf8nobom utf8mb4 utf8ucs2 utf8ucs4 isoir193"),
    ("utf-16le", "u16 utf16 utf16le ucs2 ucs2le unicodelittle unicodelittleunmarked"),
    ("utf-16be", "utf16be ucs2be unicodebig unicodebigunmarked bigendianunicode"),
    ("ascii", "646 us usascii csascii cp367 ibm367 cp20127 iso646us iso646irv1991 isoir6"),
    ("ascii", "ansix341968 ansix341986"),
    ("latin1", "8859 iso8859 latin msansi"),
    ("windows-1250", "msee"),
    ("windows-1251", "mscyrl"),
    ("windows-1253", "msgreek"),
    ("windows-1254", "msturk"),
    ("windows-1255", "mshebr"),
    ("windows-1256", "msarab"),
    ("windows-1257", "winbaltrim"),
    ("tis-620", "thai tis620 tis6200 tis62025290 tis62025291 tis62025330 isoir166"),
    ("iso-8859-13", "l7 latin7 isoir179"),
    ("iso-8859-14", "l8 latin8 isoceltic isoir199"),
    ("iso-8859-15", "latin9 isoir203"),
    ("iso-8859-16", "l10 latin10 iso885916 iso8859162001 isoir226"),
    ("koi8-r", "koi8r"),
    ("koi8-u", "koi8u"),
    ("macintosh", "macroman"),
    ("x-mac-cyrillic", "maccyrillic msmaccyrillic macuk macukrainian"),
    ("shift_jis", "shiftjis mskanji windows31j cswindows31j sjiswin sjisopen xmacjapanese"),
    ("euc-jp", "eucjp ujis eucjpms eucjpwin eucjpopen cp51932"),
    ("euc-kr", "euckr uhc ksx1001 ksc56011987 xmackorean"),
    ("gbk", "euccn cngb eucgb2312cn gb231280 gb23121980 gb13000 xmacsimpchinese"),
    ("gb18030", "gb180302000"),
    ("big5", "big5tw bigfive big5hkscs hkscs xmactradchinese"),
];

/// The encoding that an `encoding` argument names.
pub fn encoding_named(label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = given(label) else { return Ok(UTF_8) };
    // iconv takes options after the name, as in `//IGNORE`.
    let name = label.split("//").next().unwrap_or(label).to_ascii_lowercase();
    let bare = without_punctuation(&name);
    match look_up(&name, &bare) {
        // Its shift states rule out reading or editing from the middle.
        Some(encoding) if encoding != ISO_2022_JP => Ok(encoding),
        _ if matches!(&*bare, "ansi" | "mbcs" | "dbcs" | "oem" | "default" | "locale") => bail!(
            "The `encoding` {label:?} depends on the machine that saved the file. \
             Name its code page, such as cp1252 (Western), cp932 (Japanese) or cp936 (Chinese)."
        ),
        _ => bail!("The `encoding` {label:?} isn't supported. Try one such as {EXAMPLES}."),
    }
}

/// The byte order mark that an `encoding` argument asks a new file to have, if any.
pub fn mark_named(label: Option<&str>) -> &'static [u8] {
    match &*without_punctuation(&label.unwrap_or_default().to_ascii_lowercase()) {
        "utf8sig" | "utf8bom" => "\u{feff}".as_bytes(),
        _ => b"",
    }
}

fn without_punctuation(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}

fn look_up(name: &str, bare: &str) -> Option<&'static Encoding> {
    let alias = ALIASES.iter().find(|(_, names)| names.split(' ').any(|alias| alias == bare));
    // The parts of ISO 8859 may be named with a year, as in `iso_8859_2_1987`.
    let is_dated = bare.starts_with("iso8859") && bare.len() >= "iso885921987".len();
    let undated = if is_dated { &bare[..bare.len() - 4] } else { bare };
    let labels = [name, &name.replace('_', "-"), undated, &format!("iso{bare}")];
    let mut labels = labels.into_iter().chain(alias.map(|(label, _)| *label));
    labels.find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).or_else(|| {
        let prefixes = ["cp", "windows", "win", "mscp", "ms", "codepage", ""];
        let number = prefixes.iter().find_map(|prefix| bare.strip_prefix(prefix)?.parse().ok())?;
        codepage::to_encoding_no_replacement(number)
    })
}
