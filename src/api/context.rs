//! Making contexts and asking about them.

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::*;

use super::{
    Callback, Handle, In, Info, ObjectCallback, Raw, UserData, device, property_pairs, required,
    unknown_query,
};
use crate::error::Result;
use crate::objects::gl_sharing::{Display, GlContext, ShareGroup};
use crate::objects::{Context, Device, Object, Platform};

const CL_WGL_HDC_KHR: isize = 0x200B;
const CL_CGL_SHAREGROUP_KHR: isize = 0x200C;

type ErrorCallback = Option<Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>>;

pub fn create(
    properties: In<isize>,
    count: u32,
    devices: In<Handle<Device>>,
    notify: ErrorCallback,
    data: UserData,
) -> Result<Raw> {
    make(properties, notify, data, || {
        let mut distinct: Vec<&'static Object<Device>> = Vec::new();
        // SAFETY: the count is the one that the call gives for this list.
        for handle in unsafe { devices.list(count, "devices") }? {
            let device = handle.get()?;
            let is_new = !distinct.iter().any(|known| known.is(device));
            distinct
                .extend(Platform::devices().iter().map(|own| &**own).find(|own| is_new && own.is(device)));
        }
        Ok(distinct)
    })
}

pub fn create_from_type(
    properties: In<isize>,
    types: u64,
    notify: ErrorCallback,
    data: UserData,
) -> Result<Raw> {
    make(properties, notify, data, || device::of_types(types))
}

fn make(
    properties: In<isize>,
    notify: ErrorCallback,
    data: UserData,
    devices: impl FnOnce() -> Result<Vec<&'static Object<Device>>>,
) -> Result<Raw> {
    let properties = properties.properties();
    let gl = read_properties(properties)?;
    ensure!(notify.is_some() || data.is_null(), CL_INVALID_VALUE, "user_data is given without pfn_notify");
    let devices = devices()?;
    ensure!(
        devices.len() <= Context::MOST_DEVICES,
        CL_OUT_OF_RESOURCES,
        "a context holds at most {} devices",
        Context::MOST_DEVICES
    );
    let gl = gl.map(ShareGroup::join).transpose()?;
    let listener = notify.map(|notify| Box::new(move |message: &CStr| notify.call(message, data)) as _);
    Ok(Object::new(Context::new(devices, properties.to_vec(), gl, listener)?).retain())
}

/// Returns the OpenGL context that they name, if any.
pub(super) fn read_properties(properties: &[isize]) -> Result<Option<GlContext>> {
    let (mut context, mut displays) = (0, Vec::new());
    for &[name, value] in
        property_pairs(properties, |name| error!(CL_INVALID_PROPERTY, "property {name:#x} is given twice"))?
    {
        match name {
            CL_CONTEXT_PLATFORM => ensure!(
                value == Platform::get().handle() as isize,
                CL_INVALID_PLATFORM,
                "CL_CONTEXT_PLATFORM is not vulcl"
            ),
            CL_CONTEXT_INTEROP_USER_SYNC => ensure!(
                matches!(value, 0 | 1),
                CL_INVALID_PROPERTY,
                "CL_CONTEXT_INTEROP_USER_SYNC is {value}"
            ),
            CL_GL_CONTEXT_KHR => context = value as usize,
            CL_EGL_DISPLAY_KHR => displays.extend((value != 0).then_some(Display::Egl(value as usize))),
            CL_GLX_DISPLAY_KHR => displays.extend((value != 0).then_some(Display::Glx(value as usize))),
            CL_WGL_HDC_KHR | CL_CGL_SHAREGROUP_KHR => {
                ensure!(value == 0, CL_INVALID_OPERATION, "only EGL and GLX are supported")
            }
            _ => bail!(CL_INVALID_PROPERTY, "property {name:#x} is not supported"),
        }
    }
    match (context, &displays[..]) {
        (_, [_, _, ..]) => bail!(CL_INVALID_OPERATION, "both an EGL and a GLX display are given"),
        (0, _) => Ok(None),
        (_, []) => {
            bail!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "CL_GL_CONTEXT_KHR is given without a display")
        }
        (handle, &[display]) => Ok(Some(GlContext { display, handle })),
    }
}

pub fn info(context: Handle<Context>, name: u32) -> Result<Info> {
    let context = context.get()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.references().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as u32).into(),
        CL_CONTEXT_DEVICES => Info::handles(context.devices.iter().map(|device| device.handle())),
        CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
        _ => return Err(unknown_query(name)),
    })
}

pub fn on_destruction(context: Handle<Context>, notify: ObjectCallback, data: UserData) -> Result<()> {
    let context = context.get()?;
    let (notify, handle) = (required(notify, "pfn_notify")?, context.handle() as usize);
    context.destructors.add(move || notify.call(handle as Raw, data));
    Ok(())
}
