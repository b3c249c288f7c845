// cl_khr_kernel_clock, which older clangs do not declare.
#define __CLOCK(scope) \
    ulong __attribute__((overloadable)) clock_read_##scope(void); \
    uint2 __attribute__((overloadable)) clock_read_hilo_##scope(void);
#ifdef __opencl_c_kernel_clock_scope_sub_group
__CLOCK(sub_group)
#endif
#ifdef __opencl_c_kernel_clock_scope_device
__CLOCK(work_group) __CLOCK(device)
#endif
#undef __CLOCK
