// Stands between a program and the loader, and writes the source and the options of each build into the working
// directory. Every other OpenCL function is found in the loader, which this library links.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static void record(int build, const char *extension, const char *text) {
    char name[32];
    snprintf(name, sizeof name, "%d.%s", build, extension);
    FILE *file = fopen(name, "w");
    if (!file || fputs(text, file) == EOF || fclose(file) == EOF) err(1, "cannot write %s", name);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    static int builds;
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = malloc(size);
    if (clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) != CL_SUCCESS) errx(1, "a program has no source");
    record(++builds, "cl", source);
    record(builds, "options", options ? options : "");
    free(source);
    __typeof__(&clBuildProgram) build = dlsym(RTLD_NEXT, "clBuildProgram");
    return build(program, count, devices, options, notify, data);
}
