//! Recognizes private keys.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

/// A key is recognized from this many bytes at its start.
pub const HEADER_BYTES: usize = 512;
/// Shorter than a line of any key, and longer than the placeholders in documentation.
const MIN_ENCODED_BYTES: usize = 32;

/// Whether the text before and after a marker makes it a key, and not a mention of one.
type Confirm = fn(&[u8], &[u8]) -> bool;

static MARKERS: LazyLock<[(Finder<'static>, Confirm); 3]> = LazyLock::new(|| {
    [
        (Finder::new("PRIVATE KEY"), is_pem as Confirm),
        (Finder::new("AGE-SECRET-KEY-1"), |_, after| {
            encoded_runs(after).next().is_some_and(is_long)
        }),
        // `-----BEGIN` in Base64, which is how Kubernetes' files hold keys.
        (Finder::new("LS0tLS1CRUdJTi"), is_pem_in_base64),
    ]
});

/// Whether a key starts anywhere in `bytes`, as ASCII or as UTF-16.
pub fn holds_key(bytes: &[u8]) -> bool {
    static WIDE: LazyLock<Finder> = LazyLock::new(|| Finder::new("E\0 \0K\0E\0Y"));
    let has_marker = |text: &[u8]| {
        MARKERS.iter().any(|(marker, confirm)| {
            marker.find_iter(text).any(|start| {
                let after = &text[start + marker.needle().len()..];
                confirm(&text[start.saturating_sub(32)..start], &after[..after.len().min(400)])
            })
        })
    };
    has_marker(bytes) || WIDE.find(bytes).is_some() && has_marker(&narrow(bytes))
}

/// Whether a file that starts with `head` is a key, in one of the forms that fill a whole file.
pub fn is_key_file(head: &[u8]) -> bool {
    let head = &head[..head.len().min(2 * HEADER_BYTES)];
    let is_marked = head.first().is_some_and(|byte| !(1..0x80).contains(byte));
    is_key_text(head)
        || is_marked && is_key_text(&narrow(head))
        || is_der(head)
        || head.starts_with(b"\xfe\xed\xfe\xed\0\0\0")
}

/// Leaves the ASCII of a text in any Unicode encoding.
fn narrow(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| (1..0x80).contains(byte)).collect()
}

fn is_key_text(head: &[u8]) -> bool {
    let (start, has) = (head.trim_ascii_start(), |text: &str| memmem::find(head, text.as_bytes()));
    let is_long_after =
        |label: &str| has(label).is_some_and(|at| encoded_runs(&head[at..]).take(8).any(is_long));
    let first_line = || start.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
    match start.first() {
        Some(b'-') => {
            let line = first_line();
            line.starts_with(b"----")
                && [&b"BEGIN "[..], b"PRIVATE KEY"]
                    .iter()
                    .all(|it| memmem::find(line, it).is_some())
        }
        // A JSON Web Key with its private part.
        Some(b'{') => has("\"kty\"").is_some() && has("\"d\"").is_some(),
        // WireGuard.
        Some(b'[') => has("[Interface]").is_some() && is_long_after("PrivateKey"),
        _ => {
            let starts = ["PuTTY-User-Key-File-", "Private-Key: (", "ED25519 Private-Key:"];
            // Google's service account, in Base64.
            let encoded = ["ewogICJ0eXBlIjogInNlcnZpY2VfYWNj", "eyJ0eXBlIjogInNlcnZpY2VfYWNj"];
            starts.iter().chain(&encoded).any(|it| start.starts_with(it.as_bytes()))
        }
    }
}

/// PKCS #1, PKCS #8, SEC 1 and PKCS #12 each start with a sequence, a version and then a known tag.
fn is_der(head: &[u8]) -> bool {
    let ([0x30, 0x82, _, _, rest @ ..]
    | [0x30, 0x81, _, rest @ ..]
    | [0x30, 0x20..=0x7f, rest @ ..]) = head
    else {
        return false;
    };
    // Encrypted PKCS #8 has no version, and starts with the name of PKCS #5.
    matches!(rest, [0x30, _, 6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 5, ..])
        || matches!(
            rest,
            [2, 1, 0, 0x02 | 0x30, ..] | [2, 1, 1, 0x04, 0x20..=0xff, ..] | [2, 1, 3, 0x30, ..]
        )
}

fn is_pem(before: &[u8], after: &[u8]) -> bool {
    let body = &after[..memmem::find(after, b"-END ").unwrap_or(after.len())];
    let is_random = |run: &[u8]| {
        let kinds = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
        kinds.iter().all(|is_kind| run.iter().any(is_kind))
    };
    // A line of a key stands alone, between spaces, quotes or escaped line ends. A name in code or a
    // part of a URL doesn't.
    let mut words = body.split(|byte| byte.is_ascii_whitespace() || b"\"'`\\,-".contains(byte));
    let is_encoded = |word: &[u8]| word.iter().all(|byte| is_base64(byte) || *byte == b'=');
    memmem::find(before, b"BEGIN ").is_some()
        && words.any(|word| is_long(word) && is_encoded(word) && is_random(word))
}

/// The labels are `PRIVATE KEY` alone, and after `RSA`, `EC`, `OPENSSH` and `ENCRYPTED`.
fn is_pem_in_base64(_: &[u8], after: &[u8]) -> bool {
    let labels = ["BQUklWQVRF", "BSU0EgUFJJ", "BFQyBQUklW", "BPUEVOU1NI", "BFTkNSWVBU"];
    labels.iter().any(|label| after.starts_with(label.as_bytes()))
        && encoded_runs(after).next().is_some_and(is_long)
}

fn encoded_runs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_base64(byte))
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}

fn is_long(run: &[u8]) -> bool {
    run.len() >= MIN_ENCODED_BYTES
}

#[cfg(test)]
mod tests {
    use super::{holds_key, is_key_file};

    const BODY: &str = "bm90IGEgcmVhbCBrZXksIG9ubHkgdGhlIHNoYXBlIG9mIG9uZSAwMTIzNDU2Nzg5";

    #[test]
    fn a_key_is_found_however_it_is_embedded() {
        for text in [
            format!("notes\r\n-----BEGIN EC PRIVATE KEY-----\r\n{BODY}\r\n"),
            format!(r#"{{"private_key": "-----BEGIN PRIVATE KEY-----\n{BODY}\n"}}"#),
            format!(
                "key: |\n  -----BEGIN RSA PRIVATE KEY-----\n  Proc-Type: 4,ENCRYPTED\n\n  {BODY}"
            ),
            format!("x\n-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n{BODY}"),
            format!("# created today\nAGE-SECRET-KEY-1{}", "Q".repeat(58)),
            format!("client-key-data: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt{BODY}"),
            format!("log\n-----BEGIN PRIVATE KEY-----\n{BODY}")
                .chars()
                .flat_map(|it| [it, '\0'])
                .collect(),
        ] {
            assert!(holds_key(text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn a_mention_of_a_key_is_not_one() {
        for text in [
            "if line == '-----BEGIN OPENSSH PRIVATE KEY-----': parse_the_rest_of_the_openssh_key_1()",
            "Paste:\n-----BEGIN RSA PRIVATE KEY-----\nMIIE...\n-----END RSA PRIVATE KEY-----\n",
            "if starts(s, \"-----BEGIN PRIVATE KEY-----\") { return parsePKCS8EncryptedPrivateKeyInfo(s) }",
            "A = '-----BEGIN PRIVATE KEY-----' # https://git.example/golang/crypto/blob/v1/ssh/ParseKeys.go",
            "------ PRIVATE KEY handling ------",
            include_str!("keys.rs"),
            "const PREFIX = 'AGE-SECRET-KEY-1'",
            &format!("-----BEGIN CERTIFICATE-----\n{BODY}\n-----END CERTIFICATE-----"),
            &format!("ca-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk{BODY}"),
            &format!("Keep the PRIVATE KEY safe. Its digest is {BODY}."),
        ] {
            assert!(!holds_key(text.as_bytes()) && !is_key_file(text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn a_whole_file_is_recognized_by_its_start() {
        let pem = "\u{feff}-----BEGIN OPENSSH PRIVATE KEY-----\r\nx";
        let utf16: Vec<_> = pem.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let pkcs8 = b"\x30\x82\x04\xbd\x02\x01\x00\x30\x0d";
        let wireguard = format!("[Interface]\nPrivateKey = {BODY}");
        let texts = [pem, &wireguard, r#"{"kty":"EC","d":"x"}"#, "PuTTY-User-Key-File-3: ssh-rsa"];
        for head in texts.map(str::as_bytes).into_iter().chain([&utf16[..], pkcs8]) {
            assert!(is_key_file(head), "{head:?}");
        }
        assert!(!is_key_file(b"\x30\x82\x03\x10\x30\x82\x01\xf8"), "a certificate");
    }
}
