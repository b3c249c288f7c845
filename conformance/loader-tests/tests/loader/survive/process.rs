//! What a host program does to its whole process: exit, fork and signals. The harness checks for a silent exit with 0.

use std::sync::Mutex;

use crate::harness::prelude::*;
use crate::harness::process::{restart_clock, set_env};

tests! {
    OPPOSITES => exit_with_work_in_flight, an_exit_handler_finishes_and_releases;
    ONCE => exit_while_a_thread_is_blocked, a_static_destructor_releases, a_forked_child_exits_and_the_parent_goes_on,
        a_forked_child_that_calls_opencl_does_not_hang, signals_interrupt_no_wait;
    EACH_COMPILER => a_host_that_ignores_sigchld_can_build;
}

const WORDS: usize = 1 << 16;

/// Objects with launches still on their way, in the order in which a program would release them.
struct Busy {
    kernel: Kernel,
    buffer: Mem,
    queue: Queue,
    context: Context,
}

impl Busy {
    fn start() -> Result<Self> {
        let device = Device::first()?;
        let context = Context::new(&[device])?;
        let (kernel, buffer) =
            (context.build(ADVANCE, "")?.kernel("k")?, context.buffer_from(&[0u32; WORDS])?);
        let busy = Self { kernel, buffer, queue: context.queue(device, 0)?, context };
        busy.launch(0..100).map(|()| busy)
    }

    fn launch(&self, mut inputs: std::ops::Range<u32>) -> Result<()> {
        inputs.try_for_each(|input| self.queue.launch(self.kernel.with(&[&self.buffer, &input])?, WORDS))?;
        self.queue.flush()
    }

    fn expect_launches(&self, count: u32) {
        assert_same(&self.queue.read_all(&self.buffer).unwrap(), &[advanced(0, 0..count); WORDS]);
    }
}

fn exit_with_work_in_flight() -> Outcome {
    let busy = Busy::start()?;
    busy.queue.tracked().marker()?.on_status(CL_COMPLETE, |_| ())?;
    busy.queue.after(&[&busy.context.user_event()?]).marker()?;
    std::process::exit(0)
}

fn exit_while_a_thread_is_blocked() -> Outcome {
    let busy = Busy::start()?;
    let gate = busy.context.user_event()?;
    busy.queue.after(&[&gate]).marker()?;
    std::thread::spawn(move || panic!("clFinish passed a closed gate: {:?}", busy.queue.finish()));
    pause();
    std::process::exit(0)
}

static AT_EXIT: Mutex<Option<Busy>> = Mutex::new(None);

fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function.
    assert_eq!(unsafe { libc::atexit(handler) }, 0);
}

/// It runs after this thread's local storage is gone.
fn an_exit_handler_finishes_and_releases() -> Outcome {
    extern "C" fn handler() {
        let busy = AT_EXIT.lock().unwrap().take().unwrap();
        busy.launch(100..101).unwrap();
        busy.expect_launches(101);
    }
    *AT_EXIT.lock().unwrap() = Some(Busy::start()?);
    at_exit(handler);
    Ok(())
}

/// A static object is registered before the driver is loaded, and so is destroyed after the exit handlers of the
/// Vulkan driver, its layers and its compiler.
fn a_static_destructor_releases() -> Outcome {
    extern "C" fn destructor() {
        drop(AT_EXIT.lock().unwrap().take().unwrap());
    }
    at_exit(destructor);
    let busy = Busy::start()?;
    busy.expect_launches(100);
    *AT_EXIT.lock().unwrap() = Some(busy);
    Ok(())
}

/// Runs `child` in a fork, which must then exit with 0.
fn in_fork(child: impl FnOnce()) {
    let mut status = -1;
    // SAFETY: the child has only this thread, and runs nothing that a C program would not.
    unsafe {
        let id = libc::fork();
        if id == 0 {
            restart_clock();
            child();
            libc::_exit(0);
        }
        assert_eq!(libc::waitpid(id, &mut status, 0), id);
    }
    assert_eq!(status, 0, "the child's wait status");
}

fn a_forked_child_exits_and_the_parent_goes_on() -> Outcome {
    // The validation layer's own exit handler waits for a thread that the child does not have.
    set_env("VK_INSTANCE_LAYERS", "");
    let busy = Busy::start()?;
    in_fork(|| std::process::exit(0));
    busy.launch(100..110)?;
    busy.expect_launches(110);
    Ok(())
}

/// The Vulkan driver's threads are not in the child, so its commands can never run there.
fn a_forked_child_that_calls_opencl_does_not_hang() -> Outcome {
    let mut busy = Some(Busy::start()?);
    in_fork(|| {
        let Busy { kernel, buffer, queue, context } = busy.take().unwrap();
        if let Ok(values) = queue.launch(&kernel, WORDS).and_then(|()| queue.read_all::<u32>(&buffer)) {
            assert_eq!(values[0], advanced(0, (0..100).chain([99])));
        }
        // SAFETY: each reference is released once. An error code is as good an answer as success.
        unsafe {
            clReleaseKernel(kernel.raw());
            clReleaseMemObject(buffer.raw());
            clReleaseCommandQueue(queue.raw());
            clReleaseContext(context.raw());
        }
        std::mem::forget((kernel, buffer, queue, context));
    });
    busy.unwrap().expect_launches(100);
    Ok(())
}

/// The kernel then reaps the compiler's process, and its exit status is lost.
fn a_host_that_ignores_sigchld_can_build() -> Outcome {
    set_env("VULCL_CACHE_MB", "0");
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
    let cl = Cl::open()?;
    cl.expect_output(cl.kernel(ADVANCE)?.with(&[&Null, &6u32])?, &[6]);
    refused(CL_BUILD_PROGRAM_FAILURE, cl.kernel("not C"));
    Ok(())
}

/// As under a sampling profiler, system calls keep returning `EINTR`.
fn signals_interrupt_no_wait() -> Outcome {
    extern "C" fn nothing(_: i32) {}
    set_env("VULCL_CACHE_MB", "0");
    // SAFETY: a zeroed `sigaction` is valid, and the handler does nothing.
    let this_thread = unsafe {
        let action = libc::sigaction { sa_sigaction: nothing as *const () as usize, ..std::mem::zeroed() };
        libc::sigaction(libc::SIGUSR1, &action, null_mut());
        libc::pthread_self()
    };
    std::thread::spawn(move || {
        loop {
            // SAFETY: the main thread lasts as long as the process.
            unsafe { libc::pthread_kill(this_thread, libc::SIGUSR1) };
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    });
    Busy::start()?.expect_launches(100);
    Ok(())
}
