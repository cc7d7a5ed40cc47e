//! Recognizes private keys.

use std::sync::LazyLock;

use encoding_rs::Encoding;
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

/// Whether a key starts anywhere in `bytes`.
pub fn holds_key(bytes: &[u8]) -> bool {
    MARKERS.iter().any(|(marker, confirm)| {
        marker.find_iter(bytes).any(|start| {
            let after = &bytes[start + marker.needle().len()..];
            confirm(&bytes[start.saturating_sub(32)..start], &after[..after.len().min(400)])
        })
    })
}

/// Whether a file that starts with `head` is a key, in one of the forms that fill a whole file.
pub fn is_key_file(head: &[u8]) -> bool {
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        let text = encoding.decode(head).0;
        return is_key_text(text.as_bytes()) || holds_key(text.as_bytes());
    }
    is_key_text(head) || is_der(head) || head.starts_with(b"\xfe\xed\xfe\xed\0\0\0")
}

fn is_key_text(head: &[u8]) -> bool {
    let start = head.trim_ascii_start();
    let first_line = start[..start.len().min(80)].split(|&byte| byte == b'\n').next();
    start.starts_with(b"PuTTY-User-Key-File-")
        || start.starts_with(b"----")
            && first_line.is_some_and(|line| memmem::find(line, b"PRIVATE KEY").is_some())
}

/// PKCS #1, PKCS #8, SEC 1 and PKCS #12 each start with a sequence, a version and then a known tag.
fn is_der(head: &[u8]) -> bool {
    let ([0x30, 0x82, _, _, rest @ ..]
    | [0x30, 0x81, _, rest @ ..]
    | [0x30, 0x20..=0x7f, rest @ ..]) = head
    else {
        return false;
    };
    matches!(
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
    memmem::find(before, b"BEGIN ").is_some()
        && encoded_runs(body).any(|run| is_long(run) && is_random(run))
}

/// The labels are `PRIVATE KEY` alone, and after `RSA`, `EC`, `OPENSSH` and `ENCRYPTED`.
fn is_pem_in_base64(_: &[u8], after: &[u8]) -> bool {
    let labels = ["BQUklWQVRF", "BSU0EgUFJJ", "BFQyBQUklW", "BPUEVOU1NI", "BFTkNSWVBU"];
    labels.iter().any(|label| after.starts_with(label.as_bytes()))
        && encoded_runs(after).next().is_some_and(|run| run.len() > 2 * MIN_ENCODED_BYTES)
}

fn encoded_runs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !(byte.is_ascii_alphanumeric() || b"+/".contains(byte)))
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
            format!("client-key-data: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQo{BODY}"),
        ] {
            assert!(holds_key(text.as_bytes()), "{text}");
        }
    }

    #[test]
    fn a_mention_of_a_key_is_not_one() {
        for text in [
            "if line == '-----BEGIN OPENSSH PRIVATE KEY-----': parse_the_rest_of_the_openssh_key_1()",
            "Paste:\n-----BEGIN RSA PRIVATE KEY-----\nMIIE...\n-----END RSA PRIVATE KEY-----\n",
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
        for head in [pem.as_bytes(), &utf16, pkcs8, b"PuTTY-User-Key-File-3: ssh-rsa"] {
            assert!(is_key_file(head), "{head:?}");
        }
        assert!(!is_key_file(b"\x30\x82\x03\x10\x30\x82\x01\xf8"), "a certificate");
    }
}
