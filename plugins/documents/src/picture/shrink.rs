//! Scales an image down a row at a time, since a large one doesn't fit in a call's memory.
//!
//! Each new pixel is the average of the area that it covers, on a white ground.

use image::RgbImage;

use super::MAX_SIDE;

pub struct Shrinker {
    from: (u32, u32),
    to: (u32, u32),
    channels: usize,
    /// For each column, the new column that it starts in, and how much of it lies there.
    columns: Vec<(usize, f32)>,
    /// The new row that is being summed, and the one after it.
    sums: [Vec<[f32; 3]>; 2],
    rows_taken: u32,
    pixels: Vec<u8>,
}

impl Shrinker {
    /// The rows are of an image of the size `from`, which may already be smaller than `original`.
    pub fn new(from: (u32, u32), original: (u32, u32), channels: usize) -> Self {
        let scale = (f64::from(MAX_SIDE) / f64::from(original.0.max(original.1))).min(1.0);
        let side = |side: u32, most: u32| ((f64::from(side) * scale).round() as u32).clamp(1, most);
        let to = (side(original.0, from.0), side(original.1, from.1));
        Self {
            from,
            to,
            channels,
            columns: (0..from.0).map(|column| share(column, from.0, to.0)).collect(),
            sums: std::array::from_fn(|_| vec![[0.0; 3]; to.0 as usize]),
            rows_taken: 0,
            pixels: Vec::with_capacity(to.0 as usize * to.1 as usize * 3),
        }
    }

    pub fn push_rows(&mut self, rows: &[u8]) {
        let on_white =
            |value: u8, alpha: u8| 255.0 - f32::from(255 - value) * f32::from(alpha) / 255.0;
        for row in rows.chunks_exact(self.from.0 as usize * self.channels) {
            match self.channels {
                1 => self.push_row(row, |[grey]| [grey.into(); 3]),
                2 => self.push_row(row, |[grey, alpha]| [on_white(grey, alpha); 3]),
                3 => self.push_row(row, |[r, g, b]| [r.into(), g.into(), b.into()]),
                _ => self
                    .push_row(row, |[r, g, b, a]| [on_white(r, a), on_white(g, a), on_white(b, a)]),
            }
        }
    }

    fn push_row<const N: usize>(&mut self, row: &[u8], colour: impl Fn([u8; N]) -> [f32; 3]) {
        let mut narrow = vec![[0.0; 3]; self.to.0 as usize + 1];
        for (&pixel, &(column, share)) in row.as_chunks().0.iter().zip(&self.columns) {
            let colour = colour(pixel);
            add(&mut narrow[column], colour, share);
            if share < 1.0 {
                add(&mut narrow[column + 1], colour, 1.0 - share);
            }
        }
        let (new_row, here) = share(self.rows_taken, self.from.1, self.to.1);
        for (sums, share) in self.sums.iter_mut().zip([here, 1.0 - here]) {
            sums.iter_mut().zip(&narrow).for_each(|(sum, &colour)| add(sum, colour, share));
        }
        self.rows_taken += 1;
        if share(self.rows_taken, self.from.1, self.to.1).0 > new_row {
            let area = |(width, height): (u32, u32)| width as f32 * height as f32;
            let scale = area(self.to) / area(self.from);
            self.pixels
                .extend(self.sums[0].as_flattened().iter().map(|sum| (sum * scale + 0.5) as u8));
            self.sums[0].fill([0.0; 3]);
            self.sums.swap(0, 1);
        }
    }

    pub fn finish(mut self) -> RgbImage {
        self.pixels.resize(self.to.0 as usize * self.to.1 as usize * 3, 255);
        RgbImage::from_raw(self.to.0, self.to.1, self.pixels).unwrap_or_default()
    }
}

/// Which of `to` cells the cell `index` of `from` starts in, and the share of it that lies there.
fn share(index: u32, from: u32, to: u32) -> (usize, f32) {
    let (start, from) = (u64::from(index) * u64::from(to), u64::from(from));
    ((start / from) as usize, ((from - start % from) as f32 / to as f32).min(1.0))
}

fn add(sum: &mut [f32; 3], colour: [f32; 3], weight: f32) {
    *sum = [sum[0] + colour[0] * weight, sum[1] + colour[1] * weight, sum[2] + colour[2] * weight];
}
