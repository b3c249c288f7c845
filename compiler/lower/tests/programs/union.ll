; A union that is passed to a function by pointer ends in registers, and a packed field is moved in pieces.
%union.U = type { i64 }

define internal spir_func void @set_high(ptr %u, float %x) {
  %high = getelementptr i8, ptr %u, i64 4
  store float %x, ptr %high, align 4
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out, i64 %start, float %x) {
  %u = alloca %union.U, align 8
  store i64 %start, ptr %u, align 8
  %positive = fcmp ogt float %x, 0.000000e+00
  br i1 %positive, label %set, label %join

set:
  call spir_func void @set_high(ptr %u, float %x)
  br label %join

join:
  %whole = load i64, ptr %u, align 8
  %field = getelementptr <{ i32, i64 }>, ptr addrspace(1) %out, i64 0, i32 1
  store i64 %whole, ptr addrspace(1) %field, align 4
  ret void
}
