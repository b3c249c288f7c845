/* vulcl's own OpenCL extensions. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * Get each function from clGetExtensionFunctionAddressForPlatform.
 */

#ifndef CL_VULCL_H
#define CL_VULCL_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A launch that reads its number of groups from a buffer. docs/indirect-dispatch.md specifies it. */
#define cl_vulcl_indirect_dispatch 1
#define CL_VULCL_INDIRECT_DISPATCH_EXTENSION_NAME "cl_vulcl_indirect_dispatch"

/* cl_device_info: cl_uint[3]. Khronos has not registered this value. */
#define CL_DEVICE_MAX_INDIRECT_GROUP_COUNT_VULCL 0x56430001

typedef cl_int CL_API_CALL clEnqueueNDRangeKernelIndirectVULCL_t(
    cl_command_queue command_queue,
    cl_kernel kernel,
    cl_uint work_dim,
    cl_mem group_counts,
    size_t group_counts_offset,
    const size_t *local_work_size,
    cl_uint num_events_in_wait_list,
    const cl_event *event_wait_list,
    cl_event *event);

typedef clEnqueueNDRangeKernelIndirectVULCL_t *clEnqueueNDRangeKernelIndirectVULCL_fn;

/* These are cl_command_buffer_khr and cl_mutable_command_khr, which older Khronos headers lack. */
struct _cl_command_buffer_khr;
struct _cl_mutable_command_khr;

typedef cl_int CL_API_CALL clCommandNDRangeKernelIndirectVULCL_t(
    struct _cl_command_buffer_khr *command_buffer,
    cl_command_queue command_queue,
    const cl_ulong *properties,
    cl_kernel kernel,
    cl_uint work_dim,
    cl_mem group_counts,
    size_t group_counts_offset,
    const size_t *local_work_size,
    cl_uint num_sync_points_in_wait_list,
    const cl_uint *sync_point_wait_list,
    cl_uint *sync_point,
    struct _cl_mutable_command_khr **mutable_handle);

typedef clCommandNDRangeKernelIndirectVULCL_t *clCommandNDRangeKernelIndirectVULCL_fn;

#ifdef __cplusplus
}
#endif

#endif
