//! Making samplers and asking about them.

use kernel_interface::{Addressing, LevelChoice, SamplerState};
use opencl_sys::*;

use super::{Handle, In, Info, Raw, property_pairs, unknown_query};
use crate::error::Result;
use crate::objects::{Context, Object, Sampler};

const ADDRESSING: [(u32, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];

pub fn create(context: Handle<Context>, normalized: u32, addressing: u32, filter: u32) -> Result<Raw> {
    make(context.get()?, &[], [normalized, addressing, filter].map(u64::from), LevelChoice::default())
}

pub fn create_with_properties(context: Handle<Context>, properties: In<u64>) -> Result<Raw> {
    let (context, properties) = (context.get()?, properties.properties());
    let names =
        [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE].map(u64::from);
    let mut values = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST].map(u64::from);
    let (mut levels, has_levels) =
        (LevelChoice::default(), context.capabilities().any(|device| device.has("cl_khr_mipmap_image")));
    for &[name, value] in
        property_pairs(properties, |name| error!(CL_INVALID_VALUE, "property {name:#x} is given twice"))?
    {
        if has_levels && choose_levels(&mut levels, name, value)? {
            continue;
        }
        let index = names.iter().position(|&known| known == name);
        values[index.ok_or_else(|| error!(CL_INVALID_VALUE, "property {name:#x} is not supported"))?] = value;
    }
    let [least, greatest] = levels.bounds.map(f32::from_bits);
    let is_range = least <= greatest;
    ensure!(is_range, CL_INVALID_VALUE, "no level of detail lies between {least} and {greatest}");
    make(context, properties, values, levels)
}

/// Returns whether the property is one of `cl_khr_mipmap_image`.
fn choose_levels(levels: &mut LevelChoice, name: u64, value: u64) -> Result<bool> {
    match name {
        CL_SAMPLER_MIP_FILTER_MODE_KHR => levels.linear = is_linear(value)?,
        CL_SAMPLER_LOD_MIN_KHR => levels.bounds[0] = value as u32,
        CL_SAMPLER_LOD_MAX_KHR => levels.bounds[1] = value as u32,
        _ => return Ok(false),
    }
    Ok(true)
}

fn is_linear(filter: u64) -> Result<bool> {
    let linear = filter == u64::from(CL_FILTER_LINEAR);
    ensure!(
        linear || filter == u64::from(CL_FILTER_NEAREST),
        CL_INVALID_VALUE,
        "filter_mode {filter:#x} is unknown"
    );
    Ok(linear)
}

fn filter_mode(is_linear: bool) -> Info {
    if is_linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }.into()
}

fn make(
    context: &Object<Context>,
    properties: &[u64],
    [normalized, addressing, filter]: [u64; 3],
    levels: LevelChoice,
) -> Result<Raw> {
    ensure!(
        context.capabilities().any(|device| device.images.is_some()),
        CL_INVALID_OPERATION,
        "no device of the context has images"
    );
    ensure!(normalized <= 1, CL_INVALID_VALUE, "normalized_coords is {normalized}");
    let Some(&(_, addressing)) = ADDRESSING.iter().find(|mode| addressing == u64::from(mode.0)) else {
        bail!(CL_INVALID_VALUE, "addressing_mode {addressing:#x} is unknown");
    };
    let state = SamplerState { normalized: normalized == 1, addressing, linear: is_linear(filter)?, levels };
    Ok(Object::new(Sampler { context: context.share(), state, properties: properties.to_vec() }).retain())
}

pub fn info(sampler: Handle<Sampler>, name: u32) -> Result<Info> {
    let sampler = sampler.get()?;
    let state = sampler.state;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.references().into(),
        CL_SAMPLER_CONTEXT => sampler.context.handle().into(),
        CL_SAMPLER_NORMALIZED_COORDS => state.normalized.into(),
        CL_SAMPLER_ADDRESSING_MODE => {
            ADDRESSING.iter().find(|mode| mode.1 == state.addressing).map_or(0, |mode| mode.0).into()
        }
        CL_SAMPLER_FILTER_MODE => filter_mode(state.linear),
        CL_SAMPLER_MIP_FILTER_MODE => filter_mode(state.levels.linear),
        CL_SAMPLER_LOD_MIN => state.levels.bounds[0].into(),
        CL_SAMPLER_LOD_MAX => state.levels.bounds[1].into(),
        CL_SAMPLER_PROPERTIES => Info::list(&sampler.properties),
        _ => return Err(unknown_query(name)),
    })
}
