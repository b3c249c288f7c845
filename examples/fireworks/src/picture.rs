//! Develops the exposure into a PNG file.

use std::io::Write;

use crate::{COLOURS, HEIGHT, WIDTH};

/// No channel is zero, so that strong light of any colour burns to white.
pub const PALETTE: [[f32; 3]; COLOURS] = [
    [1.0, 0.5, 0.1],
    [0.1, 0.4, 1.0],
    [1.0, 0.08, 0.2],
    [0.1, 0.9, 0.5],
    [0.6, 0.15, 1.0],
    [1.0, 0.22, 0.04],
];
const SKY: [f32; 3] = [0.001, 0.002, 0.008];
const EXPOSURE: f32 = 1.0 / 420.0;

pub fn write_png(light: &[f32], to: impl Write) -> Result<(), png::EncodingError> {
    let develop = |pixel: &[f32], channel: usize| {
        let sum: f32 = std::iter::zip(pixel, PALETTE).map(|(amount, colour)| amount * colour[channel]).sum();
        let linear = 1.0 - (-SKY[channel] - sum * EXPOSURE).exp();
        // Fewer levels make a much smaller file.
        (255.0 * linear.powf(0.55)) as u8 & !7
    };
    let bytes: Vec<u8> =
        light.chunks(COLOURS).flat_map(|pixel| [0, 1, 2].map(|channel| develop(pixel, channel))).collect();
    let mut encoder = png::Encoder::new(to, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    writer.finish()
}
