//! Images that the Anthropic, OpenAI and Gemini APIs all take. One that an API refuses ends the whole
//! conversation, so each is decoded to its end before it is sent.

mod decode;
mod shrink;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{ImageFormat, RgbImage, imageops};
use toolcrib_sdk::Content;

use crate::problem::{Problem, Result};

/// Anthropic's limit once a conversation has over 20 images. The others take more.
const MAX_SIDE: u32 = 2000;
/// As base64, this stays under Anthropic's 5 MB.
const MAX_BYTES: usize = 3_500_000;
/// Gemini takes no GIF.
const SENT_FORMATS: [ImageFormat; 3] = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP];

pub struct Picture {
    pub bytes: Vec<u8>,
    pub mime_type: &'static str,
    /// How it differs from the file.
    changes: Vec<String>,
}

pub fn is_one(head: &[u8]) -> bool {
    image::guess_format(head).is_ok()
}

pub fn read(bytes: &[u8], path: &str) -> Result<Vec<Content>> {
    let Picture { bytes, mime_type, changes } = prepare(bytes)?;
    let mut reply = vec![Content::image(&bytes, mime_type)];
    if !changes.is_empty() {
        reply.push(Content::text(format!("[{path} is shown {}.]", changes.join(", "))));
    }
    Ok(reply)
}

pub fn prepare(bytes: &[u8]) -> Result<Picture> {
    let format = image::guess_format(bytes)?;
    let mime_type = format.to_mime_type();
    let decoded = decode::decode(bytes, format).map_err(|problem| {
        let (size, words) = (bytes.len(), problem.words());
        Problem::Described(format!("is an image ({mime_type}, {size} bytes) that {words}"))
    })?;
    let (width, height) = decoded.size;
    let changes: Vec<_> = [
        (width.max(height) > MAX_SIDE).then(|| {
            let (new_width, new_height) = decoded.pixels.dimensions();
            format!("scaled down from {width}x{height} to {new_width}x{new_height} pixels")
        }),
        (decoded.orientation != Orientation::NoTransforms).then(|| "turned upright".to_owned()),
        decoded.is_animated.then(|| "as its first frame".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect();
    let is_accepted =
        SENT_FORMATS.contains(&format) && !decoded.is_cmyk && bytes.len() <= MAX_BYTES;
    if is_accepted && changes.is_empty() {
        return Ok(Picture { bytes: bytes.to_vec(), mime_type, changes });
    }
    let pixels = upright(decoded.pixels, decoded.orientation);
    let (bytes, format) = encode(&pixels, format == ImageFormat::Jpeg)?;
    Ok(Picture { bytes, mime_type: format.to_mime_type(), changes })
}

/// `DynamicImage::apply_orientation` would bring in code for ten kinds of pixel.
fn upright(pixels: RgbImage, orientation: Orientation) -> RgbImage {
    use Orientation::*;
    let mut pixels = match orientation {
        NoTransforms | FlipHorizontal => pixels,
        Rotate90 | Rotate90FlipH => imageops::rotate90(&pixels),
        Rotate180 | FlipVertical => imageops::rotate180(&pixels),
        Rotate270 | Rotate270FlipH => imageops::rotate270(&pixels),
    };
    if matches!(orientation, FlipHorizontal | FlipVertical | Rotate90FlipH | Rotate270FlipH) {
        imageops::flip_horizontal_in_place(&mut pixels);
    }
    pixels
}

/// PNG keeps the text of a screenshot sharp, so it comes first unless the file was a photo.
fn encode(pixels: &RgbImage, is_photo: bool) -> Result<(Vec<u8>, ImageFormat)> {
    let mut bytes = Vec::new();
    if !is_photo {
        let mut encoder = png::Encoder::new(&mut bytes, pixels.width(), pixels.height());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        writer.finish()?;
        if bytes.len() <= MAX_BYTES {
            return Ok((bytes, ImageFormat::Png));
        }
    }
    for quality in [85, 60, 30, 10] {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(pixels)?;
        if bytes.len() <= MAX_BYTES {
            return Ok((bytes, ImageFormat::Jpeg));
        }
    }
    Err(Problem::Described(format!("is an image that doesn't fit in {MAX_BYTES} bytes.")))
}
