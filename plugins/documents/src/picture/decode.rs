//! An image's pixels, at no more than the size that is sent.

use std::io::Cursor;

use image::codecs::{bmp::BmpDecoder, gif::GifDecoder, webp::WebPDecoder};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageFormat, RgbImage};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::MAX_SIDE;
use super::shrink::Shrinker;
use crate::problem::{Problem, Result};

/// For formats that are shrunk as they are decoded. This bounds the time.
const MAX_STREAMED_PIXELS: u64 = 500_000_000;
/// For those that are held whole first. This bounds the memory.
const MAX_HELD_PIXELS: u64 = 26_000_000;
const MAX_PNG_WIDTH: u32 = 1_000_000;

pub struct Decoded {
    pub pixels: RgbImage,
    /// The file's own width and height.
    pub size: (u32, u32),
    pub orientation: Orientation,
    pub is_animated: bool,
    pub is_cmyk: bool,
}

impl Decoded {
    fn new(shrinker: Shrinker, size: (u32, u32), exif: Option<&[u8]>) -> Self {
        let orientation =
            exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms);
        Self { pixels: shrinker.finish(), size, orientation, is_animated: false, is_cmyk: false }
    }
}

pub fn decode(bytes: &[u8], format: ImageFormat) -> Result<Decoded> {
    let reader = Cursor::new(bytes);
    match format {
        ImageFormat::Png => png(bytes),
        ImageFormat::Jpeg => jpeg(bytes),
        ImageFormat::Bmp => whole(BmpDecoder::new(reader)?),
        ImageFormat::Gif => {
            // The block that makes an animation loop.
            let is_animated = memchr::memmem::find(bytes, b"NETSCAPE2.0").is_some();
            Ok(Decoded { is_animated, ..whole(GifDecoder::new(reader)?)? })
        }
        ImageFormat::WebP => {
            // The decoder fills in what is missing.
            let stated = bytes.get(4..).and_then(<[u8]>::first_chunk).copied();
            if stated
                .is_none_or(|size| u64::from(u32::from_le_bytes(size)) + 8 > bytes.len() as u64)
            {
                return Err("its end is missing".into());
            }
            let decoder = WebPDecoder::new(reader)?;
            Ok(Decoded { is_animated: decoder.has_animation(), ..whole(decoder)? })
        }
        _ => Err(Problem::Refused("isn't of a type that can be shown.".to_owned())),
    }
}

fn check_size((width, height): (u32, u32), limit: u64) -> Result<()> {
    match u64::from(width) * u64::from(height) {
        0 => Err("it has no pixels".into()),
        pixels if pixels <= limit && width <= MAX_PNG_WIDTH => Ok(()),
        _ => Err(Problem::Refused(format!(
            "is too large to show: it has {width}x{height} pixels, and the limit for its kind is {} \
             million.",
            limit / 1_000_000
        ))),
    }
}

fn whole(mut decoder: impl ImageDecoder) -> Result<Decoded> {
    let size = decoder.dimensions();
    check_size(size, MAX_HELD_PIXELS)?;
    let exif = decoder.exif_metadata().ok().flatten();
    let mut shrinker = Shrinker::new(size, size, decoder.color_type().channel_count().into());
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels)?;
    shrinker.push_rows(&pixels);
    Ok(Decoded::new(shrinker, size, exif.as_deref()))
}

fn png(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.ignore_checksums(false);
    let header = decoder.read_header_info()?;
    let (size, is_interlaced) = (header.size(), header.interlaced);
    check_size(size, if is_interlaced { MAX_HELD_PIXELS } else { MAX_STREAMED_PIXELS })?;
    let mut reader = decoder.read_info()?;
    let mut shrinker = Shrinker::new(size, size, reader.output_color_type().0.samples());
    if is_interlaced {
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
        reader.next_frame(&mut pixels)?;
        shrinker.push_rows(&pixels);
    } else {
        while let Some(row) = reader.next_row()? {
            shrinker.push_rows(row.data());
        }
    }
    reader.finish()?;
    let info = reader.info();
    let decoded = Decoded::new(shrinker, size, info.exif_metadata.as_deref());
    Ok(Decoded { is_animated: info.is_animated(), ..decoded })
}

fn jpeg(bytes: &[u8]) -> Result<Decoded> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into())
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers()?;
    let info = decoder.info().ok_or("it has no header")?;
    let size = (info.width.into(), info.height.into());
    let is_held = decoder.buffers_all_coefficients() == Some(true);
    check_size(size, if is_held { MAX_HELD_PIXELS } else { MAX_STREAMED_PIXELS })?;
    // Decoding at a fraction of the size saves most of the time and memory.
    let scale = match size.0.max(size.1) / MAX_SIDE {
        0..2 => None,
        2..4 => Some(JpegScale::Half),
        4..8 => Some(JpegScale::Quarter),
        8.. => Some(JpegScale::Eighth),
    };
    let (pixels, decoded_size) = match scale {
        None => (decoder.decode()?, size),
        Some(scale) => {
            let (width, height) = decoder.scaled_dimensions(scale).ok_or("it has no size")?;
            let mut pixels = vec![0; decoder.scaled_output_buffer_size(scale).unwrap_or_default()];
            decoder.decode_scaled_into(scale, &mut pixels)?;
            (pixels, (width as u32, height as u32))
        }
    };
    let channels = decoder.output_colorspace().map_or(3, |space| space.num_components());
    let mut shrinker = Shrinker::new(decoded_size, size, channels);
    shrinker.push_rows(&pixels);
    let decoded = Decoded::new(shrinker, size, decoder.exif().map(Vec::as_slice));
    Ok(Decoded { is_cmyk: info.components == 4, ..decoded })
}
