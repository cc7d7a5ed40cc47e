//! Taking samples in turns, and printing them as Markdown.

use std::time::{Duration, Instant};

use anyhow::Result;

/// No model calls sooner than this after a reply. By then the cores have gone idle, and caches cold.
pub const PAUSE: Duration = Duration::from_millis(20);

/// The seconds that `work` takes.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    let result = work();
    let seconds = started.elapsed().as_secs_f64();
    // Cleaning up, such as ending a server, is left out.
    result.map(|_| seconds)
}

pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent / 100).min(samples.len() - 1)]
}

/// The median seconds of `count` runs of `work`.
pub fn median_time<T>(count: usize, mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    Ok(percentile((0..count).map(|_| time(&mut work)).collect::<Result<_>>()?, 50))
}

/// Each contender's median sample, over rounds in which they take turns. The first round is a warm-up.
pub fn alternate<C>(
    rounds: usize,
    contenders: &mut [C],
    mut sample: impl FnMut(&mut C) -> Result<f64>,
) -> Result<Vec<f64>> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..=rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.extend(Some(sample(contender)?).filter(|_| round > 0));
        }
    }
    Ok(samples.into_iter().map(|samples| percentile(samples, 50)).collect())
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.0} µs", seconds * 1e6),
        ..0.1 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

pub fn row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}
