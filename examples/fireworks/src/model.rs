//! The same system on the CPU, one particle at a time, and the comparison with it.

use std::f32::consts::PI;

use anyhow::{Result, ensure};

use crate::*;

pub struct Model {
    pub scene: Scene,
    bursting: Vec<(Motion, Life)>,
}

impl Default for Model {
    fn default() -> Self {
        Self { scene: Scene { particles: Vec::new(), light: vec![0.0; LIGHT_CELLS] }, bursting: Vec::new() }
    }
}

fn spark((motion, parent): (Motion, Life), number: u32) -> (Motion, Life) {
    let seed = scramble(parent.seed.wrapping_add(number));
    let (depth, angle) = ((seed & 0xfff) as f32 / 2048.0 - 1.0, (seed >> 12 & 0xfff) as f32 * (PI / 2048.0));
    let speed = (2.0 + (parent.seed % 16) as f32 / 8.0) * (1.0 - depth * depth).sqrt();
    let steps_left = SHORTEST_LIFE + scramble(seed) % LIFE_SPREAD;
    (
        [motion[0], motion[1], speed * angle.cos(), speed * angle.sin()],
        Life { seed, steps_left, is_shell: 0, ..parent },
    )
}

impl Model {
    pub fn play(&mut self, frame: u32) {
        let mut next = vec![shell(frame)];
        for _ in 0..STEPS_A_FRAME {
            next.extend(self.bursting.drain(..).flat_map(|shell| (0..SPARKS).map(move |n| spark(shell, n))));
            for ([x, y, dx, dy], mut life) in std::mem::take(&mut self.scene.particles) {
                let (dx, dy) = (dx * DRAG, dy * DRAG + GRAVITY);
                let motion = [x + dx, y + dy, dx, dy];
                life.steps_left -= 1;
                let colour = if life.is_shell == 1 { 0 } else { life.colour as usize };
                self.shine(x + dx, y + dy, colour, dx.hypot(dy) * life.steps_left as f32);
                match (life.steps_left, life.is_shell) {
                    (0, 0) => {}
                    (0, _) => self.bursting.push((motion, life)),
                    _ => next.push((motion, life)),
                }
            }
            self.scene.particles = std::mem::take(&mut next);
        }
    }

    fn shine(&mut self, x: f32, y: f32, colour: usize, amount: f32) {
        for (column, row) in [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)] {
            let (column, row) = (x.floor() + column, y.floor() + row);
            if (0.0..WIDTH as f32).contains(&column) && (0.0..HEIGHT as f32).contains(&row) {
                let share = (1.0 - (column - x).abs()) * (1.0 - (row - y).abs());
                self.scene.light[(row as usize * WIDTH + column as usize) * COLOURS + colour] +=
                    amount * share;
            }
        }
    }

    /// The same particles must live. Positions and light may differ by what rounding and the order of sums allow.
    pub fn check(&self, device: &Scene) -> Result<()> {
        let [ours, theirs] = [&self.scene, device].map(|scene| {
            let mut particles = scene.particles.clone();
            particles.sort_by_key(|&(_, life)| life);
            particles
        });
        ensure!(theirs.len() == ours.len(), "{} particles live, not {}", theirs.len(), ours.len());
        for (expected, actual) in std::iter::zip(ours, theirs) {
            let near = std::iter::zip(expected.0, actual.0).all(|(a, b)| (a - b).abs() < 0.01);
            ensure!(near && actual.1 == expected.1, "a particle is {actual:?}, not {expected:?}");
        }
        for (cell, (expected, actual)) in std::iter::zip(&self.scene.light, &device.light).enumerate() {
            // A young spark adds some hundreds.
            let near = (expected - actual).abs() < 2.0 + expected * 0.002;
            ensure!(near, "the light in cell {cell} is {actual}, not {expected}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(frames: std::ops::Range<u32>) -> Model {
        let mut model = Model::default();
        frames.for_each(|frame| model.play(frame));
        model
    }

    #[test]
    fn the_check_sees_a_lost_particle_a_stray_one_and_lost_light() {
        let faults: [fn(&mut Scene); 4] = [
            |scene| scene.particles.truncate(scene.particles.len() - 1),
            |scene| scene.particles[7] = scene.particles[8],
            |scene| scene.particles[7].0[1] += 0.1,
            |scene| *scene.light.iter_mut().find(|cell| **cell > 50.0).unwrap() -= 10.0,
        ];
        let model = after(0..12);
        model.check(&after(0..12).scene).unwrap();
        for fault in faults {
            let mut scene = after(0..12).scene;
            fault(&mut scene);
            assert!(model.check(&scene).is_err());
        }
    }

    #[test]
    fn a_show_settles_at_ten_thousand_particles_and_forgets_old_shells() {
        let mut model = after(0..FRAMES_OF_A_SHELL);
        let frames = FRAMES_OF_A_SHELL..FRAMES_OF_A_SHELL + 50;
        let sizes = frames.clone().map(|frame| {
            model.play(frame);
            model.scene.particles.len()
        });
        let mean = sizes.sum::<usize>() / frames.len();
        assert!((9_800..10_200).contains(&mean), "{mean}");
        assert_eq!(after(50..frames.end).scene.particles, model.scene.particles);
    }
}
