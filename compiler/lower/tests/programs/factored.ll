; What LLVM makes of `x = y * x + y; y = x * y + x` and of `as_uint(f) & 0x7fffffff`.
define spir_kernel void @k(ptr addrspace(1) %out, i32 %x, i32 %y, float %f) {
  %next = add i32 %x, 1
  %x1 = mul i32 %y, %next
  %sum = add i32 %x1, %next
  %y1 = mul i32 %sum, %y
  %magnitude = call float @llvm.fabs.f32(float %f)
  %bits = bitcast float %magnitude to i32
  %result = xor i32 %y1, %bits
  store i32 %result, ptr addrspace(1) %out, align 4
  ret void
}
