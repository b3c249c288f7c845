//! `cl_khr_semaphore`, and its external forms.

use super::{is_open, open_files};
use crate::harness::prelude::*;

tests! {
    ONCE => a_wait_follows_its_signal, a_wait_may_come_first, bad_properties_are_refused,
        opaque_handles_join_two_contexts, sync_files_carry_one_signal;
}

const BINARY: [u64; 2] = [CL_SEMAPHORE_TYPE_KHR as u64, CL_SEMAPHORE_TYPE_BINARY_KHR as u64];

fn a_wait_follows_its_signal() -> Outcome {
    let cl = Cl::open()?;
    let (other, kernel, state) = (cl.new_queue()?, cl.kernel(ADVANCE)?, cl.zeros(1)?);
    let semaphore = cl.context.semaphore(&cl.extensions, &BINARY)?;
    for round in 1..=3 {
        let gate = cl.context.user_event()?;
        cl.queue.after(&[&gate]).launch(kernel.with(&[&state, &1u32])?, 1)?;
        cl.queue.signal(&semaphore)?;
        assert_eq!(semaphore.payload()?, 0);
        other.wait_for(&semaphore)?;
        let last = other.tracked().launch(kernel.with(&[&state, &2u32])?, 1)?;
        pause();
        assert!(last.status()? > CL_COMPLETE);
        gate.set_status(CL_COMPLETE).and(last.wait())?;
        cl.expect(&state, &[advanced(0, [1, 2].repeat(round))]);
    }
    cl.queue.tracked().signal(&semaphore)?.wait()?;
    assert_eq!(semaphore.payload()?, 1);
    other.tracked().wait_for(&semaphore)?.wait()?;
    assert_eq!(semaphore.payload()?, 0);
    Ok(())
}

fn a_wait_may_come_first() -> Outcome {
    let cl = Cl::open()?;
    let (other, semaphore) = (cl.new_queue()?, cl.context.semaphore(&cl.extensions, &BINARY)?);
    let waited = other.tracked().wait_for(&semaphore)?;
    pause();
    assert!(waited.status()? > CL_COMPLETE);
    cl.queue.signal(&semaphore).and(waited.wait())?;
    assert_eq!(waited.info::<u32>(CL_EVENT_COMMAND_TYPE)?, CL_COMMAND_SEMAPHORE_WAIT_KHR);

    let forsaken = other.tracked().wait_for(&semaphore)?;
    drop(semaphore);
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, forsaken.wait());
    Ok(())
}

fn bad_properties_are_refused() -> Outcome {
    let cl = Cl::open()?;
    let (list, device) = (CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into(), cl.device.raw() as u64);
    let with = |more: &[u64]| cl.context.semaphore(&cl.extensions, &[&BINARY, more].concat());
    refused(CL_SUCCESS, with(&[list, device, 0]));
    refused(CL_INVALID_VALUE, cl.context.semaphore(&cl.extensions, &[]));
    refused(CL_INVALID_PROPERTY, cl.context.semaphore(&cl.extensions, &[BINARY[0], 7]));
    refused(CL_INVALID_PROPERTY, with(&BINARY));
    refused(CL_INVALID_PROPERTY, with(&[0x1234, 1]));
    refused(CL_INVALID_DEVICE, with(&[list, 0]));
    refused(CL_INVALID_DEVICE, with(&[list, device, device, 0]));
    refused(CL_INVALID_DEVICE, with(&[list, 8, 0]));
    refused(CL_INVALID_CONTEXT, Cl::open()?.queue.signal(&with(&[])?));
    Ok(())
}

fn exportable<'a>(cl: &'a Cl, kind: u32) -> Result<Semaphore<'a>> {
    cl.context.semaphore(
        &cl.extensions,
        &[BINARY[0], BINARY[1], CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.into(), 0],
    )
}

fn imported<'a>(cl: &'a Cl, kind: u32, fd: i32) -> Result<Semaphore<'a>> {
    cl.context.semaphore(&cl.extensions, &[BINARY[0], BINARY[1], kind.into(), fd as u64])
}

fn opaque_handles_join_two_contexts() -> Outcome {
    const KIND: u32 = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
    let (cl, other) = (Cl::open()?, Cl::open()?);
    cl.require("cl_khr_external_semaphore_opaque_fd")?;
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(1 << 16)?);
    let round_trips = || {
        let source = exportable(&cl, KIND)?;
        let copy = imported(&other, KIND, source.export(cl.device, KIND)?)?;
        refused(CL_INVALID_VALUE, copy.export(cl.device, KIND));
        for _ in 0..3 {
            let launched = cl.queue.tracked().launch(kernel.with(&[&state, &1u32])?, 1 << 16)?;
            cl.queue.signal(&source)?;
            other.queue.tracked().wait_for(&copy)?.wait()?;
            other.queue.signal(&copy)?;
            cl.queue.tracked().wait_for(&source)?.wait()?;
            assert_eq!(launched.status()?, CL_COMPLETE);
        }
        other.queue.finish()
    };
    round_trips()?;
    pause();
    let before = open_files();
    (0..20).try_for_each(|_| round_trips())?;
    eventually("the descriptors were closed", || open_files() <= before);
    cl.expect(&state, &[advanced(0, [1; 63])]);
    refused(CL_INVALID_PROPERTY, imported(&other, KIND, 900));
    Ok(())
}

fn sync_files_carry_one_signal() -> Outcome {
    const KIND: u32 = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR;
    let (cl, other) = (Cl::open()?, Cl::open()?);
    cl.require("cl_khr_external_semaphore_sync_fd")?;
    let source = exportable(&cl, KIND)?;
    refused(CL_INVALID_OPERATION, source.export(cl.device, KIND));
    for _ in 0..3 {
        let signalled = cl.queue.tracked().signal(&source)?;
        let fd = source.export(cl.device, KIND)?;
        let copy = imported(&other, KIND, fd)?;
        assert!(!is_open(fd));
        other.queue.tracked().wait_for(&copy)?.wait()?;
        signalled.wait()?;
    }
    Ok(other.queue.tracked().wait_for(&imported(&other, KIND, -1)?)?.wait()?)
}
