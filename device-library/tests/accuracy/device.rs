//! Runs the built-ins on the first OpenCL device, through the ICD loader.

use cl_client::{Context, Device, Enqueue};

use crate::format::{DOUBLE, Format};
use crate::judge::Judge;
use crate::{chosen_functions, inputs, random_count, statements};

pub fn check(format: Format) {
    let device = Device::first().unwrap();
    let context = Context::new(&[device]).unwrap();
    let queue = context.queue(device, 0).unwrap();
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for function in chosen_functions() {
        source += &format!(
            "kernel void run_{}(global const double *in, global double *out) {{ int i = get_global_id(0); {} }}\n",
            function.name,
            statements(function.name, function, format)
        );
    }
    let program = context.build(&source, "").unwrap();
    let inputs = inputs::operands(format, random_count());
    let input_buffer = context.buffer_from(&inputs).unwrap();
    let mut judge = Judge::new();
    for function in chosen_functions() {
        let kernel = program.kernel(&format!("run_{}", function.name)).unwrap();
        let output = context.buffer_from(&vec![[0.0f64; 2]; inputs.len()]).unwrap();
        queue.launch(kernel.with(&[&input_buffer, &output]).unwrap(), inputs.len()).unwrap();
        // OpenCL requires denormals only of doubles.
        judge.check(function, format, format.bits != DOUBLE.bits, &inputs, &queue.read_all(&output).unwrap());
    }
    judge.conclude();
}
