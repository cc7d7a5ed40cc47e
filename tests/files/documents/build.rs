//! Small files of each format, with no compression.

/// Each page is its content stream. `/F` is Helvetica, with the ligature fi as code 1.
pub fn pdf(pages: &[String]) -> Vec<u8> {
    let font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/fi]>>>>";
    let kids: Vec<_> = (0..pages.len()).map(|page| format!("{} 0 R", 3 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{}]/Resources<</Font<</F{font}>>>>>>", kids.join(" ")),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, size) = ("%PDF-1.4\n".to_owned(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len())
        .into()
}

pub fn pdf_of_lines(pages: &[&[&str]]) -> Vec<u8> {
    let page =
        |lines: &&[&str]| format!("BT /F 10 Tf 12 TL 50 750 Td ({})' ET", lines.join(")' ("));
    pdf(&pages.iter().map(page).collect::<Vec<_>>())
}

pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, text) in parts {
        let (size, name_length) = (text.len() as u32, name.len() as u32);
        let fields =
            [crc32fast::hash(text.as_bytes()), size, size, name_length].map(u32::to_le_bytes);
        let header = [b"\x14\0\0\0\0\0\0\0\x21\0", fields.as_flattened()].concat();
        let (name, start) = (name.as_bytes(), (file.len() as u32).to_le_bytes());
        directory.extend([b"PK\x01\x02\x14\0", &header[..], &[0; 10], &start, name].concat());
        file.extend([b"PK\x03\x04", &header[..], name, text.as_bytes()].concat());
    }
    let end =
        [0, parts.len() * 0x10001, directory.len(), file.len()].map(|it| (it as u32).to_le_bytes());
    [&file[..], &directory, b"PK\x05\x06", end.as_flattened(), &[0, 0]].concat()
}

/// A `.rels` part. Each relation is a kind and a target, and its ID is its index.
pub fn relations(list: &[(&str, &str)]) -> String {
    let relation = |(id, (kind, target))| {
        format!(r#"<Relationship Id="{id}" Type="relationships/{kind}" Target="{target}"/>"#)
    };
    let list: String = list.iter().copied().enumerate().map(relation).collect();
    format!("<Relationships>{list}</Relationships>")
}

/// A grey image whose columns are black and white in turn.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    let row: Vec<_> = [0].into_iter().chain((0..width).map(|x| [0, 255][x as usize % 2])).collect();
    let (mut data, mut sums) = (vec![0x78, 1], (1, 0));
    for y in 1..=height {
        let length = row.len() as u16;
        let header =
            [&[u8::from(y == height)][..], &length.to_le_bytes(), &(!length).to_le_bytes()];
        data.extend([&header.concat()[..], &row].concat());
        for &byte in &row {
            sums.0 = (sums.0 + u32::from(byte)) % 65521;
            sums.1 = (sums.1 + sums.0) % 65521;
        }
    }
    data.extend((sums.1 << 16 | sums.0).to_be_bytes());
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, 0]].concat();
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (name, body) in [(b"IHDR", header), (b"IDAT", data), (b"IEND", Vec::new())] {
        let chunk = [&name[..], &body].concat();
        file.extend((body.len() as u32).to_be_bytes());
        file.extend([&chunk[..], &crc32fast::hash(&chunk).to_be_bytes()].concat());
    }
    file
}
