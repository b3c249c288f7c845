// Preloaded ahead of Mesa's V3D shim, which stands in for too old a kernel driver: it refuses compute jobs and
// lacks features that V3DV needs. With RIG_V3D_VERSION=71 the GPU is the Raspberry Pi 5's.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <drm/v3d_drm.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

// Newer than Debian 12's headers.
enum { PARAM_SUPPORTS_CPU_QUEUE = 12, PARAM_MAX_PERF_COUNTERS = 13, SUBMIT_CPU = 0x0b };

static bool answer(struct drm_v3d_get_param *query) {
    const char *version = getenv("RIG_V3D_VERSION");
    bool is_pi_5 = version && strcmp(version, "71") == 0;
    switch (query->param) {
    case DRM_V3D_PARAM_SUPPORTS_MULTISYNC_EXT:
    case PARAM_SUPPORTS_CPU_QUEUE:
        query->value = 1;
        return true;
    case DRM_V3D_PARAM_SUPPORTS_PERFMON:
    case PARAM_MAX_PERF_COUNTERS:
        query->value = 0;
        return true;
    case DRM_V3D_PARAM_V3D_CORE0_IDENT0:
        query->value = 0x07443356;
        return is_pi_5;
    case DRM_V3D_PARAM_V3D_CORE0_IDENT1:
        query->value = 0x81001431;
        return is_pi_5;
    default:
        return false;
    }
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);

    if (_IOC_TYPE(request) == DRM_IOCTL_BASE) {
        unsigned command = _IOC_NR(request) - DRM_COMMAND_BASE;
        if (command == DRM_V3D_SUBMIT_CSD || command == SUBMIT_CPU) return 0;
        if (command == DRM_V3D_GET_PARAM && answer(argument)) return 0;
    }
    int (*shim)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    return shim(file, request, argument);
}
