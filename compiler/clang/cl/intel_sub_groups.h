// cl_intel_subgroups and its forms for other widths, which clang does not declare.
#ifdef cl_intel_subgroups
#define __FUNCTION __attribute__((overloadable, convergent))
#define __SHUFFLES(T) \
    T __FUNCTION intel_sub_group_shuffle(T, uint); \
    T __FUNCTION intel_sub_group_shuffle_xor(T, uint); \
    T __FUNCTION intel_sub_group_shuffle_down(T, T, uint); \
    T __FUNCTION intel_sub_group_shuffle_up(T, T, uint);
#define __VECTOR_SHUFFLES(T) \
    __SHUFFLES(T) __SHUFFLES(T##2) __SHUFFLES(T##3) __SHUFFLES(T##4) __SHUFFLES(T##8) __SHUFFLES(T##16)
#define __BROADCAST(T) T __FUNCTION intel_sub_group_broadcast(T, uint);
#define __COLLECTIVES(T, operation) \
    T __FUNCTION intel_sub_group_reduce_##operation(T); \
    T __FUNCTION intel_sub_group_scan_exclusive_##operation(T); \
    T __FUNCTION intel_sub_group_scan_inclusive_##operation(T);
#define __NARROW(T) \
    __VECTOR_SHUFFLES(T) __COLLECTIVES(T, add) __COLLECTIVES(T, min) __COLLECTIVES(T, max) \
    __BROADCAST(T) __BROADCAST(T##2) __BROADCAST(T##3) __BROADCAST(T##4) __BROADCAST(T##8)
#define __IMAGE_READ(V, suffix, access) V __FUNCTION intel_sub_group_block_read##suffix(access image2d_t, int2);
#define __IMAGE_WRITE(V, suffix, access) void __FUNCTION intel_sub_group_block_write##suffix(access image2d_t, int2, V);
#ifndef __IMAGE_SUPPORT__
#define __IMAGE_BLOCKS(V, suffix)
#elif defined(__opencl_c_read_write_images)
#define __IMAGE_BLOCKS(V, suffix) \
    __IMAGE_READ(V, suffix, __read_only) __IMAGE_WRITE(V, suffix, __write_only) \
    __IMAGE_READ(V, suffix, __read_write) __IMAGE_WRITE(V, suffix, __read_write)
#else
#define __IMAGE_BLOCKS(V, suffix) __IMAGE_READ(V, suffix, __read_only) __IMAGE_WRITE(V, suffix, __write_only)
#endif
#define __BLOCK(T, V, suffix) \
    V __FUNCTION intel_sub_group_block_read##suffix(const __global T *); \
    void __FUNCTION intel_sub_group_block_write##suffix(__global T *, V); \
    __IMAGE_BLOCKS(V, suffix)
#define __BLOCKS(T, suffix) \
    __BLOCK(T, T, suffix) __BLOCK(T, T##2, suffix##2) __BLOCK(T, T##4, suffix##4) __BLOCK(T, T##8, suffix##8)

// The extension lists vectors of few types, but programs shuffle those of any.
__VECTOR_SHUFFLES(float) __VECTOR_SHUFFLES(int) __VECTOR_SHUFFLES(uint) __VECTOR_SHUFFLES(long) __VECTOR_SHUFFLES(ulong)
__NARROW(char) __NARROW(uchar) __NARROW(short) __NARROW(ushort)
__BLOCKS(uint, ) __BLOCKS(uint, _ui) __BLOCKS(ulong, _ul)
__BLOCKS(ushort, _us) __BLOCK(ushort, ushort16, _us16) __BLOCKS(uchar, _uc) __BLOCK(uchar, uchar16, _uc16)
#ifdef cl_khr_fp64
__VECTOR_SHUFFLES(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__VECTOR_SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

#undef __FUNCTION
#undef __SHUFFLES
#undef __VECTOR_SHUFFLES
#undef __BROADCAST
#undef __COLLECTIVES
#undef __NARROW
#undef __IMAGE_READ
#undef __IMAGE_WRITE
#undef __IMAGE_BLOCKS
#undef __BLOCK
#undef __BLOCKS
#endif
