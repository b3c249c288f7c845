//! Binaries that a release made on lavapipe must work in every later one. `fixtures/weigh.cl` is their source.

use crate::harness::prelude::*;

tests! {
    ONCE => an_executable_from_clspv_runs, a_native_executable_runs, an_object_and_a_library_link;
    &[Config { name: "released-small-device", settings: &[("VULCL_MASK", "small-device")] }] =>
 a_small_devices_executable_runs, a_small_devices_object_and_library_link;
}

macro_rules! stored {
    ($name:literal) => {
        include_bytes!(concat!("../../fixtures/version-1/", $name, ".bin"))
    };
}

const WEIGHTS: [u32; 4] = [3, 5, 7, 11];
const GROUP: usize = 8;
const GROUPS: usize = 3;
const ITEMS: usize = GROUPS * GROUP;

fn on_lavapipe() -> std::result::Result<Cl, Skipped> {
    let cl = Cl::open()?;
    let name = cl.device.name()?;
    if name.contains("llvmpipe") {
        Ok(cl)
    } else {
        Err(Skipped(format!("the binaries were made for lavapipe, not for {name}")))
    }
}

/// Checks the values and the printed text of one launch.
fn check_launch(cl: &Cl, program: &Program, bias: u32, launch: impl Fn(&Kernel) -> Result<()>) -> Outcome {
    let input = table(ITEMS, |item| (item * item + 1) as u32);
    let (kernel, from, to) = (program.kernel("weigh")?, cl.buffer(&input)?, cl.zeros(ITEMS)?);
    kernel.with(&[&to, &from, &bias])?;
    let text = captured(|| launch(&kernel).and(cl.queue.finish()))?;
    assert_eq!(text, format!("bias {bias} of {GROUPS} groups\n"));
    cl.expect(&to, &table(ITEMS, |item| input[item ^ (GROUP - 1)] * WEIGHTS[item % 4] + bias));
    Ok(())
}

fn check_direct_launch(cl: &Cl, program: &Program) -> Outcome {
    check_launch(cl, program, 1000, |kernel| cl.queue.launch(kernel, Range::new([ITEMS]).local([GROUP])))
}

fn check_executable(binary: &[u8]) -> Outcome {
    let cl = on_lavapipe()?;
    let program = cl.context.program_from_binary(cl.device, binary)?;
    program.build("")?;
    check_direct_launch(&cl, &program)?;
    let counts = cl.buffer(&[GROUPS as u32])?;
    check_launch(&cl, &program, 77, |kernel| {
        cl.queue.launch_indirect(&cl.extensions, kernel, Groups::at(&counts, 0, [GROUP]))
    })
}

fn check_link(object: &[u8], library: &[u8]) -> Outcome {
    let cl = on_lavapipe()?;
    let [object, library] = [object, library].map(|binary| cl.context.program_from_binary(cl.device, binary));
    check_direct_launch(&cl, &cl.context.link(&[&object?, &library?], "")?)
}

fn an_executable_from_clspv_runs() -> Outcome {
    check_executable(stored!("clspv-executable"))
}

fn a_native_executable_runs() -> Outcome {
    check_executable(stored!("native-executable"))
}

fn an_object_and_a_library_link() -> Outcome {
    check_link(stored!("object"), stored!("library"))
}

fn a_small_devices_executable_runs() -> Outcome {
    check_executable(stored!("small-device-executable"))
}

fn a_small_devices_object_and_library_link() -> Outcome {
    check_link(stored!("small-device-object"), stored!("small-device-library"))
}
