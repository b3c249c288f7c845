use kernel_interface::*;

use crate::{build, targets};

fn written(kernel: &Kernel) -> Vec<bool> {
    let kinds = kernel.arguments.iter().map(|argument| argument.kind);
    kinds
        .filter_map(|kind| if let ArgumentKind::Global { written } = kind { Some(written) } else { None })
        .collect()
}

#[test]
fn only_buffers_that_code_can_store_to_count_as_written() {
    let text = "
        __attribute__((noinline)) void put(global int *to, int value) { *to = value; }
        kernel void plain(global int *a, global int *index, global int *unused, global int *counter) {
            put(a + index[0], index[1]);
            atomic_inc(counter);
        }
        kernel void cast_away(global const int *a, global int *b, global int *c) { *(global char *)(*c ? a : b) = 1; }
        kernel void reads_stored(global ulong *a, global int *b) { *b = *(global int *)*a; }
        kernel void writes_stored(global ulong *a, global int *b, int n) { *(n ? (global int *)*a : b) = 1; }";
    for target in [targets::full(), targets::descriptors()] {
        let kernels = &build(text, "", &target).kernels;
        assert_eq!(written(&kernels[0]), [true, false, false, true]);
        assert_eq!(written(&kernels[1]), [true, true, false]);
        assert_eq!(written(&kernels[3]), [true, true]);
        if target.addresses {
            assert_eq!(written(&kernels[2]), [false, true]);
            assert_eq!(
                kernels.iter().map(|it| it.follows_stored_pointers).collect::<Vec<_>>(),
                [false, false, true, true]
            );
        }
    }
}

#[test]
fn arguments_and_attributes_are_as_declared() {
    let text = "typedef struct { char c; float4 v; } Pair;
        __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(uchar4)))
        kernel void k(global const unsigned int *restrict in, constant float4 *table, local volatile int *scratch,
                      Pair pair, int3 three, write_only image2d_array_t layers, sampler_t sampler) {
            local float4 own[10];
            own[three.x] = pair.v;
            barrier(CLK_LOCAL_MEM_FENCE);
            write_imagef(layers, 0, own[three.y]);
        }
        kernel void other() {}";
    let executable = build(text, "", &targets::full());
    let kernel = &executable.kernels[0];
    let seen: Vec<_> =
        kernel.arguments.iter().map(|it| (it.name.as_str(), it.type_name.as_str(), it.kind)).collect();
    let layers = ArgumentKind::Image { shape: ImageShape::PlaneArray, access: ImageAccess::WriteOnly };
    let expected = [
        ("in", "uint*", ArgumentKind::Global { written: false }),
        ("table", "float4*", ArgumentKind::Constant),
        ("scratch", "int*", ArgumentKind::Local),
        ("pair", "Pair", ArgumentKind::Value { bytes: 32 }),
        ("three", "int3", ArgumentKind::Value { bytes: 16 }),
        ("layers", "image2d_array_t", layers),
        ("sampler", "sampler_t", ArgumentKind::Sampler),
    ];
    assert_eq!(seen, expected);
    assert_eq!(
        kernel.arguments[0].qualifiers,
        TypeQualifiers { is_const: true, is_restrict: true, is_volatile: false }
    );
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uchar4)");
    assert_eq!(kernel.required_local_size, Some([8, 2, 1]));
    assert_eq!((kernel.local_bytes, executable.kernels[1].local_bytes), (160, 0));
}

#[test]
fn what_overflows_the_push_constants_goes_to_the_block() {
    let text =
        "kernel void k(global int16 *out, int16 a, int16 b, int16 c) { out[get_global_id(0)] = a + b * c; }";
    let executable = build(text, "", &targets::small());
    let kernel = &executable.kernels[0];
    assert_eq!(kernel.push_constant_bytes, 128);
    assert!(kernel.descriptors.iter().any(|it| it.resource == Resource::ArgumentBlock { uniform: true }));
    let bytes = kernel.values.iter().map(|value| match (value.source, value.place) {
        (Source::ArgumentBytes { .. }, Place::PushConstant { bytes, .. } | Place::Block { bytes, .. }) => {
            bytes
        }
        _ => 0,
    });
    assert_eq!(bytes.sum::<u32>(), 3 * 64);
}

#[test]
fn arrays_and_volumes_get_normalised_samplers() {
    let text = "kernel void k(global float4 *out, image2d_t plane, image3d_t volume, sampler_t given) {
            const sampler_t literal = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            *out = read_imagef(plane, given, out->xy) + read_imagef(volume, given, *out) + read_imagef(volume, literal, *out);
        }";
    let executable = build(text, "", &targets::full());
    let resources: Vec<_> = executable.kernels[0].descriptors.iter().map(|it| it.resource).collect();
    for expected in [
        Resource::Sampler { argument: 3, always_normalized: false },
        Resource::Sampler { argument: 3, always_normalized: true },
        Resource::LiteralSampler(SamplerState {
            normalized: true,
            levels: Default::default(),
            addressing: Addressing::Clamp,
            linear: false,
        }),
    ] {
        assert!(resources.contains(&expected), "{expected:?} is not in {resources:?}");
    }
}
