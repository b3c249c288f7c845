//! Runs the built-ins on the first OpenCL device, through the ICD loader.

use bytemuck::Pod;
use cl_client::sys::{
    CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM,
};
use cl_client::{Context, Device, Enqueue, Info, Program, Queue};
use device_library::Precision;

use crate::format::{FLOAT, Format};
use crate::judge::Judge;
use crate::{chosen_functions, inputs, random_count, statements};

/// A program whose kernels each take an input and an output buffer.
pub struct Built {
    context: Context,
    queue: Queue,
    program: Program,
}

impl Built {
    pub fn new(source: &str, options: &str) -> Self {
        let device = Device::first().unwrap();
        let context = Context::new(&[device]).unwrap();
        let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}");
        let program = context.build(source, options).unwrap();
        Self { queue: context.queue(device, 0).unwrap(), program, context }
    }

    /// Runs a work-item for each of `inputs`, and gives an output for each.
    pub fn run<In: Pod, Out: Pod>(&self, kernel: &str, inputs: &[In]) -> Vec<Out> {
        let input = self.context.buffer_from(inputs).unwrap();
        let output = self.context.buffer_from(&vec![Out::zeroed(); inputs.len()]).unwrap();
        let kernel = self.program.kernel(kernel).unwrap();
        self.queue.launch(kernel.with(&[&input, &output]).unwrap(), inputs.len()).unwrap();
        self.queue.read_all(&output).unwrap()
    }
}

pub fn check(format: Format) {
    let kernels = chosen_functions().map(|function| {
        format!(
            "kernel void run_{}(global const double *in, global double *out) {{
                int i = get_global_id(0);
                {}
            }}\n",
            function.name,
            statements(function.name, function, format)
        )
    });
    let built = Built::new(&kernels.collect::<String>(), "");
    let inputs = inputs::operands(format, random_count());
    let query = match format.precision {
        Precision::Half => CL_DEVICE_HALF_FP_CONFIG,
        Precision::Float => CL_DEVICE_SINGLE_FP_CONFIG,
        Precision::Double => CL_DEVICE_DOUBLE_FP_CONFIG,
    };
    let flushes = Device::first().unwrap().info::<u64>(query).unwrap() & CL_FP_DENORM == 0;
    let mut judge = Judge::new();
    for function in chosen_functions() {
        let results = built.run(&format!("run_{}", function.name), &inputs);
        judge.check(function, format, flushes, &inputs, &results);
    }
    judge.conclude();
}

/// Each work-item finds which of 4,096 floats is furthest from the double built-in,
/// and the judge then measures those against the reference.
pub fn check_every_float() {
    let mut judge = Judge::new();
    for function in chosen_functions().filter(|each| each.operands == "x" && each.bound > 0.0) {
        let source = format!(
            "kernel void search(global const uint *in, global float2 *out) {{
                double worst = -1;
                for (uint i = 0; i < 4096; i++) {{
                    float x = as_float(in[get_global_id(0)] + i), got = {name}(x);
                    double expected = {name}((double)x);
                    bool right = got == (float)expected || (isnan(got) && isnan(expected));
                    double error = right || fabs(expected) < FLT_MIN || fabs(x) < FLT_MIN
                        ? 0 : fmin(ldexp(fabs(got - expected), -ilogb(expected)), 1);
                    if (error > worst) {{
                        worst = error;
                        out[get_global_id(0)] = (float2)(x, got);
                    }}
                }}
            }}",
            name = function.name
        );
        let starts: Vec<u32> = (0..=u32::MAX).step_by(4096).collect();
        let found: Vec<[f32; 2]> = Built::new(&source, "").run("search", &starts);
        let (inputs, results): (Vec<_>, Vec<_>) =
            found.iter().map(|&[x, got]| ([x.into(), 0.0, 0.0, 0.0], [got.into(), 0.0])).unzip();
        judge.check(function, FLOAT, true, &inputs, &results);
    }
    judge.conclude();
}
