mod window;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result, bail};
use cl_client::{Context, Device};
use clap::Parser;
use fireworks::model::Model;
use fireworks::show::{Show, missing_feature};
use fireworks::{STEPS_A_FRAME, picture};

/// Runs a particle system on the first OpenCL device, checks it against the CPU, and writes its picture. On an X
/// display it then goes on in a window, unless a picture is named.
#[derive(Parser)]
struct Options {
    /// Where to write the picture [default: fireworks.png]
    picture: Option<PathBuf>,
    /// Close the window after this long
    #[arg(long)]
    seconds: Option<u32>,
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

    let (mut file, path) = (Vec::new(), options.picture.clone().unwrap_or("fireworks.png".into()));
    picture::write_png(&scene.light, &mut file)?;
    std::fs::write(&path, file).with_context(|| format!("cannot write {}", path.display()))?;
    println!("picture: {}", path.display());

    if options.picture.is_none() && std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        window::run(device, options.seconds);
    }
    Ok(())
}
