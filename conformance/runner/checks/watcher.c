// Stands between OpenCV and the loader, and counts what OpenCV hides when it falls back to the CPU.
// Every other OpenCL function is found in the loader, which this library links.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

int launches, failures;

#define LOADERS(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    cl_int status = LOADERS(clBuildProgram)(program, count, devices, options, notify, data);
    failures += status != CL_SUCCESS;
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint waits, const cl_event *events,
                              cl_event *event) {
    cl_int status =
        LOADERS(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, events, event);
    ++*(status == CL_SUCCESS ? &launches : &failures);
    return status;
}
