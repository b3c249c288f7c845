use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result, bail};
use cl_client::{Context, Device};
use clap::Parser;
use fireworks::model::Model;
use fireworks::show::{Show, missing_feature};
use fireworks::{STEPS_A_FRAME, picture};

/// Runs a particle system on the first OpenCL device, checks it against the CPU, and writes its picture.
#[derive(Parser)]
struct Options {
    /// Where to write the picture
    #[arg(default_value = "fireworks.png")]
    picture: PathBuf,
    /// How many frames to expose; each fires one shell
    #[arg(long, default_value_t = 19)]
    frames: u32,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let device = Device::first()?;
    println!("device:  {}", device.name()?);
    if let Some(feature) = missing_feature(device)? {
        bail!("the device lacks {feature}");
    }
    let context = Context::new(&[device])?;
    let show = Show::new(&context, &context.queue(device, 0)?)?;

    let start = Instant::now();
    (0..options.frames).try_for_each(|frame| show.play(frame))?;
    let scene = show.scene()?;
    println!("time:    {:.1?} for {} steps", start.elapsed(), options.frames as usize * STEPS_A_FRAME);

    let mut model = Model::default();
    (0..options.frames).for_each(|frame| model.play(frame));
    model.check(&scene).context("the device differs from the CPU")?;
    println!("result:  the {} live particles and every pixel match the CPU's", scene.particles.len());

    let (mut file, path) = (Vec::new(), options.picture.display());
    picture::write_png(&scene.light, &mut file)?;
    std::fs::write(&options.picture, file).with_context(|| format!("cannot write {path}"))?;
    println!("picture: {path}");
    Ok(())
}
